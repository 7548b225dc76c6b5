# SPDX-License-Identifier: MIT
"""Paths, command execution and TAP output for every test script."""
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("RSNPU_BUILD_DIR", SOURCE / "build"))
DATA = SOURCE / "tests/data"
RSNPU = BUILD / "bin/rsnpu"
QEMU = BUILD / "bin/qemu-system-riscv32"
TIMEOUT = 240


def get_third_party_path(relative_path):
    """Skip without RSNPU_TEST_DATA; with it, a missing file is a failure."""
    root = os.environ.get("RSNPU_TEST_DATA")
    if not root:
        raise unittest.SkipTest(f"no RSNPU_TEST_DATA for {relative_path}")
    path = Path(root, "third-party", relative_path)
    assert path.exists(), f"RSNPU_TEST_DATA is set, but {path} is missing"
    return path


class Case(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="rsnpu-test-")
        self.addCleanup(scratch.cleanup)
        self.scratch = Path(scratch.name)

    def run_command(self, *arguments, status=0, **options):
        """Run a command and require its exit status, unless that is None."""
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        options.setdefault("timeout", TIMEOUT)
        result = subprocess.run([str(argument) for argument in arguments],
                                text=True,
                                errors="replace",
                                capture_output=True,
                                **options)
        if status is not None:
            self.assertEqual(result.returncode, status,
                             f"{result.args}\n{result.stdout}{result.stderr}")
        return result

    def run_rsnpu(self, *arguments, **options):
        return self.run_command(RSNPU, *arguments, **options)

    def boot_firmware(self, image, *arguments, machine="", **options):
        """Run `image` until it exits. `machine` holds further -M options."""
        board = ",".join(filter(None, ["retrosoc-mini", machine]))
        return self.run_command(QEMU, "-M", board, "-nographic", "-kernel",
                                image, *arguments, **options)


def flatten_suite(suite):
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from flatten_suite(test)
        else:
            yield test


def main():
    """Run the script's tests whose names contain any of its arguments."""
    suite = unittest.defaultTestLoader.loadTestsFromName("__main__")
    tests = [test for test in flatten_suite(suite)
             if any(pattern in test.id() for pattern in sys.argv[1:] or [""])]
    print(f"1..{len(tests)}")
    failed = not tests
    for number, test in enumerate(tests, 1):
        result = unittest.TestSuite([test]).run(unittest.TestResult())
        problems = result.failures + result.errors
        failed |= bool(problems)
        for failed_test, trace in problems:
            print(failed_test, trace, sep="\n", file=sys.stderr)
        name = test.id().removeprefix("__main__.")
        if result.skipped and not problems:
            name += f" # SKIP {result.skipped[0][1]}"
        print("not ok" if problems else "ok", number, name, flush=True)
    sys.exit(failed)
