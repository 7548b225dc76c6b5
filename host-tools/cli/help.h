/* SPDX-License-Identifier: MIT */
/* Format the --help text of a command. */
#ifndef HOST_TOOLS_CLI_HELP_H
#define HOST_TOOLS_CLI_HELP_H

#include <glib.h>

/*
 * Print the help of `context`, wrapped to 80 columns and with the command's own
 * options first. GLib does neither.
 */
void help_print(GOptionContext *context);

#endif
