# shellcheck shell=bash
# From a crash log to a verdict, with a real replay.

scratch_log_blames_the_framework() {
  saves "$SCRATCH/scratch.json" 0 triage "$SCENARIOS/../examples/tensorflow-scratch.log" &&
    json_holds "$SCRATCH/scratch.json" '(d["replay"]["ran"] and d["verdict"]["layer"] == "framework"
      and d["replay"]["ops"][0]["policy"]["first_choice"] == "winograd_nonfused"
      and d["replay"]["ops"][0]["policy"]["outcome"] == "policy_gives_up"
      and d["replay"]["ops"][0]["mended_policy"]["outcome"] == "pass")'
}

healthy_gemm_is_not_blamed() {
  saves "$SCRATCH/gemm.json" 0 triage - <<<'Blas SGEMM launch failed : m=4096, n=32, k=64' &&
    json_holds "$SCRATCH/gemm.json" 'd["replay"]["launches"] > 0 and d["verdict"]["layer"] == "unknown" and not d["replay"]["machine_faults"]'
}

check "triage replays the scratch log: the 1.10 policy gives up where the fixed one passes" scratch_log_blames_the_framework
check "triage blames no layer for a GEMM that verifies" healthy_gemm_is_not_blamed
