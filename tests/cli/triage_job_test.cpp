// `gpurepro triage -- COMMAND`, with a shell script for the job and the fake stack for the replay.
#include <gmock/gmock.h>

#include <csignal>
#include <thread>

#include "process/process_table.h"
#include "support/api_log_text.h"
#include "support/fake_stack.h"
#include "support/paths.h"

namespace gpurepro::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// `log FILE VARIABLE` appends a record where a library would. `fault KERNEL` does what the driver does.
constexpr const char* job_prelude = R"sh(
cd "$JOB_FOLDER"; CUDNN=$CUDNN_LOGDEST_DBG; CUBLAS=$CUBLAS_LOGDEST_DBG
log() { to=${2/\%i/$BASHPID}; cat "$1" >> "$to"; }
fault() {
  [ "$CUDA_ENABLE_COREDUMP_ON_EXCEPTION$CUDA_COREDUMP_SHOW_PROGRESS" = 11 ] ||
    { echo 'RuntimeError: CUDA error: an illegal memory access was encountered' >&2; exit 1; }
  dump=${CUDA_COREDUMP_FILE/\%p/$BASHPID}
  { echo 'coredump: Detected an exception of type CUDBG_EXCEPTION_WARP_ILLEGAL_ADDRESS (14)'
    echo 'coredump:   - Device: 0'
    [ -z "$1" ] || printf 'coredump: Stack trace (lane masks: active 0xFFFFFFFF, valid 0xFFFFFFFF):\ncoredump:   #0\t0x7f0012345670\t%s\n' "$1"
    echo "coredump: Writing ELF file to $dump"; } | sed 's/^/[10:00:00.000001] /' >&2
  echo ELF > "$dump"; kill -ABRT $BASHPID
}
)sh";

const std::string forward_kernel = "sm90_xmma_fprop_implicit_gemm_f32f32_tf32f32_f32_nhwckrsc_nhwc";
const Plant faults_on_batch_2{
    .fault = Fault::sticky_error, .call = "conv_forward", .algorithm = "gemm", .when = "batch==2"};

class TriageOfAJob : public ::testing::Test {
 protected:
  TriageOfAJob() {
    folder.write("conv2", forward_record(2));
    folder.write("conv3", forward_record(3));
    folder.write("gemm", sgemm_record(3, 4, 5));
    folder.write("error", cudnn_error_record("cudnnConvolutionForward", "CUDNN_STATUS_EXECUTION_FAILED"));
    std::filesystem::create_directory(folder / "tmp");
  }

  Process start(const std::string& script, const FakeStack& fake, Words flags = {"--json"},
                Variables variables = {}, std::string_view input = {}) const {
    flags.insert(flags.begin(), {"env", "-C", folder.path(), executable(), "triage"});
    flags.insert(flags.end(), {"--", "bash", "-c", job_prelude + script});
    variables.merge(fake.variables());
    variables.insert({{"JOB_FOLDER", folder.path()}, {"TMPDIR", folder / "tmp"}});
    return Process(flags, variables, input);
  }

  Json triage(const std::string& script, const FakeSettings& settings = {}, const Variables& variables = {}) {
    last = start(script, FakeStack(settings), {"--json"}, variables).wait();
    EXPECT_TRUE(std::filesystem::is_empty(folder / "tmp")) << "no log and no dump is left";
    return last.json();
  }

  static bool comes_true(const std::function<bool()>& holds) {
    for (int tries = 0; tries < 3000 && !holds(); ++tries)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    return holds();
  }
  bool has(const std::string& name) const { return std::filesystem::exists(folder / name); }
  bool is_alive(const std::string& pid_file) const {
    return living_processes().contains(std::stoi(folder.read(pid_file)));
  }

  ScratchFolder folder;
  Finished last;
};

TEST_F(TriageOfAJob, TheCallThatFitsTheKernelIsReplayedAndBecomesTheReproducer) {
  const Json result =
      triage("log conv2 $CUDNN; log conv3 $CUDNN; sleep 0.02; log gemm $CUBLAS; fault " + forward_kernel,
             {.plants = {faults_on_batch_2, {.fault = Fault::sticky_error, .call = "gemm"}}});
  EXPECT_EQ(last.exit_code, 128 + SIGABRT) << last;
  EXPECT_EQ(result["job"]["kernel"], forward_kernel);
  EXPECT_EQ(result["job"]["kernel_owner"], "cuDNN");
  EXPECT_EQ(result["verdict"]["layer"], "library") << last;
  EXPECT_EQ(result["verdict"]["confidence"], "proven");
  ASSERT_EQ(result["scenario"]["op"].size(), 1);
  EXPECT_EQ(result["scenario"]["op"][0]["batch"], 2);
  EXPECT_THAT(json_text(result["verdict"]), HasSubstr("is a bystander"));
  EXPECT_TRUE(has("triage-report/repro.cpp") && has("triage-report/job.log"));
  const FakeStack faulty({.plants = {faults_on_batch_2}});
  EXPECT_EQ(faulty.gpurepro({"run", folder / "triage-report/scenario.toml"}).exit_code, 1);
}

TEST_F(TriageOfAJob, TheRankThatDumpedIsReplayedAndNotTheLastToWrite) {
  const Json result = triage("(log conv2 $CUDNN; fault " + forward_kernel + "); (log conv3 $CUDNN); exit 1",
                             {.plants = {faults_on_batch_2}});
  EXPECT_EQ(result["job"]["processes"], 2);
  EXPECT_EQ(result["verdict"]["layer"], "library") << last;
}

TEST_F(TriageOfAJob, SuspectsThatAllPassClearNobody) {
  const Json verdict = triage("log conv2 $CUDNN; log conv3 $CUDNN; fault " + forward_kernel)["verdict"];
  EXPECT_EQ(verdict["layer"], "unknown");
  EXPECT_EQ(verdict["ruled_out"], Json::array());
  EXPECT_THAT(json_text(verdict["next_steps"]), HasSubstr("CUDA_LAUNCH_BLOCKING=1"));
  EXPECT_THAT(json_text(verdict), Not(HasSubstr("triage -- COMMAND")));
}

TEST_F(TriageOfAJob, ACallThatIsOnlyRefusedDoesNotExplainAKernelsFault) {
  const Json result =
      triage("log conv2 $CUDNN; fault " + forward_kernel,
             {.plants = {{.call = "conv_forward", .algorithm = "gemm", .status = "INTERNAL_ERROR"}}});
  EXPECT_EQ(result["verdict"]["layer"], "unknown") << last;
}

TEST_F(TriageOfAJob, AnotherOwnersKernelIsNamedAndNoCallIsBlamed) {
  const Json result =
      triage("log conv2 $CUDNN; fault _ZN4vllm15rms_norm_kernelIfEEvPT_", {.plants = {faults_on_batch_2}});
  EXPECT_EQ(result["job"]["kernel_owner"], "vLLM");
  EXPECT_THAT(result["verdict"]["summary"].get<std::string>(), HasSubstr("A kernel of vLLM faulted"));
  EXPECT_TRUE(result["scenario"].is_null());

  EXPECT_THAT(triage("log conv2 $CUDNN; fault _Z9my_kernelPfi")["verdict"]["summary"].get<std::string>(),
              HasSubstr("of no library that gpurepro knows"));
  EXPECT_TRUE(has("triage-report-2/report.md")) << "the first report stays";
}

TEST_F(TriageOfAJob, AKernelThatCublasBuildsWithCutlassIsNotTakenForTheProgramsOwn) {
  for (const std::string kernel : {"cutlass3x_sm100_bstensorop_s256x256x64gemm_block_scaled_ue4m3xf4",
                                   "_ZN7cutlass7Kernel2I31cutlass_80_wmma_tensorop_s_gemmEEvNT_6ParamsE"}) {
    const Json result = triage("log gemm $CUBLAS; fault " + kernel,
                               {.plants = {{.fault = Fault::sticky_error, .call = "gemm"}}});
    EXPECT_EQ(result["job"]["kernel_owner"], "cuBLAS or cuDNN");
    EXPECT_EQ(result["verdict"]["layer"], "library") << last;
  }
}

TEST_F(TriageOfAJob, WithNoKernelsNameItSaysSoAndIsNeverCertain) {
  EXPECT_THAT(json_text(triage("log conv2 $CUDNN; fault")["verdict"]),
              HasSubstr("The driver named no kernel"));
  const Json verdict = triage("log conv2 $CUDNN; fault", {.plants = {faults_on_batch_2}})["verdict"];
  EXPECT_EQ(verdict["layer"], "library");
  EXPECT_EQ(verdict["confidence"], "likely");
}

TEST_F(TriageOfAJob, ASilentDeathIsExplainedByTheLibrarysLogOrByItsLastCall) {
  const Plant fails{.call = "conv_forward", .algorithm = "gemm", .status = "EXECUTION_FAILED"};
  EXPECT_EQ(triage("log conv2 $CUDNN; log error $CUDNN; exit 3", {.plants = {fails}})["verdict"]["layer"],
            "library")
      << last;
  EXPECT_EQ(last.exit_code, 3);
  const std::string crashes = "log gemm $CUBLAS; kill -SEGV $$";
  EXPECT_EQ(triage(crashes, {.plants = {{.fault = Fault::crash, .call = "gemm"}}})["verdict"]["layer"],
            "library")
      << last;
  EXPECT_EQ(triage(crashes)["verdict"]["layer"], "unknown");
}

TEST_F(TriageOfAJob, OneThatSucceedsKeepsItsStreamsAndLeavesNothing) {
  const Finished job = start("log conv2 $CUDNN; cat; echo aside >&2", FakeStack(), {}, {}, "typed\n").wait();
  EXPECT_EQ(job.exit_code, 0);
  EXPECT_THAT(job.out, ::testing::StartsWith("typed\n"));
  EXPECT_THAT(job.out, HasSubstr("no fault"));
  EXPECT_EQ(job.err, "aside\n");
  EXPECT_FALSE(has("triage-report"));
}

TEST_F(TriageOfAJob, AScriptThatHidesAFaultBehindExitZeroDoesNotPass) {
  EXPECT_EQ(triage("(fault _Z9my_kernelPfi); true")["failure"]["kind"], "device_fault");
  EXPECT_EQ(last.exit_code, 1);
}

TEST_F(TriageOfAJob, OneThatSucceedsGotOverItsComplaints) {
  EXPECT_EQ(triage("echo 'CUDA out of memory. Tried to allocate 2.00 GiB'")["verdict"]["layer"], "none")
      << last;
  EXPECT_EQ(last.exit_code, 0);
}

TEST_F(TriageOfAJob, AnErrorOfItsOwnOrAKillIsNotTheGpus) {
  const Json own = triage(
      R"(log conv2 $CUDNN; printf 'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\nKeyError: 3\n'; exit 1)");
  EXPECT_EQ(own["verdict"]["layer"], "none") << last;
  const Json killed = triage("log conv2 $CUDNN; kill -KILL $$");
  EXPECT_EQ(last.exit_code, 128 + SIGKILL);
  EXPECT_THAT(killed["verdict"]["summary"].get<std::string>(), HasSubstr("stopped from outside"));
}

TEST_F(TriageOfAJob, AFaultIsFoundAmidMoreOutputThanIsKept) {
  const std::string noise = "yes \"$(printf '%0999d' 0)\" | head -n 5000; ";
  const Json result = triage(noise + "(fault _Z9my_kernelPfi); " + noise + "exit 1");
  EXPECT_EQ(result["job"]["kernel"], "my_kernel");
  EXPECT_GT(result["job"]["output_lines_left_out"], 4000);
  EXPECT_GT(last.err.size(), 10'000'000);
}

TEST_F(TriageOfAJob, TheUsersOwnSettingsStand) {
  const Json result = triage("echo $CUDNN_LOGDEST_DBG $CUDNN_FRONTEND_LOG_INFO; fault " + forward_kernel, {},
                             {{"CUDA_ENABLE_COREDUMP_ON_EXCEPTION", "0"},
                              {"CUDNN_LOGDEST_DBG", "mine.log"},
                              {"CUDA_MPS_ACTIVE_THREAD_PERCENTAGE", "40"}});
  EXPECT_THAT(last.err, HasSubstr("mine.log 10\n"));
  EXPECT_THAT(json_text(result["verdict"]), HasSubstr("without your own settings"));
  EXPECT_EQ(result["job"]["mps_variables"], Json({"CUDA_MPS_ACTIVE_THREAD_PERCENTAGE=40"}));
  triage("fault " + forward_kernel, {}, {{"CUDA_COREDUMP_FILE", folder / "asked-for"}});
  EXPECT_TRUE(has("asked-for"));
}

TEST_F(TriageOfAJob, WhatADeadJobLeavesAtWorkIsEndedAndAServiceIsNot) {
  triage("sleep 60 & echo $! > rank; sleep 60 &> /dev/null & echo $! > service; exit 1");
  EXPECT_THAT(last.err, HasSubstr("ending 1 process that the job left behind"));
  EXPECT_THAT(last.err, HasSubstr("the job leaves 1 process running"));
  EXPECT_FALSE(is_alive("rank"));
  ASSERT_TRUE(is_alive("service"));
  kill(std::stoi(folder.read("service")), SIGKILL);
}

TEST_F(TriageOfAJob, WorkThatALauncherLeavesInTheBackgroundIsWaitedFor) {
  EXPECT_EQ(triage("(sleep 0.3; fault _Z9my_kernelPfi) &")["job"]["kernel"], "my_kernel");
}

TEST_F(TriageOfAJob, AnInterruptReachesTheJobAndNothingIsReplayed) {
  const FakeStack fake({.record_calls = true});
  Process job = start("log conv2 $CUDNN; touch ready; exec sleep 60", fake);
  ASSERT_TRUE(comes_true([&] { return has("ready"); }));
  kill(job.pid(), SIGTERM);
  const Finished ended = job.wait();
  EXPECT_EQ(ended.exit_code, 128 + SIGTERM);
  EXPECT_EQ(ended.json()["job"]["interrupted"], true);
  EXPECT_EQ(ended.json()["verdict"]["layer"], "unknown");
  EXPECT_THAT(fake.calls(), ::testing::IsEmpty());
}

TEST_F(TriageOfAJob, TheJobAndItsOrphansDoNotOutliveAKilledGpurepro) {
  for (const char* command : {"triage", "capture"}) {
    Process job(
        {"bash", "-c", R"(cd "$0" && exec "$@" 2> said)", folder.path(), executable(), command, "--", "bash",
         "-c", "(setsid sleep 60 & echo $! > orphan); echo $$ > main; touch ready; exec env -i sleep 60"},
        {{"TMPDIR", folder / "tmp"}});
    ASSERT_TRUE(comes_true([&] { return has("ready"); }));
    kill(job.pid(), SIGKILL);
    EXPECT_TRUE(comes_true([&] { return std::filesystem::is_empty(folder / "tmp"); })) << command;
    EXPECT_FALSE(is_alive("main") || is_alive("orphan")) << command;
    EXPECT_THAT(folder.read("said"), HasSubstr("its job is being ended too")) << command;
    std::filesystem::remove(folder / "ready");
  }
}

TEST_F(TriageOfAJob, BadUsageIsRefusedBeforeTheJobStarts) {
  const Finished missing = gpurepro({"triage", "--", "no-such-program"});
  EXPECT_EQ(missing.exit_code, 2);
  EXPECT_THAT(missing.err, HasSubstr("no-such-program: cannot start it"));
  EXPECT_THAT(gpurepro({"triage", "sh", "job.sh"}).err, HasSubstr("put -- before it"));
  for (const Words& flags : {Words{"--stack", "/no/such/stack"}, Words{folder / "gemm"}})
    EXPECT_EQ(start("touch started", FakeStack(), flags).wait().exit_code, 2);
  EXPECT_FALSE(has("started"));
}

TEST(TriageOfALog, RecommendsRunningTheJobWhereThatWouldDecide) {
  const auto first_step = [](std::string_view log) {
    return gpurepro({"triage", "-", "--json", "--no-replay"}, {}, log)
        .json()["verdict"]["next_steps"][0]
        .get<std::string>();
  };
  for (const char* log :
       {"RuntimeError: CUDA error: an illegal memory access was encountered",
        "RuntimeError: cuDNN error: CUDNN_STATUS_EXECUTION_FAILED", "Segmentation fault (core dumped)"})
    EXPECT_THAT(first_step(log), HasSubstr("gpurepro triage -- COMMAND")) << log;
  EXPECT_THAT(first_step("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB"),
              Not(HasSubstr("triage --")));
}

}  // namespace
}  // namespace gpurepro::testing
