# shellcheck shell=bash
# Attention on the real engines: its tolerances, its longest sequences, and its timing beside PyTorch's.

cat >options.toml <<'TOML'
schema = 1
[[op]]
kind = ["attention_forward", "attention_backward"]
batch = 5
heads = 4
columns = ["dtype", "key_heads", "queries", "keys", "head_size", "layout", "causal", "bottom_right", "padded"]
rows = [
  ["f16", 4, 256, 256, 64, "bhsd", false, false, false],
  ["f16", 2, 200, 333, 128, "bshd", true, true, true],
  ["bf16", 2, 200, 333, 128, "bshd", true, true, true],
]
[[op]]
kind = ["attention_forward", "attention_backward"]
dtype = "bf16"
heads = 2
queries = 256
head_size = 64
bias = "hqk"
TOML
printf '%s\n' 'schema = 1' '[[op]]' 'kind = ["attention_forward", "attention_backward"]' \
  'batch = 1' 'heads = 16' 'queries = 8192' 'head_size = 128' 'causal = true' 'algorithm = "default"' >sizes.toml
sed '$a dtype = "bf16"' sizes.toml >long.toml
sed '$a dtype = "e4m3"' sizes.toml >fp8.toml
"$GPUREPRO" doctor --json >doctor.json

# verifies FILE LEAST_CAPABILITY: every operation passes, and the largest error is shown.
verifies() {
  json_holds doctor.json "float(d['gpus'][0]['compute_capability']) >= $2" || return 77
  saves "$1.json" 0 run "$1.toml" --algorithm default || return
  json_holds "$1.json" 'all(o["outcome"] == "pass" for o in d["scenarios"][0]["ops"])' \
    '[a["check"]["relative_error"] for o in d["scenarios"][0]["ops"] for a in o["attempts"]]'
}

times_as_pytorch_does() {
  [[ -s long.json ]] && python3 -c 'import torch; assert torch.cuda.is_available()' || return 77
  python3 - >pytorch.json <<'PYTHON' || return
import statistics, torch
from torch.nn.attention import SDPBackend, sdpa_kernel
q, k, v = (torch.empty(1, 16, 8192, 128, device="cuda", dtype=torch.bfloat16).uniform_(-2.3, 2.3).requires_grad_() for _ in "qkv")
times = []
with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
    for _ in range(9):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        start.record()
        for _ in range(10):
            torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) * 100)
print(statistics.median(times))
PYTHON
  json_holds long.json 'abs((ratio := d["scenarios"][0]["ops"][0]["attempts"][0]["timing"]["median_us"] / json.load(open("pytorch.json"))) - 1) < 0.03' \
    'd["scenarios"][0]["ops"][0]["attempts"][0]["timing"]["median_us"] / json.load(open("pytorch.json"))'
}

check "attention verifies with masks, padding, a bias and grouped heads" verifies options 8
check "attention verifies at 8,192 tokens" verifies long 8
check "attention verifies in FP8" verifies fp8 9
check "attention's time is within 3% of PyTorch's" times_as_pytorch_does
