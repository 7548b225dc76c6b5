# SPDX-License-Identifier: MIT
"""Run the RTL's vectors on the device, and replay the captures."""
import hashlib

import harness
import jobs
from machine import Machine

TIMING = "{r_first}:{r_gap}:{w_gap}:{b_delay}"
BUS_ERROR = "{direction}:{address}+{length}:{response}"


class Capture(harness.Case):
    def start_machine(self, options=""):
        self.capture_path = self.scratch / "jobs.jsonl"
        return Machine(self, f"npu-capture={self.capture_path},{options}")

    def replay_capture(self, status=0):
        return self.run_rsnpu("replay", self.capture_path, status=status)

    def check_vector(self, machine, case):
        machine.reset_system()
        machine.set_property("memory", case["profile"])
        machine.set_property("timing", ";".join(
            f"{r['address']}+{r['length']}:" + TIMING.format(**r["timing"])
            for r in case["memory"] if "timing" in r))
        machine.set_property("bus-error", ";".join(
            BUS_ERROR.format(**error) for error in case.get("bus_errors", [])))
        machine.run_job(case)
        for output in case["outputs"]:
            data = machine.read_memory(output["address"], output["length"])
            self.assertEqual(hashlib.sha256(data).hexdigest(),
                             output.get("sha256_gaps_kept", output["sha256"]),
                             case["name"])

    def test_captures_match_the_rtl_vectors(self):
        cases = [*jobs.load_vectors("sweeps").values(),
                 *jobs.load_vectors("faults").values(),
                 *jobs.load_vectors("random").values(),
                 jobs.load_vectors("models")["model_kws_sdram"]]
        machine = self.start_machine()
        for case in cases:
            self.check_vector(machine, case)
        machine.kill()

        captured = jobs.read_json_lines(self.capture_path)
        self.assertEqual(len(captured), len(cases))
        for case, line in zip(cases, captured):
            for key in "descriptors", "registers", "counters", "retired_at":
                self.assertEqual(line[key], case[key], case["name"])
            self.assertNotIn("disturbed", line)
        self.replay_capture()

    def test_replay_detects_modified_memory(self):
        machine = self.start_machine()
        machine.run_job(jobs.make_job([jobs.make_clamp()]))
        self.replay_capture()
        self.capture_path.write_text(
            self.capture_path.read_text().replace('"fill": 0', '"fill": 1', 1))
        self.replay_capture(status=1)

    def test_bus_faults_and_region_timings_replay(self):
        sram_end, flash, npu, opi = 0x30008000, 64, 0x1001B000, 0x48000000
        descriptors = [jobs.make_clamp(source=jobs.QPI, target=sram_end - 48),
                       jobs.make_clamp(source=flash),
                       jobs.make_clamp(source=sram_end - 20),
                       jobs.make_clamp(target=sram_end - 20),
                       jobs.make_clamp(target=flash),
                       jobs.make_clamp(source=npu), jobs.make_clamp(source=opi),
                       jobs.make_clamp(source=0x51000000)]
        for profile in "soc", "sdram":
            machine = self.start_machine(f"npu-memory={profile}")
            for words in descriptors:
                machine.run_job(jobs.make_job([jobs.make_clamp(), words]))
            machine.write_register("irq_state", 7)
            machine.write_register("job_base", opi)
            machine.write_register("control", 1)
            machine.step_clock()
            machine.quit()
            lines = jobs.read_json_lines(self.capture_path)
            self.assertEqual(
                [line["registers"]["fault_code"] for line in lines],
                [0, 0, 4, 5, 5, 4, 4, 4, 4])
            self.replay_capture()

    def test_inherited_staging_layout_replays(self):
        errata_cases = jobs.load_vectors("findings")
        case = errata_cases["finding_pass_limit_from_previous_layer"]
        machine = self.start_machine()
        for words in case["descriptors"] + case["descriptors"][-1:]:
            machine.run_job({**case, "descriptors": [words]})
        *_, second, third = jobs.read_json_lines(self.capture_path)
        self.assertNotEqual(second["counters"], third["counters"])
        self.assertIn("NPU-E4", second["errata"])
        self.replay_capture()

    def test_unreplayable_jobs_are_flagged(self):
        machine = self.start_machine(
            "npu-inject=abort@1:300;flush@2:300;"
            "clock-pause:400@3:300;stall:sdram:400@4:300;"
            "local-state-error@5:300")
        for _ in range(6):
            machine.run_job(jobs.make_job([jobs.make_clamp()]))
        machine.start_job(jobs.make_job([jobs.make_clamp()]))
        machine.quit()
        lines = jobs.read_json_lines(self.capture_path)
        self.assertEqual(lines[0]["abort_at"], 300)
        self.assertEqual(["disturbed" in line for line in lines],
                         [False, True, True, True, True, False, True])
        self.replay_capture()

    def test_firmware_job_replays(self):
        self.capture_path = self.scratch / "jobs.jsonl"
        self.boot_firmware(harness.BUILD /
                           "target-fw/examples/interrupt-lp.elf",
                           machine=f"npu-capture={self.capture_path}")
        line, = jobs.read_json_lines(self.capture_path)
        self.assertEqual(line["registers"]["result_code"], jobs.DONE)
        self.replay_capture()

    def test_version_1_capture_replays(self):
        self.run_rsnpu("replay", harness.DATA / "device/capture-v1.jsonl")


if __name__ == "__main__":
    harness.main()
