# shellcheck shell=bash
# The limit on multiprocessors. Only a GPU shows that a green context really holds the libraries' kernels.

cat >square.toml <<'TOML'
schema = 1
[[op]]
kind = "gemm"
dtype = "f16"
m = 4096
n = 4096
k = 4096
blas_api = "lt"
algorithm = "default"
TOML
attempt='d["scenarios"][0]["ops"][0]["attempts"][0]'

# cuBLAS's target alone leaves the whole GPU to the kernel.
eight_are_slower() {
  local whole
  saves whole.json 0 run square.toml && saves eight.json 0 run square.toml --multiprocessors 8 || return
  json_holds eight.json "${attempt}['multiprocessors']['means'][0] in ('mps', 'green_context')" || return 77
  json_holds whole.json 'd["environment"]["gpu"]["multiprocessors"] >= 32' || return 77
  whole=$(python3 -c "import json; d = json.load(open('whole.json')); print(${attempt}['timing']['median_us'])")
  json_holds eight.json "${attempt}['timing']['median_us'] > 2 * $whole" \
    "(${attempt}['multiprocessors'], ${attempt}['timing']['median_us'] / $whole)"
}

every_kind_verifies() {
  [[ -f eight.json ]] && grep -q 'green_context\|"mps",\?$' eight.json || return 77
  saves smoke.json 0 run smoke --no-measure --multiprocessors 8
}

check "a product on 8 multiprocessors takes over twice as long" eight_are_slower
check "the smoke suite verifies under the limit" every_kind_verifies
