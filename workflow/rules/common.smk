# How an output names its files, and describes itself to `snakemake --report`.

from figures import SUFFIXES


def files(folder, shown):
    """An output's files. `snakemake --report` takes the one with the suffix `shown`."""
    paths = {end: f"{PRESET}/{{folder,{folder}}}/{{name}}.{end}" for end in SUFFIXES[folder]}
    described = {"caption": "caption.rst", "category": folder.title(), "labels": {"name": "{name}"}}
    return list((paths | {shown: report(paths[shown], **described)}).values())


def caption(wildcards):
    output = inputs.plan(wildcards.preset).sources(name := wildcards.get("name", "report")).output
    return f"{output.title or name}. {output.caption}"
