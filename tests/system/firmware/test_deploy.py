# SPDX-License-Identifier: MIT
"""Generated plans in users' firmware: the kit, its examples, the baseline."""
import os
import re
import shutil
from pathlib import Path

import harness
from common import (DEMO, EXAMPLES, HARTS, ICOUNT_ARGS, IMAGES, LAYOUTS,
                    SANITIZER_ARGS, ZOO, Case)

KIT = harness.SOURCE / "target-fw"
CC = KIT / "retrosoc-cc"
RUNTIME = str(harness.BUILD / "target-fw/runtime-{}.o")
STRICT_FLAGS = ("-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion",
                "-Werror")


class Examples(Case):
    def test_examples_pass_sanitizer_on_each_hart(self):
        patterns = {"polling": r"\d+ NPU cycles\n", "interrupt": "",
                    "fault": "RS_EIO: fault 4 in descriptor 0, address 0x10001",
                    "timeout": "timed out; aborting"}
        for hart in HARTS:
            for name, pattern in patterns.items():
                with self.subTest(name, hart=hart):
                    result = self.boot_hart(hart,
                                            EXAMPLES / f"{name}-{hart}.elf",
                                            *ICOUNT_ARGS, *SANITIZER_ARGS)
                    self.assertIn(f"{hart.upper()}: the digit is 3\n",
                                  result.stdout)
                    self.assertRegex(result.stdout, pattern or ".")

    def test_polling_example_runs_in_each_layout(self):
        for layout in LAYOUTS:
            with self.subTest(layout):
                result = self.boot_firmware(IMAGES / f"polling-{layout}.elf",
                                            *SANITIZER_ARGS)
                self.assertIn("the digit is 3", result.stdout)

    def run_hand_off(self, hp_image, *arguments, **options):
        console = self.scratch / "hp.txt"
        result = self.boot_firmware(EXAMPLES / "hand-off-lp.elf",
                                    "-serial",
                                    "mon:stdio",
                                    "-serial",
                                    f"file:{console}",
                                    *arguments,
                                    machine=f"hp-image={hp_image}",
                                    **options)
        return result.stdout, console.read_text()

    def test_hand_off_runs_model_on_both_harts(self):
        for arguments in (ICOUNT_ARGS + SANITIZER_ARGS, ()):
            self.assertEqual(
                self.run_hand_off(EXAMPLES / "interrupt-hp.elf", *arguments),
                ("LP: HP ended with code 0\nLP: the digit is 3\n",
                 "HP: the digit is 3\n"))

    def test_hp_exit_code_propagates_to_lp(self):
        lp, _ = self.run_hand_off(harness.BUILD / "target-fw/runner-hp.elf",
                                  status=1)
        self.assertIn("HP ended with code 1", lp)

    def test_examples_build_out_of_tree(self):
        project = shutil.copytree(KIT / "examples", self.scratch / "my copy")
        shutil.copy(DEMO / "digits.tflite", project)
        result = self.run_command("make", "-C", project, "run-interrupt-hp",
                                  f"RSNPU={harness.RSNPU}", f"RETROSOC_CC={CC}",
                                  f"QEMU={harness.QEMU}")
        self.assertIn("HP: the digit is 3", result.stdout)

    def test_compiler_driver_rejects_invalid_options(self):
        for arguments, message in (
                (["--hart=mp"], "unknown hart 'mp'"),
                (["--hart", "hp", "--layout", "xip"], "unknown layout 'xip'")):
            result = self.run_command(CC, *arguments, "main.c", status=2)
            self.assertIn(message, result.stderr)

    def test_link_fails_on_unknown_section_or_overflow(self):
        for declaration, message in (
                ('x[1] __attribute__((section(".own")))', "unknown section"),
                ("x[31000]", "overflowed")):
            result = self.run_command(
                CC, "--layout=ld2_all_sram", "--no-runtime",
                RUNTIME.format("lp"), "-o", self.scratch / "a.elf", "-xc", "-",
                status=1,
                input=f"char {declaration}; int main() {{ return *x; }}")
            self.assertIn(message, result.stderr)


class CustomProjects(Case):
    HAL_ONLY_SOURCES = (Path(__file__).with_name("custom-start-up.c"),
                        KIT / "hal/npu.c")

    def test_hal_needs_only_rv32im(self):
        image = self.scratch / "a.elf"
        for level in "-O0", "-Os":
            self.run_command("riscv64-unknown-elf-gcc", "-march=rv32im", level,
                             "-mabi=ilp32", "-ffreestanding", "-nostdlib",
                             f"-I{harness.SOURCE}/include", "-Ttext=0x38000000",
                             *self.HAL_ONLY_SOURCES, "-o", image)
            for hart in HARTS:
                self.boot_hart(hart, image)

    def test_link_script_overrides_layout(self):
        script, image = self.scratch / "own.ld", self.scratch / "a.elf"
        script.write_text("ENTRY(_start) SECTIONS { . = 0x38000000; "
                          ".code : { *(.text*) } .constants : { *(.*data*) } }")
        self.run_command(CC, "--no-runtime", "-T", script,
                         *self.HAL_ONLY_SOURCES, "-o", image)
        self.boot_firmware(image)
        result = self.run_command(CC, "--layout=xip", "-T", script, status=2)
        self.assertIn("mutually exclusive", result.stderr)

    def test_link_scripts_in_working_directory_are_ignored(self):
        for name in "hp.ld", "memory.ld", "sections.ld":
            (self.scratch / name).write_text("not a link script")
        self.run_command(CC,
                         "--hart=hp",
                         "--no-runtime",
                         RUNTIME.format("hp"),
                         "-xc",
                         "-",
                         input="int main(void) { return 7; }",
                         cwd=self.scratch)
        self.boot_hart("hp", self.scratch / "a.out", status=7)

    def test_every_function_has_c_linkage_in_cxx(self):
        include = harness.SOURCE / "include"
        headers = "".join(f"#include <{path.relative_to(include)}>\n"
                          for path in include.glob("retrosoc/**/*.h"))
        listing = self.scratch / "functions"
        self.run_command(CC,
                         "-fsyntax-only",
                         "-aux-info",
                         listing,
                         "-xc",
                         "-",
                         input=headers)
        names = re.findall(r"extern .*?(\w+) \(", listing.read_text())
        self.assertIn("rs_npu_submit", names)
        calls = "".join(f"auto *use_{name} = {name};\n" for name in names)
        result = self.run_command(CC,
                                  "-Wall",
                                  "-Werror",
                                  "-S",
                                  "-o-",
                                  "-xc++",
                                  "-",
                                  input=headers + calls)
        for name in names:
            self.assertIn(f".word\t{name}\n", result.stdout)


class Plans(Case):
    def add_model(self, prefix, model, sample, result, *options):
        directory = self.scratch / prefix
        self.run_rsnpu("compile", model, "--prefix", prefix, "-o", directory,
                       *options)
        shutil.copy(sample, directory / "sample.bin")
        shutil.copy(result, directory / "result.bin")

    def add_model_directory(self, source, *options):
        self.add_model("model", source / "model.tflite", source / "inputs.bin",
                       source / "outputs.bin", *options)

    def build_image(self, hart, main, *arguments):
        plans = sorted(self.scratch.glob("*/*_plan.c"))
        self.run_command(CC, "--hart", hart, *STRICT_FLAGS, "-fsyntax-only",
                         *plans)
        self.run_command(CC,
                         "--hart",
                         hart,
                         *arguments,
                         "--no-runtime",
                         *(f"-I{plan.parent}" for plan in plans),
                         RUNTIME.format(hart),
                         Path(__file__).with_name(main),
                         *plans,
                         "-o",
                         "image.elf",
                         cwd=self.scratch)
        return self.scratch / "image.elf"

    def run_with_digits_model(self, name, *options):
        self.add_model("digits", DEMO / "digits.tflite", DEMO / "samples.bin",
                       DEMO / "results.bin")
        self.add_model_directory(ZOO / name, *options)
        for hart in HARTS:
            self.boot_hart(hart, self.build_image(hart, "two-models.c"),
                           *ICOUNT_ARGS, *SANITIZER_ARGS,
                           machine="npu-errata=fatal")

    def test_two_models_run_with_float_io(self):
        self.run_with_digits_model("float_io")

    def test_two_models_run_with_weights_in_flash(self):
        self.run_with_digits_model("two_outputs", "--weights", "flash")

    def test_sdk_style_polling_finishes_kws(self):
        self.add_model_directory(harness.get_third_party_path("models/kws"))
        image = self.build_image("lp", "sdk-polling.c", "--layout=ld2_sdram")
        for arguments in (ICOUNT_ARGS, ()):
            self.boot_firmware(image, *arguments)


class Baseline(Case):
    def estimate_speedups(self, model):
        text = self.run_command(
            KIT / "baseline/estimate.sh", model, "ideal",
            env={**os.environ, "RSNPU_BUILD_DIR": str(harness.BUILD)}).stdout
        self.assertIn("NPU memory timing: ideal", text)
        return [float(ratio) for ratio in
                re.findall(r"same bytes; speed-up at least (\S+)x", text)]

    def test_demo_model_passes_sanitizer(self):
        result = self.boot_hart("hp", harness.BUILD / "target-fw/baseline/"
                                "baseline.elf", *ICOUNT_ARGS, *SANITIZER_ARGS)
        self.assertEqual(result.stdout.count("same bytes"), 2)

    def test_add_output_matches_npu(self):
        speedups = self.estimate_speedups(ZOO / "residual_add/model.tflite")
        self.assertEqual(len(speedups), 2)

    def test_kws_speedup_exceeds_target_on_ideal_memory(self):
        plain, blocked = self.estimate_speedups(
            harness.get_third_party_path("models/kws/model.tflite"))
        self.assertGreater(plain, blocked)
        self.assertGreater(blocked, 2)


harness.main()
