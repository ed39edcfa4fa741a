"""A function for each command."""

from __future__ import annotations

import os
import re
import sys
import traceback

from gpurepro._executable import AnyPath, Option, call, operand
from gpurepro._result import Result


def _is_text(log: str) -> bool:
    """A mistyped path must be an error, and not a log in which nothing went wrong."""
    reads_as_text = "\n" in log or ": " in log or (" " in log and not re.search(r"\.\w+$", log))
    return reads_as_text and not os.path.lexists(log)


def traceback_of(error: BaseException) -> bytes:
    lines = traceback.format_exception(type(error), error, error.__traceback__)
    return "".join(lines).encode(errors="replace")


def triage(log: AnyPath | bytes | BaseException, *more: AnyPath, **options: Option) -> Result:
    """Names the layer at fault. `log` is a file, a folder, a log's text or an exception; `more` are files.

    The JSON of a folder or of several files is a list, which the result holds as "logs".
    """
    if isinstance(log, BaseException):
        log = traceback_of(log)
        options.setdefault("stack", sys.executable)
    elif isinstance(log, str) and _is_text(log):
        log = log.encode(errors="replace")
    files = [operand(path) for path in more]
    if isinstance(log, bytes):
        return call("triage", ["-", *files], options, log)
    return call("triage", [operand(log), *files], options)


def run(*scenarios: AnyPath, **options: Option) -> Result:
    """Replays scenarios, which are files, folders or built-in names, and verifies every result."""
    return call("run", [operand(path) for path in scenarios], options)


def compare(*inputs: AnyPath, **options: Option) -> Result:
    """Go or no-go for an upgrade: of two saved runs, or of scenarios with `stack=[OLD, NEW]`."""
    return call("compare", [operand(path) for path in inputs], options)


def doctor(**options: Option) -> Result:
    """Checks that this machine's driver, GPUs and libraries are sound."""
    return call("doctor", [], options)
