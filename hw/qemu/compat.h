/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The differences between QEMU 11.1 and 10.0 in the device and machine APIs.
 * machine/cpu/compat.h has those in the CPU API.
 */
#ifndef HW_QEMU_COMPAT_H
#define HW_QEMU_COMPAT_H

#if QEMU_VERSION_MAJOR >= 11

/* The type of the second parameter of a class_init function. */
typedef const void *ClassData;

/* TypeInfo.interfaces of a machine in qemu-system-riscv32. */
#include "hw/riscv/machines-qom.h"
#define RISCV32_MACHINE_INTERFACES riscv32_machine_interfaces

#else

typedef void *ClassData;
#define RISCV32_MACHINE_INTERFACES nullptr
#define CharFrontend CharBackend

#endif

#endif
