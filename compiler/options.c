/* SPDX-License-Identifier: MIT */
/* The command-line options shared by all commands that compile a model. */
#include "compiler/compile.h"
#include "compiler/package/layout.h"

[[nodiscard]]
static gboolean parse_placement(const char *option_name, const char *value,
                                gpointer opaque, GError **error)
{
    CompileOptions *options = opaque;

    for (unsigned region = 0; region < RS_NPU_REGION_COUNT; region++) {
        if (g_str_has_suffix(option_name, layout_get_region_name(region)) &&
            layout_find_memory(value, &options->placement[region])) {
            return true;
        }
    }
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "invalid value '%s' for %s: expected sdram, sram or flash",
                value, option_name);
    return false;
}

GOptionGroup *compile_option_group_new(CompileOptions *options)
{
    const GOptionEntry entries[] = {
        { "expand", 0, 0, G_OPTION_ARG_NONE, &options->expand,
          "Allow exact but costly rewrites as dense convolutions", nullptr },
        { "arena", 0, 0, G_OPTION_ARG_CALLBACK, parse_placement,
          "Where tensors and descriptors live (default sdram)", "sdram|sram" },
        { "weights", 0, 0, G_OPTION_ARG_CALLBACK, parse_placement,
          "Where weights live (default sdram)", "sdram|sram|flash" },
        { "params", 0, 0, G_OPTION_ARG_CALLBACK, parse_placement,
          "Where parameters live (default sdram)", "sdram|sram|flash" },
        { "no-workarounds", 0, 0, G_OPTION_ARG_NONE, &options->no_workarounds,
          "Do not avoid the errata of the reference RTL", nullptr },
        { "no-tuning", 0, 0, G_OPTION_ARG_NONE, &options->no_tuning,
          "Keep the default tiles and K slices", nullptr },
        G_OPTION_ENTRY_NULL,
    };
    GOptionGroup *group = g_option_group_new(
        "compiler", "Compiler options:", "Show the compiler's options", options,
        nullptr);

    g_option_group_add_entries(group, entries);
    return group;
}

bool compile_options_are_default(const CompileOptions *options)
{
    for (unsigned region = 0; region < RS_NPU_REGION_COUNT; region++) {
        if (options->placement[region] != PACKAGE_MEMORY_SDRAM) {
            return false;
        }
    }
    return !options->expand && !options->no_workarounds && !options->no_tuning;
}
