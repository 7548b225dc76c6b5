/* SPDX-License-Identifier: MIT */
/* Macros that give a header's functions C linkage in C++. */
#ifndef RETROSOC_CORE_LINKAGE_H
#define RETROSOC_CORE_LINKAGE_H

#ifdef __cplusplus
#define RS_BEGIN_DECLS extern "C" {
#define RS_END_DECLS }
#else
#define RS_BEGIN_DECLS
#define RS_END_DECLS
#endif

#endif
