# SPDX-License-Identifier: MIT
"""For `make debug`: attach to the other hart, and report the test status."""
import gdb

TEST_STATUS = 0x1000B084
VALID, PASS, CODE_SHIFT = 1 << 31, 1, 8


def execute_silently(*commands: str) -> None:
    for command in commands:
        gdb.execute(command, to_string=True)


def attach_other_hart() -> None:
    """Inferior 1 is the hart that boots. The other is QEMU's process 2."""
    execute_silently("add-inferior", "inferior 2", "attach 2", "inferior 1",
                     "set schedule-multiple on")


def disconnect_target(event: object) -> None:
    """Disconnect, because detaching would resume the firmware."""
    if gdb.selected_inferior().connection:
        execute_silently("disconnect")


def report_test_status() -> None:
    status = int(gdb.parse_and_eval(f"*(unsigned *){TEST_STATUS}"))
    if status & PASS:
        gdb.write("The firmware passed.\n")
    elif status & VALID:
        code = status >> CODE_SHIFT & 0xFF
        gdb.write(f"The firmware failed with code {code}.\n")
    # Without a reset QEMU ignores `continue`, and gdb blocks indefinitely.
    execute_silently("monitor system_reset", "maintenance flush register-cache")
    gdb.write("The machine is reset; `continue` runs it again.\n")


def handle_stop(event: gdb.StopEvent) -> None:
    signal = getattr(event, "stop_signal", None)
    # QEMU attributes a machine stop to the last hart, even if it is in reset.
    if signal in ("SIGINT", "SIGQUIT"):
        gdb.execute("thread 1.1")
    # With -action shutdown=pause, QEMU reports a shutdown as SIGQUIT.
    if signal == "SIGQUIT":
        report_test_status()


execute_silently("handle SIGQUIT nopass", "set confirm off")
attach_other_hart()
gdb.events.gdb_exiting.connect(disconnect_target)
gdb.events.stop.connect(handle_stop)
