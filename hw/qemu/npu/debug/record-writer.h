/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Appends complete records to a file. The file is valid after each write, so
 * it can be read even if QEMU is killed or the disk fills up.
 */
#ifndef HW_QEMU_NPU_DEBUG_RECORD_WRITER_H
#define HW_QEMU_NPU_DEBUG_RECORD_WRITER_H

typedef struct RecordWriter RecordWriter;

/* `trailer` is static text that follows the last record. */
[[nodiscard]]
RecordWriter *record_writer_open(const char *path, const char *trailer,
                                 Error **errp);
const char *record_writer_get_path(const RecordWriter *writer);

/*
 * Append `records`. `provisional` follows them until the next write. A failure
 * is reported and fails the run; later writes then do nothing.
 */
void record_writer_append(RecordWriter *writer, const char *records,
                          const char *provisional);
void record_writer_close(RecordWriter *writer);

#endif
