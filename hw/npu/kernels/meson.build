# SPDX-License-Identifier: MIT

npu_model_sources += files(
  'avx2.c',
  'avx512.c',
  'bounds.c',
  'convolve.c',
  'kernels.c',
  'layer.c',
  'neon.c',
  'params.c',
  'pool.c',
  'portable.c',
)
