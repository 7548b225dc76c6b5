# SPDX-License-Identifier: MIT
"""Each rule of the checking plugin reports its violation, and no other."""
import re

from harness import BUILD, Case, main

PLUGIN = BUILD / "libexec/rsnpu/librsnpu-sanitize.so"
IMAGES = BUILD / "tests/system/plugin"
SCRIPT_ADDRESSES = {"lp": 0x38800000, "hp": 0x38801000}
REPORT = re.compile(
    r"npu-sanitize: (?P<rule>[a-z-]+): .+\n"
    r"  hart: +(?P<hart>[LH]P), pc 0x[0-9a-f]{8} \((?P<symbol>.+)\)\n"
    r"  address: 0x[0-9a-f]{8}, (?P<operand>.+) \(job 7\)\n"
    r"  fix: .+\n")

PREPARE = "write_descriptors write_input flush_cache fence_all"
RUN = "start_job wait_until_idle clear_irq"
COLLECT = "invalidate_cache fence_all read_output"
OUTPUT = "in the output of descriptor 1"
INPUT = "in input 0 of descriptor 0"
DESCRIPTOR = "in the words of descriptor 0"


class PluginCase(Case):
    hart = "hp"

    def load_script(self, hart, steps):
        script = self.scratch / hart
        script.write_text(steps + " ")
        return "-device", f"loader,file={script},addr={SCRIPT_ADDRESSES[hart]}"

    def run_steps(self, steps, options="", icount=True, hp_steps="",
                  **expected):
        hp_arguments = hp_steps and (*self.load_script("hp", hp_steps),
                                     "-M", f"hp-image={IMAGES}/steps-hp.elf")
        return self.boot_firmware(
            IMAGES / f"steps-{self.hart}.elf",
            *self.load_script(self.hart, steps), *hp_arguments,
            "-plugin", f"{PLUGIN}{options}",
            *["-icount", "shift=0"] * icount,
            machine=f"boot-hart={self.hart}", **expected)

    def assert_reports(self, steps, *reports, **options):
        """Run `steps`. Each of `reports` is (rule, function, operand)."""
        text = self.run_steps(steps, **options).stderr
        self.assertEqual(REPORT.sub("", text), "")
        self.assertEqual(
            [match.group("hart", "rule", "symbol", "operand")
             for match in REPORT.finditer(text)],
            [(self.hart.upper(), *report) for report in reports])


class BothHarts:
    def test_correct_firmware_gives_no_report(self):
        second_run = f"write_input clean_cache fence_all {RUN} {COLLECT}"
        for icount in True, False:
            self.assert_reports(
                f"{PREPARE} {RUN} {COLLECT} {second_run}", icount=icount)

    def test_input_may_be_read_during_the_job(self):
        self.assert_reports(
            f"{PREPARE} start_job read_input wait_until_idle {COLLECT}")

    def test_interrupt_ends_the_job(self):
        self.assert_reports(f"enable_irq {PREPARE} start_job wait_for_irq "
                            f"{COLLECT} write_input")

    def test_abort_ends_the_job(self):
        self.assert_reports(
            f"{PREPARE} start_job expire_wait abort_job write_input")

    def test_missing_fence_before_start_is_reported(self):
        for late_steps in ("write_input flush_cache",
                           "write_input flush_cache fence_instructions"):
            self.assert_reports(f"{PREPARE} {late_steps} {RUN}",
                                ("fence-before-start", "start_job", INPUT))

    def test_missing_fence_after_end_is_reported(self):
        self.assert_reports(f"{PREPARE} start_job fence_all wait_until_idle "
                            "invalidate_cache read_output",
                            ("fence-after-end", "read_output", OUTPUT))

    def test_fence_of_wrong_access_type_is_reported(self):
        steps = ("write_descriptors write_input flush_cache fence_{} start_job "
                 "wait_until_idle invalidate_cache fence_{} read_output")
        self.assert_reports(steps.format("stores", "loads"))
        self.assert_reports(steps.format("loads", "stores"),
                            ("fence-before-start", "start_job", DESCRIPTOR),
                            ("fence-after-end", "read_output", OUTPUT))

    def test_live_write_is_reported(self):
        for step, operand in (
                ("write_input", INPUT), ("write_output", OUTPUT),
                ("write_weights", "in the weights of descriptor 0"),
                ("rewrite_descriptor", "in the words of descriptor 1")):
            self.assert_reports(f"{PREPARE} start_job {step} wait_until_idle",
                                ("live-write", step, operand))

    def test_timeout_does_not_end_the_job(self):
        self.assert_reports(f"{PREPARE} start_job expire_wait write_input",
                            ("live-write", "write_input", INPUT))

    def test_delay_does_not_end_the_job(self):
        self.assert_reports(f"{PREPARE} start_job run_delay_loop {COLLECT}",
                            ("early-read", "read_output", OUTPUT))


class Lp(BothHarts, PluginCase):
    hart = "lp"

    def test_cache_rules_do_not_apply(self):
        self.assert_reports(
            "write_descriptors write_input write_output fence_all start_job "
            "write_adjacent_byte wait_until_idle fence_all read_output")

    def test_rejected_start_acquires_no_buffers(self):
        self.assert_reports(f"{PREPARE} start_job wait_until_idle fence_all "
                            "start_job write_input")

    def test_hp_stop_invalidates_its_cache(self):
        self.assert_reports(f"run_and_stop_hp {PREPARE} {RUN} {COLLECT}",
                            hp_steps="write_input write_output")

    def test_hp_stop_does_not_clean_its_cache(self):
        result = self.run_steps(
            f"run_and_stop_hp write_descriptors fence_all {RUN}",
            hp_steps="write_input")
        self.assertEqual(REPORT.findall(result.stderr),
                         [("missing-clean", "HP", "write_input", INPUT)])

    def test_start_by_non_owner_is_reported(self):
        self.assert_reports(f"set_owner_to_hp {PREPARE} start_job",
                            ("not-owner", "start_job", DESCRIPTOR))


class Hp(BothHarts, PluginCase):
    def test_missing_clean_is_reported(self):
        for step, operand in (
                ("write_input", INPUT),
                ("write_weights", "in the weights of descriptor 0"),
                ("write_params", "in the parameters of descriptor 0"),
                ("rewrite_descriptor", "in the words of descriptor 1")):
            self.assert_reports(f"{PREPARE} {step} fence_all {RUN}",
                                ("missing-clean", step, operand))

    def test_discarded_write_is_reported(self):
        self.assert_reports(
            f"{PREPARE} write_input invalidate_cache fence_all {RUN}",
            ("discarded-write", "invalidate_cache", INPUT))

    def test_dirty_output_is_reported(self):
        for step in "write_output", "write_adjacent_byte":
            self.assert_reports(f"{PREPARE} {step} fence_all {RUN}",
                                ("dirty-output", step, OUTPUT))

    def test_stale_output_is_reported(self):
        for steps in ("start_job wait_until_idle",
                      "start_job wait_until_idle clean_cache",
                      "start_job invalidate_cache wait_until_idle"):
            self.assert_reports(f"{PREPARE} {steps} fence_all read_output",
                                ("stale-output", "read_output", OUTPUT))

    def test_fence_must_follow_the_invalidation(self):
        self.assert_reports(
            f"{PREPARE} {RUN} fence_all invalidate_cache read_output",
            ("fence-after-end", "read_output", OUTPUT))

    def test_shared_line_is_reported(self):
        self.assert_reports(
            f"{PREPARE} start_job write_adjacent_byte wait_until_idle",
            ("shared-line", "write_adjacent_byte",
             "beside the output of descriptor 1"))

    def test_virtual_addresses_are_translated(self):
        self.assert_reports(
            f"enable_paging {PREPARE} {RUN} {COLLECT} write_input fence_all "
            f"{RUN}",
            ("missing-clean", "write_input", INPUT))

    def test_repeated_violation_is_reported_once(self):
        violation = f"write_input fence_all {RUN}"
        self.assert_reports(f"{PREPARE} {violation} {violation} {violation}",
                            ("missing-clean", "write_input", INPUT))

    def test_fatal_fails_the_run(self):
        self.run_steps(f"{PREPARE} {RUN} {COLLECT}", ",fatal=on")
        result = self.run_steps(
            f"{PREPARE} write_input fence_all {RUN}", ",fatal=on", status=1)
        self.assertIn("missing-clean", result.stderr)

    def test_invalid_argument_is_rejected(self):
        for argument in "fatal=maybe", "loud=on":
            result = self.run_steps("fence_all", f",{argument}", status=1)
            self.assertIn(f"'{argument}' is not", result.stderr)


if __name__ == "__main__":
    main()
