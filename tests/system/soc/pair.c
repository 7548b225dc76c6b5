/* SPDX-License-Identifier: MIT */
/*
 * Runs both harts, each polling for the other and never sleeping. LP starts and
 * stops HP many times, and prints values that depend on their exact
 * interleaving.
 */
#include "probe.h"
#include "retrosoc/hal/clint.h"
#include "retrosoc/hal/resource.h"

#define ROUND_COUNT 20
#define CACHE_CONTROL (RS_SOC_RESOURCE_BASE + RS_RESOURCE_REG_CACHE_CONTROL)
#define HP_SEQUENCE (RS_SOC_MAILBOX_BASE + 0x28)
#define HP_STATUS_HELD 0x05u
#define HP_STATUS_RUNNING 0x20u

/* How HP tells LP that its cache is clean. */
typedef enum AckMethod {
    ACK_BY_MAILBOX,
    ACK_BY_MEMORY,
    ACK_NONE
} AckMethod;

typedef struct SharedState {
    uint32_t round;
    AckMethod ack_method;
    uint32_t started_round;
    uint32_t cleaned_round;
    uint32_t race_value;
} SharedState;

static volatile SharedState *const shared = (SharedState *)RS_SOC_SRAM_BASE;

#if RS_HART == RS_HART_HP
int main(void)
{
    RS_CHECK_EQUAL(RS_CSR_WRITE(sscratch, 1) | RS_CSR_WRITE(mideleg, 2), 0);
    shared->started_round = shared->round;
    while (!(rs_mmio_read(CACHE_CONTROL) & RS_RESOURCE_CACHE_REQUEST)) {
        shared->race_value = shared->race_value * 3 + 1;
    }
    if (shared->ack_method == ACK_BY_MAILBOX) {
        rs_mmio_write(HP_SEQUENCE, shared->round);
    } else if (shared->ack_method == ACK_BY_MEMORY) {
        shared->cleaned_round = shared->round;
    }
    for (;;) {
        shared->race_value++;
    }
}
#else
__attribute__((noinline)) static void wait_for_ack(uint32_t round,
                                                   AckMethod ack_method)
{
    if (ack_method == ACK_BY_MAILBOX) {
        RS_CHECK_OK(
            rs_mmio_wait(HP_SEQUENCE, UINT32_MAX, round, RS_TIMEOUT_DEFAULT));
    }
    while (ack_method == ACK_BY_MEMORY && shared->cleaned_round != round) {
    }
}

static void run_round(uint32_t round, AckMethod ack_method)
{
    shared->round = round;
    shared->ack_method = ack_method;
    rs_mmio_write(SYSCTRL(HP_CTRL), 1);
    while (shared->started_round != round) {
        shared->race_value ^= round;
    }
    rs_mmio_write(SYSCTRL(HP_CTRL), 0);
    wait_for_ack(round, ack_method);
    if (ack_method != ACK_NONE) {
        rs_mmio_write(CACHE_CONTROL, RS_RESOURCE_CACHE_CLEAN);
    }
    RS_CHECK_OK(rs_mmio_wait(SYSCTRL(HP_STATUS), HP_STATUS_RUNNING, 0,
                             RS_TIMEOUT_DEFAULT));
    RS_CHECK_EQUAL(
        rs_mmio_read(SYSCTRL(HP_STATUS)),
        HP_STATUS_HELD |
            (ack_method == ACK_NONE ? RS_SYSCTRL_HP_FORCED_FAULT : 0));
}

int main(void)
{
    uint32_t race_value;

    *shared = (SharedState){ 0 };
    for (uint32_t round = 1; round <= ROUND_COUNT; round++) {
        run_round(round, round == ROUND_COUNT / 2 ? ACK_NONE : round % 2);
        rs_printf("%lx at %lu\n", shared->race_value, RS_CSR_READ(mcycle));
    }
    race_value = shared->race_value;
    rs_sleep_us(1000);
    RS_CHECK_EQUAL(shared->race_value, race_value);
    return 0;
}
#endif
