/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests that save the NPU during a job and resume it in a new QEMU. */
#include "qemu/osdep.h"
#include "qemu/bswap.h"
#include "qobject/qdict.h"
#include "hw/qemu/npu/apb4-npu.h"
#include "fixture.h"

/* The magic, the version, and a section that names the machine. */
constexpr int STREAM_HEADER_BYTES = 13 + sizeof("retrosoc-mini") - 1;
/* The type and ID that start a section's header, and its footer too. */
constexpr int SECTION_TAG_BYTES = 5;
constexpr int SECTION_FOOTER = 0x7e;
constexpr uint8_t END_OF_STREAM = '\0';
/* The first pass is multiplying, and nothing has been stored. */
constexpr int SAMPLE_CYCLE = 358;
constexpr int CORRUPTION_COUNT = 24;

static char *stream_path, *stream_uri;

/* Wait until the migration ends, and return whether it completed. */
[[nodiscard]]
static bool wait_for_migration(QTestState *qts)
{
    for (;;) {
        g_autoptr(QDict) reply =
            qtest_qmp_assert_success_ref(qts, "{'execute': 'query-migrate'}");
        const char *status = qdict_get_try_str(reply, "status") ?: "";

        if (g_str_equal(status, "completed") || g_str_equal(status, "failed")) {
            return g_str_equal(status, "completed");
        }
        g_usleep(1000);
    }
}

static void save_stream(QTestState *qts)
{
    qtest_qmp_assert_success(
        qts, "{'execute': 'migrate', 'arguments': {'uri': %s}}", stream_uri);
    g_assert_true(wait_for_migration(qts));
}

[[nodiscard]]
static bool load_stream(QTestState *qts, const char *uri)
{
    qtest_qmp_assert_success(qts,
                             "{'execute': 'migrate-incoming', 'arguments':"
                             " {'uri': %s, 'exit-on-error': false}}",
                             uri);
    return wait_for_migration(qts);
}

static void resume_machine(QTestState *qts)
{
    qtest_qmp_assert_success(qts, "{'execute': 'cont'}");
}

typedef struct Scenario {
    const char *name, *options;
    uint64_t cycle;
    unsigned poll_count; /* each puts the NPU further ahead of the clock */
} Scenario;

static const Scenario scenarios[] = {
    { "launch", "", 1, 0 },
    { "mid-job", "", MID_JOB_CYCLE, 0 },
    { "ahead-of-clock", "", MID_JOB_CYCLE, 50 },
    { "timing", ",npu-timing=0x38050000+64:5:4:3:2", MID_JOB_CYCLE, 0 },
    { "bus-error", ",npu-bus-error=write:0x38050100+1:2", MID_JOB_CYCLE, 0 },
    { "pending-abort", ",npu-inject=abort@4000", MID_JOB_CYCLE, 0 },
    { "paused", ",npu-inject=clock-pause:2000@1000", MID_JOB_CYCLE, 0 },
    { "stalled", ",npu-inject=stall:sdram:2000@1000", MID_JOB_CYCLE, 0 },
};

/* The source also resumes, and gives the destination's expected result. */
static void test_destination_matches_source(const void *data)
{
    const Scenario *scenario = data;
    QTestState *source = fixture_start_with_job("%s", scenario->options);
    QTestState *destination = fixture_start(" -incoming defer");
    JobResult expected, actual;
    int64_t saved_at;

    start_job(source);
    saved_at = step_cycles(source, scenario->cycle);
    for (unsigned i = 0; i < scenario->poll_count; i++) {
        read_npu_register(source, STATUS);
    }
    save_stream(source);
    resume_machine(source);
    g_assert_true(load_stream(destination, stream_uri));
    resume_machine(destination);

    g_assert_false(qtest_get_irq(destination, 0));
    g_assert_cmpint(wait_for_irq(destination), ==,
                    wait_for_irq(source) - saved_at);
    expected = finish_job(source);
    actual = finish_job(destination);
    g_assert_cmpmem(&actual, sizeof(actual), &expected, sizeof(expected));
    if (!*scenario->options) {
        assert_fault_free_result(&actual);
    }
    qtest_quit(source);
    qtest_quit(destination);
}

/* Return a stream with only the NPU's section of the machine's `stream`. */
static GByteArray *extract_npu_section(const uint8_t *stream, size_t size)
{
    static const char name[] = "\x08" TYPE_APB4_NPU;
    const uint8_t *start = memmem(stream, size, name, strlen(name)), *end;
    uint8_t footer[SECTION_TAG_BYTES] = { SECTION_FOOTER };
    GByteArray *npu_stream = g_byte_array_new();

    g_assert_nonnull(start);
    start -= SECTION_TAG_BYTES;
    stl_be_p(footer + 1, ldl_be_p(start + 1));
    end = memmem(start, stream + size - start, footer, sizeof(footer));
    g_assert_nonnull(end);
    g_byte_array_append(npu_stream, stream, STREAM_HEADER_BYTES);
    g_byte_array_append(npu_stream, start, end + SECTION_TAG_BYTES - start);
    return g_byte_array_append(npu_stream, &END_OF_STREAM, 1);
}

static GByteArray *save_npu_section(void)
{
    QTestState *qts = fixture_start_with_job(" ");
    g_autofree char *stream = nullptr;
    size_t size;

    start_job(qts);
    step_cycles(qts, SAMPLE_CYCLE);
    save_stream(qts);
    qtest_quit(qts);
    g_assert_true(g_file_get_contents(stream_path, &stream, &size, nullptr));
    return extract_npu_section((uint8_t *)stream, size);
}

static void write_stream(const char *path, const GByteArray *stream)
{
    g_assert_true(
        g_file_set_contents(path, (char *)stream->data, stream->len, nullptr));
}

/* If the stream at `uri` loads, also assert the job's fault-free result. */
[[nodiscard]]
static bool try_npu_stream(const char *uri)
{
    QTestState *qts = fixture_start_with_job(" -incoming defer");
    bool loaded = load_stream(qts, uri);

    if (loaded) {
        JobResult actual;

        resume_machine(qts);
        actual = finish_job(qts);
        assert_fault_free_result(&actual);
    }
    qtest_quit(qts);
    return loaded;
}

static void test_corrupt_stream_is_rejected(void)
{
    g_autoptr(GByteArray) stream = save_npu_section();
    size_t first_offset =
        STREAM_HEADER_BYTES + SECTION_TAG_BYTES + sizeof(TYPE_APB4_NPU);
    size_t span = stream->len - 1 - SECTION_TAG_BYTES - first_offset;

    write_stream(stream_path, stream);
    g_assert_true(try_npu_stream(stream_uri));

    /* The offsets are denser at the start, where the adapter's fields are. */
    for (size_t i = 1; i <= CORRUPTION_COUNT; i++) {
        size_t offset = first_offset + (span - 1) * i * i * i /
                                           CORRUPTION_COUNT / CORRUPTION_COUNT /
                                           CORRUPTION_COUNT;

        stream->data[offset] ^= 0x40;
        write_stream(stream_path, stream);
        g_assert_false(try_npu_stream(stream_uri));
        stream->data[offset] ^= 0x40;
    }
    write_stream(stream_path,
                 g_byte_array_set_size(stream, first_offset + span / 2));
    g_assert_false(try_npu_stream(stream_uri));
}

/* A new version needs a sample too: NPU_NEW_SAMPLE=FILE saves one. */
static void test_version_1_stream_loads(void)
{
    const char *new_sample = getenv("NPU_NEW_SAMPLE");
    g_autofree char *sample = g_shell_quote(g_test_get_filename(
        G_TEST_DIST, "..", "data", "device", "state-v1.gz", nullptr));
    g_autofree char *uri = g_strconcat("exec:gzip -dc ", sample, nullptr);

    if (new_sample) {
        g_autoptr(GByteArray) stream = save_npu_section();

        write_stream(new_sample, stream);
    }
    g_assert_true(try_npu_stream(uri));
}

int main(int argc, char **argv)
{
    int status;

    g_test_init(&argc, &argv, nullptr);
    close(g_file_open_tmp("npu-stream-XXXXXX", &stream_path, nullptr));
    stream_uri = g_strconcat("file:", stream_path, nullptr);
    for (size_t i = 0; i < ARRAY_SIZE(scenarios); i++) {
        g_autofree char *path =
            g_strconcat("npu/migration/", scenarios[i].name, nullptr);

        qtest_add_data_func(path, &scenarios[i],
                            test_destination_matches_source);
    }
    qtest_add_func("npu/migration/corrupt-stream-is-rejected",
                   test_corrupt_stream_is_rejected);
    qtest_add_func("npu/migration/version-1-stream-loads",
                   test_version_1_stream_loads);
    status = g_test_run();
    unlink(stream_path);
    g_free(stream_path);
    g_free(stream_uri);
    return status;
}
