/* SPDX-License-Identifier: GPL-2.0-or-later */
/* QEMU's plugin API, in the form that it has in QEMU 11.1. */
#ifndef HOST_TOOLS_PLUGIN_COMPAT_H
#define HOST_TOOLS_PLUGIN_COMPAT_H

#include <qemu-plugin.h>

#if QEMU_PLUGIN_VERSION < 7

/*
 * In QEMU 10.0 these two callbacks receive the plugin's ID and no user data.
 * Each macro defines an adapter, whose name is `callback` + "_adapter".
 */
#define DEFINE_VCPU_INIT_ADAPTER(callback)                              \
    static void callback##_adapter(qemu_plugin_id_t, unsigned int vcpu) \
    {                                                                   \
        callback(vcpu, nullptr);                                        \
    }
#define DEFINE_TRANSLATE_ADAPTER(callback)                    \
    static void callback##_adapter(qemu_plugin_id_t,          \
                                   struct qemu_plugin_tb *tb) \
    {                                                         \
        callback(tb, nullptr);                                \
    }
#define qemu_plugin_register_vcpu_init_cb(id, callback, user_data) \
    qemu_plugin_register_vcpu_init_cb(id, callback##_adapter)
#define qemu_plugin_register_vcpu_tb_trans_cb(id, callback, user_data) \
    qemu_plugin_register_vcpu_tb_trans_cb(id, callback##_adapter)

/* QEMU 10.0 returns the register's size, or -1. */
#define qemu_plugin_read_register(handle, buffer) \
    (qemu_plugin_read_register(handle, buffer) > 0)

#else

#define DEFINE_VCPU_INIT_ADAPTER(callback)
#define DEFINE_TRANSLATE_ADAPTER(callback)

#endif

#endif
