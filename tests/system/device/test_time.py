# SPDX-License-Identifier: MIT
"""Virtual time under real firmware, and the bounds on the device's work."""
import re
import struct
from pathlib import Path

import harness
import jobs
from machine import ABORT, BUSY, Machine

FIRMWARE = harness.BUILD / "tests/system/device/jobs.elf"
CONFIG_ADDRESS = 0x3BFFF000
ICOUNT = ("-icount", "shift=5,sleep=off")
ACCESS_CYCLES = 36
FIELD = re.compile(r"(\w+)=(\d+)")
KWS = jobs.load_vectors("models")["model_kws_sdram"]


def parse_results(text):
    return [{name: int(value) for name, value in FIELD.findall(line)}
            for line in text.splitlines()]


def get_rss_kib(machine):
    status = Path(f"/proc/{machine.process.pid}/status").read_text()
    return int(re.search(r"RssAnon:\s+(\d+)", status)[1])


class Firmware(harness.Case):
    def make_loader_args(self, case, run_count=1, print_interval=1,
                         poll=False, abort_after=0):
        """Return QEMU arguments that load `case` and jobs.c's RunConfig."""
        last = case["descriptors"][-1]
        config = struct.pack(
            "<10I", case["job_base"], len(case["descriptors"]), 1,
            case["timeout_cycles"], run_count, print_interval, poll,
            abort_after, last[jobs.OUTPUT_BASE], last[18])
        arguments = []
        for address, data in [*jobs.get_images(case), (CONFIG_ADDRESS, config)]:
            path = self.scratch / f"{address:x}.bin"
            path.write_bytes(data)
            arguments += ["-device",
                          f"loader,file={path},addr={address},force-raw=on"]
        return arguments

    def run_jobs(self, *arguments):
        return parse_results(self.boot_firmware(FIRMWARE, *arguments).stdout)

    def start_machine(self, *arguments):
        return Machine(self, "", "-kernel", FIRMWARE, "-S", *arguments)

    def test_poll_costs_500_ns(self):
        loader_args = self.make_loader_args(KWS, poll=True)
        cycles = KWS["counters"]["active_cycles"]
        max_polls = cycles // ACCESS_CYCLES + 2
        for clock in (), ICOUNT, ("-icount", "shift=0,sleep=off"):
            result, = self.run_jobs(*loader_args, *clock)
            self.assertEqual(result["cycles"], cycles)
            self.assertLessEqual(result["polls"], max_polls)
        # At 1 ns for each instruction, the polls are nearly all of the time.
        self.assertGreater(result["polls"], 0.97 * max_polls)

    def test_poll_observes_job_end_without_lag(self):
        case = jobs.load_vectors("random")["random_062_multi"]
        result, = self.run_jobs(
            *self.make_loader_args(case, poll=True), "-icount",
            "shift=0,sleep=off")
        self.assertLessEqual(result["polls"],
                             result["cycles"] // ACCESS_CYCLES + 2)

    def test_icount_and_replay_are_deterministic(self):
        log = self.scratch / "replay.bin"
        case = jobs.load_vectors("random")["random_062_multi"]
        for options in {}, {"poll": True}, {"poll": True, "abort_after": 999}:
            with self.subTest(options):
                loader_args = self.make_loader_args(
                    case, run_count=3, **options)
                first = self.run_jobs(*loader_args, *ICOUNT)
                self.assertEqual(len(first), 3)
                self.assertEqual(self.run_jobs(*loader_args, *ICOUNT), first)
                for mode in "record", "replay":
                    self.assertEqual(self.run_jobs(
                        *loader_args, "-icount",
                        f"shift=5,sleep=off,rr={mode},rrfile={log}"), first)

    def test_stop_and_migration_take_no_virtual_time(self):
        stream = self.scratch / "stream"
        for poll in False, True:
            loader_args = self.make_loader_args(KWS, poll=poll)
            source = self.start_machine(*loader_args, *ICOUNT)
            source.execute_hmp("npu break 4")
            source.execute_qmp("cont")
            source.wait_for_event("STOP")
            self.assertEqual(source.get_counters()["retired_descriptors"], 5)
            source.migrate("migrate", stream)

            destination = self.start_machine(*ICOUNT, "-incoming", "defer")
            destination.migrate("migrate-incoming", stream)
            expected = self.run_jobs(*loader_args, *ICOUNT)
            for machine in source, destination:
                machine.execute_qmp("cont")
                self.assertEqual(parse_results(machine.process.stdout.read()),
                                 expected)

    def test_reset_during_job_allows_a_correct_rerun(self):
        loader_args = self.make_loader_args(KWS)
        machine = self.start_machine(*loader_args)
        machine.execute_hmp("npu break 4")
        machine.execute_qmp("cont")
        machine.wait_for_event("STOP")
        machine.execute_hmp("npu delete")
        machine.reset_system()
        self.assertEqual(machine.get_property("status")["status"], "READY")
        machine.execute_qmp("cont")
        result, = parse_results(machine.process.stdout.read())
        self.assertEqual(result["sum"], self.run_jobs(*loader_args)[0]["sum"])

    def test_abort_ends_the_largest_layer(self):
        loader_args = self.make_loader_args(
            jobs.make_largest_layer(), poll=True, abort_after=100000)
        for clock in (), ICOUNT:
            result, = self.run_jobs(*loader_args, *clock)
            self.assertEqual(result["result"], jobs.ABORTED)

    def test_100000_jobs_leak_no_memory(self):
        loader_args = self.make_loader_args(
            jobs.make_job([jobs.make_clamp()]), run_count=110000,
            print_interval=10000)
        machine = self.start_machine(*loader_args, *ICOUNT, "-no-shutdown")
        machine.execute_qmp("cont")
        machine.process.stdout.readline()
        before = get_rss_kib(machine)
        machine.wait_for_event("STOP")
        self.assertEqual(machine.get_property("status")["jobs-started"], 110000)
        self.assertLess(get_rss_kib(machine) - before, 512)


class BoundedWork(harness.Case):
    """QEMU responds only between timers, so each must run a bounded slice."""

    def check_slices(self, case, counter, limit):
        machine = Machine(self, "npu-memory=ideal")
        machine.start_job(case)
        before = get_rss_kib(machine)
        count = 0
        for _ in range(4):
            machine.execute_qtest("clock_step")
            previous, count = count, machine.get_counters()[counter]
            self.assertLess(count - previous, limit)
        self.assertGreater(count, 0)
        self.assertLess(get_rss_kib(machine) - before, 4096)
        self.assertTrue(machine.read_register("status") & BUSY)
        machine.write_register("control", ABORT)
        machine.step_clock(10000)
        self.assertEqual(machine.read_register("result_code"), jobs.ABORTED)

    def test_largest_layer_runs_in_slices(self):
        self.check_slices(jobs.make_largest_layer(), "useful_macs", 10**8)

    def test_longest_job_runs_in_slices(self):
        self.check_slices(jobs.make_longest_job(), "retired_descriptors", 20000)


if __name__ == "__main__":
    harness.main()
