/* SPDX-License-Identifier: MIT */
#include "tests/unit/rk3588/fake-kernel.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <xf86drm.h>

#define NODE_FILE "fake-npu-node"

constexpr int MAX_BUFFERS = 64;
constexpr int NODE_BYTES = 16 << 20;
constexpr int MEM_DESTROY = 0x44; /* rknpu's ioctl number */

typedef struct Node {
    const char *driver;
    char *path;
    int fd;
    ino_t inode;
} Node;

FakeKernel fake;

static struct {
    char *directory;
    Node other, npu;
    uint8_t *cpu_memory;
    FakeBuffer buffers[MAX_BUFFERS];
    int created_count, live_count;
    size_t used_bytes;
    const char *violation;
    int initial_fd_count;
} kernel;

uint64_t fake_read_field(const uint8_t *data, int offset, int size)
{
    uint64_t value = 0;

    memcpy(&value, data + offset, size);
    return value;
}

void fake_write_field(uint8_t *data, int offset, int size, uint64_t value)
{
    memcpy(data + offset, &value, size);
}

bool fake_check_condition(bool condition, const char *text)
{
    if (!condition && !kernel.violation) {
        kernel.violation = text;
    }
    return condition;
}

FakeBuffer *fake_buffer_new(size_t bytes, uint32_t first_address)
{
    FakeBuffer *buffer = &kernel.buffers[kernel.created_count];

    g_assert(kernel.created_count < MAX_BUFFERS &&
             kernel.used_bytes + bytes <= NODE_BYTES);
    *buffer = (FakeBuffer){
        .handle = ++kernel.created_count,
        .address = first_address + kernel.used_bytes,
        .bytes = bytes,
        .offset = kernel.used_bytes,
        .cpu = kernel.cpu_memory + kernel.used_bytes,
        .npu = g_malloc0(bytes),
    };
    kernel.used_bytes += rk_round_up(bytes, getpagesize());
    kernel.live_count++;
    return buffer;
}

FakeBuffer *fake_buffer_find(uint64_t handle)
{
    return fake_require(handle - 1 < MAX_BUFFERS &&
                        kernel.buffers[handle - 1].npu)
               ? &kernel.buffers[handle - 1]
               : nullptr;
}

int fake_buffer_destroy(FakeBuffer *buffer)
{
    if (!buffer) {
        return -ENOENT;
    }
    g_free(buffer->npu);
    *buffer = (FakeBuffer){};
    kernel.live_count--;
    return 0;
}

const uint8_t *fake_resolve_address(uint32_t address)
{
    for (int i = 0; i < kernel.created_count; i++) {
        const FakeBuffer *buffer = &kernel.buffers[i];

        if (address - buffer->address < buffer->bytes) {
            return buffer->npu + (address - buffer->address);
        }
    }
    return nullptr;
}

static void interpret_program(uint32_t address, size_t entry_count)
{
    RkRegion regions[MAX_BUFFERS];
    const RkMemory memory = { regions, kernel.created_count };
    g_auto(RkDiagnostics) diagnostics = {};

    for (int i = 0; i < kernel.created_count; i++) {
        const FakeBuffer *buffer = &kernel.buffers[i];

        regions[i] = (RkRegion){ buffer->address, buffer->bytes, buffer->npu };
    }
    fake_require(
        rk_interpret_program(&memory, address, entry_count, 1, &diagnostics));
}

bool fake_run_job(uint32_t address, size_t entry_count, bool stale)
{
    const GArray program = { (char *)fake_resolve_address(address),
                             entry_count };
    int job_number = ++fake.job_count;
    bool is_faulty = job_number >= fake.first_faulty_job &&
                     job_number - fake.first_faulty_job < fake.faulty_job_count;
    JobFault fault = is_faulty ? fake.fault : JOB_NO_FAULT;
    uint32_t *c, saved_sum;

    if (fault == JOB_TIMES_OUT || fault == JOB_WRITES_NOTHING) {
        return fault == JOB_WRITES_NOTHING;
    }
    c = (uint32_t *)fake_resolve_address(
        get_register_value(&program, OFFSET_C));
    saved_sum = c[1];
    interpret_program(address, entry_count);
    if (fault == JOB_STOPS_EARLY) {
        c[1] = saved_sum;
    }
    c[0] += stale || fault == JOB_CORRUPTS_RESULT;
    return true;
}

static void put_string(char *destination, __kernel_size_t *length,
                       const char *text)
{
    if (destination) {
        strncpy(destination, text, *length);
    }
    *length = strlen(text);
}

[[nodiscard]]
static int handle_node_ioctl(const Node *node, unsigned long request,
                             void *argument)
{
    bool is_cleanup =
        request == DRM_IOCTL_GEM_CLOSE || _IOC_NR(request) == MEM_DESTROY;

    if (++fake.call_count == fake.failing_call) {
        fake.failure_was_harmless = is_cleanup || node == &kernel.other;
        /* Closing the node will release that buffer. */
        kernel.live_count -= is_cleanup && fake.failing_errno != EINTR;
        return -fake.failing_errno;
    }
    if (request == DRM_IOCTL_VERSION) {
        struct drm_version *version = argument;

        version->version_major = 0;
        version->version_minor = 9;
        version->version_patchlevel = 8;
        put_string(version->name, &version->name_len, node->driver);
        put_string(version->date, &version->date_len, "0");
        put_string(version->desc, &version->desc_len, "fake");
        return 0;
    }
    if (!fake_require(node == &kernel.npu)) {
        return -ENOTTY;
    }
    return g_str_equal(node->driver, "rknpu")
               ? fake_rknpu_ioctl(request, argument)
               : fake_rocket_ioctl(request, argument);
}

/* Exported, so that libdrm finds it before the C library's. */
__attribute__((visibility("default"))) int ioctl(int fd, unsigned long request,
                                                 ...)
{
    struct stat file;
    va_list args;
    void *argument;
    int result;

    va_start(args, request);
    argument = va_arg(args, void *);
    va_end(args);
    if (fstat(fd, &file) != 0 || (file.st_ino != kernel.npu.inode &&
                                  file.st_ino != kernel.other.inode)) {
        return syscall(SYS_ioctl, fd, request, argument);
    }
    result = handle_node_ioctl(file.st_ino == kernel.npu.inode ? &kernel.npu
                                                               : &kernel.other,
                               request, argument);
    if (result < 0) {
        errno = -result;
    }
    return MAX(result, -1);
}

static Node make_node(const char *driver, const char *name)
{
    Node node = {
        .driver = driver,
        .path = g_build_filename(kernel.directory, name, nullptr),
        .fd = memfd_create(NODE_FILE, 0),
    };
    g_autofree char *directory = g_path_get_dirname(node.path);
    g_autofree char *target = g_strdup_printf("/proc/self/fd/%d", node.fd);
    struct stat file;

    assert_return_code(g_mkdir_with_parents(directory, S_IRWXU), errno);
    assert_return_code(symlink(target, node.path), errno);
    assert_return_code(ftruncate(node.fd, NODE_BYTES), errno);
    assert_return_code(fstat(node.fd, &file), errno);
    node.inode = file.st_ino;
    return node;
}

static void remove_node(Node *node)
{
    g_autofree char *directory = g_path_get_dirname(node->path);

    close(node->fd);
    g_remove(node->path);
    g_remove(directory);
    g_free(node->path);
}

static int count_open_files(void)
{
    g_autoptr(GDir) fds = g_dir_open("/proc/self/fd", 0, nullptr);
    int count = 0;

    while (g_dir_read_name(fds)) {
        count++;
    }
    return count;
}

void fake_kernel_start(const char *driver)
{
    bool rocket = g_strcmp0(driver, "rocket") == 0;

    fake = (FakeKernel){};
    memset(&kernel, 0, sizeof kernel);
    kernel.initial_fd_count = count_open_files();
    kernel.directory = g_dir_make_tmp("rsnpu-dev-XXXXXX", nullptr);
    kernel.other = make_node("other", rocket ? "accel/accel0" : "dri/card0");
    kernel.npu = make_node(driver ? driver : "other",
                           rocket ? "accel/accel1" : "dri/card1");
    kernel.cpu_memory = mmap(nullptr, NODE_BYTES, PROT_READ | PROT_WRITE,
                             MAP_SHARED, kernel.npu.fd, 0);
    g_setenv("RSNPU_DEV_DIR", kernel.directory, TRUE);
    fake_rknpu_start();
    fake_rocket_start();
}

void fake_kernel_stop(void)
{
    g_autofree char *maps = nullptr;

    munmap(kernel.cpu_memory, NODE_BYTES);
    remove_node(&kernel.npu);
    remove_node(&kernel.other);
    g_remove(kernel.directory);
    g_free(kernel.directory);
    for (int i = 0; i < kernel.created_count; i++) {
        g_free(kernel.buffers[i].npu);
    }
    if (kernel.violation) {
        fail_msg("ABI violation: the driver requires %s", kernel.violation);
    }
    assert_int_equal(kernel.live_count, 0);
    assert_int_equal(count_open_files(), kernel.initial_fd_count);
    assert_true(
        g_file_get_contents("/proc/self/maps", &maps, nullptr, nullptr));
    assert_null(strstr(maps, NODE_FILE));
}
