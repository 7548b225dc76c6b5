/* SPDX-License-Identifier: MIT */
/*
 * The files are written to a staging directory, which then replaces the target
 * atomically. If the target cannot be replaced (it contains other files, is the
 * working directory or is a mount point), each file is renamed into it.
 */
#include "host-tools/io/package-directory.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdio.h>
#include <unistd.h>

#include "util/cleanup.h"
#include "util/error.h"

constexpr int DIRECTORY_MODE = 0777;

typedef struct Target {
    char *path; /* absolute, with links resolved if it exists */
    bool exists, update_in_place;
    mode_t mode;
    char **old_files;
} Target;

static bool has_file(GPtrArray *files, const char *name)
{
    for (guint i = 0; i < files->len; i++) {
        if (g_str_equal(((PackageFile *)files->pdata[i])->name, name)) {
            return true;
        }
    }
    return false;
}

[[nodiscard]]
static bool check_entry(Target *target, GPtrArray *files, const char *name,
                        GError **error)
{
    g_autofree char *path = g_build_filename(target->path, name, nullptr);
    bool is_package_file =
        target->old_files &&
        g_strv_contains((const char *const *)target->old_files, name) &&
        !g_file_test(path, G_FILE_TEST_IS_DIR);

    target->update_in_place |= !is_package_file;
    /*
     * Allow hidden entries, such as .gitkeep or a killed run's staging
     * directory.
     */
    if (!target->old_files && name[0] != '.') {
        return fail_invalid_input(error,
                                  "the directory is not empty and contains no "
                                  "package with a readable " PACKAGE_MANIFEST
                                  "; give a new or empty directory");
    }
    return is_package_file || !has_file(files, name) ||
           fail_invalid_input(
               error, "%s already exists and does not belong to the package",
               name);
}

[[nodiscard]]
static bool check_contents(Target *target, GPtrArray *files, GError **error)
{
    g_autoptr(GDir) entries = g_dir_open(target->path, 0, error);
    const char *name;

    target->old_files = package_list_files(target->path);
    while (entries && (name = g_dir_read_name(entries))) {
        if (!check_entry(target, files, name, error)) {
            return false;
        }
    }
    return entries;
}

[[nodiscard]]
static bool prepare_new_target(Target *target, const char *directory,
                               GError **error)
{
    GString *path = g_string_new(directory);
    g_autofree char *parent = nullptr;

    while (g_str_has_suffix(path->str, "/") ||
           g_str_has_suffix(path->str, "/.")) {
        g_string_truncate(path, path->len - 1);
    }
    target->path = g_string_free(path, false);
    if (g_file_test(target->path, G_FILE_TEST_IS_SYMLINK)) {
        return fail_invalid_input(error,
                                  "the path is a dangling symbolic link");
    }
    parent = g_path_get_dirname(target->path);
    return !g_mkdir_with_parents(parent, DIRECTORY_MODE) ||
           fail_with_errno(error);
}

[[nodiscard]]
static bool inspect_target(Target *target, const char *directory,
                           GPtrArray *files, GError **error)
{
    g_autofree char *parent = nullptr;
    struct stat target_stat, parent_stat, cwd_stat;

    if (g_str_equal(directory, "-")) {
        return fail_invalid_input(
            error, "a directory cannot be written to standard output");
    }
    if (stat(directory, &target_stat)) {
        return errno == ENOENT && *directory
                   ? prepare_new_target(target, directory, error)
                   : fail_with_errno(error);
    }
    if (!S_ISDIR(target_stat.st_mode)) {
        return fail_invalid_input(error,
                                  "the path exists and is not a directory");
    }
    target->path = realpath(directory, nullptr);
    if (!target->path || access(target->path, W_OK | X_OK)) {
        return fail_with_errno(error);
    }
    parent = g_path_get_dirname(target->path);
    target->exists = true;
    target->mode = target_stat.st_mode;
    target->update_in_place =
        access(parent, W_OK) || stat(parent, &parent_stat) ||
        parent_stat.st_dev != target_stat.st_dev || stat(".", &cwd_stat) ||
        (cwd_stat.st_dev == target_stat.st_dev &&
         cwd_stat.st_ino == target_stat.st_ino);
    return check_contents(target, files, error);
}

[[nodiscard]]
static char *create_staging_directory(const Target *target, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(target->path);
    char *staging =
        g_build_filename(target->update_in_place ? target->path : parent,
                         ".rsnpu-XXXXXX", nullptr);

    cleanup_defer_signals();
    if (g_mkdtemp_full(staging, DIRECTORY_MODE)) {
        cleanup_register_path(staging);
    } else {
        fail_with_errno(error);
        g_clear_pointer(&staging, g_free);
    }
    cleanup_resume_signals();
    return staging;
}

[[nodiscard]]
static bool write_file(const char *directory, const PackageFile *file,
                       GError **error)
{
    g_autofree char *path = g_build_filename(directory, file->name, nullptr);
    size_t bytes;
    const void *data = g_bytes_get_data(file->contents, &bytes);
    FILE *stream;
    bool ok;

    /*
     * Do not create a file while the signal thread is removing the directory.
     */
    cleanup_defer_signals();
    stream = fopen(path, "wbe");
    cleanup_resume_signals();
    if (!stream) {
        return fail_with_errno(error);
    }
    ok =
        !bytes || fwrite(data, bytes, 1, stream) == 1 || fail_with_errno(error);
    return fclose(stream) && ok ? fail_with_errno(error) : ok;
}

/* The manifest is last in `files`, so a package that loads is complete. */
[[nodiscard]]
static bool move_files(const Target *target, const char *staging,
                       GPtrArray *files, GError **error)
{
    for (guint i = 0; i < files->len; i++) {
        const char *name = ((PackageFile *)files->pdata[i])->name;
        g_autofree char *source = g_build_filename(staging, name, nullptr);
        g_autofree char *destination =
            g_build_filename(target->path, name, nullptr);

        if (rename(source, destination)) {
            return fail_with_errno(error);
        }
    }
    for (char **name = target->old_files; name && *name; name++) {
        g_autofree char *path = g_build_filename(target->path, *name, nullptr);

        if (!has_file(files, *name)) {
            unlink(path);
        }
    }
    return true;
}

[[nodiscard]]
static bool publish_files(const Target *target, const char *staging,
                          GPtrArray *files, GError **error)
{
    if (!target->exists) {
        return !rename(staging, target->path) || fail_with_errno(error);
    }
    /* Not every file system supports RENAME_EXCHANGE. */
    return (!target->update_in_place && !chmod(staging, target->mode) &&
            !renameat2(AT_FDCWD, staging, AT_FDCWD, target->path,
                       RENAME_EXCHANGE)) ||
           move_files(target, staging, files, error);
}

[[nodiscard]]
static bool stage_and_publish(Target *target, const char *directory,
                              GPtrArray *files, GError **error)
{
    g_autofree char *staging = inspect_target(target, directory, files, error)
                                   ? create_staging_directory(target, error)
                                   : nullptr;
    bool ok = staging;

    for (guint i = 0; ok && i < files->len; i++) {
        ok = write_file(staging, files->pdata[i], error);
    }
    if (staging) {
        cleanup_defer_signals();
        ok = ok && publish_files(target, staging, files, error);
        cleanup_delete_path(staging);
        cleanup_resume_signals();
    }
    return ok;
}

bool package_directory_save(const char *directory, GPtrArray *files,
                            GError **error)
{
    Target target = {};
    bool ok = stage_and_publish(&target, directory, files, error);

    if (!ok) {
        g_prefix_error(error, "cannot write the package to '%s': ", directory);
    }
    g_free(target.path);
    g_strfreev(target.old_files);
    return ok;
}
