/* SPDX-License-Identifier: MIT */
/* Disassemble descriptors and packages, with their faults and errata. */
#ifndef COMPILER_REPORT_DISASSEMBLE_H
#define COMPILER_REPORT_DISASSEMBLE_H

#include "compiler/package/package.h"

/* Both return newline-terminated text: JSON if `as_json`, else a listing. */
char *disassemble_package(const Package *package, bool as_json);

/* `words` contains `count` consecutive descriptors, in host byte order. */
char *disassemble_descriptors(const uint32_t *words, uint32_t count,
                              bool as_json);

#endif
