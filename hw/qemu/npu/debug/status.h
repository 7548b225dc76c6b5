/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The NPU's decoded state, as text for the monitor or as a QDict for QMP. */
#ifndef HW_QEMU_NPU_DEBUG_STATUS_H
#define HW_QEMU_NPU_DEBUG_STATUS_H

#include "qobject/qdict.h"
#include "hw/qemu/npu/state.h"

/* Each field is written to the members that are not nullptr. */
typedef struct StatusWriter {
    GString *text;
    QDict *dict;
} StatusWriter;

void status_write_number(StatusWriter *writer, const char *name,
                         uint64_t value);
void status_write_hex(StatusWriter *writer, const char *name, uint32_t value);
void status_write_string(StatusWriter *writer, const char *name,
                         const char *value);
void status_write_flag(StatusWriter *writer, const char *name, bool value);

void apb4_npu_write_status(const Apb4Npu *s, StatusWriter *writer);
void apb4_npu_write_fault(const Apb4Npu *s, StatusWriter *writer);
void apb4_npu_write_counters(const Apb4Npu *s, StatusWriter *writer);
/* Return a QList of the page of descriptors that includes the current one. */
QObject *apb4_npu_list_descriptors(const Apb4Npu *s);

void apb4_npu_status_class_init(ObjectClass *oc);

#endif
