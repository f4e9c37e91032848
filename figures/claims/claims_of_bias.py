"""The paper's claims about the bias of the sampled threshold and gradient."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from figures import paper
from figures.claims.verdicts import BELOW_ZERO, LEVEL, Claim
from figures.results import Entry, Results
from figures.stats.intervals import difference_of_series, share_interval
from figures.stats.probes import STARTS, probed, without_angle

_TOPIC = "The sampled gradient"


def claims(results: Results) -> Iterator[Claim]:
    for kind in STARTS:
        yield from _delayed_sample(results, kind)
    yield _larger_batches(results)


def _delayed_sample(results: Results, kind: str) -> Iterator[Claim]:
    """The authors' script starts from a new network, but their data look like a trained one's."""
    entries = results.of_first_dataset(kind)
    dataset = entries[0].dataset if entries else paper.TRACKING_DATASET
    delayed, basic = ([e for e in entries if e.method == m] for m in ("deeptoppush", "patmat_np"))
    broken = [entry.status for entry in entries if entry.record and entry.status != "ok"]

    def stated(key: str, statement: str, unit: str, theirs: float) -> Claim:
        claim = Claim(_TOPIC, dataset, statement, entries, unit, theirs, about=(key, kind))
        if kind != "tracking":
            topic, statement = f"{_TOPIC}, from {STARTS[kind]}", f"After training: {statement}"
            claim = replace(claim, topic=topic, statement=statement)
        return replace(claim, family=2, too_little=f"a run {broken[0]}" if broken else "")

    statement = "With the delayed sample, the sampled threshold is more often the true one"
    claim = stated("is_true", statement, "points", float(np.subtract(*paper.TRUE_THRESHOLD_SHARES)))
    claim = _difference(claim, delayed, basic)
    ranks = [np.median(found) for runs in (delayed, basic) if len(found := probed(runs, "rank"))]
    if len(ranks) == 2:
        remark = f"{claim.remark}; its median rank is {ranks[0]:,.0f} and {ranks[1]:,.0f}"
        claim = replace(claim, remark=remark)
    yield claim

    statement = "With the delayed sample, the angle to the true gradient is smaller"
    claim = stated("angle", statement, "degrees", float(np.subtract(*paper.MEAN_ANGLES)))
    claim = replace(claim, holds_within=BELOW_ZERO)
    yield _difference(claim, delayed, basic)

    statement = "DeepTopPush's angle is under 90° at every probe"
    slip = "the paper's text says so, but its own figure does not"
    claim = stated("under_90", statement, "share", paper.ANGLES_UNDER_90)
    claim = replace(claim, entries=delayed, remark=slip)
    if len(angles := probed(delayed, "angle")):
        under = int((angles < 90).sum())
        claim = replace(
            claim,
            ours=under / len(angles),
            shown_interval=share_interval(under, len(angles), LEVEL),
            settled=None if claim.too_little else under == len(angles),
            remark=f"{under} of {len(angles)} probes, and at most {angles.max():.1f}°; {slip}",
        )
    yield claim


def _difference(claim: Claim, with_it: list[Entry], without: list[Entry]) -> Claim:
    key = str(claim.about[0])
    delayed, basic = probed(with_it, key), probed(without, key)
    if not (probes := min(len(delayed), len(basic))):
        return claim
    if key == "angle":
        span, floor = 180, 0.0
        remark = (
            f"{delayed.mean():.1f}° with it{without_angle(with_it)} and "
            f"{basic.mean():.1f}° without{without_angle(without)}"
        )
    else:
        span, floor = 1, 1 / probes  # a share that never varies is known to one probe
        remark = f"{delayed.mean():.1%} with it and {basic.mean():.1%} without"
    return replace(
        claim,
        ours=float(delayed.mean() - basic.mean()),
        estimate=difference_of_series(delayed, basic, floor, (-span, span)) if probes > 1 else None,
        too_little=claim.too_little or "one probe gives no interval" * (probes == 1),
        remark=remark,
    )


def _larger_batches(results: Results) -> Claim:
    entries = results.of("bias")
    dataset = entries[0].dataset if entries else "fashion_mnist"
    statement = "Larger batches reduce the gradient's bias"
    claim = Claim(_TOPIC, dataset, statement, entries, "ratio")
    measured = [m for entry in entries[:1] for m in entry.facts.get("measurements", [])]
    biases = {
        m["batch_size"]: m["gradient_bias"] for m in measured if m["gradient_bias"] is not None
    }
    if len(biases) < 2 or not biases[min(biases)]:
        return replace(claim, remark="it needs a bias at two batch sizes" if measured else "")
    small, large = min(biases), max(biases)
    ratio = biases[large] / biases[small]
    return replace(
        claim,
        ours=ratio,
        settled=ratio < 1,
        remark=f"the bias at batch {large:,} over that at batch {small:,}: exact at these weights",
    )
