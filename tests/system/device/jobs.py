# SPDX-License-Identifier: MIT
"""Load the RTL vectors, and build synthetic jobs in the same format."""
import json
import struct

import harness

SDRAM = 0x38000000
QPI = 0x40000000
MIB = 1 << 20
INPUT0_BASE, OUTPUT_BASE, K_SLICE = 2, 4, 15
DONE, ERROR, ABORTED = 1, 2, 3


def read_json_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def load_vectors(name):
    path = harness.DATA / f"rtl-vectors/{name}.jsonl"
    return {case["name"]: case for case in read_json_lines(path)}


def generate_contents(region):
    def hash_byte(x):
        x = (x ^ x >> 16) * 0x85EBCA6B & 0xFFFFFFFF
        x = (x ^ x >> 13) * 0xC2B2AE35 & 0xFFFFFFFF
        return (x ^ x >> 16) & 0xFF

    data = bytearray(hash_byte(region["seed"] + i * 0x9E3779B9 & 0xFFFFFFFF)
                     for i in range(region["length"]))
    if region["rule"] == "weights":
        data = data.replace(b"\x80", b"\x81")
        for i in range(region["tail_from"], len(data)):
            data[i] *= i % 8 < region["tail_lanes"]
    return data


def get_contents(region):
    if "hex" in region:
        return bytes.fromhex(region["hex"])
    if "fill" in region:
        return bytes([region["fill"]]) * region["length"]
    return generate_contents(region)


def get_images(case):
    """Yield (address, bytes) for the memory and descriptors of `case`."""
    for region in case["memory"]:
        yield region["address"], get_contents(region)
    yield case["job_base"], b"".join(struct.pack("<32I", *words)
                                     for words in case["descriptors"])


def make_job(descriptors, memory=()):
    return {"job_base": SDRAM, "timeout_cycles": 72000000,
            "descriptors": descriptors, "memory": list(memory)}


def make_descriptor(words):
    return [words.get(index, 0) for index in range(32)]


def make_clamp(source=SDRAM + 16 * MIB, target=SDRAM + 17 * MIB):
    """Return a CLAMP descriptor for 2x3x8 bytes; the input stride is 32."""
    return make_descriptor({
        0: 0x01000008, 2: source, 4: target, 6: 3 << 16 | 2, 7: 8 << 16 | 8,
        8: 3 << 16 | 2, 9: 32, 10: 24, 12: 0x01010101, 14: 0x0101, 15: 1,
        16: 56, 18: 48, 23: 0x7F00})


def make_largest_layer():
    """16x16 kernels over 4096 channels: 8 x 10^10 MACs in 48 MiB of zeros."""
    extent, cin, cout, out = 64, 4096, 32, 49
    return make_job([make_descriptor({
        0: 0x01000001, 2: SDRAM + MIB, 4: SDRAM + 50 * MIB,
        5: SDRAM + 4096, 6: extent << 16 | extent, 7: cout << 16 | cin,
        8: out << 16 | out, 9: extent * cin, 10: out * cout, 12: 0x01011010,
        14: 0x0801, 15: 1024, 16: extent * extent * cin, 18: out * out * cout,
        19: 16 * cout, 23: 0x7F80, 24: SDRAM + 17 * MIB,
        25: 256 * cin * cout})])


def make_longest_job():
    return make_job([make_clamp()] * 65535)
