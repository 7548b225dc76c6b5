# SPDX-License-Identifier: MIT
"""Each input format is converted to the expected input tensor bytes."""
import random
import struct

import harness
from cli_support import (DIGITS, DIGIT_BYTES, DIGIT_SAMPLES, ZOO, CliCase,
                         encode_bmp, encode_npy, encode_png, read_model_info,
                         read_tensors, split_chunks, unpack_int8)

TWO_DIGITS = DIGIT_SAMPLES.read_bytes()[:2 * DIGIT_BYTES]
STORED = unpack_int8(TWO_DIGITS)
PIXELS = [value + 128 for value in STORED]
REAL = [pixel / 255 for pixel in PIXELS]
RGB_MODEL = ZOO / "two_outputs/model.tflite"  # takes 10x10 RGB


def build_run_args(*args, model=DIGITS):
    return ["run", model, "--backend", "reference", "--input", *args]


class InputCase(CliCase):
    def capture_input(self, *args, model=DIGITS, **options):
        """Return the model's input bytes, and set self.completed."""
        saved = self.scratch / "saved"
        self.completed = self.run_rsnpu(*build_run_args(*args, model=model),
                                        "--save-tensors", saved, **options)
        return b"".join(entry.sample for entry in read_tensors(saved))

    def run_piped(self, path, *args, status=0):
        return self.run_command("sh",
                                "-c",
                                'cat "$0" | "$@"',
                                path,
                                harness.RSNPU,
                                *build_run_args("-", *args),
                                status=status)


class Raw(InputCase):
    def test_multiple_files_are_concatenated(self):
        first, second = (self.write_file(f"{index}.bin", data) for index, data
                         in enumerate(split_chunks(TWO_DIGITS, DIGIT_BYTES)))
        self.assertEqual(self.capture_input(first, second), TWO_DIGITS)
        self.assertEqual(self.capture_input(first, "--input", second),
                         TWO_DIGITS)

    def test_size_error_reports_expected_size(self):
        for size in 0, 63, 65:
            path = self.write_file("odd.bin", bytes(size))
            self.assert_rejected(build_run_args(path), path, f"{size} bytes",
                                 "64 bytes each (1x8x8x1 int8)")
            self.assertIn(f"standard input: {size} bytes",
                          self.run_piped(path, status=2).stderr)

    def test_pipe_accepts_raw_and_npy(self):
        saved = self.scratch / "saved"
        for data in TWO_DIGITS, encode_npy("<f4", (2, 8, 8), REAL):
            self.run_piped(self.write_file("data", data), "--save-tensors",
                           saved)
            self.assertEqual([entry.sample for entry in read_tensors(saved)],
                             split_chunks(TWO_DIGITS, DIGIT_BYTES))

    def test_raw_type_converts_elements(self):
        for name, data in (("uint8", bytes(PIXELS)),
                           ("float32", struct.pack("<128f", *REAL))):
            path = self.write_file("other.bin", data)
            self.assertEqual(self.capture_input(path, "--raw-type", name),
                             TWO_DIGITS)

    def test_wrong_raw_type_gives_a_warning(self):
        noise = random.Random(3)
        grey = [noise.randrange(120, 136) for _ in range(16 * DIGIT_BYTES)]
        for name, data in (
                ("uint8", bytes(grey)),
                ("float32", struct.pack("<1024f", *(x / 255 for x in grey)))):
            path = self.write_file("other.bin", data)
            self.assertEqual(self.capture_input(path), data)
            self.assertIn(f"give --raw-type {name}", self.completed.stderr)
            self.capture_input(path, "--raw-type", name)
            self.assertEqual(self.completed.stderr, "")
        for data in (DIGIT_SAMPLES.read_bytes(), noise.randbytes(1024),
                     bytes(x ^ 128 for x in grey), b"\x7f\x80" * 512,
                     bytes(1024), b"\x40" * 1024):
            self.capture_input(self.write_file("own.bin", data))
            self.assertEqual(self.completed.stderr, "")

    def test_partial_image_signature_is_read_as_raw(self):
        for start in b"BM", b"\xff\xd8\xff":
            data = start.ljust(DIGIT_BYTES, b"\0")
            self.assertEqual(
                self.capture_input(self.write_file("like.bin", data)), data)

    def test_unsupported_format_is_identified(self):
        for name, message in (("a.npz", "NumPy archive"), ("a.WAV", "audio"),
                              ("a.csv", "text"), ("a.gif", "PNG")):
            self.assert_rejected(
                build_run_args(self.write_file(name, TWO_DIGITS)), message)
        self.assert_rejected(build_run_args(self.scratch / "none"),
                             "none: No such file")


class Npy(InputCase):
    def write_array(self, *arguments, **options):
        return self.write_file("array.npy", encode_npy(*arguments, **options))

    def test_element_types_are_converted(self):
        for descr, values in (("|i1", STORED), ("<i8", STORED), (">i2", STORED),
                              ("|u1", PIXELS), ("<f2", REAL), ("<f4", REAL),
                              (">f8", REAL)):
            with self.subTest(descr):
                path = self.write_array(descr, (2, 8, 8, 1), values)
                self.assertEqual(self.capture_input(path), TWO_DIGITS)
        self.assertIn("float64 quantised to int8 with scale 0.00392157 and "
                      "zero point -128", self.completed.stdout)

    def test_bool_is_converted_to_zero_or_one(self):
        path = self.write_array("|b1", (8, 8), b"\0\1" * 32)
        self.assertEqual(unpack_int8(self.capture_input(path)),
                         [-128, 127] * 32)

    def test_compatible_shapes_and_versions_are_accepted(self):
        for version, shape in ((1, (2, 1, 8, 8, 1)), (2, (2, 8, 8)),
                               (3, (2, 64)), (1, (128,))):
            path = self.write_array("|i1", shape, STORED, version=version)
            self.assertEqual(self.capture_input(path), TWO_DIGITS)

    def test_fortran_order_is_transposed(self):
        values = [STORED[n * 64 + y * 8 + x]
                  for x in range(8) for y in range(8) for n in range(2)]
        path = self.write_array("<i2", (2, 8, 8), values, fortran=True)
        self.assertEqual(self.capture_input(path), TWO_DIGITS)

    def test_float_model_gets_floats(self):
        directory = ZOO / "float_io"
        data = (directory / "inputs.bin").read_bytes()
        values = struct.unpack(f"<{len(data) // 4}f", data)
        shape = (4, *read_model_info(directory)["inputs"][0]["shape"][1:])
        self.assertEqual(
            self.capture_input(self.write_array("<f8", shape, values),
                               model=directory / "model.tflite"), data)

    def test_wrong_shape_is_rejected(self):
        path = self.write_array("|i1", (1, 3, 10, 10), bytes(300))
        self.assert_rejected(build_run_args(path, model=RGB_MODEL),
                             "(1, 3, 10, 10)", "1x10x10x3", "channels last")
        path = self.write_array("|i1", (0, 8, 8), b"")
        self.assert_rejected(build_run_args(path), "(0, 8, 8)")

    def test_invalid_array_is_rejected(self):
        data_bytes = encode_npy("|i1", (2, 8, 8), STORED)
        for data, message in (
                (data_bytes[:-1],
                 "declares 128 bytes of data, but the file has 127"),
                (data_bytes[:20], "truncated"),
                (TWO_DIGITS, "not a .npy file"),
                (encode_npy("|O", (64,), b""), "unsupported dtype"),
                (encode_npy("|i1", (1 << 62, 64), b""),
                 "element count exceeds"),
                (encode_npy("|i1", (1,) * 33, b""), "rank exceeds"),
                (encode_npy("|i1", (-1,), b""), "axis length '-1'"),
                (encode_npy("<i2", (64,), [200] * 64), "contains 200"),
                (encode_npy("<f4", (64,), [float("nan")] * 64),
                 "contains nan")):
            self.assert_rejected(
                build_run_args(self.write_file("bad.npy", data)), "bad.npy",
                message)

    def test_clipping_is_reported(self):
        path = self.write_array("<f4", (64,), [255.0] * 32 + [0.0] * 32)
        self.assertEqual(unpack_int8(self.capture_input(path)),
                         [127] * 32 + [-128] * 32)
        self.assertIn("32 of 64 input values", self.completed.stderr)


class Images(InputCase):
    def test_rgb_channel_order_is_preserved(self):
        rgb = random.Random(1).randbytes(300)
        opaque = b"".join(pixel + b"\xff" for pixel in split_chunks(rgb, 3))
        for name, data in (("a.png", encode_png(10, 10, 3, rgb)),
                           ("b.PNG", encode_png(10, 10, 4, opaque)),
                           ("c.bmp", encode_bmp(10, 10, rgb)),
                           ("no-suffix", encode_bmp(10, 10, rgb))):
            with self.subTest(name):
                input_bytes = self.capture_input(self.write_file(name, data),
                                                 model=RGB_MODEL)
                self.assertEqual(unpack_int8(input_bytes),
                                 [level - 128 for level in rgb])

    def test_grey_conversion_is_reported(self):
        path = self.write_file("digit.png", encode_png(8, 8, 1, PIXELS[:64]))
        self.assertEqual(self.capture_input(path), TWO_DIGITS[:64])
        self.assertIn("scaled to 8x8 grey", self.completed.stdout)
        self.assertIn("pixels 0..255 taken as 0..1", self.completed.stdout)

    def test_pixel_range_maps_pixel_values(self):
        path = self.write_file("digit.png", encode_png(8, 8, 1, PIXELS[:64]))
        self.assertEqual(
            unpack_int8(self.capture_input(path, "--pixel-range", "1:0")),
            [127 - pixel for pixel in PIXELS[:64]])
        self.assertIn("taken as 1..0", self.completed.stdout)
        self.assert_rejected(build_run_args(path, "--pixel-range", "255"),
                             "0:255")

    def test_scaled_image_uses_luma_and_white_background(self):
        for channels, pixel, level in ((3, [255, 0, 0], 76),
                                       (4, [0, 0, 0, 0], 255)):
            path = self.write_file("flat.png",
                                   encode_png(33, 5, channels, pixel * 165))
            self.assertEqual(unpack_int8(self.capture_input(path)),
                             [level - 128] * 64)

    def test_fit_selects_stretch_or_crop(self):
        row = [0] * 8 + [255] * 8 + [0] * 8
        path = self.write_file("wide.png", encode_png(24, 8, 1, row * 8))
        stretched = unpack_int8(self.capture_input(path))
        self.assertEqual([stretched[x] for x in (0, 4, 7)], [-128, 127, -128])
        self.assertEqual(unpack_int8(self.capture_input(path, "--fit", "crop")),
                         [127] * 64)

    def test_jpeg_exif_orientation_is_applied(self):
        # Stored white on the left, with an Exif tag that rotates it clockwise.
        levels = unpack_int8(
            self.capture_input(harness.DATA / "cli/turned.jpg"))
        self.assertGreater(min(levels[:24]), 120)
        self.assertLess(max(levels[40:]), -120)

    def test_png_exif_orientation_is_applied(self):
        def encode_exif(byte_order_mark, order, orientation):
            return byte_order_mark + struct.pack(order + "HIH" + "2HI2H" * 2,
                                                 42, 8, 2, 0x100, 3, 1, 8, 0,
                                                 0x112, 3, 1, orientation, 0)

        # Output indices of the first two stored pixels, per orientation.
        positions = [(0, 1), (7, 6), (63, 62), (56, 57),
                     (0, 8), (7, 15), (63, 55), (56, 48)]
        cases = [(encode_exif(*order, tag), position)
                 for tag, position in enumerate(positions, 1)
                 for order in ((b"II", "<"), (b"MM", ">"))]
        cases += [(encode_exif(b"II", "<", 6)[:25], (0, 1)),
                  (encode_exif(b"II", "<", 9), (0, 1))]
        for data, position in cases:
            input_bytes = unpack_int8(self.capture_input(self.write_file(
                "a.png", encode_png(8, 8, 1, [255, 128] + [0] * 62, data))))
            self.assertEqual((input_bytes.index(127), input_bytes.index(0)),
                             position, data)

    def test_invalid_image_is_rejected(self):
        noise = random.Random(2).randbytes(64 * 64 * 3)
        jpeg = (harness.DATA / "cli/turned.jpg").read_bytes()
        for name, data in (("truncated.png",
                            encode_png(64, 64, 3, noise)[:5000]),
                           ("truncated.bmp", encode_bmp(64, 64, noise)[:5000]),
                           ("truncated.jpg", jpeg[:-12]),
                           ("text.jpg", b"not an image"), ("empty.png", b"")):
            with self.subTest(name):
                self.assert_rejected(
                    build_run_args(self.write_file(name, data)), name,
                    "cannot decode the image")
        path = self.write_file("huge.png", encode_png(50000, 50000, 1, b""))
        self.assert_rejected(build_run_args(path), "megapixels")
        path = self.write_file("a.png", encode_png(2, 2, 1, bytes(4)))
        model = ZOO / "fc_k4096/model.tflite"
        self.assert_rejected(build_run_args(path, model=model), "not an image")


class SeveralInputs(InputCase):
    directory = harness.DATA / "models/three_inputs"
    model = directory / "model.tflite"

    def test_each_input_reads_its_own_file(self):
        data_bytes = (self.directory / "inputs.bin").read_bytes()
        first, second, third = (
            b"".join(sample[part] for sample in split_chunks(data_bytes, 132))
            for part in (slice(50), slice(50, 125), slice(125, 132)))
        array = encode_npy("|i1", (4, 5, 5, 3), second)
        paths = [self.write_file("a.bin", first),
                 self.write_file("b.npy", array),
                 self.write_file("c.bin", third)]
        self.assertEqual(self.capture_input(*paths, model=self.model),
                         data_bytes)
        self.assertIn("b.npy feeds '", self.completed.stdout)
        self.assertEqual(self.capture_input(*paths, "--shard", "2/2",
                                            model=self.model),
                         data_bytes[2 * 132:])
        self.write_file("c.bin", third[:7])
        for input_paths, message in (
                (paths, "4 for input 0, 1 for input 2"),
                (paths[:2], "3 inputs, but --input names 2"),
                (paths[1:2], "--input once for each"),
                (paths[2:], "1x5x5x2 int8, then 1x5x5x3 int8")):
            self.assert_rejected(build_run_args(*input_paths, model=self.model),
                                 message)

    def test_pipe_with_fewer_samples_is_rejected(self):
        self.assert_rejected(
            build_run_args(self.write_file("a.bin", bytes(2 * 50)), "-",
                           self.write_file("c.bin", bytes(2 * 7)),
                           model=self.model),
            "different numbers of samples: input 1 ends after 1",
            input="x" * 75)


class Directories(InputCase):
    def test_sample_files_are_read_in_natural_order(self):
        files = {"in/s2.bin": bytes([1] * 64),
                 "in/s010.png": encode_png(8, 8, 1, [130] * 64),
                 "in/s11.npy": encode_npy("|i1", (2, 64), [3] * 64 + [4] * 64),
                 "in/sub/\x1b.bin": bytes([5] * 64),
                 "in/README.md": b"words", "in/._s2.bin": b"hidden"}
        for name, data in files.items():
            self.write_file(name, data)
        self.assertEqual(list(self.capture_input(self.scratch / "in")[::64]),
                         [1, 2, 3, 4, 5])
        self.assertIn("s010.png): class", self.completed.stdout)
        self.assertIn("sub/?.bin", self.completed.stdout)
        self.assertIn("left out 1 file", self.completed.stdout)

    def test_invalid_directory_is_rejected(self):
        directory = self.write_file("in/notes.txt", "").parent
        self.assert_rejected(build_run_args(directory), "contains no")
        (directory / "loop").symlink_to(directory)
        self.assert_rejected(build_run_args(directory), "nested")
        (directory / "loop").unlink()
        self.write_file("in/a.bin", TWO_DIGITS)
        self.write_file("in/b.bin", b"short")
        self.assert_rejected(build_run_args(directory), "b.bin: 5 bytes")


harness.main()
