# SPDX-License-Identifier: MIT

bench_measure = executable('measure', 'measure.c', dependencies: base_dep)
