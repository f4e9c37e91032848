"""`dtp reproduce`: Snakemake on the paper's workflow, in this Python and in the current folder."""

import os
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

import dtp

# One module from each part of the extra that a run cannot do without. TensorFlow is optional.
BENCHMARK_MODULES = ("snakemake", "requests", "highspy", "jinja2", "PIL")

# Left alone, these libraries write to the home folder.
CACHES = {
    "XDG_CACHE_HOME": "",
    "CUDA_CACHE_PATH": "cuda",
    "KERAS_HOME": "keras",
    "MPLCONFIGDIR": "matplotlib",
    "NUMBA_CACHE_DIR": "numba",
}


def main(arguments: list[str]) -> int:
    """Become Snakemake, so that signals and the exit status are its own."""
    package = Path(dtp.__file__).resolve().parent
    from_wheel = (package / "_suite").is_dir()
    root = package / "_suite" if from_wheel else package.parent  # the folder of the Snakefile
    if sys.platform == "win32":
        print("dtp reproduce needs Linux or macOS. On Windows, run it in WSL.", file=sys.stderr)
        return 2
    if missing := [name for name in BENCHMARK_MODULES if find_spec(name) is None]:
        # pip adds the extra to the installed release, so it does not look for ours in an index.
        installed = [f"deeptoppush[benchmark]=={dtp.__version__}"]
        target = installed if from_wheel else ["--editable", f"{root}[benchmark]"]
        install = shlex.join([sys.executable, "-m", "pip", "install", *target])
        problem = f"dtp reproduce needs the extra `benchmark` (missing: {', '.join(missing)})"
        print(f"{problem}. Install it with:\n\n    {install}", file=sys.stderr)
        return 2
    cache = Path.cwd() / ".snakemake" / "cache"
    caches = {name: str(cache / folder) for name, folder in CACHES.items()}
    variables = os.environ | caches | {"DTP_PYTHON": sys.executable}
    # Without -P, a `data` or `workflow` folder of the user's would be imported in place of ours.
    command = [sys.executable, "-P", "-m", "snakemake", "--snakefile", str(root / "Snakefile")]
    command += [_locate_profile(argument, root) for argument in arguments]
    return os.execve(sys.executable, command, variables)


def _locate_profile(argument: str, root: Path) -> str:
    """Let `--profile profiles/slurm` mean the bundled one, unless the user has their own."""
    option, equals, path = argument.rpartition("=")
    is_profile = option in ("", "--profile") and path.startswith("profiles/")
    if is_profile and not Path(path).exists() and (root / path).exists():
        return f"{option}{equals}{root / path}"
    return argument
