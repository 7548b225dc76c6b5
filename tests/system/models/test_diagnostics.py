# SPDX-License-Identifier: MIT
"""Test that the erratum and refuse models trigger their diagnostics.

The cli-models test checks their output bytes.
"""
import json

from harness import DATA, Case, main


class ModelDiagnostics(Case):
    def find_model_directories(self, pattern):
        directories = sorted((DATA / "models").glob(pattern))
        self.assertTrue(directories, pattern)
        return directories

    def test_erratum_models_warn_without_workarounds(self):
        for number in range(1, 5):
            for directory in self.find_model_directories(f"erratum{number}_*"):
                result = self.run_rsnpu(
                    "run", directory / "model.tflite", "--backend", "engine",
                    "--input", directory / "inputs.bin", "--no-workarounds")
                self.assertIn(f"NPU-E{number}: descriptor", result.stderr,
                              directory.name)

    def test_unsupported_models_report_every_cause(self):
        for directory in self.find_model_directories("refuse_*"):
            info = json.loads((directory / "info.json").read_text())
            # Use a relative path, because the directory name contains causes.
            result = self.run_rsnpu(
                "compile", "model.tflite", "-o", self.scratch / "package",
                cwd=directory, status=2)
            for cause in info["message_must_name_all_of"]:
                self.assertIn(cause, result.stderr)


main()
