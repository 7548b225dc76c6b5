# SPDX-License-Identifier: MIT

tools_sources += files(
  'class-names.c',
  'convert.c',
  'file-labels.c',
  'image.c',
  'input-file.c',
  'labels.c',
  'package-directory.c',
  'png-exif.c',
  'random-samples.c',
  'raw-statistics.c',
  'sample-stream.c',
  'samples.c',
  'table.c',
  'tensor-values.c',
)
