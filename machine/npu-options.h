/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The machine's npu-* options, which set the NPU's properties. */
#ifndef MACHINE_NPU_OPTIONS_H
#define MACHINE_NPU_OPTIONS_H

#include "hw/core/qdev.h"

/* Call from the machine's class_init. */
void npu_options_class_init(ObjectClass *oc);

/*
 * Call once from the machine's init, before the NPU is realized. From then
 * on the options read and write the NPU's properties directly.
 */
[[nodiscard]]
bool npu_options_apply(Object *machine, DeviceState *npu, Error **errp);

#endif
