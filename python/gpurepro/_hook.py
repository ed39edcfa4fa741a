"""Follows the traceback of a GPU error with a verdict."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable
from types import TracebackType
from typing import Any

from gpurepro._commands import traceback_of
from gpurepro._executable import Option, call
from gpurepro._result import Result

_DEADLINE_SECONDS = 30
_is_installed = False


def _explain(error: BaseException | None, show: Callable[[Result], object]) -> None:
    if not isinstance(error, Exception):
        return
    # Nothing that goes wrong here, Ctrl-C included, may take the place of the job's own error.
    with contextlib.suppress(BaseException):
        try:
            # The job still holds the GPU and its memory, so a replay would not meet what the job met.
            options: dict[str, Option] = {"no_replay": True, "stack": sys.executable}
            result = call("triage", ["-"], options, traceback_of(error), _DEADLINE_SECONDS)
        except Exception as trouble:
            print(f"gpurepro could not read this error: {trouble}", file=sys.stderr)
            return
        if result["failure"] or result["verdict"]["layer"] not in ("none", "unknown"):
            show(result)


def _print(result: Result) -> None:
    print(f"\ngpurepro read this error:\n\n{result}", file=sys.stderr, flush=True)


def _install_in_python() -> None:
    earlier = sys.excepthook

    def hook(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        try:
            earlier(kind, error, trace)
        finally:
            _explain(error, _print)

    sys.excepthook = hook


def _install_in_ipython(shell: Any) -> None:
    from IPython.display import display

    # %run shows a script's error without failing its cell, and leaves it here. Only the address is kept,
    # since an error holds on to its frames' tensors.
    seen = id(getattr(sys, "last_value", None))

    def after_cell(outcome: Any) -> None:
        nonlocal seen
        last = getattr(sys, "last_value", None)
        error = last if id(last) != seen else outcome and outcome.error_in_exec
        seen = id(last)
        _explain(error, display)

    shell.events.register("post_run_cell", after_cell)


def install() -> None:
    """From now on, an uncaught GPU error in this script or notebook is followed by its verdict.

    The traceback, an earlier `sys.excepthook` and the exit code stay as they were, and other errors get
    nothing. It reads the error and leaves the GPU alone.
    """
    global _is_installed
    if _is_installed:
        return
    _is_installed = True
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is None:
        _install_in_python()
    else:
        _install_in_ipython(shell)
