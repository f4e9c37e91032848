"""What holds and what does not, in one sentence."""

import math
from collections import defaultdict
from collections.abc import Sequence

from figures.claims.verdicts import ENOUGH_SEEDS, FAILS, HOLDS, UNJUDGED, Claim
from figures.render import notes
from figures.render.wording import counted, in_words, level_phrase
from figures.results import Results

_NAMES = {"baseline": "cross-entropy", "patmat_np": "Pat&Mat-NP (which lacks its delayed sample)"}


def headline(results: Results, claims: Sequence[Claim]) -> str:
    """From the verdicts on DeepTopPush's leads in the paper's table."""
    leads = [c for c in claims if c.topic == "Accuracy" and c.about[0] == "deeptoppush"]
    if not (judged := [claim for claim in leads if claim.verdict not in UNJUDGED]):
        return "These runs cannot judge the paper's ranking, which needs its methods on its data."
    datasets = defaultdict(list)
    for dataset in dict.fromkeys(claim.dataset for claim in judged):
        own = [claim for claim in judged if claim.dataset == dataset]
        label, seeds = results.dataset_label(dataset), min(claim.seeds for claim in own)
        few = f" (with only {counted(seeds, 'seed')})" if seeds < ENOUGH_SEEDS else ""
        datasets[_standing(results, own)].append(label + few)
    parts = [f"on {in_words(labels)}, DeepTopPush {said}" for said, labels in datasets.items()]
    verdicts = {claim.verdict for claim in judged}
    state = "does not hold" if verdicts & {*FAILS} else "is undecided"
    if verdicts & {*HOLDS}:
        state = "holds as far as tested" if verdicts <= {*HOLDS} else "holds in part"
    changed = results.preset != "paper" or any(notes.differences(c.entries) for c in judged)
    start = "With other settings than its own, the paper" if changed else "The paper"
    return f"{start} {state}: {'; '.join(parts)}."


def _standing(results: Results, claims: Sequence[Claim]) -> str:
    """Such as "beats cross-entropy and trails TFCO at 1%"."""
    rivals: dict[str, list[str]] = {"beats": [], "trails": [], "has no clear lead over": []}
    for rival in dict.fromkeys(claim.about[1] for claim in claims):
        own = [claim for claim in claims if claim.about[1] == rival]
        name, levels = _NAMES.get(rival) or results.method_label(rival), defaultdict(list)
        for claim in own:
            if claim.verdict != "inconclusive" and claim.interval and math.prod(claim.interval) > 0:
                verb = "beats" if claim.interval[0] > 0 else "trails"
                levels[verb].append(level_phrase(claim.about[2], ""))
        for verb, where in levels.items():
            rivals[verb].append(name if len(where) == len(own) else f"{name} {where[0]}")
        if not levels:
            rivals["has no clear lead over"].append(name)
    clauses = [f"{verb} {in_words(names)}" for verb, names in rivals.items() if names]
    return ", and ".join(filter(None, [", ".join(clauses[:-1]), clauses[-1]]))
