# SPDX-License-Identifier: MIT
"""The set-up scripts, run on a copy, with mock tools and apt sources."""
import hashlib
import json
import os
import shutil
import tarfile
import unittest

from harness import SOURCE, Case, main

BASIC_TOOLS = ["bash", "dirname", "realpath", "grep", "head", "env", "mkdir",
               "tail"]


class ScriptCase(Case):
    directory = "checkout"

    def setUp(self):
        super().setUp()
        self.root = self.scratch / self.directory
        shutil.copytree(SOURCE / "scripts", self.root / "scripts")
        self.env = {"PATH": os.environ["PATH"]}

    def run_script(self, name, *arguments, status=0, **settings):
        return self.run_command(
            self.root / "scripts" / name, *arguments, status=status,
            env=self.env | settings)


class Packages(ScriptCase):
    def setUp(self):
        super().setUp()
        self.tools = self.scratch / "bin"
        self.tools.mkdir()
        for name in BASIC_TOOLS:
            (self.tools / name).symlink_to(shutil.which(name))
        self.env = {"PATH": str(self.tools)}
        self.calls = self.scratch / "calls"

    def add_tool(self, name, body=""):
        (self.tools / name).write_text(f"#!/usr/bin/env bash\n{body}\n")
        (self.tools / name).chmod(0o755)

    def add_apt(self, user):
        self.add_tool("id", f"echo {user}")
        self.add_tool("dpkg")
        self.add_tool("dpkg-query")
        self.add_tool("apt-get", f'echo "apt-get $*" >>"{self.calls}"')

    def test_without_apt_lists_missing_packages(self):
        self.add_tool("meson")
        text = self.run_script("packages.sh", "host", status=1).stderr
        self.assertIn("library glib-2.0 (Debian: libglib2.0-dev)", text)
        self.assertIn("command ninja (Debian: ninja-build)", text)
        self.assertNotIn("meson", text)

    def test_root_installs_and_names_packages(self):
        self.add_apt(user=0)
        result = self.run_script("packages.sh", "debug")
        self.assertIn("Installing missing packages: gdb-multiarch",
                      result.stderr)
        self.assertRegex(self.calls.read_text(), "install .* gdb-multiarch\n")

    def test_non_root_user_runs_sudo(self):
        self.add_apt(user=1000)
        self.assertIn("As root, run: apt-get install gdb-multiarch",
                      self.run_script("packages.sh", "debug", status=1).stderr)
        self.add_tool("sudo", f'echo -n "sudo " >>"{self.calls}"; exec "$@"')
        self.run_script("packages.sh", "debug")
        self.assertIn("sudo apt-get install", self.calls.read_text())

    def test_apt_is_not_called_if_all_are_present(self):
        self.add_apt(user=0)
        self.add_tool("gdb-multiarch")
        self.assertEqual(self.run_script("packages.sh", "debug").stderr, "")
        self.assertFalse(self.calls.exists())


class PathWithSpace(ScriptCase):
    directory = "my checkout"

    def test_error_names_the_path(self):
        text = self.run_script("build.sh", status=1).stderr
        self.assertIn(f"a space or a colon: '{self.root}'", text)


class Compiler(ScriptCase):
    def check_compiler(self, macros, status):
        """Check a preprocessor that defines only `macros`."""
        return self.run_script("check-compiler.sh", "cc", "-undef", *macros,
                               status=status).stderr

    def test_supported_versions_pass(self):
        self.check_compiler(["-D__GNUC__=16"], status=0)
        self.check_compiler(["-D__GNUC__=4", "-D__clang__",
                             "-D__clang_major__=22"], status=0)

    def test_error_names_the_older_version(self):
        self.assertRegex(self.check_compiler(["-D__GNUC__=15"], status=1),
                         "needs GCC 16 or clang 22 .* is GCC 15")
        self.assertIn("is clang 21", self.check_compiler(
            ["-D__GNUC__=16", "-D__clang__", "-D__clang_major__=21"], status=1))

    def test_build_checks_the_compiler_first(self):
        text = self.run_script("build.sh", status=1, CC="no-such-cc").stderr
        self.assertRegex(text, "^error: .*'no-such-cc' is missing")
        self.assertFalse((self.root / "build").exists())


class QemuSourceCase(ScriptCase):
    def create_tree(self, version):
        tree = self.scratch / f"qemu-{version}"
        tree.mkdir()
        (tree / "VERSION").write_text(version + "\n")
        (tree / "qemu-options.hx").touch()
        return tree

    def create_tarball(self, version):
        tree = self.create_tree(version)
        path = self.scratch / f"{tree.name}.tar.xz"
        with tarfile.open(path, "w:xz") as archive:
            archive.add(tree, tree.name)
        return path

    def get_unpacked_version(self):
        return (self.root / "build/qemu/src/VERSION").read_text().strip()


class QemuSource(QemuSourceCase):
    def get_qemu(self, source, status=0, **settings):
        return self.run_script("get-qemu.sh", status=status,
                               QEMU_SOURCE=str(source), **settings).stderr

    def test_source_must_match_explicit_series(self):
        self.assertIn("QEMU 10.0.2; expected a release of 11.1.x\n",
                      self.get_qemu(self.create_tree("10.0.2"), status=1,
                                    QEMU_SERIES="11.1"))

    def test_source_is_tree_or_tarball(self):
        self.get_qemu(self.create_tree("10.0.2"))
        self.assertEqual(self.get_unpacked_version(), "10.0.2")
        self.get_qemu(self.create_tarball("11.1.4"))
        self.assertEqual(self.get_unpacked_version(), "11.1.4")

    def test_unsupported_version_keeps_old_tree(self):
        self.get_qemu(self.create_tree("10.0.2"))
        for version in "9.2.4", "10.1.0", "10.0.50", "11.0.92", "11.2.0":
            self.assertIn(
                f"QEMU {version}; expected a release of 11.1.x or 10.0.x",
                self.get_qemu(self.create_tarball(version), status=1))
        self.assertEqual(self.get_unpacked_version(), "10.0.2")

    def test_recovers_from_truncated_tarball(self):
        tarball = self.create_tarball("10.0.2")
        contents = tarball.read_bytes()
        tarball.write_bytes(contents[:len(contents) // 2])
        self.assertIn("not a readable tarball",
                      self.get_qemu(tarball, status=1))
        tarball.write_bytes(contents)
        self.get_qemu(tarball)
        self.assertEqual(self.get_unpacked_version(), "10.0.2")


@unittest.skipUnless(shutil.which("apt-get"), "this system has no apt")
class QemuFromApt(QemuSourceCase):
    """The real apt, configured with only an unsigned mirror on disk."""

    def setUp(self):
        super().setUp()
        self.mirror = self.scratch / "mirror"
        self.mirror.mkdir()
        sources = self.scratch / "sources.list"
        sources.write_text(f"deb copy:{self.mirror} bookworm main\n")
        config = self.scratch / "apt.conf"
        config.write_text(f'Dir::Etc::sourcelist "{sources}";\n'
                          'Dir::Etc::sourceparts "-";\n'
                          'Acquire::AllowInsecureRepositories "true";\n'
                          'APT::Get::AllowUnauthenticated "true";\n')
        self.env["APT_CONFIG"] = str(config)
        self.publish_source("trixie", "10.0.13")

    def publish_source(self, suite, version):
        name = f"qemu_{version}+ds.orig.tar.xz"
        data = self.create_tarball(version).read_bytes()
        (self.mirror / name).write_bytes(data)
        index = self.mirror / f"dists/{suite}/main/source/Sources"
        index.parent.mkdir(parents=True)
        index.write_text(
            f"Package: qemu\nBinary: qemu\nVersion: 1:{version}+ds-1\n"
            "Directory: .\nChecksums-Sha256:\n"
            f" {hashlib.sha256(data).hexdigest()} {len(data)} {name}\n")

    def get_qemu(self, status=0, **settings):
        return self.run_script("get-qemu.sh", status=status, **settings).stderr

    def test_default_is_11_1_from_any_suite(self):
        self.publish_source("trixie-backports", "11.2.0")
        self.publish_source("forky", "11.1.4")
        self.assertNotIn("falling back", self.get_qemu())
        self.assertEqual(self.get_unpacked_version(), "11.1.4")

    def test_falls_back_to_10_0_with_a_message(self):
        self.publish_source("trixie-backports", "11.2.0")
        self.publish_source("sid", "11.1.0~rc3")
        self.assertIn("apt has no QEMU 11.1 source; falling back to QEMU 10.0",
                      self.get_qemu())
        self.assertEqual(self.get_unpacked_version(), "10.0.13")
        self.assertEqual(self.get_qemu(), "")

    def test_explicit_series_does_not_fall_back(self):
        self.assertIn("Get a release of 11.1.x from",
                      self.get_qemu(status=1, QEMU_SERIES="11.1"))
        self.assertFalse((self.root / "build/qemu").exists())

    def test_series_persists_until_another_is_requested(self):
        self.publish_source("sid", "11.1.4")
        for series, expected in (("10.0", "10.0.13"), ("", "10.0.13"),
                                 ("11.1", "11.1.4")):
            self.get_qemu(QEMU_SERIES=series)
            self.assertEqual(self.get_unpacked_version(), expected)

    def test_unknown_series_is_an_error(self):
        self.assertIn("QEMU_SERIES is '9.2'; expected one of: 11.1 10.0",
                      self.get_qemu(status=1, QEMU_SERIES="9.2"))


class Dependencies(ScriptCase):
    TABLE = ("| `low/` | Job | GLib |\n"
             "| `high/` | Job | `low/` |\n"
             "| `high/leaf/` | Job | `low/a.h` |\n")

    def setUp(self):
        super().setUp()
        for path in "low/a.h", "low/b.h", "high/c.h", "high/leaf/d.h":
            self.write_file(path, "")
        self.write_file("docs/architecture.md", self.TABLE)

    def write_file(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def check_include(self, source, header, status):
        self.write_file(source, f"#include <stdio.h>\n#include {header}\n")
        return self.run_command(self.root / "scripts/check-dependencies.py",
                                source,
                                cwd=self.root,
                                status=status).stderr

    def test_listed_includes_pass(self):
        for source, header in (("low/x.c", "<glib.h>"), ("low/x.c", '"b.h"'),
                               ("high/x.c", '"low/b.h"'),
                               ("high/leaf/x.c", '"low/a.h"')):
            self.check_include(source, header, status=0)

    def test_unlisted_includes_fail(self):
        for source, header, target in (
                ("low/x.c", '"high/c.h"', "high/c.h"),
                ("low/x.c", '"../high/c.h"', "high/c.h"),
                ("low/x.c", '"qemu/osdep.h"', "QEMU"),
                ("high/leaf/x.c", '"low/b.h"', "low/b.h"),
                ("high/leaf/x.c", '"high/c.h"', "high/c.h")):
            self.assertRegex(self.check_include(source, header, status=1),
                             f"^{source}:2: .* may not include {target};")

    def test_file_without_a_row_fails(self):
        self.assertIn("new/x.c: no row",
                      self.check_include("new/x.c", "<math.h>", status=1))

    def test_row_of_a_missing_directory_fails(self):
        self.write_file("docs/architecture.md",
                        self.TABLE + "| `old/` | Job | nothing |\n")
        self.assertIn("'old/' is neither a path",
                      self.check_include("low/x.c", "<math.h>", status=1))


class Assets(ScriptCase):
    def test_only_a_verified_file_is_kept(self):
        digest = hashlib.sha256(b"model").hexdigest()
        (self.root / "scripts/assets.txt").write_text(f"kws task m {digest}\n")
        remote_file = self.scratch / "benchmark/training/task/trained_models/m"
        remote_file.parent.mkdir(parents=True)
        mirror = {"ASSETS_URL": self.scratch.as_uri()}
        directory = self.root / "assets/kws"

        self.assertIn("could not download",
                      self.run_script("assets.sh", status=1, **mirror).stderr)
        remote_file.write_bytes(b"other")
        self.assertIn("expected SHA-256",
                      self.run_script("assets.sh", status=1, **mirror).stderr)
        self.assertEqual(list(directory.iterdir()), [])
        remote_file.write_bytes(b"model")
        self.run_script("assets.sh", **mirror)
        self.assertEqual((directory / "model.tflite").read_bytes(), b"model")
        self.assertNotIn("Downloading",
                         self.run_script("assets.sh", **mirror).stderr)


class Count(ScriptCase):
    def count_tests(self, *programs, status):
        log = self.scratch / "testlog.json"
        log.write_text("".join(
            json.dumps({"name": "t", "result": result, "stdout": text}) + "\n"
            for result, text in programs))
        return self.run_script("count-tests.py", log, status=status).stdout

    def test_skips_are_named(self):
        text = self.count_tests(
            ("OK", "ok 1 a\nok 2 b # SKIP no data\n"),
            ("OK", ""),
            status=0)
        self.assertIn("skipped: t: b # SKIP no data\nRSNPU_TEST_DATA", text)
        self.assertTrue(text.endswith("\n2 passed, 0 failed, 1 skipped\n"))

    def test_a_crash_is_a_failure(self):
        text = self.count_tests(("FAIL", "ok 1 a\n"), ("FAIL", "not ok 1 b\n"),
                                ("TIMEOUT", ""), status=1)
        self.assertTrue(text.endswith("\n1 passed, 3 failed\n"))

    def test_empty_log_fails(self):
        self.assertEqual(self.count_tests(status=1), "0 passed, 0 failed\n")


if __name__ == "__main__":
    main()
