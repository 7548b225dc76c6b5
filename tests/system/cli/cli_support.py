# SPDX-License-Identifier: MIT
"""CLI test helpers, with file encoders and decoders independent of rsnpu."""
import hashlib
import json
import struct
import zlib
from dataclasses import dataclass, field

from harness import DATA, SOURCE, Case

DEMO = SOURCE / "host-tools/demo"
DIGITS = DEMO / "digits.tflite"
DIGIT_SAMPLES = DEMO / "samples.bin"
DIGIT_RESULTS = DEMO / "results.bin"
DIGIT_LABELS = DEMO / "labels.txt"
DIGIT_BYTES = 64
DIGIT_CLASSES = 10
DIGIT_COUNT = 360
ZOO = DATA / "zoo"
UNBOUNDED_RUN = ["--random", "4000000000"]

STRUCT_CODES = {"i1": "b", "u1": "B", "i2": "h", "u2": "H", "i4": "i",
                "i8": "q", "f2": "e", "f4": "f", "f8": "d"}


def read_model_info(directory):
    return json.loads((directory / "info.json").read_text())


def unpack_int8(data):
    return list(struct.unpack(f"{len(data)}b", data))


def split_chunks(data, size):
    return [data[offset:offset + size] for offset in range(0, len(data), size)]


def get_expected_digit_classes():
    """Return the top class of each demo sample in TFLite's results."""
    rows = split_chunks(unpack_int8(DIGIT_RESULTS.read_bytes()), DIGIT_CLASSES)
    return [row.index(max(row)) for row in rows]


def encode_npy(descr, shape, values, fortran=False, version=1):
    text = repr({"descr": descr, "fortran_order": fortran, "shape": shape})
    length = struct.pack("<H" if version == 1 else "<I", len(text) + 1)
    data = values if isinstance(values, bytes) else struct.pack(
        descr[0].replace("|", "<") + STRUCT_CODES[descr[1:]] * len(values),
        *values)
    return (b"\x93NUMPY" + bytes([version, 0]) + length + text.encode() + b"\n"
            + data)


def encode_png(width, height, channels, pixels, exif=None):
    def encode_chunk(kind, data):
        return (struct.pack(">I", len(data)) + kind + data
                + struct.pack(">I", zlib.crc32(kind + data)))

    colour_type = {1: 0, 3: 2, 4: 6}[channels]
    rows = b"".join(b"\0" + row
                    for row in split_chunks(bytes(pixels), width * channels))
    header = struct.pack(">2I5B", width, height, 8, colour_type, 0, 0, 0)
    return (b"\x89PNG\r\n\x1a\n" + encode_chunk(b"IHDR", header)
            + (encode_chunk(b"eXIf", exif) if exif else b"") + encode_chunk(
                b"IDAT", zlib.compress(rows)) + encode_chunk(b"IEND", b""))


def encode_bmp(width, height, rgb):
    rows = [b"".join(pixel[::-1] for pixel in split_chunks(row, 3)) + bytes(
        -len(row) % 4) for row in split_chunks(bytes(rgb), width * 3)]
    data = b"".join(reversed(rows))
    return (struct.pack("<2sI4xI", b"BM", 54 + len(data), 54)
            + struct.pack("<I2i2H2I16x", 40, width, height, 1, 24, 0, len(data))
            + data)


@dataclass
class SavedSample:
    """One sample of a --save-tensors file."""
    index: int
    sample: bytes
    result: bytes = b""
    tensors: dict = field(default_factory=dict)


TENSORS_HEADER_BYTES = 44
TENSORS_RECORD = struct.Struct("<IIQ")
TAG_SAMPLE, TAG_RESULT, TAG_TENSOR = 1, 2, 3


def iterate_tensor_records(data):
    """Yield the tag, index and payload slice of each record in `data`."""
    assert data[:12] == b"RSNPUTEN\1\0\0\0"
    assert hashlib.sha256(data[:-32]).digest() == data[-32:]
    offset = TENSORS_HEADER_BYTES
    while offset < len(data) - 32:
        tag, size, index = TENSORS_RECORD.unpack_from(data, offset)
        offset += TENSORS_RECORD.size + size
        yield tag, index, slice(offset - size, offset)


def read_tensors(path):
    data = path.read_bytes()
    saved = []
    for tag, index, payload in iterate_tensor_records(data):
        if tag == TAG_SAMPLE:
            saved.append(SavedSample(index, data[payload]))
        elif tag == TAG_RESULT:
            saved[-1].result = data[payload]
        elif tag == TAG_TENSOR:
            saved[-1].tensors[index] = data[payload]
    return saved


class CliCase(Case):
    def write_file(self, name, contents):
        path = self.scratch / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents.encode() if isinstance(contents, str)
                         else contents)
        return path

    def write_digit_samples(self, count):
        return self.write_file("digits.bin",
                               DIGIT_SAMPLES.read_bytes()[:count * DIGIT_BYTES])

    def run_json(self, *args, **options):
        return json.loads(self.run_rsnpu(*args, "--json", **options).stdout)

    def assert_rejected(self, args, *fragments, **options):
        """Expect exit status 2, no stdout, and each fragment in stderr."""
        completed = self.run_rsnpu(*args, status=2, **options)
        self.assertEqual(completed.stdout, "")
        for fragment in fragments:
            self.assertIn(str(fragment), completed.stderr)
