// A problem is the sizes of one operation, of any kind. This is all that other folders may know of it; each
// kind has a folder beside this file, and a line in kinds.h.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <typeinfo>

#include "ops/tensor.h"

namespace gpurepro::inline ops {

class FieldList;
class Inspection;
class Problem;
class Random;
struct LayerUse;
struct Op;
struct SimplerProblem;

enum class CalledLibrary { none, cudnn, cublas };

// What holds for all the problems of one folder.
struct Family {
  std::string_view name;    // the folder's
  std::string_view noun;    // "matrix product"
  std::string_view plural;  // names a scenario of captured calls
  CalledLibrary library = CalledLibrary::none;
  bool has_algorithms = false;  // and so a choice of interface, math and workspace
  bool has_policies = false;    // frameworks choose among them in ways that a replay can follow
  bool graph_api_only = false;  // cuDNN has no legacy call for it
  bool splits_batch = false;    // it has algorithms "NAME/4", which take a quarter of the batch at a time
  int random_share = 0;         // among the problems that are drawn at random
  std::string_view uncounted;   // memory that it takes beyond what LayerUse shows
};

// A named condition, for the table of known defects.
struct Feature {
  std::string_view name;
  bool holds = false;
  std::string_view rests_on;  // a field that a log's reader may only have guessed
};

// A size that can shrink, in steps of its least value.
struct Dimension {
  std::string name;
  int64_t* value = nullptr;
  int64_t least = 1;
};

// What every kind offers. Those that take an Op are given the one that holds this problem.
class ProblemBase {
 public:
  virtual ~ProblemBase() = default;

  virtual const Family& family() const = 0;
  virtual std::string_view kind() const { return family().name; }  // the scenario's `kind`

  virtual void list_fields(FieldList& fields) = 0;
  // After reading: fills in what follows from the fields that were given.
  virtual void complete(const FieldList& /*fields*/, DataType /*type*/) {}
  // Whether it may be the scenario's `dtype`.
  virtual bool takes(DataType type) const { return is_wide_float(type); }
  virtual void inspect(Inspection& check, const Op& op) const = 0;

  // "f32 nchw [16,1024,6,4] * 2048x3x3 pad 1x1"
  virtual std::string words(DataType type) const = 0;
  // `type` is the scenario's `dtype`, the shorthand for all operands. The workspace is not among them.
  virtual std::vector<Tensor> tensors(DataType type) const = 0;
  // A multiply-add counts as two; 0 where that means little.
  virtual double flops() const { return 0; }
  virtual std::vector<Feature> features(DataType /*type*/) const { return {}; }

  // cuDNN's legacy algorithms, by its own number. Each is the end of the enumerator, in lower case.
  virtual std::span<const std::string_view> legacy_algorithms() const { return {}; }
  virtual bool is_nondeterministic(std::string_view /*legacy_algorithm*/) const { return false; }
  // What cudnn-frontend calls its graph: "ConvFwd". Empty unless the graph API has engines for it.
  virtual std::string_view graph_tag() const { return {}; }
  virtual bool needs_cublas_lt() const { return false; }

  // For shrinking: the sizes, with those that others depend on first; and problems with one option less.
  virtual std::vector<Dimension> dimensions() = 0;
  virtual std::vector<SimplerProblem> simpler() const = 0;
  // Gives `op` a problem of this family, and call options to go with it. It need not be valid.
  virtual void draw(Random& /*random*/, Op& /*op*/) const {}
  // Takes typical sizes if a log's call, named in lower case, is of this kind; gives the fields so assumed.
  // A kind whose algorithm depends on its sizes never does.
  virtual std::vector<std::string> stand_in_for(std::string_view /*call*/) { return {}; }
  // The size that grows with a job's batch, and the layout if another may be faster; or null.
  virtual int64_t* batch_size() = 0;
  virtual Layout* tunable_layout() { return nullptr; }

  // As a layer of a job: the memory that it touches, and the calls that training adds to it.
  virtual LayerUse layer_use() const = 0;
  virtual void discount_gradients(LayerUse& /*use*/, const std::vector<Op>& /*job*/) const {}
  virtual std::vector<Op> training_passes(const Op& op, const std::vector<Op>& job) const = 0;

  virtual std::unique_ptr<ProblemBase> clone() const = 0;
  virtual bool equals(const ProblemBase& other) const = 0;
};

// The base of a kind's class. `Sizes` is a plain struct, beside which is `make_problem(const Sizes&)`.
template <class Sizes>
class ProblemOf : public ProblemBase, public Sizes {
 public:
  explicit ProblemOf(const Sizes& sizes) : Sizes(sizes) {}

  const Sizes& sizes() const { return *this; }
  std::unique_ptr<ProblemBase> clone() const final { return make_problem(sizes()); }
  bool equals(const ProblemBase& other) const final {
    return typeid(other) == typeid(*this) && sizes() == static_cast<const ProblemOf&>(other).sizes();
  }
};

// A value: copies share nothing.
class Problem {
 public:
  Problem();  // a blank one of the first kind
  template <class Sizes>
    requires requires(const Sizes& sizes) { make_problem(sizes); }
  Problem(const Sizes& sizes) : held_(make_problem(sizes)) {}
  Problem(const Problem& other) : held_(other->clone()) {}
  Problem(Problem&&) = default;
  Problem& operator=(const Problem& other) { return *this = Problem(other); }
  Problem& operator=(Problem&&) = default;
  ~Problem() = default;

  const ProblemBase* operator->() const { return held_.get(); }
  ProblemBase* operator->() { return held_.get(); }
  bool operator==(const Problem& other) const { return held_->equals(*other.held_); }

  // For a kind's own folder, and for tests. `as` throws if it is of another kind.
  template <class Sizes>
  bool is() const {
    return dynamic_cast<const ProblemOf<Sizes>*>(held_.get()) != nullptr;
  }
  template <class Sizes>
  const Sizes& as() const {
    return dynamic_cast<const ProblemOf<Sizes>&>(*held_);
  }
  template <class Sizes>
  Sizes& as() {
    return dynamic_cast<ProblemOf<Sizes>&>(*held_);
  }

 private:
  std::unique_ptr<ProblemBase> held_;
};

struct SimplerProblem {
  std::string description;  // "layout = nchw"
  Problem problem;
};

}  // namespace gpurepro::inline ops
