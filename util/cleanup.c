/* SPDX-License-Identifier: MIT */
#include "util/cleanup.h"

#include <errno.h>
#include <ftw.h>
#include <glib.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

constexpr int MAX_OPEN_DIRECTORIES = 8;
constexpr int SIGNAL_EXIT_STATUS_BASE = 128;

static GRecMutex lock;
static GSList *paths;
static GSList *processes;
static sem_t signal_semaphore;
static atomic_int caught_signal;

void cleanup_defer_signals(void)
{
    g_rec_mutex_lock(&lock);
}

void cleanup_resume_signals(void)
{
    g_rec_mutex_unlock(&lock);
}

void cleanup_register_path(const char *path)
{
    cleanup_defer_signals();
    paths = g_slist_prepend(paths, g_strdup(path));
    cleanup_resume_signals();
}

void cleanup_unregister_path(const char *path)
{
    GSList *link;

    cleanup_defer_signals();
    link = g_slist_find_custom(paths, path, (GCompareFunc)g_strcmp0);
    if (link) {
        g_free(link->data);
        paths = g_slist_delete_link(paths, link);
    }
    cleanup_resume_signals();
}

static int delete_entry(const char *path, const struct stat *, int,
                        struct FTW *)
{
    remove(path);
    return 0;
}

void cleanup_delete_path(const char *path)
{
    cleanup_defer_signals();
    nftw(path, delete_entry, MAX_OPEN_DIRECTORIES,
         FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    cleanup_unregister_path(path);
    cleanup_resume_signals();
}

void cleanup_register_process(pid_t pid)
{
    cleanup_defer_signals();
    processes = g_slist_prepend(processes, GINT_TO_POINTER(pid));
    cleanup_resume_signals();
}

void cleanup_unregister_process(pid_t pid)
{
    cleanup_defer_signals();
    processes = g_slist_remove(processes, GINT_TO_POINTER(pid));
    cleanup_resume_signals();
}

static void handle_signal(int signal_number)
{
    int saved_errno = errno;

    caught_signal = signal_number;
    sem_post(&signal_semaphore);
    errno = saved_errno;
}

static gpointer run_cleanup_thread(gpointer)
{
    while (sem_wait(&signal_semaphore) != 0) {
    }
    /* Keep the lock, so that no other thread creates or commits a file. */
    cleanup_defer_signals();
    for (GSList *link = processes; link; link = link->next) {
        kill(GPOINTER_TO_INT(link->data), SIGKILL);
        waitpid(GPOINTER_TO_INT(link->data), nullptr, 0);
    }
    while (paths) {
        cleanup_delete_path(paths->data);
    }
    dprintf(STDERR_FILENO, "%srsnpu: interrupted\n",
            isatty(STDERR_FILENO) ? "\r\033[K" : "");

    /* Re-raise the signal, so that a calling shell also stops its loop. */
    signal(caught_signal, SIG_DFL);
    raise(caught_signal);
    _exit(SIGNAL_EXIT_STATUS_BASE + caught_signal);
}

void cleanup_catch_signals(void)
{
    static const int fatal_signals[] = { SIGINT, SIGTERM, SIGHUP };
    struct sigaction action = { .sa_handler = handle_signal,
                                .sa_flags = SA_RESTART };

    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sem_init(&signal_semaphore, 0, 0);
    g_thread_unref(g_thread_new("signals", run_cleanup_thread, nullptr));
    for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++) {
        struct sigaction inherited;

        /* Keep an inherited SIG_IGN, as set by nohup or for background jobs. */
        sigaction(fatal_signals[i], nullptr, &inherited);
        if (inherited.sa_handler != SIG_IGN) {
            sigaction(fatal_signals[i], &action, nullptr);
        }
    }
}

void cleanup_block_if_signalled(void)
{
    while (caught_signal) {
        pause();
    }
}
