/* Seeded random programs, whose values, shapes, options, lanes, blocks and turns drift from step to step,
 * give the same bits batched as with plain launches. Nothing waits between steps. */
#include "check.h"
#include "mixers.h"

#include <pthread.h>

enum { BUFFERS = 5, LONGEST = 12, STEPS = 300, PROGRAMS = 16 };
enum kind { STIR, FOLD, COPY, FILL };

struct action {
    enum kind kind;
    uint32_t buffer, value, blocks, option;
    enum { ADDED, CAPTURED, CAPTURED_ONCE } way;
    int in_lane; /* that of its buffer; lanes share only buffer 0, which they read */
};

struct program {
    uint64_t seed;
    struct action variants[3][LONGEST];
    uint32_t lengths[3], most_turns[3], current; /* 0 turns for a plain submit */
};

static int without_blocks; /* while one is open, no other thread may wait for the whole device */

static struct action random_action(uint64_t *seed) {
    static const enum kind kinds[] = {STIR, STIR, STIR, FOLD, FOLD, FOLD, COPY, FILL};
    struct action action = {.kind = kinds[check_random(seed, 8)]};
    action.buffer = check_random(seed, BUFFERS);
    action.value = check_random(seed, 1000);
    action.blocks = 1 + check_random(seed, 4);
    action.option = check_random(seed, 14);
    action.way = without_blocks || check_random(seed, 3) ? ADDED
                 : check_random(seed, 2)                 ? CAPTURED
                                                         : CAPTURED_ONCE;
    action.in_lane = (int)check_random(seed, 3);
    return action;
}

static void drift(struct program *program) {
    uint64_t *seed = &program->seed;
    if (check_random(seed, 6) == 0)
        program->current = check_random(seed, 3);
    struct action *action = &program->variants[program->current][check_random(seed, LONGEST)];
    const uint32_t change = check_random(seed, 60);
    if (change < 20)
        action->value = check_random(seed, 1000);
    else if (change < 30)
        action->buffer = check_random(seed, BUFFERS);
    else if (change < 35)
        action->blocks = 1 + check_random(seed, 4);
    else if (change == 35)
        action->option = check_random(seed, 14);
    else if (change == 36)
        *action = random_action(seed);
    else if (change == 37)
        program->lengths[program->current] = check_random(seed, LONGEST + 1);
}

static cuda_launch_config config_of(const struct action *action, int clusters, cudaLaunchAttribute *raw) {
    cuda_launch_config config = CUDA_LAUNCH_CONFIG(2 * (size_t)action->blocks, 64);
    switch (action->option) {
    case 0:
        return CUDA_LAUNCH_CONFIG(CUDA_GRID_FOR(300.0 * (action->blocks - 1)), 128); /* empty now and then */
    case 1:
        return CUDA_LAUNCH_CONFIG(CUDA_GRID_FOR(300 * action->blocks), CUDA_BLOCK_AUTO);
    case 2:
        config.shared = 15000 * (size_t)action->blocks;
        break;
    case 3:
        config.cluster.x = clusters ? 2 : 0;
        break;
    case 4:
        config.cooperative = 1;
        break;
    case 5:
        config.priority = -1;
        break;
    case 6:
        *raw = (cudaLaunchAttribute){.id = cudaLaunchAttributeClusterDimension,
                                     .val.clusterDim = {action->blocks, 1, 1}};
        config.attributes = raw;
        config.attribute_count = clusters != 0;
        break;
    default:
        config.overlap_previous = action->option > 10;
    }
    return config;
}

/* Adds the action to the batch, or, with none, does it at once. */
static void perform(const struct action *action, uint64_t *const *buffers, int clusters, int noise,
                    cuda_launch_batch *batch, cudaStream_t stream) {
    uint64_t *to = buffers[action->buffer], *other = buffers[action->buffer ? 0 : 1];
    const size_t bytes = 3 + 100 * (size_t)action->blocks;
    cudaLaunchAttribute raw;
    cuda_launch_config config = config_of(action, clusters, &raw);
    config.stream = batch ? NULL : stream;
    struct salt salt;
    memset(&salt, noise, sizeof salt);
    salt.small = (char)(action->value % 100);
    salt.large = action->value / 100;

    if (action->kind == STIR && batch)
        CUDA_BATCH_ADD(batch, stir, config, to, action->value);
    else if (action->kind == STIR)
        CUDA_LAUNCH(stir, config, to, action->value);
    else if (action->kind == FOLD && batch)
        CUDA_BATCH_ADD(batch, fold, config, to, other, salt);
    else if (action->kind == FOLD)
        CUDA_LAUNCH(fold, config, to, other, salt);
    else if (action->kind == COPY)
        CUDA_REQUIRE(batch ? cuda_launch_batch_copy(batch, to, other, bytes)
                           : cudaMemcpyAsync(to, other, bytes, cudaMemcpyDeviceToDevice, stream));
    else
        CUDA_REQUIRE(batch ? cuda_launch_batch_memset(batch, to, (int)action->value, bytes)
                           : cudaMemsetAsync(to, (int)action->value, bytes, stream));
    memset(&raw, 0xFF, sizeof raw); /* the batch must have its own copy */
}

static void add(const struct action *action, uint64_t *const *buffers, int clusters, int noise,
                cuda_launch_batch *batch, cudaStream_t stream) {
    if (action->in_lane && action->buffer)
        cuda_launch_batch_lane(batch, action->buffer * 1000);
    else
        cuda_launch_batch_join(batch);
    if (action->way == ADDED)
        perform(action, buffers, clusters, noise, batch, stream);
    if (action->way == CAPTURED)
        CUDA_BATCH_CAPTURE (batch, stream) {
            perform(action, buffers, clusters, noise, NULL, stream);
        }
    if (action->way == CAPTURED_ONCE)
        CUDA_BATCH_CAPTURE_ONCE (batch, stream, *action) {
            perform(action, buffers, clusters, noise, NULL, stream);
        }
}

/* After each step the buffers are folded into `digest`, so that no later copy or memset can hide a
 * difference. */
static void run(uint64_t seed, cuda_launch_batch *batch, uint64_t result[CELLS]) {
    struct program program = {.seed = seed};
    uint64_t *buffers[BUFFERS], *digest = new_cells();
    cudaStream_t stream;
    int clusters = 0, *left = (int *)new_cells();
    CUDA_REQUIRE(cudaDeviceGetAttribute(&clusters, cudaDevAttrClusterLaunch, 0));
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    for (int i = 0; i < BUFFERS; i++)
        buffers[i] = new_cells();
    for (int variant = 0; variant < 3; variant++) {
        program.lengths[variant] = 2 + check_random(&program.seed, LONGEST - 1);
        program.most_turns[variant] = variant ? 0 : check_random(&program.seed, 2) ? 2 : 20;
        for (int i = 0; i < LONGEST; i++)
            program.variants[variant][i] = random_action(&program.seed);
    }
    for (int step = 0; step < STEPS; step++) {
        drift(&program);
        const struct action *actions = program.variants[program.current];
        const uint32_t length = program.lengths[program.current], most = program.most_turns[program.current];
        const uint32_t wanted = 1 + check_random(&program.seed, 3), turns = !most           ? 1
                                                                            : wanted < most ? wanted
                                                                                            : most;
        for (uint32_t i = 0; i < length * turns && !batch; i++)
            perform(&actions[i % length], buffers, clusters, step / 7, NULL, stream);
        for (uint32_t i = 0; i < length && batch; i++)
            add(&actions[i], buffers, clusters, step / 7, batch, stream);
        if (batch && most) {
            CUDA_REQUIRE(cudaMemsetAsync(left, 0, sizeof *left, stream));
            CUDA_REQUIRE(cudaMemsetAsync(left, (int)wanted, 1, stream));
            CUDA_BATCH_ADD(batch, count_down, (1, 1), left);
            CUDA_REQUIRE(cuda_launch_batch_submit_while(batch, stream, left, most));
        } else if (batch) {
            CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
        }
        for (int i = 0; i < BUFFERS; i++)
            CUDA_LAUNCH(fold, (4, 256, 0, stream), digest, buffers[i], (struct salt){1, 1});
    }
    CUDA_REQUIRE(cudaStreamSynchronize(stream));
    CUDA_REQUIRE(cudaMemcpy(result, digest, CELLS * sizeof *result, cudaMemcpyDeviceToHost));
    CUDA_REQUIRE(cudaStreamDestroy(stream));
    CUDA_REQUIRE(cudaFree(digest));
    CUDA_REQUIRE(cudaFree(left));
    for (int i = 0; i < BUFFERS; i++)
        CUDA_REQUIRE(cudaFree(buffers[i]));
}

static void compare(uint64_t seed) {
    uint64_t plain[CELLS], batched[CELLS];
    cuda_launch_batch *batch = new_batch();
    run(seed, NULL, plain);
    run(seed, batch, batched);
    const cuda_launch_batch_counters counters = cuda_launch_batch_stats(batch);
    if (memcmp(plain, batched, sizeof plain) != 0 || counters.replays < STEPS / 5 || !counters.patches ||
        !counters.direct_launches)
        check_fail(__FILE__, __LINE__, "seed %d: results %s after %d replays", (int)seed,
                   memcmp(plain, batched, sizeof plain) != 0 ? "differ" : "agree", (int)counters.replays);
    CHECK_EQUAL(cudaGetLastError(), cudaSuccess);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}

TEST(batched_and_plain_runs_agree) {
    prepare_mixers();
    for (uint64_t seed = 1; seed <= PROGRAMS; seed++)
        compare(seed);
}

static void *compare_in_thread(void *seed) {
    compare(*(uint64_t *)seed);
    return NULL;
}

TEST(separate_batches_are_independent) {
    pthread_t threads[4];
    uint64_t seeds[] = {101, 102, 103, 104};
    without_blocks = 1;
    prepare_mixers();
    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&threads[i], NULL, compare_in_thread, &seeds[i]) == 0);
    for (int i = 0; i < 4; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}
