# shellcheck shell=bash
# Exported attention on a real GPU. Its C++ needs cudnn-frontend's headers, which take long to compile.

# shellcheck source=scripts/gpu-checks/exported.sh
source "${BASH_SOURCE[0]%/*}/exported.sh"

attention=$SCENARIOS/../tests/ops/attention/export.toml
headers=$(sed -n 's/^CUDNN_FRONTEND_INCLUDE_DIR:PATH=//p' "$BUILD/CMakeCache.txt" 2>/dev/null)
export CUDNN_FRONTEND=${CUDNN_FRONTEND:-${headers%/include}}

"$GPUREPRO" doctor --json >doctor.json
has_attention() { json_holds doctor.json 'float(d["gpus"][0]["compute_capability"]) >= 8'; }
can_build() { has_attention && [[ -f $CUDNN_FRONTEND/include/cudnn_frontend.h ]]; }

# Which sizes PyTorch gives to cuDNN depends on its release, and the script says which it left out.
pytorch_finds_no_fault() {
  has_attention || return 77
  pytorch_passes "$attention"
  local code=$?
  ! grep -q '^NOT TESTED: .*the reason stands above' pytorch.txt || code=77
  return "$code"
}

cpp_passes() {
  can_build || return 77
  run_exported attention
}

{ can_build && build_exported attention "$attention"; } >attention.log 2>&1 &
check "the PyTorch script of attention passes" pytorch_finds_no_fault
wait
check "the C++ of attention passes" cpp_passes
