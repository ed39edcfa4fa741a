"""Builds attention with NVIDIA's own wheel for a described card, and prints the engines that cuDNN offers.

Reads [card's properties, operations] as JSON. With the frontend's log on, it also writes that.
"""

import json
import sys

import cudnn

properties, ops = json.load(sys.stdin)
FLOAT = cudnn.data_type.FLOAT


def engines(op):
    io_type = {"f16": cudnn.data_type.HALF, "bf16": cudnn.data_type.BFLOAT16}[op["dtype"]]
    graph = cudnn.pygraph(
        io_data_type=io_type,
        intermediate_data_type=FLOAT,
        compute_data_type=FLOAT,
        sm_version=json.loads(properties)["deviceVer"] // 10,
        device_property=cudnn.create_device_properties(properties),
    )

    def shape(heads, width=op["head_size"]):
        tokens = op["queries"]
        return [op["batch"], heads, tokens, width], [heads * tokens * width, tokens * width, width, 1]

    of_queries, of_keys = shape(op["heads"]), shape(op.get("key_heads", op["heads"]))
    q, o, do = (graph.tensor(*of_queries, name=name) for name in ("q", "o", "do"))
    k, v = (graph.tensor(*of_keys, name=name) for name in ("k", "v"))
    options = {
        "attn_scale": op.get("scale", op["head_size"] ** -0.5),
        "use_causal_mask": op.get("causal", False),
    }
    if "window" in op:
        options["diagonal_band_left_bound"] = op["window"]
    if op["kind"] == "attention_backward":
        stats = graph.tensor(*shape(op["heads"], 1), data_type=FLOAT, name="stats")
        outputs = zip(
            graph.sdpa_backward(q, k, v, o, do, stats, **options), [of_queries, of_keys, of_keys], strict=True
        )
    else:
        o, stats = graph.sdpa(q, k, v, generate_stats=True, **options)
        outputs = [(o, of_queries), (stats.set_data_type(FLOAT), shape(op["heads"], 1))]
    for tensor, (dims, strides) in outputs:
        tensor.set_output(True).set_dim(dims).set_stride(strides)
    graph.validate()
    graph.build_operation_graph()
    graph.create_execution_plans([cudnn.heur_mode.A])
    return " ".join(graph.get_plan_name_at_index(i) for i in range(graph.get_execution_plan_count()))


for op in ops:
    print(engines(op))
