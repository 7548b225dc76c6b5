/* SPDX-License-Identifier: MIT */
/* Extra descriptors that work around the errata of the reference RTL. */
#ifndef COMPILER_EMIT_WORKAROUNDS_H
#define COMPILER_EMIT_WORKAROUNDS_H

#include "compiler/ir/program.h"

/*
 * Return true if workarounds are enabled and the stores of `d` trigger
 * NPU_ERRATUM_UNALIGNED_STORE.
 */
bool workaround_has_unsafe_stores(const Program *program,
                                  const NpuDescriptor *d);

/*
 * Emit `layer` with its output channels padded to a multiple of NPU_LANES, then
 * compact the output.
 */
void workaround_align_stores(Program *program, Layer layer);

/*
 * Add the layers that must run directly before `d`, so that the state of an
 * earlier descriptor or job cannot corrupt it. Return their LayerFlag bits.
 */
unsigned workaround_prepare_state(Program *program, const NpuDescriptor *d);

#endif
