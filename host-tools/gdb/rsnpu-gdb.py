# SPDX-License-Identifier: MIT
"""The `npu` command for gdb. QEMU does the decoding; see docs/inspecting.md."""
import os

import gdb

ERROR_PREFIX = "Error: "
COMMANDS = ("status", "fault", "counters", "descriptors", "descriptor",
            "tensor", "save", "break", "delete", "inject", "help")


def run_monitor_command(arguments: str) -> str:
    try:
        reply = gdb.execute(f"monitor npu {arguments}", to_string=True) or ""
    except gdb.error as error:
        raise gdb.GdbError(f"npu: not connected to QEMU: {error}") from None
    reply = reply.replace("\r\n", "\n")
    if reply.startswith(ERROR_PREFIX):
        raise gdb.GdbError(reply.removeprefix(ERROR_PREFIX).rstrip())
    return reply


class NpuCommand(gdb.Command):
    """Inspect the retroSoC NPU. `npu help` lists the subcommands."""

    def __init__(self) -> None:
        super().__init__("npu", gdb.COMMAND_DATA)
        self.break_command_used = False
        gdb.events.stop.connect(self.print_stop_reason)

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        tokens = gdb.string_to_argv(argument)
        if tokens[:1] == ["save"] and len(tokens) == 4:
            # QEMU writes the file, and its working directory may not be gdb's.
            tokens[3] = os.path.abspath(os.path.expanduser(tokens[3]))
        gdb.write(run_monitor_command(" ".join(tokens)))
        self.break_command_used |= tokens[:1] == ["break"]

    def complete(self, text: str, word: str) -> list[str]:
        return [name for name in COMMANDS if name.startswith(text)]

    def print_stop_reason(self, event: gdb.StopEvent) -> None:
        if self.break_command_used:
            gdb.write(run_monitor_command("why"))


NpuCommand()
