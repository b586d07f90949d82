/* What the benchmarks share: a clock, and the median of interleaved rounds. */
#ifndef TIMING_H
#define TIMING_H

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MAX_ROUNDS = 1001 };

static inline double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static inline int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static inline double median(double *values, int count) {
    qsort(values, (size_t)count, sizeof *values, by_value);
    return values[count / 2];
}

/* Each function does one round, from 0, and returns its time. They take turns at going first. Prints the two
 * medians times `scale`, and the median of the rounds' ratios. */
static inline void compare(const char *what, double (*ours)(int), double (*peer)(int), int rounds,
                           double scale, const char *unit) {
    static double our_times[MAX_ROUNDS], peer_times[MAX_ROUNDS], ratios[MAX_ROUNDS];
    for (int round = 0; round < rounds; round++) {
        if (round % 2)
            peer_times[round] = peer(round);
        our_times[round] = ours(round);
        if (round % 2 == 0)
            peer_times[round] = peer(round);
        ratios[round] = our_times[round] / peer_times[round];
    }
    printf("%-46s %9.3f against %9.3f %-2s  ratio %.3f\n", what, median(our_times, rounds) * scale,
           median(peer_times, rounds) * scale, unit, median(ratios, rounds));
}

#endif
