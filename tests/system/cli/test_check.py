# SPDX-License-Identifier: MIT
"""rsnpu check detects a mismatch and reports its location."""
import hashlib
import json
import struct

import harness
from cli_support import (DIGITS, TAG_RESULT, TAG_TENSOR, ZOO, CliCase,
                         iterate_tensor_records, read_tensors)

VERSION_1_FILE = harness.DATA / "cli/digits-v1.tensors"
DESCRIPTOR_BYTES = 128
WEIGHT_BASE_OFFSET = 24 * 4
POINTWISE = 2  # the demo's third operator, and its third descriptor


class BackendCheckTests:
    """Mixed into a test case for each back end."""
    backend = None

    def build_check_args(self, model, *extra_args):
        return ["check", model, "--backend", self.backend, *extra_args]

    def modify_package_byte(self, package, name, offset, modify):
        """Modify a byte of file `name`, then update its manifest hash."""
        data = bytearray((package / name).read_bytes())
        old_hash = hashlib.sha256(data).hexdigest()
        data[offset] = modify(data[offset])
        (package / name).write_bytes(data)
        self.assert_rejected(self.build_check_args(package), name)
        manifest = package / "npu.json"
        manifest.write_text(manifest.read_text().replace(
            old_hash, hashlib.sha256(data).hexdigest()))

    def build_modified_package(self):
        package = self.scratch / "package"
        self.run_rsnpu("compile", DIGITS, "-o", package)
        offset, = struct.unpack_from(
            "<I", (package / "descriptors.bin").read_bytes(),
            POINTWISE * DESCRIPTOR_BYTES + WEIGHT_BASE_OFFSET)
        self.modify_package_byte(package, "weights.bin", offset,
                                 lambda old: (old ^ 0x80) | 1)
        return package

    def test_every_layer_is_compared(self):
        for against in "reference", "rk3588":
            report = self.run_json(*self.build_check_args(DIGITS, "--against",
                                                          against))
            self.assertEqual((report["match"], report["samples"],
                              report["against"]["backend"]),
                             (True, 32, against))
            compared = {layer["name"] for layer in report["layers"]
                        if layer["compared"]}
            self.assertLessEqual({"CONV_2D", "DEPTHWISE_CONV_2D", "MAX_POOL_2D",
                                  "FULLY_CONNECTED", "SOFTMAX"}, compared)

    def test_modified_weight_reports_its_operator(self):
        package = self.build_modified_package()
        report = self.run_json(*self.build_check_args(package), status=1)
        self.assertEqual(report["mismatch"]["operator"], POINTWISE)
        self.assertEqual(report["mismatch"]["coordinate"][3], 0)
        self.assertEqual([layer["different"] > 0
                          for layer in report["layers"][:POINTWISE + 1]],
                         [False, False, True])
        completed = self.run_rsnpu(*self.build_check_args(package), status=1)
        self.assertIn("operator 2 (CONV_2D)", completed.stderr)

    def test_report_is_independent_of_job_count(self):
        args = self.build_check_args(self.build_modified_package(), "--random",
                                     9)
        self.assertEqual(self.run_json(*args, "--jobs", 3, status=1),
                         self.run_json(*args, status=1))

    def test_version_1_tensors_file_is_readable(self):
        report = self.run_json(*self.build_check_args(DIGITS, "--tensors",
                                                      VERSION_1_FILE))
        self.assertEqual((report["match"], report["samples"]), (True, 1))
        self.assertIn("interpreter", report["against"]["description"])


class HostBackendCheck(BackendCheckTests, CliCase):
    backend = "engine"

    def test_audit_reports_modified_unused_weight(self):
        package = self.scratch / "package"
        for options in [], ["--no-tuning", "--weights", "flash"]:
            self.run_rsnpu("compile", DIGITS, "-o", package, *options)
            self.assertEqual(
                self.run_rsnpu(*self.build_check_args(package)).stderr, "")
            # The last byte is a lane beyond the ten classes.
            last = (package / "weights.bin").stat().st_size - 1
            self.modify_package_byte(package, "weights.bin", last,
                                     lambda old: old + 1)
            self.assertIn(
                f"byte {last}, of operator 8 (FULLY_CONNECTED), is "
                "0x01 instead of 0x00",
                self.run_rsnpu(*self.build_check_args(package)).stderr)


class QemuBackendCheck(BackendCheckTests, CliCase):
    backend = "qemu"


class HostSavedTensors(CliCase):
    def setUp(self):
        super().setUp()
        self.path = self.scratch / "board.tensors"
        self.run_rsnpu("run", DIGITS, "-b", "rk3588", "--random", 3,
                       "--save-tensors", self.path)
        self.args = ["check", DIGITS, "--tensors", self.path, "--against",
                     "reference"]

    def edit_saved_file(self, modify):
        data = bytearray(self.path.read_bytes())
        modify(data, list(iterate_tensor_records(data)))
        self.path.write_bytes(data[:-32] + hashlib.sha256(data[:-32]).digest())

    def flip_low_bits(self, tag, index, sample, *elements):
        def flip_elements(data, records):
            payload = [record[2] for record in records
                       if record[:2] == (tag, index)][sample]
            for element in elements:
                data[payload.start + element] ^= 1
        self.edit_saved_file(flip_elements)

    def test_first_mismatch_is_reported_with_details(self):
        tensor = self.run_json(*self.args)["layers"][1]["tensor"]
        element = (2 * 8 + 5) * 16 + 3
        expected, = struct.unpack_from(
            "b", read_tensors(self.path)[1].tensors[tensor], element)
        self.flip_low_bits(TAG_TENSOR, tensor, 1, element, element + 100)
        self.flip_low_bits(TAG_TENSOR, tensor, 2, 0)
        report = self.run_json(*self.args, status=1)
        del report["mismatch"]["tensor_name"]
        self.assertEqual(report["mismatch"], {
            "sample": 1, "operator": 1, "name": "DEPTHWISE_CONV_2D",
            "tensor": tensor, "coordinate": [0, 2, 5, 3], "value": expected ^ 1,
            "expected": expected, "different": 2})
        self.assertEqual(report["different_samples"], 2)
        text = self.run_rsnpu(*self.args, status=1).stdout
        for fragment in ("sample 1, operator 1 (DEPTHWISE_CONV_2D)",
                         "[0, 2, 5, 3]",
                         f"rk3588 has {expected ^ 1}, reference has {expected}",
                         "2 of 1024 values", "3 DIFFER"):
            self.assertIn(fragment, text)

    def test_full_run_output_is_compared(self):
        self.flip_low_bits(TAG_RESULT, 0, 0, 4)
        completed = self.run_rsnpu(*self.args, "--json", status=1)
        self.assertIn("the output of a whole run", completed.stderr)
        self.assertEqual(
            json.loads(completed.stdout)["outputs"][0]["different"], 1)

    def test_invalid_tensors_file_is_rejected(self):
        original = self.path.read_bytes()
        for data, message in ((original[:-1], "truncated or corrupt"),
                              (original[:8] + b"\2" + original[9:],
                               "version 2"),
                              (b"", "not a file from")):
            self.path.write_bytes(data)
            self.assert_rejected(self.args, message)
        self.path.write_bytes(original)
        self.assert_rejected(["check", ZOO / "no_bias/model.tflite",
                              *self.args[2:]], "another model")
        self.edit_saved_file(lambda data, records: struct.pack_into(
            "<Q", data, records[2][2].start - 8, 1 << 40))
        self.assert_rejected(self.args, "does not match the model")

    def test_vacuous_comparison_is_rejected(self):
        self.assert_rejected(["check", DIGITS, "-b", "reference"],
                             "against itself")
        self.assert_rejected(["check", DIGITS, "-b", "engine", "--random", 1,
                              "--shard", "2/2"], "no sample")
        self.assert_rejected([*self.args, "--random", 2], "its own samples")


harness.main()
