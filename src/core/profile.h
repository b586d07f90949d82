/* CUDA_LAUNCH_PROFILE: events around each command, read once they have passed, and a table at exit. */
#pragma once
#include "core/driver.h"
#include "core/text.h"

enum { CULI_MOST_ROWS = 1024, CULI_TIMERS = 4096 };

struct culi_row {
    char name[200];
    unsigned long long count, timed;
    double milliseconds; /* of those that were timed */
};

struct culi_timer {
    cudaEvent_t start, stop; /* NULL if this command is not timed */
    struct culi_home home;
    struct culi_row *row;
    int counts;
};

struct culi_profile {
    struct culi_context_calls calls;
    struct culi_row rows[CULI_MOST_ROWS + 1]; /* a hash table, and one more for all that it has no room for */
    struct culi_timer timers[CULI_TIMERS];    /* a ring of those that have yet to be read */
    unsigned oldest, next;
};

/* The only state that threads share. It is made at the first command, and the lock is never held for long. */
CULI_ONE_COPY(struct culi_profile *culi_abi2_profile);
CULI_ONE_COPY(long culi_abi2_profile_lock);

CULI_FUNCTION void culi_lock_profile(long held) {
    while (CULI_EXCHANGE(&culi_abi2_profile_lock, held) && held)
        continue;
}

CULI_COLD struct culi_row *culi_find_row(struct culi_profile *profile, struct culi_site site,
                                         const char *noun) {
    char name[sizeof profile->rows->name];
    const char *file = site.file ? site.file : "";
    uint64_t hash = 0;
    file += strlen(file) > 100 ? strlen(file) - 100 : 0;
    while ((*file & 0xC0) == 0x80)
        file++;
    const int used = site.file ? snprintf(name, sizeof name, "%s:%zu: ", file, site.line) : 0;
    snprintf(name + used, sizeof name - (size_t)used, "%s%.*s", noun,
             culi_clip(site.name, strlen(site.name), 60), site.name);
    for (const char *at = name; *at; at++)
        hash = hash * 31 + (unsigned char)*at;
    for (unsigned probe = 0; probe < CULI_MOST_ROWS; probe++) {
        struct culi_row *row = &profile->rows[((culi_mix(hash) >> 40) + probe) % CULI_MOST_ROWS];
        if (!row->count)
            memcpy(row->name, name, sizeof name);
        if (strcmp(row->name, name) == 0)
            return row;
    }
    snprintf(profile->rows[CULI_MOST_ROWS].name, sizeof name, "all others");
    return &profile->rows[CULI_MOST_ROWS];
}

CULI_COLD void culi_drop_timer(struct culi_timer *timer) {
    if (timer->start)
        (void)cudaEventDestroy(timer->start);
    if (timer->stop)
        (void)cudaEventDestroy(timer->stop);
    timer->start = timer->stop = NULL;
}

/* Reads the timers that have stopped, oldest first; or, at exit, waits for all of them. */
CULI_COLD void culi_read_timers(struct culi_profile *profile, int wait) {
    for (; profile->oldest != profile->next; profile->oldest++) {
        struct culi_timer *timer = &profile->timers[profile->oldest % CULI_TIMERS];
        float milliseconds = 0;
        if (culi_is_gone(&profile->calls, timer->home))
            continue;
        const cudaError_t status = wait ? cudaEventSynchronize(timer->stop) : cudaEventQuery(timer->stop);
        if (status == cudaErrorNotReady)
            return;
        if (status == cudaSuccess &&
            cudaEventElapsedTime(&milliseconds, timer->start, timer->stop) == cudaSuccess) {
            timer->row->timed++;
            timer->row->milliseconds += (double)milliseconds;
        }
        culi_drop_timer(timer);
    }
}

/* Those that were not timed count as the mean of the rest. */
CULI_COLD double culi_total(const struct culi_row *row) {
    return row->timed ? row->milliseconds / (double)row->timed * (double)row->count : 0;
}

CULI_COLD void culi_print_profile(void) {
    struct culi_profile *profile = culi_abi2_profile;
    const enum cudaStreamCaptureMode mode = culi_capture_mode(cudaStreamCaptureModeRelaxed);
    char printed[CULI_MOST_ROWS + 1] = {0};
    culi_lock_profile(1);
    culi_read_timers(profile, 1);
    fprintf(stderr, "profile: CUDA: time on the device\n%12s %10s %12s  %s\n", "total ms", "count", "mean us",
            "where");
    for (;;) {
        const struct culi_row *row = NULL;
        for (const struct culi_row *each = profile->rows; each <= profile->rows + CULI_MOST_ROWS; each++)
            if (each->count && !printed[each - profile->rows] && (!row || culi_total(each) > culi_total(row)))
                row = each;
        if (!row)
            break;
        printed[row - profile->rows] = 1;
        fprintf(stderr, "%12.3f %10llu %12.1f  %s", culi_total(row), row->count,
                culi_total(row) * 1e3 / (double)row->count, row->name);
        if (row->timed < row->count)
            fprintf(stderr, " (%llu of them timed)", row->timed);
        fputc('\n', stderr);
    }
    culi_lock_profile(0);
    culi_capture_mode(mode);
}

/* A capture runs nothing, so nothing in one counts. An exit handler that is set after cudart's runs before
 * it. */
CULI_COLD struct culi_timer culi_start_timer(cudaStream_t stream) {
    struct culi_timer timer = {NULL, NULL, {NULL, 0}, NULL, 0};
    const cudaError_t pending = cudaPeekAtLastError();
    timer.counts = !culi_is_capturing(stream);
    culi_lock_profile(1);
    if (timer.counts && !culi_abi2_profile) {
        culi_abi2_profile = (struct culi_profile *)calloc(1, sizeof *culi_abi2_profile);
        if (culi_abi2_profile)
            atexit(culi_print_profile);
    }
    struct culi_profile *profile = culi_abi2_profile;
    timer.counts &= profile != NULL;
    const int wanted = timer.counts && profile->next - profile->oldest < CULI_TIMERS &&
                       cudaEventCreate(&timer.start) == cudaSuccess &&
                       culi_find_home(&profile->calls, cudaStreamLegacy, &timer.home) == cudaSuccess;
    culi_lock_profile(0);
    if (!wanted || cudaEventCreate(&timer.stop) != cudaSuccess ||
        cudaEventRecord(timer.start, stream) != cudaSuccess)
        culi_drop_timer(&timer);
    culi_leave_no_error(pending);
    return timer;
}

/* `status` is the command's. `noun` comes before the site's name in the table. */
CULI_COLD void culi_stop_timer(struct culi_timer timer, cudaStream_t stream, struct culi_site site,
                               const char *noun, cudaError_t status) {
    if (!timer.counts)
        return;
    const cudaError_t pending = cudaPeekAtLastError();
    const enum cudaStreamCaptureMode mode = culi_capture_mode(cudaStreamCaptureModeRelaxed);
    const int timed =
        status == cudaSuccess && timer.stop && cudaEventRecord(timer.stop, stream) == cudaSuccess;
    culi_lock_profile(1);
    struct culi_profile *profile = culi_abi2_profile;
    culi_read_timers(profile, 0);
    if (status == cudaSuccess) {
        timer.row = culi_find_row(profile, site, noun);
        timer.row->count++;
    }
    if (timed && profile->next - profile->oldest < CULI_TIMERS)
        profile->timers[profile->next++ % CULI_TIMERS] = timer;
    else
        culi_drop_timer(&timer);
    culi_lock_profile(0);
    culi_capture_mode(mode);
    culi_leave_no_error(pending);
}
