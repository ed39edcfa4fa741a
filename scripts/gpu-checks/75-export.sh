# shellcheck shell=bash
# Exported programs on a real GPU.

# shellcheck source=scripts/gpu-checks/exported.sh
source "${BASH_SOURCE[0]%/*}/exported.sh"

# Attention has a topic of its own, and the tests' graphs are not meant for real engines.
every_operation=$PWD/every-operation.toml
printf 'schema = 1\nop = [\n%s\n]\n' \
  "$(grep -h '^  { kind' "$SCENARIOS"/../tests/ops/*/export.toml | grep -v '"attention_')" >"$every_operation"

gan_gives_up() {
  command -v nvcc || return 77
  run_exported gan | tee gan.txt
  grep -q 'algo_0 .* pass' gan.txt && grep -q 'FAULT: TensorFlow 1.10 gives up' gan.txt
}

# The compiler works while PyTorch has the GPU.
build_exported every "$every_operation" >every.log 2>&1 &
build_exported gan gan-backward-filter >gan.log 2>&1 &
check "the PyTorch script of every plain kind of operation passes" pytorch_passes "$every_operation"
wait
check "the C++ of every plain kind of operation passes" run_exported every
check "the GAN's C++ passes with no workspace, and shows TensorFlow giving up" gan_gives_up
