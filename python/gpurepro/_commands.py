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
    line = log.strip()
    if "\n" in line:
        return not os.path.lexists(log)
    if os.path.lexists(log) or os.path.isdir(os.path.dirname(line)):
        return False
    return ": " in line or (" " in line and not re.search(r"\.\w+$", line))


def traceback_of(error: BaseException) -> bytes:
    """With the errors that `raise ... from None` hides, since one of them may be the GPU's."""
    whole = traceback.TracebackException.from_exception(error)
    link: traceback.TracebackException | None = whole
    while link is not None:
        link.__suppress_context__ = False
        link = link.__cause__ or link.__context__
    return "".join(whole.format()).encode(errors="replace")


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
