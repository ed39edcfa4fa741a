#include <algorithm>
#include <array>

#include "kernels/evaluate.h"
#include "kernels/fill.h"
#include "kernels/inspection.h"
#include "worker/checking/fast_kernels.h"
#include "worker/checking/proof.h"
#include "worker/checking/slicing.h"
#include "worker/memory/mapped_host_buffer.h"

namespace gpurepro::inline worker {
namespace {

class GpuChecker : public Checker {
 public:
  GpuChecker(KernelModule& module, int64_t multiprocessors)
      : module_(module), multiprocessors_(multiprocessors), fast_(module, multiprocessors) {}

  bool on_host() const override { return false; }
  FastKernels* fast() override { return distrust ? nullptr : &fast_; }

  int64_t affordable(const Formula& formula, const Operand& operand) const override {
    constexpr int64_t terms_a_multiprocessor = 600'000'000;
    constexpr int64_t most_terms_for_one_thread = 10'000'000;
    if (operand.terms > most_terms_for_one_thread && !formula.sums_in_parts()) return 0;
    return std::max(terms_a_multiprocessor * multiprocessors_ / std::max<int64_t>(operand.terms, 1),
                    smallest_sample);
  }

  Fallible<Numbers> numbers(int64_t count, bool zeroed) override {
    auto buffer = DeviceBuffer::allocate(count * int64_t{sizeof(double)});
    if (!buffer) return buffer.failure();
    if (zeroed) RETURN_IF_FAILED(set_bytes(buffer->address(), 0, buffer->bytes()));
    const auto owner = std::make_shared<DeviceBuffer>(std::move(*buffer));
    return Numbers(owner, as_pointer<double>(owner->address()));
  }

  MaybeFailure evaluate(const Formula& formula, const Stretch& stretch, int64_t terms) override {
    using kernels::Element::f64;
    const auto [slice, parts] = slicing_for(stretch.count, terms, formula.sums_in_parts(), multiprocessors_);
    const auto partial = parts > 1 ? numbers(slice * parts, false) : Numbers();
    if (!partial) return partial.failure();
    for (int64_t done = 0; done < stretch.count; done += slice) {
      const int64_t count = std::min(slice, stretch.count - done);
      double* out = stretch.out + done;
      RETURN_IF_FAILED(launch(formula, {parts > 1 ? partial->get() : out, f64, stretch.sample,
                                        stretch.first + done, count, parts}));
      if (parts > 1)
        RETURN_IF_FAILED(
            launch(kernels::SumOfParts{partial->get(), parts}, {out, f64, {count, count}, 0, count}));
    }
    return {};
  }

  MaybeFailure fill(const Formula& formula, const Operand& operand, CUdeviceptr address) override {
    if (const auto* pattern = formula.body_if<kernels::Pattern>();
        pattern != nullptr && !distrust && pattern->type == element_of(operand.type)) {
      const kernels::Fill quick{*pattern, as_pointer(address), operand.elements};
      if (quick.serves()) return module_.run(quick, quick.blocks());
    }
    return launch(formula, {as_pointer(address),
                            element_of(operand.type),
                            {operand.elements, operand.elements},
                            0,
                            operand.elements});
  }

  // The tallies are in the host's memory, so that one wait serves the call and its check.
  MaybeFailure reserve() override {
    if (is_tried_) return {};
    if (!page_) {
      auto page = MappedHostBuffer::allocate(most_tallies * sizeof(kernels::Tally));
      if (!page) return page.failure();
      page_ = std::move(*page);
    }
    while (true) {
      const auto flaw = flaw_in_kernels(*this);
      if (!flaw) return flaw.failure();
      is_tried_ = !*flaw;
      if (is_tried_) return {};
      if (distrust)
        return failure_here(Outcome::skipped, "even our plain checking kernels fail here: " + **flaw);
      distrust = *flaw;
    }
  }

  MaybeFailure queue(std::span<const kernels::Comparison> comparisons) override {
    if (!page_) RETURN_IF_FAILED(reserve());
    inspections_.clear();
    int64_t used = 0;
    for (size_t first = 0; first < comparisons.size(); first += Inspection::most_comparisons) {
      Inspection& inspection = inspections_.emplace_back(Inspection{
          .plain = distrust.has_value(), .tallies = as_pointer<kernels::Tally>(page_.on_device()) + used});
      for (size_t i = first; i < std::min(first + Inspection::most_comparisons, comparisons.size()); ++i)
        inspection.add(comparisons[i]);
      if (used + inspection.blocks() > most_tallies)
        return failure_here(Outcome::skipped, "it has too many large outputs to check");
      // A tally that no block writes must not read as a clean one.
      std::fill_n(page_.on_host<kernels::Tally>() + used, inspection.blocks(),
                  kernels::Tally{.inexact = 1, .unwritten = 1, .strays = 1});
      used += inspection.blocks();
      RETURN_IF_FAILED(module_.run(inspection, inspection.blocks()));
    }
    return {};
  }

  Fallible<Tallies> collect() override {
    Tallies totals;
    const auto* by_block = page_.on_host<const kernels::Tally>();
    for (const Inspection& inspection : inspections_) {
      for (int i = 0; i < inspection.count; ++i) totals.push_back(inspection.total(i, by_block));
      by_block += inspection.blocks();
    }
    return totals;
  }

 private:
  using Inspection = kernels::Inspection;
  static constexpr int64_t most_tallies =
      int64_t{Inspection::most_comparisons} * Inspection::most_blocks_each;

  MaybeFailure launch(const Formula& formula, kernels::Destination out) {
    const auto grid = KernelModule::grid_for(out.count * out.parts, 65535);
    std::array<void*, 2> arguments = {formula.kernel_argument(), &out};
    return module_.launch_packed(formula.kernel(), grid, nullptr, arguments.data());
  }

  KernelModule& module_;
  int64_t multiprocessors_;
  FastKernels fast_;
  MappedHostBuffer page_;
  std::vector<Inspection> inspections_;
  bool is_tried_ = false;
};

}  // namespace

std::unique_ptr<Checker> make_gpu_checker(KernelModule& module, int64_t multiprocessors) {
  return std::make_unique<GpuChecker>(module, multiprocessors);
}

}  // namespace gpurepro::inline worker
