/* SPDX-License-Identifier: MIT */
#include "util/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/cleanup.h"
#include "util/error.h"

constexpr int MAX_SYMLINK_DEPTH = 40;
constexpr int NEW_FILE_MODE = 0666;

struct Output {
    char *name;           /* for error messages */
    char *target_path;    /* path that `temporary_path` is renamed to */
    char *temporary_path; /* nullptr when writing in place */
    int fd;
    bool is_stdout;
};

static bool set_write_error(const char *name, GError **error)
{
    return fail_invalid_input(error, "cannot write %s: %s", name,
                              g_strerror(errno));
}

static bool is_same_file(const struct stat *file, int fd)
{
    struct stat stream;

    return fstat(fd, &stream) == 0 && stream.st_dev == file->st_dev &&
           stream.st_ino == file->st_ino;
}

/* Unlike realpath(), this follows a link whose target does not exist yet. */
static char *follow_links(const char *path)
{
    char *current = g_strdup(path);

    for (int i = 0; i < MAX_SYMLINK_DEPTH; i++) {
        g_autofree char *link = g_file_read_link(current, nullptr);
        g_autofree char *directory = g_path_get_dirname(current);

        if (!link) {
            break;
        }
        g_free(current);
        current = g_path_is_absolute(link)
                      ? g_strdup(link)
                      : g_build_filename(directory, link, nullptr);
    }
    return current;
}

/*
 * Create a temporary file in the target's directory, and return its fd or -1.
 * `existing` is the status of the file to replace, or nullptr.
 */
[[nodiscard]]
static int open_temporary(Output *output, const char *path,
                          const struct stat *existing)
{
    g_autofree char *directory = nullptr;
    g_autofree char *temporary_path = nullptr;
    int fd;

    /* rename() would bypass the existing file's write protection. */
    if (existing && access(path, W_OK) != 0) {
        return -1;
    }
    output->target_path = follow_links(path);
    directory = g_path_get_dirname(output->target_path);
    temporary_path = g_build_filename(directory, ".rsnpu-XXXXXX", nullptr);

    cleanup_defer_signals();
    fd = g_mkstemp_full(temporary_path, O_WRONLY | O_CLOEXEC, NEW_FILE_MODE);
    if (fd >= 0) {
        cleanup_register_path(temporary_path);
        output->temporary_path = g_steal_pointer(&temporary_path);
    }
    cleanup_resume_signals();
    if (fd >= 0 && existing) {
        fchmod(fd, existing->st_mode & ACCESSPERMS);
    }
    return fd;
}

[[nodiscard]]
static int open_stdout(Output *output)
{
    output->is_stdout = true;
    return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
}

[[nodiscard]]
static int open_path(Output *output, const char *path)
{
    struct stat existing;

    if (g_str_equal(path, "-")) {
        return open_stdout(output);
    }
    if (stat(path, &existing) != 0) {
        return errno == ENOENT && *path ? open_temporary(output, path, nullptr)
                                        : -1;
    }
    if (is_same_file(&existing, STDOUT_FILENO) &&
        !g_str_equal(path, "/dev/null")) {
        return open_stdout(output);
    }
    if (is_same_file(&existing, STDERR_FILENO) && S_ISREG(existing.st_mode)) {
        return fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    }
    if (S_ISREG(existing.st_mode) && existing.st_nlink > 0) {
        return open_temporary(output, path, &existing);
    }
    return open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
}

Output *output_open(const char *path, GError **error)
{
    g_autoptr(Output) output = g_new0(Output, 1);

    output->name = g_strdup(g_str_equal(path, "-") ? "standard output" : path);
    output->fd = open_path(output, path);
    if (output->fd < 0) {
        set_write_error(output->name, error);
        return nullptr;
    }
    return g_steal_pointer(&output);
}

bool output_is_stdout(const Output *output)
{
    return output->is_stdout;
}

const char *output_get_working_path(const Output *output)
{
    return output->temporary_path ? output->temporary_path : output->name;
}

bool output_write(Output *output, const void *data, size_t bytes,
                  GError **error)
{
    for (size_t offset = 0; offset < bytes;) {
        ssize_t written =
            write(output->fd, (const char *)data + offset, bytes - offset);

        if (written < 0 && errno != EINTR) {
            return set_write_error(output->name, error);
        }
        offset += MAX(written, 0);
    }
    return true;
}

bool output_overwrite_header(Output *output, const void *data, size_t bytes,
                             GError **error)
{
    return pwrite(output->fd, data, bytes, 0) == (ssize_t)bytes ||
           set_write_error(output->name, error);
}

bool output_commit(Output *output, GError **error)
{
    int fd = output->fd;

    output->fd = -1;
    if (close(fd) != 0) {
        return set_write_error(output->name, error);
    }
    if (!output->temporary_path) {
        return true;
    }
    /*
     * Ctrl-C also terminates the process that writes to our input pipe, which
     * looks like a normal end of file. Do not commit that partial result.
     */
    cleanup_block_if_signalled();
    if (rename(output->temporary_path, output->target_path) != 0) {
        return set_write_error(output->name, error);
    }
    cleanup_unregister_path(output->temporary_path);
    g_clear_pointer(&output->temporary_path, g_free);
    return true;
}

void output_free(Output *output)
{
    if (!output) {
        return;
    }
    if (output->fd >= 0) {
        close(output->fd);
    }
    if (output->temporary_path) {
        cleanup_delete_path(output->temporary_path);
    }
    g_free(output->name);
    g_free(output->target_path);
    g_free(output->temporary_path);
    g_free(output);
}

bool output_flush_stdout(GError **error)
{
    if (fflush(stdout) != 0) {
        return set_write_error("standard output", error);
    }
    if (ferror(stdout)) {
        return fail_invalid_input(error,
                                  "cannot write standard output: the stream is "
                                  "closed or the disk is full");
    }
    return true;
}
