/* SPDX-License-Identifier: MIT */
/* The Resource Controller driver: transfer a resource between the harts. */
#include "retrosoc/hal/resource.h"

#include <stdbool.h>

#include "retrosoc/core/mmio.h"
#include "retrosoc/hal/npu.h"

#define GET_ADDRESS(name, n) (RS_SOC_RESOURCE_BASE + RS_RESOURCE_REG_##name(n))
#define DRAINED (RS_RESOURCE_STATUS_IDLE | RS_RESOURCE_STATUS_BLOCK_ACK)

static bool can_set_owner(uint32_t resource, uint32_t owner)
{
    return RS_HART == RS_HART_LP && resource < RS_RESOURCE_COUNT &&
           owner <= RS_HART_HP &&
           !(rs_mmio_read(GET_ADDRESS(OWNER, resource)) &
             RS_RESOURCE_OWNER_LOCK);
}

rs_status_t rs_resource_set_owner(uint32_t resource, uint32_t owner,
                                  rs_timeout_t timeout)
{
    uint32_t control;
    rs_status_t status;

    if (!can_set_owner(resource, owner)) {
        return RS_EINVAL;
    }
    control = rs_mmio_read(GET_ADDRESS(CONTROL, resource));
    rs_fence();
    rs_mmio_write(GET_ADDRESS(CONTROL, resource),
                  control | RS_RESOURCE_CONTROL_QUIESCE);
    status =
        rs_mmio_wait(GET_ADDRESS(STATUS, resource), DRAINED, DRAINED, timeout);
    if (status == RS_OK) {
        rs_mmio_write(GET_ADDRESS(OWNER, resource), owner);
        if (rs_mmio_read(GET_ADDRESS(OWNER, resource)) != owner) {
            status = RS_EIO;
        }
    }
    rs_mmio_write(GET_ADDRESS(CONTROL, resource), control);
    return status;
}

rs_status_t rs_npu_set_owner(uint32_t owner, rs_timeout_t timeout)
{
    rs_npu_status_t npu_status;
    rs_status_t status = rs_npu_get_status(&npu_status);

    if (status != RS_OK) {
        return status;
    }
    if ((npu_status.flags & RS_NPU_STATUS_BUSY) ||
        !can_set_owner(RS_RESOURCE_NPU, owner)) {
        return RS_EINVAL;
    }
    /* An event left pending would interrupt the new owner. */
    status = rs_npu_irq_ack(RS_NPU_IRQ_ALL);
    if (status == RS_OK) {
        status = rs_resource_set_owner(RS_RESOURCE_NPU, owner, timeout);
    }
    if (status != RS_OK) {
        return status;
    }
    return rs_mmio_wait(RS_SOC_NPU_BASE + RS_NPU_REG_STATUS,
                        RS_NPU_STATUS_READY, RS_NPU_STATUS_READY, timeout);
}
