# shellcheck shell=bash
# triage of a job whose kernel faults: only a real driver prints a core dump's progress.

# The job gives cuBLAS an address that nothing backs, so the kernel is cuBLAS's and the fault is not.
cat >bad_pointer.py <<'PYTHON'
import ctypes as c, sys
cuda, blas = c.CDLL("libcuda.so.1"), c.CDLL(sys.argv[1])
handle, matrix, one = c.c_void_p(), c.c_void_p(), c.byref(c.c_float(1))
assert blas.cublasCreate_v2(c.byref(handle)) == 0 and cuda.cuMemAlloc_v2(c.byref(matrix), c.c_size_t(1 << 20)) == 0
blas.cublasSgemm_v2(handle, 0, 0, 256, 192, 128, one, c.c_void_p(1 << 20), 256, matrix, 128, one, matrix, 256)
sys.exit(cuda.cuCtxSynchronize() != 0)
PYTHON

triages_the_job() {
  local cublas
  "$GPUREPRO" run smoke --no-measure --json >smoke.json
  cublas=$(python3 -c 'import json; print(json.load(open("smoke.json"))["environment"]["cublas"]["path"])') || return 77
  mkdir tmp
  TMPDIR=$PWD/tmp "$GPUREPRO" triage --out report --json -- \
    env LD_LIBRARY_PATH="${cublas%/*}:${LD_LIBRARY_PATH-}" python3 bad_pointer.py "$cublas" >job.json
  cp report/job.log "$KEEP/core-dump-progress.log"
  json_holds job.json '"cuBLAS" in d["job"]["kernel_owner"]' 'd["job"]["kernel"]'
}

leaves_no_dump() { rmdir tmp && ! compgen -G 'core*'; }

check "the driver's core dump names cuBLAS's kernel" triages_the_job
check "its call is replayed, and cuBLAS is not blamed for a bad pointer" json_holds job.json \
  '[op["k"] for op in d["scenario"]["op"]] == [128] and d["replay"]["launches"] > 0
   and d["verdict"]["layer"] == "unknown"'
check "no dump and no log is left" leaves_no_dump
