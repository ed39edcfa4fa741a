// Reads the job's setting: its framework, versions and GPU.
#include <fmt/format.h>
#include <re2/re2.h>

#include "logs/readers/reader.h"
#include "text/words.h"

namespace gpurepro::logs {
namespace {

using Field = std::optional<Cited<std::string>> Setting::*;

constexpr std::string_view dotted = R"([:=]*v?(\d+\.\d+(?:\.\d+)?))";
constexpr std::string_view release =
    R"((?:[-_]?gpu)?(?:version)?(?:\(use command below\))?[:=-]*v?([0-3]\.\d\d?(?:\.\d+)?))";
constexpr std::string_view gpu_model =
    R"((?:RTX|GTX|GT|MX)[a-z]?\d{3,4}(?:Ti|Super|M)?|RTXPRO\d{3,4}|G[HB]\d{2,3}|[AHVPKTLB]\d{1,3}(?:-[a-z]{3,4}\d?)?(?:-\d\dGB)?|9\d0MX?)";

// A JAX log is full of TensorFlow's paths, and many jobs import TensorFlow only for TensorBoard, so
// a frame of another framework outweighs them.
Reader mention(Pattern pattern, Framework framework, int weight) {
  return {std::move(pattern), [=](const Hit& /*hit*/, Facts& facts) {
            int& best = facts.setting.mentions[framework];
            best = std::max(best, weight);
          }};
}

Reader version_of(Pattern pattern, Framework framework) {
  return {std::move(pattern), [=](const Hit& hit, Facts& facts) {
            facts.setting.versions.try_emplace(framework,
                                               Cited<std::string>{std::string(hit.groups[1]), hit.cite()});
            facts.setting.mentions.try_emplace(framework, 1);
          }};
}

void note_first(Field field, std::string value, const Hit& hit, Facts& facts) {
  auto& known = facts.setting.*field;
  // "10.1" says more than the "10" of a file name.
  if (!known || value.starts_with(known->value + ".")) known = {std::move(value), hit.cite()};
}

// Its groups, with dots between.
Reader number_in(Pattern pattern, Field field) {
  return {std::move(pattern), [=](const Hit& hit, Facts& facts) {
            note_first(field, fmt::format("{}", fmt::join(std::span(hit.groups).subspan(1), ".")), hit,
                       facts);
          }};
}

void note_among(std::set<std::string>& known, std::string_view value) {
  constexpr size_t most = 64;
  if (known.size() < most) known.emplace(value);
}

void note_gpu(std::string name, const Hit& hit, Facts& facts) {
  if (facts.setting.gpu) note_among(facts.setting.other_gpus, name);
  note_first(&Setting::gpu, std::move(name), hit, facts);
}

// Where a name ends shows only in the log's own spacing: "H100 PCIe" is not an H100, nor a P1000 a P100.
std::string whole_gpu_name(const Hit& hit) {
  static const RE2 name(
      R"((?i)^(\w+ (?:RTX PRO |[RG]TX |GT |MX)?[A-Z]{0,2}\d+[A-Z]?(?:[- ](?:Ti|SUPER|D|SXM\d?|PCIE|NVL|HBM\d\w?|\d+GB)"
      R"(|Ada Generation|Laptop GPU|Blackwell(?: Max-Q)?(?: (?:Server|Workstation) Edition)?|with Max-Q Design))*)\b)",
      RE2::Latin1);
  const std::string matched = hit.passage->written(hit.begin, hit.end);
  const size_t end = std::max(hit.end, std::min(hit.end + 60, hit.passage->line_end(hit.begin)));
  std::string whole;
  return RE2::PartialMatch(hit.passage->written(hit.begin, end), name, &whole) &&
                 whole.size() > matched.size()
             ? whole
             : matched;
}

Reader gpu_in(Pattern pattern) {
  return {std::move(pattern), [](const Hit& hit, Facts& facts) { note_gpu(hit.written(1), hit, facts); }};
}

// A brand, then a model.
Reader gpu_of_brand(const char* brand) {
  return {{brand, gpu_model},
          [](const Hit& hit, Facts& facts) { note_gpu(whole_gpu_name(hit), hit, facts); }};
}

// As people type it: "rtx-2080", "RTX3090".
void read_bare_rtx(const Hit& hit, Facts& facts) { note_gpu("RTX " + hit.written(1), hit, facts); }

// 7605 is 7.6.5, and 91900 is 9.19.0.
void read_packed_cudnn(const Hit& hit, Facts& facts) {
  const int64_t packed = hit.number(1).value_or(0);
  const int64_t scale = packed >= 10000 ? 10000 : 1000;
  note_first(&Setting::cudnn, fmt::format("{}.{}.{}", packed / scale, packed % scale / 100, packed % 100),
             hit, facts);
}

// What Python itself has outweighs the machine's copy, which a report of the environment lists first.
Reader own_cudnn(Reader reader) {
  reader.read = [read = reader.read](const Hit& hit, Facts& facts) {
    auto& known = facts.setting.cudnn;
    if (known && !contains(known->where.text, "oaded")) known.reset();
    read(hit, facts);
  };
  return reader;
}

void read_visible_devices(const Hit& hit, Facts& facts) {
  static const RE2 numbers(R"(^CUDA_VISIBLE_DEVICES['"]? ?[=:] ?[\['"]?(\d\d?(?:, ?\d\d?)*)(?:$|[^\w,]))",
                           RE2::Latin1);
  const size_t end = std::max(hit.end, std::min(hit.end + 200, hit.passage->line_end(hit.begin)));
  std::string list;
  if (!RE2::PartialMatch(hit.passage->written(hit.begin, end), numbers, &list)) return;
  std::erase(list, ' ');
  note_among(facts.setting.visible_devices, list);
}

void read_mps_share(const Hit& hit, Facts& facts) {
  const double share = std::strtod(std::string(hit.groups[1]).c_str(), nullptr);
  if (share > 0 && share < 100 && !facts.setting.mps_percentage) facts.setting.mps_percentage = share;
}

// Every CUDA 11 has a libcudart.so.11.0 and a cudart64_110.dll.
void read_cuda_file_name(const Hit& hit, Facts& facts) {
  const bool has_minor = hit.number(1).value_or(0) < 11 && !hit.groups[2].empty();
  note_first(&Setting::cuda,
             has_minor ? fmt::format("{}.{}", hit.groups[1], hit.groups[2]) : std::string(hit.groups[1]), hit,
             facts);
}

// As people type it: "cuda 9.0". That may be any toolkit on the machine, so it counts only where it
// is old enough to matter and TensorFlow's release does not say better.
void read_typed_cuda(const Hit& hit, Facts& facts) {
  const Setting& setting = facts.setting;
  const auto mentioned = setting.mentions.find(Framework::tensorflow);
  const bool can_be_dated = mentioned != setting.mentions.end() && mentioned->second > 1;
  if (!setting.cuda && !can_be_dated && !setting.versions.contains(Framework::tensorflow))
    note_first(&Setting::cuda, std::string(hit.groups[1]), hit, facts);
}

// nvidia-smi's "CUDA Version" is the driver's.
void read_typed_recent_cuda(const Hit& hit, Facts& facts) {
  if (!contains(hit.text_before(40), "driverversion"))
    note_first(&Setting::typed_cuda, std::string(hit.groups[1]), hit, facts);
}

void read_nvidia_smi(const Hit& hit, Facts& facts) {
  static const Pattern memory_column("|", R"((\d+MiB)/(\d+MiB)\|)");
  facts.setting.has_nvidia_smi = true;
  const auto column = hit.next(memory_column, 1500);
  // With several GPUs, the log seldom says which one was the job's.
  if (!column || column->next(memory_column, 500) || facts.memory.in_nvidia_smi) return;
  const int64_t total = column->bytes(2).value_or(0);
  facts.memory.in_nvidia_smi = {{total - column->bytes(1).value_or(0), total}, column->cite()};
}

// A framework's frame names the job's environment; a launcher may run from another.
void read_python_environment(const Hit& hit, Facts& facts) {
  static const RE2 frame(R"re((?:File "|(?:^|\s))(/[^":]*?)/lib(?:64)?/python3\.\d+t?/site-packages/)re",
                         RE2::Latin1);
  static const RE2 of_the_system(R"(/usr|/usr/local|.*/\.local)", RE2::Latin1);
  constexpr size_t longest_path = 400;
  auto& known = facts.setting.python_environment;
  const std::string_view package = hit.text_after(20);
  const std::string_view folder = hit.groups[1].empty() ? hit.text_after(40) : hit.groups[1];
  note_among(facts.setting.packages, folder.substr(0, folder.find_first_of("/.,")));
  const bool is_frameworks = !hit.groups[1].empty() && !package.starts_with("distributed/");
  if (known && !is_frameworks) return;
  const size_t start =
      std::max(hit.passage->line_start(hit.begin), hit.begin - std::min(hit.begin, longest_path));
  std::string line = hit.passage->written(start, hit.end);
  // Of several paths on one line, the last is this one.
  if (const size_t file = line.rfind("File \""); file != std::string::npos) line.erase(0, file);
  std::string root;
  if (RE2::PartialMatch(line, frame, &root) && !RE2::FullMatch(root, of_the_system)) known = root;
}

void read_windows(const Hit& /*hit*/, Facts& facts) { facts.setting.windows = true; }

}  // namespace

std::vector<Reader> setting_readers() {
  using enum Framework;
  return {
      mention("tensorflow/", tensorflow, 2),
      mention("local_xla/", tensorflow, 2),
      mention("tensorflow.python.", tensorflow, 5),
      mention("OP_REQUIRES failed", tensorflow, 5),
      mention({"[[", R"((?:\{\{)?node)"}, tensorflow, 5),
      mention("/torch/", pytorch, 4),
      mention({"torch.", "cuda|backends|OutOf|Accel"}, pytorch, 3),
      mention("PyTorch", pytorch, 3),
      mention("ProcessGroupNCCL", pytorch, 3),
      mention("TORCH_USE_CUDA_DSA", pytorch, 3),
      mention({"RuntimeError:", "cuDNN error|CUDA error|CUDNN_STATUS"}, pytorch, 3),
      mention({"when calling", "cublas"}, pytorch, 3),
      mention("external/org_tensorflow/", jax, 3),
      mention("external/xla/", jax, 3),
      mention("op_name=jit(", jax, 4),
      mention("/jax/_src/", jax, 6),
      mention("XlaRuntimeError", jax, 6),
      mention("JaxRuntimeError", jax, 6),
      mention({"onnxruntime", R"(error|[/:.\]])"}, onnxruntime, 6),
      mention({"paddle", R"(paddle|/fluid|/phi|::|\.fluid)"}, paddle, 6),
      mention({"(External)", "cu(?:da|dnn|blas) error"}, paddle, 6),
      mention({"ExternalError:", "cu(?:da|dnn|blas) error"}, paddle, 6),
      mention("Please NOTE: device:", paddle, 6),
      mention("jax.errors.", jax, 6),
      mention({"mxnet", "error|[/.:]"}, mxnet, 6),
      mention("caffe::", caffe, 6),
      mention({".cpp:", R"(\d+\] Check failed: (?:status|error) == cu)"}, caffe, 3),
      mention({".cu:", R"(\d+\] Check failed: (?:status|error) == cu)"}, caffe, 3),
      mention({".hpp:", R"(\d+\] Check failed: (?:status|error) == cu)"}, caffe, 3),
      mention("cuDNN status Error in", darknet, 6),
      mention("darknet", darknet, 6),
      mention("dark_cuda.c", darknet, 6),

      version_of({"TensorFlow", release}, tensorflow),
      version_of({"torch", release}, pytorch),
      version_of({"jaxlib", release}, jax),
      version_of({"ONNX Runtime", release}, onnxruntime),
      version_of({"Paddle", release}, paddle),
      version_of({"MXNet", release}, mxnet),

      gpu_in({"name:", R"(([\w()-]{2,40}?)(?:major:\d|,pci bus id|computeCapability))"}),
      gpu_in({"StreamExecutor device (", R"(\d+\):([\w()-]{2,40}),Compute)"}),
      gpu_of_brand("GeForce"),
      gpu_of_brand("Tesla"),
      gpu_of_brand("Quadro"),
      gpu_of_brand("NVIDIA"),
      gpu_in({"GPU model and memory:", R"(((?:RTX|GTX)[a-z]?\d{3,4}))"}),
      {{"RTX", "-?([2-5]0[5-9]0)"}, read_bare_rtx},
      number_in({"major:", R"((\d\d?) minor: (\d))"}, &Setting::capability),
      number_in({"compute capability", R"(:?(\d\d?)\.(\d))"}, &Setting::capability),
      number_in({"CUDA capability", R"((?:sm_|:)(\d\d?)(\d))"}, &Setting::capability),
      number_in({"compute_capability =", R"((\d\d?)(\d)0)"}, &Setting::capability),

      number_in({"driver version", R"(:(\d{3}\.\d+(?:\.\d+)?))"}, &Setting::driver),
      number_in({"kernel reported version is", dotted}, &Setting::driver),
      number_in({"(driver", R"((\d{3}\.\d+(?:\.\d+)?))"}, &Setting::driver),
      {{"libcudart.so.", R"((\d\d?)(?:\.(\d))?)"}, read_cuda_file_name},
      {{"libcublas.so.", R"((\d\d?)(?:\.(\d))?)"}, read_cuda_file_name},
      {{"cudart64_", R"((1\d|[7-9])(\d?)\.dll)"}, read_cuda_file_name},
      number_in({"+cu", R"((1\d|9)(\d))"}, &Setting::cuda),
      number_in({"Runtime API Version", dotted}, &Setting::cuda),
      number_in({"CUDA used to build PyTorch", dotted}, &Setting::cuda),
      number_in({"CUDA-version:", R"((\d\d?)0(\d)0)"}, &Setting::cuda),
      {{"CUDA", R"((?:toolkit)?[:=]*v?((?:[89]|10)\.[0-2]))"}, read_typed_cuda},
      {{"CUDA", R"((?:toolkit|runtime)?(?:/cuDNN)?(?:version)?[:=]*v?(1[1-9]\.\d))"}, read_typed_recent_cuda},
      number_in({"nvidia-cublas-cu", R"((1\d))"}, &Setting::typed_cuda),
      number_in({"Loaded runtime CuDNN library", dotted}, &Setting::cudnn),
      {{"Loaded cuDNN version", R"((\d{4,5}))"}, read_packed_cudnn},
      number_in({"cuDNN", R"((?:version)?:([5-9]\.\d\d?(?:\.\d+)?))"}, &Setting::cudnn),
      number_in({"NCCL version", R"((2\.\d\d?\.\d\d?))"}, &Setting::nccl),
      own_cudnn({{"cudnn.version()", R"([:=]*(\d{4,5}))"}, read_packed_cudnn}),
      {"CUDA_VISIBLE_DEVICES", read_visible_devices},
      {{"CUDA_MPS_ACTIVE_THREAD_PERCENTAGE", R"([=:](\d{1,3}(?:\.\d+)?))"}, read_mps_share},
      {{"NVIDIA-SMI", R"(\d)"}, read_nvidia_smi},

      {{"/site-packages/", "(torch/|tensorflow/|jax/)?"}, read_python_environment},
      // For the phrases above that are too short to be searched for.
      landmark("torch version", Search::everywhere),
      landmark("GeForce RTX", Search::everywhere),
      landmark("GeForce GTX", Search::everywhere),
      landmark("site-packages/torch/", Search::everywhere),
      landmark("cuDNN version", Search::everywhere),
      landmark("CUDA version", Search::everywhere),

      {":/Users/", read_windows},
      {".dll", read_windows},
      {"WDDM", read_windows},
  };
}

}  // namespace gpurepro::logs
