/* SPDX-License-Identifier: MIT */
#include "host-tools/cli/backends.h"

#include "host-tools/cli/options.h"
#include "hw/npu/kernels/kernels.h"
#include "util/error.h"
#include "util/terminal.h"

#define HARTS "lp|hp"
#define ERRATA "off|warn|fatal"
#define RK3588_PATHS "auto|interpreter|rknpu|rocket"

constexpr int MAX_TIMEOUT_SECONDS = 1000000;
constexpr int MAX_JOBS = 256;

/* In the order of BackendKind's bits. */
static const char *const kind_names[] = { "qemu", "engine", "reference",
                                          "rk3588" };

GOptionEntry *backend_flags_build_entries(BackendFlags *flags)
{
    const GOptionEntry entries[] = {
        { "backend", 'b', 0, G_OPTION_ARG_STRING, &flags->backend,
          "The back end that runs the model (default qemu)", BACKEND_NAMES },
        { "jobs", 'j', 0, G_OPTION_ARG_STRING, &flags->jobs,
          "Run N back ends at once; 0 is one for each core", "N" },
        { "memory", 0, 0, G_OPTION_ARG_STRING, &flags->memory,
          "The memory timing (default soc)", MEMORY_CHOICES },
        { "errata", 0, 0, G_OPTION_ARG_STRING, &flags->errata,
          "On a job that the RTL would get wrong (default warn)", ERRATA },
        { "hart", 0, 0, G_OPTION_ARG_STRING, &flags->hart,
          "qemu: the hart that drives the NPU (default lp)", HARTS },
        { "poll", 0, 0, G_OPTION_ARG_NONE, &flags->poll,
          "qemu: poll the NPU instead of sleeping", nullptr },
        { "sanitize", 0, 0, G_OPTION_ARG_NONE, &flags->sanitize,
          "qemu: check cache and ownership rules", nullptr },
        { "time-limit", 0, 0, G_OPTION_ARG_STRING, &flags->time_limit,
          "qemu: timeout for one inference (default 60)", "SECONDS" },
        { "rk3588", 0, 0, G_OPTION_ARG_STRING, &flags->rk3588,
          "rk3588: the driver, or the software interpreter (default auto: a "
          "board if there is one)",
          RK3588_PATHS },
        G_OPTION_ENTRY_NULL,
    };

    return g_memdup2(entries, sizeof(entries));
}

void backend_flags_clear(BackendFlags *flags)
{
    g_free(flags->backend);
    g_free(flags->hart);
    g_free(flags->memory);
    g_free(flags->errata);
    g_free(flags->time_limit);
    g_free(flags->rk3588);
    g_free(flags->jobs);
}

bool backend_kind_parse(const char *option, const char *value,
                        BackendKind *kind, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kind_names); i++) {
        if (!g_strcmp0(value, kind_names[i])) {
            *kind = 1 << i;
        }
    }
    return options_check_choice(option, value, BACKEND_NAMES, error);
}

const char *backend_kind_get_name(BackendKind kind)
{
    return kind_names[g_bit_nth_lsf(kind, -1)];
}

/*
 * Check for flags that apply to none of `kinds`. A tuning flag only warns, so
 * that a script can loop over back ends. A flag that requests a check or a
 * device is an error, since ignoring it would mislead.
 */
[[nodiscard]]
static bool check_flags_apply(const BackendFlags *flags, unsigned kinds,
                              GError **error)
{
    const struct {
        const char *name;
        unsigned kinds;
        bool is_set;
        bool is_required;
    } constraints[] = {
        { "--memory", BACKEND_NPU, flags->memory, false },
        { "--errata", BACKEND_NPU, flags->errata, false },
        { "--hart", BACKEND_QEMU, flags->hart, false },
        { "--poll", BACKEND_QEMU, flags->poll, false },
        { "--time-limit", BACKEND_QEMU, flags->time_limit, false },
        { "--sanitize", BACKEND_QEMU, flags->sanitize, true },
        { "--rk3588", BACKEND_RK3588, flags->rk3588, true },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(constraints); i++) {
        const char *backend_names =
            constraints[i].kinds == BACKEND_NPU
                ? "qemu or engine"
                : backend_kind_get_name(constraints[i].kinds);

        if (!constraints[i].is_set || (constraints[i].kinds & kinds)) {
            continue;
        }
        if (constraints[i].is_required) {
            return fail_invalid_input(error, "%s needs the %s back end",
                                      constraints[i].name, backend_names);
        }
        text_print_warning("%s has no effect without the %s back end",
                           constraints[i].name, backend_names);
    }
    return true;
}

/* Validate RSNPU_KERNELS. QEMU would report it too, but as a run failure. */
[[nodiscard]]
static bool check_kernels(GError **error)
{
    NpuKernels *kernels = npu_kernels_new(nullptr);
    g_autofree char *reason =
        kernels ? nullptr : npu_kernels_format_error(nullptr);

    g_clear_pointer(&kernels, npu_kernels_free);
    return !reason || fail_invalid_input(error, "%s", reason);
}

bool backend_flags_resolve(const BackendFlags *flags, unsigned kinds,
                           BackendOptions *options, GError **error)
{
    *options = (BackendOptions){
        .memory = flags->memory ? flags->memory : "soc",
        .errata = flags->errata,
        .hart = flags->hart,
        .sanitize = flags->sanitize,
        .poll = flags->poll,
        .rk3588 = flags->rk3588,
    };
    return options_check_choice("--memory", flags->memory, MEMORY_CHOICES,
                                error) &&
           options_check_choice("--errata", flags->errata, ERRATA, error) &&
           options_check_choice("--hart", flags->hart, HARTS, error) &&
           options_check_choice("--rk3588", flags->rk3588, RK3588_PATHS,
                                error) &&
           options_parse_unsigned("--time-limit", flags->time_limit, 1,
                                  MAX_TIMEOUT_SECONDS, &options->time_limit,
                                  error) &&
           check_flags_apply(flags, kinds, error) &&
           (!(kinds & BACKEND_NPU) || check_kernels(error));
}

bool backend_flags_get_job_count(const BackendFlags *flags, unsigned *job_count,
                                 GError **error)
{
    *job_count = 1;
    if (!options_parse_unsigned("--jobs", flags->jobs, 0, MAX_JOBS, job_count,
                                error)) {
        return false;
    }
    *job_count = *job_count ? *job_count : g_get_num_processors();
    return true;
}

Backend *backend_open(BackendKind kind, const Model *model,
                      const BackendOptions *options, GError **error)
{
    switch (kind) {
    case BACKEND_QEMU:
        return qemu_backend_new(model->package, options, error);
    case BACKEND_ENGINE:
        return engine_backend_new(model->package, options, error);
    case BACKEND_RK3588:
        return rk3588_backend_new(model->graph, options, error);
    default:
        return reference_backend_new(model->graph, error);
    }
}

bool backend_finish(Backend *backend, GError **error)
{
    return !backend->finish || backend->finish(backend, error);
}

void backend_info_capture(BackendInfo *info, BackendKind kind,
                          const Backend *backend, const Graph *graph)
{
    backend_info_clear(info);
    info->name = g_strdup(backend_kind_get_name(kind));
    info->description = g_strdup(backend->description);
    info->has_counters = backend->has_counters;
    info->counters = backend->counters;
    if (backend->op_placement) {
        info->op_placement = g_new0(char *, graph->op_count + 1);
        for (int i = 0; i < graph->op_count; i++) {
            info->op_placement[i] = g_strdup(backend->op_placement[i]);
        }
    }
}

void backend_info_clear(BackendInfo *info)
{
    g_free(info->name);
    g_free(info->description);
    g_strfreev(info->op_placement);
    *info = (BackendInfo){};
}

/*
 * Format the operators with the same placement as operator `first`, as in "5
 * CONV_2D, 1 ADD", and mark them in `counted`.
 */
static char *format_operator_counts(const BackendInfo *info, const Graph *graph,
                                    int first, bool *counted)
{
    GString *text = g_string_new("");

    for (int i = first; i < graph->op_count; i++) {
        int count = 0;

        for (int j = i; j < graph->op_count; j++) {
            if (!counted[j] && graph->ops[j].opcode == graph->ops[i].opcode &&
                g_str_equal(info->op_placement[j], info->op_placement[first])) {
                counted[j] = true;
                count++;
            }
        }
        if (count) {
            g_string_append_printf(text, "%s%d %s", text->len ? ", " : "",
                                   count, graph->ops[i].name);
        }
    }
    return g_string_free(text, false);
}

void backend_info_print(const BackendInfo *info, const Graph *graph,
                        const char *title, FILE *stream)
{
    g_autofree bool *counted = g_new0(bool, graph->op_count);
    bool has_name_prefix = g_str_has_prefix(info->description, info->name);

    text_print_field(stream, title, "%s%s%s", has_name_prefix ? "" : info->name,
                     has_name_prefix ? "" : ": ", info->description);
    for (int i = 0; info->op_placement && i < graph->op_count; i++) {
        if (!counted[i]) {
            g_autofree char *list =
                format_operator_counts(info, graph, i, counted);

            text_print_field(stream, "", "%s: %s", info->op_placement[i], list);
        }
    }
}

void backend_info_put_json(const BackendInfo *info, const Graph *graph,
                           JsonBuilder *json)
{
    json_put_string(json, "backend", info->name);
    json_put_string(json, "description", info->description);
    if (!info->op_placement) {
        return;
    }
    json_open_array(json, "placement");
    for (int i = 0; i < graph->op_count; i++) {
        json_open_object(json, nullptr);
        json_put_int(json, "operator", i);
        json_put_string(json, "name", graph->ops[i].name);
        json_put_string(json, "ran_on", info->op_placement[i]);
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
}
