# SPDX-License-Identifier: MIT
"""Command-line tests of rsnpu compile and rsnpu inspect."""
import csv
import hashlib
import json
import struct

from harness import DATA, SOURCE, Case, main

MODEL = DATA / "zoo/mean_mobilenet/model.tflite"
OTHER_MODEL = DATA / "zoo/max_pool/model.tflite"
UNSUPPORTED_MODEL = DATA / "zoo/refuse_concat/model.tflite"
PACKAGE_FILES = {"npu.json", "descriptors.bin", "weights.bin", "params.bin",
                 "model.tflite", "model_plan.c", "model_plan.h"}


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


class CompileCase(Case):
    def setUp(self):
        super().setUp()
        self.package = self.scratch / "package"

    def compile_model(self, model, *arguments, **options):
        return self.run_rsnpu("compile", model, "-o", self.package, *arguments,
                              **options)


class OutputDirectory(CompileCase):
    def test_manifest_matches_files(self):
        self.compile_model(MODEL)
        files = read_files(self.package)
        self.assertEqual(set(files), PACKAGE_FILES)
        self.assertEqual(files["model.tflite"], MODEL.read_bytes())
        manifest = json.loads(files.pop("npu.json"))
        self.assertEqual(manifest["files"], {
            name: {"bytes": len(data),
                   "sha256": hashlib.sha256(data).hexdigest()}
            for name, data in files.items()})
        for entry in manifest["relocations"]:
            offset = 128 * entry["descriptor_index"] + 4 * entry["word_index"]
            self.assertEqual(
                struct.unpack_from("<I", files["descriptors.bin"], offset),
                (entry["offset"],))

    def test_compile_replaces_entire_package(self):
        new_package = self.scratch / "a/b"
        self.run_rsnpu("compile", MODEL, "-o", f"{new_package}/./")
        self.compile_model(OTHER_MODEL, "--prefix", "other")
        self.package.chmod(0o750)
        self.compile_model(MODEL)
        self.assertEqual(read_files(self.package), read_files(new_package))
        self.assertEqual(self.package.stat().st_mode & 0o777, 0o750)
        self.assertEqual({path.name for path in self.scratch.iterdir()},
                         {"a", "package"})

    def test_compile_preserves_user_files(self):
        self.compile_model(OTHER_MODEL, "--prefix", "other")
        (self.package / "notes.txt").write_text("mine")
        self.compile_model(MODEL)
        self.assertEqual(set(read_files(self.package)),
                         PACKAGE_FILES | {"notes.txt"})
        (self.package / "mine_plan.c").write_text("mine")
        before = read_files(self.package)
        self.assertIn("does not belong to the package", self.compile_model(
            OTHER_MODEL, "--prefix", "mine", status=2).stderr)
        self.assertEqual(read_files(self.package), before)

    def test_compile_preserves_working_directory_and_symlink(self):
        self.package.mkdir()
        inode = self.package.stat().st_ino
        self.run_rsnpu("compile", OTHER_MODEL, "-o", ".", cwd=self.package)
        self.assertEqual(self.package.stat().st_ino, inode)
        link = self.scratch / "link"
        link.symlink_to("package")
        self.run_rsnpu("compile", link / "model.tflite", "-o", link)
        self.assertTrue(link.is_symlink())
        self.assertEqual(set(read_files(self.package)), PACKAGE_FILES)

    def test_compile_rejects_non_package_directory(self):
        self.package.mkdir()
        for name in "model.tflite", "npu.json":
            (self.package / name).write_text("{}")
            before = read_files(self.package)
            self.assertIn("contains no package",
                          self.compile_model(MODEL, status=2).stderr)
            self.assertEqual(read_files(self.package), before)

    def test_compile_accepts_and_preserves_hidden_files(self):
        self.package.mkdir()
        (self.package / ".gitkeep").touch()
        self.compile_model(MODEL)
        self.assertEqual(set(read_files(self.package)),
                         PACKAGE_FILES | {".gitkeep"})

    def test_invalid_output_path_reports_reason(self):
        self.package.symlink_to("nowhere")
        for name, reason in (("-", "standard output"),
                             ("package", "dangling symbolic link")):
            self.assertIn(reason, self.run_rsnpu(
                "compile", MODEL, "-o", name, status=2,
                cwd=self.scratch).stderr)

    def test_unsupported_model_preserves_existing_package(self):
        self.compile_model(MODEL)
        before = read_files(self.package)
        result = self.compile_model(UNSUPPORTED_MODEL, status=2)
        self.assertEqual(result.stdout, "")
        self.assertEqual(read_files(self.package), before)

    def test_usage_error_and_dry_run_write_nothing(self):
        self.assertIn("-o DIR",
                      self.run_rsnpu("compile", MODEL, status=2).stderr)
        for arguments in (["--prefix", "a b"], ["--json", "--csv"],
                          ["--memory", "fast"], ["--arena", "flash"]):
            self.compile_model(MODEL, *arguments, status=2)
        self.assertIn("Advice", self.compile_model(MODEL, "--dry-run").stdout)
        self.assertEqual(list(self.scratch.iterdir()), [])

    def test_c_plan_compiles_as_strict_c99(self):
        for name in "file_odd_names", "reshape_only", "uint8_to_float":
            self.compile_model(DATA / "models" / name / "model.tflite",
                               "--weights", "flash", "--params", "sram")
            self.run_command("cc", "-std=c99", "-Wall", "-Wextra",
                             "-Wconversion", "-pedantic", "-Werror",
                             "-fsyntax-only", "-I", SOURCE / "include",
                             self.package / "model_plan.c")


class Report(CompileCase):
    def test_predicted_counters_match_run(self):
        for placement, memory in (([], "sram"), (["--arena", "sram"], "soc"),
                                  (["--weights", "flash"], "soc")):
            options = ["--memory", memory, "--json"]
            report = json.loads(
                self.compile_model(MODEL, *placement, *options).stdout)
            run = json.loads(
                self.run_rsnpu("run", self.package, "--random", 2, "--backend",
                               "engine", *options).stdout)
            self.assertEqual(report["counters"], run["counters"])

    def test_table_json_and_csv_match(self):
        table = self.compile_model(MODEL).stdout
        report = json.loads(self.compile_model(MODEL, "--json").stdout)
        rows = csv.DictReader(
            self.compile_model(MODEL, "--csv").stdout.splitlines())
        cycles = [row["cycles"] for row in report["operators"]]
        self.assertEqual([int(row["cycles"]) for row in rows], cycles)
        self.assertEqual(sum(cycles), report["counters"]["active_cycles"])
        self.assertIn(f"{sum(cycles):,} NPU cycles", table)
        self.assertIn("3 MEAN: ", table)
        self.assertLessEqual(max(map(len, table.splitlines())), 80)
        self.assertEqual(
            self.run_rsnpu("inspect", self.package, "--report").stdout, table)


class Inspect(CompileCase):
    def test_package_is_disassembled_and_verified(self):
        self.compile_model(MODEL)
        listing = self.run_rsnpu("inspect", self.package).stdout
        self.assertIn("descriptor 1: DEPTHWISE3X3", listing)
        self.assertRegex(listing, r"input +28x28x3 at arena\+0x")
        self.assertIn("CPU softmax", listing)
        self.assertNotIn("fault", listing.replace("default", ""))
        (self.package / "params.bin").write_bytes(b"")
        self.assertIn("params.bin",
                      self.run_rsnpu("inspect", self.package, status=2).stderr)

    def test_descriptor_dump_reports_faults_and_errata(self):
        lines = (DATA / "rtl-vectors/findings.jsonl").read_text().splitlines()
        words = json.loads(lines[0])["descriptors"][0]
        invalid = [*words[:15], 1025, *words[16:]]
        dump = self.scratch / "dump"
        dump.write_bytes(struct.pack("<96I", *words, *invalid, *[0] * 32))
        listing = self.run_rsnpu("inspect", dump).stdout
        self.assertIn("erratum  NPU-E2", listing)
        self.assertIn("fault    DESCRIPTOR in word 15", listing)
        first, second, _ = json.loads(
            self.run_rsnpu("inspect", dump, "--json").stdout)["descriptors"]
        self.assertEqual((first["words"], first["errata"]), (words, ["NPU-E2"]))
        self.assertEqual(second["fields"]["k_slice"], 1025)

    def test_invalid_input_reports_reason(self):
        dump = self.scratch / "dump"
        dump.write_bytes(bytes(130))
        manifest = DATA / "packages/version-1/npu.json"
        for path, reason in ((dump, "130 bytes"), (MODEL, "a TFLite model"),
                             (self.scratch, "contains no npu.json"),
                             (manifest, "give its directory"),
                             ("/dev/zero", "limit of 8 MiB")):
            self.assertIn(reason,
                          self.run_rsnpu("inspect", path, status=2).stderr)


if __name__ == "__main__":
    main()
