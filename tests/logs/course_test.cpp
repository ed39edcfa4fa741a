// What ended a job, and which of its earlier complaints led to that.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "ops/gemm/problem.h"
#include "support/sample_logs.h"
#include "text/quantities.h"

namespace gpurepro::testing {
namespace {

using ::testing::Contains;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::StartsWith;

const std::string shortage =
    "CUDA out of memory. Tried to allocate 3.00 GiB (GPU 0; 16.00 GiB total capacity; 14.00 GiB already "
    "allocated; 90.00 MiB free; 14.10 GiB reserved in total by PyTorch)\n";
const std::string illegal_address = "CUDA error: an illegal memory access was encountered\n";
const std::string ecc_error = "CUDA error: uncorrectable ECC error encountered\n";
const std::string refused_region =
    "E cuda_driver.cc:9] failed to allocate 8.00GiB (8589934592 bytes) from device: "
    "CUDA_ERROR_OUT_OF_MEMORY\n";
const std::string watchdog_timeout =
    "[E ProcessGroupNCCL.cpp:563] [Rank 0] Watchdog caught collective operation timeout: "
    "WorkNCCL(SeqNum=7)\n";

std::string raised(std::string_view exception, std::string_view prefix = "") {
  return fmt::format(
      "{0}Traceback (most recent call last):\n{0}  File \"/env/torch/run.py\", line 3, in <module>\n{0}{1}",
      prefix, exception);
}

// The format's argument is the number of the step.
std::string steps(int count, std::string_view format = "it {0} loss {0}.25\n") {
  std::string text;
  for (int step = 1; step <= count; ++step) text += fmt::format(fmt::runtime(format), step);
  return text;
}

const std::string fatal_shortage = raised("torch.OutOfMemoryError: " + shortage);
const std::string key_error = raised("KeyError: 'mask'\n");
const std::string idle_text =
    steps(4'000, "the data service is in good health, says its monitor at its post\n");

// "kind layer"
std::string end_of(const std::string& log) {
  const Triage triage = triage_of(log);
  return fmt::format("{} {}", triage.failure ? name_of(triage.failure->kind) : "none",
                     name_of(triage.verdict.layer));
}

int64_t lines_in(std::string_view text) { return std::ranges::count(text, '\n'); }

TEST(Course, AStartUpComplaintDoesNotExplainAFullGpu) {
  for (const char* complaint :
       {"io.py:1: UserWarning: Failed to load image Python extension: undefined symbol: _ZN3c104cuda3fooE\n",
        "Failed to initialize NVML: Driver/library version mismatch\n",
        "Loaded runtime CuDNN library: 9.1.0 but source was compiled with: 9.3.0.\n",
        "Traceback (most recent call last):\nOSError: libcusparse.so.11: cannot open shared object file\n"}) {
    for (const std::string& between : {std::string(), steps(3)}) {
      const Triage triage = triage_of((complaint + between).append(fatal_shortage));
      EXPECT_EQ(triage.verdict.layer, Layer::memory) << complaint;
      EXPECT_THAT(triage.verdict.evidence, Contains(Field(&Evidence::text, StartsWith("survived: "))));
    }
  }
}

TEST(Course, AnOptionalLibraryDoesNotExplainAFailedCall) {
  const std::string error = raised("RuntimeError: cuDNN error: CUDNN_STATUS_EXECUTION_FAILED\n");
  const std::string symbol = "undefined symbol: _ZN3c104cuda3fooE\n";
  EXPECT_EQ(end_of("io.py:1: UserWarning: " + symbol + error), "launch unknown");
  EXPECT_EQ(end_of("Could not load library libcudnn_cnn.so.9: " + symbol + error), "library_load library");
}

TEST(Course, WorkInAnyFormatShowsThatAShortageWasSurvived) {
  const std::string error = raised("RuntimeError: cuDNN error: CUDNN_STATUS_BAD_PARAM\n");
  for (const char* format :
       {"{{'loss': 1.{0}, 'epoch': 0.1}}\n", "global_step = {0}\n", "Iteration {0}, lr 1e-3\n",
        "[{0}/90] ppl 31\n", "\r 10%|#   | {0}/90 [00:07<00:10,  5.71it/s]\n",
        "Avg generation throughput: {0}.5 tokens/s\n"}) {
    EXPECT_EQ(end_of((shortage + steps(4, format)).append(error)), "launch unknown") << format;
  }
  for (const char* format : {"Loading shards: {0}/4\n", "Avg generation throughput: 0.0 tokens/s\n",
                             "frame #{0}: run\n", "\r 10%|#   | 9/90 [00:07<00:10,  5.71it/s, loss=0.5]\n"}) {
    EXPECT_EQ(end_of((shortage + steps(4, format)).append(error)), "out_of_memory memory") << format;
  }
}

TEST(Course, ASeriesOfMeasuresIsWorkWhateverItsWords) {
  for (const char* format :
       {"processed {0}00 pictures\n", "Schritt {0}: Verlust 0.{0}\n", "10:00:00 reward={0}.5 t={0}\n"})
    EXPECT_EQ(end_of((shortage + steps(12, format)).append(watchdog_timeout)), "collective unknown")
        << format;
  for (const char* format :
       {"filler line {0}\n", "10:00:00.{0} the service is up\n", "buffer {0} has 1.5 MiB\n"})
    EXPECT_EQ(end_of((shortage + steps(12, format)).append(watchdog_timeout)), "out_of_memory memory")
        << format;
}

TEST(Course, AWarningOfAFallbackOrAtTheStartDoesNotExplainALaterDeath) {
  EXPECT_EQ(end_of("WARNING: CUBLAS_STATUS_NOT_SUPPORTED, falling back to fp32\n" + watchdog_timeout),
            "collective unknown");
  EXPECT_EQ(end_of("Failed to initialize NVML: Driver/library version mismatch\n" + watchdog_timeout),
            "collective unknown");
  EXPECT_EQ(
      end_of(shortage + steps(3) + "terminate called after throwing an instance of 'std::out_of_range'\n"),
      "none unknown");
  EXPECT_EQ(end_of(raised("torch.multiprocessing.spawn.ProcessRaisedException:\n") + key_error), "none none");
}

TEST(Course, ARecoveredShortageDoesNotExplainAFault) {
  EXPECT_EQ(end_of("retrying with half the batch: " + shortage + raised("RuntimeError: " + illegal_address)),
            "device_fault unknown");
  EXPECT_EQ(end_of(fatal_shortage + raised("RuntimeError: " + illegal_address)), "device_fault unknown");
}

TEST(Course, AJobThatFinishedOrDiedOfItsOwnProgramIsNone) {
  EXPECT_EQ(end_of(key_error), "none none");
  EXPECT_EQ(end_of(shortage + steps(3) + key_error), "none none");
  EXPECT_EQ(end_of(fatal_shortage + steps(3) + key_error), "none none");
  EXPECT_EQ(end_of(fatal_shortage + steps(3) + "Training complete.\n"), "none none");
  EXPECT_EQ(end_of(shortage + steps(3)), "none none");
  EXPECT_EQ(triage_of(shortage + steps(3) + key_error).ending->line, 7);
}

TEST(Course, TheEndOfOneStageIsNoFinish) {
  for (const std::string& log :
       {"Training finished\n" + steps(9), std::string("Job finished\nerror 5 in a new way\n"),
        std::string("Checkpoint completed successfully\n")}) {
    EXPECT_FALSE(triage_of(log).ending) << log;
  }
}

TEST(Course, BufferedProgressDoesNotUndoAProgramsLastWords) {
  const Triage triage = triage_of("cudaMalloc failed: out of memory\n" + steps(60));
  EXPECT_EQ(triage.verdict.layer, Layer::memory);
  EXPECT_THAT(triage.verdict.assumptions, Contains(HasSubstr("buffered")));
  EXPECT_EQ(end_of("cudaMalloc failed: out of memory\nno buffer, retrying without a pipeline\n"),
            "none none");
}

TEST(Course, WithNoWorkBetweenTwoExceptionsItDoesNotDecide) {
  EXPECT_EQ(end_of(fatal_shortage + key_error), "none unknown");
}

TEST(Course, AnExceptionInTheHandlerLeadsBackToTheFirst) {
  EXPECT_EQ(end_of(fatal_shortage +
                   "\nDuring handling of the above exception, another exception occurred:\n\n" + key_error),
            "out_of_memory memory");
}

TEST(Course, AKernelThatFaultsInTheHandlerOfAShortageIsTheFailure) {
  EXPECT_THAT(
      end_of(fatal_shortage + "\nDuring handling of the above exception, another exception occurred:\n\n" +
             raised("RuntimeError: " + illegal_address)),
      StartsWith("device_fault"));
}

TEST(Course, WhatFollowsADeathDoesNotUndoIt) {
  const std::string launcher =
      "E0105 10:00:00.1 7 api.py:8] failed (exitcode: 1) local_rank: 0 (pid: 9) of binary: python\n" +
      raised("torch.distributed.elastic.multiprocessing.errors.ChildFailedError:\n");
  for (const std::string& after :
       {steps(60), steps(60) + launcher, std::string("Training finished\n"), launcher + "Job finished\n",
        steps(60) + "Exception ignored in: <function Loader.__del__>\n" +
            raised("AttributeError: no attribute 'x'\n"),
        raised("RuntimeError: Engine core initialization failed.\n")}) {
    EXPECT_EQ(end_of(fatal_shortage + after), "out_of_memory memory") << after;
  }
}

TEST(Course, AStickyErrorOutlastsWorkButNotARestart) {
  const std::string later = steps(9) + raised("RuntimeError: cuDNN error: CUDNN_STATUS_EXECUTION_FAILED\n");
  EXPECT_EQ(end_of(illegal_address + later), "device_fault unknown");
  EXPECT_EQ(end_of(illegal_address + "Aborted (core dumped)\n" + later), "launch unknown");
  EXPECT_EQ(end_of(illegal_address + "Aborted (core dumped)\n" + steps(9) + "Training finished\n"),
            "none unknown");
}

TEST(Course, ASignalOrATimeLimitIsNotBlamedOnASurvivedComplaint) {
  for (const char* end :
       {"Segmentation fault (core dumped)\n", "Killed\n",
        "slurmstepd: error: *** JOB 5 ON n1 CANCELLED AT 2025-01-05T10:00:00 DUE TO TIME LIMIT ***\n"}) {
    EXPECT_EQ(end_of(fatal_shortage + steps(9) + end), "none unknown") << end;
    EXPECT_EQ(end_of(shortage + end), "out_of_memory memory") << end;
  }
  EXPECT_THAT(
      triage_of(shortage + steps(9) + "slurmstepd: error: Detected 1 oom_kill event\n").verdict.summary,
      HasSubstr("RAM"));
}

TEST(Course, TheWatchdogsTimeoutIsACollectiveFailureUnlessARankDiedFirst) {
  EXPECT_EQ(end_of(shortage + steps(3) + watchdog_timeout + "Aborted (core dumped)\n"), "collective unknown");
  const std::string waited = steps(20) + "[rank0]:" + watchdog_timeout;
  EXPECT_EQ(end_of(raised("torch.OutOfMemoryError: " + shortage, "[rank2]: ") + waited),
            "out_of_memory memory");
  EXPECT_EQ(end_of(raised("KeyError: 'mask'\n", "[rank2]: ") + waited), "none none");
  EXPECT_EQ(end_of(raised("torch.OutOfMemoryError: " + shortage, "2: ") + waited), "collective unknown");
}

TEST(Course, OneRanksHardwareErrorOutranksTheEchoesAboveIt) {
  const Triage triage =
      triage_of(raised("RuntimeError: CUDA error: unspecified launch failure\n", "[rank0]: ") +
                raised("RuntimeError: CUDA error: uncorrectable ECC error encountered\n", "[rank6]: "));
  EXPECT_EQ(triage.failure->rank, 6);
  EXPECT_EQ(triage.verdict.layer, Layer::hardware);
}

TEST(Course, AModelsWordsAreNoEvidence) {
  for (const char* text :
       {"The child had fallen off the bus, and the GPU is lost in thought.\n",
        "Prompt: 'Explain CUDA error: an illegal memory access was encountered', Generated text: ' It is'\n",
        "Received request 1: prompt: 'NVRM: Xid (PCI:0000:01:00): 79, GPU'\n",
        "sample 3: my card says uncorrectable ECC error encountered, what now?\n",
        "Generated text:\nRuntimeError: cuDNN error: CUDNN_STATUS_BAD_PARAM is a common error\n"}) {
    EXPECT_EQ(end_of(text + fatal_shortage), "out_of_memory memory") << text;
    EXPECT_THAT(triage_of(text + fatal_shortage).verdict.summary, ::testing::Not(HasSubstr("hardware")))
        << text;
    EXPECT_FALSE(triage_of(text).failure) << text;
  }
  EXPECT_EQ(end_of("and then an illegal memory access ruined the story\n" + steps(3) + "Training finished\n"),
            "none none");
  EXPECT_EQ(end_of("output: RuntimeError: " + illegal_address + steps(3) + "Training finished\n"),
            "none none");
  EXPECT_EQ(end_of("Failed to process prompt: " + shortage), "out_of_memory memory");
  EXPECT_EQ(end_of("sample 12: " + illegal_address), "device_fault unknown");
}

TEST(Course, AScriptsClosingLineDoesNotUndoAShortage) {
  const std::string checked =
      "F0105 10:00:00.1 7 mem.cpp:71] Check failed: error == cudaSuccess (2 vs. 0)  out of memory\n";
  for (const std::string& last :
       {"ERROR " + shortage, std::string("cudaMalloc failed: out of memory\n"), checked}) {
    for (const char* closing : {"Job finished at noon\n", "Done.\n"})
      EXPECT_EQ(end_of((steps(3) + last).append(closing)), "out_of_memory memory") << last << closing;
  }
  EXPECT_EQ(end_of(checked + "Training finished\n"), "out_of_memory memory");
  EXPECT_EQ(end_of(shortage + steps(3) + "Job finished\n"), "none none");
  EXPECT_EQ(end_of(refused_region + "Done.\n"), "none none");
}

TEST(Course, AFaultOfAnEarlierRunIsNotBlamed) {
  const std::string ecc = raised("RuntimeError: " + ecc_error);
  const std::string requeue =
      "slurmstepd: error: *** JOB 5 ON n1 CANCELLED AT 2025-01-05T10:00:00 DUE TO JOB REQUEUE ***\n";
  const std::string restart = "[default] Worker group FAILED. 1/3 attempts left; will restart worker group\n";
  for (const std::string& between : {steps(3), requeue, restart}) {
    EXPECT_EQ(end_of(ecc + between + raised("RuntimeError: " + illegal_address)), "device_fault unknown")
        << between;
    EXPECT_EQ(end_of(ecc + between), "device_fault hardware") << between;
  }
  EXPECT_EQ(end_of(ecc + requeue + watchdog_timeout), "device_fault hardware");
  const Verdict finished = triage_of(ecc + steps(9) + "Training finished\n").verdict;
  EXPECT_EQ(finished.layer, Layer::none);
  EXPECT_THAT(finished.next_steps, Contains(HasSubstr("hardware fault")));
}

TEST(Course, AShortageDoesNotExplainALaterExceptionThatIsNotTheGpus) {
  for (const char* exception :
       {"KeyError: 'device_ids'\n", "FileNotFoundError: [Errno 2] No such file: '/data/gpu/a.json'\n",
        "RuntimeError: cannot read /data/cuda/a.json\n", "ValueError: bad kernel size\n",
        "OSError: [Errno 28] No space left on device\n", "RuntimeError: the loss diverged\n"}) {
    EXPECT_EQ(end_of(fatal_shortage + raised(exception)), "none unknown") << exception;
  }
  EXPECT_EQ(end_of(fatal_shortage + raised("RuntimeError: no room on the device\n")), "out_of_memory memory");
  EXPECT_EQ(end_of(raised("OSError: [Errno 28] No space left on device\n")), "none none");
  EXPECT_EQ(end_of(raised("PermissionError: [Errno 13] Permission denied: '/dev/nvidia0'\n")),
            "none unknown");
}

TEST(Course, DaysBetweenTwoExceptionsPartThem) {
  const std::string later = raised("RuntimeError: tensors are on two devices\n");
  for (const std::string& first : {fatal_shortage, raised("RuntimeError: " + ecc_error),
                                   raised("RuntimeError: The NVIDIA driver on your system is too old\n")}) {
    const std::string run = "2025-01-05 10:00:00 start\n" + first;
    EXPECT_EQ(end_of((run + "2025-01-09 08:10:00 start\n").append(later)), "none unknown") << first;
    EXPECT_TRUE(triage_of((run + "2025-01-05 10:00:09 closing\n").append(later)).failure) << first;
  }
}

TEST(Course, AQuotedFaultIsNoEvidence) {
  for (const char* text :
       {"retry_on_errors: ['CUDA error: uncorrectable ECC error encountered']\n",
        "row 4: {'id': 'a', 'body': 'RuntimeError: CUDA error: uncorrectable ECC error encountered'}\n",
        "+ grep -q 'NVRM: GPU has fallen off the bus' kern.log\n",
        "watching for 'NVRM: GPU has fallen off the bus'\n",
        "Prompt:\nWhy?\nRuntimeError: CUDA error: uncorrectable ECC error encountered\nAnswer: age\n"}) {
    EXPECT_EQ(end_of(text + raised("RuntimeError: " + illegal_address)), "device_fault unknown") << text;
    EXPECT_EQ(end_of(text + steps(3) + watchdog_timeout), "collective unknown") << text;
    EXPECT_FALSE(triage_of(text).failure) << text;
  }
  for (const std::string& log :
       {std::string("worker failed: 'CUDA error: uncorrectable ECC error encountered'\n"),
        "Prompt:\nWhat is this?\n" + raised("RuntimeError: " + ecc_error)})
    EXPECT_EQ(end_of(log), "device_fault hardware") << log;
}

TEST(Course, AnEndingOfOneWordIsFoundInALongLog) {
  const std::string padding = idle_text + idle_text;
  const std::string before = padding + refused_region + padding;
  for (const char* word : {"Done\n", "done.\r\n", "Done!\n", "All done.\n", "Killed\n", "0: Killed\n",
                           "Aborted\n", "Terminated\n", "KeyboardInterrupt\n"}) {
    const std::string log = (before + word).append(padding);
    const Triage padded = triage_of(log);
    ASSERT_TRUE(padded.ending) << word;
    EXPECT_EQ(padded.ending->line, lines_in(before) + 1) << word;
    EXPECT_EQ(end_of(log), end_of(refused_region + word)) << word;
  }
}

TEST(Course, AServerThatAnsweredOnAndShutDownHasSurvived) {
  const std::string shutdown = "INFO:     Shutting down\nINFO:     Finished server process [7]\n";
  const std::string_view answer = "INFO:     10.0.0.1:4{} - \"POST /v1/run HTTP/1.1\" 200 OK\n";
  EXPECT_EQ(end_of(fatal_shortage + steps(40, answer) + shutdown), "none none");
  EXPECT_EQ(end_of(fatal_shortage + steps(3, answer) + shutdown), "out_of_memory memory");
  EXPECT_EQ(end_of(fatal_shortage + "Avg generation throughput: 9.5 tokens/s\n" + shutdown),
            "out_of_memory memory");
  EXPECT_EQ(end_of(fatal_shortage + steps(40, "INFO:     10.0.0.1:4{} - \"GET /health HTTP/1.1\" 200 OK\n") +
                   shutdown),
            "out_of_memory memory");
}

TEST(Course, ASurvivedFailuresFiguresAreNotTheFatalOnes) {
  const Triage triage = triage_of(sample_log("fragmented") + steps(3) + fatal_shortage);
  EXPECT_EQ(triage.memory->request_bytes, 3 * GiB);
  EXPECT_FALSE(triage.memory->pool);
  const std::string product = "InternalError: Blas SGEMM launch failed : m={}, n=2, k=3\n";
  const Triage later =
      triage_of(fmt::format(fmt::runtime(product), 7) + steps(3) + fmt::format(fmt::runtime(product), 9));
  ASSERT_EQ(later.scenario.ops.size(), 1U);
  EXPECT_EQ(later.scenario.ops[0].problem.as<Gemm>().m, 9);
}

TEST(Course, TheDumpThatCountsIsTheFatalOne) {
  const std::string first =
      "Allocator (GPU_0_bfc) ran out of memory trying to allocate 1.0KiB (rounded to 1024)\n"
      "] Chunk at 0x7f0000100 of size 256\nLimit: 256\nInUse: 256\n";
  const Triage triage = triage_of(first + steps(3) + sample_log("fragmented"));
  EXPECT_EQ(triage.memory->largest_hole_bytes, 256 * MiB);
  EXPECT_EQ(triage.verdict.confidence, Confidence::proven);
}

TEST(Course, PaddingAnywhereChangesNothing) {
  const std::string padding = idle_text + idle_text;
  std::string recovered;
  for (int again = 0; again < 100; ++again) recovered += fatal_shortage + steps(2);
  std::string frames;
  for (int frame = 0; frame < 400; ++frame)
    frames += "  File \"/env/model/layers.py\", line 12, in forward\n";
  const std::string bigger = raised("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 7.00 GiB" +
                                    shortage.substr(shortage.find(" (GPU")));

  const std::string before = padding + recovered + padding;
  const Triage last = triage_of(before + bigger + padding);
  EXPECT_EQ(last.failure->line, lines_in(before) + 3);
  EXPECT_EQ(last.memory->request_bytes, 7 * GiB);
  EXPECT_EQ(end_of(padding + shortage + padding + steps(3) + padding + watchdog_timeout + padding),
            "collective unknown");
  EXPECT_EQ(end_of(padding + shortage + padding + watchdog_timeout + padding), "out_of_memory memory");
  EXPECT_EQ(end_of(shortage + steps(3) + padding + "Traceback (most recent call last):\n" + frames +
                   "NameError: x\n" + padding),
            "none none");
  EXPECT_EQ(end_of(padding + "opened dynamic library libcudart.so.10.1\n" + padding +
                   "name: GeForce RTX 3080 computeCapability: 8.6\n" + padding +
                   "Blas SGEMM launch failed : m=1, n=2, k=3\n"),
            "launch library");
}

TEST(Course, EverySampleKeepsItsVerdictInTheMiddleOfALongLog) {
  const std::string padding = idle_text + idle_text;
  for (const SampleLog& sample : sample_logs()) {
    const Triage clean = triage_of(sample.text);
    const Triage padded = triage_of((padding + sample.text).append(padding));
    EXPECT_EQ(padded.failure->line, clean.failure->line + lines_in(padding)) << sample.name;
    EXPECT_EQ(padded.verdict.layer, clean.verdict.layer) << sample.name;
    EXPECT_EQ(padded.scenario.ops, clean.scenario.ops) << sample.name;
  }
}

TEST(Course, ThousandsOfInterleavedRanksGiveOneRanksResult) {
  const Triage clean = triage_of(sample_log("pytorch-convolution"));
  for (const auto& [ranks, prefix] : {std::pair(512, "[rank{}]: "), std::pair(4096, "{:4}: ")}) {
    std::string log = idle_text + idle_text;
    for (const std::string_view line : split(sample_log("pytorch-convolution"), '\n')) {
      for (int rank = 0; rank < ranks; ++rank)
        log += fmt::format(fmt::runtime(prefix), rank).append(line) + "\n";
    }
    const Triage found = triage_of(log + idle_text);
    EXPECT_EQ(found.failure->rank, 0) << ranks;
    EXPECT_EQ(found.scenario.ops, clean.scenario.ops) << ranks;
    EXPECT_EQ(found.scenario.call, clean.scenario.call) << ranks;
  }
}

}  // namespace
}  // namespace gpurepro::testing
