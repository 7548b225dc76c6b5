/* SPDX-License-Identifier: MIT */
/* Device selection, and the description of the selected device. */
#include "host-tools/backends/rk3588/device/node.h"
#include "util/error.h"

#define NEVER_ON_SILICON "the device path has not been run on silicon"

typedef struct Driver {
    const char *name;
    const char *node_glob; /* relative to /dev */
    RkDevice *(*open)(RkNode *node, GError **error);
} Driver;

static const Driver drivers[] = {
    { "rknpu", "dri/card*", rk_rknpu_device_new },
    { "rocket", "accel/accel*", rk_rocket_device_new },
};

static char *get_node_pattern(const Driver *driver)
{
    const char *directory = g_getenv("RSNPU_DEV_DIR");

    return g_build_filename(directory && *directory ? directory : "/dev",
                            driver->node_glob, nullptr);
}

[[nodiscard]]
static RkDevice *open_driver(const Driver *driver, RkNode *node, GError **error)
{
    g_autofree char *description = g_strdup_printf(
        "RK3588 NPU through %s %s at %s (" NEVER_ON_SILICON " by its authors)",
        driver->name, node->version, node->path);
    RkDevice *device = driver->open(node, error);

    if (device) {
        device->description = g_steal_pointer(&description);
    }
    return device;
}

static RkDevice *open_interpreter(const char *reason)
{
    RkDevice *device = rk_software_device_new();

    device->description = g_strdup_printf(
        "RK3588 regcmd interpreter, in software (%s" NEVER_ON_SILICON ")",
        reason);
    return device;
}

RkDevice *rk_device_open(const char *name, GError **error)
{
    bool is_auto = !name || g_str_equal(name, "auto");
    g_autoptr(GString) reasons = g_string_new(nullptr);

    if (g_strcmp0(name, "interpreter") == 0) {
        return open_interpreter("");
    }
    for (size_t i = 0; i < G_N_ELEMENTS(drivers); i++) {
        const Driver *driver = &drivers[i];
        g_autofree char *pattern = get_node_pattern(driver);
        RkNode *node;

        if (!is_auto && !g_str_equal(name, driver->name)) {
            continue;
        }
        node = rk_node_find(pattern, driver->name, reasons);
        if (node) {
            return open_driver(driver, node, error);
        }
        if (!is_auto) {
            fail_invalid_input(error, "no %s device matches %s%s", name,
                               pattern, reasons->str);
            return nullptr;
        }
    }
    if (!is_auto) {
        fail_invalid_input(error,
                           "invalid RK3588 device '%s': expected one of auto, "
                           "interpreter, rknpu, rocket",
                           name);
        return nullptr;
    }
    g_string_prepend(reasons, "no board found");
    return open_interpreter(g_string_append(reasons, "; ")->str);
}

void rk_device_free(RkDevice *device)
{
    g_free(device->description);
    device->ops->free(device);
}
