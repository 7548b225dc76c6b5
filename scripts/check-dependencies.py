#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""check-dependencies.py FILE...: check #include lines against the manual.

The rules are the "May include" column of the table in docs/architecture.md.
A file belongs to the row with the longest matching directory. It may include
the files of its own row, and the paths and libraries that the row lists.
Run this from the root of the checkout.
"""
import os
import re
import sys
from pathlib import Path
from typing import Iterator, Optional

ARCHITECTURE_PAGE = Path("docs/architecture.md")
TABLE_ROW = re.compile(r"^\| `([\w/.-]+/)` \|.*\| ([^|]*) \|$", re.MULTILINE)
INCLUDE_LINE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')
# The prefixes that identify each library's headers.
LIBRARY_HEADERS = {
    "GLib": ("glib.h", "glib/", "glib-"),
    "GIO": ("gio/",),
    "JSON-GLib": ("json-glib/",),
    "gdk-pixbuf": ("gdk-pixbuf/",),
    "libdrm": ("drm", "libdrm/", "xf86drm"),
    "QEMU": ("qemu/",),
    "QEMU's plugin API": ("qemu-plugin.h",),
}

Rules = dict[str, list[str]]


def read_rules() -> Rules:
    """Map each row's directory to the paths and libraries that it lists."""
    rows = TABLE_ROW.findall(ARCHITECTURE_PAGE.read_text(encoding="utf-8"))
    return {directory: [entry.strip("`") for entry in entries.split(", ")
                        if entry != "nothing"]
            for directory, entries in rows}


def check_rules(rules: Rules) -> Iterator[str]:
    for directory, entries in rules.items():
        for entry in directory, *entries:
            if entry not in LIBRARY_HEADERS and not Path(entry).exists():
                yield (f"{ARCHITECTURE_PAGE}: '{entry}' is neither a path nor "
                       "a known library")


def find_row(rules: Rules, path: str) -> Optional[str]:
    rows = [directory for directory in rules if path.startswith(directory)]
    return max(rows, key=len) if rows else None


def resolve_include(source: str, header: str) -> Optional[str]:
    """Return the project path or library of `header`; None for any other."""
    for directory in os.path.dirname(source), ".", "include":
        path = os.path.normpath(os.path.join(directory, header))
        if os.path.isfile(path):
            return path
    return next((library for library, prefixes in LIBRARY_HEADERS.items()
                 if header.startswith(prefixes)), None)


def is_allowed(rules: Rules, row: str, target: str) -> bool:
    return find_row(rules, target) == row or any(
        target == entry or (entry.endswith("/") and target.startswith(entry))
        for entry in rules[row])


def check_file(rules: Rules, source: str) -> Iterator[str]:
    row = find_row(rules, source)
    if row is None:
        yield f"{source}: no row of {ARCHITECTURE_PAGE} covers this file"
        return
    lines = Path(source).read_text(encoding="utf-8").splitlines()
    for line_number, line in enumerate(lines, 1):
        match = INCLUDE_LINE.match(line)
        target = resolve_include(source, match[1]) if match else None
        if target and not is_allowed(rules, row, target):
            yield (f"{source}:{line_number}: {row} may not include {target}; "
                   f"see {ARCHITECTURE_PAGE}")


def main() -> int:
    rules = read_rules()
    errors = list(check_rules(rules))
    for source in sys.argv[1:]:
        errors += check_file(rules, source)
    for error in errors:
        print(error, file=sys.stderr)
    return 1 if errors else 0


if __name__ == "__main__":
    sys.exit(main())
