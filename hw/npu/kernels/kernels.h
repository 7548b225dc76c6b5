/* SPDX-License-Identifier: MIT */
/*
 * Vectorised kernels that compute a descriptor's output. They model neither
 * timing nor faults, and accept only layers that provably cannot fault on any
 * input. All kernel sets produce identical bytes.
 */
#ifndef HW_NPU_KERNELS_H
#define HW_NPU_KERNELS_H

#include "hw/npu/abi/descriptor.h"

/* One kernel set, its scratch memory and a bounded cache of prepared layers. */
typedef struct NpuKernels NpuKernels;
typedef struct NpuLayer NpuLayer;

#define NPU_KERNELS_VARIABLE "RSNPU_KERNELS"

/*
 * Return the name of kernel set `index` among those that this host supports, in
 * order of preference, or nullptr if `index` is out of range.
 */
[[nodiscard]]
const char *npu_kernels_get_set_name(unsigned index);

/*
 * Create an instance of kernel set `name`. If `name` is nullptr, use the set
 * that NPU_KERNELS_VARIABLE names, or else the preferred one. Returns nullptr
 * if the set is unknown or this host does not support it.
 */
[[nodiscard]]
NpuKernels *npu_kernels_new(const char *name);
/*
 * Return the error message for a failed npu_kernels_new(name), which lists the
 * available sets. The caller frees it with g_free().
 */
char *npu_kernels_format_error(const char *name);
void npu_kernels_free(NpuKernels *kernels);
const char *npu_kernels_get_name(const NpuKernels *kernels);

/*
 * Prepare the validated descriptor `d` from the current contents of `weights`
 * and `params`. The layer is valid until the next call.
 *
 * Returns nullptr if `d` needs the checked path: for an invalid parameter, a
 * weight of -128, a possible overflow, or oversized constants. This result
 * depends on neither the kernel set nor the cache.
 */
[[nodiscard]]
const NpuLayer *npu_kernels_prepare(NpuKernels *kernels, const NpuDescriptor *d,
                                    const int8_t *weights,
                                    const uint8_t *params);

/* Host addresses of a layer's operands. */
typedef struct NpuLayerData {
    const int8_t *input0; /* the first byte of each input */
    const int8_t *input1;
    int8_t *output; /* the first position to compute */
} NpuLayerData;

/*
 * Compute `count` output positions, starting at `first`, in row-major order.
 * Writes only the bytes of those positions, and reads only within the used
 * spans of the inputs.
 */
void npu_kernels_compute(NpuKernels *kernels, const NpuLayer *layer,
                         const NpuLayerData *data, uint32_t first,
                         uint32_t count);

#endif
