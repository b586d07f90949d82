/* CUDA_LAUNCH_PROFILE: events around each launch, read once they have passed, and a table at exit. */
#pragma once
#include "core/driver.h"
#include "core/text.h"

/* There is one for each source line and kernel. */
struct culi_row {
    size_t line;
    char name[200];
    unsigned long long count, timed;
    double milliseconds; /* of those that were timed */
};

struct culi_timer {
    int counts;
    cudaEvent_t start, stop; /* NULL if this launch is not timed */
    struct culi_context context;
    size_t row;
};

enum { CULI_TIMERS = 4096 }; /* launches in flight beyond these are only counted */

struct culi_profile {
    culi_mutex mutex;
    struct culi_driver_calls driver;
    struct culi_row *rows;
    size_t row_count;
    struct culi_timer *timers; /* a ring of those that have yet to be read; NULL until the first launch */
    unsigned oldest, next;
};
CULI_ONE_COPY(struct culi_profile CULI_VERSIONED(profile));

/* Finds or adds a site's row, and returns its index; or `row_count`, if there is no memory. */
CULI_COLD size_t culi_find_row(struct culi_profile *profile, const struct culi_site *site) {
    struct culi_row row = {site->line, "", 0, 0, 0};
    const char *file = site->file ? site->file : "";
    size_t index = 0;
    file += strlen(file) > 100 ? strlen(file) - 100 : 0;
    while ((*file & 0xC0) == 0x80)
        file++;
    const int used = site->file ? snprintf(row.name, sizeof row.name, "%s:%zu: ", file, site->line) : 0;
    snprintf(row.name + used, sizeof row.name - (size_t)used, "%.*s",
             culi_clip(site->name, strlen(site->name), 60), site->name);
    for (; index < profile->row_count; index++)
        if (profile->rows[index].line == row.line && strcmp(profile->rows[index].name, row.name) == 0)
            return index;
    struct culi_row *rows = (struct culi_row *)realloc(profile->rows, (index + 1) * sizeof row);
    if (rows) {
        profile->rows = rows;
        rows[profile->row_count++] = row;
    }
    return index;
}

CULI_COLD void culi_drop_timer(struct culi_timer *timer) {
    if (timer->start)
        (void)cudaEventDestroy(timer->start);
    if (timer->stop)
        (void)cudaEventDestroy(timer->stop);
    timer->start = timer->stop = NULL;
}

/* Reads the timers that have stopped, oldest first; or, at exit, waits for all of them. */
CULI_COLD void culi_read_timers(struct culi_profile *profile, int waits) {
    for (; profile->oldest != profile->next; profile->oldest++) {
        struct culi_timer *timer = &profile->timers[profile->oldest % CULI_TIMERS];
        float milliseconds = 0;
        if (culi_is_gone(&profile->driver, timer->context))
            continue;
        const cudaError_t status = waits ? cudaEventSynchronize(timer->stop) : cudaEventQuery(timer->stop);
        if (status == cudaErrorNotReady)
            return;
        if (status == cudaSuccess &&
            cudaEventElapsedTime(&milliseconds, timer->start, timer->stop) == cudaSuccess) {
            profile->rows[timer->row].timed++;
            profile->rows[timer->row].milliseconds += (double)milliseconds;
        }
        culi_drop_timer(timer);
    }
}

/* Those that were not timed count as the mean of the rest. */
CULI_COLD double culi_total(const void *of) {
    const struct culi_row *row = (const struct culi_row *)of;
    return row->timed ? row->milliseconds / (double)row->timed * (double)row->count : 0;
}

CULI_COLD int culi_longer_first(const void *a, const void *b) {
    return (culi_total(a) < culi_total(b)) - (culi_total(a) > culi_total(b));
}

CULI_COLD void culi_print_profile(void) {
    struct culi_profile *profile = &CULI_VERSIONED(profile);
    culi_lock(&profile->mutex);
    CULI_RELAXED(culi_read_timers(profile, 1));
    if (profile->rows)
        qsort(profile->rows, profile->row_count, sizeof *profile->rows, culi_longer_first);
    fprintf(stderr, "profile: CUDA: time on the device\n    total ms      count      mean us  where\n");
    for (size_t i = 0; profile->rows && i < profile->row_count; i++) {
        const struct culi_row *row = &profile->rows[i];
        fprintf(stderr, "%12.3f %10llu %12.1f  %s", culi_total(row), row->count,
                culi_total(row) * 1e3 / (double)row->count, row->name);
        fprintf(stderr, row->timed < row->count ? " (%llu of them timed)\n" : "\n", row->timed);
    }
    culi_unlock(&profile->mutex);
}

/* Does nothing unless `wanted`. An exit handler that is set after cudart's runs before it. */
CULI_COLD void culi_start_timer(struct culi_timer *timer, cudaStream_t stream, int wanted) {
    struct culi_profile *profile = &CULI_VERSIONED(profile);
    memset(timer, 0, sizeof *timer);
    if (!wanted)
        return;
    const cudaError_t pending = cudaPeekAtLastError();
    culi_lock(&profile->mutex);
    if (!profile->timers && culi_find_driver(&profile->driver) == cudaSuccess) {
        profile->timers = (struct culi_timer *)calloc(CULI_TIMERS, sizeof *timer);
        if (profile->timers)
            atexit(culi_print_profile);
    }
    timer->counts = profile->timers != NULL;
    culi_unlock(&profile->mutex);
    if (timer->counts && cudaEventCreate(&timer->start) == cudaSuccess) {
        timer->context = culi_current_context(&profile->driver);
        if (cudaEventCreate(&timer->stop) != cudaSuccess ||
            cudaEventRecord(timer->start, stream) != cudaSuccess)
            culi_drop_timer(timer);
    }
    culi_leave_no_error(pending);
}

/* `status` is the launch's. */
CULI_COLD void culi_stop_timer(struct culi_timer *timer, cudaStream_t stream, const struct culi_site *site,
                               cudaError_t status) {
    struct culi_profile *profile = &CULI_VERSIONED(profile);
    if (!timer->counts)
        return;
    const cudaError_t pending = cudaPeekAtLastError();
    const int timed = timer->stop && cudaEventRecord(timer->stop, stream) == cudaSuccess;
    culi_lock(&profile->mutex);
    CULI_RELAXED(culi_read_timers(profile, 0));
    timer->row = status == cudaSuccess ? culi_find_row(profile, site) : profile->row_count;
    if (timer->row < profile->row_count)
        profile->rows[timer->row].count++;
    if (timer->row < profile->row_count && timed && profile->next - profile->oldest < CULI_TIMERS)
        profile->timers[profile->next++ % CULI_TIMERS] = *timer;
    else
        culi_drop_timer(timer);
    culi_unlock(&profile->mutex);
    culi_leave_no_error(pending);
}
