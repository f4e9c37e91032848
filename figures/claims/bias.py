"""The paper's claims about the bias of the sampled threshold and gradient."""

from collections.abc import Iterator

import numpy as np

from figures import paper
from figures.claims.verdicts import BELOW_ZERO, Claim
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

    topic, start = _TOPIC, ""
    if kind != "tracking":
        topic, start = f"{_TOPIC}, from {STARTS[kind]}", "After training: "

    def stated(key: str, statement: str, unit: str, theirs: float) -> Claim:
        claim = Claim(topic, dataset, start + statement, entries, unit, theirs, about=(key, kind))
        claim.family, claim.too_little = 2, f"a run {broken[0]}" if broken else ""
        return claim

    statement = "With the delayed sample, the sampled threshold is more often the true one"
    claim = stated("is_true", statement, "points", float(np.subtract(*paper.TRUE_THRESHOLD_SHARES)))
    _add_difference(claim, delayed, basic)
    ranks = [np.median(found) for runs in (delayed, basic) if len(found := probed(runs, "rank"))]
    if len(ranks) == 2:
        claim.remark += f"; its median rank is {ranks[0]:,.0f} and {ranks[1]:,.0f}"
    yield claim

    statement = "With the delayed sample, the angle to the true gradient is smaller"
    claim = stated("angle", statement, "degrees", float(np.subtract(*paper.MEAN_ANGLES)))
    claim.holds_within = BELOW_ZERO
    _add_difference(claim, delayed, basic)
    yield claim

    statement = "DeepTopPush's angle is under 90° at every probe"
    claim = stated("under_90", statement, "share", paper.ANGLES_UNDER_90)
    claim.entries, claim.remark = delayed, "the paper's text says so, but its own figure does not"
    if probes := len(angles := probed(delayed, "angle")):
        under = int((angles < 90).sum())
        claim.ours, claim.shown_interval = under / probes, share_interval(under, probes)
        claim.settled = None if claim.too_little else under == probes
        counts = f"{under} of {probes} probes, and at most {angles.max():.1f}°"
        claim.remark = f"{counts}; {claim.remark}"
    yield claim


def _add_difference(claim: Claim, with_it: list[Entry], without: list[Entry]) -> None:
    delayed, basic = probed(with_it, claim.about[0]), probed(without, claim.about[0])
    if not (probes := min(len(delayed), len(basic))):
        return
    if claim.unit == "degrees":
        span, floor = 180, 0.0
        claim.remark = f"{delayed.mean():.1f}° with it{without_angle(with_it)} and "
        claim.remark += f"{basic.mean():.1f}° without{without_angle(without)}"
    else:
        span, floor = 1, 1 / probes  # a share that never varies is known to one probe
        claim.remark = f"{delayed.mean():.1%} with it and {basic.mean():.1%} without"
    claim.ours = float(delayed.mean() - basic.mean())
    if probes > 1:
        claim.estimate = difference_of_series(delayed, basic, floor, (-span, span))
    else:
        claim.too_little = claim.too_little or "one probe gives no interval"


def _larger_batches(results: Results) -> Claim:
    entries = results.of("bias")
    dataset = entries[0].dataset if entries else "fashion_mnist"
    claim = Claim(_TOPIC, dataset, "Larger batches reduce the gradient's bias", entries, "ratio")
    measured = [m for entry in entries[:1] for m in entry.facts.get("measurements", [])]
    biases = {m["batch_size"]: bias for m in measured if (bias := m["gradient_bias"]) is not None}
    if len(biases) > 1 and biases[min(biases)]:
        claim.ours = biases[max(biases)] / biases[min(biases)]
        claim.settled = claim.ours < 1
        sizes = f"at batch {max(biases):,} over that at batch {min(biases):,}"
        claim.remark = f"the bias {sizes}: exact at these weights"
    elif measured:
        claim.remark = "it needs a bias at two batch sizes"
    return claim
