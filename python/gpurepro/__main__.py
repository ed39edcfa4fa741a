"""`python -m gpurepro` is the executable, on this Python's libraries."""

import os
import sys

from gpurepro._executable import find_executable, variables

if __name__ == "__main__":
    executable = find_executable()
    os.execve(executable, [executable, *sys.argv[1:]], variables())
