/* SPDX-License-Identifier: MIT */
/*
 * rsnpu's entry point: dispatch a command, and map its error to an exit status.
 */
#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <unistd.h>

#include "host-tools/cli/commands/commands.h"
#include "host-tools/cli/options.h"
#include "util/cleanup.h"
#include "util/error.h"
#include "util/output.h"
#include "util/terminal.h"

typedef struct Command {
    const char *name;
    CommandFn *run;
    const char *summary;
} Command;

static const Command commands[] = {
    { "run", command_run, "Run a model on samples" },
    { "check", command_check, "Compare two back ends, layer by layer" },
    { "compile", command_compile, "Compile a model into a package" },
    { "inspect", command_inspect, "Disassemble a package or descriptors" },
    { "regcmd", command_regcmd, "Build, list and check RK3588 programs" },
    { "replay", command_replay, "Run captured jobs again and compare" },
    { 0 },
};

static void print_usage(FILE *stream)
{
    fputs("Usage: rsnpu COMMAND [OPTION...]\n"
          "\n"
          "Compile and run TensorFlow Lite models on a virtual retroSoC Mini "
          "NPU.\n"
          "\n"
          "Commands:\n",
          stream);
    for (const Command *command = commands; command->name; command++) {
        fprintf(stream, "  %-9s%s\n", command->name, command->summary);
    }
    fputs("\n"
          "'rsnpu COMMAND --help' lists a command's options, and "
          "'rsnpu --version'\n"
          "prints the version.\n"
          "\n"
          "Exit status: 0 success; 1 a mismatch, an NPU fault or a firmware "
          "failure;\n"
          "2 bad usage, a bad file or an unsupported model.\n",
          stream);
}

[[nodiscard]]
static bool execute_command(int argc, char **argv, GError **error)
{
    for (const Command *command = commands; command->name; command++) {
        if (g_str_equal(argv[0], command->name)) {
            return command->run(argc, argv, error);
        }
    }
    return fail_invalid_input(
        error, "'%s' is not a command; see 'rsnpu --help'", argv[0]);
}

[[nodiscard]]
static bool dispatch_arguments(int argc, char **argv, GError **error)
{
    static const char *const help_arguments[] = { "help", "--help", "-h",
                                                  nullptr };

    if (argc < 2) {
        print_usage(stderr);
        return fail_invalid_input(error, "expected a command");
    }
    if (g_str_equal(argv[1], "--version")) {
        puts("rsnpu " RSNPU_VERSION);
        return true;
    }
    if (!g_strv_contains(help_arguments, argv[1])) {
        return execute_command(argc - 1, argv + 1, error);
    }
    if (argc > 2) {
        return execute_command(2, (char *[]){ argv[2], "--help", nullptr },
                               error);
    }
    print_usage(stdout);
    return true;
}

/*
 * Open /dev/null on any closed descriptor 0 to 2, so that no other file is
 * assigned to it.
 */
static void reserve_standard_streams(void)
{
    int fd;

    do {
        fd = open("/dev/null", O_RDONLY);
    } while (fd >= 0 && fd <= STDERR_FILENO);
    if (fd >= 0) {
        close(fd);
    }
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = nullptr;
    bool ok;

    /* LC_CTYPE only: number formats must not depend on the locale. */
    setlocale(LC_CTYPE, "");
    reserve_standard_streams();
    cleanup_catch_signals();

    ok = dispatch_arguments(argc, argv, &error) && output_flush_stdout(&error);
    cleanup_block_if_signalled();
    if (ok || g_error_matches(error, OPTIONS_HELP_SHOWN, 0)) {
        return 0;
    }
    fflush(stdout);
    text_print_message(error ? error->message : "failed");
    return error && error->domain == RSNPU_ERROR ? error->code
                                                 : RSNPU_ERROR_INVALID_INPUT;
}
