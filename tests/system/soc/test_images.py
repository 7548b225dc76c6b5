# SPDX-License-Identifier: MIT
"""Tests of the machine's image loader and option validation."""
import struct

import harness

FLASH, SRAM, SDRAM, OPI = 0, 0x30000000, 0x38000000, 0x48000000
PASS = 0x80000001


def encode_failure(code):
    return 0x80000000 | code << 8


def build_status_writer(value):
    """Return position-independent code that writes `value` to TEST_STATUS."""
    return struct.pack(
        "<6I", 0x00000297, 0x0142A303,  # auipc t0, 0; lw t1, 20(t0)
        0x1000B2B7, 0x0862A223,         # lui t0, SYSCTRL; sw t1, 0x84(t0)
        0x0000006F, value)              # j .


def build_elf(address, data=build_status_writer(PASS), *, run_address=None,
              bss_size=0, entry=None, elf_class=1, machine=243, elf_type=2,
              flags=0, offset=84):
    """Return an ELF file with one segment."""
    run_address = address if run_address is None else run_address
    entry = run_address if entry is None else entry
    header = struct.pack(
        "<4s3B9x2H5I6H", b"\x7fELF", elf_class, 1, 1, elf_type, machine, 1,
        entry, 52, 0, flags, 52, 32, 1, 0, 0, 0)
    size = 84 - offset + len(data)
    return header + struct.pack("<8I", 1, offset, run_address, address, size,
                                size + bss_size, 7, 4) + data


class Images(harness.Case):
    def run_image(self, data, *args, **options):
        path = self.scratch / "image"
        path.write_bytes(data)
        return self.boot_firmware(path, *args, **options)

    def assert_rejected(self, message, data, *args, machine=""):
        with self.subTest(message):
            result = self.run_image(data, *args, machine=machine, status=1)
            self.assertIn(message, result.stderr)

    def test_exit_status_matches_test_status(self):
        for value, status in ((PASS, 0), (PASS | encode_failure(9), 0),
                              (encode_failure(0), 1),
                              (encode_failure(255), 255)):
            self.run_image(build_status_writer(value), status=status)

    def test_raw_image_runs_on_hp(self):
        self.run_image(build_status_writer(encode_failure(7)),
                       machine="boot-hart=hp", status=7)

    def test_elf_starts_at_entry_unless_it_has_reset_vector(self):
        code = (build_status_writer(encode_failure(5)) +
                build_status_writer(encode_failure(6)))
        self.run_image(build_elf(SRAM, code, entry=SRAM + 24), status=6)
        self.run_image(build_elf(FLASH, code, entry=FLASH + 24), status=5)

    def test_bss_is_not_loaded_into_flash(self):
        self.run_image(build_elf(FLASH, run_address=SDRAM, bss_size=32 << 20))

    def test_headers_below_memory_are_dropped(self):
        code = bytes(0x1000 - 84) + build_status_writer(PASS)
        self.run_image(build_elf(SRAM - 0x1000, code, entry=SRAM, offset=0))

    def test_sram_size_limits_image_size(self):
        image = build_elf(SRAM, bss_size=40 << 10)
        self.assert_rejected("overrun the 32 KiB of SRAM", image)
        self.run_image(image, machine="sram-size=64K")

    def test_invalid_images_are_rejected(self):
        self.assert_rejected("is empty", b"")
        self.assert_rejected("overrun the 16384 KiB of flash",
                             bytes((16 << 20) + 1))
        self.assert_rejected("no memory at 0x80000000", build_elf(0x80000000))
        self.assert_rejected("no memory at 0x10001000",
                             build_elf(FLASH, run_address=0x10001000))
        self.assert_rejected("OPI PSRAM is disabled at reset", build_elf(OPI))
        self.assert_rejected("not RV32: it is a 64-bit",
                             build_elf(FLASH, elf_class=2))
        self.assert_rejected("not RV32", build_elf(FLASH, machine=40))
        self.assert_rejected("link it first", build_elf(FLASH, elf_type=1))
        self.assert_rejected("boot-hart=hp", build_elf(SDRAM, flags=4))
        self.assert_rejected("no code at its entry point",
                             build_elf(SRAM, entry=SDRAM))
        for length, message in ((10, "the header needs 52 bytes"),
                                (60, "the program headers end at offset 84"),
                                (90, "a segment of 24 bytes at offset 84")):
            self.assert_rejected(f"truncated ELF file: {message}",
                                 build_elf(FLASH)[:length])
        self.assert_rejected("exceeds its memory size of 20 bytes",
                             build_elf(FLASH, bss_size=-4))

    def test_missing_file_or_directory_is_rejected(self):
        for path, message in ((self.scratch / "absent", "No such file"),
                              (self.scratch, "regular file")):
            self.assertIn(message, self.boot_firmware(path, status=1).stderr)

    def test_invalid_options_are_rejected(self):
        image = build_status_writer(PASS)
        self.assert_rejected("4K, 16K, 32K", image, machine="sram-size=8K")
        self.assert_rejected("lp or hp", image, machine="boot-hart=1")
        self.assert_rejected("log or trap", image, machine="lp-bus-error=on")
        self.assert_rejected("pass HP's image to -kernel", image,
                             machine="boot-hart=hp,hp-image=x")
        self.assert_rejected("64 MiB", image, "-m", "128M")
        self.assert_rejected("omit -cpu", image, "-cpu", "rv32")
        self.assert_rejected("omit -smp", image, "-smp", "1")
        self.assert_rejected("pass 'x' to -kernel", image, "-bios", "x")
        self.assert_rejected("overlap", build_elf(SDRAM),
                             machine=f"hp-image={self.scratch}/image")


if __name__ == "__main__":
    harness.main()
