"""The paper's checkable statements, each with our evidence and a verdict. See docs/paper.md."""

from figures.claims import accuracy, bias, time
from figures.claims.verdicts import Claim, judge
from figures.results import Results


def judged_claims(results: Results) -> list[Claim]:
    return judge(results, [*accuracy.claims(results), *time.claims(results), *bias.claims(results)])
