# shellcheck shell=bash
# Narrow types, scales, epilogues and groups: only a GPU shows that the library means by them what we do.

# shellcheck source=scripts/gpu-checks/scenarios.sh
source "${BASH_SOURCE[0]%/*}/scenarios.sh"

cp "$SCENARIOS/../tests/ops/gemm/fused.toml" fused.toml
fp8="kind='gemm', dtype='e4m3', transpose_b=true"
write_scenario long_sums "$fp8, m=256, n=256" "k=4096|k=32768" "out_type='bf16'|out_type='f32'|out_type='e4m3'" \
  "fast_accumulation=false|fast_accumulation=true"
write_scenario timed "$fp8, m=4096, n=4096, k=4096, algorithm='default'"

has_fp8() {
  "$GPUREPRO" run timed.toml --json >timed.json
  json_holds timed.json 'd["scenarios"][0]["ops"][0]["outcome"] != "skipped"' >/dev/null
}

long_sums_are_exact() {
  has_fp8 || return 77
  all_end_in pass long_sums &&
    json_holds long_sums.json \
      'all(a["check"]["exact"] for o in d["scenarios"][0]["ops"] for a in o["attempts"] if a["outcome"] == "pass")'
}

# Both are timed alike, on values from -1 to 1, since the power that a product draws depends on its values.
time_is_pytorchs() {
  has_fp8 || return 77
  PYTHONPATH=$SCENARIOS/../bench python3 -B - <<'PYTHON'
import json, sys
from pytorch_peers import median_us
try:
    import torch
except ImportError:
    sys.exit(77)
if not torch.cuda.is_available() or not hasattr(torch, "_scaled_mm"):
    sys.exit(77)
a, b = (torch.empty(4096, 4096, device="cuda").uniform_(-1, 1).to(torch.float8_e4m3fn) for _ in range(2))
scales = [torch.tensor(value, device="cuda") for value in (0.5, 4.0)]
theirs = median_us(torch, lambda: torch._scaled_mm(a, b.T, *scales, out_dtype=torch.bfloat16))
with open("timed.json") as file:
    ours = json.load(file)["scenarios"][0]["ops"][0]["attempts"][0]["timing"]["median_us"]
print(f"measured: {ours:.1f} us, and {theirs:.1f} us from PyTorch")
sys.exit(abs(ours / theirs - 1) > 0.03)
PYTHON
}

check "every type, scaling, epilogue and group passes, unless the card lacks it" all_end_in "pass skipped" fused
check "long sums in FP8 are exact on whole numbers, and within bounds on real ones" long_sums_are_exact
check "goal: an FP8 product's time is within 3% of PyTorch's" time_is_pytorchs
