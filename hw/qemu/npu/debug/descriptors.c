/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Monitor and QMP listings of a job's descriptors in guest memory. */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "qobject/qlist.h"
#include "hw/qemu/npu/debug/commands.h"
#include "hw/qemu/npu/parse.h"
#include "hw/qemu/npu/debug/status.h"

/* A job may have 65,535 descriptors, and the monitor holds the BQL. */
constexpr int PAGE_ROWS = 256;
constexpr int MAX_ROWS = 4096;

typedef struct Job {
    uint32_t base, count;
    NpuView view; /* all zero unless this is the job that last ran */
} Job;

static Job get_displayed_job(const Apb4Npu *s)
{
    Job job = {
        .base = apb4_npu_peek_register(s, NPU_REG_JOB_BASE),
        .count = apb4_npu_peek_register(s, NPU_REG_JOB_COUNT),
    };

    npu_get_view(s->npu, &job.view);
    if (job.view.active || !job.count) {
        job.base = job.view.job_base;
        job.count = job.view.job_count;
    } else if (job.base != job.view.job_base ||
               job.count != job.view.job_count) {
        job.view = (NpuView){};
    }
    return job;
}

static bool is_current_descriptor(const Job *job, uint32_t index)
{
    return job->view.job_count && index == job->view.descriptor;
}

static const char *get_descriptor_state(const Job *job, uint32_t index)
{
    if (!is_current_descriptor(job, index)) {
        return index < job->view.descriptor ? "retired" : "waiting";
    }
    if (job->view.fault.code != NPU_FAULT_NONE) {
        return "failed";
    }
    return job->view.result == NPU_RESULT_NONE ? "running" : "stopped";
}

static DescriptorInfo read_descriptor_info(const Apb4Npu *s, const Job *job,
                                           uint32_t index)
{
    DescriptorInfo info = {
        .index = index,
        .address = job->base + index * NPU_DESCRIPTOR_BYTES,
        .name = apb4_npu_get_layer_name(s, job->base, index),
        .state = get_descriptor_state(job, index),
    };

    info.readable = apb4_npu_read_descriptor(s, job->base, index, info.words);
    npu_descriptor_decode(info.words, &info.decoded);
    if (npu_validate_descriptor(info.words, job->base, job->count,
                                &info.error)) {
        info.error.code = NPU_FAULT_NONE;
    }
    return info;
}

[[nodiscard]]
static bool parse_index(const Job *job, const char *text, uint64_t *index,
                        Error **errp)
{
    if (!job->count) {
        error_setg(errp, "no job has been programmed");
        return false;
    }
    return !text || npu_parse_number(text, "the descriptor index", 0,
                                     job->count - 1, index, errp);
}

bool apb4_npu_find_descriptor(const Apb4Npu *s, const char *index_text,
                              DescriptorInfo *info, Error **errp)
{
    Job job = get_displayed_job(s);
    uint64_t index = 0;

    if (!parse_index(&job, index_text, &index, errp)) {
        return false;
    }
    *info = read_descriptor_info(s, &job, index);
    if (!info->readable) {
        error_setg(errp,
                   "cannot read descriptor %u: the NPU has no memory at 0x%08x",
                   info->index, info->address);
    }
    return info->readable;
}

static char *format_shape(uint32_t h, uint32_t w, uint32_t c)
{
    return g_strdup_printf("%ux%ux%u", h, w, c);
}

static void write_descriptor_summary(const DescriptorInfo *info,
                                     StatusWriter *writer)
{
    const NpuDescriptor *d = &info->decoded;
    g_autofree char *input = format_shape(d->in_h, d->in_w, d->in_c);
    g_autofree char *output = format_shape(d->out_h, d->out_w, d->out_c);

    status_write_number(writer, "index", info->index);
    status_write_hex(writer, "address", info->address);
    status_write_string(writer, "name", info->name ?: "");
    status_write_string(writer, "state", info->state);
    if (!info->readable) {
        return;
    }
    status_write_string(writer, "opcode", npu_get_opcode_name(d->opcode));
    status_write_string(writer, "input", input);
    status_write_string(writer, "output", output);
    if (info->error.code != NPU_FAULT_NONE) {
        status_write_string(writer, "defect", info->error.text);
    }
}

static void print_row(const DescriptorInfo *info, bool current, GString *out)
{
    const NpuDescriptor *d = &info->decoded;
    g_autofree char *input = format_shape(d->in_h, d->in_w, d->in_c);
    g_autofree char *output = format_shape(d->out_h, d->out_w, d->out_c);

    g_string_append_printf(out, "%-2s %5u %-7s ", current ? "=>" : "",
                           info->index, info->state);
    if (!info->readable) {
        g_string_append_printf(out, "no memory at 0x%08x\n", info->address);
        return;
    }
    g_string_append_printf(out, "%-19s %-11s %-11s %s\n",
                           npu_get_opcode_name(d->opcode), input, output,
                           info->name ?: "-");
    if (info->error.code != NPU_FAULT_NONE) {
        g_string_append_printf(out, "%8s %s: %s\n", "",
                               npu_get_fault_name(info->error.code),
                               info->error.text);
    }
}

static uint32_t get_page_start(const Job *job)
{
    return ROUND_DOWN(MIN(job->view.descriptor, MAX(job->count, 1) - 1),
                      PAGE_ROWS);
}

void apb4_npu_show_descriptors(Apb4Npu *s, char **args, GString *out,
                               Error **errp)
{
    Job job = get_displayed_job(s);
    uint64_t first = get_page_start(&job), count = PAGE_ROWS;

    if (!parse_index(&job, args[0], &first, errp) ||
        (args[0] && args[1] &&
         !npu_parse_number(args[1], "the count", 1, MAX_ROWS, &count, errp))) {
        return;
    }
    count = MIN(count, job.count - first);
    g_string_append_printf(out, "%8s %-7s %-19s %-11s %-11s %s\n", "N", "STATE",
                           "OPCODE", "INPUT", "OUTPUT", "NAME");
    for (uint32_t i = first; i < first + count; i++) {
        DescriptorInfo info = read_descriptor_info(s, &job, i);

        print_row(&info, is_current_descriptor(&job, i), out);
    }
    if (count < job.count) {
        g_string_append_printf(out, "(%" PRIu64 " of %u descriptors)\n", count,
                               job.count);
    }
}

/* Format the fields of a packed or signed `word`; nullptr for other words. */
static char *format_word_fields(const NpuDescriptor *d, NpuWord word)
{
    switch (word) {
    case NPU_WORD_INPUT_HW:
        return g_strdup_printf("H %u, W %u", d->in_h, d->in_w);
    case NPU_WORD_CHANNELS:
        return g_strdup_printf("in %u, out %u", d->in_c, d->out_c);
    case NPU_WORD_OUTPUT_HW:
        return g_strdup_printf("H %u, W %u", d->out_h, d->out_w);
    case NPU_WORD_KERNEL_STRIDE:
        return g_strdup_printf("kernel %ux%u, stride %ux%u", d->kernel_h,
                               d->kernel_w, d->stride_h, d->stride_w);
    case NPU_WORD_PADDING:
        return g_strdup_printf("top %u, bottom %u, left %u, right %u",
                               d->pad_top, d->pad_bottom, d->pad_left,
                               d->pad_right);
    case NPU_WORD_TILE_HW:
        return g_strdup_printf("H %u, W %u", d->tile_h, d->tile_w);
    case NPU_WORD_INPUT0_ZERO:
        return g_strdup_printf("%d", d->input0.zero);
    case NPU_WORD_INPUT1_ZERO:
        return g_strdup_printf("%d", d->input1.zero);
    case NPU_WORD_OUTPUT_ZERO:
        return g_strdup_printf("%d", d->output.zero);
    case NPU_WORD_ACTIVATION_BOUNDS:
        return g_strdup_printf("%d to %d", d->act_min, d->act_max);
    default:
        return nullptr;
    }
}

static void print_word(const DescriptorInfo *info, NpuWord word, GString *out)
{
    const char *name = npu_get_word_name(word);
    g_autofree char *fields = format_word_fields(&info->decoded, word);
    bool is_invalid =
        info->error.code != NPU_FAULT_NONE && info->error.word == word;

    if (g_str_equal(name, "RESERVED") && !info->words[word]) {
        return;
    }
    g_string_append_printf(out, "%-2s %2d %-18s 0x%08x", is_invalid ? "=>" : "",
                           word, name, info->words[word]);
    if (fields) {
        g_string_append_printf(out, "  %s", fields);
    } else if (word == NPU_WORD_K_SLICE || g_str_has_suffix(name, "_BYTES")) {
        g_string_append_printf(out, "  %u", info->words[word]);
    }
    g_string_append_c(out, '\n');
}

void apb4_npu_show_descriptor(Apb4Npu *s, char **args, GString *out,
                              Error **errp)
{
    DescriptorInfo info;

    if (apb4_npu_find_descriptor(s, args[0], &info, errp)) {
        write_descriptor_summary(&info, &(StatusWriter){ .text = out });
        for (unsigned word = 0; word < NPU_DESCRIPTOR_WORDS; word++) {
            print_word(&info, word, out);
        }
    }
}

QObject *apb4_npu_list_descriptors(const Apb4Npu *s)
{
    Job job = get_displayed_job(s);
    uint32_t first = get_page_start(&job);
    QList *list = qlist_new();

    for (uint32_t i = first; i < MIN(first + PAGE_ROWS, job.count); i++) {
        DescriptorInfo info = read_descriptor_info(s, &job, i);
        StatusWriter writer = { .dict = qdict_new() };
        QList *words = qlist_new();

        write_descriptor_summary(&info, &writer);
        for (unsigned w = 0; info.readable && w < NPU_DESCRIPTOR_WORDS; w++) {
            qlist_append_int(words, info.words[w]);
        }
        qdict_put(writer.dict, "words", words);
        qlist_append(list, writer.dict);
    }
    return QOBJECT(list);
}
