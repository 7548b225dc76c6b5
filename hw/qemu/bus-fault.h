/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An access that the retroSoC's fabric rejected. */
#ifndef HW_QEMU_BUS_FAULT_H
#define HW_QEMU_BUS_FAULT_H

/* The two planes number their masters separately. */
typedef enum BusMaster {
    CONTROL_MASTER_LP = 0,
    CONTROL_MASTER_HP = 6,
    DATA_MASTER_HP = 1,
    DATA_MASTER_LP = 5,
    DATA_MASTER_NPU = 9,
} BusMaster;

/* The values of SYSCTRL's FAULT_DETAIL register. */
typedef enum BusFaultDetail {
    BUS_FAULT_NONE = 0,
    BUS_FAULT_UNMAPPED = 1,
    BUS_FAULT_DENIED = 2,      /* HP's write filter, or an inactive PSRAM */
    BUS_FAULT_SLAVE_ERROR = 3, /* PSLVERR, or a write to flash */
} BusFaultDetail;

typedef struct BusFault {
    uint32_t address;
    bool write;
    BusMaster master;
    BusFaultDetail detail;
    unsigned target; /* on the data plane only */
} BusFault;

#endif
