/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "hw/qemu/npu/debug/record-writer.h"
#include "hw/qemu/npu/state.h"

struct RecordWriter {
    char *path;
    const char *trailer;
    int fd;
    bool is_regular; /* only a regular file can be overwritten */
    bool failed;
    off_t size; /* in bytes, of the records written */
};

RecordWriter *record_writer_open(const char *path, const char *trailer,
                                 Error **errp)
{
    int fd = qemu_create(path, O_WRONLY | O_TRUNC, 0666, errp);
    struct stat status;
    RecordWriter *writer;

    if (fd < 0) {
        return nullptr;
    }
    writer = g_new0(RecordWriter, 1);
    writer->path = g_strdup(path);
    writer->trailer = trailer;
    writer->fd = fd;
    writer->is_regular = !fstat(fd, &status) && S_ISREG(status.st_mode);
    return writer;
}

const char *record_writer_get_path(const RecordWriter *writer)
{
    return writer->path;
}

[[nodiscard]]
static bool write_text(const RecordWriter *writer, const char *text)
{
    size_t length = strlen(text);

    return (size_t)qemu_write_full(writer->fd, text, length) == length;
}

/* Replace the file's contents from offset `writer->size` on. */
[[nodiscard]]
static bool overwrite_tail(const RecordWriter *writer, const char *records,
                           const char *provisional)
{
    return lseek(writer->fd, writer->size, SEEK_SET) >= 0 &&
           write_text(writer, records) && write_text(writer, provisional) &&
           write_text(writer, writer->trailer) &&
           !ftruncate(writer->fd, lseek(writer->fd, 0, SEEK_CUR));
}

static void handle_write_error(RecordWriter *writer)
{
    error_report(TYPE_APB4_NPU ": cannot write '%s': %s", writer->path,
                 strerror(errno));
    writer->failed = true;
    if (writer->is_regular) {
        /* Try to remove the partial record. The error is already reported. */
        (void)overwrite_tail(writer, "", "");
    }
    apb4_npu_fail_run();
}

void record_writer_append(RecordWriter *writer, const char *records,
                          const char *provisional)
{
    if (writer->failed) {
        return;
    }
    if (writer->is_regular ? overwrite_tail(writer, records, provisional)
                           : write_text(writer, records)) {
        writer->size += strlen(records);
    } else {
        handle_write_error(writer);
    }
}

void record_writer_close(RecordWriter *writer)
{
    if (!writer->is_regular) {
        record_writer_append(writer, writer->trailer, "");
    }
    qemu_close(writer->fd);
    g_free(writer->path);
    g_free(writer);
}
