/* Writes a loop's source. For a sum of x[i], it ends:
 *
 *     void culi_body(int64_t i, culi_type<float *> const x, float &sum) { do { sum += x[i]; } while (0); }
 *     __global__ void CUDA_FOR_ALL_at_line_5(int64_t culi_0, float *culi_1, float culi_2, uint64_t *culi_out)
 * { culi_reduction<2, '+', float> culi_r2{culi_2, (float *)(culi_out + 2)};
 *         ...
 *         culi_each_element<0, 1>([&](auto... culi_i) { ... culi_body(culi_i..., culi_1, {culi_r2.more}); ...
 * }, culi_0);
 *     }
 *
 * The body is a function, so that it sees nothing else, and inside that a loop, so that `continue` ends it.
 */
#pragma once
#include "inline/text.h"

/* The pieces of the source that captures add to. Each item of a list follows a ", ". */
enum {
    CULI_DEFINITIONS, /* macros and constants */
    CULI_CODE,
    CULI_NAMES, /* the body's parameters */
    CULI_CHECKS,
    CULI_KERNEL_PARAMETERS,
    CULI_EXTENTS,
    CULI_ARGUMENTS, /* of the call of the body */
    CULI_REDUCTIONS,
    CULI_REDUCTION_NAMES,
    CULI_PIECES
};

/* Adds a parameter to the kernel's signature, and returns its index. */
CULI_COLD size_t culi_add_parameter(struct culi_build *build, size_t size, unsigned type) {
    const struct culi_parameter parameter = {(unsigned)size, type};
    build->parameters[build->kernel.signature.count] = parameter;
    return build->kernel.signature.count++;
}

/* Enough for a message to show the value. */
CULI_COLD size_t culi_add_captured(struct culi_build *build, const struct culi_captured *capture) {
    const char first = *capture->spelling;
    culi_write(&build->labels, ",%s", capture->name);
    return culi_add_parameter(build, capture->size,
                              capture->pointee_size          ? CULI_POINTER
                              : !first || first == '_'       ? 0
                              : first == 'f' || first == 'd' ? CULI_FLOATING
                              : first == 's'                 ? CULI_SIGNED
                                                             : CULI_UNSIGNED);
}

/* A name cannot simply follow a type such as `T (*)[4]`, hence culi_type. */
CULI_COLD void culi_add_variable(struct culi_buffer *to, struct culi_build *build,
                                 const struct culi_captured *capture) {
    const char *name = capture->name, *type = *capture->text ? capture->text : capture->spelling;
    const size_t i = culi_add_captured(build, capture);
    culi_write(&to[CULI_KERNEL_PARAMETERS], ", culi_type<%s> %sculi_%zu", type,
               build->variant == CULI_UNROLLED && capture->pointee_size ? "restrict " : "", i);
    culi_write(&to[CULI_ARGUMENTS], ", culi_%zu", i);
    culi_write(&to[CULI_NAMES], ", const culi_type<%s> %s", type, name);
    culi_write(&to[CULI_CHECKS], "static_assert(sizeof(%s) == %zu", name, capture->size);
    if (capture->pointee_size > 1)
        culi_write(&to[CULI_CHECKS], " && sizeof(*%s) == %zu", name, capture->pointee_size);
    culi_write(&to[CULI_CHECKS], ", \"the host and the device give the type of %s different sizes\");", name);
}

CULI_COLD void culi_add_reduction(struct culi_buffer *to, struct culi_build *build,
                                  const struct culi_captured *capture) {
    const char *type = capture->spelling, *star = capture->pointee_size ? "*" : "";
    const size_t i = culi_add_captured(build, capture);
    culi_write(&to[CULI_KERNEL_PARAMETERS], ", %s %sculi_%zu", type, star, i);
    culi_write(&to[CULI_ARGUMENTS], ", {culi_r%zu.more}", i);
    culi_write(&to[CULI_NAMES], *star ? ", const culi_reduced_pointer<%s> %s" : ", %s &%s", type,
               capture->name);
    culi_write(&to[CULI_REDUCTION_NAMES], ", culi_r%zu", i);
    culi_write(&to[CULI_REDUCTIONS],
               "culi_reduction<%zu, '%c', %s> culi_r%zu{%sculi_%zu, (%s *)(culi_%s%zu)};\n", i, capture->form,
               type, i, star, i, type, *star ? "" : "out + ", i);
    build->results |= (uint64_t)!*star << i;
    build->reduces = 1;
}

CULI_COLD void culi_add_captures(struct culi_buffer *to, struct culi_build *build,
                                 const struct culi_captured *each) {
    for (; each->form; each++)
        if (each->form == 'd')
            culi_write_code(&to[CULI_CODE], each->code);
        else if (each->form == 'm')
            culi_write_macro(&to[CULI_DEFINITIONS], each->name, each->text);
        else if (each->form == 'c')
            culi_write(&to[CULI_DEFINITIONS], "constexpr auto %s = (%s)%lluu;\n", each->name, each->spelling,
                       each->constant);
        else if (each->form == 'v')
            culi_add_variable(to, build, each);
        else
            culi_add_reduction(to, build, each);
    if (build->results) {
        culi_add_parameter(build, sizeof(uint64_t *), CULI_POINTER);
        culi_write(&build->labels, ",results");
        culi_write(&to[CULI_KERNEL_PARAMETERS], ", uint64_t *culi_out");
    }
}

CULI_COLD void culi_add_indices(struct culi_buffer *to, struct culi_build *build,
                                const struct culi_loop *loop) {
    for (const char *at = loop->indices; *(at += strspn(at, "(, ")) != ')'; at = culi_token_end(at)) {
        const int length = (int)(culi_token_end(at) - at);
        culi_write(&to[CULI_NAMES], ", %s %.*s", loop->rank ? "int64_t" : "int", length, at);
        if (loop->rank) {
            const size_t i = culi_add_parameter(build, sizeof(int64_t), CULI_SIGNED);
            culi_write(&build->labels, ",extent of %.*s", length, at);
            culi_write(&to[CULI_KERNEL_PARAMETERS], ", int64_t culi_%zu", i);
            culi_write(&to[CULI_EXTENTS], ", culi_%zu", i);
        }
    }
}

/* A list without its first comma. */
CULI_COLD const char *culi_listed(struct culi_buffer list) { return list.length ? list.bytes + 2 : ""; }

/* In CUDA_FOR_ALL a thread may have no element, or several. A helper's barrier is refused if it is called. */
CULI_COLD void culi_write_body(struct culi_buffer *source, const struct culi_buffer *from,
                               const struct culi_loop *loop) {
    const int line = (int)loop->site.line;
    culi_write_dialect(source, loop->is_c);
    if (loop->rank)
        culi_write(source, "extern \"C\" void a_barrier_needs_CUDA_DO_ALL();\n"
                           "#define __syncthreads a_barrier_needs_CUDA_DO_ALL");
    culi_write_place(source, loop->site.file, line);
    culi_write(source, "%s%s", from[CULI_DEFINITIONS].bytes, from[CULI_CODE].bytes);
    if (loop->rank)
        culi_write(
            source,
            "#undef __syncthreads\n#define __syncthreads() static_assert(0, \"a barrier needs "
            "CUDA_DO_ALL\")\n"
            "#undef __shared__\n#define __shared__ static_assert(0, \"shared memory needs CUDA_DO_ALL\");\n"
            "#undef __nocommon__\n#define __nocommon__ aligned([] { __shared__ return 8; }())");
    culi_write_place(source, loop->site.file, line);
    culi_write(source, "static __device__ __forceinline__ void culi_body(%s) {\n#line %d\n",
               culi_listed(from[CULI_NAMES]), line);
    culi_write_statements(source, from[CULI_CHECKS].bytes, line);
    culi_write(source, "do {\n#line %d\n", line);
    culi_write_statements(source, loop->body, line);
    culi_write(source, ";} while (0); }\n#line %d\n", line);
}

/* Loads through `restrict` may move above a wait, so an unrolled kernel has none, and starts as usual. */
CULI_COLD void culi_write_kernel(struct culi_buffer *source, const struct culi_buffer *from,
                                 const struct culi_loop *loop, const struct culi_build *build) {
    const char *reductions = culi_listed(from[CULI_REDUCTION_NAMES]);
    culi_write(source, "extern \"C\" __global__ void %s_at_line_%zu(%s) {\n", loop->site.name,
               loop->site.line, culi_listed(from[CULI_KERNEL_PARAMETERS]));
    if (loop->rank && build->variant == CULI_PLAIN)
        culi_write(source, "culi_wait_for_inputs(culi_0);\n");
    if (build->reduces)
        culi_write(source, "%sconst auto culi_key = culi_claim_room(%s);\n", from[CULI_REDUCTIONS].bytes,
                   reductions);
    if (loop->rank)
        culi_write(source, "culi_each_element<%d, %d>", build->variant == CULI_UNROLLED, build->reduces);
    culi_write(source, "%s([&](auto... culi_i) { culi_body(culi_i...%s);",
               loop->rank ? "" : "culi_each_thread", from[CULI_ARGUMENTS].bytes);
    if (build->reduces)
        culi_write(source, "culi_add(%s);", reductions);
    culi_write(source, "}%s);\n", from[CULI_EXTENTS].bytes);
    if (build->reduces)
        culi_write(source, "culi_finish(culi_key, %s);\n", reductions);
    culi_write(source, "}\n}\n");
}

/* Also gives `build` its parameters and their labels. */
CULI_COLD void culi_write_source(struct culi_buffer *source, const struct culi_loop *loop,
                                 struct culi_build *build) {
    const char *const prelude = __extension__ "" /* quote inline/prelude.cuh */;
    const char *const reducer = __extension__ "" /* quote inline/reduce.cuh */;
    struct culi_buffer pieces[CULI_PIECES];
    memset(pieces, 0, sizeof pieces);
    culi_write(&build->labels, ",");
    culi_add_indices(pieces, build, loop);
    culi_add_captures(pieces, build, loop->captures);
    culi_write(source, "#include <float.h>\n#include <limits.h>\n#include <math.h>\n%s%s%s", CULI_STDINT_H,
               prelude, build->reduces ? reducer : "");
    for (int i = 0; i < CULI_PIECES; i++)
        source->failed |= !culi_extend(&pieces[i], 0) || build->labels.failed;
    if (!source->failed) {
        culi_write_body(source, pieces, loop);
        culi_write_kernel(source, pieces, loop, build);
    }
    for (int i = 0; i < CULI_PIECES; i++)
        free(pieces[i].bytes);
}
