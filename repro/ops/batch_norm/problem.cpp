#include "ops/batch_norm/problem.h"

#include "ops/field_list.h"
#include "ops/layer_use.h"
#include "ops/random.h"
#include "ops/shrinking.h"
#include "ops/validation.h"

namespace gpurepro::inline batch_norm {
namespace {

class BatchNormProblem final : public ProblemOf<BatchNorm> {
 public:
  using ProblemOf::ProblemOf;

  const Family& family() const override {
    static constexpr Family family{.name = "batch_norm",
                                   .noun = "batch norm",
                                   .plural = "batch-norms",
                                   .library = CalledLibrary::cudnn,
                                   .random_share = 1};
    return family;
  }

  void list_fields(FieldList& fields) override {
    fields.usual("pass", pass);
    fields.usual("mode", mode);
    fields.usual("layout", layout);
    fields.usual("batch", batch);
    fields.required("channels", channels);
    fields.required("size", size);
    fields.optional("epsilon", epsilon, BatchNorm{}.epsilon);
  }

  void inspect(Inspection& check, const Op& /*op*/) const override {
    check.size("batch", batch);
    check.size("channels", channels);
    check.spatial(size);
    check.expect(epsilon > 0 && epsilon < 1e6, "epsilon", "must be a small positive number");
  }

  std::string words(DataType type) const override {
    return fmt::format("{} {} {} {}", name_of(type), image_words(layout, batch, channels, size),
                       name_of(mode), name_of(pass));
  }

  std::vector<Tensor> tensors(DataType type) const override {
    using enum Tensor::Role;
    const TensorShape image = tensor_shape(batch, channels, size, layout);
    const TensorShape each =
        tensor_shape(1, channels, mode == Mode::spatial ? Dims(size.size(), 1) : size, Layout::nchw);
    std::vector<Tensor> all = {{"x", input, type, image}};
    const auto add_parameters = [&](Tensor::Role role, std::initializer_list<std::string_view> list) {
      for (const std::string_view name : list)
        all.push_back({std::string(name), role, is_half(type) ? DataType::f32 : type, each});
    };
    if (pass == Pass::backward) {
      add_parameters(input, {"scale"});
      all.insert(all.end(), {{"dy", input, type, image}, {"dx", output, type, image}});
      add_parameters(input, {"saved_mean", "saved_inverse_deviation"});
      add_parameters(output, {"dscale", "dbias"});
      return all;
    }
    add_parameters(input, {"scale", "bias"});
    all.push_back({"y", output, type, image});
    if (pass == Pass::inference) {
      add_parameters(input, {"mean", "variance"});
    } else {
      add_parameters(output, {"saved_mean", "saved_inverse_deviation", "running_mean", "running_variance"});
    }
    return all;
  }

  std::vector<Feature> features(DataType /*type*/) const override {
    return {{"inference", pass == Pass::inference}, {"channels_last", layout == Layout::nhwc}};
  }

  std::vector<Dimension> dimensions() override {
    std::vector<Dimension> all = {{"batch", &batch}, {"channels", &channels}};
    add_axes(all, "size", size);
    return all;
  }

  std::vector<SimplerProblem> simpler() const override {
    return {
        changed("mode = spatial", sizes(), [](BatchNorm& norm) { norm.mode = Mode::spatial; }),
        changed("the usual epsilon", sizes(), [](BatchNorm& norm) { norm.epsilon = BatchNorm{}.epsilon; }),
        changed("layout = nchw", sizes(), [](BatchNorm& norm) { norm.layout = Layout::nchw; }),
        changed("one axis fewer", sizes(), [](BatchNorm& norm) { drop_third_axis({&norm.size}); })};
  }

  void draw(Random& random, Op& op) const override {
    // With very few values to a channel the variance is near 0, and then rounding swamps the result.
    op.problem = BatchNorm{.pass = random.pick({Pass::training, Pass::inference, Pass::backward}),
                           .mode = random.one_in(4) ? Mode::per_activation : Mode::spatial,
                           .layout = random.layout(),
                           .batch = std::max<int64_t>(random.edgy_size(129), 15),
                           .channels = random.edgy_size(257),
                           .size = random.spatial_sizes()};
  }

  std::vector<std::string> stand_in_for(std::string_view call) override {
    if (!contains(call, "batchnorm")) return {};
    BatchNorm::operator=({.pass = contains(call, "backward") ? Pass::backward : Pass::training,
                          .batch = 32,
                          .channels = 64,
                          .size = {16, 16}});
    return {"dtype", "layout", "batch", "channels", "size"};
  }

  int64_t* batch_size() override { return &batch; }

  LayerUse layer_use() const override {
    BatchNorm identity = sizes();
    identity.pass = Pass::training;
    const bool backward = pass == Pass::backward;
    const Dims shape{batch, channels, product(size)};
    LayerUse use{.identity = identity,
                 .pass = static_cast<int>(pass),
                 .input = shape,
                 .output = shape,
                 .weights = product({2, channels, mode == Mode::spatial ? 1 : product(size)}),
                 .has_output = !backward,
                 .has_weight_gradient = backward,
                 .shows_purpose = pass != Pass::training};
    if (backward) use.activation_gradients = use.input_and_output();
    return use;
  }

  std::vector<Op> training_passes(const Op& op, const std::vector<Op>& job) const override {
    BatchNorm backward = sizes();
    backward.pass = Pass::backward;
    return unlisted_passes({backward}, op, job);
  }
};

}  // namespace

std::unique_ptr<ProblemBase> make_problem(const BatchNorm& sizes) {
  return std::make_unique<BatchNormProblem>(sizes);
}

std::vector<Problem> blanks() { return {BatchNorm{}}; }

}  // namespace gpurepro::inline batch_norm
