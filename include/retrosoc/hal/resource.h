/* SPDX-License-Identifier: MIT */
/* The Resource Controller: which hart owns a device and gets its interrupt. */
#ifndef RETROSOC_HAL_RESOURCE_H
#define RETROSOC_HAL_RESOURCE_H

#include "retrosoc/core/soc.h"
#include "retrosoc/core/status.h"
#include "retrosoc/core/linkage.h"

RS_BEGIN_DECLS

#define RS_RESOURCE_NPU 9u
#define RS_RESOURCE_COUNT 10u

/* Byte offsets from RS_SOC_RESOURCE_BASE. */
#define RS_RESOURCE_REG_CACHE_CONTROL 0x010u
#define RS_RESOURCE_REG_OWNER(n) (0x100u + 0x20u * (n))
#define RS_RESOURCE_REG_CONTROL(n) (0x104u + 0x20u * (n))
#define RS_RESOURCE_REG_STATUS(n) (0x108u + 0x20u * (n))
#define RS_RESOURCE_REG_FAULT(n) (0x10cu + 0x20u * (n))
#define RS_RESOURCE_REG_HANDOFF_COUNT(n) (0x110u + 0x20u * (n))

#define RS_RESOURCE_CACHE_CLEAN 0x1u
#define RS_RESOURCE_CACHE_REQUEST 0x2u
#define RS_RESOURCE_OWNER_MASK 0x003u
#define RS_RESOURCE_OWNER_LOCK 0x100u
#define RS_RESOURCE_CONTROL_QUIESCE 0x1u
#define RS_RESOURCE_CONTROL_RESET 0x2u
#define RS_RESOURCE_STATUS_IDLE 0x10u
#define RS_RESOURCE_STATUS_BLOCK_ACK 0x80u

/*
 * Quiesce `resource`, which aborts its work, and transfer it to `owner`:
 * RS_HART_LP or RS_HART_HP. Returns RS_EINVAL if it is locked, or on HP.
 */
rs_status_t rs_resource_set_owner(uint32_t resource, uint32_t owner,
                                  rs_timeout_t timeout);

/*
 * Like rs_resource_set_owner() for the NPU, but returns RS_EINVAL while a job
 * runs. Pending events are acknowledged, and the NPU is READY on return.
 */
rs_status_t rs_npu_set_owner(uint32_t owner, rs_timeout_t timeout);

RS_END_DECLS

#endif
