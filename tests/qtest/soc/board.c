/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The fixture and main() of the SoC's block tests. */
#include "qemu/osdep.h"
#include "qobject/qdict.h"
#include "board.h"

QTestState *qts;
static GSList *tests;
static const BoardTest *current_test;

static QTestState *start_qemu(const char *extra_args)
{
    return qtest_initf("-M retrosoc-mini%s %s", current_test->args, extra_args);
}

static void run_test(const void *test)
{
    current_test = test;
    qts = start_qemu("");
    current_test->run();
    qtest_quit(qts);
}

void board_add_test(const BoardTest *test)
{
    tests = g_slist_append(tests, (void *)test);
}

bool board_try_read(uint32_t address, uint32_t *value)
{
    uint32_t fault_count = qtest_readl(qts, FAULT_COUNT);
    uint32_t word = qtest_readl(qts, address);

    if (value) {
        *value = word;
    }
    return qtest_readl(qts, FAULT_COUNT) == fault_count;
}

bool board_try_write(uint32_t address, uint32_t value, unsigned size)
{
    uint32_t fault_count = qtest_readl(qts, FAULT_COUNT);

    if (size == 1) {
        qtest_writeb(qts, address, value);
    } else {
        qtest_writel(qts, address, value);
    }
    return qtest_readl(qts, FAULT_COUNT) == fault_count;
}

uint32_t board_read(uint32_t address)
{
    uint32_t value;

    if (!board_try_read(address, &value)) {
        g_error("unexpected bus error reading 0x%08x", address);
    }
    return value;
}

void assert_and_clear_fault(uint32_t address, uint32_t status, uint32_t master,
                            uint32_t detail)
{
    assert_read(FAULT_STATUS, status);
    assert_read(SYSCTRL + 0x14, address);
    assert_read(SYSCTRL + 0x28, master);
    assert_read(SYSCTRL + 0x2c, detail);
    board_write(FAULT_STATUS, 1);
    assert_read(FAULT_STATUS, status & ~1);
}

uint64_t board_get_property(const char *path, const char *name)
{
    g_autofree char *full_path = g_strconcat("/machine/", path, nullptr);
    g_autoptr(QDict) reply = qtest_qmp(qts,
                                       "{'execute': 'qom-get', 'arguments':"
                                       " {'path': %s, 'property': %s}}",
                                       full_path, name);

    return qdict_get_int(reply, "return");
}

void board_step_ns(int64_t ns)
{
    qtest_clock_step(qts, ns);
}

void board_migrate(void)
{
    g_autofree char *directory = g_dir_make_tmp("retrosoc-XXXXXX", nullptr);
    g_autofree char *uri = g_strdup_printf("unix:%s/socket", directory);
    QTestState *target = start_qemu("-incoming defer");

    /* The qtest clock is not migrated, and cannot be read without a step. */
    qtest_clock_set(target, qtest_clock_step(qts, 1));
    qtest_qmp_assert_success(
        target, "{'execute': 'migrate-incoming', 'arguments': {'uri': %s}}",
        uri);
    qtest_qmp_assert_success(
        qts, "{'execute': 'migrate', 'arguments': {'uri': %s}}", uri);
    qtest_qmp_eventwait(target, "RESUME");
    qtest_quit(qts);
    qts = target;
    unlink(uri + strlen("unix:"));
    rmdir(directory);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    for (GSList *item = tests; item; item = item->next) {
        const BoardTest *test = item->data;

        g_test_add_data_func(test->path, test, run_test);
    }
    return g_test_run();
}
