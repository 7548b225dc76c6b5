# SPDX-License-Identifier: MIT
"""--labels and --classes, as editors and spreadsheets save them."""
import harness
from cli_support import (DIGITS, DIGIT_BYTES, DIGIT_LABELS, DIGIT_SAMPLES,
                         CliCase, encode_npy, get_expected_digit_classes,
                         split_chunks)

LABELS = [7, 0, 3]
NAMES = "zero one two three four five six seven eight nine".split()
PLAIN = "7\n0\n3\n"
MLPERF = "a.bin,10,7\nb.bin,10,0\nc.bin,10,3\n"


class LabelCase(CliCase):
    def setUp(self):
        super().setUp()
        samples = split_chunks(DIGIT_SAMPLES.read_bytes(), DIGIT_BYTES)
        for name, sample in zip("abc", samples):
            self.write_file(f"in/{name}.bin", sample)
        self.run_args = ["run", DIGITS, "--backend", "reference"]

    def build_args(self, option, contents, source=None):
        return [*self.run_args, "--input", source or self.scratch / "in",
                option, self.write_file("list.csv", contents)]


class Labels(LabelCase):
    def read_values(self, contents, *extra_args, source=None):
        report = self.run_json(*self.build_args("--labels", contents, source),
                               *extra_args)
        return [result["label"] for result in report["results"]]

    def test_accuracy_matches_expected_count(self):
        labels = map(int, DIGIT_LABELS.read_text().split())
        correct_count = sum(a == b for a,
                            b in zip(labels, get_expected_digit_classes()))
        args = [*self.run_args, "-i", DIGIT_SAMPLES, "--labels", DIGIT_LABELS]
        self.assertIn(f"{correct_count}/360 ({correct_count / 3.6:.1f}%)",
                      self.run_rsnpu(*args).stdout)
        shards = [self.run_json(*args, "--shard", f"{i}/3") for i in (1, 2, 3)]
        self.assertEqual(sum(shard["correct"] for shard in shards),
                         correct_count)

    def test_supported_formats_are_parsed(self):
        formats = [
            "7\r\n0\r\n3", "7\r0\r3\r", "\ufeff" + PLAIN, PLAIN + "\x1a",
            PLAIN.encode("utf-16"), MLPERF.encode("utf-16-be"),
            " 7 \n\n0\u00a0\n\t3\n\n", '"7"\n"0"\n"3"\n', "7,,\n0,,\n3,,\n,,\n",
            "7.0\n0.000e+00\n3\n", "7 0 3\n", "7,0,3", "label\n" + PLAIN,
            "# test set\n7\n# more\n0\n3\n", "0,7\n1,0\n2,3\n",
            ",label\n0,7\n1,0\n2,3\n", encode_npy("<i8", (3,), LABELS),
            MLPERF, MLPERF.replace(",", ";"), MLPERF.replace(",", "\t"),
            MLPERF.replace(",", ", "), "sep=,\n" + MLPERF,
            "R\xe9sultats,,\n\nfile,classes,label\n".encode("cp1252")
            + MLPERF.encode(),
            "c.bin,10,3\nx.bin,10,1\nb.bin,10,0\na.bin,10,7\n",
            MLPERF.replace(",", ",,"), f"```csv\n{MLPERF}```\n",
            "c.bin 3\nb.bin 0\na.bin 7\n", "c,3\nin/b,0\na,7\n",
            "[7, 0, 3]\n", "3,c.bin\n0,b.bin\n7,a.bin\n", "0,1,2\n" + MLPERF,
            ",0,1,2\n5,c.bin,10,3\n2,a.bin,10,7\n9,b.bin,10,0\n",
            "0,7\n1,0\n2,3\n# made by a script, on Monday\n",
            "label;file\n3,0;C:\\in\\c.bin\n0,0;b.bin\n7,0;./a.bin\n",
        ]
        for contents in formats:
            with self.subTest(contents):
                self.assertEqual(self.read_values(contents), LABELS)

    def test_rows_match_single_file_by_position(self):
        self.assertEqual(self.read_values(MLPERF,
                                          source=self.write_digit_samples(3)),
                         LABELS)

    def test_same_named_files_need_separate_rows(self):
        self.write_file("in/more/a.bin", bytes(DIGIT_BYTES))
        self.assert_rejected(self.build_args("--labels", MLPERF),
                             "one row matches both", "in/a.bin", "more/a.bin")
        self.assertEqual(self.read_values("in/a.bin,7\nb.bin,0\nc.bin,3\n"
                                          "more/a.bin,5\n"), [*LABELS, 5])

    def test_class_names_are_accepted_as_labels(self):
        self.assertEqual(self.read_values("Seven\nzero\nthree\n", "--classes",
                                          ",".join(NAMES)), LABELS)

    def test_invalid_labels_file_is_rejected(self):
        for contents, message in (
                ("", "0 labels for 3 samples"),
                ("7\n0\n", "2 labels for 3 samples"),
                ("7\n0\n3\n1\n", "4 labels for 3 samples"),
                ("seven?\n0\n3\n", "line 1 was parsed as a header"),
                ("7\n10\n3\n", "line 2: label 10 is not a class index from"),
                ("7\n-1\n3\n", "line 2: label -1"),
                ("7\n0.5\n3\n", "line 2: '0.5' is not a class index"),
                ("7,0\n0,0\n3,0\n", "line 1: the first column"),
                ("seven\nzero\nthree\n", "need --classes"),
                (MLPERF.replace("b.bin", "x.bin"), "no label for"),
                (MLPERF + "a.bin,10,1\n", "conflicting labels for"),
                (MLPERF.replace(",10,", ",12,"), "number of classes (10)"),
                (encode_npy("<f4", (3, 2), [0.0] * 6), "one-hot"),
                (b"PK\3\4\0\0\0", "not a text file")):
            with self.subTest(contents):
                self.assert_rejected(self.build_args("--labels", contents),
                                     "list.csv", message)

    def test_label_count_is_checked_at_end_of_pipe(self):
        output = self.scratch / "out.bin"
        completed = self.run_rsnpu(*self.build_args("--labels", PLAIN, "-"),
                                   "-o",
                                   output,
                                   input="x" * 4 * DIGIT_BYTES,
                                   status=2)
        self.assertIn("3 labels for 4 samples", completed.stderr)
        self.assertFalse(output.exists())


class Classes(LabelCase):
    def read_values(self, contents):
        report = self.run_json(*self.build_args("--classes", contents))
        return [result["class_name"] for result in report["results"]]

    def test_supported_formats_are_parsed(self):
        numbered = list(enumerate(NAMES))
        formats = [
            "\n".join(NAMES), "\r\n".join(NAMES).encode("utf-16"),
            ", ".join(NAMES), "class\n" + "\n\n".join(NAMES),
            "".join(f'"{name}";;\n' for name in NAMES),
            "".join(f"{i} {name}\n" for i, name in numbered),
            "id,name,note\n" + "".join(f"{i},{name},x\n"
                                       for i, name in numbered[::-1]),
        ]
        for contents in formats:
            with self.subTest(contents):
                self.assertEqual(self.read_values(contents),
                                 [NAMES[i]
                                  for i in get_expected_digit_classes()[:3]])

    def test_control_characters_in_names_are_replaced(self):
        names = "".join(f'n{i}, "%s" \x1b[2J \xe9\n' for i in range(10))
        self.assertEqual(self.read_values(names)[0],
                         f'n{get_expected_digit_classes()[0]}, "%s" ?[2J \xe9')

    def test_wrong_name_count_is_rejected(self):
        self.assert_rejected(self.build_args("--classes",
                                             "\n".join(NAMES + ["ten"])),
                             "11 names, but the model has 10 classes")


harness.main()
