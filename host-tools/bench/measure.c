/* SPDX-License-Identifier: MIT */
/*
 * measure COMMAND...: run COMMAND with its standard output discarded. Print its
 * wall time and CPU time in microseconds, and the peak resident memory of its
 * largest process in KiB.
 *
 * This is not done in Python because a child's peak starts at its parent's
 * size.
 */
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static gint64 convert_to_microseconds(struct timeval time)
{
    return (gint64)time.tv_sec * G_USEC_PER_SEC + time.tv_usec;
}

int main(int argc, char **argv)
{
    posix_spawn_file_actions_t actions;
    struct rusage usage;
    int status;
    pid_t child;

    if (argc < 2) {
        g_printerr("usage: measure COMMAND...\n");
        return 2;
    }
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null",
                                     O_WRONLY, 0);

    gint64 start = g_get_monotonic_time();
    int spawn_error =
        posix_spawn(&child, argv[1], &actions, nullptr, argv + 1, environ);

    posix_spawn_file_actions_destroy(&actions);
    if (spawn_error || wait4(child, &status, 0, &usage) < 0) {
        g_printerr("%s: %s\n", argv[1],
                   g_strerror(spawn_error ? spawn_error : errno));
        return 2;
    }
    printf("%" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %ld\n",
           g_get_monotonic_time() - start,
           convert_to_microseconds(usage.ru_utime) +
               convert_to_microseconds(usage.ru_stime),
           usage.ru_maxrss);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
