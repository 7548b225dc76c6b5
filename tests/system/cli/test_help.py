# SPDX-License-Identifier: MIT
"""The manual page and the completion are consistent with --help."""
import re

import harness
from cli_support import CliCase

MANUAL = harness.BUILD / "host-tools/cli/rsnpu.1"
COMPLETION = harness.SOURCE / "host-tools/cli/rsnpu.bash"
COMPLETE = ('. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _rsnpu; '
            'echo "${COMPREPLY[@]}"')


def parse_manual_sections():
    """Map each subsection's title to its text, without font escapes."""
    text = re.sub(r"\\f.", "", MANUAL.read_text()).replace("\\-", "-")
    sections = re.findall(r"^\.SS ([^\n]+)\n(.*?)(?=^\.S[SH])", text,
                          re.M | re.S)
    return {title.lower(): body for title, body in sections}


class Help(CliCase):
    def list_commands(self):
        names = re.findall(r"^  (\w+)  ", self.run_rsnpu("--help").stdout, re.M)
        self.assertIn("run", names)
        return names

    def list_options(self, command):
        """Return the options in the help, such as "-o, --output FILE"."""
        text = self.run_rsnpu(command, "--help").stdout
        self.assertLessEqual(max(map(len, text.splitlines())), 80, command)
        self.assertEqual(self.run_rsnpu("help", command).stdout, text)
        return set(re.findall(r"^ {2,6}((?:-., )?--\S+(?: \S+)?)", text, re.M))

    def get_completions(self, *args):
        return self.run_command("bash", "-c", COMPLETE, COMPLETION,
                                harness.RSNPU, *args).stdout.split()

    def test_manual_page_lists_every_option(self):
        sections = parse_manual_sections()
        self.assertEqual([title for title in sections if " " not in title],
                         self.list_commands())
        for command in self.list_commands():
            text = sections[command]
            for group in re.findall(r"[\w-]+ options", text):
                text += sections[group]
            self.assertEqual(set(re.findall(r"^\.TP\n(.*)", text, re.M)),
                             self.list_options(command) - {"-h, --help"},
                             command)

    def test_completion_lists_commands_and_options(self):
        self.assertEqual(self.get_completions(""),
                         self.list_commands() + ["--help", "--version"])
        for command in self.list_commands():
            flags = [re.search(r"--\S+", option)[0]
                     for option in self.list_options(command)]
            self.assertCountEqual(self.get_completions(command, "--"), flags)

    def test_completion_lists_option_values(self):
        for args, expected in (
                (["run", "--hart", ""], ["lp", "hp"]),
                (["run", "-b", "r"], ["reference", "rk3588"]),
                (["compile", "--arena", "="], ["sdram", "sram"]),
                (["check", "--errata", "=", "f"], ["fatal"]),
                (["run", "--json", "--ba"], ["--backend"]),
                # With no candidates, the shell completes file names.
                (["run", "--input", ""], []), (["run", "mo"], [])):
            self.assertEqual(self.get_completions(*args), expected)


harness.main()
