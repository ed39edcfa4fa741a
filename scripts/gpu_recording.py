"""The archive that scripts/gpu-check leaves behind.

gpu_recording.py pack WORK_FOLDER OUT_FOLDER    writes one, and prints its path
gpu_recording.py tables ARCHIVE                 prints its figures as Markdown, for bench/README.md
"""

import io
import json
import re
import sys
import tarfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def attempts_in(folder: Path) -> Iterator[tuple[Json, Json]]:
    """Each operation and attempt of the runs that were saved under the folder."""
    for file in sorted(folder.rglob("*.json")):
        try:
            document = json.loads(file.read_text())
        except ValueError:
            continue  # a check that was stopped leaves half a file
        if isinstance(document, dict) and document.get("command") == "run":
            for scenario in document["scenarios"]:
                for op in scenario["ops"]:
                    yield from ((op["op"], attempt) for attempt in op["attempts"])


def largest_errors(scratch: Path) -> list[Json]:
    largest: dict[tuple[str, str], Json] = {}
    for op, attempt in attempts_in(scratch):
        if error := (attempt["precision"] or {}).get("relative_error"):
            kind = "tf32" if op.get("math") == "tf32" else op["dtype"]
            notes = " ".join(attempt["algorithm"]["notes"])
            family = next((word for word in ("fft", "winograd") if word in notes), "other")
            if error > largest.get((kind, family), {}).get("error", 0):
                where = f"{op['kind']} {attempt['algorithm']['name']}"
                largest[kind, family] = {"type": kind, "family": family, "error": error, "where": where}
    return [row for _, row in sorted(largest.items())]


def layer_timings(scratch: Path) -> list[Json]:
    return [
        {
            "api": op["api"],
            "algorithm": attempt["algorithm"]["name"],
            "outcome": attempt["outcome"],
            "workspace_bytes": attempt["algorithm"]["workspace_bytes"],
            "microseconds": (attempt["timing"] or {}).get("median_us"),
        }
        for op, attempt in attempts_in(scratch / "card")
    ]


def versions(doctor: Json) -> Json:
    """Only names and versions: the archive is made to be posted, so it has no host, path or UUID."""
    stack: Json = next(iter(doctor["stacks"]), {})
    return {
        "gpurepro": doctor["gpurepro"],
        "gpu": next((gpu["name"] for gpu in doctor["gpus"]), None),
        "driver": (doctor["driver"] or {}).get("version"),
        **{name: (stack.get(name) or {}).get("version") for name in ("cudnn", "cublas")},
    }


def checks(rows: Path) -> list[Json]:
    table = (line.split("\t") for line in rows.read_text().splitlines())
    return [
        {"topic": topic, "check": title, "result": result, "seconds": int(seconds), "measured": measured}
        for result, seconds, topic, title, *measured in table
    ]


def pack(work: Path, out: Path) -> Path:
    recording: Json = {
        "schema": 1,
        "date": time.strftime("%Y-%m-%d"),
        "versions": versions(json.loads((work / "doctor.json").read_text())),
        "checks": checks(work / "rows"),
        "errors": largest_errors(work / "scratch"),
        "layer": layer_timings(work / "scratch"),
    }
    files = {"recording.json": json.dumps(recording, indent=1).encode()}
    files |= {file.name: file.read_bytes() for file in sorted((work / "keep").iterdir())}
    card = re.sub(r"\W+", "-", recording["versions"]["gpu"] or "no GPU").lower()
    path = out / f"gpu-check-{card}-{time.strftime('%Y%m%d-%H%M%S')}.tar.gz"
    with tarfile.open(path, "x:gz") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)  # with no owner's name
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return path


def markdown(rows: list[Json]) -> str:
    def cell(value: object) -> str:
        if isinstance(value, list):
            return "; ".join(map(cell, value))
        text = f"{value:.3g}" if isinstance(value, float) else "" if value is None else str(value)
        return text.replace("|", "\\|")

    lines = [list(rows[0]), ["---"] * len(rows[0]), *(list(row.values()) for row in rows)] if rows else []
    return "".join(f"| {' | '.join(map(cell, line))} |\n" for line in lines)


def tables(path: Path) -> str:
    with tarfile.open(path) as archive:
        recording = json.load(archive.extractfile("recording.json") or io.BytesIO())
    measured = [
        {"check": row["check"], "measured": row["measured"]} for row in recording["checks"] if row["measured"]
    ]
    parts = ([recording["versions"]], recording["layer"], recording["errors"], measured)
    return "\n".join(filter(None, map(markdown, parts)))


if __name__ == "__main__":
    if len(sys.argv) == 4 and sys.argv[1] == "pack":
        print(pack(Path(sys.argv[2]), Path(sys.argv[3])))
    elif len(sys.argv) == 3 and sys.argv[1] == "tables":
        print(tables(Path(sys.argv[2])), end="")
    else:
        sys.exit(__doc__)
