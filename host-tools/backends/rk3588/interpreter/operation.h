/* SPDX-License-Identifier: MIT */
/* The product that the registers describe when a task starts. */
#ifndef HOST_TOOLS_BACKENDS_RK3588_INTERPRETER_OPERATION_H
#define HOST_TOOLS_BACKENDS_RK3588_INTERPRETER_OPERATION_H

#include "host-tools/backends/rk3588/interpreter/diagnostics.h"
#include "host-tools/backends/rk3588/regcmd/hardware.h"
#include "host-tools/backends/rk3588/regcmd/registers.h"

/* Registers keep their values from one task of a chain to the next. */
typedef struct RkState {
    uint32_t values[RK_REGISTER_COUNT];
    bool written[RK_REGISTER_COUNT];
} RkState;

static inline uint32_t rk_state_get(const RkState *state, RkField field)
{
    return rk_field_get(field, state->values[rk_fields[field].reg]);
}

typedef enum RkOperand {
    RK_A,
    RK_B,
    RK_C,
    RK_OPERAND_COUNT,
} RkOperand;

/* Device addresses [start, end). An invalid program can exceed 32 bits. */
typedef struct RkSpan {
    int64_t start, end;
} RkSpan;

typedef struct RkOperation {
    RkType type;
    int width, height; /* pixel (h, w) is row h * width + w of A and of C */
    int k, n;
    uint32_t base[RK_OPERAND_COUNT];
    /* Strides in bytes. A surface holds one atom of each pixel. */
    int64_t a_line, a_surface;
    int64_t c_line, c_surface, c_tile;
} RkOperation;

/*
 * Decode `state` into `op`, and add a diagnostic for each violation. Return
 * false if the registers describe no product. After true, `op` may still be
 * invalid: it is executable only if no error was added to `diagnostics`.
 */
[[nodiscard]]
bool rk_operation_decode(RkOperation *op, const RkState *state,
                         RkDiagnostics *diagnostics);

/* Add a diagnostic for each invalid dimension, stride and base of `op`. */
void rk_operation_check(const RkOperation *op, RkDiagnostics *diagnostics);

/* Return the smallest address range that contains every byte of `operand`. */
RkSpan rk_operation_get_span(const RkOperation *op, RkOperand operand);

static inline const char *rk_get_operand_name(RkOperand operand)
{
    return (const char *const[]){ "A", "B", "C" }[operand];
}

/*
 * Compute the product `op`, which must have decoded without errors. `a`, `b`
 * and `c` are the host addresses of op->base[].
 */
void rk_operation_execute(const RkOperation *op, const uint8_t *a,
                          const uint8_t *b, uint8_t *c);

#endif
