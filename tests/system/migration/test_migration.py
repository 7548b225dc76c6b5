# SPDX-License-Identifier: MIT
"""Migration streams of the complete machine, with hart-state.c running."""
import lzma
import sys

import harness

sys.path.insert(0, str(harness.SOURCE / "tests/system/device"))
from machine import Machine  # noqa: E402

IMAGES = harness.BUILD / "tests/system/migration"
RELEASED_STREAM = harness.DATA / "device/machine-v1.xz"
ARGUMENTS = ("-kernel", IMAGES / "hart-state-lp.elf",
             "-serial", "file:hp-console")
OPTIONS = f"hp-image={IMAGES}/hart-state-hp.elf"
RESUME_TIMEOUT = 60


class MachineStream(harness.Case):
    def save_stream(self, machine):
        stream = self.scratch / "saved"
        machine.execute_qmp("stop")
        machine.migrate("migrate", stream)
        return stream

    def load_stream(self, stream):
        machine = Machine(self, OPTIONS, *ARGUMENTS, "-S", "-incoming", "defer")
        machine.migrate("migrate-incoming", stream)
        return machine

    def unpack_released_stream(self):
        stream = self.scratch / "released"
        stream.write_bytes(lzma.decompress(RELEASED_STREAM.read_bytes()))
        return stream

    def assert_registers_unchanged(self, machine):
        machine.execute_qmp("cont")
        print(file=machine.process.stdin, flush=True)
        self.assertEqual(machine.process.stdout.readline(),
                         "registers are unchanged\n",
                         (self.scratch / "hp-console").read_text())
        self.assertEqual(machine.process.wait(RESUME_TIMEOUT), 0)

    def test_new_stream_restores_both_harts(self):
        source = Machine(self, OPTIONS, *ARGUMENTS)
        self.assertEqual(source.process.stdout.readline(), "ready\n")
        self.assert_registers_unchanged(
            self.load_stream(self.save_stream(source)))

    def test_released_stream_restores_both_harts(self):
        self.assert_registers_unchanged(
            self.load_stream(self.unpack_released_stream()))


if __name__ == "__main__":
    harness.main()
