"""The package's functions give what the executable gives."""

import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from html.parser import HTMLParser
from pathlib import Path
from unittest import mock

import gpurepro

LOG = Path(__file__).parents[2] / "examples/tensorflow-scratch.log"
EXECUTABLE = Path(sys.prefix, "bin/gpurepro")
SCENARIO = """
schema = 1
name = "small"
[[op]]
kind = "gemm"
m = 8
n = 8
k = 8
"""


def printed(*arguments):
    return subprocess.run([EXECUTABLE, *arguments], capture_output=True, text=True).stdout


def tags_of(markup):
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda name, attributes: tags.append((name, dict(attributes)))
    parser.feed(markup)
    return tags


class InAnEmptyFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)


class Triage(InAnEmptyFolder):
    def test_a_result_is_the_json_and_prints_as_the_text(self):
        result = gpurepro.triage(LOG, no_replay=True)
        self.assertEqual(result["verdict"]["layer"], "framework")
        self.assertEqual(result, json.loads(printed("triage", LOG, "--no-replay", "--json")))
        self.assertEqual(f"{result}\n", printed("triage", LOG, "--no-replay"))
        self.assertEqual(json.loads(json.dumps(result)), result)
        self.assertEqual(str(pickle.loads(pickle.dumps(result))), str(result))
        self.assertEqual(os.listdir(), [])

    def test_a_path_its_text_and_its_bytes_give_one_failure(self):
        expected = gpurepro.triage(LOG, no_replay=True)["failure"]
        names = ["-x.log", "-", "run 2: second try"]
        for name in names:
            Path(name).write_bytes(LOG.read_bytes())
        for log in [*names, LOG.read_text(), LOG.read_text().encode("utf-16"), LOG.read_text() + "\0\udcff"]:
            with self.subTest(log=log[:20]):
                self.assertEqual(gpurepro.triage(log, no_replay=True)["failure"], expected)

    def test_one_line_is_text_too(self):
        result = gpurepro.triage("CUDA out of memory. Tried to allocate 2.00 GiB", no_replay=True)
        self.assertEqual(result["verdict"]["layer"], "memory")

    def test_a_mistyped_path_is_an_error_that_names_it(self):
        os.mkdir("runs")
        for path in ["job.log", "logs", "my logs/job.log", Path("a: b"), "runs/try 2", "job.log\n"]:
            with self.subTest(path=path), self.assertRaisesRegex(gpurepro.Error, str(path).strip()):
                gpurepro.triage(path)

    def test_a_gpu_error_that_a_later_one_hides_is_still_read(self):
        try:
            try:
                raise RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB")
            except RuntimeError:
                raise ValueError("no batch size works") from None
        except ValueError as error:
            self.assertEqual(gpurepro.triage(error, no_replay=True)["verdict"]["layer"], "memory")
            self.assertTrue(error.__suppress_context__)

    def test_an_unknown_keyword_is_an_error_that_names_its_option(self):
        with self.assertRaisesRegex(gpurepro.Error, "--no-such"):
            gpurepro.triage(LOG, no_such=True)

    def test_several_logs_are_listed(self):
        result = gpurepro.triage("CUDA out of memory. Tried to allocate 2.00 GiB", LOG, no_replay=True)
        self.assertCountEqual([log["verdict"]["layer"] for log in result["logs"]], ["memory", "framework"])

    def test_the_page_reaches_a_notebook_inside_a_frame_that_runs_no_script(self):
        result = gpurepro.triage(
            'RuntimeError: CUDA error: "></iframe><script>alert(1)</script>', no_replay=True
        )
        [(name, attributes)] = tags_of(result._repr_html_())
        self.assertEqual((name, attributes["srcdoc"]), ("iframe", result.html))
        self.assertNotIn("allow-scripts", attributes["sandbox"])
        self.assertIn("<style>", result.html)


class OnAFakeGpu(InAnEmptyFolder):
    def setUp(self):
        super().setUp()
        Path("small.toml").write_text(SCENARIO)

    def test_a_fault_is_a_result_and_saved_runs_compare(self):
        before = gpurepro.run("small.toml", save=Path("before.json"), html="before.html")
        with mock.patch.dict(os.environ, GPUREPRO_FAKE="[plant];fault=wrong_element"):
            after = gpurepro.run("small.toml", save="after.json", seed=1, op=None, force=False)
        self.assertEqual((before.exit_code, after.exit_code), (0, 1))
        self.assertEqual(json.loads(Path("before.json").read_text()), before)
        self.assertEqual(Path("before.html").read_text(), before.html)
        self.assertEqual(gpurepro.compare("before.json", "after.json").exit_code, 1)

    def test_an_earlier_result_never_stands_for_one_that_was_not_written(self):
        files = {"save": "kept.json", "html": "kept.html"}
        for _ in range(2):
            self.assertEqual(gpurepro.run("small.toml", **files).exit_code, 0)
        with self.assertRaisesRegex(gpurepro.Error, "no result"):
            gpurepro.run("small.toml", help=True, **files)

    def test_a_process_that_cannot_learn_an_exit_code_is_told_so(self):
        self.addCleanup(signal.signal, signal.SIGCHLD, signal.signal(signal.SIGCHLD, signal.SIG_IGN))
        with self.assertRaisesRegex(gpurepro.Error, "SIGCHLD"):
            gpurepro.run("small.toml")
        self.assertEqual(gpurepro.triage(LOG, no_replay=True)["verdict"]["layer"], "framework")

    def test_a_list_gives_an_option_for_each_item(self):
        shutil.copytree(Path(gpurepro.__file__).parents[1] / "nvidia/cudnn/lib", "new")
        result = gpurepro.compare("small.toml", stack=[sys.executable, Path("new")])
        for library in ["/nvidia/cudnn/lib/libcublas.so", "/new/libcublas.so"]:
            self.assertIn(library, json.dumps(result))

    def test_with_no_gpu_doctor_has_not_tested(self):
        with mock.patch.dict(os.environ, GPUREPRO_FAKE="gpus=0"):
            result = gpurepro.doctor()
        self.assertEqual((result["status"], result.exit_code), ("not_tested", 3))


class WhoseLibraries(InAnEmptyFolder):
    def setUp(self):
        super().setUp()
        self.other = Path("other").absolute()
        site = self.other / "lib/python3.12/site-packages"
        site.mkdir(parents=True)
        (site / "nvidia").symlink_to(Path(gpurepro.__file__).parents[1] / "nvidia")
        (self.other / "pyvenv.cfg").touch()
        self.enterContext(mock.patch.dict(os.environ, GPUREPRO_FAKE="gpus=0"))

    def stack_of(self, *command, **variables):
        done = subprocess.run([*command, "doctor", "--json"], capture_output=True, env=os.environ | variables)
        stacks = json.loads(done.stdout)["stacks"]
        return stacks[0]["stack"] if stacks else None

    def test_the_executable_tests_its_own_environment_though_that_is_not_active(self):
        self.assertEqual(self.stack_of(EXECUTABLE), sys.prefix)
        self.assertEqual(self.stack_of(EXECUTABLE, VIRTUAL_ENV=str(self.other)), sys.prefix)

    def test_a_tool_on_the_path_prefers_the_active_environment(self):
        Path("gpurepro").symlink_to(EXECUTABLE)
        self.assertEqual(self.stack_of("gpurepro", PATH=os.getcwd()), sys.prefix)
        self.assertEqual(
            self.stack_of("gpurepro", PATH=os.getcwd(), VIRTUAL_ENV=str(self.other)), str(self.other)
        )

    def test_the_package_tests_its_own_python_whatever_is_active(self):
        with mock.patch.dict(os.environ, VIRTUAL_ENV=str(self.other), PATH=str(EXECUTABLE.parent)):
            self.assertEqual(gpurepro.doctor()["stacks"][0]["stack"], sys.prefix)
            self.assertEqual(self.stack_of(sys.executable, "-m", "gpurepro"), sys.prefix)
