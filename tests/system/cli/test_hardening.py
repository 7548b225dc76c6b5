# SPDX-License-Identifier: MIT
"""Every command under a full disk, a bad path, a closed pipe and Ctrl-C."""
import json
import os
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import harness
from cli_support import (DIGITS, DIGIT_RESULTS, DIGIT_SAMPLES, UNBOUNDED_RUN,
                         ZOO, CliCase)

RUN = ["run", DIGITS, "--backend", "engine", "--input", DIGIT_SAMPLES]
REGCMD = ["regcmd", "--shape", "4x32x32"]
COMPILE = ["compile", DIGITS, "-o"]
# Commands that write one file, whose path follows.
WRITER_COMMANDS = [[*RUN, "--output"], [*RUN, "--report"],
                   [*RUN, "--save-tensors"],
                   [*REGCMD, "--output"]]
FILE_SIZE_LIMIT = 300
SPECIAL_CHARACTER_NAME = "".join(map(chr, range(1, 32))) + "\x7f\x9b\"\\%s\xe9"


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE,
                       (FILE_SIZE_LIMIT, FILE_SIZE_LIMIT))


def wait_until(condition):
    deadline = time.monotonic() + harness.TIMEOUT
    while not condition():
        assert time.monotonic() < deadline, "timed out waiting for condition"
        time.sleep(0.005)


def read_state_and_parent(pid):
    try:
        status = Path(f"/proc/{pid}/stat").read_bytes()
    except (FileNotFoundError, ProcessLookupError):
        return None, None
    state, parent = status.rpartition(b")")[2].split()[:2]
    return state.decode(), int(parent)


def list_children(process):
    return [int(pid) for pid in os.listdir("/proc")
            if pid.isdigit() and read_state_and_parent(pid)[1] == process.pid]


def is_running(pid):
    return read_state_and_parent(pid)[0] not in (None, "Z")


def restore_default_signal_handlers():
    """Background jobs ignore SIGINT and nohup SIGHUP, and so would rsnpu."""
    for signal_number in signal.SIGINT, signal.SIGHUP:
        signal.signal(signal_number, signal.SIG_DFL)


class HardeningCase(CliCase):
    def snapshot_files(self):
        return {path: path.is_file() and path.read_bytes()
                for path in self.scratch.rglob("*")}

    def start_rsnpu(self, *args, stdout=subprocess.DEVNULL):
        process = subprocess.Popen(
            [harness.RSNPU, *map(str, args)], stdin=subprocess.DEVNULL,
            stdout=stdout, stderr=subprocess.PIPE, text=True,
            preexec_fn=restore_default_signal_handlers)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def assert_exits(self, process, status, message):
        text = process.communicate(timeout=harness.TIMEOUT)[1]
        self.assertEqual(process.returncode, status, f"{process.args} {text}")
        self.assertIn(message, text)

    def interrupt_process(self, process, signal_number=signal.SIGINT):
        process.send_signal(signal_number)
        self.assert_exits(process, -signal_number, "rsnpu: interrupted")

    def has_partial_output(self):
        return any(path.stat().st_size for path in self.scratch.glob(".rsnpu*"))


class HostFiles(HardeningCase):
    def test_full_disk_keeps_the_old_file(self):
        old = self.write_file("old", "original")
        for args in WRITER_COMMANDS:
            for path in old, self.scratch / "new":
                self.assertIn(f"cannot write {path}", self.run_rsnpu(
                    *args, path, status=2, preexec_fn=limit_file_size).stderr)
                self.assertEqual(self.snapshot_files(), {old: b"original"})
            self.assertIn("No space left",
                          self.run_rsnpu(*args, "/dev/full", status=2).stderr)
        self.assert_rejected([*RUN, "--json"], "TMPDIR",
                             preexec_fn=limit_file_size)

    def test_full_disk_keeps_the_old_package(self):
        package = self.scratch / "package"
        self.run_rsnpu("compile", ZOO / "no_bias/model.tflite", "-o", package)
        before = self.snapshot_files()
        for path in package, self.scratch / "new":
            self.assert_rejected([*COMPILE, path], "too large",
                                 preexec_fn=limit_file_size)
            self.assertEqual(self.snapshot_files(), before)

    def test_unwritable_path_is_rejected(self):
        file = self.write_file("file", "original")
        for args in *WRITER_COMMANDS, COMPILE:
            for path in file / "below", "/proc/out":
                self.assert_rejected([*args, path], path)
        for args in WRITER_COMMANDS:
            self.assert_rejected([*args, self.scratch], "Is a directory")
        self.assertEqual(self.snapshot_files(), {file: b"original"})

    def test_invalid_last_sample_leaves_no_output(self):
        invalid = self.write_file("bad.png", "not an image")
        for jobs in 1, 3:
            completed = self.run_rsnpu(*RUN,
                                       invalid,
                                       "--json",
                                       "--jobs",
                                       jobs,
                                       "--output",
                                       self.scratch / "out",
                                       status=2)
            self.assertEqual((completed.stdout, list(self.snapshot_files())),
                             ("", [invalid]))

    def test_output_preserves_symlink_and_mode(self):
        target = self.write_file("target", "old")
        target.chmod(0o640)
        link = self.scratch / "link"
        link.symlink_to("target")
        self.run_rsnpu(*RUN, "--output", link)
        self.assertTrue(link.is_symlink())
        self.assertEqual(target.read_bytes(), DIGIT_RESULTS.read_bytes())
        self.assertEqual(target.stat().st_mode & 0o777, 0o640)


class HostCommands(HardeningCase):
    def require_all_commands(self, examples):
        """Assert that `examples` covers every command, and return it."""
        listed = re.findall(r"^  (\w+)  ",
                            self.run_rsnpu("--help").stdout, re.M)
        self.assertEqual({args[0] for args in examples}, set(listed))
        return examples

    def build_valid_commands(self, name="plain"):
        """Return valid command lines that use `name` for files and jobs."""
        package = self.scratch / name
        self.run_rsnpu(*COMPILE, package)
        with open(harness.DATA / "rtl-vectors/sweeps.jsonl") as vectors:
            job = {**json.loads(vectors.readline()), "name": name}
        return self.require_all_commands([
            [*RUN, self.write_file(name + ".bin", DIGIT_SAMPLES.read_bytes())],
            ["check", package, "--backend", "engine"], [*COMPILE, package],
            ["inspect", package], REGCMD,
            ["replay", self.write_file("vector.jsonl", json.dumps(job))]])

    def test_json_parses_and_has_a_version(self):
        for args in self.build_valid_commands(SPECIAL_CHARACTER_NAME):
            self.assertEqual(self.run_json(*args)["version"], 1, args)

    def test_control_characters_are_not_printed(self):
        missing = f"/proc/{SPECIAL_CHARACTER_NAME}\udcff"
        failures = self.require_all_commands([
            [*RUN, missing], [*RUN, "-o", missing], ["run", missing],
            ["check", DIGITS, "--tensors", missing], [*COMPILE, missing],
            ["inspect", missing], ["regcmd", missing], ["replay", missing]])
        successes = self.build_valid_commands(SPECIAL_CHARACTER_NAME)
        for status, examples in (0, successes), (2, failures):
            for args in examples:
                completed = self.run_rsnpu(*args, status=status)
                text = (completed.stdout + completed.stderr).replace("\n", "")
                self.assertTrue(text.isprintable(), repr(text))

    def test_stdout_write_error_is_reported(self):
        examples = [
            *self.build_valid_commands(), [*RUN, "--json"], ["run", "--help"],
            [*RUN, "--output", "-"],
            ["run", DIGITS, "--backend", "engine", *UNBOUNDED_RUN, "--all"]]
        closed, pipe = os.pipe()
        os.close(closed)
        self.addCleanup(os.close, pipe)
        with open("/dev/full", "w") as full:
            for args in examples:
                for stdout in pipe, full:
                    self.assert_exits(self.start_rsnpu(*args, stdout=stdout), 2,
                                      "cannot write standard output")

    def test_sigint_while_reading_leaves_no_output(self):
        fifo, out = self.scratch / "fifo", self.scratch / "out"
        os.mkfifo(fifo)
        for args in self.require_all_commands([
                [*RUN[:-1], fifo, "-o", out], ["check", *RUN[1:-1], fifo],
                ["compile", fifo, "-o", out], ["inspect", fifo],
                ["regcmd", fifo], ["replay", fifo]]):
            process = self.start_rsnpu(*args)
            with open(fifo, "wb"):
                self.interrupt_process(process)
            self.assertEqual(list(self.snapshot_files()), [fifo])

    def test_signal_while_writing_keeps_the_old_file(self):
        old = self.write_file("old", "original")
        for signal_number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            process = self.start_rsnpu(*RUN[:4], *UNBOUNDED_RUN, "--output",
                                       old, "--report", self.scratch / "new")
            wait_until(self.has_partial_output)
            self.interrupt_process(process, signal_number)
            self.assertEqual(self.snapshot_files(), {old: b"original"})


class QemuChildren(HardeningCase):
    def start_machines(self, count, *args):
        process = self.start_rsnpu(*args, DIGITS, *UNBOUNDED_RUN)
        wait_until(lambda: len(list_children(process)) == count)
        return process, list_children(process)

    def assert_cleaned_up(self, qemu_pids):
        self.assertEqual([pid for pid in qemu_pids if is_running(pid)], [])
        self.assertEqual(self.snapshot_files(), {})

    def test_sigint_terminates_qemu(self):
        for count, args in (
                (1, ["check"]),
                (1, ["run", "--trace", self.scratch / "trace"]),
                (2, ["check", "--jobs", 2]),
                (2, ["run", "--jobs", 2, "--output", self.scratch / "out"])):
            process, qemu_pids = self.start_machines(count, *args)
            self.interrupt_process(process)
            self.assert_cleaned_up(qemu_pids)

    def test_code_buffer_is_below_256_mib(self):
        _, (qemu_pid,) = self.start_machines(1, "run", "-o", self.scratch / "o")
        wait_until(self.has_partial_output)
        spans = re.findall(r"^(\w+)-(\w+) ..x",
                           Path(f"/proc/{qemu_pid}/maps").read_text(), re.M)
        self.assertLess(max(int(end, 16) - int(start, 16)
                            for start, end in spans), 256 << 20)

    def test_qemu_exits_when_rsnpu_is_killed(self):
        process, qemu_pids = self.start_machines(2, "run", "--jobs", 2)
        process.kill()
        wait_until(lambda: not any(map(is_running, qemu_pids)))
        process.communicate()

    def test_killed_qemu_fails_the_run(self):
        process, qemu_pids = self.start_machines(2, "run", "--jobs", 2,
                                                 "--output", self.scratch / "o")
        os.kill(qemu_pids[1], signal.SIGKILL)
        self.assert_exits(process, 1, "QEMU was killed by signal 9")
        self.assert_cleaned_up(qemu_pids)

    def test_trace_write_error_is_reported(self):
        completed = self.run_rsnpu("run",
                                   DIGITS,
                                   "--random",
                                   2,
                                   "--trace",
                                   "/dev/full",
                                   "--output",
                                   self.scratch / "out",
                                   status=2)
        self.assertIn("cannot write /dev/full: No space left", completed.stderr)
        self.assertEqual(self.snapshot_files(), {})

    def test_failed_run_keeps_its_trace(self):
        trace = self.scratch / "trace"
        completed = self.run_rsnpu(
            "run", harness.DATA / "models/erratum1_two_averages"
            "/model.tflite", "--random", 2, "--no-workarounds",
            "--errata", "fatal", "--trace", trace, "--output",
            self.scratch / "out", status=1)
        self.assertIn("NPU-E1", completed.stderr)
        self.assertEqual(list(self.snapshot_files()), [trace])
        self.assertTrue(json.loads(trace.read_text())["traceEvents"])


harness.main()
