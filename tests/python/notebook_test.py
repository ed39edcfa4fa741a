"""The package in a real Jupyter kernel, with the real PyTorch."""

import os
import tempfile
import unittest

from jupyter_client.manager import KernelManager


class Notebook(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = cls.enterClassContext(tempfile.TemporaryDirectory())
        # With no kernels listed, it starts this Python's own.
        manager = KernelManager(transport="ipc", ip=os.path.join(folder, "kernel"))
        manager.kernel_spec_manager.kernel_dirs = []
        manager.start_kernel()
        cls.addClassCleanup(manager.shutdown_kernel, now=True)
        cls.client = manager.client()
        cls.client.start_channels()
        cls.addClassCleanup(cls.client.stop_channels)
        cls.client.wait_for_ready(timeout=120)
        assert cls.cell("import gpurepro, torch; gpurepro.install(); gpurepro.install()")[0] == "ok"

    @classmethod
    def cell(cls, code):
        """Its status, and the kind and content of each of its outputs."""
        messages = []
        reply = cls.client.execute_interactive(
            code, output_hook=messages.append, timeout=120, stop_on_error=False
        )
        outputs = [one for one in messages if one["msg_type"] not in ("status", "execute_input")]
        return reply["content"]["status"], [(one["msg_type"], one["content"]) for one in outputs]

    def test_a_gpu_error_still_fails_its_cell_and_is_followed_by_the_page(self):
        status, outputs = self.cell("torch.zeros(2).cuda()")
        self.assertEqual((status, [kind for kind, _ in outputs]), ("error", ["error", "display_data"]))
        (_, error), (_, shown) = outputs
        self.assertIn("Torch not compiled with CUDA", error["evalue"])
        self.assertRegex(shown["data"]["text/plain"], r"\AVerdict: library")
        self.assertRegex(shown["data"]["text/html"], r"(?s)\A<iframe .*library")

    def test_a_script_that_the_notebook_runs_gets_one_verdict(self):
        with tempfile.NamedTemporaryFile("w", suffix=".py") as script:
            print("import torch; torch.zeros(2).cuda()", file=script, flush=True)
            self.assertEqual(
                [kind for kind, _ in self.cell(f"%run {script.name}")[1]], ["error", "display_data"]
            )
        self.assertEqual(self.cell("pass"), ("ok", []))

    def test_other_errors_get_nothing(self):
        for code in ["torch.zeros(2, 3) @ torch.zeros(2, 3)", "torch.empty(2**50)", "cuda error ("]:
            with self.subTest(code=code):
                status, outputs = self.cell(code)
                self.assertEqual((status, [kind for kind, _ in outputs]), ("error", ["error"]))

    def test_the_triage_of_a_caught_exception_shows_as_its_page(self):
        status, [(kind, shown)] = self.cell(
            "try: raise torch.OutOfMemoryError('CUDA out of memory. Tried to allocate 2.00 GiB')\n"
            "except RuntimeError as error: result = gpurepro.triage(error, no_replay=True)\n"
            "result"
        )
        self.assertEqual((status, kind), ("ok", "execute_result"))
        self.assertRegex(shown["data"]["text/plain"], r"\AVerdict: memory")
        self.assertRegex(shown["data"]["text/html"], r"(?s)\A<iframe .*2\.00 GiB")
