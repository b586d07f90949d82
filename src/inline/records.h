/* The records of the GPU build: a loop, its captures and its builds.
 *
 * The macro leaves a struct culi_loop in static storage, with an array of struct culi_captured that ends with
 * a CULI_END_OF_CAPTURES. Those never change. The captures' values are not in them: each launch brings an
 * array of addresses, with one for each entry. The loop's list of builds grows as launches need new
 * variants. */
#pragma once
#include "inline/captures.h"
#include "module/bind.h"
#include "module/compile.h"

/* A loop's kernel takes up to 3 extents and 32 captures. With reductions, it also takes the pool and a page
 * for its results. */
enum { CULI_MAX_LOOP_PARAMETERS = 3 + CULI_MAX_CAPTURES + 2 };

enum { CULI_NO_AXIS = -1 };

/* The order matters, since culi_is_parameter takes each kind from CULI_VARIABLE on for a parameter. */
enum culi_capture_kind {
    CULI_END_OF_CAPTURES,

    /* These go into the kernel's source. */
    CULI_DEVICE_CODE,
    CULI_MACRO,
    CULI_CONSTANT,

    /* These are parameters of the kernel. */
    CULI_VARIABLE,
    CULI_REDUCED_NUMBER,  /* CUDA_REDUCE of a variable on the host; the parameter is its earlier value */
    CULI_REDUCED_POINTER, /* CUDA_REDUCE through a pointer */
    CULI_REDUCED_EACH,
    CULI_REDUCED_ARRAY,
    CULI_BIN_COUNT /* follows its CULI_REDUCED_ARRAY; the parameter is a struct culi_bins */
};

/* This describes a capture. A CUDA_REDUCE_AT has two, of which the second has the operation CULI_PLACE. */
struct culi_captured {
    enum culi_capture_kind kind;
    enum culi_operation operation;
    const char *name;             /* with any parameters, for a macro */
    const char *text;             /* the type of a pair, triple or constant; a macro's expansion; or "" */
    const char *spelling;         /* the device's name for the type, or for a reduced number's; or "" */
    size_t size;                  /* of that type */
    size_t pointee_size;          /* of what a variable points to; 0 if it is no pointer */
    bool is_restrict;             /* whether a variable is declared so */
    const struct culi_code *code; /* of CULI_DEVICE_CODE */
    uint64_t constant;            /* the value of a CULI_CONSTANT, or the axis of a CULI_REDUCED_EACH */
};

/* This says where a CUDA_REDUCE_ARRAY keeps a block's bins. reductions.cuh has the same struct. */
struct culi_bins {
    int64_t count;
    unsigned offset; /* in bytes of shared memory */
    unsigned copies; /* of each bin; 0 if the bins do not fit into shared memory */
};

/* This is what the user's file has settled about the meaning of a body. */
struct culi_dialect {
    bool is_c;
    bool has_tgmath; /* <tgmath.h> gives C the overloads that C++ has */
    bool char_is_signed;
    int packing;        /* as in struct culi_code */
    const char *ndebug; /* what NDEBUG expands to, which is itself if it is not defined */
};

/* This is one way to unroll a loop. elements.cuh shows how a thread walks its elements by these numbers. */
struct culi_variant {
    int inner_axis;       /* the axis along which a thread's loop is unrolled */
    int runs;             /* that a thread takes in one turn of that loop */
    int run_length;       /* the adjacent elements in a run */
    bool grid_covers;     /* along the other axes, the grid has a thread for each index */
    bool is_aligned;      /* the kernel assumes that every captured pointer is a multiple of 16 */
    bool uses_restrict;   /* the kernel's pointers are declared restrict */
    bool bins_are_shared; /* the bins of each CUDA_REDUCE_ARRAY fit into shared memory */
};

/* This is a loop's compiled kernel, for one variant and one compute capability. */
struct culi_build {
    const struct culi_build *next;
    struct culi_variant variant;
    int capability;

    /* All devices have that capability, so a launch need not ask for the current one. */
    bool suits_every_device;

    cuda_launch_module *module;
    struct culi_export kernel;
    struct culi_parameter parameters[CULI_MAX_LOOP_PARAMETERS]; /* of the kernel's signature */
    struct culi_buffer labels;                                  /* of those parameters, for messages */
};

/* A loop has one of these, which starts as zeros. The list can be read without the lock. */
struct culi_builds {
    culi_mutex lock;                /* is held while one is compiled and added */
    const struct culi_build *first; /* atomic */
};

/* The macro leaves one of these in static storage. */
struct culi_loop {
    struct culi_site site;
    const char *body;
    const char *indices[3]; /* their names; NULL after the last */
    int rank;               /* the number of extents, which is 0 for CUDA_DO_ALL */
    const struct culi_captured *captures;
    const char *const *flags; /* the file's CUDA_LAUNCH_INLINE_FLAGS, and then NULL */
    struct culi_dialect dialect;
    struct culi_builds *builds;
};

/* ---- Questions about captures ---- */

CULI_FUNCTION bool culi_is_parameter(const struct culi_captured *capture) {
    return capture->kind >= CULI_VARIABLE;
}

CULI_FUNCTION bool culi_is_reduced_through_pointer(const struct culi_captured *capture) {
    return capture->kind == CULI_REDUCED_POINTER || capture->kind == CULI_REDUCED_EACH ||
           capture->kind == CULI_REDUCED_ARRAY;
}

CULI_FUNCTION bool culi_is_pointer(const struct culi_captured *capture) {
    return capture->pointee_size || culi_is_reduced_through_pointer(capture);
}

/* A place is no reduction of its own, but belongs to the capture before it. */
CULI_FUNCTION bool culi_is_reduction(const struct culi_captured *capture) {
    return capture->operation != CULI_NOT_REDUCED && capture->operation != CULI_PLACE;
}

/* The list ends with an entry that has no operation, so the one after a capture can always be read. */
CULI_FUNCTION bool culi_has_place(const struct culi_captured *capture) {
    return capture[1].operation == CULI_PLACE;
}

/* Returns the loop's first capture of a kind, or NULL. */
CULI_FUNCTION const struct culi_captured *culi_find_capture(const struct culi_loop *loop,
                                                            enum culi_capture_kind kind) {
    for (const struct culi_captured *capture = loop->captures; capture->kind; capture++)
        if (capture->kind == kind)
            return capture;
    return NULL;
}

CULI_FUNCTION bool culi_has_reductions(const struct culi_loop *loop) {
    for (const struct culi_captured *capture = loop->captures; capture->kind; capture++)
        if (culi_is_reduction(capture))
            return true;
    return false;
}

/* Tells whether the loop has a CUDA_REDUCE or a CUDA_REDUCE_AT, which make one result of the whole grid. */
CULI_FUNCTION bool culi_reduces_whole(const struct culi_loop *loop) {
    return culi_find_capture(loop, CULI_REDUCED_NUMBER) || culi_find_capture(loop, CULI_REDUCED_POINTER);
}

CULI_FUNCTION int culi_kept_axis(const struct culi_loop *loop) {
    const struct culi_captured *each = culi_find_capture(loop, CULI_REDUCED_EACH);
    return each ? (int)each->constant : (int)CULI_NO_AXIS;
}

/* Reads a captured pointer from the address that the macro has given for it. */
CULI_FUNCTION const char *culi_pointer_at(const void *address) {
    const char *pointer = NULL;
    memcpy((void *)&pointer, address, sizeof pointer);
    return pointer;
}
