/* Writes a loop's source. The body is a function, so that it sees nothing else, and inside that a loop, so
 * that `continue` ends it. The kernel finds its indices and calls it. */
#pragma once
#include "inline/text.h"

CULI_COLD int culi_has(const struct culi_loop *loop, const char *forms) {
    const struct culi_captured *each = loop->captures;
    while (each->form && !strchr(forms, each->form))
        each++;
    return each->form != 0;
}

/* Writes `pattern` for each capture of those forms, without the comma that would start a list. In it, $n is
 * the name, $t the type, $o a reduction's sign, $* a reduced pointer's star, and $r any pointer's `restrict`;
 * $i is the index of the parameter, $s its size, $p that of what it points to, and $c a constant. */
CULI_COLD void culi_write_each(struct culi_buffer *source, const struct culi_loop *loop, const char *forms,
                               const char *pattern) {
    static const char keys[] = "nto*rispc";
    size_t i = 0;
    for (const struct culi_captured *each = loop->captures; each->form; i += each->size != 0, each++) {
        const char sign[] = {each->sign, '\0'},
                   *at = strchr(forms, each->form) && !source->failed ? pattern : "";
        const char *texts[] = {each->name, *each->text ? each->text : each->spelling, sign,
                               each->form == 'p' ? "*" : "", each->pointee_size ? "restrict" : ""};
        const unsigned long long numbers[] = {i, each->size, each->pointee_size, each->constant};
        for (at += *at == ',' && source->bytes[source->length - 1] == '('; *at; at += 1 + (*at == '$')) {
            const ptrdiff_t key = *at == '$' ? strchr(keys, at[1]) - keys : -1;
            if (key < 0)
                culi_append(source, at, 1);
            else if (key < 5)
                culi_write(source, "%s", texts[key]);
            else
                culi_write(source, "%llu", numbers[key - 5]);
        }
    }
}

/* In CUDA_FOR_ALL a thread may have no element, or several. A helper's barrier is refused if it is called. */
CULI_COLD void culi_write_body(struct culi_buffer *source, const struct culi_loop *loop) {
    const struct culi_code body = {loop->body, loop->site.file, (int)loop->site.line, CULI_UNPACKED};
    if (loop->rank)
        culi_write(source, "extern \"C\" void a_barrier_needs_CUDA_DO_ALL();\n"
                           "#define __syncthreads a_barrier_needs_CUDA_DO_ALL");
    culi_write_place(source, &body);
    culi_write_each(source, loop, "c", "constexpr auto $n = ($t)$cu;\n");
    for (const struct culi_captured *each = loop->captures; each->form; each++)
        if (each->form == 'm')
            culi_write_macro(source, each->name, each->text);
    for (const struct culi_captured *each = loop->captures; each->form; each++)
        if (each->form == 'd')
            culi_write_code(source, each->code);
    if (loop->rank)
        culi_write(source,
                   "#define CULI_REFUSE(what) static_assert(0, what \" needs CUDA_DO_ALL\");\n"
                   "#undef __syncthreads\n#define __syncthreads() CULI_REFUSE(\"a barrier\")\n"
                   "#undef __shared__\n#define __shared__ CULI_REFUSE(\"shared memory\")\n"
                   "#undef __nocommon__\n#define __nocommon__ aligned([] { __shared__ return 8; }())");
    culi_write_place(source, &body);
    culi_write(source, "static __device__ __forceinline__ void culi_body(");
    culi_write_each(source, loop, "et", loop->rank ? ", int64_t $n" : ", int $n");
    culi_write_each(source, loop, "v", ", const culi_type<$t> $n");
    culi_write_each(source, loop, "n", ", $t &$n");
    culi_write_each(source, loop, "p", ", const culi_reduced_pointer<$t> $n");
    culi_write(source, ") {");
    culi_write_place(source, &body);
    culi_write_each(source, loop, "v",
                    "static_assert(sizeof($n) == $s && culi_points_to<decltype($n), $p>, "
                    "\"the host and the device give the type of $n different sizes\");");
    culi_write(source, "do {");
    culi_write_code(source, &body);
    culi_write(source, ";} while (0); }\n");
}

/* Loads through `restrict` may move above a wait, so an unrolled kernel has none, and starts as usual. */
CULI_COLD void culi_write_kernel(struct culi_buffer *source, const struct culi_loop *loop, int unrolled) {
    culi_write(source, "extern \"C\" __global__ void %s_at_line_%zu(", loop->site.name, loop->site.line);
    culi_write_each(source, loop, "evnp",
                    unrolled ? ", culi_type<$t> $r culi_$i" : ", culi_type<$t> $*culi_$i");
    culi_write(source, "%s) {\n%s", culi_has(loop, "n") ? ", uint64_t *culi_out" : "",
               loop->rank && !unrolled ? "culi_wait_for_inputs(culi_0);\n" : "");
    culi_write_each(source, loop, "n",
                    "culi_reduction<$i, '$o', $t> culi_r$i{culi_$i, ($t *)(culi_out + $i)};\n");
    culi_write_each(source, loop, "p", "culi_reduction<$i, '$o', $t> culi_r$i{*culi_$i, culi_$i};\n");
    culi_write(source, "%s([&](auto... culi_i) { culi_body(culi_i...",
               !loop->rank            ? "culi_each_thread"
               : unrolled             ? "culi_each_run"
               : culi_has(loop, "np") ? "culi_reduce"
                                      : "culi_each_element");
    culi_write_each(source, loop, "v", ", culi_$i");
    culi_write_each(source, loop, "n", ", culi_r$i.more");
    culi_write_each(source, loop, "p", ", {culi_r$i.more}");
    culi_write(source, "); }, culi_extents<%zu>{", loop->rank);
    culi_write_each(source, loop, "e", "culi_$i, ");
    culi_write(source, "}");
    culi_write_each(source, loop, "np", ", culi_r$i");
    culi_write(source, ");\n}\n}\n#ifdef CULI_STOP\n#error\n#endif\n");
}

CULI_COLD void culi_write_source(struct culi_buffer *source, const struct culi_loop *loop,
                                 enum culi_variant variant) {
    const char *const prelude = __extension__ "" /* quote inline/prelude.cuh */;
    const char *const reducer = __extension__ "" /* quote inline/reduce.cuh */;
    culi_write(source, "#include <float.h>\n#include <limits.h>\n#include <math.h>\n%s%s%s", CULI_STDINT_H,
               prelude, culi_has(loop, "np") ? reducer : "");
    culi_write_dialect(source, loop->is_c);
    culi_write_body(source, loop);
    culi_write_kernel(source, loop, variant == CULI_UNROLLED);
}
