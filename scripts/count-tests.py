#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""count-tests.py TESTLOG.JSON...: count cases, where meson counts programs.

Names what was skipped or failed, and ends with "N passed, N failed".
"""
import json
import os
import re
import sys
from typing import Iterator, NamedTuple

TAP_LINE = re.compile(r"^(not )?ok \d+ ?(?:- )?(.*)$", re.MULTILINE)
PROGRAM_STATUSES = {"OK": "passed", "SKIP": "skipped"}


class CaseResult(NamedTuple):
    status: str
    name: str


def parse_program_log(line: str) -> list[CaseResult]:
    program = json.loads(line)
    results = []
    for negation, name in TAP_LINE.findall(program.get("stdout", "")):
        status = ("skipped" if "# SKIP" in name
                  else "failed" if negation else "passed")
        results.append(CaseResult(status, f"{program['name']}: {name}"))
    # A crash or a timeout leaves no "not ok", and a fuzzer prints no TAP.
    program_status = PROGRAM_STATUSES.get(program["result"], "failed")
    if not results or (program_status == "failed"
                       and not select_names(results, "failed")):
        results.append(CaseResult(program_status, program["name"]))
    return results


def read_logs(paths: list[str]) -> Iterator[CaseResult]:
    for path in paths:
        with open(path, encoding="utf-8") as log:
            for line in log:
                yield from parse_program_log(line)


def select_names(results: list[CaseResult], status: str) -> list[str]:
    return [result.name for result in results if result.status == status]


def main() -> int:
    results = list(read_logs(sys.argv[1:]))
    passed, failed, skipped = (select_names(results, status)
                               for status in ("passed", "failed", "skipped"))
    for name in skipped:
        print("skipped:", name)
    if skipped and not os.environ.get("RSNPU_TEST_DATA"):
        print("RSNPU_TEST_DATA is not set, so the tests on third-party data "
              "did not run; see docs/contributing.md.")
    for name in failed:
        print("FAILED:", name)
    print(f"{len(passed)} passed, {len(failed)} failed"
          + (f", {len(skipped)} skipped" if skipped else ""))
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main())
