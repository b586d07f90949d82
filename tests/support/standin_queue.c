/* The stand-in's queue of work that has been launched and has not run, and its clock.
 *
 * Each piece of work lists the tickets of those that it must follow. Nothing runs until something waits. The
 * wait then runs any piece that is ready, chosen at random, until the one that it waits for has run. */
#include "standin_internal.h"

#include <stdatomic.h>

struct piece {
    struct standin_work work;
    cudaStream_t stream;
    standin_ticket ticket;
    size_t count;           /* of `after` */
    standin_ticket after[]; /* the work that it must follow */
};

/* As on a GPU, a launch waits if the queue is full. */
enum { MOST_PIECES = 512 };

static struct piece *queued[MOST_PIECES];
static size_t queued_count;
static unsigned char *is_queued; /* by ticket */
static size_t capacity;          /* of is_queued */
static size_t tickets;           /* how many have been given out */
static _Atomic long long now;
static long long idle_from; /* the time at which the last kernel ends */

long long standin_time(void) { return now; }
void standin_pass_time(long long nanoseconds) { now += nanoseconds; }
int standin_is_busy(void) { return now < idle_from; }

void standin_wait_until_idle(void) {
    if (standin_is_busy())
        now = idle_from;
}

static void perform(const struct standin_work *work, cudaStream_t stream) {
    if (work->kind == STANDIN_KERNEL)
        standin_run(&work->launch, stream);
    else if (work->kind == STANDIN_COPY)
        memmove(work->to, work->from, work->bytes);
    else if (work->kind == STANDIN_MEMSET)
        memset(work->to, work->value, work->bytes);
    else if (work->kind == STANDIN_FREE)
        (void)standin_free(work->to);
    else if (work->kind == STANDIN_CALLBACK)
        work->callback(work->to);
}

/* Returns whether all that a piece follows has run. It drops those tickets, so as not to look at
 * them again. */
static int is_ready(struct piece *piece) {
    while (piece->count > 0 && !is_queued[piece->after[piece->count - 1]])
        piece->count--;
    return piece->count == 0;
}

static void run_one(void) {
    size_t ready[MOST_PIECES], ready_count = 0;
    for (size_t i = 0; i < queued_count; i++)
        if (is_ready(queued[i]))
            ready[ready_count++] = i;
    if (ready_count == 0)
        abort();
    standin.order_seed = standin.order_seed * 6364136223846793005u + 1442695040888963407u;
    const size_t chosen = ready[(standin.order_seed >> 33) % ready_count];
    struct piece *piece = queued[chosen];
    queued[chosen] = queued[--queued_count];
    perform(&piece->work, piece->stream);
    is_queued[piece->ticket] = 0;
    standin_release(&piece->work.launch);
    free(piece);
}

standin_ticket standin_queue(const struct standin_work *work, cudaStream_t stream,
                             const standin_ticket *after, size_t count) {
    if (work->kind == STANDIN_KERNEL)
        idle_from = (standin_is_busy() ? idle_from : now) + standin_kernel(work->launch.handle)->duration;
    if (!standin.order_seed) {
        perform(work, stream);
        return 0;
    }
    if (queued_count == MOST_PIECES)
        run_one();
    if (++tickets >= capacity) {
        capacity = 2 * tickets;
        is_queued = standin_must(realloc(is_queued, capacity));
        is_queued[0] = 0;
    }
    struct piece *piece = standin_must(malloc(sizeof *piece + count * sizeof *after));
    piece->work = *work;
    standin_copy(&piece->work.launch, &work->launch);
    piece->stream = stream;
    piece->ticket = tickets;
    piece->count = count;
    memcpy(piece->after, after, count * sizeof *after);
    is_queued[tickets] = 1;
    queued[queued_count++] = piece;
    return tickets;
}

standin_ticket standin_join(const standin_ticket *after, size_t count) {
    static const struct standin_work nothing = {.kind = STANDIN_NOTHING};
    return standin_queue(&nothing, NULL, after, count);
}

void standin_finish(standin_ticket ticket) {
    while (ticket && is_queued[ticket])
        run_one();
}

void standin_finish_all(void) {
    while (queued_count > 0)
        run_one();
}
