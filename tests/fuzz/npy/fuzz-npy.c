/* SPDX-License-Identifier: MIT */
/* Fuzz the .npy reader, and the conversion to each input type. */
#include <sys/mman.h>
#include <unistd.h>

#include "host-tools/io/input-file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_samples(const char *path, GraphType type)
{
    float scale = 0.05F;
    int32_t zero_point = 3;
    GraphTensor tensor = {
        .type = type,
        .rank = 4,
        .shape = { 1, 2, 2, 3 },
        .elements = 12,
        .bytes = 12 * graph_get_type_bytes(type),
        .scale_count = 1,
        .scales = &scale,
        .zero_points = &zero_point,
    };
    Graph graph = { .tensors = &tensor,
                    .input_count = 1,
                    .inputs = (int[]){ 0 } };
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    Conversion conversion = { .graph = &graph, .notes = notes };
    g_autofree uint8_t *sample = g_malloc(tensor.bytes);
    g_autoptr(GError) error = nullptr;
    g_autoptr(InputFile) file =
        input_file_open(path, &tensor, &conversion, &error);
    int64_t sample_count = 0;

    while (file && input_file_read(file, sample, 0, 1, &error) == 1) {
        sample_count++;
    }
    /* Expect either an error, or exactly the declared number of samples. */
    g_assert(error ||
             (file && sample_count == input_file_get_sample_count(file)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *path = nullptr;
    int fd;

    /*
     * Skip other inputs: they are raw files, or images that gdk-pixbuf decodes.
     */
    if (!size || data[0] != (uint8_t)'\x93') {
        return -1;
    }
    fd = memfd_create("npy", MFD_CLOEXEC);
    if (write(fd, data, size) != (ssize_t)size) {
        g_error("cannot write the input");
    }
    path = g_strdup_printf("/proc/self/fd/%d", fd);
    read_samples(path, GRAPH_INT8);
    read_samples(path, GRAPH_UINT8);
    read_samples(path, GRAPH_FLOAT32);
    close(fd);
    return 0;
}
