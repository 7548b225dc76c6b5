/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The subcommands of the monitor's "npu". See docs/inspecting.md. */
#ifndef HW_QEMU_NPU_DEBUG_COMMANDS_H
#define HW_QEMU_NPU_DEBUG_COMMANDS_H

#include "hw/qemu/npu/state.h"

/* `args` ends in nullptr. Its length is within the limits in commands.c. */
typedef void NpuCommand(Apb4Npu *s, char **args, GString *out, Error **errp);

NpuCommand apb4_npu_show_descriptors;
NpuCommand apb4_npu_show_descriptor;
NpuCommand apb4_npu_show_tensor;
NpuCommand apb4_npu_save_tensor;
NpuCommand apb4_npu_set_breakpoint;
NpuCommand apb4_npu_delete_breakpoint;
NpuCommand apb4_npu_show_stop_reason;

/* A descriptor of the running job, or else of the programmed job. */
typedef struct DescriptorInfo {
    uint32_t index, address;
    const char *name; /* or nullptr */
    const char *state;
    bool readable;
    uint32_t words[NPU_DESCRIPTOR_WORDS];
    NpuDescriptor decoded;
    NpuValidationError
        error; /* its code is NPU_FAULT_NONE if the words are valid */
} DescriptorInfo;

/* Read the descriptor whose index is the number in `index_text`. */
[[nodiscard]]
bool apb4_npu_find_descriptor(const Apb4Npu *s, const char *index_text,
                              DescriptorInfo *info, Error **errp);

#endif
