/* A batch holds only while that pays. These tests run on the stand-in's clock, where a plain launch or a
 * graph's launch takes the host 4 microseconds, and a kernel takes the device as long as the test says. */
#include "fixture.h"

enum { MICROSECOND = 1000 };

struct program {
    long long kernel_time;
    int launches;           /* between two waits */
    long long time_between; /* the host's own work after each launch */
    long long time_after;   /* and before each wait */
    int waits;
};

static long long time_of(struct program program) {
    const long long began = standin_time();
    standin_kernel(CUDA_KERNEL_HANDLE(bump))->duration = program.kernel_time;
    for (int wait = 0; wait < program.waits; wait++) {
        for (int i = 0; i < program.launches; i++) {
            count(0);
            standin_pass_time(program.time_between);
        }
        standin_pass_time(program.time_after);
        CUDA_REQUIRE(cudaDeviceSynchronize());
    }
    return standin_time() - began;
}

static void start_afresh(void) {
    start_on_stream_0();
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
    CUDA_REQUIRE(cuda_launch_batch_create(&batch));
    test_clock = CLOCK_OF_STANDIN;
    standin.order_seed = 0;
    standin.launch_time = 4 * (long long)MICROSECOND;
}

/* Returns the program's speed in a step, as a percentage of its speed in plain code. */
static long long speed_of(struct program program) {
    const long long plain = time_of(program);
    BEGIN();
    const long long batched = time_of(program);
    SUBMIT();
    printf("%lld us plain, %lld us batched; %s\n", plain / MICROSECOND, batched / MICROSECOND,
           STATS.why_direct);
    return 100 * plain / batched;
}

TEST(small_kernels_gain) {
    start_afresh();
    CHECK(speed_of((struct program){MICROSECOND, 20000, 0, 0, 1}) > 350);
    CHECK(speed_of((struct program){MICROSECOND, 100, 0, 0, 100}) > 300);
}

TEST(a_short_program_builds_no_graph) {
    start_afresh();
    CHECK(speed_of((struct program){MICROSECOND, 250, 0, 0, 1}) == 100 && STATS.rebuilds == 0);
    CHECK_HAS(STATS.why_direct, "first few hundred");
}

TEST(a_wait_after_every_few_launches_is_plain_code) {
    start_afresh();
    for (int launches = 1; launches <= 5; launches++)
        CHECK_EQUAL(speed_of((struct program){MICROSECOND, launches, 0, 0, 1000}), 100);
    CHECK_EQUAL(standin_calls("cudaStreamBeginCapture"), 0);
}

TEST(long_kernels_keep_running_beside_the_hosts_work) {
    start_afresh();
    CHECK(speed_of((struct program){100000, 20, 0, 2000000, 100}) >= 98);
    CHECK(speed_of((struct program){100000, 20, 120000, 0, 100}) >= 98);
    CHECK_EQUAL(STATS.launches_in_graphs, 0);
    CHECK_HAS(STATS.why_direct, "take longer than their launches");
}

TEST(a_batch_follows_a_program_whose_kernels_grow_and_shrink) {
    start_afresh();
    CHECK(speed_of((struct program){MICROSECOND, 20, 0, 0, 200}) > 150);
    CHECK(speed_of((struct program){100000, 20, 0, 2000000, 100}) >= 98);
    CHECK(speed_of((struct program){MICROSECOND, 100, 0, 0, 1000}) > 250);
}

/* The GPU keeps up with these, and is still kept waiting by a hold. */
TEST(middling_kernels_before_host_work_are_tried_and_given_up) {
    start_afresh();
    CHECK(speed_of((struct program){10000, 12, 9000, 100000, 2000}) >= 97);
    CHECK_HAS(STATS.why_direct, "saved no time");
}
