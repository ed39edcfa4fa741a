"""Finds the executable that was installed with this package, and runs one of its commands."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Union

from gpurepro._result import Result

AnyPath = Union[str, "os.PathLike[str]"]
Option = Union[AnyPath, bool, int, float, Sequence[AnyPath], None]

_EXIT_CODES_OF_A_RESULT = (0, 1, 3)


class Error(Exception):
    """A command gave no result: its input was bad, or it could not run. A fault is a result, not an error."""


def find_executable() -> str:
    site = Path(__file__).parent.parent
    # `pip install --target` moves the executable after recording its place.
    places = [site / "bin/gpurepro"]
    for wheel in metadata.distributions(name="gpurepro", path=[str(site)]):
        places += [site / file for file in wheel.files or () if file.match("bin/gpurepro")]
    for place in places:
        if place.is_file():
            return os.path.realpath(place)
    raise Error(f"the package in {site} has lost its executable; install gpurepro again")


def variables() -> dict[str, str]:
    """Makes this Python's environment the active one. A notebook's kernel inherits that of its server."""
    names = ("VIRTUAL_ENV", "CONDA_PREFIX")
    others = {name: value for name, value in os.environ.items() if name not in names}
    return {**others, names[Path(sys.prefix, "conda-meta").is_dir()]: sys.prefix}


def operand(path: AnyPath) -> str:
    """The path, spelt so that it cannot be taken for an option."""
    name = os.fspath(path)
    return f"./{name}" if name.startswith("-") else name


def _flags(options: Mapping[str, Option]) -> Iterator[str]:
    for name, given in options.items():
        flag = "--" + name.replace("_", "-")
        for value in given if isinstance(given, (list, tuple)) else [given]:
            if value is True:
                yield flag
            elif value is not None and value is not False:
                yield from (flag, os.fspath(value) if isinstance(value, os.PathLike) else str(value))


def _stamp(file: Path) -> tuple[int, int] | None:
    """Tells a file that was just written from an earlier one of that name."""
    return (file.stat().st_ino, file.stat().st_mtime_ns) if file.is_file() else None


def call(
    command: str,
    operands: Sequence[str],
    options: Mapping[str, Option],
    standard_input: bytes = b"",
    deadline_seconds: float | None = None,
) -> Result:
    # The system then discards exit codes, and Python reports 0, which only a triage's is sure to be.
    if command != "triage" and signal.getsignal(signal.SIGCHLD) == signal.SIG_IGN:
        raise Error("this process ignores SIGCHLD, so a fault would read as a pass; set it to SIG_DFL first")
    with tempfile.TemporaryDirectory(prefix="gpurepro-") as folder:
        files = {
            name: options.get(name) or Path(folder, f"result.{extension}")
            for name, extension in (("save", "json"), ("html", "html"))
        }
        document, page = (Path(str(file)) for file in files.values())
        earlier = {file: _stamp(file) for file in (document, page)}
        done = subprocess.run(
            [find_executable(), command, *operands, *_flags({**options, **files})],
            input=standard_input,
            capture_output=True,
            env=variables(),
            timeout=deadline_seconds,
        )
        messages = done.stderr.decode(errors="replace")
        wrote_both = all(_stamp(file) != stamp for file, stamp in earlier.items())
        if done.returncode not in _EXIT_CODES_OF_A_RESULT or not wrote_both:
            raise Error(messages.strip() or f"gpurepro {command} gave no result (status {done.returncode})")
        print(messages, end="", file=sys.stderr)
        content = json.loads(document.read_bytes())
        return Result(
            {"logs": content} if isinstance(content, list) else content,
            done.stdout.decode(errors="replace"),
            page.read_text(encoding="utf-8"),
            done.returncode,
        )
