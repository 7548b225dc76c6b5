# SPDX-License-Identifier: MIT
"""Every model directory, on every back end, against its goldens."""
import hashlib
import shutil

import harness
from cli_support import ZOO, CliCase, read_model_info, read_tensors

PROJECT_MODELS = harness.DATA / "models"
MLPERF = ["kws", "vww", "resnet8", "ad01"]
EXPANDABLE = ["refuse_dilation", "refuse_depthwise5x5"]
# These only move bytes or compute shapes, so a rewrite may remove their
# tensors. All others must be saved, unless they are in a dilation's batches.
FOLDABLE = {"PAD", "PADV2", "RESHAPE", "EXPAND_DIMS", "SQUEEZE", "SHAPE",
            "STRIDED_SLICE", "PACK", "GATHER", "REDUCE_PROD", "CONCATENATION",
            "SPACE_TO_BATCH_ND", "BATCH_TO_SPACE_ND"}
KWS_TOP_1 = 901


def needs_expand(directory):
    return (directory.name in EXPANDABLE
            or read_model_info(directory).get("expand", False))


def is_unsupported(directory):
    return read_model_info(directory)["expect"] == "refuse"


def list_model_directories(root):
    directories = sorted(path.parent for path in root.glob("*/info.json"))
    assert directories, f"{root} contains no model"
    return directories


def list_supported_models(root):
    return [directory for directory in list_model_directories(root)
            if needs_expand(directory) or not is_unsupported(directory)]


class GoldenTests:
    """Mixed into a test case for each back end."""
    options = []

    def run_model(self, directory, *extra_args):
        output = self.scratch / "out.bin"
        self.completed = self.run_rsnpu("run", directory / "model.tflite",
                                        *self.options, "--output", output,
                                        *extra_args)
        return output.read_bytes()

    def check_layers(self, directory, *extra_args):
        """Check the outputs and layer hashes of the samples in layers.tsv."""
        rows = [line.split("\t")
                for line in (directory / "layers.tsv").read_text().splitlines()]
        count, total = int(rows[-1][0]) + 1, read_model_info(directory)["N"]
        inputs, outputs = (data[:len(data) // total * count] for data in (
            (directory / name).read_bytes()
            for name in ("inputs.bin", "outputs.bin")))
        path = self.scratch / "tensors"
        self.assertEqual(self.run_model(directory, "--save-tensors", path, "-i",
                                        self.write_file("in.bin", inputs),
                                        *extra_args), outputs)
        saved = read_tensors(path)
        batched = False
        for sample, op, name, tensor, _, digest in rows:
            batched = (batched or name == "SPACE_TO_BATCH_ND") \
                and name != "BATCH_TO_SPACE_ND"
            data = saved[int(sample)].tensors.get(int(tensor))
            location = f"sample {sample}, operator {op} ({name})"
            if data is None:
                self.assertTrue(name in FOLDABLE or batched, f"no {location}")
            else:
                self.assertEqual(hashlib.sha256(data).hexdigest(), digest,
                                 location)

    def check_models(self, models):
        for directory in models:
            with self.subTest(directory.name):
                expand = ["--expand"] if needs_expand(directory) else []
                self.check_layers(directory, *expand)

    def test_zoo_models_match_goldens(self):
        self.check_models(list_supported_models(ZOO))

    def test_project_models_match_goldens(self):
        self.check_models(list_supported_models(PROJECT_MODELS))

    def test_mlperf_layers_match_goldens(self):
        self.check_models([harness.get_third_party_path(f"models/{name}")
                           for name in MLPERF])


class NpuGoldenTests(GoldenTests):
    def test_mlperf_corpora_match_goldens(self):
        for name in MLPERF:
            directory = harness.get_third_party_path(f"models/{name}")
            labels = [f"--labels={path}"
                      for path in directory.glob("labels.txt")]
            self.assertEqual(self.run_model(directory, "-i",
                                            directory / "inputs.bin", *labels),
                             (directory / "outputs.bin").read_bytes(), name)
            if name == "kws":
                self.assertIn(f"{KWS_TOP_1}/1000", self.completed.stdout)


class HostReference(GoldenTests, CliCase):
    options = ["--backend", "reference"]


class HostRk3588(GoldenTests, CliCase):
    options = ["--backend", "rk3588"]


# Each model's samples share one NPU, so errata that need an earlier job count.
class HostEngine(NpuGoldenTests, CliCase):
    options = ["--backend", "engine", "--errata", "fatal"]


class QemuLp(NpuGoldenTests, CliCase):
    options = ["--hart", "lp", "--errata", "fatal"]


class QemuHp(NpuGoldenTests, CliCase):
    options = ["--hart", "hp", "--errata", "fatal"]


class HostUnsupportedModels(CliCase):
    def check_rejection(self, directory, *extra_args):
        # Use a neutral path, so that quoting it cannot match a cause.
        model = shutil.copyfile(directory / "model.tflite", self.scratch / "m")
        causes = read_model_info(directory)["message_must_name_one_of"]
        for args in [["compile"], ["run", "--random", 1], *extra_args]:
            message = self.run_rsnpu(*args,
                                     "m",
                                     "-o",
                                     "out",
                                     status=2,
                                     cwd=self.scratch).stderr
            self.assertTrue(any(cause.lower() in message.lower()
                                for cause in causes), message)
            self.assertEqual(list(self.scratch.iterdir()), [model])
        return message

    def test_error_names_the_cause(self):
        directories = (list_model_directories(ZOO)
                       + list_model_directories(PROJECT_MODELS))
        for directory in filter(is_unsupported, directories):
            with self.subTest(directory.name):
                message = self.check_rejection(directory)
                if needs_expand(directory):
                    self.assertIn("--expand", message)

    def test_reference_backend_prints_fix_hints(self):
        self.assertIn("remedy", self.check_rejection(
            ZOO / "refuse_float", ["run", "--random", 1, "-b", "reference"]))

    def test_mlperf_float_model_is_rejected(self):
        self.assertIn("quanti", self.check_rejection(
            harness.get_third_party_path("models/kws_float")))


harness.main()
