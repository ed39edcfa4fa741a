"""Checks that each file of repro/ and kernels/ keeps to the layers of CONTRIBUTING.md."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# What each folder may include, besides itself. Each layer may also include all that those may.
ALLOWED: dict[str, set[str]] = {}
for layer, below in {
    "text": [],
    "kernels": [],
    "ops": ["text"],
    "scenario": ["ops"],
    "cards": ["text"],
    "process": ["text"],
    "stack": ["process"],
    "knowledge": ["scenario"],
    "logs": ["knowledge"],
    "attempt": ["scenario", "stack", "cards"],
    "worker": ["attempt", "kernels"],
    "results": ["logs", "attempt"],
    "capture": ["results"],
    "diagnosis": ["results"],
    "experiments": ["diagnosis"],
    "report": ["diagnosis"],
    "cli": ["report", "experiments", "capture"],
}.items():
    ALLOWED[layer] = set(below).union(*(ALLOWED[lower] for lower in below))
# Seeded hashing, which is plain C++ that any layer may use.
PORTABLE_KERNEL_HEADER = "kernels/scramble.h"
WORKER_ENTRY = "cli/worker_command.cpp"
CUDA_HEADER = re.compile(r"cuda|cudnn|cublas|nvml|nvrtc")
STARTS_WORKERS = {"attempt/runner.h", "attempt/worker_process.h"}
HEAVY_HEADER = re.compile(r"CLI/|nlohmann/json\.hpp|re2/|spdlog/|toml\+\+/|text/(json|toml)\.h")
# These exist to wrap a heavy header, for the few files that need it.
WRAPPERS = {"text/json.h", "text/toml.h"}


# The files in ops/KIND/ belong to several layers, by how their names start. All others are the worker's.
LAYER_OF_KIND_FILE = {"problem": "ops", "api_log": "logs", "export": "report"}
KINDS_OWN = re.compile(r"ops/(\w+)/(\w+)\.")
# These make problems of what a framework prints, so they may name a kind. None may ask for one.
MAKES_PROBLEMS = re.compile(r"logs/readers/|logs/log_scenario\.cpp")
ASKS_FOR_KIND = re.compile(
    r"\.(is|as)<|ProblemOf<|(kind\(\)|family\(\)\.(name|noun|plural))( [=!]= \"|\.starts_with)"
)


def layer_of(name: str) -> str:
    own = KINDS_OWN.match(name)
    if not own:
        return name.split("/")[0]
    return next((layer for start, layer in LAYER_OF_KIND_FILE.items() if own[2].startswith(start)), "worker")


def includes(file: Path) -> Iterator[tuple[int, str]]:
    # Generated programs stand in raw strings, with includes of their own.
    raw_string = re.compile(r'R"(\w*)\(.*?\)\1"', re.DOTALL)
    text = raw_string.sub(lambda found: "\n" * found[0].count("\n"), file.read_text())
    for number, line in enumerate(text.split("\n"), 1):
        if found := re.match(r'\s*#\s*include\s*[<"]([^>"]+)', line):
            yield number, found[1]


def objection(name: str, included: str) -> str:
    """Why the file `name` must not include that; empty if it may."""
    folder, target = layer_of(name), layer_of(included)
    if included == PORTABLE_KERNEL_HEADER:
        return ""
    if (own := KINDS_OWN.match(included)) and not name.startswith(f"ops/{own[1]}/"):
        return "" if MAKES_PROBLEMS.match(name) and own[2] == "problem" else "only its folder knows a kind"
    if target in ALLOWED.keys() - ALLOWED[folder] - {folder} and (name, target) != (WORKER_ENTRY, "worker"):
        return f"{folder}/ must not depend on {target}/"
    if CUDA_HEADER.match(included) and folder not in ("worker", "kernels"):
        return "only worker/ and kernels/ see CUDA"
    if included in STARTS_WORKERS and folder in ("results", "capture", "diagnosis", "report"):
        return f"{folder}/ reads results, and starts no worker"
    if HEAVY_HEADER.match(included) and name.endswith(".h") and name not in WRAPPERS:
        return "it is slow to compile, so it belongs in a .cpp file"
    return ""


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parent.parent
    files = [*(root / "repro").rglob("*"), *(root / "kernels").rglob("*")]
    if unplaced := {path.name for path in (root / "repro").iterdir() if path.is_dir()} - ALLOWED.keys():
        sys.exit(f"give {', '.join(sorted(unplaced))} a place among the layers in {Path(__file__).name}")
    failed = False
    for file in sorted(files):
        if file.suffix not in (".h", ".cpp", ".cu", ".cuh") or "assets" in file.parts:
            continue
        path = file.relative_to(root).as_posix()
        for number, included in includes(file):
            if cause := objection(path.removeprefix("repro/"), included):
                print(f"{path}:{number}: includes {included}: {cause}")
                failed = True
        for number, line in enumerate(file.read_text().split("\n"), 1):
            if ASKS_FOR_KIND.search(line) and not path.startswith("repro/ops/"):
                print(
                    f"{path}:{number}: asks which kind an operation has; ask ops/problem.h for what it needs"
                )
                failed = True
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
