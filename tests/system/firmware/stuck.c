/* SPDX-License-Identifier: MIT */
/* Firmware that never exits: it prints on LP, and sleeps on HP. */
#include "retrosoc/core/soc.h"
#include "retrosoc/lib/printf.h"

static __attribute__((noinline)) void loop_forever(void)
{
    for (;;) {
        if (RS_HART == RS_HART_LP) {
            rs_printf("still here\n");
        } else {
            __asm__ volatile("wfi");
        }
    }
}

int main(void)
{
    loop_forever();
    return 0;
}
