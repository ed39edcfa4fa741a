"""Sets the reference's results, read as JSON, beside those of PyTorch's attention on the same inputs."""

import json
import math
import sys

import torch


def allowed_keys(op, tensors, shape):
    batch, _, queries, keys = shape
    rows = tensors.get("seq_len_q", torch.full((batch, 1, 1, 1), queries))
    columns = tensors.get("seq_len_kv", torch.full((batch, 1, 1, 1), keys))
    i, j = torch.arange(queries)[:, None], torch.arange(keys)
    diagonal = i + (columns - rows if op.get("bottom_right") else 0)
    ahead = 0 if op.get("causal") else op.get("lookahead", math.inf)
    return (i < rows) & (j < columns) & (j <= diagonal + ahead) & (j > diagonal - op.get("window", math.inf))


def results_of(case, tensors):
    inputs = {name: tensors[name].requires_grad_() for name in ("q", "k", "v", "bias") if name in tensors}
    q, k, v = inputs["q"], inputs["k"], inputs["v"]
    allowed = allowed_keys(case["op"], tensors, (*q.shape[:3], k.shape[2]))
    mask = torch.where(allowed, inputs.get("bias", torch.zeros((), dtype=torch.float64)), -math.inf)
    o = torch.nn.functional.scaled_dot_product_attention(q, k, v, mask, scale=case["scale"], enable_gqa=True)
    scores = case["scale"] * q @ k.repeat_interleave(q.shape[1] // k.shape[1], 1).mT + mask
    results = {"o": o, "stats": scores.logsumexp(3, keepdim=True)}
    if "do" in tensors:
        gradients = torch.autograd.grad(o, list(inputs.values()), tensors["do"])
        return {"d" + name: gradient for name, gradient in zip(inputs, gradients, strict=True)}
    return results


cases = json.load(sys.stdin)
for case in cases:
    tensors = {
        name: torch.tensor([math.nan if x is None else x for x in values], dtype=torch.float64)
        .as_strided(dims, strides)
        .clone()
        for name, (dims, strides, values) in case["tensors"].items()
    }
    for name, wanted in results_of(case, tensors).items():
        known = ~tensors[name].isnan()
        assert known.any() and (known.all() or case["op"].get("padded")), (case["name"], name)
        # The gradients are for an output that was rounded to f16, which PyTorch's was not.
        tolerance = 3e-3 * max(wanted.abs().max(), 1) if name[0] == "d" else 2e-4
        error = (tensors[name] - wanted)[known].abs().max()
        assert error <= tolerance, (case["name"], name, error)
print(len(cases), "agree")
