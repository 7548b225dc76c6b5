# SPDX-License-Identifier: MIT
"""Test the installed librsnpu, relocated and found through pkg-config."""
import json
import os
import re

import harness


class Installed(harness.Case):
    def setUp(self):
        super().setUp()
        self.run_command("meson", "install", "-C", harness.BUILD,
                         "--no-rebuild", "--tags", "librsnpu", "--destdir",
                         self.scratch / "old")
        self.options = {
            option["name"]: option["value"] for option in json.loads(
                (harness.BUILD / "meson-info/intro-buildoptions.json")
                .read_text())}
        (self.scratch / "old").rename(self.scratch / "new")
        self.prefix = self.scratch / "new" / self.options["prefix"][1:]
        self.library = self.prefix / "lib/librsnpu.so"

    def test_example_builds_and_runs_after_relocation(self):
        flags = self.run_command(
            "pkg-config", "--cflags", "--libs", "rsnpu",
            env={"PATH": os.environ["PATH"],
                 "PKG_CONFIG_LIBDIR": str(self.prefix / "lib/pkgconfig")},
        ).stdout.split()
        if self.options["b_sanitize"] != "none":
            flags.append(f"-fsanitize={self.options['b_sanitize']}")
        self.run_command("cc",
                         "-std=c99",
                         "-pedantic",
                         "-Wall",
                         "-Werror",
                         self.prefix / "share/rsnpu/library/example.c",
                         *flags,
                         "-o",
                         "example",
                         cwd=self.scratch)
        self.assertRegex(
            self.run_command(self.scratch / "example").stdout,
            r"^output 50 -50 after \d+ cycles\nfault \d+: .*K_SLICE.*\n$")

    def test_exported_symbols_match_header(self):
        header = (self.prefix / "include/rsnpu/rsnpu.h").read_text()
        declared = re.findall(r"^RSNPU_API[^(]*?(\w+)\(", header, re.MULTILINE)
        exported = self.run_command("nm", "--dynamic", "--defined-only",
                                    "--just-symbols",
                                    self.library).stdout.split()
        self.assertCountEqual(exported, declared)

        manual = (harness.SOURCE / "docs/library.md").read_text()
        self.assertEqual([name for name in declared if name not in manual], [])

    def test_library_has_soname_and_no_writable_globals(self):
        self.assertRegex(self.run_command("objdump", "-p", self.library).stdout,
                         r"SONAME +librsnpu\.so\.0\n")
        symbols = self.run_command("nm", "--line-numbers", "--format=sysv",
                                   self.library).stdout.splitlines()
        self.assertTrue(any("hw/npu/" in line for line in symbols))
        writable = [line for line in symbols if re.search(
            r"\|\.(data|bss|tdata|tbss)\t.*(hw/npu|host-tools)/", line)]
        self.assertEqual(writable, [])


if __name__ == "__main__":
    harness.main()
