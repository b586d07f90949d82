/* Writes a loop's kernel. */
#pragma once
#include "inline/source.h"

/* The pieces of the source that captures add to. */
struct culi_pieces {
    const struct culi_loop *loop;
    struct culi_build *build;
    struct culi_text macros, code, checks, names, parameters, call, totals, total_names;
};

/* Adds a parameter to the kernel, and returns its index. */
CULI_COLD size_t culi_add_parameter(struct culi_pieces *to, const char *type, size_t size,
                                    const char *label) {
    const size_t index = to->build->kernel.signature.count++;
    to->build->parameters[index].size = size;
    to->build->parameters[index].kind = culi_spelled_kind(type, type + strlen(type));
    culi_write(&to->build->labels, ",%s", label);
    culi_write(&to->parameters, "%s%s culi_%zu", index ? ", " : "", type, index);
    return index;
}

/* The type's plain spelling is there for the prelude to see: a pair may call a __half anything. */
CULI_COLD void culi_add_variable(struct culi_pieces *to, const struct culi_capture *capture) {
    const char *name = capture->name;
    char type[CULI_TEXT_SIZE] = ""; /* a name cannot simply follow one such as `T (*)[4]` */
    culi_say(type, strchr(capture->text, '(') ? "culi_type<%s>" : "%s", capture->text);
    culi_write(&to->call, ", culi_%zu", culi_add_parameter(to, type, capture->size, name));
    culi_write(&to->names, ", %s %s", type, name);
    culi_write(&to->checks, "/* %s */ static_assert(sizeof(%s) == %zu", capture->spelling, name,
               capture->size);
    if (capture->pointee_size > 1)
        culi_write(&to->checks, " && sizeof(*%s) == %zu", name, capture->pointee_size);
    culi_write(&to->checks, ", \"the host and the device give the type of %s different sizes\"); ", name);
    if (culi_is_debugging() && *capture->spelling && !strchr(capture->spelling, '*'))
        culi_warn_if_lost(to->loop, name);
}

CULI_COLD void culi_add_reduction(struct culi_pieces *to, const struct culi_capture *capture) {
    const char *type = capture->spelling;
    const size_t i = culi_add_parameter(to, type, capture->size, capture->name);
    const int length = (int)strcspn(type, "*"), is_pointer = type[length] != '\0';
    culi_write(&to->call, ", culi_total_%zu.element()", i);
    culi_write(&to->names, ", %s %s %s", type, is_pointer ? "const" : "&", capture->name);
    culi_write(&to->total_names, ", culi_total_%zu", i);
    culi_write(&to->totals, "culi_tally<%zu, '%c', %.*s> culi_total_%zu", i, capture->form, length, type, i);
    if (is_pointer && culi_is_indexed(to->loop->texts[2], capture->name))
        culi_write(&to->macros, "#error " CULI_ONE_NUMBER "\n", capture->name);
    if (is_pointer)
        culi_write(&to->totals, "{culi_%zu, culi_%zu};\n", i, i);
    else
        culi_write(&to->totals, "{&culi_%zu, (%s *)(culi_results + %zu)};\n", i, type, i);
    to->build->results |= (uint64_t)!is_pointer << i;
    to->build->reduces = 1;
}

CULI_COLD void culi_add_macro(struct culi_pieces *to, const char *name, const char *text) {
    if (strcmp(name, text) == 0)
        culi_write(&to->macros,
                   "#error %s is no macro without parameters: capture a variable by its name, "
                   "and make a macro with parameters a function in a CUDA_DEVICE_ONLY_CODE\n",
                   name);
    culi_write(&to->macros, "#undef %s\n#define %s %s\n", name, name, text);
}

/* Names and types are read from the list's text, where, as in the body, no macro has replaced them; unless a
 * macro stands for several captures, or for none. */
CULI_COLD void culi_add_captures(struct culi_pieces *to) {
    const struct culi_capture *each = to->loop->captures;
    const char *at = to->loop->texts[1];
    char item[CULI_TEXT_SIZE], type[CULI_TEXT_SIZE];
    for (at = culi_next_item(item, at); *item && each->form; each++)
        at = culi_next_item(item, at);
    at = *item || each->form ? "" : to->loop->texts[1];
    for (each = to->loop->captures; each->form; each++) {
        struct culi_capture capture = *each;
        at = culi_next_item(item, at);
        if (capture.form == 'b' && *item) {
            capture.name = item;
        } else if (capture.form == 'p' && *item == '(') {
            culi_next_item(item, culi_next_item(type, item));
            capture.name = item;
            capture.text = type;
        }
        if (capture.code)
            culi_write_code(&to->code, capture.code);
        else if (capture.form == 'm')
            culi_add_macro(to, capture.name, capture.text);
        else if (strchr("+<>", capture.form))
            culi_add_reduction(to, &capture);
        else
            culi_add_variable(to, &capture);
    }
    culi_write(&to->call, ");\n");
    if (to->build->results)
        culi_write(&to->macros, "#define culi_results culi_%zu\n",
                   culi_add_parameter(to, "uint64_t *", sizeof(uint64_t *), "results"));
}

CULI_COLD void culi_add_indices(struct culi_pieces *to) {
    static const char *const indices[] = {"b, t", "x", "x, culi_opaque(y)", "x, culi_opaque(y), z"};
    const size_t rank = to->loop->rank;
    char label[CULI_TEXT_SIZE + 10] = "extent of ", *name = label + 10;
    culi_write(&to->call, "culi_body(%s", indices[rank]);
    culi_write(&to->build->labels, ",");
    for (const char *at = culi_next_item(name, to->loop->texts[0]); *name; at = culi_next_item(name, at)) {
        culi_write(&to->names, ", %s %s", rank ? "int64_t" : "int", name);
        if (rank)
            culi_add_parameter(to, "int64_t", sizeof(int64_t), label);
    }
    if (rank > 1)
        culi_add_parameter(to, "int64_t", sizeof(int64_t), "rows of a block");
}

/* clang-format off */
/* Reading four more indices would cost a short kernel 2.5%; the asm keeps the branch. */
#define CULI_BLOCK_AND_THREAD \
    "int b = blockIdx.x, t = threadIdx.x;\n" \
    "if ((gridDim.y | gridDim.z | blockDim.y | blockDim.z) > 1) {\n" \
    "    asm volatile(\"\");\n" \
    "    b += gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);\n" \
    "    t += blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);\n" \
    "}\n"

/* Without this asm, the compiler keeps each of the body's addresses in registers, and fewer threads fit. */
#define CULI_STRIDES \
    "#define culi_opaque(a) [](int64_t v) { asm volatile(\"\" : \"+l\"(v)); return v; }(a)\n" \
    "#define culi_first(a) int64_t(blockIdx.a) * blockDim.a + threadIdx.a\n" \
    "#define culi_stride(a) int64_t(gridDim.a) * blockDim.a\n" \
    "#define culi_for(a, end) _Pragma(\"unroll 1\") for (int64_t a = culi_first(a); a < end; a += culi_stride(a))\n"

/* In CUDA_FOR_ALL a thread may have no element, or several. A helper's barrier is refused if it is called. */
#define CULI_BEFORE_HELPERS \
    "extern \"C\" void a_barrier_needs_CUDA_DO_ALL();\n#define __syncthreads a_barrier_needs_CUDA_DO_ALL\n"
#define CULI_BEFORE_ELEMENT \
    "\n#undef __syncthreads\n#define __syncthreads() static_assert(0, \"a barrier needs CUDA_DO_ALL\")" \
    "\n#undef __shared__\n#define __shared__ static_assert(0, \"shared memory needs CUDA_DO_ALL\");"
/* clang-format on */

/* A grid has limits, so it strides in x and z. In y each block has a run of rows. The innermost loop of a
 * reduction does four elements a turn, so that their loads overlap. */
CULI_COLD void culi_write_loops(struct culi_text *source, size_t rank, int reduces, const char *call) {
    const char a = rank > 1 ? 'y' : 'x';
    culi_write(source, CULI_STRIDES "%s", rank == 3 ? "culi_for(z, culi_2) " : "");
    if (rank > 1)
        culi_write(source,
                   "culi_for(x, culi_0) { int64_t y = blockIdx.y * culi_%zu, culi_bound = y + culi_%zu;\n"
                   "int64_t culi_step = blockDim.y;\n"
                   "y += threadIdx.y, culi_bound = culi_bound < culi_1 ? culi_bound : culi_1;\n",
                   rank, rank);
    else
        culi_write(source, "{ int64_t x = culi_first(x), culi_bound = culi_0, culi_step = culi_stride(x);\n");
    if (reduces)
        culi_write(source,
                   "#pragma unroll 1\nwhile (%c + 3 * culi_step < culi_bound)\n"
                   "#pragma unroll\nfor (int culi_k = 0; culi_k < 4; culi_k++, %c += culi_step) %s",
                   a, a, call);
    culi_write(source, "#pragma unroll 1\nfor (; %c < culi_bound; %c += culi_step) %s}\n", a, a, call);
}

/* The body is a function, so that each element has its own copies, and inside that a loop, so that `continue`
 * ends it. The kernel finds its indices and calls it. */
CULI_COLD void culi_write_kernel(struct culi_text *source, const struct culi_pieces *from) {
    const struct culi_loop *loop = from->loop;
    const struct culi_code body = {loop->texts[2], loop->site.file, (int)loop->site.line};
    const int reduces = from->build->reduces;
    culi_write_place(source, &body);
    culi_write(source, "%s%s%s%s", loop->rank ? CULI_BEFORE_HELPERS : "", from->macros.bytes,
               from->code.bytes, loop->rank ? CULI_BEFORE_ELEMENT : "");
    culi_write_place(source, &body);
    culi_write(source, "static __device__ __forceinline__ void culi_body(%s) {", from->names.bytes + 2);
    culi_write(source, "\n#line %d\n%s do {", body.line, from->checks.bytes);
    culi_write_code(source, &body);
    culi_write(source, ";} while (0); }\n#line %d\n", body.line);
    culi_write(source, "extern \"C\" __global__ void %s_at_line_%d(%s) {\n", loop->site.name, body.line,
               from->parameters.bytes);
    if (reduces)
        culi_write(source, "%sauto culi_key = culi_claim(%s);\n", from->totals.bytes,
                   from->total_names.bytes + 2);
    if (loop->rank)
        culi_write_loops(source, loop->rank, reduces, from->call.bytes);
    else
        culi_write(source, CULI_BLOCK_AND_THREAD "%s", from->call.bytes);
    if (reduces)
        culi_write(source, "culi_finish(culi_key%s);\n", from->total_names.bytes);
    culi_write(source, "}\n}\n");
}

/* Writes all that follows the prelude, and gives `build` its parameters and their labels. */
CULI_COLD void culi_write_source(struct culi_text *source, const struct culi_loop *loop,
                                 struct culi_build *build) {
    const struct culi_text none = {NULL, 0, 0, 0};
    struct culi_pieces all = {loop, build, none, none, none, none, none, none, none, none};
    struct culi_text *const each[] = {&all.macros,     &all.code, &all.checks, &all.names,
                                      &all.parameters, &all.call, &all.totals, &all.total_names};
    culi_add_indices(&all);
    culi_add_captures(&all);
    for (size_t i = 0; i < sizeof each / sizeof *each; i++)
        source->failed |= !culi_extend(each[i], 0) || build->labels.failed;
    if (!source->failed)
        culi_write_kernel(source, &all);
    for (size_t i = 0; i < sizeof each / sizeof *each; i++)
        free(each[i]->bytes);
}
