/* Random programs give the same memory with and without a batch's two lines, and none is refused. With
 * WITH_LIBRARIES, which needs a GPU, they also use all that foreign.c has.
 *
 * A program is a list of acts, which is performed STEPS times. The acts mix values into rows of cells, so
 * that any change of order or of an argument shows. Most acts come after a burst of launches, and so find
 * work being held. */
#define _POSIX_C_SOURCE 200809L
#include "check.h"
#include "mixers.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#ifdef WITH_LIBRARIES
#include "foreign.h"
#else
enum { FOREIGN_KINDS = 0 };
#define foreign_restart(stream) (void)0
#define foreign_act(kind, stream, row, cells, value) 0
#define foreign_can_repeat(kind) 0
#endif

enum { PROGRAMS = 300, ROWS = 6, STEPS = 8, MOST_ACTS = 24, DEEPEST = 3, BYTES = CELLS * sizeof(uint64_t) };

enum kind {
    /* What a loop on the device can repeat. */
    STIR,
    BURST,
    FOLD,
    CHEVRONS,
    COPY,
    FILL,
    FILL_2D,
    DOWNLOAD_PINNED,
    UNSEEN,
    ON_OTHER_DEFAULT,
    QUESTIONS,
    LANES,
    /* What it cannot. */
    BAD_LAUNCH,
    BAD_COPY,
    SCRATCH,
    ALLOCATION,
    WAIT,
    UPLOAD,
    DOWNLOAD,
    CALLBACK,
    ATTRIBUTE,
    OTHER_THREAD,
    FORK,
    ONCE,
    /* One lane of LANES. */
    LANE,
    FOREIGN
};

struct act {
    unsigned kind, row, other, options;
    unsigned varies;  /* its value differs from step to step */
    unsigned is_rare; /* it is performed in only some steps */
    unsigned size;    /* the acts after it that it holds */
};

enum stream_kind { STREAM_0, PER_THREAD, CREATED };
enum lines { ROUND_EACH_STEP, ROUND_ALL_STEPS, AS_DEVICE_LOOP };

static struct program {
    struct act acts[MOST_ACTS];
    unsigned count;
    enum stream_kind stream;
    enum lines lines;
} program;

/* What a process has, which decides for good what a batch may hold. */
static struct process {
    int has_blocking_stream, has_second_thread;
} process;

/* ---- Making a program ---- */

/* Where an act stands. */
struct place {
    unsigned writable, readable; /* sets of rows */
    int depth, in_lanes, in_once;
};

static uint64_t seed;
static unsigned below(unsigned bound) { return check_random(&seed, bound); }

static unsigned one_of(unsigned rows) {
    unsigned row = below(ROWS);
    while (!(rows >> row & 1))
        row = (row + 1) % ROWS;
    return row;
}

static int can_repeat(unsigned kind) {
    if (kind == UNSEEN) /* which would go to another stream than the turn's */
        return program.stream != STREAM_0 || !process.has_blocking_stream;
    if (kind == ON_OTHER_DEFAULT)
        return program.stream != CREATED;
    if (kind >= FOREIGN)
        return program.stream != STREAM_0 && foreign_can_repeat(kind - FOREIGN);
    return kind <= LANES;
}

static int fits(unsigned kind, struct place place) {
    if (kind == LANE || (program.lines == AS_DEVICE_LOOP && !can_repeat(kind)))
        return 0;
    if (kind == FORK) /* the other stream takes one row */
        return place.depth < DEEPEST && (place.writable & (place.writable - 1)) != 0;
    if (kind == LANES || kind == ONCE)
        return place.depth < DEEPEST && !(kind == LANES && place.in_lanes);
    if (kind == ON_OTHER_DEFAULT) /* which only a blocking stream is in order with */
        return program.stream == PER_THREAD || (program.stream == CREATED) == process.has_blocking_stream;
    return kind != OTHER_THREAD || (process.has_second_thread && program.stream != PER_THREAD);
}

static void make_acts(struct place place, unsigned count);

/* Each lane writes one row of its own, and may come back to it. */
static void make_lanes(struct place place) {
    const unsigned shared = place.readable & ~place.writable;
    for (unsigned i = 2 + below(3); i > 0 && program.count < MOST_ACTS; i--) {
        const unsigned at = program.count++, row = one_of(place.writable);
        make_acts((struct place){1U << row, 1U << row | shared, place.depth, 1, place.in_once}, 1 + below(2));
        program.acts[at] = (struct act){.kind = LANE, .row = row, .size = program.count - at - 1};
    }
}

static unsigned choose_kind(struct place place) {
    static const unsigned common[] = {BURST, BURST, STIR, UNSEEN, LANES, ONCE};
    const int is_common = place.in_lanes || place.in_once ? below(3) != 0 : below(2) != 0;
    const unsigned kind = is_common ? common[below(6)] : below(FOREIGN + FOREIGN_KINDS);
    return fits(kind, place) ? kind : STIR;
}

static void make_acts(struct place place, unsigned count) {
    for (; count > 0 && program.count < MOST_ACTS; count--) {
        const unsigned at = program.count++;
        struct act act = {.kind = choose_kind(place)};
        struct place inside = place;
        act.row = one_of(place.writable);
        act.other = one_of(place.readable);
        act.options = below(8);
        act.varies = program.lines != AS_DEVICE_LOOP && below(place.in_once ? 8 : 3) == 0;
        act.is_rare = program.lines != AS_DEVICE_LOOP && !place.in_once && below(10) == 0;
        inside.depth++;
        inside.in_once |= act.kind == ONCE;
        if (act.kind == FORK) {
            inside.writable &= ~(1U << act.row);
            inside.readable &= ~(1U << act.row);
        }
        if (act.kind == LANES)
            make_lanes(inside);
        else if (act.kind == FORK || act.kind == ONCE)
            make_acts(inside, below(3) + (act.kind == ONCE));
        act.size = program.count - at - 1;
        program.acts[at] = act;
    }
}

/* ---- Performing it ---- */

static cuda_launch_batch *batch; /* NULL in the plain run */
static cudaStream_t created, stream, sides[DEEPEST];
static cudaEvent_t events[DEEPEST + 1];
static uint64_t *memory, *workspace, seen_by_host;
static unsigned step, key_of_block;
static int found_holding[FOREIGN + FOREIGN_KINDS];

/* Each act has a word of pinned memory to copy into, and one that its callback mixes that into. */
static struct mail {
    uint64_t copied, called_back;
} *pinned;

static void launch_stir(const struct act *act, cudaStream_t on, uint64_t *cells, uint64_t value) {
    cuda_launch_config config =
        CUDA_LAUNCH_CONFIG(2 + 2 * (value % 2), 64, act->options == 1 ? 60000 : 0, on);
    const cudaLaunchAttribute raw = {.id = cudaLaunchAttributeMemSyncDomain};
    config.overlap_previous = act->options == 2;
    config.cooperative = act->options == 3 && program.lines != AS_DEVICE_LOOP;
    config.attribute_count = act->options == 4;
    config.attributes = act->options == 4 ? &raw : NULL;
    CUDA_LAUNCH(stir, config, cells, value);
}

/* A library has one workspace for all lanes. With stream 0, it uses a stream that is in order with that. */
static void call_unseen(uint64_t *cells, uint64_t value) {
    cudaStream_t on = stream;
    if (program.stream == STREAM_0)
        on = process.has_blocking_stream ? created : cudaStreamPerThread;
    CHECK_EQUAL(stir_unseen(on, workspace, value), cudaSuccess);
    CHECK_EQUAL(stir_unseen(on, cells, value), cudaSuccess);
}

static void ask_questions(void) {
    enum cudaStreamCaptureStatus status = cudaStreamCaptureStatusActive;
    struct cudaFuncAttributes attributes;
    CHECK(cudaStreamIsCapturing(stream, &status) == cudaSuccess && status == cudaStreamCaptureStatusNone);
    CHECK(cudaSetDevice(0) == cudaSuccess && cudaGetLastError() == cudaSuccess);
    CHECK_EQUAL(cudaFuncGetAttributes(&attributes, CUDA_KERNEL_HANDLE(stir)), cudaSuccess);
}

static void perform_repeatable(const struct act *act, uint64_t *cells, uint64_t *other, uint64_t value) {
    const int is_sync = program.stream == STREAM_0 && act->options % 2;
    struct salt salt;
    memset(&salt, 0, sizeof salt);
    salt.small = 3;
    salt.large = value;
    if (act->kind == BURST) {
        for (unsigned i = 0; i < 9 + 4 * act->options; i++)
            CUDA_LAUNCH(stir_first, (1, 1, 0, stream), cells, value + i);
    } else if (act->kind == FOLD && other != cells) {
        CUDA_LAUNCH(fold, (CUDA_GRID_FOR(CELLS), CUDA_BLOCK_AUTO, 0, stream), cells, other, salt);
    } else if (act->kind == CHEVRONS) {
        stir_by_chevrons(stream, 64, cells, value);
    } else if (act->kind == COPY) {
        const char *from = (const char *)other + 4 + value % STEPS * 8;
        CHECK(!(is_sync ? cudaMemcpy(cells, from, 4, cudaMemcpyDeviceToDevice)
                        : cudaMemcpyAsync(cells, from, 4, cudaMemcpyDeviceToDevice, stream)));
    } else if (act->kind == FILL) {
        CHECK(!(is_sync ? cudaMemset(cells, (int)value, 3) : cudaMemsetAsync(cells, (int)value, 3, stream)));
    } else if (act->kind == FILL_2D) {
        CHECK(!cudaMemset2DAsync(cells, 2, (int)value, 2, 2, stream));
    } else if (act->kind == DOWNLOAD_PINNED) {
        CHECK(!cudaMemcpyAsync(&pinned[act - program.acts].copied, cells, 8, cudaMemcpyDefault, stream));
    } else if (act->kind == UNSEEN) {
        call_unseen(cells, value);
    } else if (act->kind == ON_OTHER_DEFAULT) {
        CUDA_LAUNCH(stir_first,
                    (1, 1, 0, program.stream == STREAM_0 ? cudaStreamPerThread : cudaStreamLegacy), cells,
                    value);
        CUDA_LAUNCH(stir_first, (1, 1, 0, cudaStreamLegacy), cells, value);
    } else if (act->kind == QUESTIONS) {
        ask_questions();
    } else {
        launch_stir(act, stream, cells, value);
    }
}

static void wait_somehow(unsigned way) {
    if (way % 4 == 0)
        CHECK(!cudaStreamSynchronize(stream));
    else if (way % 4 == 1)
        CHECK(!cudaDeviceSynchronize());
    else if (way % 4 == 2)
        CHECK(!cudaEventRecord(events[DEEPEST], stream) && !cudaEventSynchronize(events[DEEPEST]));
    else
        while (cudaStreamQuery(stream) == cudaErrorNotReady)
            continue;
}

static void CUDART_CB call_back(void *mail) {
    struct mail *own = mail;
    own->called_back = mixed(own->called_back, own->copied);
}

static atomic_int other_thread_is_done;

static void *download_on_other_thread(void *cells) {
    uint64_t cell = 0;
    CHECK(!cudaMemcpyAsync(&cell, cells, sizeof cell, cudaMemcpyDeviceToHost, stream));
    seen_by_host = mixed(seen_by_host, cell);
    other_thread_is_done = 1;
    return NULL;
}

/* This thread goes on with launches that change nothing, so that it has the chance to hand over. Inside a
 * block that is being recorded it would not, and so there it makes a call that has the work handed over
 * first. */
/* This counts the launches that only pass the time, and so depend on the load of the machine. */
static uint64_t idle_launches;

static void let_other_thread_read(uint64_t *cells) {
    pthread_t thread;
    if (key_of_block)
        (void)cudaStreamQuery(stream);
    other_thread_is_done = 0;
    CHECK(pthread_create(&thread, NULL, download_on_other_thread, cells) == 0);
    while (!other_thread_is_done) {
        CUDA_LAUNCH(stir_first, (1, 1, 0, stream), workspace + 1, 0);
        idle_launches++;
        sched_yield();
    }
    CHECK(pthread_join(thread, NULL) == 0);
}

static void use_scratch(const struct act *act, uint64_t *cells, const uint64_t *other) {
    const struct salt salt = {0};
    uint64_t *scratch = NULL;
    CHECK(!(act->kind == SCRATCH ? cudaMallocAsync((void **)&scratch, BYTES, stream)
                                 : cudaMalloc((void **)&scratch, BYTES)));
    CHECK(!cudaMemcpyAsync(scratch, other, BYTES, cudaMemcpyDeviceToDevice, stream));
    CUDA_LAUNCH(fold, (4, 64, 0, stream), cells, scratch, salt);
    CHECK(!(act->kind == SCRATCH ? cudaFreeAsync(scratch, stream) : cudaFree(scratch)));
}

static void perform_awkward(const struct act *act, uint64_t *cells, uint64_t *other, uint64_t value) {
    struct mail *mail = &pinned[act - program.acts];
    static uint64_t on_host;
    on_host = mixed(value, step);
    if (act->kind == BAD_LAUNCH) {
        stir_by_chevrons(stream, 2048, cells, value);
        CHECK(cudaGetLastError() != cudaSuccess);
    } else if (act->kind == BAD_COPY) {
        CHECK(cudaMemsetAsync(NULL, 0, 8, stream) != cudaSuccess && cudaGetLastError() != cudaSuccess);
    } else if (act->kind == SCRATCH || act->kind == ALLOCATION) {
        use_scratch(act, cells, other);
    } else if (act->kind == WAIT) {
        CHECK(!cudaMemcpyAsync(&mail->copied, cells, 8, cudaMemcpyDeviceToHost, stream));
        wait_somehow(act->options);
        seen_by_host = mixed(seen_by_host, mail->copied);
    } else if (act->kind == UPLOAD) {
        CHECK(!cudaMemcpyAsync(cells, &on_host, 4, cudaMemcpyHostToDevice, stream));
        on_host = 0;
    } else if (act->kind == DOWNLOAD) {
        CHECK(!cudaMemcpyAsync(&value, cells, 8, cudaMemcpyDeviceToHost, stream));
        seen_by_host = mixed(seen_by_host, value);
    } else if (act->kind == CALLBACK) {
        CHECK(!cudaMemcpyAsync(&mail->copied, cells, 8, cudaMemcpyDeviceToHost, stream));
        CHECK(!cudaLaunchHostFunc(stream, call_back, mail));
    } else if (act->kind == ATTRIBUTE) {
        CHECK(!cudaFuncSetAttribute(CUDA_KERNEL_HANDLE(stir), cudaFuncAttributePreferredSharedMemoryCarveout,
                                    50));
    } else {
        let_other_thread_read(cells);
    }
}

static void perform(const struct act *act, const struct act *end, int depth);

static void perform_fork(const struct act *act, uint64_t *cells, uint64_t value, int depth) {
    CHECK(!cudaEventRecord(events[depth], stream) && !cudaStreamWaitEvent(sides[depth], events[depth], 0));
    if (act->options % 2)
        CUDA_LAUNCH(stir, (1, 64, 0, sides[depth]), cells, value);
    perform(act + 1, act + 1 + act->size, depth + 1);
    if (act->options % 2 == 0)
        stir_by_chevrons(sides[depth], 64, cells, value);
    CHECK(!cudaEventRecord(events[depth], sides[depth]) && !cudaStreamWaitEvent(stream, events[depth], 0));
}

/* Some outermost blocks have a key that changes, and that their work depends on. What else varies in one has
 * no key. */
static void perform_block(const struct act *act, int depth) {
    const unsigned outer_key = key_of_block;
    key_of_block = 2 * outer_key + 1 + (!outer_key && act->options < 2 && step >= STEPS - 2);
    CUDA_BATCH_CAPTURE_ONCE (batch, stream, act, key_of_block) {
        perform(act + 1, act + 1 + act->size, depth + 1);
    }
    key_of_block = outer_key;
}

static void perform_lanes(const struct act *act, int depth) {
    for (const struct act *lane = act + 1; lane <= act + act->size; lane += 1 + lane->size) {
        if (batch)
            CUDA_REQUIRE(cuda_launch_batch_lane(batch, lane->row));
        perform(lane + 1, lane + 1 + lane->size, depth + 1);
    }
    if (batch)
        CUDA_REQUIRE(cuda_launch_batch_join(batch));
}

static void perform(const struct act *act, const struct act *end, int depth) {
    for (; act < end; act += 1 + act->size) {
        const uint64_t value = (uint64_t)(act - program.acts) + key_of_block + (act->varies ? step : 0);
        uint64_t *cells = memory + (size_t)act->row * CELLS, *other = memory + (size_t)act->other * CELLS;
        if (act->is_rare && step % 3 != 2)
            continue;
        found_holding[act->kind] += is_holding();
        if (act->kind == FORK)
            perform_fork(act, cells, value, depth);
        else if (act->kind == ONCE)
            perform_block(act, depth);
        else if (act->kind == LANES)
            perform_lanes(act, depth);
        else if (act->kind < LANES)
            perform_repeatable(act, cells, other, value);
        else if (act->kind < FOREIGN)
            perform_awkward(act, cells, other, value);
        else
            seen_by_host ^= foreign_act(act->kind - FOREIGN, stream, act->row, cells, value);
    }
}

static void perform_steps(void) {
    const int round_each = batch && program.lines == ROUND_EACH_STEP;
    for (step = 0; step < STEPS; step++) {
        if (round_each)
            CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
        perform(program.acts, program.acts + program.count, 0);
        if (round_each)
            CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
    }
}

/* Two loops of half the steps each, so that the second patches the first's graph. */
static void perform_as_device_loops(void) {
    int *left = (int *)(workspace + 2);
    for (int loop = 0; loop < 2; loop++) {
        CHECK(!cudaMemsetAsync(left, 1, sizeof *left, stream));
        CUDA_REQUIRE(cuda_launch_batch_begin_while(batch, stream, left, STEPS / 2));
        perform(program.acts, program.acts + program.count, 0);
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
    }
}

struct outcome {
    uint64_t rows[ROWS * CELLS + 1]; /* the last is the workspace */
    struct mail pinned[MOST_ACTS];
    uint64_t seen_by_host;
};

static void run(cuda_launch_batch *with, struct outcome *outcome) {
    const cudaStream_t streams[] = {NULL, cudaStreamPerThread, created};
    for (size_t i = 0; i <= (size_t)ROWS * CELLS; i++)
        outcome->rows[i] = i * 0x0123456789ABCDEFu;
    CHECK(!cudaMemcpy(memory, outcome->rows, sizeof outcome->rows, cudaMemcpyHostToDevice));
    memset(pinned, 0, sizeof outcome->pinned);
    seen_by_host = 0;
    batch = with;
    stream = streams[program.stream];
    foreign_restart(stream);
    CHECK(!cudaDeviceSynchronize());
    if (batch && program.lines == ROUND_ALL_STEPS)
        CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
    if (batch && program.lines == AS_DEVICE_LOOP)
        perform_as_device_loops();
    else
        perform_steps();
    if (batch && program.lines == ROUND_ALL_STEPS)
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
    CHECK(!cudaDeviceSynchronize() && !cudaGetLastError());
    CHECK(!cudaMemcpy(outcome->rows, memory, sizeof outcome->rows, cudaMemcpyDeviceToHost));
    memcpy(outcome->pinned, pinned, sizeof outcome->pinned);
    outcome->seen_by_host = seen_by_host;
}

/* ---- The tests ---- */

static void start(void) {
    prepare_mixers();
    CHECK(!cudaStreamCreateWithFlags(&created, process.has_blocking_stream ? cudaStreamDefault
                                                                           : cudaStreamNonBlocking));
    for (int i = 0; i < DEEPEST; i++)
        CHECK(!cudaStreamCreateWithFlags(&sides[i], cudaStreamNonBlocking));
    for (int i = 0; i <= DEEPEST; i++)
        CHECK(!cudaEventCreate(&events[i]));
    CHECK(!cudaMalloc((void **)&memory, (size_t)(ROWS + 1) * BYTES) &&
          !cudaMallocHost((void **)&pinned, 4096));
    workspace = memory + (size_t)ROWS * CELLS;
}

static void fail_program(unsigned number, const char *where) {
    printf("program %u, on stream %d with lines %d, gave another result on %s\n", number, program.stream,
           program.lines, where);
    for (const struct act *act = program.acts; act < program.acts + program.count; act++)
        printf(" kind %u row %u other %u options %u varies %u rare %u size %u\n", act->kind, act->row,
               act->other, act->options, act->varies, act->is_rare, act->size);
    check_fail(__FILE__, __LINE__, "a batch changed a result");
}

static void try_programs(struct process with) {
    static struct outcome plain, batched;
    cuda_launch_batch_counters all = {0};
    process = with;
    start();
    for (unsigned number = 0; number < PROGRAMS; number++) {
        seed = number + 1000 * (uint64_t)(with.has_blocking_stream + 2 * with.has_second_thread);
        program = (struct program){.stream = below(3)};
        program.lines = below(5) / 2;
        make_acts((struct place){(1U << ROWS) - 1, (1U << ROWS) - 1, 0, 0, 0}, 2 + below(10));
        run(NULL, &plain);
        run(new_batch(), &batched);
        if (memcmp(&plain, &batched, sizeof plain) != 0)
            fail_program(number, memcmp(plain.rows, batched.rows, sizeof plain.rows) != 0 ? "the device"
                                                                                          : "the host");
        const cuda_launch_batch_counters counters = cuda_launch_batch_stats(batch);
        all.launches_in_graphs += counters.launches_in_graphs;
        all.direct_launches += counters.direct_launches;
        all.patches += counters.patches;
        all.blocks_skipped += counters.blocks_skipped;
        CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
    }
    printf("%d programs: %llu launches in graphs and %llu direct, %llu patches, %llu blocks skipped\n",
           PROGRAMS, (unsigned long long)all.launches_in_graphs, (unsigned long long)all.direct_launches,
           (unsigned long long)all.patches, (unsigned long long)all.blocks_skipped);
    CHECK(20 * all.launches_in_graphs + idle_launches > all.direct_launches &&
          all.launches_in_graphs > PROGRAMS && all.patches > PROGRAMS && all.blocks_skipped > 10);
    for (unsigned kind = 0; kind < FOREIGN + FOREIGN_KINDS; kind++)
        if (!found_holding[kind] && kind != LANE && (kind != OTHER_THREAD || with.has_second_thread))
            check_fail(__FILE__, __LINE__, "no act of kind %u came while work was being held", kind);
}

TEST(programs_with_no_blocking_stream) { try_programs((struct process){0, 0}); }
TEST(programs_with_a_blocking_stream) { try_programs((struct process){.has_blocking_stream = 1}); }
TEST(programs_with_a_second_thread) { try_programs((struct process){.has_second_thread = 1}); }
