# shellcheck shell=bash
# Fused graphs: that real engines agree with our formulas, and that an executed graph comes back from its log.

graph_ops='[op for s in d["scenarios"] for op in s["ops"]]'

# Each is a pattern that cuDNN's run-time fusion takes.
write_fused_graphs() {
  cat >fused.toml <<'TOML'
schema = 1
[call]
algorithm = "default"
[[op]]
kind = "graph"
dtype = "f16"
tensors = [
  { name = "x", dims = [4, 32, 14, 14], layout = "nhwc" },
  { name = "w", dims = [32, 32, 3, 3], layout = "nhwc" },
  { name = "sums", dims = [4, 32, 14, 14], layout = "nhwc", virtual = true },
  { name = "bias", dims = [1, 32, 1, 1], layout = "nhwc" },
  { name = "biased", dims = [4, 32, 14, 14], layout = "nhwc", virtual = true },
  { name = "y", dims = [4, 32, 14, 14], layout = "nhwc" },
]
nodes = [
  { op = "conv_forward", x = "x", w = "w", y = "sums", padding = 1 },
  { op = "add", x = "sums", b = "bias", y = "biased" },
  { op = "relu", x = "biased", y = "y" },
]
[[op]]
kind = "graph"
dtype = "bf16"
tensors = [
  { name = "a", dims = [2, 64, 128] },
  { name = "b", dims = [2, 128, 64], strides = [8192, 1, 128] },
  { name = "sums", dims = [2, 64, 64], virtual = true },
  { name = "scale", dims = [1, 1, 1], type = "f32", by_value = true, value = 0.5 },
  { name = "scaled", dims = [2, 64, 64], virtual = true },
  { name = "y", dims = [2, 64, 64] },
  { name = "amax", dims = [1, 1, 1], type = "f32" },
]
nodes = [
  { op = "matmul", a = "a", b = "b", c = "sums" },
  { op = "mul", x = "sums", b = "scale", y = "scaled" },
  { op = "gelu", x = "scaled", y = "y" },
  { op = "reduction", x = "scaled", y = "amax", mode = "amax" },
]
[[op]]
kind = "graph"
dtype = "f16"
tensors = [
  { name = "x", dims = [64, 256, 1, 1] },
  { name = "scale", dims = [1, 256, 1, 1] },
  { name = "bias", dims = [1, 256, 1, 1] },
  { name = "epsilon", dims = [1, 1, 1, 1], type = "f32", by_value = true },
  { name = "y", dims = [64, 256, 1, 1] },
  { name = "mean", dims = [64, 1, 1, 1], type = "f32" },
  { name = "inverse", dims = [64, 1, 1, 1], type = "f32" },
]
nodes = [
  { op = "norm_forward", mode = "layer", x = "x", scale = "scale", bias = "bias", epsilon = "epsilon", y = "y", mean = "mean", inv_variance = "inverse" },
]
TOML
}

fused_graphs_verify() {
  write_fused_graphs
  saves fused.json 0 run fused.toml &&
    json_holds fused.json "${graph_ops}[0]['attempts'][0]['check']['exact']" "[op['chosen'] for op in $graph_ops]"
}

executed_graphs_come_back() {
  "$GPUREPRO" capture --out fused-calls --json -- "$GPUREPRO" run fused.toml --no-measure >fused-capture.json &&
    json_holds fused-capture.json \
      '[(s["operations"], s["calls"]) for s in d["scenarios"]] == [(3, 3)] and not d["skipped"] and not d["simplified"]' &&
    saves fused-again.json 0 run fused-calls --no-measure &&
    json_holds fused-again.json "all(op['op']['algorithm'].startswith('eng') for op in $graph_ops)"
}

check "fused graphs verify, and a convolution with its bias and ReLU is exact" fused_graphs_verify
check "executed graphs come back from the log with their engines" executed_graphs_come_back
