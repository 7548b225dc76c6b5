/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Parsers for the values in the NPU's properties and monitor commands. */
#ifndef HW_QEMU_NPU_PARSE_H
#define HW_QEMU_NPU_PARSE_H

#include "hw/npu/schedule/memory.h"

typedef bool ItemParser(const char *item, void *opaque, Error **errp);

/* Call `parse` for each ';'-separated item. An error quotes the item. */
[[nodiscard]]
bool npu_parse_list(const char *list, ItemParser *parse, void *opaque,
                    Error **errp);
/* Append the ';' separator to `list`, unless it is empty. */
void npu_begin_list_item(GString *list);

/* Parse decimal, or hexadecimal after 0x. An error calls the number `name`. */
[[nodiscard]]
bool npu_parse_number(const char *text, const char *name, uint64_t min,
                      uint64_t max, uint64_t *value, Error **errp);
/* Parse ADDRESS+LENGTH. */
[[nodiscard]]
bool npu_parse_range(const char *text, uint32_t *address, uint64_t *length,
                     Error **errp);
[[nodiscard]]
bool npu_parse_target(const char *text, uint32_t *target, Error **errp);

#endif
