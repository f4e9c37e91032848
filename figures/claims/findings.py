"""Every claim, judged on these results."""

from figures.claims import claims_of_accuracy, claims_of_bias, claims_of_time
from figures.claims.verdicts import Finding, judge
from figures.results import Results


def findings(results: Results) -> list[Finding]:
    sources = claims_of_accuracy, claims_of_time, claims_of_bias
    return judge(results, [claim for source in sources for claim in source.claims(results)])
