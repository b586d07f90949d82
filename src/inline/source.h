/* Writes the source of a loop's kernel. */
#pragma once
#include "inline/captures.h"
#include "module/companion.h"

#include <pthread.h>

enum { CULI_MAX_CAPTURES = 32, CULI_MAX_RANK = 3 };

/* A list of these ends with a size of 0. */
struct culi_capture {
    const char *type; /* "#" for device code; NULL for a pair, whose type is in the list's text */
    size_t size, pointee_size;
};

/* A site's kernel for one architecture, or why there is none. It lasts as long as the process. */
struct culi_build {
    struct culi_build *next;
    int capability;
    cuda_launch_module *module;
    struct culi_text labels, failure;
    struct culi_export kernel;
    struct culi_parameter parameters[CULI_MAX_RANK + CULI_MAX_CAPTURES];
};

/* One loop in the user's source, in static storage. */
struct culi_loop {
    struct culi_site site;
    const char *texts[3]; /* of the indices, the captures and the body */
    const struct culi_capture *captures;
    size_t rank; /* the number of extents, which come first among the parameters; 0 for CUDA_DO_ALL */
    /* The lock is held while compiling. The builds are read without it, and only ever added to. */
    pthread_mutex_t lock;
    struct culi_build *builds, *for_any_device;
};
#define CULI_NOT_BUILT PTHREAD_MUTEX_INITIALIZER, NULL, NULL

/* A host file's __shared__ is defined as nothing. A body that came through a macro of the user's has been
 * expanded, and would compile without it and be wrong. So it leaves a mark, which is turned back below. */
#ifndef __CUDACC__
#undef __shared__
#define __shared__ __attribute__((__unused__, )) /* NOLINT(bugprone-reserved-identifier) */
#endif

CULI_COLD CULI_PRINTF(2, 3) void culi_write(struct culi_text *text, const char *format, ...) {
    va_list values;
    va_start(values, format);
    const size_t length = (size_t)vsnprintf(NULL, 0, format, values);
    va_end(values);
    char *end = culi_extend(text, length);
    va_start(values, format);
    if (end)
        vsnprintf(end, length + 1, format, values);
    va_end(values);
}

/* Where the token at `at` ends, as far as splitting statements needs. A raw string takes the rest. */
CULI_COLD const char *culi_token_end(const char *at) {
    const char first = *at++;
    if (first == '"' || first == '\'') {
        while (*at && *at != first)
            at += *at == '\\' && at[1] ? 2 : 1;
        return at + (*at != '\0');
    }
    while (culi_is_name(first) && (culi_is_name(*at) || (*at == '\'' && first >= '0' && first <= '9')))
        at++;
    return at[-1] == 'R' && *at == '"' ? at + strlen(at) : at;
}

CULI_COLD void culi_write_place(struct culi_text *source, const struct culi_code *code) {
    culi_write(source, "\n#line %d \"", code->line);
    for (const unsigned char *at = (const unsigned char *)code->file; *at; at++)
        culi_write(source, *at < ' ' || *at == '"' || *at == '\\' ? "\\%03o" : "%c", *at);
    culi_write(source, "\"\n");
}

/* The preprocessor has made the code one line. Giving each statement its own, all with the macro's number,
 * lets the compiler quote just the one that is wrong. */
CULI_COLD void culi_write_code(struct culi_text *source, const struct culi_code *code) {
    static const char mark[] = CULI_TEXT(__shared__);
    int depth = 0;
    culi_write_place(source, code);
    for (const char *at = code->text, *end; *at; at = end) {
        const int shared = strncmp(at, mark, sizeof mark - 1) == 0;
        if ((strncmp(at, "long double", 11) == 0 || strncmp(at, "double long", 11) == 0) &&
            !culi_is_name(at[11])) /* NVRTC would read the host's bytes as a double */
            culi_write(source, "\n#line %d\n#error a GPU has no long double\n", code->line);
        end = shared ? at + sizeof mark - 1 : culi_token_end(at);
        culi_write(source, "%.*s", shared ? INT_MAX : (int)(end - at), shared ? "__shared__" : at);
        depth += (*at == '(') - (*at == ')');
        if (!depth && strchr(";{}", *at))
            culi_write(source, "\n#line %d\n", code->line);
    }
}

/* What comes before `code`. Of <math.h>'s overloads it takes only those that are named, since all of them add
 * a tenth to the time of compiling. And a C file may have names that C++ reserves. */
CULI_COLD void culi_write_prelude(struct culi_text *source, const char *code) {
    culi_write(source,
               "#include <float.h>\n#include <limits.h>\n%s%s#define restrict __restrict__\n"
               "template <class T> using culi_type = T;\n",
               CULI_STDINT_H, CULI_MATH_H);
    for (const char *at = CULI_MATH_OVERLOADS, *end; (end = strchr(at, ')')) != NULL; at = end + 1) {
        const char *open = strchr(at, '(');
        char name[16] = "";
        memcpy(name, open + 1, strcspn(open + 1, ",)"));
        if (strstr(code, name))
            culi_write(source, "%.*s\n", (int)(end + 1 - at), at);
    }
    /* In a namespace, the user's `max` hides CUDA's rather than clashing with it. */
    culi_write(source, "namespace culi_user {\n");
#ifndef __cplusplus
    culi_write(source, "#define _Bool bool\n#define _Static_assert static_assert\n"
                       "#define _Alignas alignas\n#define _Alignof alignof\n#define register\n");
    static const char *const reserved[] = {
        "new",     "delete",  "class",    "this",     "template", "private",  "public", "protected",
        "virtual", "friend",  "operator", "using",    "try",      "catch",    "throw",  "typename",
        "export",  "mutable", "concept",  "requires", "explicit", "namespace"};
    for (size_t i = 0; i < sizeof reserved / sizeof *reserved; i++)
        culi_write(source, "#define %s %s_\n", reserved[i], reserved[i]);
#endif
}

/* The parts of a kernel that each capture adds to. */
struct culi_parts {
    struct culi_text checks, body_parameters, kernel_parameters, arguments;
};

/* `item` is the capture's text, "name" or "(type, name)". */
CULI_COLD void culi_add_capture(struct culi_parts *parts, struct culi_build *build,
                                const struct culi_capture *capture, const char *item, const char *end) {
    const char *type = capture->type ? capture->type : item + 1;
    const char *type_end = culi_item_end(type, 1), *name = capture->type ? item : type_end + 1;
    while (end > name && !culi_is_name(end[-1]))
        end--;
    name += strspn(name, " ");
    const int type_length = (int)(type_end - type), name_length = (int)(end - name);
    /* A name cannot simply follow a type such as `T (*)[4]`. */
    const int wrapped = memchr(type, '(', (size_t)type_length) != NULL;
    const char *open = wrapped ? "culi_type<" : "", *close = wrapped ? ">" : "";
    const size_t index = build->kernel.signature.count++;
    build->parameters[index].size = capture->size;
    build->parameters[index].kind = culi_spelled_kind(type, type_end);

    culi_write(&build->labels, ",%.*s", name_length, name);
    culi_write(&parts->body_parameters, ", %s%.*s%s %.*s", open, type_length, type, close, name_length, name);
    culi_write(&parts->kernel_parameters, ", %s%.*s%s culi_%zu", open, type_length, type, close, index);
    culi_write(&parts->arguments, ", culi_%zu", index);
    culi_write(&parts->checks, "static_assert(sizeof(%.*s) == %zu", name_length, name, capture->size);
    if (capture->pointee_size > 1)
        culi_write(&parts->checks, " && sizeof(*%.*s) == %zu", name_length, name, capture->pointee_size);
    culi_write(&parts->checks, ", \"the host and the device give the type of %.*s different sizes\"); ",
               name_length, name);
}

/* The kernel finds its indices and calls the body. A grid has limits, so for elements it strides. */
CULI_COLD void culi_write_kernel(struct culi_text *source, const struct culi_loop *loop,
                                 const struct culi_parts *parts) {
    const struct culi_text *parameters = &parts->kernel_parameters;
    culi_write(source, "\nextern \"C\" __global__ void %s_at_line_%zu(%s) {\n", loop->site.name,
               loop->site.line, parameters->bytes + (parameters->length > 0));
    for (size_t axis = loop->rank; axis-- > 0;) {
        const char x = "xyz"[axis];
        culi_write(source,
                   "#pragma unroll 1\nfor (int64_t %c = int64_t(blockIdx.%c) * blockDim.%c + threadIdx.%c; "
                   "%c < culi_%zu; %c += int64_t(gridDim.%c) * blockDim.%c)\n",
                   x, x, x, x, x, axis, x, x, x);
    }
    if (!loop->rank) /* reading four more indices would cost a short kernel 2.5%; the asm keeps the branch */
        culi_write(source, "int b = blockIdx.x, t = threadIdx.x;\n"
                           "if ((gridDim.y | gridDim.z | blockDim.y | blockDim.z) > 1) {\n"
                           "asm volatile(\"\");\n"
                           "b += gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);\n"
                           "t += blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);\n}\n");
    static const char *const indices[] = {"b, t", "x", "x, y", "x, y, z"};
    culi_write(source, "culi_body(%s%s);\n}\n}\n", indices[loop->rank], parts->arguments.bytes);
}

/* Writes all that follows the prelude, and gives `build` its parameters and their labels. The captured device
 * code lies before `code`. The body is a function, so that each element has its own copies, and inside that a
 * loop, so that `continue` ends it. */
CULI_COLD void culi_write_source(struct culi_text *source, const struct culi_loop *loop, void *const *code,
                                 struct culi_build *build) {
    const struct culi_code body = {loop->texts[2], loop->site.file, (int)loop->site.line};
    struct culi_parts parts;
    struct culi_text *const each[] = {&parts.checks, &parts.body_parameters, &parts.kernel_parameters,
                                      &parts.arguments};
    memset(&parts, 0, sizeof parts);
    for (size_t i = 0; i < 4; i++)
        culi_extend(each[i], 0);
    culi_write(&build->labels, ",");
    for (const char *name = loop->texts[0]; *name && *name != ')'; name += strcspn(name, ",)")) {
        name += 1 + strspn(name + 1, " ");
        const int length = (int)strcspn(name, " ,)");
        culi_write(&parts.body_parameters, ", %s %.*s", loop->rank ? "int64_t" : "int", length, name);
        if (loop->rank)
            culi_write(&build->labels, ",extent of %.*s", length, name);
    }
    for (size_t axis = 0; axis < loop->rank; axis++) {
        culi_write(&parts.kernel_parameters, ", int64_t culi_%zu", axis);
        build->parameters[axis].size = sizeof(int64_t);
        build->parameters[axis].kind = CULI_SIGNED;
    }
    build->kernel.signature.count = loop->rank;

    const char *at = loop->texts[1] + 1;
    for (const struct culi_capture *capture = loop->captures; capture->size; capture++) {
        const char *item = at + strspn(at, ", ");
        at = culi_item_end(item, 0);
        if (capture->type && *capture->type == '#')
            culi_write_code(source, (const struct culi_code *)*--code);
        else
            culi_add_capture(&parts, build, capture, item, at);
    }
    for (size_t i = 0; i < 4; i++)
        source->failed |= each[i]->failed | build->labels.failed;
    if (loop->rank) /* a thread may have no element, or several */
        culi_write(source, "\n#define __syncthreads() static_assert(0, \"a barrier needs CUDA_DO_ALL\")"
                           "\n#undef __shared__"
                           "\n#define __shared__ static_assert(0, \"shared memory needs CUDA_DO_ALL\");");
    if (!source->failed) {
        culi_write_place(source, &body);
        culi_write(source, "static __device__ __forceinline__ void culi_body(%s) {",
                   parts.body_parameters.bytes + 2);
        culi_write(source, "\n#line %d\n%s do {", body.line, parts.checks.bytes);
        culi_write_code(source, &body);
        culi_write(source, ";} while (0); }\n#line %d", body.line);
        culi_write_kernel(source, loop, &parts);
    }
    for (size_t i = 0; i < 4; i++)
        free(each[i]->bytes);
}
