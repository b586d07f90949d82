/* Finds every loop of this binary, and compiles it ahead of its first launch.
 *
 * Each loop enlists itself, whether or not it is ever reached. In C, it leaves its address in a section of
 * its own, whose two ends the linker names. C++ cannot do that in a template or an inline function, so there
 * a constructor links the loop into a list as the program starts. */
#pragma once
#include "inline/launch.h"

/* ---- Enlisting a loop ---- */

/* NOLINTBEGIN(bugprone-reserved-identifier) */
extern const struct culi_loop *__start_culi_loops[] __attribute__((__weak__, __visibility__("hidden")));
extern const struct culi_loop *__stop_culi_loops[] __attribute__((__weak__, __visibility__("hidden")));
/* NOLINTEND(bugprone-reserved-identifier) */

struct culi_loop_link {
    const struct culi_loop *loop;
    const struct culi_loop_link *next;
};

#define CULI_LOOP_LINKS CULI_VERSIONED(loop_links)
CULI_ONE_COPY(const struct culi_loop_link *CULI_LOOP_LINKS);

#ifdef __cplusplus
template <class Site> __attribute__((__constructor__)) static void culi_enlist() {
    static const culi_loop_link link = {Site::culi_its_loop(), CULI_LOOP_LINKS};
    CULI_LOOP_LINKS = &link;
}
#define CULI_ENLIST(loop)                                                  \
    struct culi_here {                                                     \
        static const culi_loop *culi_its_loop() noexcept { return &loop; } \
    };                                                                     \
    (void)&culi_enlist<culi_here>;                                         \
    CULI_KEEP_STATICS
#else
#define CULI_ENLIST(loop)                                                         \
    static const struct culi_loop *culi_enlisted                                  \
        __attribute__((__section__("culi_loops"), __used__ CULI_RETAIN)) = &loop; \
    CULI_KEEP_STATICS
#endif

/* Clang 22 leaves out the static variables of a branch that is never taken, unless the branch has a label.
 * The test is inline_unreached. */
#define CULI_KEEP_STATICS    \
    __extension__({          \
        __label__ culi_kept; \
        goto culi_kept;      \
    culi_kept:;              \
    });

/* Without this attribute, the linker's --gc-sections may drop the address. */
#if (defined(__clang__) && __clang_major__ >= 13) || (defined(__GNUC__) && __GNUC__ >= 11)
#define CULI_RETAIN , __retain__
#else
#define CULI_RETAIN
#endif

/* ---- Preparing them ---- */

CULI_DECLARED cudaError_t cuda_launch_inline_prepare(void);

#if CULI_DEFINES_ENTRIES

/* This is what is wrong with the loops so far. */
struct culi_findings {
    size_t count;                   /* of the loops that do not compile */
    char locations[CULI_TEXT_SIZE]; /* the file and line of each */
    char messages[CULI_TEXT_SIZE];  /* the message of each */
};

/* A build that exists already may not be loaded on this device yet, until the driver is asked about it. */
CULI_COLD cudaError_t culi_load_variant(const struct culi_loop *loop, struct culi_occasion occasion) {
    const struct culi_variant variant = culi_choose_variant(loop, occasion);
    const struct culi_build *build = NULL;
    struct cudaFuncAttributes attributes;
    void *pool = NULL;
    CULI_PASS(culi_get_build(loop, &variant, &build));
    CULI_PASS(culi_report(loop->site, cudaFuncGetAttributes(&attributes, build->kernel.handle)));
    const bool may_need_pool = culi_reduces_whole(loop) || culi_kept_axis(loop) != CULI_NO_AXIS;
    return may_need_pool ? culi_get_pool(loop->site, build->capability, &pool) : cudaSuccess;
}

/* Goes through every occasion: each axis, with each combination of the three flags. Most occasions choose a
 * variant that is built already. */
CULI_COLD cudaError_t culi_load_variants(const struct culi_loop *loop) {
    for (int axis = 0; axis < 3; axis++) {
        for (unsigned bits = 0; bits < 8; bits++) {
            const struct culi_occasion occasion = {(bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0, axis};
            CULI_PASS(culi_load_variant(loop, occasion));
        }
    }
    return cudaSuccess;
}

/* All variants have the same body, so without a device one is enough to find its mistakes. */
CULI_COLD cudaError_t culi_check_loop(const struct culi_loop *loop) {
    const struct culi_occasion occasion = {false, false, true, 0};
    const struct culi_variant variant = culi_choose_variant(loop, occasion);
    return culi_compile_loop(loop, &variant, NULL);
}

/* A loop that does not compile goes into the findings. Any other failure is returned. */
CULI_COLD cudaError_t culi_prepare_loop(const struct culi_loop *loop, struct culi_findings *findings) {
    int device = 0;
    const cudaError_t status =
        cudaGetDevice(&device) == cudaSuccess ? culi_load_variants(loop) : culi_check_loop(loop);
    if (status != cudaErrorInvalidSource)
        return status;
    findings->count++;
    culi_say(findings->locations, "\n    %s:%zu", loop->site.file, loop->site.line);
    culi_say(findings->messages, "\n%s", culi_message());
    return cudaSuccess;
}

/* Tells whether to prepare a link's loop. Each file that uses an inline function links that function's loops
 * again, so only a loop's last link counts. And `if constexpr` may leave a loop's record as zeros. */
CULI_COLD bool culi_should_prepare(const struct culi_loop_link *link) {
    for (const struct culi_loop_link *later = link->next; later; later = later->next)
        if (later->loop == link->loop)
            return false;
    return link->loop->site.file != NULL;
}

/* The locations come first in the message, so that long logs cannot push them out. */
CULI_DEFINED CULI_UNOPTIMISED cudaError_t cuda_launch_inline_prepare(void) {
    struct culi_findings findings = {0, "", ""};
    for (const struct culi_loop **at = __start_culi_loops; (uintptr_t)at < (uintptr_t)__stop_culi_loops; at++)
        CULI_PASS(culi_prepare_loop(*at, &findings));
    for (const struct culi_loop_link *link = CULI_LOOP_LINKS; link; link = link->next)
        if (culi_should_prepare(link))
            CULI_PASS(culi_prepare_loop(link->loop, &findings));
    if (!findings.count)
        return cudaSuccess;
    return culi_fail(culi_at(NULL, 0, "cuda_launch_inline_prepare"), cudaErrorInvalidSource,
                     "%zu %s not compile:%s%s", findings.count, findings.count > 1 ? "loops do" : "loop does",
                     findings.locations, findings.messages);
}

#endif
