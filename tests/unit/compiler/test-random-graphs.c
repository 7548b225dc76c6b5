/* SPDX-License-Identifier: MIT */
/* Test that random graphs compile bit-exactly, or are rejected if malformed. */
#include "host-tools/backends/backend.h"
#include "tests/unit/compiler/random-graph.h"
#include "tests/unit/compiler/verify.h"

/* Set [*first, *end) from RSNPU_TEST_SEEDS=FIRST-END, or else to [0, count). */
static void get_seed_range(uint32_t count, uint32_t *first, uint32_t *end)
{
    const char *range = g_getenv("RSNPU_TEST_SEEDS");
    char *rest = nullptr;

    *first = range ? strtoul(range, &rest, 10) : 0;
    *end = rest && *rest ? strtoul(rest + 1, nullptr, 10) : count;
    assert_true(*first < *end);
}

static CompileOptions get_options_for_seed(uint32_t seed)
{
    return (CompileOptions){
        .expand = true,
        .no_workarounds = seed % 5 == 0,
        .no_tuning = seed % 7 == 0,
    };
}

static char *find_fault_with_options(const Package *package,
                                     const CompileOptions *options)
{
    return find_fault(package, options->no_workarounds ? "off" : "fatal");
}

static void test_valid_graphs_are_exact(void **)
{
    uint32_t seed, end;

    for (get_seed_range(200, &seed, &end); seed < end; seed++) {
        CompileOptions options = get_options_for_seed(seed);
        GraphBuilder builder = build_random_graph(seed);
        g_autoptr(GError) error = nullptr;
        g_autoptr(Package) package =
            compile_graph(builder_finish(&builder), &options, &error);
        const char *fault = !package ? error->message
                            : package->warnings[0] && !options.no_workarounds
                                ? package->warnings[0]
                                : find_fault_with_options(package, &options);

        if (fault) {
            fail_msg("seed %u: %s", seed, fault);
        }
    }
}

/* An overflow stops either back end, so the compiler must have warned of it. */
static bool has_overflow_warning(const Package *package)
{
    return package->warnings[0] && strstr(package->warnings[0], "overflow");
}

/* The reference back end rejects some anomalies that do not affect results. */
static bool can_run_reference(const Package *package)
{
    g_autoptr(Backend) reference =
        reference_backend_new(package->graph, nullptr);

    return reference;
}

static void test_malformed_graphs_are_rejected_or_exact(void **)
{
    uint32_t seed, end, accepted_count = 0, rejected_count = 0;

    for (get_seed_range(300, &seed, &end); seed < end; seed++) {
        CompileOptions options = get_options_for_seed(seed);
        GraphBuilder builder = build_random_graph(seed);
        g_autoptr(GError) error = nullptr;
        g_autoptr(Package) package = nullptr;
        g_autofree char *fault = nullptr;

        for (int n = builder_get_random(&builder, 1, 3); n > 0; n--) {
            corrupt_graph(&builder);
        }
        package = compile_graph(builder_finish(&builder), &options, &error);
        if (package && can_run_reference(package)) {
            fault = find_fault_with_options(package, &options);
            accepted_count++;
        } else if (!package) {
            fault = strstr(error->message, "remedy: ")
                        ? nullptr
                        : g_strdup(error->message);
            rejected_count++;
        }
        if (fault && !(package && has_overflow_warning(package) &&
                       !strstr(fault, "differ"))) {
            fail_msg("seed %u: %s", seed, fault);
        }
    }
    assert_true(accepted_count > 0 && rejected_count > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_valid_graphs_are_exact),
        cmocka_unit_test(test_malformed_graphs_are_rejected_or_exact),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
