"""Finds out why a GPU job died: calls the gpurepro executable, and returns what it says.

    import gpurepro
    gpurepro.install()                    # a GPU error's traceback is followed by a verdict
    result = gpurepro.triage("job.log")   # a path, the log's text, or an exception
    result["verdict"]["layer"]

A keyword is the command's option of that name: `no_replay=True` is `--no-replay`, and a list gives the
option once for each item.
"""

from gpurepro._commands import compare, doctor, run, triage
from gpurepro._executable import Error
from gpurepro._hook import install
from gpurepro._result import Result

__all__ = ["Error", "Result", "compare", "doctor", "install", "run", "triage"]
