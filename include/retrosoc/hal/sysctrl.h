/* SPDX-License-Identifier: MIT */
/* SYSCTRL: starting and stopping HP, which only LP may do. */
#ifndef RETROSOC_HAL_SYSCTRL_H
#define RETROSOC_HAL_SYSCTRL_H

#include "retrosoc/core/soc.h"

/* Byte offsets from RS_SOC_SYSCTRL_BASE. */
#define RS_SYSCTRL_REG_FAULT_STATUS 0x10
#define RS_SYSCTRL_REG_FAULT_ADDR 0x14
#define RS_SYSCTRL_REG_FAULT_COUNT 0x18
#define RS_SYSCTRL_REG_TEST_STATUS 0x84
#define RS_SYSCTRL_REG_HP_CTRL 0xa4
#define RS_SYSCTRL_REG_HP_STATUS 0xa8

#define RS_SYSCTRL_TEST_PASS 0x1
#define RS_SYSCTRL_TEST_CODE_SHIFT 8
#define RS_SYSCTRL_TEST_VALID 0x80000000
#define RS_SYSCTRL_HP_CTRL_RELEASE 0x1
#define RS_SYSCTRL_HP_PRESENT 0x01
#define RS_SYSCTRL_HP_RELEASED 0x02
#define RS_SYSCTRL_HP_DRAINING 0x08
#define RS_SYSCTRL_HP_FORCED_FAULT 0x10

#ifndef __ASSEMBLER__
#include "retrosoc/core/status.h"
#include "retrosoc/core/linkage.h"

RS_BEGIN_DECLS

/*
 * Release HP from reset, with its image at the start of SDRAM. HP then sends
 * its exit code to LP in the message RS_MAILBOX_EXIT. Returns RS_EINVAL if HP
 * is already running, or if LP's code is at that address.
 */
rs_status_t rs_hp_start(void);

/*
 * Stop HP, which must already have cleaned any data that it needs to keep from
 * its cache. This cancels a running NPU job, whichever hart owns it. Returns
 * RS_EIO if the SoC had to force the stop.
 */
rs_status_t rs_hp_stop(rs_timeout_t timeout);

RS_END_DECLS
#endif

#endif
