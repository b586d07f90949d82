/* Finds every loop of this executable or shared library, and compiles it ahead of its first launch. */
#pragma once
#include "inline/launch.h"

/* C lists its loops in a section, whose ends the linker names. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
extern struct culi_loop *__start_culi_loops[] __attribute__((weak, visibility("hidden")));
extern struct culi_loop *__stop_culi_loops[] __attribute__((weak, visibility("hidden")));
/* NOLINTEND(bugprone-reserved-identifier) */

/* In a template or an inline function, C++ cannot. It links its loops together as the program starts. */
struct culi_link {
    struct culi_loop *loop;
    const struct culi_link *next;
};
CULI_ONE_COPY(const struct culi_link *culi_links);

#ifdef __cplusplus
template <class Site> __attribute__((constructor)) static void culi_enlist() {
    static const culi_link link = {Site::loop(), culi_links};
    culi_links = &link;
}
#define CULI_ENLIST(record)                                   \
    struct culi_here {                                        \
        static culi_loop *loop() noexcept { return &record; } \
    };                                                        \
    (void)&culi_enlist<culi_here>;                            \
    CULI_KEEP_STATICS
#else
#define CULI_ENLIST(record)                                                                           \
    static struct culi_loop *culi_enlisted __attribute__((section("culi_loops"), used CULI_RETAIN)) = \
        &record;                                                                                      \
    CULI_KEEP_STATICS
#endif

/* Without a label, Clang leaves out the statics of a branch that is never taken. */
#define CULI_KEEP_STATICS    \
    __extension__({          \
        __label__ culi_kept; \
        goto culi_kept;      \
    culi_kept:;              \
    });
#if (defined(__clang__) && __clang_major__ >= 13) || (defined(__GNUC__) && __GNUC__ >= 11)
#define CULI_RETAIN , retain /* or --gc-sections may drop it */
#else
#define CULI_RETAIN
#endif

/* What is wrong with the loops so far. */
struct culi_findings {
    size_t bad;
    char places[CULI_TEXT_SIZE], messages[CULI_TEXT_SIZE];
};

/* The driver may put off loading a kernel until it is asked about it. */
CULI_COLD cudaError_t culi_load_loop(struct culi_loop *loop, enum culi_variant variant) {
    const struct culi_build *build = NULL;
    struct cudaFuncAttributes attributes;
    CULI_PASS(culi_get_build(loop, variant, &build));
    return culi_report(loop->site, cudaFuncGetAttributes(&attributes, build->kernel.handle));
}

/* Fails only for what is not the loop's own fault. */
CULI_COLD cudaError_t culi_prepare_loop(struct culi_loop *loop, struct culi_findings *findings) {
    int device = 0;
    const int has_gpu = cudaGetDevice(&device) == cudaSuccess;
    cudaError_t status =
        has_gpu ? culi_load_loop(loop, CULI_PLAIN) : culi_compile_loop(loop, CULI_PLAIN, NULL);
    if (status == cudaSuccess && has_gpu && culi_can_unroll(loop))
        status = culi_load_loop(loop, CULI_UNROLLED);
    if (status != cudaErrorInvalidSource)
        return status;
    findings->bad++;
    culi_say(findings->places, "\n    %s:%zu", loop->site.file, loop->site.line);
    culi_say(findings->messages, "\n%s", culi_message());
    return cudaSuccess;
}

/* Each file that uses an inline function links its loops. */
CULI_COLD int culi_is_linked_again(const struct culi_link *link) {
    const struct culi_link *later = link->next;
    while (later && later->loop != link->loop)
        later = later->next;
    return later != NULL;
}

CULI_DECLARED cudaError_t cuda_launch_inline_prepare(void);

#if CULI_DEFINES_ENTRIES

/* The places come first, so that long messages cannot push them out. */
CULI_DEFINED CULI_UNOPTIMISED cudaError_t cuda_launch_inline_prepare(void) {
    struct culi_findings findings = {0, "", ""};
    for (struct culi_loop **at = __start_culi_loops; (uintptr_t)at < (uintptr_t)__stop_culi_loops; at++)
        CULI_PASS(culi_prepare_loop(*at, &findings));
    for (const struct culi_link *link = culi_links; link; link = link->next)
        if (link->loop->site.file && !culi_is_linked_again(link)) /* `if constexpr` may leave a loop empty */
            CULI_PASS(culi_prepare_loop(link->loop, &findings));
    if (!findings.bad)
        return cudaSuccess;
    return culi_fail(culi_at(NULL, 0, "cuda_launch_inline_prepare"), cudaErrorInvalidSource,
                     "%zu %s not compile:%s%s", findings.bad, findings.bad > 1 ? "loops do" : "loop does",
                     findings.places, findings.messages);
}

#endif
