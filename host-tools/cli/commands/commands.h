/* SPDX-License-Identifier: MIT */
/*
 * The entry points of rsnpu's commands. argv[0] is the command's name. main()
 * reports the error, and checks standard output for write errors.
 */
#ifndef HOST_TOOLS_CLI_COMMANDS_COMMANDS_H
#define HOST_TOOLS_CLI_COMMANDS_COMMANDS_H

#include <glib.h>

typedef bool CommandFn(int argc, char **argv, GError **error);

[[nodiscard]]
CommandFn command_run;
[[nodiscard]]
CommandFn command_check;
[[nodiscard]]
CommandFn command_compile;
[[nodiscard]]
CommandFn command_inspect;
[[nodiscard]]
CommandFn command_regcmd;
[[nodiscard]]
CommandFn command_replay;

#endif
