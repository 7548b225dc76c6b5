# SPDX-License-Identifier: MIT
"""Command-line tests of rsnpu regcmd."""
import json
import struct

from harness import Case, main, get_third_party_path


class Regcmd(Case):
    def get_report(self, *args, **options):
        return json.loads(
            self.run_rsnpu("regcmd", *args, "--json", **options).stdout)

    def build_tsv(self, shape, *args):
        return self.run_rsnpu("regcmd", "--shape", shape, "-o", "-",
                              *args).stdout

    def assert_rejected(self, text, severity, message):
        report = self.get_report("-", input=text, status=1)
        self.assertFalse(report["accepted"])
        self.assertEqual(report["findings"][0]["outcome"], severity)
        self.assertIn(message, report["findings"][0]["message"])

    def test_listing_names_registers_and_fields(self):
        text = self.run_rsnpu("regcmd", "--shape", "64x1024x32").stdout
        self.assertIn("CNA_CBUF_CON0 WEIGHT_BANK=10 DATA_BANK=2", text)
        self.assertIn("int8 -> int32, M 64, K 1024, N 32, row-major", text)
        self.assertIn("nothing was run on silicon", text)

    def test_binary_and_tsv_hold_the_same_entries(self):
        binary, table = self.scratch / "p.bin", self.scratch / "p.tsv"
        built = self.get_report("--shape", "4x32x32", "-o", binary)
        self.assertEqual(self.get_report(binary, "-o", table), built)
        self.assertEqual(self.get_report(table), built)
        rows = [[int(column, 16) for column in line.split("\t")]
                for line in table.read_text().splitlines()[1:]]
        self.assertEqual(binary.read_bytes(), b"".join(
            struct.pack("<HIH", offset, value, block)
            for block, offset, value in rows))

    def test_accepts_bom_crlf_comments_and_zero_padding(self):
        text = self.build_tsv("4x32x32")
        edited = "\ufeff# note\r\n" + text.replace("\n", " \r\n\r\n")
        self.assertEqual(self.get_report("-", input=edited),
                         self.get_report("-", input=text))
        dump = self.scratch / "page.bin"
        self.run_rsnpu("regcmd", "--shape", "4x32x32", "-o", dump)
        dump.write_bytes(dump.read_bytes().ljust(4096, b"\0"))
        self.assertEqual(len(self.get_report(dump)["tasks"]), 1)

    def test_shape_padding_is_reported(self):
        result = self.run_rsnpu("regcmd", "--shape", "5x33x1", "--driver",
                                "rocket")
        self.assertIn("padded to 8x64x32", result.stderr)
        self.assertIn("126 entries", result.stdout)

    def test_int4_reports_nibble_order_assumption(self):
        result = self.run_rsnpu("regcmd", "--shape", "2x64x64", "--type",
                                "int4")
        self.assertIn("low nibble first", result.stdout)
        self.assertIn("task 1: 112 entries, int4 -> int16, M 1", result.stdout)

    def test_large_shape_is_tiled_with_disjoint_operands(self):
        for driver, chained in ("rknpu", 7), ("rocket", 0):
            tasks = self.get_report("--shape", "68x4128x8224", "--driver",
                                    driver)["tasks"]
            self.assertEqual(sum("next_address" in t for t in tasks), chained)
            self.assertEqual(sum(t["m"] * t["k"] * t["n"] for t in tasks),
                             68 * 4128 * 8224)
            spans = sorted({(o["address"], o["span_bytes"]) for t in tasks
                            for o in t["operands"].values()})
            self.assertEqual(len(spans), 4 + 4 + 8)
            for (start, size), (next_start, _) in zip(spans, spans[1:]):
                self.assertLessEqual(start + size, next_start)

    def test_one_task_reports_exceeded_hardware_limit(self):
        result = self.run_rsnpu("regcmd",
                                "--shape",
                                "1x10784x32",
                                "--one-task",
                                "--summary",
                                status=1)
        self.assertIn("task 0: hangs: K is 10784, above the limit of 10752",
                      result.stdout)

    def test_rejects_edited_programs(self):
        text = self.build_tsv("129x32x32")
        self.assert_rejected(text.replace("0x000000b1", "0x000000bc"),
                             "corrupts", "invalid bank split")
        self.assert_rejected(text.replace("0x00000037", "0x0000000b"),
                             "hangs", "fetch 24 entries")
        self.assert_rejected(text[:text.rindex("0x0081")], "hangs",
                             "PC_OPERATION_ENABLE")

    def test_operands_must_lie_inside_buffers(self):
        args = "--shape", "4x32x32", "--base", "0", "--buffer"
        self.assertTrue(self.get_report(*args, "0x1000+0x2200")["accepted"])
        report = self.get_report(*args, "0x1000+0x21ff", status=1)
        self.assertIn("C, 512 bytes", report["findings"][0]["message"])

    def test_third_party_captures_are_decoded(self):
        files = sorted(get_third_party_path("rk3588-captures").glob("*/*.tsv"))
        self.assertGreaterEqual(len(files), 22)
        for path in files:
            has_fp16_output = path.name.startswith("fp16out")
            report = self.get_report(path, status=int(has_fp16_output))
            self.assertEqual({f["outcome"] for f in report["findings"]},
                             {"not modelled"} if has_fp16_output else set())
            named = [e for e in report["entries"] if e["register"]]
            self.assertGreaterEqual(len(named), len(report["entries"]) - 2)

    def test_invalid_arguments_and_files_are_rejected(self):
        (self.scratch / "truncated").write_bytes(bytes(9))
        (self.scratch / "zeros").write_bytes(bytes(16))
        (self.scratch / "wide").write_text("block\n1 2 3\n10000 0 0\n")
        for args, message in [
            ("", "either a FILE or --shape"),
            ("truncated --shape 1x1x1", "either a FILE or --shape"),
            ("truncated --type fp16", "require --shape"),
            ("truncated", "truncated: size 9 is not a multiple"),
            ("zeros", "not a regcmd program"),
            ("wide", "line 3"),
            ("absent", "absent: No such file"),
            (".", "Is a directory"),
            ("/dev/zero", "limit of 16 MiB"),
            ("--shape 4x32", "MxKxN"),
            ("--shape 0x32x32", "MxKxN"),
            ("--shape 1x1x1 --type int16", "--type cannot be"),
            ("--shape 4x32x32 --type fp16 --driver rocket", "only int8"),
            ("--shape 4x32x32 --base 8", "multiple of 16"),
            ("--shape 4x32x32 --base 0xffffe000", "32-bit address space"),
            ("--shape 4x32x32 --buffer 0xffffffff+2", "ADDRESS+BYTES"),
            ("--shape 4x32x32 --format tsv", "requires --output"),
            ("--shape 1048576x32x32", "at most 4095"),
            ("--shape 1048576x1048576x1048576 --one-task", "address space"),
            ("--shape 2048x32x32 --one-task", "DATAIN_HEIGHT"),
        ]:
            result = self.run_rsnpu("regcmd",
                                    *args.split(),
                                    cwd=self.scratch,
                                    status=2)
            self.assertIn(message, result.stderr)
            self.assertEqual(result.stdout, "")


main()
