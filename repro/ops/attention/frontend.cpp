// The only file that includes cudnn-frontend. It is used for lowering alone: planning and launching stay with
// `Engines`, since the frontend would load the CUDA runtime for them.
#include "ops/attention/frontend.h"

#define NV_CUDNN_FRONTEND_USE_DYNAMIC_LOADING
#define CUDNN_FRONTEND_SKIP_JSON_LIB
#define NV_CUDNN_FRONTEND_DISABLE_LOGGING
#include <cudnn_frontend.h>

#include <bit>
#include <cstring>

#include "text/words.h"
#include "worker/calls/graph/engine_config.h"
#include "worker/libraries/cudnn.h"
#include "worker/libraries/status.h"

static_assert(CUDNN_FRONTEND_VERSION / 100 == 123, "frontend_call names the release");

void* cudnn_frontend::cudnn_dlhandle = nullptr;

namespace gpurepro::inline attention {
namespace {

namespace fe = cudnn_frontend;
using FrontendTensor = std::shared_ptr<fe::graph::Tensor_attributes>;

fe::DataType_t frontend_type(DataType type) {
  switch (type) {
    case DataType::f16: return fe::DataType_t::HALF;
    case DataType::bf16: return fe::DataType_t::BFLOAT16;
    case DataType::e4m3: return fe::DataType_t::FP8_E4M3;
    case DataType::e5m2: return fe::DataType_t::FP8_E5M2;
    case DataType::i32: return fe::DataType_t::INT32;
    case DataType::i64: return fe::DataType_t::INT64;
    default: return fe::DataType_t::FLOAT;
  }
}

class AttentionGraph : public fe::graph::Graph {
 public:
  AttentionGraph(const Attention& attention, DataType type, int sm_version)
      : attention_(attention), tensors_(Problem(attention)->tensors(type)) {
    set_sm_version(sm_version)
        .set_io_data_type(frontend_type(type))
        .set_intermediate_data_type(fe::DataType_t::FLOAT)
        .set_compute_data_type(fe::DataType_t::FLOAT);
    if (!attention.is_backward()) {
      add_forward(is_fp8(type));
    } else if (is_fp8(type)) {
      add_fp8_backward();
    } else {
      add_backward();
    }
  }

  // After `build_operation_graph`.
  cudnnBackendDescriptor_t descriptor() const { return get_operation_graph()->get_raw_desc(); }

  fe::error_t list_own_tensors(Lowered& lowered) const {
    std::unordered_map<int64_t, pass_by_values_t> scalars;
    if (auto status = collect_pass_by_value_tensors_subtree(scalars); status.is_bad()) return status;
    for (const auto& [id, scalar] : scalars) {
      uint64_t bits = 0;
      std::visit([&](const auto& value) { std::memcpy(&bits, &value, sizeof value); }, scalar);
      lowered.scalars[id] = bits;
    }

    std::unordered_map<int64_t, std::tuple<int64_t, int64_t, std::vector<float>>> scratch;
    int64_t end = 0;
    if (auto status = collect_tensors_in_workspace_subtree(scratch, end); status.is_bad()) return status;
    enum : uint8_t { copied, zeroed };
    for (const auto& [id, entry] : scratch) {
      const auto& [treatment, offset, numbers] = entry;
      Lowered::Scratch& part = lowered.scratch.emplace_back(Lowered::Scratch{id, offset});
      if (treatment == zeroed) part.words = static_cast<size_t>(numbers.at(0)) / sizeof part.word;
      // Without ALiBi, all that it copies is the one length of every item, for a padding mask of its own.
      if (treatment == copied) part = {id, offset, numbers.size(), std::bit_cast<uint32_t>(numbers.at(0))};
    }
    lowered.scratch_bytes = get_fe_workspace_size_subtree();
    return {};
  }

  // On Blackwell only one configuration of the backward pass is deterministic, and FP8 is sent there too.
  std::string own_engine() const {
    for (const auto& node : sub_nodes) {
      const auto [engine, knobs] = node->override_heuristics_query();
      if (engine < 0) continue;
      EngineChoice choice{.engine = engine};
      for (const auto& [knob, value] : knobs) {
        cudnnBackendKnobType_t type{};
        if (fe::convert_to_backend_knob_type(knob, type) != CUDNN_STATUS_SUCCESS)
          throw std::runtime_error("it wants a knob that this build's cuDNN headers lack");
        choice.knobs[type] = value;
      }
      return engine_name(choice);
    }
    return {};
  }

 private:
  FrontendTensor describe(FrontendTensor described, std::string_view name) const {
    const auto found = std::ranges::find(tensors_, name, &Tensor::name);
    described->set_name(found->name)
        .set_uid(found - tensors_.begin() + 1)
        .set_dim(found->shape.dims)
        .set_stride(found->shape.strides)
        .set_data_type(frontend_type(found->type))
        .set_is_virtual(false);
    return described;
  }

  FrontendTensor in(std::string_view name) { return describe(tensor({}), name); }

  void name_outputs(std::span<const FrontendTensor> outputs, std::initializer_list<const char*> names) const {
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (outputs[i]) describe(outputs[i], names.begin()[i]);
    }
  }

  template <class Options>
  Options options() {
    Options chosen;
    chosen.set_name("attention").set_attn_scale(static_cast<float>(attention_.logit_scale()));
    if (const auto ahead = attention_.keys_ahead())
      chosen.set_diagonal_band_right_bound(static_cast<int>(*ahead));
    if (attention_.window) chosen.set_diagonal_band_left_bound(static_cast<int>(*attention_.window));
    if (attention_.bottom_right) chosen.set_diagonal_alignment(fe::DiagonalAlignment_t::BOTTOM_RIGHT);
    if (attention_.padded)
      chosen.set_padding_mask(true).set_seq_len_q(in("seq_len_q")).set_seq_len_kv(in("seq_len_kv"));
    if (!attention_.bias.empty()) chosen.set_bias(in("bias"));
    if (attention_.dropout > 0)
      chosen.set_dropout(static_cast<float>(attention_.dropout), in("seed"), in("offset"));
    return chosen;
  }

  void add_forward(bool in_fp8) {
    auto chosen = options<fe::graph::SDPA_attributes>().set_generate_stats(!attention_.inference);
    if (attention_.composite) chosen.set_implementation(fe::AttentionImplementation_t::COMPOSITE);
    if (!in_fp8) return name_outputs(sdpa(in("q"), in("k"), in("v"), chosen), {"o", "stats"});
    name_outputs(sdpa_fp8(in("q"), in("k"), in("v"), in("descale_q"), in("descale_k"), in("descale_v"),
                          in("descale_s"), in("scale_s"), in("scale_o"), chosen),
                 {"o", "stats", "amax_s", "amax_o"});
  }

  void add_backward() {
    auto chosen =
        options<fe::graph::SDPA_backward_attributes>().set_deterministic_algorithm(attention_.deterministic);
    if (attention_.bias_gradient) chosen.set_dbias(in("dbias"));
    name_outputs(sdpa_backward(in("q"), in("k"), in("v"), in("o"), in("do"), in("stats"), chosen),
                 {"dq", "dk", "dv"});
  }

  void add_fp8_backward() {
    const auto chosen = options<fe::graph::SDPA_fp8_backward_attributes>().set_deterministic_algorithm(
        attention_.deterministic);
    name_outputs(sdpa_fp8_backward(in("q"), in("k"), in("v"), in("o"), in("do"), in("stats"), in("descale_q"),
                                   in("descale_k"), in("descale_v"), in("descale_o"), in("descale_do"),
                                   in("descale_s"), in("descale_dp"), in("scale_s"), in("scale_dq"),
                                   in("scale_dk"), in("scale_dv"), in("scale_dp"), chosen),
                 {"dq", "dk", "dv", "amax_dq", "amax_dk", "amax_dv", "amax_dp"});
  }

  Attention attention_;
  std::vector<Tensor> tensors_;
};

// The frontend either passes on a status of cuDNN's, or applies a rule of its own.
Failure frontend_failure(const std::string& message) {
  const std::string reason(trim(split(message, '\n').front()));
  const size_t at = message.find("CUDNN_STATUS_");
  if (at == std::string::npos) return failure_here(Outcome::declined, reason, std::string(frontend_call));
  const size_t end = message.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_", at);
  return failure_of_status("cudnnBackendFinalize", message.substr(at, end - at), reason);
}

Fallible<Lowered> lower_or_throw(const Attention& attention, DataType type, int sm_version,
                                 cudnnHandle_t handle) {
  const auto graph = std::make_shared<AttentionGraph>(attention, type, sm_version);
  Lowered lowered;
  fe::error_t status = graph->validate();
  if (status.is_good() && handle == nullptr && cudnn_version() < first_deviceless_cudnn) return lowered;
  if (status.is_good()) status = graph->build_operation_graph(handle);
  if (status.is_good()) status = graph->list_own_tensors(lowered);
  if (status.is_bad()) return frontend_failure(status.get_message());
  lowered.graph = {graph, graph->descriptor()};
  lowered.engine = graph->own_engine();
  return lowered;
}

}  // namespace

Fallible<Lowered> lower(const Attention& attention, DataType type, int sm_version, cudnnContext* handle) {
  fe::cudnn_dlhandle = cudnn_library().handle();
  mark_call(frontend_call);
  Fallible<Lowered> lowered = Lowered{};
  try {
    lowered = lower_or_throw(attention, type, sm_version, handle);
  } catch (const std::runtime_error& error) {
    lowered = frontend_failure(error.what());
  }
  mark_call("");
  return lowered;
}

}  // namespace gpurepro::inline attention
