# SPDX-License-Identifier: MIT
"""The device's output in the log, on the monitor and over QMP."""
import ast
import struct

import harness
import jobs
from machine import BUSY, Machine, NPU

INPUT = {"address": jobs.make_clamp()[jobs.INPUT0_BASE], "length": 56,
         "hex": bytes(range(236, 256)).hex() + bytes(range(36)).hex()}
ROWS = jobs.get_contents(INPUT)[:24] + jobs.get_contents(INPUT)[32:]


def make_invalid_job():
    invalid = jobs.make_clamp()
    invalid[jobs.K_SLICE] = 1025
    return jobs.make_job(
        [jobs.make_clamp(), invalid, jobs.make_clamp()], [INPUT])


class Log(harness.Case):
    def test_faults_and_access_errors_are_logged(self):
        machine = Machine(self, "", "-d", "guest_errors")
        machine.run_job(make_invalid_job())
        machine.write_register("control", 1)
        machine.write_register("timeout_cycles", 0)
        machine.read_register("control")
        machine.run_job(jobs.make_job([jobs.make_clamp(target=64)]))
        machine.run_job(jobs.make_job([jobs.make_clamp(source=NPU)]))
        lines = [line for line in machine.read_log().splitlines()
                 if line.startswith("apb4-npu: ")]
        patterns = ["DESCRIPTOR .*descriptor 1: K_SLICE .* is 1025.*1024",
                    "CONTROL.*IRQ_STATE", "TIMEOUT_CYCLES", "CONTROL",
                    "AXI_WRITE .*descriptor 0.*flash is read-only",
                    "AXI_READ .*0x1001b000.*cannot reach registers"]
        self.assertEqual(len(lines), len(patterns), lines)
        for line, pattern in zip(lines, patterns):
            self.assertRegex(line, pattern)

    def test_erratum_warns_once_unless_disabled(self):
        case = jobs.load_vectors("findings")["finding_unaligned_store_c29"]
        for options, warnings in ("", 1), ("npu-errata=off", 0):
            machine = Machine(self, options)
            machine.run_job(case)
            machine.run_job(case)
            self.assertEqual(machine.read_log().count("NPU-E2"), warnings)

    def test_fatal_erratum_fails_the_run(self):
        image = harness.BUILD / "target-fw/examples/interrupt-lp.elf"
        self.boot_firmware(image, machine="npu-errata=fatal")
        result = self.boot_firmware(
            image, machine="npu-errata=fatal,npu-inject=abort@5", status=1)
        self.assertRegex(result.stderr, "NPU-E7.*npu-errata=fatal")
        self.assertEqual(result.stdout, "")


class Monitor(harness.Case):
    def setUp(self):
        super().setUp()
        self.machine = Machine(self, "npu-memory=ideal")

    def assert_output(self, line, *patterns):
        self.assertRegex(self.machine.execute_hmp(line), ".*".join(
            ["(?s)", *patterns]))

    def test_fault_is_shown_on_monitor_and_qmp(self):
        self.machine.run_job(make_invalid_job())
        self.assert_output(
            "info npu", "status +RESULT_VALID\n", "result +ERROR")
        self.assert_output(
            "info npu fault", "fault +DESCRIPTOR", "descriptor +1",
            "address +0x380000bc", "K_SLICE .* is 1025")
        self.assert_output("info npu counters", "retired-descriptors +1\n")
        self.assert_output("info npu descriptors", " 0 retired CLAMP +2x3x8",
                           "\n=> +1 failed", "K_SLICE .* is 1025", " 2 waiting")
        self.assert_output("npu descriptor 1", "INPUT_HW +0x00030002 +H 2, W 3",
                           "=> 15 K_SLICE")
        self.assertEqual(
            self.machine.get_property("fault")["address"], 0x380000BC)
        listed = self.machine.get_property("descriptors")
        self.assertEqual([d["state"] for d in listed],
                         ["retired", "failed", "waiting"])
        self.assertEqual([d["words"] for d in listed],
                         make_invalid_job()["descriptors"])

    def read_npy(self, arguments):
        path = self.scratch / "a tensor.npy"
        self.assert_output(f"npu save {arguments} {path}", "Saved")
        data = path.read_bytes()
        self.assertEqual(data[:8], b"\x93NUMPY\x01\x00")
        end = 10 + struct.unpack("<H", data[8:10])[0]
        header = ast.literal_eval(data[10:end].decode())
        return header["descr"], header["shape"], data[end:]

    def test_activations_are_printed_and_saved(self):
        self.machine.run_job(jobs.make_job([jobs.make_clamp()], [INPUT]))
        self.assert_output(
            "npu tensor 0 input0", "int8 2x3x8", r"\[0,0,0\] +-20  -19",
            r"\[1,0,0\] +12 ")
        self.assert_output("npu tensor 0 output 2 1",
                           r"\[0,2,0\]( +0){5} +1 +2 +3\n\(1 of 6")
        self.assertEqual(self.read_npy("0 input0"),
                         ("|i1", (1, 2, 3, 8), ROWS))

    def test_weights_and_params_are_saved(self):
        case = jobs.load_vectors("sweeps")["sweep_fc_co8_k8"]
        images = dict(jobs.get_images(case))
        words, = case["descriptors"]
        self.machine.load_job(case)
        self.assertEqual(self.read_npy("0 weights"),
                         ("|i1", (1, 8, 8), images[words[24]]))
        self.assertEqual(self.read_npy("0 params"),
                         ("<i4", (1, 8, 4), images[words[5]]))

    def test_invalid_commands_give_specific_errors(self):
        self.assert_output("npu descriptors", "Error: no job")
        job = make_invalid_job()
        job["descriptors"][2] = jobs.make_clamp(source=NPU)
        self.machine.load_job(job)
        for line, error in [
                ("npu frob", "not a subcommand"), ("npu tensor", "usage"),
                ("npu status now", "usage"), ("npu descriptor 3", "0 to 2"),
                ("npu tensor 0 weights", "it has input0, output"),
                ("npu tensor 0 output 6", "0 to 5"),
                ("npu tensor 1", "not valid"), ("npu break x", "'fault'"),
                ("npu tensor 2 input0", "no memory at 0x1001b000"),
                (f"npu save 0 output {self.scratch}", "not a regular file"),
                (f"npu save 0 output {self.scratch}/no/x", "No such file"),
                ("info npu inject abort", "is read-only")]:
            self.assert_output(line, "Error: ", error)

    def test_long_descriptor_list_is_paged(self):
        self.machine.load_job(jobs.make_job([jobs.make_clamp()] * 1000))
        self.assert_output("npu descriptors", r"\(256 of 1000")
        self.assert_output("npu descriptors 998", "998", "999", r"\(2 of 1000")

    def resume_until_stop(self):
        self.machine.execute_qmp("cont")
        self.machine.step_clock()
        self.machine.wait_for_event("STOP")

    def test_breakpoints_preserve_counters(self):
        case = jobs.load_vectors("random")["random_045_multi"]
        self.assert_output("npu break 0", "descriptor 0 retires")
        self.assert_output("npu break 2", "descriptor 0", "descriptor 2")
        self.machine.start_job(case)
        for index in 0, 2:
            self.resume_until_stop()
            self.assert_output("npu why", f"descriptor {index} retired")
            self.assertEqual(self.machine.get_counters()["active_cycles"],
                             case["retired_at"][index])
        self.assert_output("npu delete", "No NPU breakpoints")
        self.machine.execute_qmp("cont")
        self.machine.step_clock()
        self.assertEqual(self.machine.get_counters(), case["counters"])

    def test_fault_breakpoint_stops_before_the_result(self):
        self.assert_output("npu break fault", "any fault")
        self.machine.start_job(make_invalid_job())
        self.resume_until_stop()
        self.assert_output("npu why", "NPU fault: descriptor 1: K_SLICE")
        self.assertTrue(self.machine.read_register("status") & BUSY)


if __name__ == "__main__":
    harness.main()
