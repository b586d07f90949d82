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
    for (size_t launch = 0; launch < 600; launch++) {
        const struct culi_command command =
            culi_make_command(culi_at("a.c", launch % 300, "k"), CULI_KERNEL(meet), &config, NULL);
        CUDA_REQUIRE(culi_launch(&command));
    }
}

TEST(each_of_many_lines_has_its_row) {
    const char *table = check_run_child(many_lines)->errors;
    int rows = 0;
    for (const char *at = table; (at = strstr(at + 1, " 2       1000.0  a.c:"));)
        rows++;
    CHECK_EQUAL(rows, 300);
}
