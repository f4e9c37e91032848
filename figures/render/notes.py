"""What an output must say beside its numbers: their state, their protocol, and what is missing."""

from collections import defaultdict
from collections.abc import Sequence

from figures.paper import OTHER_DATA, OTHER_NETWORK, why_not_comparable
from figures.render.wording import counted, listed, sentence
from figures.results import Entry, Results
from figures.stats.scores import Seeds


def state(results: Results) -> str:
    """The `state` column of every CSV."""
    words = ["smoke (not a result)"] * results.smoke + ["partial"] * results.partial
    return ", ".join(words) or "final"


def banner(results: Results) -> str:
    smoke = ["Smoke test on tiny data: not a result."] * results.smoke
    return " ".join(smoke + ["Partial: some runs are still pending."] * results.partial)


def method_name(results: Results, method: str, entries: Sequence[Entry]) -> str:
    """Its label, marked where local records stand beside published ones."""
    label = results.method_label(method)
    made = [entry for entry in entries if entry.record]
    local = sum(not entry.published for entry in made)
    if not local or not any(entry.published for entry in results.entries):
        return label
    return f"{label} (local)" if local == len(made) else f"{label} ({local} local)"


def seed_counts(results: Results, groups: Sequence[Seeds]) -> str:
    counts = [len(seeds.healthy) for seeds in groups]
    usual = max(counts, key=counts.count)
    others = [
        f"{results.method_label(seeds.method)}: {count}"
        for seeds, count in zip(groups, counts, strict=True)
        if count != usual
    ]
    return counted(usual, "seed") + (f" ({', '.join(others)})" if others else "")


def means_and_bands(results: Results, groups: Sequence[Seeds]) -> str:
    if all(len(seeds.healthy) < 2 for seeds in groups):
        return "Each curve is one run."
    return f"Means over {seed_counts(results, groups)}; a band is ± one standard deviation."


def trained_start(results: Results) -> str:
    """A probe's record does not repeat the settings of the run whose weights it starts from."""
    words = [word for word in results.config if word != "published=true"]
    changes = f" with {' '.join(words)}" * bool(words)
    return f"A trained network is DeepTopPush's own under the preset {results.preset}{changes}."


def source(entries: Sequence[Entry]) -> str:
    kinds = {"published" if entry.published else "local" for entry in entries if entry.record}
    return " and ".join(sorted(kinds))


def provenance(results: Results, entries: Sequence[Entry]) -> list[str]:
    mixed = source(entries) == "local and published"
    said = ['What is marked "local" was run on this machine; the rest is published.'] * mixed
    return said + other_code(results, entries)


def other_code(results: Results, entries: Sequence[Entry]) -> list[str]:
    """A sentence that names the records which other code than today's made."""
    parts = []
    for dataset in results.datasets_in(entries):
        planned = [entry for entry in entries if entry.dataset == dataset]
        if group := [entry for entry in planned if entry.other_code]:
            names = listed(_part(results, entry, group, planned) for entry in group)
            parts.append(f"{names} on {results.dataset_label(dataset)}")
    said = f"Made by other code than today's, and accepted with --touch: {'; '.join(parts)}."
    return [said] * bool(parts)


def left_out(results: Results, shown: Sequence[Entry]) -> list[str]:
    """A sentence for each dataset's records on other data, which cannot share a figure with it."""
    drawn = {entry.dataset for entry in shown}
    said = []
    for name, info in results.datasets.items():
        others = [entry for entry in results.entries if entry.dataset == name]
        if others and info.variant_of in drawn and name not in drawn:
            methods = listed(map(results.method_label, results.methods_in(others)))
            said.append(f"Not comparable, so left out: {methods} on {info.label}.")
    return said


def differences(entries: Sequence[Entry]) -> list[str]:
    """Every way in which any of these records departs from the paper's protocol."""
    return list(dict.fromkeys(d for entry in entries if entry.record for d in entry.differences))


def shared_differences(entries: Sequence[Entry]) -> list[str]:
    """The departures that all the methods have in common, among those that train."""
    trained = [entry for entry in entries if entry.record and entry.facts.get("timings", True)]
    return [d for d in differences(trained) if all(d in entry.differences for entry in trained)]


def own_differences(entries: Sequence[Entry], among: Sequence[Entry]) -> list[str]:
    """The departures of `entries` that not all the methods of `among` have."""
    shared = shared_differences(among)
    return [d for d in differences(entries) if d not in shared]


def attributed_differences(results: Results, entries: Sequence[Entry]) -> list[str]:
    """`differences`, with the method's name on each that other methods do not share."""
    common, own = [], []
    for kind, dataset in dict.fromkeys((entry.kind, entry.dataset) for entry in entries):
        peers = results.of(kind, dataset)
        shared = shared_differences(peers)
        group = [entry for entry in entries if (entry.kind, entry.dataset) == (kind, dataset)]
        common += [d for d in differences(group) if d in shared]
        for method in results.methods_in(group):
            found = own_differences([entry for entry in group if entry.method == method], peers)
            own += [f"{results.method_label(method)}'s {d}" for d in found]
    return list(dict.fromkeys(common + own))


def protocol(results: Results, dataset: str, entries: Sequence[Entry]) -> list[str]:
    """Whether these are the paper's data, and the departures from its protocol that all share."""
    if not any(entry.record for entry in entries):
        return []
    said = []
    if not results.smoke and (why := why_not_comparable(results, dataset, entries)):
        whole = why in (OTHER_DATA, OTHER_NETWORK)
        said.append(sentence(why.capitalize() if whole else f"Not the paper's data: {why}"))
    return said + differing(shared_differences(entries))


def differing(departures: Sequence[str]) -> list[str]:
    said = sentence(f"Differs from the paper's protocol: {listed(departures, '; ')}")
    return [said] * bool(departures)


def full_protocol(results: Results, dataset: str, entries: Sequence[Entry]) -> list[str]:
    """`protocol`, and then each method's own departures."""
    said = protocol(results, dataset, entries)
    for method in results.methods_in(entries):
        runs = [entry for entry in entries if entry.method == method]
        if own := own_differences(runs, entries):
            said.append(sentence(f"{results.method_label(method)}: {listed(own, '; ')}"))
    return said


def outcome(entries: Sequence[Entry]) -> dict[str, str]:
    """The `status` and `reason` columns of a CSV row that sums up these entries."""
    unusual = [entry for entry in entries if entry.status != "ok"]
    return {
        "status": listed(entry.status for entry in unusual) or "ok",
        "reason": listed((entry.reason for entry in unusual if entry.reason), "; "),
    }


def problems(results: Results, entries: Sequence[Entry], only_absent: bool = False) -> list[str]:
    """A sentence for each group of entries that is absent, diverged or collapsed for one reason."""
    groups = defaultdict(list)
    for entry in entries:
        if entry.status != "ok" and not (only_absent and entry.record):
            groups[entry.dataset, entry.status, entry.reason].append(entry)
    said = []
    for (dataset, status, reason), group in groups.items():
        planned = [entry for entry in entries if entry.dataset == dataset]
        subject = results.dataset_label(dataset)
        if len(group) < len(planned):
            names = [_part(results, entry, group, planned) for entry in group]
            subject = f"{listed(names)} on {subject}"
        said.append(sentence(f"{subject}: {status}" + (f". {reason}" if reason else "")))
    return said


def nothing_to_show(results: Results, entries: Sequence[Entry]) -> list[str]:
    return problems(results, entries) or [
        "This output has no records: the settings plan none, or none is published."
    ]


def _part(results: Results, entry: Entry, group: list[Entry], planned: list[Entry]) -> str:
    if entry.kind == "dataset":
        return "The counts"
    name = results.method_label(entry.method) or entry.kind
    which = [entry.kind.replace("_", " ")] if entry.method and entry.kind != "run" else []
    seeds, all_seeds = (
        {e.seed for e in entries if (e.kind, e.method) == (entry.kind, entry.method)}
        for entries in (group, planned)
    )
    if seeds != all_seeds:
        named = f"seed{'s' * (len(seeds) > 1)} {listed(sorted(seeds))}"
        which.append(counted(len(seeds), "seed") if len(seeds) > 3 and not entry.record else named)
    return f"{name} ({', '.join(which)})" if which else name
