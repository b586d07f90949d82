/* Random programs give the same memory with and without a batch's two lines, or are refused with a cause.
 * With WITH_LIBRARIES, which needs a GPU, they also use all that foreign.c has. */
#include "check.h"

#include <stdio.h>

static char refusal[4096]; /* the first of a run */
static void refuse(const char *message) {
    if (!*refusal)
        snprintf(refusal, sizeof refusal, "%s", message);
}
#define CUDA_LAUNCH_ON_ERROR(status, message) refuse(message)
#include "mixers.h"

#ifdef WITH_LIBRARIES
#include "foreign.h"
enum { PROGRAMS = 3000 };
#else
enum { FOREIGN_KINDS = 0, PROGRAMS = 1500 };
#define foreign_restart(stream) (void)0
#define foreign_act(kind, stream, row, cells, value) 0
#define foreign_waits(kind) 0
#endif

enum { ROWS = 6, STEPS = 7, MOST_ACTS = 24, DEEPEST = 3, BYTES = CELLS * sizeof(uint64_t) };

enum kind {
    /* What CUDA captures. */
    STIR,
    FOLD,
    CHEVRONS,
    COPY,
    FILL,
    DOWNLOAD_PINNED,
    /* What it captures bare, and what has the step hand over inside CUDA_REQUIRE. */
    SCRATCH,
    /* What is refused bare. */
    WAIT,
    UPLOAD,
    DOWNLOAD,
    ON_LEGACY,
    /* What holds other acts. */
    FORK,
    ONCE,
    LANES,
    LANE,
    LEAVE,
    FOREIGN
};

struct act {
    unsigned kind, row, other, options;
    unsigned bare, varies, is_rare, is_late;
    unsigned size; /* the acts after it that it holds */
};

static struct program {
    struct act acts[MOST_ACTS];
    unsigned count, stream;
    int is_risky; /* it may hold what a step can refuse */
} program;

/* Where an act stands. */
struct place {
    unsigned writable, readable; /* sets of rows */
    int depth, in_lanes, in_once;
    int is_captured; /* in a fork that the capture holds */
};

static int is_planted;
static struct culi_driver_calls driver;

/* The ordering bug that one test plants: the batch is told that nothing has been captured. */
static cudaError_t deny_captures(cudaStream_t stream, enum cudaStreamCaptureStatus *state,
                                 unsigned long long *id, cudaGraph_t *graph, const cudaGraphNode_t **last,
                                 size_t *count) {
    const cudaError_t status = driver.capture_info(stream, state, id, graph, last, count);
    *count = 0;
    return status;
}

static cuda_launch_batch *batch_to_try(void) {
    cuda_launch_batch *made = new_batch();
    if (is_planted && culi_find_driver(&driver) == cudaSuccess) {
        made->driver = driver;
        made->driver.capture_info = deny_captures;
    }
    return made;
}

static uint64_t seed;
static unsigned below(unsigned bound) { return check_random(&seed, bound); }

static unsigned one_of(unsigned rows) {
    unsigned row = below(ROWS);
    while (!(rows >> row & 1))
        row = (row + 1) % ROWS;
    return row;
}

static void make_acts(struct place place, unsigned count);

static unsigned choose_kind(struct place place) {
    const unsigned kind = below(3) == 0 ? below(2) : below(FOREIGN + FOREIGN_KINDS);
    const int has_spare_row = (place.writable & (place.writable - 1)) != 0;
    const int interrupts =
        (kind >= SCRATCH && kind < FOREIGN) || (kind >= FOREIGN && foreign_waits(kind - FOREIGN));
    if ((interrupts && place.is_captured && !program.is_risky) || kind == LANE ||
        (kind == SCRATCH && is_planted) || /* it would fault */
        (kind >= FORK && kind <= LANES && place.depth == DEEPEST) || (kind == FORK && !has_spare_row) ||
        (kind == LANES && place.in_lanes) || (kind == ON_LEGACY && program.stream == 0) ||
        (kind == LEAVE && (!program.is_risky || place.depth || below(4))))
        return STIR;
    return kind;
}

/* Each lane writes one row of its own, and may come back to it. */
static void make_lanes(struct place place) {
    const unsigned shared = place.readable & ~place.writable;
    for (unsigned i = 2 + below(3); i > 0 && program.count < MOST_ACTS; i--) {
        const unsigned at = program.count++, row = one_of(place.writable);
        make_acts(
            (struct place){1U << row, 1U << row | shared, place.depth, 1, place.in_once, place.is_captured},
            1 + below(2));
        program.acts[at] = (struct act){.kind = LANE, .row = row, .size = program.count - at - 1};
    }
}

static void make_acts(struct place place, unsigned count) {
    for (; count > 0 && program.count < MOST_ACTS; count--) {
        const unsigned at = program.count++;
        struct act act = {.kind = choose_kind(place)};
        struct place inside = place;
        act.row = one_of(place.writable);
        act.other = one_of(place.readable);
        act.options = below(8);
        act.bare = below(2) && (program.is_risky || act.kind < WAIT || act.kind > ON_LEGACY);
        act.varies = below(3) == 0;
        act.is_rare = !place.in_once && below(10) == 0;
        act.is_late = below(2);
        inside.depth++;
        inside.in_once |= act.kind == ONCE;
        if (act.kind == FORK) {
            inside.writable &= ~(1U << act.row);
            inside.readable &= ~(1U << act.row);
            inside.is_captured |= act.bare != 0;
        }
        if (act.kind == LANES)
            make_lanes(inside);
        else if (act.kind == FORK || act.kind == ONCE)
            make_acts(inside, below(3) + (act.kind == ONCE));
        act.size = program.count - at - 1;
        program.acts[at] = act;
    }
}

static cuda_launch_batch *batch; /* NULL in the plain run */
static cudaStream_t streams[3], stream, sides[DEEPEST];
static cudaEvent_t events[DEEPEST];
static uint64_t *memory, *pinned, seen_by_host;
static unsigned step;

#define CALL(...)                      \
    do {                               \
        if (act->bare)                 \
            (void)(__VA_ARGS__);       \
        else                           \
            CUDA_REQUIRE(__VA_ARGS__); \
    } while (0)

static void launch_stir(const struct act *act, cudaStream_t on, uint64_t *cells, uint64_t value) {
    cuda_launch_config config =
        CUDA_LAUNCH_CONFIG(2 + 2 * (value % 2), 64, act->options == 1 ? 60000 : 0, on);
    const cudaLaunchAttribute raw = {.id = cudaLaunchAttributePriority, .val.priority = -1};
    config.overlap_previous = act->options == 2;
    config.cooperative = act->options == 3;
    config.attribute_count = act->options == 4;
    config.attributes = act->options == 4 ? &raw : NULL;
    CUDA_LAUNCH(stir, config, cells, value);
}

static int perform(const struct act *act, const struct act *end, int depth);

static void perform_fork(const struct act *act, uint64_t value, int depth) {
    uint64_t *cells = memory + (size_t)act->row * CELLS;
    CALL(cudaEventRecord(events[depth], stream));
    CALL(cudaStreamWaitEvent(sides[depth], events[depth], 0));
    if (!act->is_late)
        CUDA_LAUNCH(stir, (1, 64, 0, sides[depth]), cells, value);
    perform(act + 1, act + 1 + act->size, depth + 1);
    if (act->is_late)
        stir_by_chevrons(sides[depth], cells, value);
    CALL(cudaEventRecord(events[depth], sides[depth]));
    CALL(cudaStreamWaitEvent(stream, events[depth], 0));
}

static void perform_simple(const struct act *act, uint64_t value) {
    uint64_t *cells = memory + (size_t)act->row * CELLS, *other = memory + (size_t)act->other * CELLS,
             *scratch = NULL;
    struct salt salt;
    memset(&salt, 0, sizeof salt);
    salt.small = 3;
    salt.large = value;
    switch (act->kind) {
    case STIR:
    case FOLD:
        if (act->kind == FOLD && other != cells)
            CUDA_LAUNCH(fold, (CUDA_GRID_FOR(CELLS), CUDA_BLOCK_AUTO, 0, stream), cells, other, salt);
        else
            launch_stir(act, stream, cells, value);
        break;
    case CHEVRONS:
        stir_by_chevrons(stream, cells, value);
        break;
    case COPY:
        CALL(cudaMemcpyAsync(cells, other + 8, 4, cudaMemcpyDeviceToDevice, stream));
        break;
    case FILL:
        CALL(cudaMemsetAsync(cells, (int)(value % 256), 3, stream));
        break;
    case DOWNLOAD_PINNED:
        CALL(cudaMemcpyAsync(&pinned[act - program.acts], cells, 8, cudaMemcpyDefault, stream));
        break;
    case SCRATCH:
        CALL(cudaMallocAsync((void **)&scratch, BYTES, stream));
        if (!scratch)
            break;
        CALL(cudaMemcpyAsync(scratch, other, BYTES, cudaMemcpyDeviceToDevice, stream));
        CUDA_LAUNCH(fold, (4, 64, 0, stream), cells, scratch, salt);
        CALL(cudaFreeAsync(scratch, stream));
        break;
    case WAIT:
        CALL(cudaMemcpyAsync(&pinned[MOST_ACTS], cells, 8, cudaMemcpyDeviceToHost, stream));
        CALL(cudaStreamSynchronize(stream));
        seen_by_host = mixed(seen_by_host, pinned[MOST_ACTS]);
        break;
    case UPLOAD:
        salt.large = mixed(value, step);
        CALL(cudaMemcpyAsync(cells, &salt.large, 4, cudaMemcpyHostToDevice, stream));
        *(volatile uint64_t *)&salt.large = 0;
        break;
    case DOWNLOAD:
        CALL(cudaMemcpyAsync(&salt.large, cells, 8, cudaMemcpyDeviceToHost, stream));
        seen_by_host = mixed(seen_by_host, salt.large);
        break;
    case ON_LEGACY:
        if (act->bare)
            stir_by_chevrons(0, cells, value);
        else
            CUDA_LAUNCH(stir, (1, 64), cells, value);
        break;
    default:
        seen_by_host ^= foreign_act(act->kind - FOREIGN, stream, act->row, cells, value);
    }
}

/* Returns whether the step was left. A block that does not vary has a key that does, and the others forget
 * theirs. */
static int perform(const struct act *act, const struct act *end, int depth) {
    for (; act < end; act += 1 + act->size) {
        const uint64_t value = (uint64_t)(act - program.acts) + (act->varies ? step : 0);
        if (act->is_rare && step % 3 != 2)
            continue;
        if (act->kind == LEAVE && step == 4)
            return 1;
        if (act->kind == FORK) {
            perform_fork(act, value, depth);
        } else if (act->kind == ONCE) {
            CUDA_BATCH_CAPTURE_ONCE (batch, stream, act, act->options == 0 ? step % 2 : 0) {
                perform(act + 1, act + 1 + act->size, depth + 1);
            }
        } else if (act->kind == LANES || act->kind == LANE) {
            if (batch && act->kind == LANE)
                CUDA_REQUIRE(cuda_launch_batch_lane(batch, act->row));
            perform(act + 1, act + 1 + act->size, depth + (act->kind == LANES));
            if (batch && act->kind == LANES)
                CUDA_REQUIRE(cuda_launch_batch_join(batch));
        } else if (act->kind != LEAVE) {
            perform_simple(act, value);
        }
    }
    return 0;
}

struct outcome {
    uint64_t rows[ROWS * CELLS], pinned[MOST_ACTS], seen_by_host;
};

enum { BEGIN_LINE = __LINE__ + 16 };
static void run(cuda_launch_batch *with, struct outcome *outcome) {
    for (size_t i = 0; i < (size_t)ROWS * CELLS; i++)
        outcome->rows[i] = i;
    CHECK(!cudaMemcpy(memory, outcome->rows, sizeof outcome->rows, cudaMemcpyHostToDevice));
    memset(pinned, 0, sizeof outcome->pinned);
    seen_by_host = 0;
    *refusal = '\0';
    batch = with;
    stream = streams[program.stream];
    foreign_restart(stream);
    CHECK_EQUAL(cudaDeviceSynchronize(), cudaSuccess);
    (void)cudaGetLastError();
    for (step = 0; step < STEPS && !*refusal; step++) {
        /* A bare call's status is ignored, so only the batch's own report counts. */
        if (batch)
            CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
        if (!*refusal && !perform(program.acts, program.acts + program.count, 0) && batch)
            CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
    }
    CHECK_EQUAL(cudaDeviceSynchronize(), cudaSuccess);
    CHECK(!cudaMemcpy(outcome->rows, memory, sizeof outcome->rows, cudaMemcpyDeviceToHost));
    memcpy(outcome->pinned, pinned, sizeof outcome->pinned);
    outcome->seen_by_host = seen_by_host;
}

static void start(void) {
    prepare_mixers();
    CHECK(!cudaStreamCreateWithFlags(&streams[0], cudaStreamNonBlocking) && !cudaStreamCreate(&streams[1]));
    streams[2] = cudaStreamPerThread;
    for (int i = 0; i < DEEPEST; i++)
        CHECK(!cudaStreamCreateWithFlags(&sides[i], cudaStreamNonBlocking) && !cudaEventCreate(&events[i]));
    CHECK(!cudaMalloc((void **)&memory, (size_t)ROWS * BYTES) && !cudaMallocHost((void **)&pinned, 4096));
}

static void print_program(unsigned number, const char *trouble) {
    fprintf(stderr, "program %u, on stream %u, %s\n%s\n", number, program.stream, trouble, refusal);
    for (const struct act *act = program.acts; act < program.acts + program.count; act++)
        fprintf(stderr, " kind %u row %u other %u options %u bare %u varies %u rare %u late %u size %u\n",
                act->kind, act->row, act->other, act->options, act->bare, act->varies, act->is_rare,
                act->is_late, act->size);
}

/* Returns how many programs went wrong, and prints the first few of them. */
static int try_programs(unsigned count) {
    static const char *const causes[] = {"cannot be put off", "ordinary host memory", "had not joined",
                                         "never submitted", "last recorded in a capture"};
    enum { CAUSES = sizeof causes / sizeof *causes };
    static struct outcome plain, batched;
    uint64_t replays = 0, skips = 0;
    int refused[CAUSES] = {0}, wrong = 0;
    start();
    for (unsigned number = 0; number < count; number++) {
        seed = number;
        program = (struct program){.stream = below(3)};
        program.is_risky = below(4) == 0;
        make_acts((struct place){(1U << ROWS) - 1, (1U << ROWS) - 1, 0, 0, 0, 0}, 1 + below(8));
        run(NULL, &plain);
        CHECK(!*refusal);
        run(batch_to_try(), &batched);
        replays += cuda_launch_batch_stats(batch).replays;
        skips += cuda_launch_batch_stats(batch).blocks_skipped;
        CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
        size_t cause = 0;
        while (cause < CAUSES && !strstr(refusal, causes[cause]))
            cause++;
        const char *trouble =
            !*refusal           ? (memcmp(&plain, &batched, sizeof plain) != 0 ? "gave another result" : NULL)
            : !program.is_risky ? "was refused"
            : cause == CAUSES || (cause < CAUSES - 1 && !strstr(refusal, CHECK_PLACE(BEGIN_LINE)))
                ? "was refused without a cause and the begin's line"
                : NULL;
        if (trouble && !is_planted && wrong < 5)
            print_program(number, trouble);
        wrong += is_planted ? trouble && !*refusal : trouble != NULL;
        if (!trouble && *refusal)
            refused[cause]++;
    }
    printf("%u programs, %d wrong; %llu replays, %llu blocks skipped\n", count, wrong,
           (unsigned long long)replays, (unsigned long long)skips);
    for (size_t cause = 0; cause < CAUSES; cause++)
        printf("  refused, \"%s\": %d\n", causes[cause], refused[cause]);
    CHECK(is_planted ||
          (replays > count && refused[0] > 0 && refused[1] > 0 && (skips > 0 || CUDART_VERSION < 12040)));
    return wrong;
}

TEST(a_program_gives_the_same_result_or_is_refused) { CHECK_EQUAL(try_programs(PROGRAMS), 0); }

TEST(a_planted_ordering_bug_is_caught) {
    is_planted = 1;
    CHECK(try_programs(100) > 0);
}
