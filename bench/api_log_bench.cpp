// How fast API logs are read. `capture` must keep ahead of every process of a job.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <memory>

#include "logs/api/api_log.h"

namespace gpurepro {
namespace {

std::string tensor_lines(std::string_view name, int batch) {
  return fmt::format(
      "i!     {}: type=cudnnTensorDescriptor_t:\n"
      "i!         dataType: type=cudnnDataType_t; val=CUDNN_DATA_FLOAT (0);\n"
      "i!         nbDims: type=int; val=4;\n"
      "i!         dimA: type=int; val=[{},8,3,3];\n"
      "i!         strideA: type=int; val=[72,9,3,1];\n",
      name, batch);
}

// Like a framework, it sets three descriptors for each convolution.
std::string training_step() {
  constexpr std::string_view ending =
      "i! Time: 2026-01-05T10:00:00.000001 (0d+0h+0m+1s since start)\n"
      "i! Process=7; Thread=7; GPU=0; Handle=0x55d0; StreamId=(nil) (defaultStream).\n\n";
  std::string text;
  for (int layer = 1; layer <= 150; ++layer) {
    for (int descriptor = 0; descriptor < 3; ++descriptor) {
      text += fmt::format("I! CuDNN (v8907) function cudnnSetTensorNdDescriptor() called:\n{}{}",
                          tensor_lines("desc", layer), ending);
    }
    text += fmt::format(
        "I! CuDNN (v8907) function cudnnConvolutionForward() called:\n{}{}{}"
        "i!     convDesc: type=cudnnConvolutionDescriptor_t:\n"
        "i!         padA: type=int; val=[1,1];\n"
        "i!         strideA: type=int; val=[1,1];\n{}",
        tensor_lines("xDesc", layer), tensor_lines("wDesc", 8), tensor_lines("yDesc", layer), ending);
  }
  return text;
}

std::string graph_record(std::string_view function, std::string_view body) {
  return fmt::format(
      "I! CuDNN (v91900 56) function {}() called:\n{}"
      "i! Time: 2026-01-05T10:00:00.000001 (0d+0h+0m+1s since start)\n"
      "i! Process=7; Thread=7; GPU=0; Handle=0x55d0; StreamId=(nil) (defaultStream).\n\n",
      function, body);
}

// Each of 50 chains of 14 nodes is executed, which cuDNN 9 logs as a tree and again as JSON.
std::string step_of_graphs() {
  std::string text;
  for (int batch = 1; batch <= 50; ++batch) {
    std::string tree = "i!     executionPlan: type=CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR:\n";
    std::vector<std::string> tensors;
    std::vector<std::string> nodes;
    for (int uid = 0; uid <= 14; ++uid) {
      tensors.push_back(
          fmt::format(R"({{"name":"{}","dataType":"CUDNN_DATA_FLOAT","dim":[{},8,64],"stride":[512,64,1]}})",
                      uid, batch));
      if (uid == 0) continue;
      nodes.push_back(fmt::format(R"({{"operation":"CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR",)"
                                  R"("pointwiseMode":"CUDNN_POINTWISE_ABS","X":"{}","Y":"{}"}})",
                                  uid - 1, uid));
      tree +=
          "i!         operation: type=CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR:\n"
          "i!             mode: type=cudnnPointwiseMode_t; val=CUDNN_POINTWISE_ABS (10);\n";
      for (const auto& [port, id] : {std::pair("xDesc", uid - 1), {"yDesc", uid}}) {
        tree += fmt::format(
            "i!             {}: type=CUDNN_BACKEND_TENSOR_DESCRIPTOR:\n"
            "i!                 type: type=cudnnDataType_t; val=CUDNN_DATA_FLOAT (0);\n"
            "i!                 dimA: type=int; val=[{},8,64];\n"
            "i!                 strideA: type=int; val=[512,64,1];\n"
            "i!                 uid: type=int64_t; val={};\n",
            port, batch, id);
      }
    }
    text += graph_record("cudnnBackendExecute", tree);
    text += graph_record(
        "cudnnBackendExecuteGraphVisualize",
        fmt::format(
            R"(i!     apiLog: type=json; val={{"operationGraph":{{"tensors":[{}],"nodes":[{}]}}}};{})",
            fmt::join(tensors, ","), fmt::join(nodes, ","), '\n'));
  }
  return text;
}

void for_each_line(std::string_view text, auto visit) {
  for (size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    visit(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
}

// The baseline: what any reader must do.
void cut_into_lines(benchmark::State& state) {
  const std::string text = training_step();
  while (state.KeepRunning())
    for_each_line(text, [](std::string_view line) { benchmark::DoNotOptimize(line); });
  state.SetBytesProcessed(state.iterations() * std::ssize(text));
}
BENCHMARK(cut_into_lines);

// A job's first step, where every call is new, or the steps after it.
void read_api_log(benchmark::State& state, const std::string& text, size_t ops, bool is_first_step) {
  std::unique_ptr<api_log::ApiLogReader> reader;
  int64_t number = 0;
  while (state.KeepRunning()) {
    if (!reader || is_first_step) reader = std::make_unique<api_log::ApiLogReader>();
    for_each_line(text, [&](std::string_view line) { reader->add_line(line, ++number); });
  }
  if (reader->finish().ops.size() != ops) state.SkipWithError("the log was misread");
  state.SetBytesProcessed(state.iterations() * std::ssize(text));
}
BENCHMARK_CAPTURE(read_api_log, convolutions, training_step(), 150, false);
BENCHMARK_CAPTURE(read_api_log, new_convolutions, training_step(), 150, true);
BENCHMARK_CAPTURE(read_api_log, graphs, step_of_graphs(), 50, false);
BENCHMARK_CAPTURE(read_api_log, new_graphs, step_of_graphs(), 50, true);

}  // namespace
}  // namespace gpurepro

BENCHMARK_MAIN();
