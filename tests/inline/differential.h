/* What the cases that differential.py writes have in common with differential.c, which runs them. */
#ifndef DIFFERENTIAL_H
#define DIFFERENTIAL_H

#include "memory.h"

enum { INPUTS = 1021, MOST_ELEMENTS = 700000, MOST_REDUCTIONS = 4, BINS = 37 };

struct inputs {
    int whole[INPUTS];    /* from -1000 to 1000 */
    float tame[INPUTS];   /* from 0.25 to 8 */
    float masked[INPUTS]; /* a few values, of which many are infinite */
    float wild[INPUTS];   /* the same, and NaNs */
};

/* A reduction uses one of these arrays, by its type. */
struct reduced {
    long *integers, *places;
    float *floats;
    double *doubles;
};

struct outputs {
    long *integers; /* one for each element */
    double *reals;  /* likewise */
    struct reduced reduced[MOST_REDUCTIONS];
};

/* A case has the same loop twice: in plain C, and as a CUDA_FOR_ALL. It sets the earlier values of its
 * reductions itself. */
struct differential_case {
    int rank;
    void (*run)(bool plainly, const int64_t *extents, const struct inputs *, const struct outputs *);
};

extern const struct differential_case differential_cases[];
extern const int differential_count;

#endif
