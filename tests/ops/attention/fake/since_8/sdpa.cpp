// cuDNN's one node for attention's forward pass. Every other attention is lowered to elementary nodes.
#include <algorithm>
#include <numeric>
#include <span>

#include "fake/cudnn/since_8/operations.h"

namespace gpurepro::fake {
namespace {

constexpr Name query_port = CUDNN_ATTR_OPERATION_SDPA_FWD_QDESC;
constexpr Name key_port = CUDNN_ATTR_OPERATION_SDPA_FWD_KDESC;
constexpr Name value_port = CUDNN_ATTR_OPERATION_SDPA_FWD_VDESC;
constexpr Name scale_port = CUDNN_ATTR_OPERATION_SDPA_FWD_SCALEDESC;
constexpr Name query_length_port = CUDNN_ATTR_OPERATION_SDPA_FWD_SEQ_LEN_QDESC;
constexpr Name key_length_port = CUDNN_ATTR_OPERATION_SDPA_FWD_SEQ_LEN_KVDESC;
constexpr Name output_port = CUDNN_ATTR_OPERATION_SDPA_FWD_ODESC;
constexpr Name stats_port = CUDNN_ATTR_OPERATION_SDPA_FWD_STATSDESC;

void check_sdpa(const Node& operation) {
  const Sizes q = tensor_in(operation.child(query_port)).dims;
  const Sizes k = tensor_in(operation.child(key_port)).dims;
  REQUIRE(BAD_PARAM, q.size() == 4 && k.size() == 4 && q[3] == k[3] && q[1] % k[1] == 0);
}

// One pass over the keys with a running maximum, as the real kernels make.
void compute_sdpa(Ports& ports) {
  const Sizes q = ports.array(query_port).dims;
  const Sizes v = ports.array(value_port).dims;
  const double scale = ports.has(scale_port) ? ports.read(scale_port)[0] : 1;
  Values outputs(q[0] * q[1] * q[2] * v[3]);
  Values stats(q[0] * q[1] * q[2]);
  for (int64_t row = 0; row < std::ssize(stats); ++row) {
    const int64_t item = row / q[2] / q[1];
    const int64_t first_key = row / q[2] / (q[1] / v[1]) * v[2];
    const int64_t keys =
        ports.has(key_length_port) ? static_cast<int64_t>(ports.read(key_length_port)[item]) : v[2];
    const double* query = &ports.read(query_port)[row * q[3]];
    const std::span output(&outputs[row * v[3]], v[3]);
    double& log_sum = stats[row] = -HUGE_VAL;
    for (int64_t key = first_key; key < first_key + keys; ++key) {
      const double logit =
          scale * std::inner_product(query, query + q[3], &ports.read(key_port)[key * q[3]], 0.0);
      const double grown = std::max(logit, log_sum) + std::log1p(std::exp(-std::abs(logit - log_sum)));
      const double* value = &ports.read(value_port)[key * v[3]];
      for (double& sum : output) sum += (*value++ - sum) * std::exp(logit - grown);
      log_sum = grown;
    }
  }
  ports.write(output_port, std::move(outputs));
  if (ports.has(stats_port)) ports.write(stats_port, std::move(stats));
}

const bool has_sdpa =
    register_operation({CUDNN_BACKEND_OPERATION_SDPA_FWD_DESCRIPTOR,
                        {query_port, key_port, value_port, scale_port, query_length_port, key_length_port},
                        {output_port, stats_port},
                        compute_sdpa,
                        check_sdpa});

}  // namespace
}  // namespace gpurepro::fake
