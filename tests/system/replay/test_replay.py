# SPDX-License-Identifier: MIT
"""Tests of rsnpu replay on matching, mismatching and malformed vectors."""
import json

import harness

VECTORS = harness.DATA / "rtl-vectors"


def load_vector(file, name):
    jobs = map(json.loads, (VECTORS / file).read_text().splitlines())
    return next(job for job in jobs if job["name"] == name)


def load_edited_vector(path, value, name="sweep_fc_co8_k8",
                       file="sweeps.jsonl"):
    """Load a vector and set the member at `path` to `value`; None deletes."""
    job = parent = load_vector(file, name)
    for key in path[:-1]:
        parent = parent[key]
    if value is None:
        del parent[path[-1]]
    else:
        parent[path[-1]] = value
    return job


class Replay(harness.Case):
    def run_replay(self, job, *args, status=0):
        text = job if isinstance(job, str) else json.dumps(job)
        return self.run_rsnpu("replay", "-", *args, input=text, status=status)

    def test_totals_cover_all_files(self):
        result = self.run_rsnpu("replay", "-q", VECTORS / "faults.jsonl",
                                VECTORS / "findings.jsonl")
        self.assertEqual(result.stdout,
                         "112 matched, 0 differed, 0 not compared\n")

    def test_json_includes_fault_diagnostic(self):
        result = self.run_rsnpu("replay", VECTORS / "faults.jsonl", "--json",
                                "--only", "*slice_1025")
        [job] = json.loads(result.stdout)["jobs"]
        self.assertEqual((job["verdict"], job["result"], job["fault"]),
                         ("match", "ERROR", "DESCRIPTOR"))
        self.assertIn("K_SLICE (word 15) is 1025", job["notes"][0])

    def test_each_mismatch_kind_is_reported(self):
        for path, value, message in [
            (["registers", "result_code"], 2, "RESULT_CODE is 0x1, expected"),
            (["counters", "pack_cycles"], 26, "pack_cycles is 25, expected"),
            (["retired_at"], [320], "retired in cycle 319, expected 320"),
            (["retired_at"], [], "1 descriptors retired, expected 0"),
            (["outputs", 0, "sha256"], "0" * 64, "8 output bytes at 0x"),
            (["outputs", 0, "length"], 9, "extends outside 'memory'"),
            (["timing", "r_first"], 2, "active_cycles is"),
            (["memory", 0], None, "has no region at this address"),
            (["abort"], [{"first": 50, "last": 50, "result": "done"}],
             "gives ABORTED, expected DONE"),
            (["abort"], [{"first": 50, "last": 50, "result": "hangs"}],
             "does not trigger the expected erratum NPU-E7"),
        ]:
            with self.subTest(message):
                result = self.run_replay(load_edited_vector(path, value),
                                         status=1)
                self.assertIn("NOT as recorded", result.stdout)
                self.assertIn(message, result.stdout)

    def test_capture_only_members_take_effect(self):
        aborted = self.run_replay(load_edited_vector(["abort_at"], 100),
                                  "--json", status=1)
        [job] = json.loads(aborted.stdout)["jobs"]
        self.assertEqual((job["result"], job["counters"]["active_cycles"]),
                         ("ABORTED", 100))

        staging_layout = {"pass_limit": 8, "stride": 8, "out_c": 8,
                          "after_global_average": True}
        result = self.run_replay(
            load_edited_vector(["carry"], staging_layout, "sweep_clamp_c1"),
            status=1)
        self.assertIn("active_cycles is 87, expected 119", result.stdout)

        result = self.run_replay(
            load_edited_vector(["disturbed"], "a flush\x1b[2J"))
        self.assertIn("not compared: a flush?[2J", result.stdout)

    def test_invalid_members_are_rejected(self):
        for path, value, message in [
            (["version"], 2, "needs a newer rsnpu"),
            (["job_base"], None, "'job_base' is missing"),
            (["job_base"], 8, "multiple of 64"),
            (["timeout_cycles"], -1, "is -1, but must be 0 to"),
            (["timing", "r_first"], 0, "at least 1"),
            (["timing"], "fast", "'timing' must be an object"),
            (["descriptors"], [], "has 0 elements, expected 1 to 65535"),
            (["descriptors", 0], [1, 2], "has 2 words, expected 32"),
            (["descriptors", 0, 3], 1.5, "must be an integer"),
            (["memory", 0, "length"], 1 << 31, "under 1024 MiB"),
            (["memory", 0, "length"], 1 << 16, "overlap"),
            (["memory", 0, "hex"], "0", "hexadecimal digits"),
            (["memory", 0, "patch"], [[8, 0]], "must be 0 to 7"),
            (["bus_errors"], [{"direction": "up", "address": 0, "length": 1,
                               "response": 2}], "one of: read, write"),
            (["registers"], {}, "no register"),
        ]:
            with self.subTest(message):
                result = self.run_replay(load_edited_vector(path, value),
                                         status=2)
                self.assertIn("standard input:1: ", result.stderr)
                self.assertIn(message, result.stderr)

    def test_malformed_files_are_rejected(self):
        valid_line = json.dumps(load_vector("sweeps.jsonl", "sweep_clamp_c1"))
        for text, message in [
            ("", "no job"),
            (f"{valid_line}\n\n{valid_line[:-9]}",
             "input:3: expected exactly one complete"),
            (valid_line + valid_line, "exactly one complete JSON object"),
            ("[" * 1000000, "exactly one complete JSON object"),
        ]:
            with self.subTest(message):
                self.assertIn(message, self.run_replay(text, status=2).stderr)
        for args, message in [
            ([self.scratch / "absent"], "cannot open"),
            ([self.scratch], "cannot read"),
            ([VECTORS / "faults.jsonl", "--only", "x"], "matches 'x'"),
        ]:
            result = self.run_rsnpu("replay", *args, status=2)
            self.assertIn(message, result.stderr)


if __name__ == "__main__":
    harness.main()
