"""install() in a script: the verdict follows the traceback, and nothing else changes."""

import subprocess
import sys
import unittest

FAILS = "raise RuntimeError('CUDA out of memory. Tried to allocate 2.00 GiB')"


def with_and_without(body, before=""):
    """Both scripts have the same lines, so their tracebacks are the same."""
    return [
        subprocess.run(
            [sys.executable, "-c", f"import gpurepro, sys; {before}\n{line}\n{body}"],
            capture_output=True,
            text=True,
        )
        for line in ("gpurepro.install(); gpurepro.install()", "pass")
    ]


class Hook(unittest.TestCase):
    def added_by_hook(self, body, before=""):
        hooked, plain = with_and_without(body, before)
        self.assertNotEqual(plain.returncode, 0)
        self.assertEqual((hooked.returncode, hooked.stdout), (plain.returncode, plain.stdout))
        self.assertEqual(hooked.stderr[: len(plain.stderr)], plain.stderr)
        return hooked.stderr[len(plain.stderr) :]

    def test_one_verdict_follows_a_gpu_error(self):
        self.assertEqual(self.added_by_hook(FAILS).count("Verdict: memory"), 1)

    def test_the_cause_of_a_wrapping_error_is_read(self):
        body = f"try: {FAILS}\nexcept Exception as error: raise RuntimeError('step failed') from error"
        self.assertIn("Verdict: memory", self.added_by_hook(body))

    def test_other_endings_get_nothing(self):
        for body in ["{}['cuda']", "raise MemoryError", "raise KeyboardInterrupt", "sys.exit(7)"]:
            with self.subTest(body=body):
                self.assertEqual(self.added_by_hook(body), "")

    def test_an_earlier_hook_still_speaks_first_and_sets_the_exit_code(self):
        before = "sys.excepthook = lambda *_: (print('mine', file=sys.stderr), sys.exit(9))"
        self.assertIn("Verdict: memory", self.added_by_hook(FAILS, before))

    def test_trouble_of_its_own_costs_one_line(self):
        added = self.added_by_hook(FAILS, "import tempfile; tempfile.tempdir = '/nowhere'")
        self.assertRegex(added, r"\Agpurepro could not read this error: .*/nowhere.*\n\Z")

    def test_an_interrupt_while_it_reads_changes_nothing(self):
        before = (
            "import signal, subprocess; subprocess.run = lambda *_, **__: signal.raise_signal(signal.SIGINT)"
        )
        self.assertEqual(self.added_by_hook(FAILS, before), "")

    def test_a_real_pytorch_that_has_no_cuda_gets_its_verdict(self):
        body = "import gpurepro, torch; gpurepro.install(); torch.zeros(2).cuda()"
        done = subprocess.run([sys.executable, "-c", body], capture_output=True, text=True)
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr, r"(?s)\ATraceback.*Torch not compiled with CUDA.*Verdict: library")
