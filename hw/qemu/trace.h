/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The trace events that QEMU generates from trace-events. */
#include "trace/trace-hw_riscv_retrosoc_hw_qemu.h"
