// The nodes that a graph may hold: for each its words in a scenario, in cuDNN's log and in cuDNN's header.
// The names of the header's enumerators stay tokens, so that only the worker needs the header.
#pragma once

// clang-format off

// X(op, other tags, its descriptor, the descriptor of its settings, the attribute that holds that one)
#define GRAPH_NODES(X, PLAIN) \
  X("conv_forward", "convolution", CONVOLUTION_FORWARD, CONVOLUTION, CONVOLUTION_FORWARD_CONV_DESC) \
  X("conv_backward_data", "convolution", CONVOLUTION_BACKWARD_DATA, CONVOLUTION, CONVOLUTION_BWD_DATA_CONV_DESC) \
  X("conv_backward_filter", "convolution", CONVOLUTION_BACKWARD_FILTER, CONVOLUTION, CONVOLUTION_BWD_FILTER_CONV_DESC) \
  X("matmul", "", MATMUL, MATMUL, MATMUL_DESC) \
  X("pointwise", "", POINTWISE, POINTWISE, POINTWISE_PW_DESCRIPTOR) \
  X("reduction", "", REDUCTION, REDUCTION, REDUCTION_DESC) \
  X("rng", "", RNG, RNG, RNG_DESC) \
  X("resample_forward", "resample", RESAMPLE_FWD, RESAMPLE, RESAMPLE_FWD_DESC) \
  X("resample_backward", "resample", RESAMPLE_BWD, RESAMPLE, RESAMPLE_BWD_DESC) \
  PLAIN("reshape", RESHAPE) \
  PLAIN("norm_forward", NORM_FORWARD) \
  PLAIN("norm_backward", NORM_BACKWARD) \
  PLAIN("gen_stats", GEN_STATS) \
  PLAIN("sdpa_forward", SDPA_FWD) \
  PLAIN("paged_cache_load", PAGED_CACHE_LOAD) \
  PLAIN("block_quantize", BLOCK_SCALE_QUANTIZE) \
  PLAIN("block_dequantize", BLOCK_SCALE_DEQUANTIZE)

// A pointwise node's `op` is its mode. X(op, tags, enumerator)
#define GRAPH_POINTWISE_MODES(X) \
  X("add", "binary", ADD) X("add_square", "binary", ADD_SQUARE) X("sub", "binary", SUB) X("mul", "binary", MUL) \
  X("div", "binary", DIV) X("max", "binary", MAX) X("min", "binary", MIN) X("mod", "binary", MOD) \
  X("pow", "binary", POW) X("atan2", "binary", ATAN2) \
  X("abs", "", ABS) X("ceil", "", CEIL) X("floor", "", FLOOR) X("neg", "", NEG) X("identity", "", IDENTITY) \
  X("cos", "", COS) X("sin", "", SIN) X("tan", "", TAN) X("exp", "", EXP) X("log", "", LOG) X("erf", "", ERF) \
  X("sqrt", "", SQRT) X("rsqrt", "", RSQRT) X("reciprocal", "", RECIPROCAL) \
  X("relu", "", RELU_FWD) X("relu_backward", "gradient relu", RELU_BWD) \
  X("tanh", "", TANH_FWD) X("tanh_backward", "gradient", TANH_BWD) \
  X("sigmoid", "", SIGMOID_FWD) X("sigmoid_backward", "gradient", SIGMOID_BWD) \
  X("elu", "", ELU_FWD) X("elu_backward", "gradient elu", ELU_BWD) \
  X("gelu", "", GELU_FWD) X("gelu_backward", "gradient", GELU_BWD) \
  X("gelu_tanh", "", GELU_APPROX_TANH_FWD) X("gelu_tanh_backward", "gradient", GELU_APPROX_TANH_BWD) \
  X("softplus", "", SOFTPLUS_FWD) X("softplus_backward", "gradient softplus", SOFTPLUS_BWD) \
  X("swish", "", SWISH_FWD) X("swish_backward", "gradient swish", SWISH_BWD) \
  X("equal", "binary", CMP_EQ) X("not_equal", "binary", CMP_NEQ) X("greater", "binary", CMP_GT) \
  X("greater_equal", "binary", CMP_GE) X("less", "binary", CMP_LT) X("less_equal", "binary", CMP_LE) \
  X("and", "binary", LOGICAL_AND) X("or", "binary", LOGICAL_OR) X("not", "", LOGICAL_NOT) \
  X("index", "", GEN_INDEX) X("select", "binary", BINARY_SELECT)

// X(tag of the nodes that have it, role, key, key in the log, attribute, default). An attribute that does not
// start with OPERATION_ belongs to the descriptor of the settings. A pointwise node that is no gradient has
// the tag "function".
#define GRAPH_SLOTS(X) \
  X("conv_forward", input, "x", "X", OPERATION_CONVOLUTION_FORWARD_X, 0) \
  X("conv_forward", input, "w", "W", OPERATION_CONVOLUTION_FORWARD_W, 0) \
  X("conv_forward", output, "y", "Y", OPERATION_CONVOLUTION_FORWARD_Y, 0) \
  X("conv_forward", factor, "alpha", "alpha", OPERATION_CONVOLUTION_FORWARD_ALPHA, 1) \
  X("conv_forward", factor, "beta", "beta", OPERATION_CONVOLUTION_FORWARD_BETA, 0) \
  X("conv_backward_data", input, "dy", "dY", OPERATION_CONVOLUTION_BWD_DATA_DY, 0) \
  X("conv_backward_data", input, "w", "W", OPERATION_CONVOLUTION_BWD_DATA_W, 0) \
  X("conv_backward_data", output, "dx", "dX", OPERATION_CONVOLUTION_BWD_DATA_DX, 0) \
  X("conv_backward_data", factor, "alpha", "alpha", OPERATION_CONVOLUTION_BWD_DATA_ALPHA, 1) \
  X("conv_backward_data", factor, "beta", "beta", OPERATION_CONVOLUTION_BWD_DATA_BETA, 0) \
  X("conv_backward_filter", input, "x", "X", OPERATION_CONVOLUTION_BWD_FILTER_X, 0) \
  X("conv_backward_filter", input, "dy", "dY", OPERATION_CONVOLUTION_BWD_FILTER_DY, 0) \
  X("conv_backward_filter", output, "dw", "dW", OPERATION_CONVOLUTION_BWD_FILTER_DW, 0) \
  X("conv_backward_filter", factor, "alpha", "alpha", OPERATION_CONVOLUTION_BWD_FILTER_ALPHA, 1) \
  X("conv_backward_filter", factor, "beta", "beta", OPERATION_CONVOLUTION_BWD_FILTER_BETA, 0) \
  X("convolution", compute, "compute", "mathPrec", CONVOLUTION_COMP_TYPE, 0) \
  X("convolution", choice, "mode", "mode", CONVOLUTION_CONV_MODE, 0) \
  X("convolution", axis_count, "", "", CONVOLUTION_SPATIAL_DIMS, 0) \
  X("convolution", axes, "padding", "pad_lower", CONVOLUTION_PRE_PADDINGS, 0) \
  X("convolution", axes, "padding_after", "pad_upper", CONVOLUTION_POST_PADDINGS, 0) \
  X("convolution", axes, "stride", "stride", CONVOLUTION_FILTER_STRIDES, 1) \
  X("convolution", axes, "dilation", "dilation", CONVOLUTION_DILATIONS, 1) \
  \
  X("matmul", input, "a", "matA", OPERATION_MATMUL_ADESC, 0) \
  X("matmul", input, "b", "matB", OPERATION_MATMUL_BDESC, 0) \
  X("matmul", optional_input, "m_override", "mOverride", OPERATION_MATMUL_GEMM_M_OVERRIDE_DESC, 0) \
  X("matmul", optional_input, "n_override", "nOverride", OPERATION_MATMUL_GEMM_N_OVERRIDE_DESC, 0) \
  X("matmul", optional_input, "k_override", "kOverride", OPERATION_MATMUL_GEMM_K_OVERRIDE_DESC, 0) \
  X("matmul", output, "c", "matC", OPERATION_MATMUL_CDESC, 0) \
  X("matmul", compute, "compute", "mathPrec", MATMUL_COMP_TYPE, 0) \
  X("matmul", real, "padding_value", "paddingValue", MATMUL_PADDING_VALUE, 0) \
  \
  X("pointwise", input, "x", "X", OPERATION_POINTWISE_XDESC, 0) \
  X("binary", input, "b", "B", OPERATION_POINTWISE_BDESC, 0) \
  X("select", input, "t", "T", OPERATION_POINTWISE_TDESC, 0) \
  X("function", output, "y", "Y", OPERATION_POINTWISE_YDESC, 0) \
  X("gradient", input, "dy", "dY", OPERATION_POINTWISE_DYDESC, 0) \
  X("gradient", output, "dx", "dX", OPERATION_POINTWISE_DXDESC, 0) \
  X("pointwise", mode, "", "pointwiseMode", POINTWISE_MODE, 0) \
  X("pointwise", compute, "compute", "mathPrec", POINTWISE_MATH_PREC, 0) \
  X("pointwise", factor, "x_factor", "alpha1", OPERATION_POINTWISE_ALPHA1, 1) \
  X("pointwise", factor, "b_factor", "alpha2", OPERATION_POINTWISE_ALPHA2, 1) \
  X("relu", real, "lower_clip", "lowerClip", POINTWISE_RELU_LOWER_CLIP, 0) \
  X("relu", real, "upper_clip", "upperClip", POINTWISE_RELU_UPPER_CLIP, 1.7976931348623157e308) \
  X("relu", real, "slope", "lowerClipSlope", POINTWISE_RELU_LOWER_CLIP_SLOPE, 0) \
  X("elu", real, "alpha", "alpha", POINTWISE_ELU_ALPHA, 1) \
  X("softplus", real, "beta", "beta", POINTWISE_SOFTPLUS_BETA, 1) \
  X("swish", real, "beta", "beta", POINTWISE_SWISH_BETA, 1) \
  X("index", whole, "axis", "axis", POINTWISE_AXIS, -1) \
  \
  X("reduction", input, "x", "X", OPERATION_REDUCTION_XDESC, 0) \
  X("reduction", output, "y", "Y", OPERATION_REDUCTION_YDESC, 0) \
  X("reduction", choice, "mode", "reductionOp", REDUCTION_OPERATOR, 0) \
  X("reduction", compute, "compute", "mathPrec", REDUCTION_COMP_TYPE, 0) \
  X("reduction", flag, "deterministic", "isDeterministic", REDUCTION_IS_DETERMINISTIC, 0) \
  \
  X("reshape", input, "x", "X", OPERATION_RESHAPE_XDESC, 0) \
  X("reshape", output, "y", "Y", OPERATION_RESHAPE_YDESC, 0) \
  \
  X("rng", optional_input, "seed", "seedTensor", OPERATION_RNG_SEED, 0) \
  X("rng", optional_input, "offset", "offset", OPERATION_RNG_OFFSET_DESC, 0) \
  X("rng", output, "y", "Y", OPERATION_RNG_YDESC, 0) \
  X("rng", whole, "fixed_seed", "seed", OPERATION_RNG_SEED, 0) \
  X("rng", choice, "mode", "distribution", RNG_DISTRIBUTION, 0) \
  X("rng", real, "probability", "bernoulli_dist_probability", RNG_BERNOULLI_DIST_PROBABILITY, -1) \
  X("rng", real, "least", "uniform_dist_min", RNG_UNIFORM_DIST_MINIMUM, -1) \
  X("rng", real, "most", "uniform_dist_max", RNG_UNIFORM_DIST_MAXIMUM, -1) \
  X("rng", real, "centre", "normal_dist_mean", RNG_NORMAL_DIST_MEAN, -1) \
  X("rng", real, "deviation", "normal_dist_std_dev", RNG_NORMAL_DIST_STANDARD_DEVIATION, -1) \
  \
  X("resample_forward", input, "x", "X", OPERATION_RESAMPLE_FWD_XDESC, 0) \
  X("resample_forward", output, "y", "Y", OPERATION_RESAMPLE_FWD_YDESC, 0) \
  X("resample_forward", optional_output, "indices", "Idx", OPERATION_RESAMPLE_FWD_IDXDESC, 0) \
  X("resample_forward", real, "alpha", "alpha", OPERATION_RESAMPLE_FWD_ALPHA, 1) \
  X("resample_forward", real, "beta", "beta", OPERATION_RESAMPLE_FWD_BETA, 0) \
  X("resample_backward", input, "dy", "dY", OPERATION_RESAMPLE_BWD_DYDESC, 0) \
  X("resample_backward", optional_input, "x", "X", OPERATION_RESAMPLE_BWD_XDESC, 0) \
  X("resample_backward", optional_input, "y", "Y", OPERATION_RESAMPLE_BWD_YDESC, 0) \
  X("resample_backward", optional_input, "indices", "Idx", OPERATION_RESAMPLE_BWD_IDXDESC, 0) \
  X("resample_backward", output, "dx", "dX", OPERATION_RESAMPLE_BWD_DXDESC, 0) \
  X("resample_backward", real, "alpha", "alpha", OPERATION_RESAMPLE_BWD_ALPHA, 1) \
  X("resample_backward", real, "beta", "beta", OPERATION_RESAMPLE_BWD_BETA, 0) \
  X("resample", choice, "mode", "mode", RESAMPLE_MODE, 0) \
  X("resample", compute, "compute", "compType", RESAMPLE_COMP_TYPE, 0) \
  X("resample", axis_count, "", "nbSpatialDims", RESAMPLE_SPATIAL_DIMS, 0) \
  X("resample", fractions, "window", "windowDim", RESAMPLE_WINDOW_DIMS, 1) \
  X("resample", fractions, "padding", "prePad", RESAMPLE_PRE_PADDINGS, 0) \
  X("resample", fractions, "padding_after", "postPad", RESAMPLE_POST_PADDINGS, 0) \
  X("resample", fractions, "stride", "stride", RESAMPLE_STRIDES, 1) \
  X("resample", choice, "pad_with", "paddingMode", RESAMPLE_PADDING_MODE, 0) \
  X("resample", choice, "nan", "nanOpt", RESAMPLE_NAN_PROPAGATION, 0) \
  \
  X("norm_forward", input, "x", "X", OPERATION_NORM_FWD_XDESC, 0) \
  X("norm_forward", optional_input, "scale", "Scale", OPERATION_NORM_FWD_SCALE_DESC, 0) \
  X("norm_forward", optional_input, "bias", "Bias", OPERATION_NORM_FWD_BIAS_DESC, 0) \
  X("norm_forward", optional_input, "epsilon", "epsilonDesc", OPERATION_NORM_FWD_EPSILON_DESC, 0) \
  X("norm_forward", optional_input, "momentum", "expavgfactorDesc", OPERATION_NORM_FWD_EXP_AVG_FACTOR_DESC, 0) \
  X("norm_forward", optional_input, "running_mean", "InRunningMean", OPERATION_NORM_FWD_INPUT_RUNNING_MEAN_DESC, 0) \
  X("norm_forward", optional_input, "running_variance", "InRunningVar", OPERATION_NORM_FWD_INPUT_RUNNING_VAR_DESC, 0) \
  X("norm_forward", output, "y", "Y", OPERATION_NORM_FWD_YDESC, 0) \
  X("norm_forward", statistic, "mean", "Mean", OPERATION_NORM_FWD_MEAN_DESC, 0) \
  X("norm_forward", statistic, "inv_variance", "InvVariance", OPERATION_NORM_FWD_INV_VARIANCE_DESC, 0) \
  X("norm_forward", optional_output, "next_mean", "OutRunningMean", OPERATION_NORM_FWD_OUTPUT_RUNNING_MEAN_DESC, 0) \
  X("norm_forward", optional_output, "next_variance", "OutRunningVar", OPERATION_NORM_FWD_OUTPUT_RUNNING_VAR_DESC, 0) \
  X("norm_forward", choice, "mode", "mode", OPERATION_NORM_FWD_MODE, 0) \
  X("norm_forward", choice, "phase", "fmode", OPERATION_NORM_FWD_PHASE, 0) \
  X("norm_backward", input, "x", "X", OPERATION_NORM_BWD_XDESC, 0) \
  X("norm_backward", input, "dy", "DY", OPERATION_NORM_BWD_DYDESC, 0) \
  X("norm_backward", optional_input, "scale", "Scale", OPERATION_NORM_BWD_SCALE_DESC, 0) \
  X("norm_backward", optional_input, "mean", "Mean", OPERATION_NORM_BWD_MEAN_DESC, 0) \
  X("norm_backward", optional_input, "inv_variance", "InvVariance", OPERATION_NORM_BWD_INV_VARIANCE_DESC, 0) \
  X("norm_backward", optional_input, "epsilon", "epsilonDesc", OPERATION_NORM_BWD_EPSILON_DESC, 0) \
  X("norm_backward", output, "dx", "DX", OPERATION_NORM_BWD_DXDESC, 0) \
  X("norm_backward", optional_output, "dscale", "DScale", OPERATION_NORM_BWD_DSCALE_DESC, 0) \
  X("norm_backward", optional_output, "dbias", "DBias", OPERATION_NORM_BWD_DBIAS_DESC, 0) \
  X("norm_backward", choice, "mode", "mode", OPERATION_NORM_BWD_MODE, 0) \
  \
  X("gen_stats", input, "x", "X", OPERATION_GENSTATS_XDESC, 0) \
  X("gen_stats", output, "sum", "Sum", OPERATION_GENSTATS_SUMDESC, 0) \
  X("gen_stats", output, "squares", "SqSum", OPERATION_GENSTATS_SQSUMDESC, 0) \
  X("gen_stats", choice, "mode", "mode", OPERATION_GENSTATS_MODE, 0) \
  X("gen_stats", compute, "compute", "mathPrec", OPERATION_GENSTATS_MATH_PREC, 0) \
  \
  X("sdpa_forward", input, "q", "Q", OPERATION_SDPA_FWD_QDESC, 0) \
  X("sdpa_forward", input, "k", "K", OPERATION_SDPA_FWD_KDESC, 0) \
  X("sdpa_forward", input, "v", "V", OPERATION_SDPA_FWD_VDESC, 0) \
  X("sdpa_forward", optional_input, "scale", "scale", OPERATION_SDPA_FWD_SCALEDESC, 0) \
  X("sdpa_forward", optional_input, "q_lengths", "seqLenQ", OPERATION_SDPA_FWD_SEQ_LEN_QDESC, 0) \
  X("sdpa_forward", optional_input, "kv_lengths", "seqLenKV", OPERATION_SDPA_FWD_SEQ_LEN_KVDESC, 0) \
  X("sdpa_forward", optional_input, "k_pages", "pageTableK", OPERATION_SDPA_FWD_PAGE_TABLE_KDESC, 0) \
  X("sdpa_forward", optional_input, "v_pages", "pageTableV", OPERATION_SDPA_FWD_PAGE_TABLE_VDESC, 0) \
  X("sdpa_forward", output, "o", "O", OPERATION_SDPA_FWD_ODESC, 0) \
  X("sdpa_forward", optional_output, "stats", "stats", OPERATION_SDPA_FWD_STATSDESC, 0) \
  \
  X("paged_cache_load", input, "x", "container", OPERATION_PAGED_CACHE_LOAD_CONTAINER_DESC, 0) \
  X("paged_cache_load", input, "kv_lengths", "sequence", OPERATION_PAGED_CACHE_LOAD_SEQUENCE_DESC, 0) \
  X("paged_cache_load", input, "pages", "pageTable", OPERATION_PAGED_CACHE_LOAD_PAGE_TABLE_DESC, 0) \
  X("paged_cache_load", output, "y", "Y", OPERATION_PAGED_CACHE_LOAD_YDESC, 0) \
  \
  X("block_quantize", input, "x", "X", OPERATION_BLOCK_SCALE_QUANTIZE_XDESC, 0) \
  X("block_quantize", output, "y", "Y", OPERATION_BLOCK_SCALE_QUANTIZE_YDESC, 0) \
  X("block_quantize", output, "scale", "scale", OPERATION_BLOCK_SCALE_QUANTIZE_SCALE_DESC, 0) \
  X("block_quantize", compute, "compute", "mathPrec", OPERATION_BLOCK_SCALE_QUANTIZE_MATH_PREC, 0) \
  X("block_quantize", block, "block", "block_size", OPERATION_BLOCK_SCALE_QUANTIZE_BLOCK_SIZE, 0) \
  X("block_dequantize", input, "x", "X", OPERATION_BLOCK_SCALE_DEQUANTIZE_XDESC, 0) \
  X("block_dequantize", input, "scale", "scale", OPERATION_BLOCK_SCALE_DEQUANTIZE_SCALE_DESC, 0) \
  X("block_dequantize", output, "y", "Y", OPERATION_BLOCK_SCALE_DEQUANTIZE_YDESC, 0) \
  X("block_dequantize", compute, "compute", "mathPrec", OPERATION_BLOCK_SCALE_DEQUANTIZE_MATH_PREC, 0) \
  X("block_dequantize", block, "block", "block_size", OPERATION_BLOCK_SCALE_DEQUANTIZE_BLOCK_SIZE, 0) \
  X("block_dequantize", flag, "negative_scale", "is_neg_scale", OPERATION_BLOCK_SCALE_DEQUANTIZE_NEG_SCALE, 0)

// X(how the attribute ends, word, type, enumerator). The first of each is the default.
#define GRAPH_CHOICES(X) \
  X("CONV_MODE", "cross_correlation", CONVOLUTION_MODE, CROSS_CORRELATION) \
  X("CONV_MODE", "convolution", CONVOLUTION_MODE, CONVOLUTION) \
  X("REDUCTION_OPERATOR", "add", REDUCTION_OPERATOR_TYPE, REDUCE_TENSOR_ADD) \
  X("REDUCTION_OPERATOR", "mul", REDUCTION_OPERATOR_TYPE, REDUCE_TENSOR_MUL) \
  X("REDUCTION_OPERATOR", "min", REDUCTION_OPERATOR_TYPE, REDUCE_TENSOR_MIN) \
  X("REDUCTION_OPERATOR", "max", REDUCTION_OPERATOR_TYPE, REDUCE_TENSOR_MAX) \
  X("REDUCTION_OPERATOR", "amax", REDUCTION_OPERATOR_TYPE, REDUCE_TENSOR_AMAX) \
  X("REDUCTION_OPERATOR", "average", REDUCTION_OPERATOR_TYPE, REDUCE_TENSOR_AVG) \
  X("REDUCTION_OPERATOR", "norm1", REDUCTION_OPERATOR_TYPE, REDUCE_TENSOR_NORM1) \
  X("REDUCTION_OPERATOR", "norm2", REDUCTION_OPERATOR_TYPE, REDUCE_TENSOR_NORM2) \
  X("REDUCTION_OPERATOR", "mul_no_zeros", REDUCTION_OPERATOR_TYPE, REDUCE_TENSOR_MUL_NO_ZEROS) \
  X("DISTRIBUTION", "bernoulli", RNG_DISTRIBUTION, RNG_DISTRIBUTION_BERNOULLI) \
  X("DISTRIBUTION", "uniform", RNG_DISTRIBUTION, RNG_DISTRIBUTION_UNIFORM) \
  X("DISTRIBUTION", "normal", RNG_DISTRIBUTION, RNG_DISTRIBUTION_NORMAL) \
  X("RESAMPLE_MODE", "max", RESAMPLE_MODE, RESAMPLE_MAXPOOL) \
  X("RESAMPLE_MODE", "average", RESAMPLE_MODE, RESAMPLE_AVGPOOL_INCLUDE_PADDING) \
  X("RESAMPLE_MODE", "average_without_padding", RESAMPLE_MODE, RESAMPLE_AVGPOOL_EXCLUDE_PADDING) \
  X("RESAMPLE_MODE", "nearest", RESAMPLE_MODE, RESAMPLE_NEAREST) \
  X("RESAMPLE_MODE", "bilinear", RESAMPLE_MODE, RESAMPLE_BILINEAR) \
  X("PADDING_MODE", "lowest", PADDING_MODE, NEG_INF_PAD) \
  X("PADDING_MODE", "zero", PADDING_MODE, ZERO_PAD) \
  X("PADDING_MODE", "edge", PADDING_MODE, EDGE_VAL_PAD) \
  X("NAN_PROPAGATION", "propagate", NAN_PROPOGATION, PROPAGATE_NAN) \
  X("NAN_PROPAGATION", "ignore", NAN_PROPOGATION, NOT_PROPAGATE_NAN) \
  X("WD_MODE", "layer", NORM_MODE, LAYER_NORM) \
  X("WD_MODE", "instance", NORM_MODE, INSTANCE_NORM) \
  X("WD_MODE", "batch", NORM_MODE, BATCH_NORM) \
  X("WD_MODE", "group", NORM_MODE, GROUP_NORM) \
  X("WD_MODE", "rms", NORM_MODE, RMS_NORM) \
  X("WD_MODE", "adaptive_layer", NORM_MODE, ADA_LAYER_NORM) \
  X("PHASE", "training", NORM_FWD_PHASE, NORM_FWD_TRAINING) \
  X("PHASE", "inference", NORM_FWD_PHASE, NORM_FWD_INFERENCE) \
  X("GENSTATS_MODE", "sum_and_squares", GENSTATS_MODE, GENSTATS_SUM_SQSUM)

// In the order of GraphType, and of Reordering.
#define GRAPH_TYPES(X) \
  X(DATA_FLOAT) X(DATA_HALF) X(DATA_BFLOAT16) X(DATA_DOUBLE) X(DATA_FP8_E4M3) X(DATA_FP8_E5M2) X(DATA_FP4_E2M1) \
  X(DATA_FP8_E8M0) X(DATA_INT8) X(DATA_UINT8) X(DATA_INT32) X(DATA_INT64) X(DATA_BOOLEAN)
#define GRAPH_REORDERINGS(X) \
  X(TENSOR_REORDERING_NONE) X(TENSOR_REORDERING_INT8x32) X(TENSOR_REORDERING_F16x16) X(TENSOR_REORDERING_F8_128x4)

// clang-format on
