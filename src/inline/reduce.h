/* Reductions: the device's code for them, and the wait for their results. */
#pragma once
#include "inline/records.h"

#define CULI_REDUCING_BLOCKS 2048

/* A thread combines its elements, a block its threads, and the block that finishes last the blocks, each in a
 * fixed order. So a result does not depend on timing.
 *
 * Blocks meet in a room of the kernel's own memory, which the first block claims under a key that is unique
 * to the launch. Rooms handed out by the host would not do: a graph runs on any stream, at any time. There
 * are as many as a device runs kernels at once. Like CUB's scan, this relies on the first block starting
 * first. */
/* clang-format off */
#define CULI_REDUCER \
    "enum { culi_rooms = 128, culi_blocks = " CULI_TEXT(CULI_REDUCING_BLOCKS) " };\n" \
    "__device__ unsigned long long culi_owners[culi_rooms];\n" \
    "__device__ unsigned culi_arrived[culi_rooms];\n" \
    "unsigned culi_tid() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }\n" \
    "unsigned culi_bid() { return blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z); }\n" \
    "unsigned culi_grid() { return gridDim.x * gridDim.y * gridDim.z; }\n" \
    "template <int id, char sign, class T> struct culi_tally {\n" \
    "    const T *earlier;\n" \
    "    T *result, start = sign == '+' ? T(-0.f) : *earlier, value = start;\n" \
    "    void add(T v) { value = sign == '+' ? T(value + v) : (sign == '<' ? v < value : v > value) ? v : value; }\n" \
    "    struct copy {\n" \
    "        culi_tally &total;\n" \
    "        T own = total.start;\n" \
    "        operator T &() { return own; }\n" \
    "        operator T *() { return &own; }\n" \
    "        ~copy() { total.add(own); }\n" \
    "    };\n" \
    "    copy element() { return {*this}; }\n" \
    "    void add_threads() {\n" \
    "        __shared__ T warps[8];\n" \
    "        for (int gap = 16; gap > 0; gap /= 2) add(T(__shfl_down_sync(~0u, value, gap)));\n" \
    "        if (culi_tid() % 32 == 0) warps[culi_tid() / 32] = value;\n" \
    "        __syncthreads();\n" \
    "        if (culi_tid() == 0) for (int warp = 1; warp < 8; warp++) add(warps[warp]);\n" \
    "    }\n" \
    "    static T *partials(int room) { static T all[culi_rooms][culi_blocks]; return all[room]; }\n" \
    "    void add_blocks(int room) {\n" \
    "        value = start;\n" \
    "        for (unsigned b = culi_tid(); b < culi_grid(); b += 256) add(partials(room)[b]);\n" \
    "        add_threads();\n" \
    "    }\n" \
    "};\n" \
    "template <class R, class... Rest> unsigned long long culi_claim(R &first, Rest &...) {\n" \
    "    unsigned long long key = 0;\n" \
    "    asm(\"mov.u64 %0, %%gridid;\" : \"=l\"(key));\n" \
    "    key = key << 48 ^ (size_t)first.result;\n" \
    "    if (culi_grid() > 1 && culi_bid() == 0 && culi_tid() == 0)\n" \
    "        for (int room = 0; atomicCAS(&culi_owners[room], 0, key);) room = (room + 1) % culi_rooms;\n" \
    "    return key;\n" \
    "}\n" \
    "template <class... R> void culi_finish(unsigned long long key, R &...totals) {\n" \
    "    const unsigned t = culi_tid();\n" \
    "    (totals.add_threads(), ...);\n" \
    "    if (culi_grid() > 1) {\n" \
    "        __shared__ int room;\n" \
    "        const volatile unsigned long long *owners = culi_owners;\n" \
    "        bool found = false, last = false;\n" \
    "        while (!__syncthreads_or(found))\n" \
    "            if ((found = t < culi_rooms && owners[t] == key)) room = t;\n" \
    "        if (t == 0) {\n" \
    "            ((totals.partials(room)[culi_bid()] = totals.value), ...);\n" \
    "            __threadfence();\n" \
    "            last = atomicInc(&culi_arrived[room], culi_grid() - 1) == culi_grid() - 1;\n" \
    "            __threadfence();\n" \
    "        }\n" \
    "        if (!__syncthreads_or(last)) return;\n" \
    "        (totals.add_blocks(room), ...);\n" \
    "        __threadfence();\n" \
    "        if (t == 0) atomicExch(&culi_owners[room], 0);\n" \
    "    }\n" \
    "    if (t == 0) ((totals.add(*totals.earlier), *totals.result = totals.value), ...);\n" \
    "}\n"
/* clang-format on */

/* Pinned memory, in which a kernel leaves the results that the host waits for: a slot for each parameter. */
struct culi_mailbox {
    struct culi_mailbox *next;
    struct culi_context_calls calls;
    struct culi_home home;
    uint64_t *slots;
};

/* A file keeps as many as threads have waited at once. With NULL this takes one, if there is any. */
CULI_FUNCTION struct culi_mailbox *culi_idle_mailbox(struct culi_mailbox *given) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct culi_mailbox *idle;
    pthread_mutex_lock(&lock);
    struct culi_mailbox *const first = idle;
    if (given)
        given->next = first;
    idle = given || !first ? given : first->next;
    pthread_mutex_unlock(&lock);
    return first;
}

/* Or compute-sanitizer would report a leak. */
CULI_COLD void culi_free_mailboxes(void) {
    for (struct culi_mailbox *box; (box = culi_idle_mailbox(NULL)) != NULL; free(box))
        if (!culi_is_gone(&box->calls, box->home))
            (void)cudaFreeHost(box->slots);
}

CULI_COLD cudaError_t culi_pin(struct culi_mailbox *box) {
    CULI_PASS(culi_find_home(&box->calls, cudaStreamLegacy, &box->home));
    const enum cudaStreamCaptureMode mode = culi_capture_mode(cudaStreamCaptureModeRelaxed);
    const cudaError_t status =
        cudaMallocHost((void **)&box->slots, CULI_MOST_PARAMETERS * sizeof *box->slots);
    culi_capture_mode(mode);
    return status;
}

/* A reset takes a mailbox's memory away. */
CULI_FUNCTION cudaError_t culi_take_mailbox(struct culi_site site, struct culi_mailbox **box) {
    *box = culi_idle_mailbox(NULL);
    if (*box && !culi_is_gone(&(*box)->calls, (*box)->home))
        return cudaSuccess;
    if (!*box && atexit(culi_free_mailboxes) == 0)
        *box = (struct culi_mailbox *)calloc(1, sizeof **box);
    if (!*box)
        return culi_no_memory(site);
    const cudaError_t status = culi_report(site, culi_pin(*box));
    if (status != cudaSuccess)
        free(*box);
    return status;
}

/* Launches a loop that reduces into numbers, whose `arguments` are the user's own variables. */
CULI_OUT_OF_LINE cudaError_t culi_launch_and_wait(const struct culi_build *build,
                                                  const struct culi_command *command, void **arguments) {
    cudaStream_t stream = command->config->stream ? command->config->stream : CULI_DEFAULT_STREAM;
    const size_t last = build->kernel.signature.count - 1;
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusActive;
    struct culi_mailbox *box = NULL;
    if (!culi_open_block())
        CULI_PASS(culi_report(command->site, cudaStreamIsCapturing(stream, &capture)));
    if (capture != cudaStreamCaptureStatusNone)
        return culi_fail(command->site, cudaErrorStreamCaptureUnsupported,
                         "a reduction into a number waits for the loop, but captured work runs only later"
                         "\n  fix: give CUDA_REDUCE a pointer to device memory");
    CULI_PASS(culi_take_mailbox(command->site, &box));
    arguments[last] = (void *)&box->slots;
    cudaError_t status = culi_launch(command);
    if (status == cudaSuccess)
        status = culi_report(command->site, culi_wait(stream));
    for (size_t i = 0; status == cudaSuccess && i < last; i++)
        if (build->results >> i & 1)
            memcpy(arguments[i], &box->slots[i], build->parameters[i].size);
    culi_idle_mailbox(box);
    return status;
}
