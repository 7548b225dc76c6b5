/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "qemu/osdep.h"
#include "qemu/bswap.h"
#include "qobject/qdict.h"
#include "fixture.h"

#define PACK_HALVES(low, high) ((low) | (high) << 16)
#define WORD(name) [NPU_WORD_##name]

constexpr int WEIGHT_BYTES = TENSOR_EXTENT * TENSOR_EXTENT;
constexpr int PARAM_WORDS = 4;
constexpr int PARAM_BYTES = TENSOR_EXTENT * PARAM_WORDS * 4;
constexpr int DRAIN_CYCLES = 1000000;
constexpr int MAX_TIMER_STEPS = 10000;

G_GNUC_PRINTF(2, 0)
static QTestState *start_qemu(const char *options, const char *format,
                              va_list args)
{
    g_autofree char *extra_args = g_strdup_vprintf(format, args);
    QTestState *qts = qtest_initf("-M retrosoc-mini%s%s", options, extra_args);

    qtest_irq_intercept_out_named(qts, NPU_PATH, "sysbus-irq");
    return qts;
}

QTestState *fixture_start(const char *format, ...)
{
    QTestState *qts;
    va_list args;

    va_start(args, format);
    qts = start_qemu("", format, args);
    va_end(args);
    return qts;
}

QTestState *fixture_start_with_job(const char *format, ...)
{
    QTestState *qts;
    va_list args;

    va_start(args, format);
    qts = start_qemu(",npu-memory=ideal,npu-errata=off", format, args);
    va_end(args);
    load_job(qts);
    return qts;
}

static void store_words(QTestState *qts, uint32_t address,
                        const uint32_t *words, size_t count)
{
    g_autofree uint32_t *le_words = g_new(uint32_t, count);

    for (size_t i = 0; i < count; i++) {
        le_words[i] = cpu_to_le32(words[i]);
    }
    qtest_bufwrite(qts, address, le_words, count * sizeof(*le_words));
}

static void load_descriptors(QTestState *qts)
{
    uint32_t d[NPU_DESCRIPTOR_WORDS] = {
        WORD(VERSION_OPCODE) = NPU_DESCRIPTOR_VERSION << 16 | NPU_OP_CLAMP,
        WORD(INPUT0_BASE) = INTERMEDIATE_BASE,
        WORD(OUTPUT_BASE) = OUTPUT_BASE,
        WORD(INPUT_HW) = PACK_HALVES(TENSOR_EXTENT, TENSOR_EXTENT),
        WORD(CHANNELS) = PACK_HALVES(TENSOR_EXTENT, TENSOR_EXTENT),
        WORD(OUTPUT_HW) = PACK_HALVES(TENSOR_EXTENT, TENSOR_EXTENT),
        WORD(INPUT0_ROW_BYTES) = TENSOR_EXTENT * TENSOR_EXTENT,
        WORD(OUTPUT_ROW_BYTES) = TENSOR_EXTENT * TENSOR_EXTENT,
        WORD(KERNEL_STRIDE) = 0x01010101,
        WORD(TILE_HW) = 1 | TENSOR_EXTENT << 8,
        WORD(K_SLICE) = 1,
        WORD(INPUT0_BYTES) = TENSOR_BYTES,
        WORD(OUTPUT_BYTES) = TENSOR_BYTES,
        WORD(ACTIVATION_BOUNDS) = 0x7f00,
    };

    store_words(qts, JOB_BASE + NPU_DESCRIPTOR_BYTES, d, ARRAY_SIZE(d));
    d[NPU_WORD_VERSION_OPCODE] = NPU_DESCRIPTOR_VERSION << 16 | NPU_OP_CONV2D;
    d[NPU_WORD_INPUT0_BASE] = INPUT_BASE;
    d[NPU_WORD_OUTPUT_BASE] = INTERMEDIATE_BASE;
    d[NPU_WORD_K_SLICE] = TENSOR_EXTENT;
    d[NPU_WORD_ACTIVATION_BOUNDS] = 0x7f80;
    d[NPU_WORD_WEIGHT_BASE] = WEIGHT_BASE;
    d[NPU_WORD_WEIGHT_BYTES] = WEIGHT_BYTES;
    d[NPU_WORD_PARAM_BASE] = PARAM_BASE;
    d[NPU_WORD_PARAM_BYTES] = PARAM_BYTES;
    store_words(qts, JOB_BASE, d, ARRAY_SIZE(d));
}

/* Return a value from -64 to 63, which never equals UNWRITTEN_BYTE. */
static int8_t get_input_byte(unsigned index)
{
    return (int)(index * 37 % 128) - 64;
}

void load_job(QTestState *qts)
{
    static const uint32_t unit_scale_params[PARAM_WORDS] = { 0, 1u << 30, 1,
                                                             0 };
    int8_t identity[TENSOR_EXTENT][TENSOR_EXTENT] = {};
    int8_t input[TENSOR_BYTES];

    for (unsigned i = 0; i < TENSOR_BYTES; i++) {
        input[i] = get_input_byte(i);
    }
    for (unsigned c = 0; c < TENSOR_EXTENT; c++) {
        identity[c][c] = 1;
        store_words(qts, PARAM_BASE + c * sizeof(unit_scale_params),
                    unit_scale_params, PARAM_WORDS);
    }
    qtest_bufwrite(qts, INPUT_BASE, input, sizeof(input));
    qtest_bufwrite(qts, WEIGHT_BASE, identity, sizeof(identity));
    qtest_memset(qts, INTERMEDIATE_BASE, UNWRITTEN_BYTE, TENSOR_BYTES);
    qtest_memset(qts, OUTPUT_BASE, UNWRITTEN_BYTE, TENSOR_BYTES);
    load_descriptors(qts);
    write_npu_register(qts, JOB_BASE, JOB_BASE);
    write_npu_register(qts, JOB_COUNT, JOB_DESCRIPTOR_COUNT);
    write_npu_register(qts, JOB_ID, JOB_ID);
    write_npu_register(qts, IRQ_ENABLE, NPU_IRQ_ALL);
}

void patch_descriptor(QTestState *qts, unsigned index, unsigned word,
                      uint32_t value)
{
    qtest_writel(qts, JOB_BASE + index * NPU_DESCRIPTOR_BYTES + word * 4,
                 value);
}

void start_job(QTestState *qts)
{
    g_assert_true(read_npu_register(qts, STATUS) & NPU_STATUS_READY);
    write_npu_register(qts, CONTROL, NPU_CONTROL_START);
}

int64_t wait_for_irq(QTestState *qts)
{
    int64_t now = -1;

    for (unsigned i = 0; !qtest_get_irq(qts, 0); i++) {
        g_assert_cmpuint(i, <, MAX_TIMER_STEPS);
        now = qtest_clock_step_next(qts);
    }
    return now;
}

int64_t step_cycles(QTestState *qts, uint64_t cycles)
{
    return qtest_clock_step(qts, DIV_ROUND_UP(cycles * 1000, HP_MHZ));
}

void step_until_idle(QTestState *qts)
{
    step_cycles(qts, DRAIN_CYCLES);
}

uint64_t read_counter(QTestState *qts, NpuCounter counter)
{
    uint32_t address = NPU_BASE + NPU_REG_PERF_BANK + 8 * counter;
    uint64_t low = qtest_readl(qts, address);

    return (uint64_t)qtest_readl(qts, address + 4) << 32 | low;
}

uint64_t read_counter_snapshot(QTestState *qts, NpuCounter counter)
{
    write_npu_register(qts, PERF_CONTROL, NPU_PERF_SNAPSHOT);
    qtest_clock_step(qts, ACCESS_NS);
    assert_register(qts, PERF_STATUS, NPU_PERF_SNAP_VALID);
    return read_counter(qts, counter);
}

JobResult read_job_result(QTestState *qts)
{
    JobResult result = {
        .counters[0] = read_counter_snapshot(qts, NPU_ACTIVE_CYCLES),
        .result_code = read_npu_register(qts, RESULT_CODE),
        .fault = read_npu_register(qts, FAULT_CODE),
        .fault_descriptor = read_npu_register(qts, FAULT_DESCRIPTOR),
        .fault_address = read_npu_register(qts, FAULT_ADDRESS),
        .fault_info = read_npu_register(qts, FAULT_INFO),
        .completed_count = read_npu_register(qts, COMPLETED_DESCRIPTORS),
    };

    for (unsigned i = 1; i < NPU_COUNTER_COUNT; i++) {
        result.counters[i] = read_counter(qts, i);
    }
    qtest_bufread(qts, INTERMEDIATE_BASE, result.intermediate, TENSOR_BYTES);
    qtest_bufread(qts, OUTPUT_BASE, result.output, TENSOR_BYTES);
    return result;
}

JobResult finish_job(QTestState *qts)
{
    wait_for_irq(qts);
    assert_register(qts, STATUS, NPU_STATUS_RESULT_VALID);
    assert_register(qts, RESULT_JOB_ID, JOB_ID);
    return read_job_result(qts);
}

JobResult run_job(QTestState *qts)
{
    start_job(qts);
    return finish_job(qts);
}

const JobResult *get_fault_free_result(void)
{
    static JobResult result;

    if (result.result_code == NPU_RESULT_NONE) {
        QTestState *qts = fixture_start_with_job(" ");

        result = run_job(qts);
        qtest_quit(qts);
        g_assert_cmpuint(result.result_code, ==, NPU_RESULT_DONE);
        for (unsigned i = 0; i < TENSOR_BYTES; i++) {
            g_assert_cmpint((int8_t)result.intermediate[i], ==,
                            get_input_byte(i));
            g_assert_cmpint(result.output[i], ==, MAX(get_input_byte(i), 0));
        }
    }
    return &result;
}

void assert_fault_free_result(const JobResult *result)
{
    const JobResult *expected = get_fault_free_result();

    g_assert_cmpuint(result->fault, ==, NPU_FAULT_NONE);
    for (unsigned i = 0; i < NPU_COUNTER_COUNT; i++) {
        g_assert_cmpuint(result->counters[i], ==, expected->counters[i]);
    }
    g_assert_cmpmem(result, sizeof(*result), expected, sizeof(*expected));
}

void assert_recovery(QTestState *qts)
{
    JobResult result;

    step_until_idle(qts);
    write_npu_register(qts, IRQ_STATE, NPU_IRQ_ALL);
    load_job(qts);
    result = run_job(qts);
    assert_fault_free_result(&result);
}

size_t count_written_bytes(const uint8_t tensor[TENSOR_BYTES])
{
    size_t count = 0;

    for (unsigned i = 0; i < TENSOR_BYTES; i++) {
        count += tensor[i] != UNWRITTEN_BYTE;
    }
    return count;
}

void drive_npu_input(QTestState *qts, const char *input, bool level)
{
    qtest_set_irq_in(qts, NPU_PATH, input, 0, level);
}

void set_property(QTestState *qts, const char *name, const char *value)
{
    qtest_qmp_assert_success(qts,
                             "{'execute': 'qom-set', 'arguments':"
                             " {'path': %s, 'property': %s, 'value': %s}}",
                             NPU_PATH, name, value);
}

static QDict *get_property(QTestState *qts, const char *name)
{
    return qtest_qmp(qts,
                     "{'execute': 'qom-get', 'arguments':"
                     " {'path': %s, 'property': %s}}",
                     NPU_PATH, name);
}

uint64_t get_npu_uint_property(QTestState *qts, const char *name)
{
    g_autoptr(QDict) reply = get_property(qts, name);

    return qdict_get_int(reply, "return");
}

bool get_npu_status_flag(QTestState *qts, const char *name)
{
    g_autoptr(QDict) reply = get_property(qts, "status");

    return qdict_get_bool(qdict_get_qdict(reply, "return"), name);
}
