/* Judges whether holding launches pays, from what it has saved and cost so far.
 *
 * A hold saves the host the time of its launches, less the time of handing them over. It also starts them
 * later than plain code would. That delay costs nothing as long as the program does not have to wait for the
 * GPU. When it does wait, the loss is at most the length of that wait, and at most the delay.
 *
 * So the savings are added up until the next wait, and are then settled against it. The result goes to a
 * small credit. If the credit runs out, the batch is plain for a pause. Each pause is longer than the one
 * before, up to 64 times what was lost, so that a program which never gains loses under 2% to the trials. */
#pragma once
#include "batch/clock.h"

enum {
    CULI_TRIAL_CREDIT = 50 * CULI_MICROSECOND, /* what a trial may lose */
    CULI_MOST_CREDIT = 300 * CULI_MICROSECOND, /* so that old gains do not pay for long losses */
    CULI_FIRST_PAUSE_FACTOR = 8,
    CULI_MOST_PAUSE_FACTOR = 64,
    CULI_LEAST_LAUNCH_TIME = CULI_MICROSECOND,
    CULI_USUAL_LAUNCH_TIME = 3 * CULI_MICROSECOND
};

struct culi_payoff {
    culi_time launch_time; /* of a plain launch, on the host */
    culi_time saved;       /* since the last settling; negative if the hand-overs took longer than launches */
    culi_time delay;       /* the longest hold since then */
    culi_time credit;      /* what holding may still lose before the next pause */
    culi_time paused_until;
    culi_time pause_factor; /* the next pause is this many times what was lost */
    int gpu_keeps_up;       /* since the last pause, the GPU has been seen to finish a launch promptly */
};

CULI_FUNCTION void culi_init_payoff(struct culi_payoff *payoff) {
    payoff->launch_time = CULI_USUAL_LAUNCH_TIME;
    payoff->credit = CULI_TRIAL_CREDIT;
    payoff->pause_factor = CULI_FIRST_PAUSE_FACTOR;
}

/* Recording a launch in a stream capture costs the host about a quarter of making it. */
CULI_FUNCTION culi_time culi_saved_by_capturing(const struct culi_payoff *payoff) {
    return payoff->launch_time * 3 / 4;
}

/* Moves the estimate one small stride towards a plain launch's time. It so comes to rest at the median, and
 * the odd launch that loads a module does not throw it off. */
CULI_FUNCTION void culi_note_launch_time(struct culi_payoff *payoff, culi_time time) {
    const culi_time stride = payoff->launch_time / 32;
    if (time > payoff->launch_time)
        payoff->launch_time += stride;
    else if (payoff->launch_time > CULI_LEAST_LAUNCH_TIME)
        payoff->launch_time -= stride;
}

/* Begins a pause, whose length is a multiple of what was `lost`. Launches are plain until it is over. */
CULI_FUNCTION void culi_pause_holding(struct culi_payoff *payoff, culi_time lost) {
    payoff->paused_until = culi_now() + lost * payoff->pause_factor;
    if (payoff->pause_factor < CULI_MOST_PAUSE_FACTOR)
        payoff->pause_factor *= 2;
    payoff->credit = CULI_TRIAL_CREDIT;
    payoff->gpu_keeps_up = 0;
}

/* Settles the savings so far against a wait for the GPU. */
CULI_FUNCTION void culi_settle(struct culi_payoff *payoff, culi_time waited) {
    /* If the host was only waiting for the GPU, the time that it saved went into this wait. So the loss may
     * be as large as the savings and the delay together. */
    const culi_time most_loss = payoff->delay + (payoff->saved > 0 ? payoff->saved : 0);
    const culi_time loss = waited < most_loss ? waited : most_loss;
    payoff->credit += payoff->saved - loss;
    payoff->saved = 0;
    payoff->delay = 0;
    if (payoff->credit < 0) {
        culi_pause_holding(payoff, CULI_TRIAL_CREDIT - payoff->credit);
    } else if (payoff->credit >= CULI_MOST_CREDIT) {
        payoff->credit = CULI_MOST_CREDIT;
        payoff->pause_factor = CULI_FIRST_PAUSE_FACTOR;
    }
}

/* Takes the figures of one hold. A loss on the host needs no wait to be a loss, so it is settled at once. */
CULI_FUNCTION void culi_note_hold(struct culi_payoff *payoff, culi_time saved, culi_time delay) {
    payoff->saved += saved;
    if (delay > payoff->delay)
        payoff->delay = delay;
    if (payoff->saved < 0) {
        const culi_time longest_delay = payoff->delay; /* which the next real wait must still pay for */
        culi_settle(payoff, 0);
        payoff->delay = longest_delay;
    }
}
