# SPDX-License-Identifier: MIT
"""Run the `console` blocks of the manual, and follow its links.

A page's commands run in order, in a directory that looks like the checkout. In
the output shown, "..." stands for any text.
"""
import os
import re
import subprocess

from harness import BUILD, SOURCE, TIMEOUT, Case, main

PAGES = [SOURCE / "README.md", *sorted((SOURCE / "docs").glob("*.md"))]
LINKED = ["docs", "host-tools", "target-fw", "include", "tests"]
BLOCK = re.compile(r"^```console\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# A command continues after a backslash, and in lines that start with ">".
EXAMPLE = re.compile(r"^\$ ((?:.*\\\n)*.*\n(?:> .*\n)*)((?:(?!\$ ).*\n)*)",
                     re.MULTILINE)
LINK = re.compile(r"\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)")


def normalize_whitespace(text):
    return "".join(line.rstrip() + "\n" for line in text.strip().splitlines())


def matches_output(expected, output):
    pattern = re.escape(normalize_whitespace(expected))
    pattern = re.sub(r"(?m)^(\\ )*\\\.\\\.\\\.\\\n", "(?:.*\n)?", pattern)
    return re.fullmatch(
        pattern.replace(r"\.\.\.", ".*"),
        normalize_whitespace(output),
        re.DOTALL)


def list_anchors(page):
    return {re.sub(r"[^\w -]", "", title).replace(" ", "-").lower()
            for title in re.findall(r"(?m)^#+ (.*)", page.read_text())}


class Manual(Case):
    def run_example(self, command):
        path = f"{BUILD}/bin:{SOURCE}/target-fw:{os.environ['PATH']}"
        return subprocess.run(
            ["bash", "-c", re.sub("(?m)^> ", "", command)],
            cwd=self.scratch, env=os.environ | {"PATH": path}, text=True,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, timeout=TIMEOUT)

    def check_examples(self, page):
        (self.scratch / "build").symlink_to(BUILD)
        for name in LINKED:
            (self.scratch / name).symlink_to(SOURCE / name)
        for block in BLOCK.findall(page.read_text()):
            for command, expected in EXAMPLE.findall(block):
                result = self.run_example(command)
                with self.subTest(command):
                    self.assertTrue(matches_output(expected, result.stdout),
                                    result.stdout)
                    # A failure has to be visible in the manual.
                    self.assertTrue(result.returncode == 0 or
                                    expected.strip(". \n"), result.stdout)

    def test_ellipsis_matches_any_text(self):
        self.assertTrue(matches_output("a ... z\n...\nend", "a b z\nend\n"))
        self.assertTrue(matches_output("a\n...\nend", "a \nb\nc\nend"))
        self.assertFalse(matches_output("a\n...\nend", "a\nb\n"))
        self.assertFalse(matches_output("", "surprise\n"))

    def test_links_resolve(self):
        for page in PAGES:
            for name, anchor in LINK.findall(page.read_text()):
                target = page.parent / name if name else page
                with self.subTest(f"{page.name}: {name}#{anchor}"):
                    self.assertTrue(target.exists())
                    self.assertTrue(
                        not anchor or anchor in list_anchors(target))

    def test_readme_lists_every_page(self):
        for page in PAGES[1:]:
            self.assertIn(f"(docs/{page.name})", PAGES[0].read_text())

    def test_named_files_exist(self):
        directories = "|".join([*LINKED, "compiler", "hw", "machine", "scripts",
                                "util"])
        for page in PAGES:
            for name in re.findall(rf"`((?:{directories})/[\w./-]*)`",
                                   page.read_text()):
                with self.subTest(f"{page.name}: {name}"):
                    self.assertTrue((SOURCE / name).exists() or
                                    (BUILD / "qemu/src" / name).exists())


for manual_page in PAGES:
    if BLOCK.search(manual_page.read_text()):
        setattr(Manual, f"test_examples_in_{manual_page.stem}",
                lambda self, page=manual_page: self.check_examples(page))

if __name__ == "__main__":
    main()
