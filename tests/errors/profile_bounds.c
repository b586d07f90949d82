/* Against the stand-in, which can hold back every event: CUDA_LAUNCH_PROFILE keeps its memory bounded. */
#define _POSIX_C_SOURCE 200809L
#include "check.h"
#include "kernels.h"
#include "standin.h"

static void many_in_flight(void) {
    CHECK(setenv("CUDA_LAUNCH_PROFILE", "1", 1) == 0);
    standin.busy = 1;
    for (int i = 0; i < 5000; i++)
        CUDA_LAUNCH(meet, (1, 1));
}

TEST(launches_beyond_the_timers_are_still_counted) {
    const char *table = check_run_child(many_in_flight)->errors;
    CHECK_HAS(table, "    5000.000       5000       1000.0  ");
    CHECK_HAS(table, ": meet (4096 of them timed)\n");
}

/* No test could have this many lines, so it makes what the macro makes. */
static void many_lines(void) {
    const cuda_launch_config config = CUDA_LAUNCH_CONFIG(1, 1);
    CHECK(setenv("CUDA_LAUNCH_PROFILE", "1", 1) == 0);
    for (size_t line = 1; line <= 1100; line++) {
        const struct culi_command command =
            culi_make_command(culi_at("a.c", line, "k"), CULI_KERNEL(meet), &config, NULL);
        CUDA_REQUIRE(culi_launch(&command));
    }
}

TEST(lines_beyond_the_rows_share_one) {
    CHECK_HAS(check_run_child(many_lines)->errors, "      76       1000.0  all others\n");
}
