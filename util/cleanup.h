/* SPDX-License-Identifier: MIT */
/*
 * Delete temporary files and kill child processes when SIGINT, SIGTERM or
 * SIGHUP terminates rsnpu. A dedicated thread does this, so no caller has to
 * poll or handle EINTR. All functions are thread-safe, and may be called
 * without cleanup_catch_signals().
 */
#ifndef UTIL_CLEANUP_H
#define UTIL_CLEANUP_H

#include <sys/types.h>

/*
 * Install the signal handlers. Also ignore SIGPIPE and SIGXFSZ, so that the
 * write that would raise them fails instead.
 */
void cleanup_catch_signals(void);

/* Register a temporary file or directory tree for deletion on a signal. */
void cleanup_register_path(const char *path);
void cleanup_unregister_path(const char *path);
/*
 * Delete `path` recursively and unregister it. Symbolic links are not followed.
 */
void cleanup_delete_path(const char *path);

/*
 * Register child `pid` to be killed and reaped on a signal. Unregister it
 * before calling waitpid().
 */
void cleanup_register_process(pid_t pid);
void cleanup_unregister_process(pid_t pid);

/*
 * Defer signal cleanup during a short critical section, such as creating and
 * registering a file, or swapping two directories. Pairs may nest.
 */
void cleanup_defer_signals(void);
void cleanup_resume_signals(void);

/*
 * If a signal was caught, block until it terminates the process, so that the
 * errors it caused are not reported.
 */
void cleanup_block_if_signalled(void);

#endif
