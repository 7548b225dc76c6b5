# SPDX-License-Identifier: MIT
"""The timeline file and QEMU's trace events."""
import json
import resource
import signal

import harness
import jobs
from machine import Machine

DEMO = harness.BUILD / "target-fw/examples/interrupt-lp.elf"


class Timeline(harness.Case):
    def setUp(self):
        super().setUp()
        self.timeline_path = self.scratch / "timeline.json"
        self.case = jobs.load_vectors("random")["random_028_multi"]

    def start_machine(self, options=""):
        return Machine(self, f"npu-memory={self.case['profile']},"
                       f"npu-timeline={self.timeline_path},{options}")

    def read_events(self, category):
        events = json.loads(self.timeline_path.read_text())["traceEvents"]
        return [event for event in events if event.get("cat") == category]

    def sum_durations(self, category):
        """Sum the spans of `category`, and assert that none overlap."""
        spans = self.read_events(category)
        for before, after in zip(spans, spans[1:]):
            self.assertLessEqual(before["ts"] + before["dur"], after["ts"])
        return sum(span["dur"] for span in spans)

    def test_span_cycles_match_the_rtl(self):
        self.case = jobs.load_vectors("models")["model_kws_sram"]
        machine = self.start_machine("npu-timeline-bursts=on")
        machine.run_job(self.case)
        machine.quit()

        counters = self.case["counters"]
        job, = self.read_events("job")
        self.assertEqual({name: job["args"][name] for name in counters},
                         counters)
        self.assertEqual(self.sum_durations("phase"), counters["active_cycles"])
        origin = self.read_events("phase")[0]["ts"]
        self.assertEqual([span["ts"] + span["dur"] - origin
                          for span in self.read_events("descriptor")],
                         self.case["retired_at"])
        self.assertGreater(
            self.sum_durations("burst"), counters["dma_stall_cycles"])
        self.assertEqual(sum(burst["args"]["bytes"]
                             for burst in self.read_events("burst")
                             if burst["name"] == "read"),
                         counters["dma_read_bytes"])

    def test_phases_sum_to_active_cycles_with_injections(self):
        for events, expected_event in [("abort@9000", "abort"),
                                       ("clock-pause:500@9000", "paused"),
                                       ("flush:5@9000", "recovered"),
                                       ("local-state-error@9000", "fault"),
                                       ("stall:sdram@9000", "fault")]:
            with self.subTest(events):
                machine = self.start_machine(f"npu-inject={events}")
                machine.run_job(self.case)
                machine.quit()
                job, = self.read_events("job")
                self.assertEqual(self.sum_durations("phase"),
                                 job["args"]["active_cycles"])
                self.assertIn(
                    expected_event,
                    [e["name"] for e in self.read_events("lifecycle")])
                self.assertEqual(self.read_events("burst"), [])

    def test_layer_names_are_sanitized(self):
        names = self.scratch / "names"
        names.write_bytes(b'@0x37ffff80\nunused\n"a"\\ \xc3\xa9\x1b\xff\n\n')
        machine = self.start_machine(f"npu-layer-names={names}")
        machine.run_job(jobs.make_job([jobs.make_clamp()] * 3))
        self.assertEqual(
            [span["name"] for span in self.read_events("descriptor")],
            ['"a"\\ \u00e9?\ufffd', "CLAMP", "CLAMP"])

    def test_file_is_valid_after_sigkill(self):
        machine = self.start_machine()
        machine.run_job(self.case)
        machine.start_job(self.case)
        machine.step_clock(100000)
        machine.execute_qmp("stop")
        machine.kill()
        self.assertEqual(
            [job["args"]["result"] for job in self.read_events("job")],
            ["DONE", "NONE"])

    def test_failed_firmware_records_fault_and_irq(self):
        self.boot_firmware(DEMO,
                           status=1,
                           machine=f"npu-timeline={self.timeline_path},"
                           "npu-inject=local-state-error@5000")
        job, = self.read_events("job")
        irq, = self.read_events("irq")
        self.assertEqual(job["args"]["fault"], "LOCAL_STATE")
        self.assertEqual(irq["ts"], job["ts"] + job["dur"])

    def test_write_error_fails_the_run(self):
        def limit_file_size():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

        for option in "npu-capture", "npu-timeline":
            result = self.boot_firmware(
                DEMO, machine=f"{option}={self.timeline_path}", status=1,
                preexec_fn=limit_file_size)
            self.assertIn(f"cannot write '{self.timeline_path}'", result.stderr)
        self.assertEqual(self.read_events("job"), [])

    def test_invalid_path_is_rejected(self):
        for option in "npu-capture", "npu-timeline", "npu-layer-names":
            result = self.boot_firmware(
                DEMO, machine=f"{option}={self.scratch}/no/file", status=1)
            self.assertRegex(result.stderr, f"{option}: .*/no/file")

    def test_trace_events_are_in_order(self):
        log = self.boot_firmware(DEMO, "-trace", "apb4_npu_*").stderr
        self.assertRegex(log, "(?s)" + ".*apb4_npu_".join([
            "read .*IP_ID value 0x4e505531", "start", "write [^\n]*CONTROL",
            "descriptor", "retire", "end [^\n]*DONE", "irq [^\n]*level 1",
            "irq [^\n]*level 0"]))


if __name__ == "__main__":
    harness.main()
