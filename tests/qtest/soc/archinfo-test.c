/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests of ARCHINFO. */
#include "qemu/osdep.h"
#include "board.h"

DEFINE_BOARD_TEST(archinfo, registers_identify_build,
                  " -global retrosoc-archinfo.build-id=0x200000001"
                  " -global retrosoc-archinfo.config-id=3")
{
    static const uint32_t expected[] = {
        0x41524348, 0,     0x4d494e49, 0x00010000, 1,          2,          3, 8,
        72000000,   32768, 0x40200001, 0x0002fffe, 0x02010082, 0x00001000,
    };

    for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
        assert_read(ARCHINFO + 4 * i, expected[i]);
    }
    assert_read(ARCHINFO + 0xf8, 0x00020000);
    assert_read(ARCHINFO + 0xfc, 0x023f1014);
    assert_read_fails(ARCHINFO + 0x38);
    assert_read_fails(ARCHINFO + 0x100);
    assert_write_fails(ARCHINFO, 0);
}
