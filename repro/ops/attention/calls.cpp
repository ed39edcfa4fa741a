// Attention through cuDNN's graph API.
#include "ops/attention/frontend.h"
#include "ops/attention/reference.h"
#include "text/json.h"
#include "text/quantities.h"
#include "text/words.h"
#include "worker/calls/graph/engines.h"
#include "worker/libraries/driver.h"
#include "worker/memory/region.h"

namespace gpurepro::inline attention {
namespace {

// An engine's plan, with the frontend's tensors added to its operands and to its workspace.
class AttentionPlan : public Plan {
 public:
  AttentionPlan(Algorithm algorithm, std::unique_ptr<Plan> engine, const Lowered& lowered, CUstream stream)
      : Plan(std::move(algorithm)), engine_(std::move(engine)), lowered_(lowered), stream_(stream) {}

  MaybeFailure bind(const Binding& binding) override {
    if (as_byte_count(binding.workspace_bytes) < lowered_.scratch_bytes)
      return failure_here(Outcome::skipped, "the workspace is too small for cudnn-frontend's own tensors");
    scratch_ = reinterpret_cast<CUdeviceptr>(binding.workspace);
    Binding whole{binding.operands, as_pointer(scratch_ + lowered_.scratch_bytes),
                  binding.workspace_bytes - lowered_.scratch_bytes};
    for (const Lowered::Scratch& part : lowered_.scratch)
      whole.operands.push_back(as_pointer(scratch_ + part.offset));
    return engine_->bind(whole);
  }

  MaybeFailure launch() override {
    for (const Lowered::Scratch& part : lowered_.scratch) {
      if (part.words > 0)
        RETURN_IF_FAILED(CUDA_CALL(cuMemsetD32Async, scratch_ + part.offset, part.word, part.words, stream_));
    }
    return engine_->launch();
  }

 private:
  std::unique_ptr<Plan> engine_;
  const Lowered& lowered_;
  CUstream stream_;
  CUdeviceptr scratch_ = 0;
};

// The frontend packs its tensors with no gaps, which leaves some less aligned than it declares them.
void align_scratch(Lowered& lowered) {
  std::ranges::sort(lowered.scratch, {}, &Lowered::Scratch::offset);
  int64_t end = 0;
  for (size_t i = 0; i < lowered.scratch.size(); ++i) {
    const int64_t next =
        i + 1 < lowered.scratch.size() ? lowered.scratch[i + 1].offset : lowered.scratch_bytes;
    const int64_t bytes = next - std::exchange(lowered.scratch[i].offset, end);
    end += round_up(bytes, alignment_bytes);
  }
  lowered.scratch_bytes = end;
}

class CudnnAttention : public LibraryCall {
 public:
  CudnnAttention(const Op& op, const Handles& handles)
      : op_(op), attention_(op.problem.as<Attention>()), handles_(handles) {}

  MaybeFailure describe() override {
    if (cudnn_version() < Version{8, 9, 3})
      return failure_here(Outcome::skipped, "attention needs cuDNN 8.9.3");
    auto lowered = lower_for_gpu();
    if (!lowered) return lowered.failure();
    lowered_ = std::move(*lowered);
    if (!lowered_.graph) return {};
    align_scratch(lowered_);

    auto graph = planned_for(BackendDescriptor(lowered_.graph), handles_);
    if (!graph) return graph.failure();
    std::vector<int64_t> ids(op_.problem->tensors(op_.dtype).size());
    std::iota(ids.begin(), ids.end(), 1);
    for (const Lowered::Scratch& part : lowered_.scratch) ids.push_back(part.id);
    engines_.emplace(std::move(*graph), std::move(ids), op_.dtype, op_.math(), handles_, lowered_.scalars);
    return {};
  }

  std::string needs_gpu_for() const override {
    return "whether the GPU is recent enough, which engines accept it, their workspaces and their results";
  }

  // Building the graph has logged all that it holds.
  void call_without_handle() override {}

  Fallible<std::vector<Algorithm>> algorithms() override {
    if (lowered_.engine.empty()) return with_scratch(engines_->offered());
    const auto only = plan(lowered_.engine);
    if (!only) return only.failure();
    Algorithm algorithm = (*only)->algorithm();
    algorithm.heuristics = {"a", "b"};  // a framework gets it, whichever it asks for
    return std::vector{algorithm};
  }

  Fallible<int64_t> engine_count() override { return engines_->graph().engine_count(); }

  Fallible<std::unique_ptr<Plan>> plan(const std::string& name) override {
    auto engine = engines_->plan(name);
    if (!engine) return engine.failure();
    Algorithm algorithm = (*engine)->algorithm();
    *algorithm.workspace_bytes += lowered_.scratch_bytes;
    return {std::make_unique<AttentionPlan>(std::move(algorithm), std::move(*engine), lowered_,
                                            handles_.stream())};
  }

  Fallible<Reference> reference(Values values, uint64_t seed) override {
    // Before this release the frontend masks with the lowest float, and such a row is an average.
    return attention_reference(attention_, op_.dtype, values, seed, cudnn_version() >= Version{9, 10});
  }

 private:
  Fallible<Lowered> lower_for_gpu() const {
    const auto lower_for = [&](int sm_version) {
      return lower(attention_, op_.dtype, sm_version, handles_.cudnn());
    };
    if (const auto& card = handles_.described_card())
      return lower_for(Json::parse(*card).at("deviceVer").get<int>() / 10);
    if (handles_.cudnn() == nullptr) {
      // With no GPU to ask, only what neither Hopper nor Blackwell can do is refused.
      auto lowered = lower_for(90);
      return lowered ? lowered : lower_for(100);
    }
    const auto capability = compute_capability();
    if (!capability) return capability.failure();
    auto lowered = lower_for(*capability);
    if (lowered) return lowered;
    // A job's own frontend may have other rules, so ours say nothing of the library, unless they name a
    // defect.
    Failure failure = lowered.failure();
    if (failure.call == frontend_call && !contains(failure.detail, "known bug"))
      failure.outcome = Outcome::skipped;
    return failure;
  }

  Fallible<std::vector<Algorithm>> with_scratch(Fallible<std::vector<Algorithm>> algorithms) const {
    if (!algorithms) return algorithms;
    for (Algorithm& algorithm : *algorithms) {
      if (algorithm.workspace_bytes) *algorithm.workspace_bytes += lowered_.scratch_bytes;
    }
    return algorithms;
  }

  Op op_;
  Attention attention_;
  const Handles& handles_;
  Lowered lowered_;
  std::optional<Engines> engines_;
};

}  // namespace

std::unique_ptr<LibraryCall> library_call(const Op& op, const Handles& handles) {
  return std::make_unique<CudnnAttention>(op, handles);
}

}  // namespace gpurepro::inline attention
