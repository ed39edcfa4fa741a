# shellcheck shell=bash
# For topics that build and run exported programs.

# build_exported FOLDER SCENARIO: leaves FOLDER/repro, built by the program's own first line.
build_exported() {
  mkdir "$1" && cd "$1" && "$GPUREPRO" export "$2" --to cpp -o repro.cpp &&
    sh -c "$(sed -n '1s/-O2/-O0/; 1s|^// ||p' repro.cpp)"
}

# run_exported FOLDER
run_exported() {
  local nvcc
  nvcc=$(command -v nvcc) || return 77
  cat "$1.log"
  LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}${nvcc%/*}/../lib64 "$1/repro"
}

# pytorch_passes SCENARIO: its output is left in pytorch.txt.
pytorch_passes() {
  "$GPUREPRO" export "$1" --to pytorch -o repro.py || return
  python3 repro.py | tee pytorch.txt
  ! grep -qE 'has no torch|sees no GPU' pytorch.txt || return 77
  [[ $(tail -n 1 pytorch.txt) == PASS ]]
}
