/* SPDX-License-Identifier: MIT */
/* Exercise one runtime feature, selected by a character from the console. */
#include "retrosoc/core/csr.h"
#include "retrosoc/hal/clint.h"
#include "retrosoc/hal/uart.h"
#include "retrosoc/lib/printf.h"
#include "retrosoc/lib/string.h"
#include "retrosoc/service/test.h"

enum {
    ECALL_BYTES = 4,
    SLEEP_US = 500,
};

static volatile float clobbered = 3;
static volatile uint32_t last_cause;

static uint32_t skip_ecall(uint32_t cause, uint32_t pc, uint32_t address)
{
    (void)address;
    last_cause = cause;
    clobbered = clobbered * clobbered + clobbered / 7;
    return pc + ECALL_BYTES;
}

static void resume_after_exception(void)
{
    float live = clobbered + 1;

    rs_exception_attach(skip_ecall);
    __asm__ volatile("ecall" ::: "memory");
    RS_CHECK(live == 4);
    rs_printf("resumed after cause %lu\n", last_cause);
}

static void measure_sleep(void)
{
    uint64_t start = rs_time_us();

    rs_sleep_us(SLEEP_US);
    rs_printf("slept %llu us\n", rs_time_us() - start);
}

static void print_formats(void)
{
    char text[] = "abcdef";

    memmove(text + 1, text, 3);
    rs_printf("[%d|%5d|%05d|%lu|%llu|%lld|%08lx|%zu|%c|%8s|%%]\n", -1, -42, -42,
              UINT32_MAX, UINT64_MAX, INT64_MIN, (uint32_t)0xbeef, sizeof(text),
              'x', text);
    rs_printf("[%-4i|%-3s|%-2c|%2c|%04X|%p]\n", -7, "a", 'b', 'c', 0xabu,
              (void *)RS_SOC_HP_PLIC_BASE);
}

int main(void)
{
    switch (rs_console_read()) {
    case 'h': /* the handler's frame cannot be saved */
        rs_exception_attach(skip_ecall);
        __asm__ volatile("li sp, 1\n ecall");
        break;
    case 'i': /* with an invalid stack pointer */
        __asm__ volatile("li sp, 1\n unimp");
        break;
    case 'm':
        __asm__ volatile("lw zero, 0(%0)" ::"r"(RS_SOC_SRAM_BASE + 1));
        break;
    case 'u':
        rs_alarm_set(0, NULL);
        __asm__ volatile("1: wfi\n j 1b");
        break;
    case 'e':
        resume_after_exception();
        break;
    case 's':
        measure_sleep();
        break;
    case 'p':
        print_formats();
        break;
    case 'c':
        RS_CHECK_OK(rs_irq_attach(RS_IRQ_COUNT, NULL));
        break;
    case 'q':
        RS_CHECK_EQUAL('q', -1);
        break;
    case '7':
        return 7;
    default:
        return 256;
    }
    return 0;
}
