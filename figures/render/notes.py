"""What an output must say beside its numbers: their state, their protocol, and what is missing.

A sentence that does not apply is "", and is left out when the output is written.
"""

import re
from collections import defaultdict
from collections.abc import Sequence

from figures.render.wording import counted, in_words, listed, sentence
from figures.results import DIVERGED_COUNTS_AS, Entry, Results, grouped

Entries = Sequence[Entry]
FAILED_RUNS = (
    "A run has failed if it diverged, collapsed or ranks no better than chance. "
    f"It counts as what it scored: {DIVERGED_COUNTS_AS:g} if it diverged."
)
NO_RECORDS = "This output has no records: the settings plan none, or none is published."


def state(results: Results) -> str:
    """The `state` column of every CSV."""
    smoke = "smoke (not a result)" if results.smoke else ""
    return listed([smoke, "partial" if results.partial else ""]) or "final"


def banner(results: Results) -> str:
    smoke = "Smoke test on tiny data: not a result." if results.smoke else ""
    return listed([smoke, "Partial: some runs are still pending." if results.partial else ""], " ")


def method_name(results: Results, entries: Entries) -> str:
    """The label of one method's entries, marked where local records stand beside published ones."""
    label = results.method_label(entries[0].method)
    made = [entry for entry in entries if entry.record]
    local = sum(not entry.published for entry in made)
    if not local or not results.has_published:
        return label
    return f"{label} (local)" if local == len(made) else f"{label} ({local} local)"


def means_and_bands(results: Results, methods: dict[str, list[Entry]]) -> str:
    if said := over_tasks(results, [run for runs in methods.values() for run in runs]):
        return " ".join([*said, "No band is drawn, since it would show how the tasks differ."])
    counts = [len(runs) for runs in methods.values()]
    if max(counts) < 2:
        return "Each curve is one run."
    usual = max(counts, key=counts.count)
    others = [f"{results.method_label(m)}: {len(r)}" for m, r in methods.items() if len(r) != usual]
    seeds = counted(usual, "seed") + (f" ({listed(others)})" if others else "")
    return f"Means over {seeds}; a band is ± one standard deviation."


def over_tasks(results: Results, runs: Entries) -> list[str]:
    """If a dataset has several tasks: how they are joined, and which methods lack some."""
    sizes, short = [], []
    for dataset, own in grouped([run for run in runs if run.record], "dataset").items():
        if (tasks := len(results.tasks[dataset])) > 1:
            sizes.append(f"{results.dataset_label(dataset)} has {tasks} tasks")
            for method, made in grouped(own, "method").items():
                if (done := len(grouped(made, "task"))) < tasks:
                    short.append(f"{results.method_label(method)} has {done} of {tasks}")
    joined = (
        f"{in_words(sizes)}, each one class against the rest. There, a mean is over the seeds and "
        "then over the tasks, and any spread is over the tasks."
    )
    unequal = f"A mean over fewer tasks cannot be compared with the others: {listed(short)}."
    return [text for text, applies in ((joined, sizes), (unequal, short)) if applies]


def one_task(results: Results, what: str = "this") -> list[str]:
    """For what is made from `results.on_one_task`, which cannot join tasks."""
    return [
        f"Of the {len(tasks)} tasks of {results.dataset_label(dataset)}, {what} uses only class "
        f"{results.on_one_task.tasks[dataset][0]} against the rest; the leaderboard has them all."
        for dataset, tasks in results.tasks.items()
        if len(tasks) > 1
    ]


def trained_start(results: Results) -> str:
    """A probe's record does not repeat the settings of the run whose weights it starts from."""
    words = " ".join(word for word in results.config if word != "published=true")
    changes = f" with {words}" if words else ""
    return f"A trained network is DeepTopPush's own under the preset {results.preset}{changes}."


def source(entries: Entries) -> str:
    kinds = {"published" if entry.published else "local" for entry in entries if entry.record}
    return " and ".join(sorted(kinds))


def provenance(results: Results, entries: Entries) -> list[str]:
    """Which records are local, and which were made by other code than today's."""
    said = []
    if source(entries) == "local and published":
        said.append('What is marked "local" was run on this machine; the rest is published.')
    if touched := [entry for entry in entries if entry.other_code]:
        groups = grouped(touched, "dataset").values()
        names = "; ".join(_names(results, group, entries) for group in groups)
        said.append(f"Made by other code than today's, and accepted with --touch: {names}.")
    return said


def left_out(results: Results, shown: Entries) -> list[str]:
    """A sentence for each dataset's records on other data, which cannot share a figure with it."""
    drawn, said = {entry.dataset for entry in shown}, []
    for name, others in grouped(results.entries, "dataset").items():
        if (info := results.datasets.get(name)) and info.variant_of in drawn and name not in drawn:
            methods = listed(results.method_label(entry.method) for entry in others)
            said.append(f"Not comparable, so left out: {methods} on {info.label}.")
    return said


def caveats(entries: Entries) -> list[str]:
    """All that the records themselves say is not the paper's, in their data or their network."""
    said = {part for e in entries for part in (e.facts.get("caveat") or "").split("; ")}
    if len({e.task for e in entries if e.record and e.kind in ("run", "sweep")}) > 1:
        said = {re.sub(r"another positive class \(\d+\)", "several classes", s) for s in said}
    data = listed(sorted(said), "; ")
    found = [f"not the paper's data: {data}"] if data else []
    if any("network" in entry.facts.get("settings", ()) for entry in entries):
        found.append("not the paper's network")
    return found


def caveats_by_dataset(results: Results, entries: Entries) -> list[str]:
    """For what joins several datasets."""
    found = {results.dataset_label(k): caveats(v) for k, v in grouped(entries, "dataset").items()}
    return [f"{label}: {'; '.join(own)}." for label, own in found.items() if own]


def not_comparable(results: Results, dataset: str, entries: Entries) -> list[str]:
    """Every reason why the paper's values may not stand beside these entries."""
    found, known = caveats(entries), results.datasets.get(dataset)
    if results.smoke:
        return ["smoke data", *found]
    if (known and known.in_paper) or any(entry.facts.get("caveat") for entry in entries):
        return found
    return ["not the paper's data", *found]


def differences(entries: Entries) -> list[str]:
    """Every way in which any of these records departs from the paper's protocol."""
    return list(dict.fromkeys(d for entry in entries if entry.record for d in entry.differences))


def shared_differences(entries: Entries) -> list[str]:
    """The departures that all the methods have in common, among those that train."""
    trained = [entry for entry in entries if entry.trains]
    return [d for d in differences(trained) if all(d in entry.differences for entry in trained)]


def own_differences(entries: Entries, among: Entries) -> list[str]:
    shared = shared_differences(among)
    return [d for d in differences(entries) if d not in shared]


def attributed_differences(results: Results, entries: Entries) -> list[str]:
    """`differences`, with the method's name on each that other methods do not share."""
    common, own = [], []
    for (kind, dataset, method), group in grouped(entries, "kind", "dataset", "method").items():
        found = own_differences(group, results.of(kind, dataset))
        common += [d for d in differences(group) if d not in found]
        own += [f"{results.method_label(method)}'s {d}" for d in found]
    return list(dict.fromkeys(common + own))


def protocol(results: Results, entries: Entries, by_method: bool = True) -> list[str]:
    """How the data, the network and the settings differ from the paper's; then each method's."""
    datasets, where = grouped([e for e in entries if e.record], "dataset"), defaultdict(list)
    for dataset, made in datasets.items():
        said = [why[0].upper() + why[1:] for why in not_comparable(results, dataset, made)]
        said.append(differing(shared_differences(made)))
        for method, runs in grouped(made if by_method else [], "method").items():
            if own := own_differences(runs, made):
                said.append(f"{results.method_label(method)}: {listed(own, '; ')}")
        for text in filter(None, said):
            where[sentence(text)].append(results.dataset_label(dataset))
    return [f"{in_words(on)}: {text}" if len(datasets) > 1 else text for text, on in where.items()]


def differing(departures: Sequence[str]) -> str:
    return f"Differs from the paper's protocol: {listed(departures, '; ')}." if departures else ""


def outcome(entries: Entries) -> dict[str, str]:
    """The columns of a CSV row that sums up these entries."""
    return {
        "status": listed(entry.status for entry in entries if entry.status != "ok") or "ok",
        "reason": listed((entry.reason for entry in entries if entry.status != "ok"), "; "),
        "source": source(entries),
        "differences": "; ".join(differences(entries)),
    }


def problems(results: Results, entries: Entries, only_absent: bool = False) -> list[str]:
    """A sentence for each group of entries that is absent or has failed for one reason."""
    said = []
    unusual = [e for e in entries if e.outcome != "ok" and not (only_absent and e.record)]
    for (dataset, what, reason), group in grouped(unusual, "dataset", "outcome", "reason").items():
        is_all = len(group) == sum(entry.dataset == dataset for entry in entries)
        subject = results.dataset_label(dataset) if is_all else _names(results, group, entries)
        said.append(sentence(f"{subject}: {what}. {reason}"))
    if any(entry.record and entry.kind in ("run", "sweep") for entry in unusual):
        said.append(FAILED_RUNS)
    return said


def _names(results: Results, group: Entries, entries: Entries) -> str:
    """The methods of a group on one dataset, with their seeds unless those are all in `entries`."""
    names, planned = [], grouped(entries, "dataset", "kind", "method")
    for (dataset, kind, method), own in grouped(group, "dataset", "kind", "method").items():
        name = "The counts" if kind == "dataset" else results.method_label(method) or kind
        which = [kind.replace("_", " ")] if method and kind != "run" else []
        seeds, peers = sorted({entry.seed for entry in own}), planned[dataset, kind, method]
        if len(grouped(peers, "task")) > 1 and len(own) < len(peers):
            each = listed((f"class {entry.task}, seed {entry.seed}" for entry in own), "; ")
            which.append(f"{len(own)} runs" if len(own) > 2 else each)
        elif len(seeds) < len({entry.seed for entry in peers}):
            named = f"{'seeds' if len(seeds) > 1 else 'seed'} {listed(seeds)}"
            which.append(f"{len(seeds)} seeds" if len(seeds) > 3 and not own[0].record else named)
        names.append(f"{name} ({', '.join(which)})" if which else name)
    return f"{listed(names)} on {results.dataset_label(group[0].dataset)}"
