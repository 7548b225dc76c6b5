# SPDX-License-Identifier: MIT
"""The installed tree works at any path, and the exported patches apply."""
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import BUILD, DATA, SOURCE, Case, main

MODEL = DATA / "zoo/residual_add"


def read_meson_info(name):
    return json.loads((BUILD / f"meson-info/intro-{name}.json").read_text())


def get_build_option(name):
    return next(option["value"] for option in read_meson_info("buildoptions")
                if option["name"] == name)


class Installed(Case):
    def setUp(self):
        super().setUp()
        with tempfile.TemporaryDirectory() as stage:
            subprocess.run(["meson", "install", "-C", BUILD, "--no-rebuild",
                            "--quiet", "--destdir", stage], check=True)
            self.prefix = self.scratch / "moved, and odd"
            shutil.copytree(stage + get_build_option("prefix"), self.prefix,
                            symlinks=True)
        self.bin = self.prefix / "bin"

    def test_no_path_refers_outside_prefix(self):
        for path in self.prefix.rglob("*"):
            with self.subTest(path):
                self.assertTrue(
                    path.resolve(strict=True).is_relative_to(self.prefix))
                if path.is_file() and b"\0" not in path.read_bytes():
                    self.assertNotIn(str(BUILD), path.read_text())

    def test_cannot_shadow_another_qemu(self):
        self.assertEqual(sorted(path.name for path in self.bin.iterdir()),
                         ["retrosoc-cc", "rsnpu", "rsnpu-qemu"])
        for directory in "lib/qemu", "share/qemu", "libexec/qemu":
            self.assertFalse((self.prefix / directory).exists())

    def test_runs_a_model_with_the_plugin(self):
        output = self.scratch / "out.bin"
        for hart in "lp", "hp":
            self.run_command(self.bin / "rsnpu",
                             "run",
                             MODEL / "model.tflite",
                             "--input",
                             MODEL / "inputs.bin",
                             "--output",
                             output,
                             "--hart",
                             hart,
                             "--sanitize",
                             cwd="/")
            self.assertEqual(output.read_bytes(),
                             (MODEL / "outputs.bin").read_bytes())

    def test_uses_its_own_module(self):
        next(self.prefix.glob("libexec/rsnpu/qemu/hw-*npu*.so")).unlink()
        result = self.run_command(self.bin / "rsnpu-qemu",
                                  "-M",
                                  "retrosoc-mini",
                                  "-display",
                                  "none",
                                  status=1)
        self.assertIn("apb4-npu", result.stderr)

    def test_example_firmware_builds_and_runs(self):
        project = self.scratch / "project"
        shutil.copytree(self.prefix / "share/rsnpu/firmware/examples", project)
        result = self.run_command("make", "-C", project,
                                  f"PREFIX={self.prefix}", "run-interrupt-hp")
        self.assertIn("HP: the digit is", result.stdout)

    def test_example_links_the_library(self):
        prefix = self.prefix.rename(self.scratch / "plain")
        env = os.environ | {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
        flags = self.run_command("pkg-config",
                                 "--cflags",
                                 "--libs",
                                 "rsnpu",
                                 env=env).stdout.split()
        if get_build_option("b_sanitize") != "none":
            flags.append("-fsanitize=" + get_build_option("b_sanitize"))
        self.run_command("cc", prefix / "share/rsnpu/library/example.c", *flags,
                         "-o", self.scratch / "example")
        self.assertIn("output 50 -50",
                      self.run_command(self.scratch / "example").stdout)


class Patches(Case):
    def test_series_passes_checkpatch_and_applies(self):
        series, tree = self.scratch / "series", self.scratch / "qemu"
        self.run_command(SOURCE / "scripts/export-patches.sh",
                         env=os.environ | {
                             "BUILD": str(BUILD),
                             "PATCHES": str(series)
                         })
        shutil.copytree(BUILD / "qemu/originals", tree)
        self.run_command("git", "init", tree)
        self.run_command("git", "apply", *sorted(series.iterdir()), cwd=tree)

        files = [path.relative_to(tree) for path in tree.rglob("*.[ch]")]
        self.assertIn(Path("hw/riscv/retrosoc/machine/mini.c"), files)
        for name in files:
            self.assertEqual((tree / name).read_bytes(),
                             (BUILD / "qemu/src" / name).read_bytes(), name)


if __name__ == "__main__":
    main()
