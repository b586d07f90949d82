/* CUDA_LAUNCH_PROFILE: the device's time for each line that launches.
 *
 * A timer is a pair of events round a launch. Nothing waits for it. It joins a queue, from which each later
 * launch reads those that have stopped, and adds their times to a table. An exit handler reads the rest, and
 * prints the table. */
#pragma once
#include "core/base/driver.h"
#include "core/reporting/message.h"

/* The table has a row for each source line and kernel. */
struct culi_row {
    size_t line;              /* is compared before the name, to find a row sooner */
    char name[200];           /* as it is printed: "file:line: kernel" */
    unsigned long long count; /* of launches */
    unsigned long long timed; /* those of them whose timers have been read */
    double milliseconds;      /* the sum of those */
};

struct culi_timer {
    int is_counted;              /* whether the launch goes into the table at all */
    cudaEvent_t start, stop;     /* NULL if it is only counted */
    struct culi_context context; /* which the events belong to */
    size_t row;                  /* its index in the table */
};

enum { CULI_TIMERS = 4096 }; /* launches in flight beyond these are only counted */

struct culi_profile {
    culi_mutex mutex; /* guards all the rest */
    const struct culi_driver_calls *driver;
    struct culi_row *rows;
    size_t row_count;
    struct culi_timer *timers; /* the queue, as a ring; NULL until the first launch */
    unsigned oldest, next;     /* these only grow, and index the ring modulo its size */
};
#define CULI_THE_PROFILE CULI_VERSIONED(profile)
CULI_ONE_COPY(struct culi_profile CULI_THE_PROFILE);

/* ---- The table ---- */

/* A row's name has the last 100 bytes of the file's name, and the first 60 of the kernel's. */
CULI_COLD struct culi_row culi_empty_row(const struct culi_site *site) {
    struct culi_row row = {site->line, "", 0, 0, 0};
    size_t used = 0;
    if (site->file) {
        const size_t size = strlen(site->file);
        const char *file = size > 100 ? site->file + size - 100 : site->file;
        while (culi_continues_character(*file))
            file++;
        used = (size_t)snprintf(row.name, sizeof row.name, "%s:%zu: ", file, site->line);
    }
    snprintf(row.name + used, sizeof row.name - used, "%.*s", culi_clip(site->name, strlen(site->name), 60),
             site->name);
    return row;
}

/* Finds or adds a site's row, and gives its index. Returns 0 if there is no memory. */
CULI_COLD int culi_find_row(struct culi_profile *profile, const struct culi_site *site, size_t *index) {
    const struct culi_row row = culi_empty_row(site);
    for (*index = 0; *index < profile->row_count; ++*index)
        if (profile->rows[*index].line == row.line && strcmp(profile->rows[*index].name, row.name) == 0)
            return 1;
    struct culi_row *rows = (struct culi_row *)realloc(profile->rows, (profile->row_count + 1) * sizeof row);
    if (!rows)
        return 0;
    profile->rows = rows;
    rows[profile->row_count++] = row;
    return 1;
}

/* Returns a row's total time. Launches that were not timed count as the mean of the rest. */
CULI_COLD double culi_total_time(const struct culi_row *row) {
    return row->timed ? row->milliseconds / (double)row->timed * (double)row->count : 0;
}

CULI_COLD int culi_longer_first(const void *a, const void *b) {
    const double a_total = culi_total_time((const struct culi_row *)a);
    const double b_total = culi_total_time((const struct culi_row *)b);
    return (a_total < b_total) - (a_total > b_total);
}

CULI_COLD void culi_print_row(const struct culi_row *row) {
    const double total = culi_total_time(row);
    fprintf(stderr, "%12.3f %10llu %12.1f  %s", total, row->count, total * 1e3 / (double)row->count,
            row->name);
    if (row->timed < row->count)
        fprintf(stderr, " (%llu of them timed)", row->timed);
    fputc('\n', stderr);
}

/* ---- The queue ---- */

CULI_COLD void culi_destroy_events(struct culi_timer *timer) {
    if (timer->start)
        (void)cudaEventDestroy(timer->start);
    if (timer->stop)
        (void)cudaEventDestroy(timer->stop);
    timer->start = NULL;
    timer->stop = NULL;
}

/* Reads the timers that have stopped, oldest first. If it `waits`, that is all of them. */
CULI_COLD void culi_read_timers(struct culi_profile *profile, int waits) {
    for (; profile->oldest != profile->next; profile->oldest++) {
        struct culi_timer *timer = &profile->timers[profile->oldest % CULI_TIMERS];
        float milliseconds = 0;
        if (culi_is_gone(profile->driver, timer->context))
            continue;
        const cudaError_t status = waits ? cudaEventSynchronize(timer->stop) : cudaEventQuery(timer->stop);
        if (status == cudaErrorNotReady)
            return;
        if (status == cudaSuccess &&
            cudaEventElapsedTime(&milliseconds, timer->start, timer->stop) == cudaSuccess) {
            profile->rows[timer->row].timed++;
            profile->rows[timer->row].milliseconds += (double)milliseconds;
        }
        culi_destroy_events(timer);
    }
}

CULI_COLD void culi_print_profile(void) {
    struct culi_profile *profile = &CULI_THE_PROFILE;
    culi_lock(&profile->mutex);
    CULI_RELAXED(culi_read_timers(profile, 1));
    fprintf(stderr, "profile: CUDA: time on the device\n    total ms      count      mean us  where\n");
    if (profile->rows) {
        qsort(profile->rows, profile->row_count, sizeof *profile->rows, culi_longer_first);
        for (size_t i = 0; i < profile->row_count; i++)
            culi_print_row(&profile->rows[i]);
    }
    culi_unlock(&profile->mutex);
}

/* Returns whether the profile is ready. Its exit handler is set after a call of cudart, and so runs before
 * cudart's own. */
CULI_COLD int culi_open_profile(struct culi_profile *profile) {
    culi_lock(&profile->mutex);
    if (!profile->timers && culi_get_driver(&profile->driver) == cudaSuccess) {
        profile->timers = (struct culi_timer *)calloc(CULI_TIMERS, sizeof *profile->timers);
        if (profile->timers)
            (void)atexit(culi_print_profile);
    }
    const int is_ready = profile->timers != NULL;
    culi_unlock(&profile->mutex);
    return is_ready;
}

CULI_COLD void culi_record_start(struct culi_timer *timer, cudaStream_t stream) {
    timer->is_counted = culi_open_profile(&CULI_THE_PROFILE);
    if (!timer->is_counted || cudaEventCreate(&timer->start) != cudaSuccess)
        return;
    timer->context = culi_current_context(CULI_THE_PROFILE.driver);
    if (cudaEventCreate(&timer->stop) != cudaSuccess || cudaEventRecord(timer->start, stream) != cudaSuccess)
        culi_destroy_events(timer);
}

CULI_COLD void culi_record_stop(struct culi_timer *timer, cudaStream_t stream, const struct culi_site *site,
                                cudaError_t status) {
    struct culi_profile *profile = &CULI_THE_PROFILE;
    const int is_timed = timer->stop && cudaEventRecord(timer->stop, stream) == cudaSuccess;
    culi_lock(&profile->mutex);
    CULI_RELAXED(culi_read_timers(profile, 0));
    const int has_row = status == cudaSuccess && culi_find_row(profile, site, &timer->row);
    if (has_row)
        profile->rows[timer->row].count++;
    if (has_row && is_timed && profile->next - profile->oldest < CULI_TIMERS)
        profile->timers[profile->next++ % CULI_TIMERS] = *timer;
    else
        culi_destroy_events(timer);
    culi_unlock(&profile->mutex);
}

/* ---- Timing a launch ---- */

CULI_COLD void culi_start_timer(struct culi_timer *timer, cudaStream_t stream) {
    memset(timer, 0, sizeof *timer);
    CULI_QUIETLY(culi_record_start(timer, stream));
}

/* `status` is the launch's. A timer that is not counted is ignored. */
CULI_COLD void culi_stop_timer(struct culi_timer *timer, cudaStream_t stream, const struct culi_site *site,
                               cudaError_t status) {
    if (timer->is_counted)
        CULI_QUIETLY(culi_record_stop(timer, stream, site, status));
}
