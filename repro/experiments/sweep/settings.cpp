#include "experiments/sweep/settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "text/quantities.h"
#include "text/version.h"

namespace gpurepro::inline experiments {
namespace {

enum class Limits { cudnn_workspace, cublas_workspace, pool };

struct SettingRow {
  Limits limits;
  Framework framework;
  std::string_view setting;  // may use {MiB}, {KiB} and {share}
  std::string_view remark;
  int major_version = 0;  // of the framework; 0 is any
};

constexpr std::array setting_rows = {
    // tensorflow/core/kernels/conv_ops.cc
    SettingRow{Limits::cudnn_workspace, Framework::tensorflow, "TF_CUDNN_WORKSPACE_LIMIT_IN_MB={MiB}", ""},
    // aten/src/ATen/native/cudnn/Conv_v8.cpp reads no limit. It takes the workspace from the pool, and passes
    // over an engine whose workspace the pool refuses, so a cap on the pool is what bounds it.
    SettingRow{
        Limits::cudnn_workspace, Framework::pytorch,
        "torch.cuda.set_per_process_memory_fraction(min(1.0, "
        "(torch.cuda.max_memory_reserved() + {MiB} * 2**20) / torch.cuda.mem_get_info()[1]))",
        "PyTorch has no limit for workspace alone, but skips an engine that does not fit its pool. Call "
        "this after two steps on your largest input with `torch.backends.cudnn.enabled = False`, which "
        "measure the job without workspace; then set `enabled` and `benchmark` to True"},
    // GetWorkspaceLimit in TensorFlow's matmul kernels
    SettingRow{Limits::cublas_workspace, Framework::tensorflow,
               "TF_USE_CUBLASLT=1 TF_CUBLAS_WORKSPACE_LIMIT_IN_MB={MiB}", ""},
    // aten/src/ATen/cuda/CUDABlas.cpp
    SettingRow{Limits::cublas_workspace, Framework::pytorch, "CUBLASLT_WORKSPACE_SIZE={KiB}",
               "in KiB; PyTorch then takes cuBLASLt's first choice, which may not be the fastest"},
    // tensorflow/core/protobuf/config.proto
    SettingRow{Limits::pool, Framework::tensorflow,
               "config.gpu_options.per_process_gpu_memory_fraction = {share}", "at most, in TensorFlow 1", 1},
    // tensorflow/python/framework/config.py
    SettingRow{Limits::pool, Framework::tensorflow,
               "tf.config.set_logical_device_configuration(gpu, "
               "[tf.config.LogicalDeviceConfiguration(memory_limit={MiB})])",
               "at most, in TensorFlow 2", 2},
    // torch/cuda/memory.py
    SettingRow{Limits::pool, Framework::pytorch, "torch.cuda.set_per_process_memory_fraction({share})",
               "at most"},
    // jax/docs/gpu_memory_allocation.rst
    SettingRow{Limits::pool, Framework::jax, "XLA_PYTHON_CLIENT_MEM_FRACTION={share}",
               "at most; keep a lower setting or default"},
};

struct SettingValues {
  int64_t mebibytes = 0;
  int64_t kibibytes = 0;
  double share = 0;
};

std::vector<FrameworkSetting> settings_for(Limits limits, SettingValues values, const Origin& origin) {
  const auto fill = [&](std::string_view pattern) {
    return fmt::format(fmt::runtime(pattern), fmt::arg("MiB", values.mebibytes),
                       fmt::arg("KiB", values.kibibytes), fmt::arg("share", values.share));
  };
  const auto version = parse_version(origin.version.value_or(""));
  std::vector<FrameworkSetting> all;
  std::vector<FrameworkSetting> its_own;
  for (const SettingRow& row : setting_rows) {
    if (row.limits != limits) continue;
    all.push_back({row.framework, fill(row.setting), fill(row.remark)});
    const bool suits = row.major_version == 0 || !version || version->major == row.major_version;
    if (row.framework == origin.framework && suits) its_own.push_back(all.back());
  }
  return its_own.empty() ? all : its_own;
}

}  // namespace

std::vector<FrameworkSetting> workspace_settings(int64_t workspace_bytes, Libraries libraries,
                                                 const Origin& origin) {
  const SettingValues values{round_up(workspace_bytes, MiB) / MiB, round_up(workspace_bytes, KiB) / KiB};
  std::vector<FrameworkSetting> settings;
  if (libraries.cudnn) settings = settings_for(Limits::cudnn_workspace, values, origin);
  if (libraries.cublas) {
    std::ranges::move(settings_for(Limits::cublas_workspace, values, origin), std::back_inserter(settings));
  }
  return settings;
}

std::vector<FrameworkSetting> pool_settings(int64_t pool_bytes, int64_t total_bytes, const Origin& origin) {
  const double share = static_cast<double>(pool_bytes) / static_cast<double>(total_bytes);
  return settings_for(Limits::pool, {.mebibytes = pool_bytes / MiB, .share = std::floor(share * 1000) / 1000},
                      origin);
}

}  // namespace gpurepro::inline experiments
