/* SPDX-License-Identifier: MIT */
#include "host-tools/backends/qemu/command.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "host-tools/backends/qemu/resources.h"
#include "host-tools/backends/qemu/sdram.h"
#include "util/error.h"

#define FD_PATH "/proc/self/fd/%d"

/* The devices "console" and "monitor" are added when QEMU is started. */
static const char *const fixed_arguments[] = {
    "-no-user-config",
    "-nodefaults",
    "-display",
    "none",
    /* The default of 1 GiB per process exceeds batch schedulers' limits. */
    "-accel",
    "tcg,tb-size=16",
    "-icount",
    "shift=5,sleep=off",
    "-d",
    "guest_errors",
    "-serial",
    "chardev:console",
    "-qmp",
    "chardev:monitor",
};

static G_GNUC_PRINTF(3, 4) void add_option(QemuCommand *command,
                                           const char *option,
                                           const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_ptr_array_add(command->argv, g_strdup(option));
    g_ptr_array_add(command->argv, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

/* Double each comma in `value`, as QEMU's option lists require. */
static char *escape_commas(const char *value)
{
    GString *escaped = g_string_new(value);

    g_string_replace(escaped, ",", ",,", 0);
    return g_string_free(escaped, false);
}

static void add_machine_option(QemuCommand *command, const char *key,
                               const char *value)
{
    g_autofree char *escaped = escape_commas(value);

    if (value) {
        add_option(command, "-M", "%s=%s", key, escaped);
    }
}

/*
 * Duplicate `fd` above the standard streams for QEMU to inherit. Return the
 * duplicate, or -1.
 */
[[nodiscard]]
static int pass_fd(QemuCommand *command, int fd, GError **error)
{
    int child_fd = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

    if (child_fd < 0) {
        fail_invalid_input(error, "cannot pass a file to QEMU: %s",
                           g_strerror(errno));
    } else {
        g_array_append_val(command->fds, child_fd);
    }
    return child_fd;
}

[[nodiscard]]
static int pass_bytes(QemuCommand *command, const void *data, size_t bytes,
                      GError **error)
{
    int fd = create_memfd(data, bytes, error);
    int child_fd;

    if (fd < 0) {
        return -1;
    }
    child_fd = pass_fd(command, fd, error);
    close(fd);
    return child_fd;
}

int qemu_command_add_socket(QemuCommand *command, const char *id,
                            GError **error)
{
    int socket_fds[2];
    int child_fd;

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, socket_fds) != 0) {
        fail_invalid_input(error, "cannot create a socket for QEMU: %s",
                           g_strerror(errno));
        return -1;
    }
    child_fd = pass_fd(command, socket_fds[1], error);
    close(socket_fds[1]);
    if (child_fd < 0) {
        close(socket_fds[0]);
        return -1;
    }
    add_option(command, "-chardev", "socket,id=%s,fd=%d", id, child_fd);
    return socket_fds[0];
}

[[nodiscard]]
static bool add_machine(QemuCommand *command, const BackendOptions *options,
                        int sdram_fd, GError **error)
{
    int fd = pass_fd(command, sdram_fd, error);

    if (fd < 0) {
        return false;
    }
    add_option(command, "-object",
               "memory-backend-file,id=sdram,share=on,size=%u,"
               "mem-path=" FD_PATH,
               layout_get_memory(PACKAGE_MEMORY_SDRAM)->bytes, fd);
    add_option(command, "-M", "retrosoc-mini,memory-backend=sdram%s",
               command->on_hp ? ",boot-hart=hp" : "");
    add_machine_option(command, "npu-memory", options->memory);
    add_machine_option(command, "npu-errata", options->errata);
    add_machine_option(command, "npu-timeline", options->trace_path);
    return true;
}

[[nodiscard]]
static bool add_constants(QemuCommand *command, const Package *package,
                          const Layout *layout, unsigned region, GError **error)
{
    const rs_npu_plan_t *plan = &package->plan;
    bool is_weights = region == RS_NPU_REGION_WEIGHTS;
    uint32_t bytes = is_weights ? plan->weight_bytes : plan->param_bytes;
    int fd;

    if (!bytes || package->placement[region] == PACKAGE_MEMORY_SDRAM) {
        return true;
    }
    fd = pass_bytes(command, is_weights ? plan->weights : plan->params, bytes,
                    error);
    add_option(command, "-device",
               "loader,force-raw=on,addr=0x%x,file=" FD_PATH,
               layout->base[region], fd);
    return fd >= 0;
}

[[nodiscard]]
static bool add_layer_names(QemuCommand *command, const Package *package,
                            const Layout *layout, GError **error)
{
    g_autoptr(GString) names = g_string_new(nullptr);
    int fd;

    g_string_printf(names, "@0x%08x\n", layout->descriptors);
    for (uint32_t i = 0; i < package->plan.descriptor_count; i++) {
        g_autofree char *name = g_strdup(package->layers[i].name);

        g_string_append_printf(names, "%s\n", g_strdelimit(name, "\r\n", ' '));
    }
    fd = pass_bytes(command, names->str, names->len, error);
    add_option(command, "-M", "npu-layer-names=" FD_PATH, fd);
    return fd >= 0;
}

[[nodiscard]]
static bool add_plugin(QemuCommand *command, GError **error)
{
    g_autofree char *path = find_resource("librsnpu-sanitize.so", error);
    g_autofree char *escaped = escape_commas(path);

    add_option(command, "-plugin", "file=%s,fatal=on", escaped);
    return path != nullptr;
}

[[nodiscard]]
static bool add_program(QemuCommand *command, const char *hart, GError **error)
{
    char *qemu_path;

    command->on_hp = g_strcmp0(hart, "hp") == 0;
    if (hart && !command->on_hp && !g_str_equal(hart, "lp")) {
        return fail_invalid_input(error, "unknown hart '%s': expected lp or hp",
                                  hart);
    }
    qemu_path = find_resource("qemu-system-riscv32", error);
    if (!qemu_path) {
        return false;
    }
    g_ptr_array_add(command->argv, qemu_path);
    for (size_t i = 0; i < G_N_ELEMENTS(fixed_arguments); i++) {
        g_ptr_array_add(command->argv, g_strdup(fixed_arguments[i]));
    }
    command->runner_path = find_resource(
        command->on_hp ? "runner-hp.elf" : "runner-lp.elf", error);
    if (!command->runner_path) {
        return false;
    }
    add_option(command, "-kernel", "%s", command->runner_path);
    return true;
}

static void close_fd_element(gpointer fd)
{
    close(*(int *)fd);
}

QemuCommand *qemu_command_new(const Package *package, const Layout *layout,
                              const BackendOptions *options, int sdram_fd,
                              GError **error)
{
    g_autoptr(QemuCommand) command = g_new0(QemuCommand, 1);

    command->argv = g_ptr_array_new_null_terminated(0, g_free, true);
    command->fds = g_array_new(false, false, sizeof(int));
    g_array_set_clear_func(command->fds, close_fd_element);
    if (!add_program(command, options->hart, error) ||
        !add_machine(command, options, sdram_fd, error) ||
        !add_constants(command, package, layout, RS_NPU_REGION_WEIGHTS,
                       error) ||
        !add_constants(command, package, layout, RS_NPU_REGION_PARAMS, error) ||
        !add_layer_names(command, package, layout, error) ||
        (options->sanitize && !add_plugin(command, error))) {
        return nullptr;
    }
    return g_steal_pointer(&command);
}

void qemu_command_free(QemuCommand *command)
{
    g_ptr_array_unref(command->argv);
    g_array_unref(command->fds);
    g_free(command->runner_path);
    g_free(command);
}
