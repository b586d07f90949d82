/* Generated from src/ by `cmake -P cmake/Join.cmake`. Edit the parts there, not this file. */

/* cuda_launch_module.h: kernels from CUDA source, or from a PTX, cubin or fatbin image, with no nvcc.
 *
 * In one host file:  CUDA_KERNEL(saxpy, int n, float a, const float *x, float *y);
 *                    CUDA_KERNEL_SLOT(saxpy);
 *
 * To make a module:  cuda_launch_module *module;
 *                    cuda_launch_module_options options = {.file_name = "saxpy.cu"};
 *                    CUDA_REQUIRE(cuda_launch_module_compile(&module, source, &options));
 *                or  CUDA_REQUIRE(cuda_launch_module_open(&module, "saxpy.fatbin"));
 *                or  CUDA_REQUIRE(cuda_launch_module_load(&module, image, size));
 *
 * To use it:         CUDA_REQUIRE(CUDA_KERNEL_BIND(saxpy, module, "saxpy"));
 *                    CUDA_LAUNCH(saxpy, (blocks, 256), n, 2.0, x, y);
 *                    CUDA_REQUIRE(cuda_launch_module_call(module, "saxpy", config, 4, addresses, sizes));
 *                    CUDA_REQUIRE(cuda_launch_module_symbol(module, "weights", &address, &size));
 *                    CUDA_REQUIRE(cuda_launch_module_destroy(module));
 *
 * Needs cudart 12.8 or later. Only a program that calls cuda_launch_module_compile needs NVRTC. */
#ifndef CUDA_LAUNCH_MODULE_H
#define CUDA_LAUNCH_MODULE_H

#define CULI_COMPANION
#include "cuda_launch.h"

#if CUDA_LAUNCH_VERSION != 400
#error \
    "cuda_launch_module.h and cuda_launch.h are of different versions: copy all the headers from one release"
#endif
#if !CULI_HAS_GLIBC
#error "cuda_launch_module.h and cuda_launch_inline.h need Linux, and gcc or Clang for the host"
#elif CUDART_VERSION < 12080
#error "cuda_launch_module.h and cuda_launch_inline.h need CUDA 12.8 or later"
#else

#ifdef __cplusplus
extern "C++" { /* undoes an includer's extern "C" */
#endif

#ifndef CULI_COMMON_BUFFER_H
#define CULI_COMMON_BUFFER_H

/* ======== common/buffer.h: Bytes that grow, for the other headers' lists and sources.
 *
 * Once memory has run out, a buffer takes nothing more. So its user may append many times, and check only at
 * the end. */

/* One that is all zeros is empty. */
struct culi_buffer {
    char *bytes; /* a '\0' follows them */
    size_t length, capacity;
    int failed; /* memory has run out */
};

/* Makes room for `more` bytes and the '\0'. */
CULI_FUNCTION void culi_grow(struct culi_buffer *buffer, size_t more) {
    const size_t capacity = buffer->length * 2 + more + 256;
    char *bytes = more < SIZE_MAX / 4 ? (char *)realloc(buffer->bytes, capacity) : NULL;
    if (bytes) {
        buffer->bytes = bytes;
        buffer->capacity = capacity;
    } else {
        buffer->failed = 1;
    }
}

/* Adds `more` bytes for the caller to fill, and returns them; or NULL. */
CULI_FUNCTION char *culi_extend(struct culi_buffer *buffer, size_t more) {
    if (!buffer->failed && more >= buffer->capacity - buffer->length)
        culi_grow(buffer, more);
    if (buffer->failed)
        return NULL;
    char *added = buffer->bytes + buffer->length;
    buffer->length += more;
    added[more] = '\0';
    return added;
}

CULI_FUNCTION void culi_append(struct culi_buffer *buffer, const void *bytes, size_t size) {
    char *added = culi_extend(buffer, size);
    if (added && size)
        memcpy(added, bytes, size);
}

CULI_COLD CULI_PRINTF(2, 3) void culi_write(struct culi_buffer *buffer, const char *format, ...) {
    va_list values;
    va_start(values, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, values);
    va_end(values);
    char *added = culi_extend(buffer, size);
    va_start(values, format);
    if (added)
        vsnprintf(added, size + 1, format, values);
    va_end(values);
}

/* Empties a buffer, and keeps its memory for the next use. */
CULI_FUNCTION void culi_clear(struct culi_buffer *buffer) {
    if (buffer->bytes)
        buffer->bytes[0] = '\0';
    buffer->length = 0;
    buffer->failed = 0;
}

#endif /* CULI_COMMON_BUFFER_H */

#ifndef CULI_COMMON_FAILURE_H
#define CULI_COMMON_FAILURE_H

/* ======== common/failure.h: How a function of the other headers fails: it leaves a message with the calling thread, and returns the
 * status. */

/* Starts this thread's message, with a cause, and returns `status`. */
CULI_COLD CULI_PRINTF(3, 4) cudaError_t
    culi_fail(struct culi_site site, cudaError_t status, const char *cause, ...) {
    char *text = culi_heading(culi_this_thread(), status, site, "");
    va_list values;
    va_start(values, cause);
    culi_say(text, "\n  cause: ");
    culi_vsay(text, cause, values);
    va_end(values);
    return status;
}

/* Makes a message that was kept a thread's message again. */
CULI_COLD cudaError_t culi_fail_again(struct culi_thread *thread, cudaError_t status, const char *message) {
    thread->explained = status;
    snprintf(thread->message, sizeof thread->message, "%s", message);
    return status;
}

/* These two return a constant, so that the compiler sees that they never succeed. */
CULI_COLD cudaError_t culi_no_memory(struct culi_site site) {
    culi_fail(site, cudaErrorMemoryAllocation, "the host is out of memory");
    return cudaErrorMemoryAllocation;
}

CULI_COLD cudaError_t culi_refuse_null(struct culi_site site, const char *argument) {
    culi_fail(site, cudaErrorInvalidValue, "%s is NULL", argument);
    return cudaErrorInvalidValue;
}

#endif /* CULI_COMMON_FAILURE_H */

/* ======== module/api.h: The public names. */

#ifdef __has_include
#if !__has_include(<nvrtc.h>)
#define CULI_NO_NVRTC
#endif
#endif
#ifndef CULI_NO_NVRTC
#include <nvrtc.h>
#endif

/* Each function returns a status, and on failure leaves its cause in cuda_launch_last_message(). Any number
 * of threads may launch and call at once, but not while another binds the same slot, binds to the same module
 * or destroys it. */
typedef struct cuda_launch_module cuda_launch_module;

/* How to compile. Zero means default, and each list ends with NULL. */
typedef struct cuda_launch_module_options {
    const char *file_name;    /* what the compiler's log calls the source */
    const char *const *flags; /* for NVRTC, as "-DTILE=16"; without "-arch=", for the current device */
    const char *const *include_paths; /* directories */
    const char *const *instances;     /* of template kernels, as "ops::sum<float, 256>" */
} cuda_launch_module_options;

/* These make a module from source text, from an image in memory, or from an image in a file. It keeps none of
 * the arguments. On failure, `*module` is NULL. `options` may be NULL. */
#ifndef CULI_NO_NVRTC
CULI_FUNCTION cudaError_t cuda_launch_module_compile(cuda_launch_module **module, const char *source,
                                                     const cuda_launch_module_options *options);
#else
#define cuda_launch_module_compile(...) culi_compiling_needs_nvrtc_h_which_was_not_found
#endif
CULI_FUNCTION cudaError_t cuda_launch_module_load(cuda_launch_module **module, const void *image,
                                                  size_t size);
CULI_FUNCTION cudaError_t cuda_launch_module_open(cuda_launch_module **module, const char *path);

/* Unbinds the module's slots, waits for its running kernels and unloads it. NULL is no module. */
CULI_FUNCTION cudaError_t cuda_launch_module_destroy(cuda_launch_module *module);

/* CUDA_KERNEL_SLOT(name), at global scope in one host file, takes the place of a declared kernel's export. */
#define CUDA_KERNEL_SLOT(name) CULI_SLOT_OF(name)

/* CUDA_KERNEL_BIND(name, module, "kernel") checks a kernel's parameters against the declaration, and puts it
 * in the slot. A failure leaves the slot as it was. The kernel is named as in its source ("saxpy",
 * "ops::scale", one of the options' instances), or by its symbol. */
#define CUDA_KERNEL_BIND(name, module, kernel) culi_bind(CULI_KERNEL(name), #name, module, kernel)

/* Gives the address, on the current device, and the size of a __device__, __constant__ or __managed__
 * variable, which is named as a kernel is. Either of `address` and `size` may be NULL. */
CULI_FUNCTION cudaError_t cuda_launch_module_symbol(const cuda_launch_module *module, const char *name,
                                                    void **address, size_t *size);

/* Launches a kernel whose signature is known only at run time. Each of the `count` arguments is given by its
 * address and its size, which are checked against the compiled kernel. */
CULI_FUNCTION cudaError_t cuda_launch_module_call(const cuda_launch_module *module, const char *name,
                                                  cuda_launch_config config, size_t count,
                                                  void *const *addresses, const size_t *sizes);

/* ======== module/module.h: A module is a cudaLibrary_t, and what is known of its kernels. The parts follow a kernel:
 *
 *     compile.h    NVRTC makes an image of a source, which may include what includes.h offers
 *     image.h      an image that would mislead the driver is refused
 *     load.h       the driver loads it, and tells each kernel's symbol and its parameters' sizes
 *     mangled.h    the symbol tells their types, and the kernel's name in the source
 *     table.h      a name leads to a symbol, and that to a kernel
 *     bind.h       the kernel's export is copied into a slot, or launched as it is
 *
 * Invariants:
 * - Once a module is made, only its list of slots changes. So launches and calls need no lock.
 * - A slot has a handle only while it is bound, and only then is it in a module's list.
 * - The count of binds is raised whenever a slot or a handle may come to mean another kernel. */

/* One of a module's kernels. */
struct culi_entry {
    const char *symbol; /* the driver's */
    const char *name;   /* in the source, or else the symbol */
    struct culi_export kernel;
    struct culi_parameter *parameters;
    int has_types; /* its symbol spells them all out */
};

/* What a source calls a kernel or a variable. */
struct culi_name {
    const char *text, *symbol;
};

struct culi_slot {
    struct culi_export kernel;
    struct culi_slot *next, **previous;
    const char *destroyed; /* the slot's own text, which outlasts a plug-in that destroys the module */
    struct culi_parameter parameters[64]; /* as the binder declared them */
};

struct cuda_launch_module {
    cudaLibrary_t library;
    size_t entry_count, name_count;
    struct culi_entry *entries; /* sorted by symbol */
    struct culi_name *names;    /* sorted by text */
    struct culi_buffer pairs;   /* "text\0symbol\0" for each name */
    struct culi_slot *slots;
    enum cudaJitOption jit_options[2]; /* the driver may assemble PTX, and use these, long after the load */
    void *jit_values[2];
    char log[2040];
};

/* ======== module/image.h: Checks an image. The runtime takes one without its size, and reads as far as the image's own headers say,
 * so a short one has to be caught here. A kind that is not known here is the driver's to judge. */

#define CULI_ELF 0x464C457F
#define CULI_FATBIN 0xBA55ED50
enum { CULI_CUBIN_ENTRY = 2, CULI_LTO_ENTRY = 8 }; /* PTX is 1 */

/* The little-endian number at `at`, or 0 if the image ends before it does. */
CULI_COLD uint64_t culi_field(const struct culi_buffer *image, uint64_t at, size_t width) {
    uint64_t value = 0;
    if (at <= image->length && width <= image->length - at)
        memcpy(&value, image->bytes + at, width);
    return value;
}

/* The greater of `end` and `start + size`, which does not wrap. */
CULI_COLD uint64_t culi_reach(uint64_t end, uint64_t start, uint64_t size) {
    return size > UINT64_MAX - start ? UINT64_MAX : start + size > end ? start + size : end;
}

/* Where an ELF64 file's header, its two tables and its sections end. */
CULI_COLD uint64_t culi_elf_end(const struct culi_buffer *image) {
    const uint64_t table = culi_field(image, 40, 8), count = culi_field(image, 60, 2);
    uint64_t end = culi_reach(64, table, count * 64);
    end = culi_reach(end, culi_field(image, 32, 8), culi_field(image, 56, 2) * 56);
    for (uint64_t at = table; end <= image->length && at < table + count * 64; at += 64) {
        const uint64_t type = culi_field(image, at + 4, 4);
        if (type >= 1 && type <= 4) /* code, data, symbols, strings, relocations: others may hold no bytes */
            end = culi_reach(end, culi_field(image, at + 24, 8), culi_field(image, at + 32, 8));
    }
    return end;
}

/* No cubin, PTX or compressed stream ends in so many zeros, but a download that was cut short may. */
CULI_COLD int culi_ends_in_zeros(const struct culi_buffer *image, uint64_t end) {
    static const char zeros[32] = "";
    return end < sizeof zeros || memcmp(image->bytes + end - sizeof zeros, zeros, sizeof zeros) == 0;
}

/* The kinds of a fatbin's entries; or 0 unless they lead to its end. At one with no length, the runtime would
 * loop for ever. */
CULI_COLD uint64_t culi_entry_kinds(const struct culi_buffer *image) {
    const uint64_t first = culi_field(image, 6, 2), end = first + culi_field(image, 8, 8);
    uint64_t kinds = 0;
    for (uint64_t at = first, next; at < end; at = next) {
        const uint64_t kind = culi_field(image, at, 2), start = at + culi_field(image, at + 4, 4);
        next = culi_reach(0, start, culi_field(image, at + 8, 8));
        if (start == at || next > end || (kind <= CULI_CUBIN_ENTRY && culi_ends_in_zeros(image, next)))
            return 0;
        kinds |= kind;
    }
    return kinds;
}

#define CULI_UNLINKED                                                                    \
    "%s is not linked: it was built with -rdc or -dlto, or uses what it does not define" \
    "\n  fix: build it without those flags, or link it first with nvcc -dlink -fatbin"

CULI_COLD const char *culi_skip_mark(const char *text) {
    return strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? text + 3 : text;
}

CULI_COLD cudaError_t culi_check_encoding(struct culi_site site, const char *text, const char *noun) {
    if (strncmp(text, "\xFF\xFE", 2) != 0 && strncmp(text, "\xFE\xFF", 2) != 0)
        return cudaSuccess;
    return culi_fail(site, cudaErrorInvalidSource, "%s is UTF-16 text\n  fix: save it as UTF-8", noun);
}

CULI_COLD cudaError_t culi_check_image(struct culi_site site, const struct culi_buffer *image,
                                       const char *noun) {
    const cudaError_t bad = cudaErrorInvalidKernelImage;
    const uint64_t magic = culi_field(image, 0, 4);
    const int elf = magic == CULI_ELF;
    if (!image->length)
        return culi_fail(site, bad, "%s is empty", noun);
    if (magic == 0x7F4E43ED) /* LTO-IR */
        return culi_fail(site, bad, CULI_UNLINKED, noun);
    if (!elf && magic != CULI_FATBIN)
        return culi_check_encoding(site, image->bytes, noun);
    if (elf && image->length >= 64 && culi_field(image, 18, 2) != 190) /* EM_CUDA */
        return culi_fail(site, bad, "%s holds code for the host\n  fix: build it with nvcc -fatbin", noun);
    const uint64_t end =
        elf ? culi_elf_end(image) : culi_reach(16, culi_field(image, 6, 2), culi_field(image, 8, 8));
    if (end > image->length || (elf ? culi_ends_in_zeros(image, end) : !culi_entry_kinds(image)))
        return culi_fail(site, bad, "%s is a %s %s, of %zu bytes\n  fix: download or build it again", noun,
                         end > image->length ? "truncated" : "damaged", elf ? "cubin" : "fatbin",
                         image->length);
    return cudaSuccess;
}

/* ======== module/mangled.h: Reads symbols as the Itanium C++ ABI mangles them: `void ops::add(const float *, const float *)` is
 * _ZN3ops3addEPKfS1_. A type that came before is a number, as S1_ is, so each type's place is noted on the
 * way. At what a kernel for C hardly has, such as a lambda or a decltype, the reader gives up. */

#define CULI_DIGITS "0123456789"
enum { CULI_MAX_SEEN = 256, CULI_MAX_ARGUMENTS = 128 };

struct culi_reader {
    const char *at;                            /* NULL once it has given up */
    const char *seen[CULI_MAX_SEEN];           /* what S_, S0_, S1_ and so on stand for */
    const char *arguments[CULI_MAX_ARGUMENTS]; /* and T_, T0_, T1_; a kernel's one pack comes last */
    size_t seen_count, argument_count, pack, depth;
};

/* Steps over one identifier, as "3ops", and gives its text. NULL if there is none. */
CULI_COLD const char *culi_identifier(const char **at, size_t *length) {
    const char *digits = *at + (**at == 'L'), *text = digits + strspn(digits, CULI_DIGITS);
    *length = text > digits ? strtoul(digits, NULL, 10) : 0;
    *at = *length && *length <= strlen(text) ? text + *length : NULL;
    return *at ? text : NULL;
}

/* Steps over the S_ or T0_ at `*at`, and gives its index; or stays, and gives SIZE_MAX. */
CULI_COLD size_t culi_index(const char **at, char letter) {
    const char *digits = *at + 1;
    const size_t length = **at == letter ? strspn(digits, CULI_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ") : 0;
    if (**at != letter || digits[length] != '_')
        return SIZE_MAX;
    *at = digits + length + 1;
    return length ? (size_t)strtoul(digits, NULL, letter == 'S' ? 36 : 10) % INT_MAX + 1 : 0;
}

/* Steps over the first of the blank-separated `words` that comes next, if one does. */
CULI_COLD int culi_take(struct culi_reader *reader, const char *words) {
    for (const char *end = words; reader->at && *end; words = end + 1) {
        end = words + strcspn(words, " ");
        if (strncmp(reader->at, words, (size_t)(end - words)) == 0) {
            reader->at += end - words;
            return 1;
        }
    }
    return 0;
}

CULI_COLD void culi_see(struct culi_reader *reader, const char *type) {
    if (reader->seen_count < CULI_MAX_SEEN)
        reader->seen[reader->seen_count++] = type;
}

CULI_COLD void culi_skip_type(struct culi_reader *reader);

/* Steps over types, or a template's arguments, and the E that ends them. The kernel's own are kept. */
CULI_COLD void culi_skip_list(struct culi_reader *reader, int keeps) {
    while (reader->at && !culi_take(reader, "E"))
        if (keeps && reader->pack == SIZE_MAX && culi_take(reader, "J")) {
            reader->pack = reader->argument_count;
            culi_skip_list(reader, keeps);
            reader->at = reader->at && *reader->at == 'E' ? reader->at : NULL;
        } else {
            if (keeps && reader->argument_count < CULI_MAX_ARGUMENTS)
                reader->arguments[reader->argument_count++] = reader->at;
            culi_skip_type(reader);
        }
}

/* Each start of a name counts as seen, and so does the whole if it is a type's. Returns whether it ends in a
 * template's arguments. */
CULI_COLD int culi_skip_name(struct culi_reader *reader, int is_type) {
    const int nested = culi_take(reader, "N");
    int is_template = 0;
    (void)culi_take(reader, "St");
    for (int more = 1; more && reader->at;) {
        const char *part = reader->at;
        size_t length;
        const int is_old = culi_take(reader, "Sa Sb Ss") || culi_index(&reader->at, 'S') != SIZE_MAX;
        is_template = !is_old && culi_take(reader, "I");
        if (is_template)
            culi_skip_list(reader, !reader->depth);
        else if (!is_old && culi_index(&reader->at, 'T') == SIZE_MAX)
            while (culi_identifier(&reader->at, &length) && culi_take(reader, "B")) /* an ABI tag */
                continue;
        more = nested ? !culi_take(reader, "E") : reader->at && *reader->at == 'I';
        if (!is_old && (more || is_type))
            culi_see(reader, nested && *part != 'T' ? "N" : part);
    }
    return is_template;
}

/* Steps over operators and their operands, such as N + 1 or is_real<T>::value, and the `end`. */
CULI_COLD void culi_skip_expression(struct culi_reader *reader, const char *end) {
    for (size_t length; reader->at && !culi_take(reader, end);)
        if (*reader->at == 'L' || culi_take(reader, "st"))
            culi_skip_type(reader);
        else if (culi_take(reader, "I"))
            culi_skip_list(reader, 0);
        else if (culi_take(reader, "sr"))
            culi_skip_expression(reader, "E");
        else if (culi_index(&reader->at, 'T') == SIZE_MAX &&
                 !culi_take(reader, "aa ad an dv eq ge gt le ls lt mi ml ne ng nt oo or pl qu rm rs"))
            (void)culi_identifier(&reader->at, &length);
}

/* Or any other argument of a template. */
CULI_COLD void culi_skip_type(struct culi_reader *reader) {
    const char *start = reader->at;
    if (!start || ++reader->depth > 100) {
        reader->at = NULL;
    } else if (culi_take(reader, "F KF")) {
        culi_skip_list(reader, 0);
        culi_see(reader, start);
    } else if (culi_take(reader, "P R O Dp rVK rV rK VK r V K M A")) {
        if (*start == 'M')
            culi_skip_type(reader);
        else if (*start == 'A' && !strchr("Tadmpls", *reader->at))
            reader->at = strchr(start, '_') ? strchr(start, '_') + 1 : NULL;
        else if (*start == 'A')
            culi_skip_expression(reader, "_");
        culi_skip_type(reader);
        culi_see(reader, start);
    } else if (culi_take(reader, "L_Z")) {
        (void)culi_skip_name(reader, 0);
        culi_skip_list(reader, 0);
    } else if (culi_take(reader, "L")) {
        culi_skip_type(reader);
        reader->at = reader->at && strchr(reader->at, 'E') ? strchr(reader->at, 'E') + 1 : NULL;
    } else if (culi_take(reader, "X")) {
        culi_skip_expression(reader, "E");
    } else if (culi_take(reader, "J")) {
        culi_skip_list(reader, 0);
    } else if (!culi_take(reader, "a b c d e f g h i j l m n o s t v w x y z Di Dn Ds Du")) {
        (void)culi_skip_name(reader, 1);
    }
    reader->depth--;
}

/* What the S_ or T_ at `at` stands for, or else `at`. Of a pack, that is one `element`. */
CULI_COLD const char *culi_stands_for(const struct culi_reader *reader, const char *at, size_t element) {
    const char *end = at;
    const size_t seen = culi_index(&end, 'S'), argument = end == at ? culi_index(&end, 'T') : SIZE_MAX;
    const size_t index = argument + (argument == reader->pack ? element : 0);
    if (end == at || *end == 'I')
        return at;
    return seen < reader->seen_count                                ? reader->seen[seen]
           : argument != SIZE_MAX && index < reader->argument_count ? reader->arguments[index]
                                                                    : "N";
}

/* The code of a type. A name may be a template's typedef, so in a template it clears `*is_sure`. */
CULI_COLD unsigned culi_type_at(const struct culi_reader *reader, const char *at, size_t element,
                                int *is_sure) {
    static const char letters[] = "fdacsilxnbhtjmyo";
    static const unsigned char sizes[] = {4, 8, 1, 1, 2, 4, sizeof(long), 8, 16, 1, 1, 2, 4, sizeof(long),
                                          8, 16};
    int pointers = 0;
    for (int steps = 0; steps < 100; steps++) { /* only a damaged symbol goes round */
        pointers += *at == 'P';
        at = *at && strchr("PrVK", *at) ? at + 1 : culi_stands_for(reader, at, element);
    }
    const char *letter = *at && pointers < 2 ? strchr(letters, *at) : NULL;
    const size_t i = letter ? (size_t)(letter - letters) : 0;
    const unsigned kind = i < 2 ? CULI_FLOATING : i < 9 ? CULI_SIGNED : CULI_UNSIGNED;
    const int is_half =
        pointers < 2 && (strncmp(at, "6__half", 7) == 0 || strncmp(at, "13__nv_bfloat16", 15) == 0);
    *is_sure &= *at != 'N' || !reader->argument_count;
    return (letter ? sizes[i] + kind : is_half ? 2 : 0) + (pointers ? CULI_POINTER : 0);
}

/* Gives an entry's parameters the types that `symbol` spells. */
CULI_COLD void culi_read_types(struct culi_entry *entry, const char *symbol) {
    struct culi_reader reader = {symbol, {NULL}, {NULL}, 0, 0, SIZE_MAX, 0};
    const size_t count = entry->kernel.signature.count;
    size_t done = 0;
    if (!culi_take(&reader, "_Z"))
        reader.at = NULL;
    if (culi_skip_name(&reader, 0))
        culi_skip_type(&reader); /* a template's return type */
    entry->has_types = 1;
    for (const char *type = reader.at; culi_skip_type(&reader), reader.at; type = reader.at) {
        const char *whole = *type == 'S' ? culi_stands_for(&reader, type, 0) : type;
        const int expands = reader.pack != SIZE_MAX && strncmp(whole, "Dp", 2) == 0;
        for (size_t i = 0; i < (expands ? reader.argument_count - reader.pack : 1) && done < count; i++)
            entry->parameters[done++].type =
                culi_type_at(&reader, expands ? whole + 2 : type, i, &entry->has_types);
    }
    entry->has_types &= done == count;
}

/* ======== module/table.h: Finds a module's kernels and variables by what the source calls them. */

#define CULI_ANONYMOUS "_GLOBAL__N"

/* Adds a mangled symbol's name, without the compiler's own for an anonymous namespace or a file's scope. */
CULI_COLD void culi_add_name(struct culi_buffer *pairs, const char *symbol) {
    const char *at = strncmp(symbol, "_Z", 2) == 0 ? symbol + 2 + (symbol[2] == 'N') : NULL, *part;
    const size_t start = pairs->length;
    for (size_t length; at && (part = culi_identifier(&at, &length)); at = symbol[2] == 'N' ? at : NULL)
        if (strncmp(part, CULI_ANONYMOUS, 10) != 0 && strncmp(part, "_INTERNAL_", 10) != 0)
            culi_write(pairs, "%s%.*s", pairs->length > start ? "::" : "", (int)length, part);
    if (pairs->length > start)
        culi_write(pairs, "%c%s%c", 0, symbol, 0);
}

/* The driver lists no variables, and a static one's symbol cannot be guessed, so the image is searched. */
CULI_COLD void culi_add_static_variables(struct culi_buffer *pairs, const struct culi_buffer *image) {
    const char *end = image->bytes + image->length;
    for (const char *at = image->bytes; (at = (const char *)memchr(at, '_', (size_t)(end - at))) != NULL;
         at++) {
        char symbol[512];
        size_t length = 0;
        if (strncmp(at, "_ZN", 3) != 0 ||
            strncmp(at + 3 + strspn(at + 3, CULI_DIGITS), "_INTERNAL_", 10) != 0)
            continue;
        for (; length < sizeof symbol - 1 && culi_is_name(at[length]); length++)
            symbol[length] = at[length];
        symbol[length] = '\0';
        if (symbol[length - 1] == 'E') /* a function's goes on to its parameters */
            culi_add_name(pairs, symbol);
    }
}

/* Orders entries or names, both of which start with a text. Spaces do not count. */
CULI_FUNCTION int culi_compare_texts(const void *left, const void *right) {
    for (const char *a = *(const char *const *)left, *b = *(const char *const *)right;; a++, b++) {
        while (*a == ' ' || *a == '\t')
            a++;
        while (*b == ' ' || *b == '\t')
            b++;
        if (*a != *b || !*a)
            return *a - *b;
    }
}

CULI_FUNCTION struct culi_entry *culi_entry_of(const cuda_launch_module *module, const char *symbol) {
    return (struct culi_entry *)bsearch(&symbol, module->entries, module->entry_count,
                                        sizeof *module->entries, culi_compare_texts);
}

/* The module's pairs already hold the options' instances. */
CULI_COLD cudaError_t culi_make_table(cuda_launch_module *module, const struct culi_buffer *image) {
    struct culi_buffer names = {NULL, 0, 0, 0}, *pairs = &module->pairs;
    for (size_t i = 0; i < module->entry_count; i++)
        culi_add_name(pairs, module->entries[i].symbol);
    culi_add_static_variables(pairs, image);
    for (size_t at = 0; !pairs->failed && at < pairs->length; module->name_count++) {
        const struct culi_name name = {pairs->bytes + at, strchr(pairs->bytes + at, '\0') + 1};
        culi_append(&names, &name, sizeof name);
        at += strlen(name.text) + strlen(name.symbol) + 2;
    }
    const int failed = !culi_extend(&names, 0) || pairs->failed;
    module->names = (struct culi_name *)(void *)names.bytes;
    if (failed)
        return cudaErrorMemoryAllocation;
    qsort(module->names, module->name_count, sizeof *module->names, culi_compare_texts);
    qsort(module->entries, module->entry_count, sizeof *module->entries, culi_compare_texts);
    for (size_t i = 0; i < module->name_count; i++) {
        struct culi_entry *entry = culi_entry_of(module, module->names[i].symbol);
        if (entry && !strchr(entry->name, '<')) /* an instance's says more */
            entry->name = module->names[i].text;
    }
    return cudaSuccess;
}

/* The symbol that goes by `name`; NULL if none does, or several. One in an anonymous namespace gives way to
 * one outside. With a `message`, it lists them there. */
CULI_FUNCTION const char *culi_symbol_of(const cuda_launch_module *module, const char *name, char *message) {
    const struct culi_name *first = module->names, *end = first + module->name_count;
    const struct culi_name *at = (const struct culi_name *)bsearch(&name, first, module->name_count,
                                                                   sizeof *first, culi_compare_texts);
    const char *found[2] = {NULL, NULL}; /* outside, and inside */
    int several[2] = {0, 0};
    while (at && at > first && culi_compare_texts(&name, at - 1) == 0)
        at--;
    for (; at && at < end && culi_compare_texts(&name, at) == 0; at++) {
        const int inside = strstr(at->symbol, CULI_ANONYMOUS) != NULL;
        several[inside] |= found[inside] && strcmp(found[inside], at->symbol) != 0;
        found[inside] = at->symbol;
        if (message && !strstr(message, at->symbol))
            culi_say(message, "\n    %s", at->symbol);
    }
    return several[!found[0]] ? NULL : found[!found[0]];
}

CULI_COLD cudaError_t culi_refuse_name(struct culi_site site, const cuda_launch_module *module,
                                       const char *name, int of_kernel) {
    char symbols[CULI_TEXT_SIZE] = "";
    const int several = !culi_symbol_of(module, name, symbols) && *symbols;
    culi_fail(site, cudaErrorSymbolNotFound, "the module has %s %s called \"%.*s\"",
              several ? "more than one" : "no", of_kernel ? "kernel" : "variable",
              culi_clip(name, strlen(name), 600), name);
    if (several || of_kernel)
        culi_say(culi_message(), "\n  fix: %suse one of these symbols:%s",
                 strchr(name, '<') ? "list it in the options' instances, or " : "", several ? symbols : "");
    for (size_t i = 0; of_kernel && !several && i < module->entry_count; i++)
        culi_say(culi_message(), "\n    %s", module->entries[i].symbol);
    return cudaErrorSymbolNotFound;
}

/* The kernel with that symbol or name; or NULL, and a message for cudaErrorSymbolNotFound. */
CULI_FUNCTION const struct culi_entry *culi_find_entry(struct culi_site site,
                                                       const cuda_launch_module *module, const char *name) {
    const struct culi_entry *entry = culi_entry_of(module, name);
    const char *symbol = entry ? NULL : culi_symbol_of(module, name, NULL);
    entry = symbol ? culi_entry_of(module, symbol) : entry;
    if (!entry)
        culi_refuse_name(site, module, name, 1);
    return entry;
}

/* ======== module/load.h: Loads an image, and learns its kernels. */

#include <errno.h>

/* The driver is asked, since the only way to count parameters is to ask for one too many. In the runtime,
 * that would replace an error that the program has yet to collect. */
CULI_COLD cudaError_t culi_read_entry(struct culi_entry *entry, cudaKernel_t handle) {
    cudaError_t(CUDARTAPI * get_name)(const char **, cudaKernel_t);
    cudaError_t(CUDARTAPI * get_parameter)(cudaKernel_t, size_t, size_t *, size_t *);
    struct culi_buffer parameters = {NULL, 0, 0, 0};
    size_t count = 0, offset = 0, size = 0;
    cudaError_t status;
    CULI_PASS(culi_from_driver(&get_name, "cuKernelGetName", 12040));
    CULI_PASS(culi_from_driver(&get_parameter, "cuKernelGetParamInfo", 12040));
    CULI_PASS(get_name(&entry->symbol, handle));
    for (; (status = get_parameter(handle, count, &offset, &size)) == cudaSuccess; count++) {
        const struct culi_parameter parameter = {(unsigned)size, 0, NULL};
        culi_append(&parameters, &parameter, sizeof parameter);
    }
    entry->parameters = (struct culi_parameter *)(void *)parameters.bytes;
    if (parameters.failed || status != cudaErrorInvalidValue)
        return parameters.failed ? cudaErrorMemoryAllocation : status;
    const struct culi_export kernel = {
        handle, NULL, CULI_IS_OF_MODULE, {count, entry->parameters}, culi_execute};
    entry->kernel = kernel;
    entry->name = entry->symbol;
    culi_read_types(entry, entry->symbol);
    return cudaSuccess;
}

/* The runtime loads lazily, and says of an image that it cannot use only that it has no kernels. So the
 * driver is made to load it now. */
CULI_COLD cudaError_t culi_read_module(cuda_launch_module *module, const char *image) {
    cudaError_t(CUDARTAPI * load_now)(void **, cudaLibrary_t);
    const uintptr_t log_size = sizeof module->log - 1;
    void *loaded = NULL;
    unsigned count = 0;
    module->jit_options[0] = cudaJitErrorLogBuffer;
    module->jit_options[1] = cudaJitErrorLogBufferSizeBytes;
    module->jit_values[0] = module->log;
    memcpy(&module->jit_values[1], &log_size, sizeof log_size); /* a number in place of a pointer */
    CULI_PASS(cudaFree(NULL)); /* gives this thread the context that the driver needs */
    CULI_PASS(culi_from_driver(&load_now, "cuLibraryGetModule", 12040));
    CULI_PASS(cudaLibraryLoadData(&module->library, image, module->jit_options, module->jit_values, 2, NULL,
                                  NULL, 0));
    CULI_PASS(load_now(&loaded, module->library));
    CULI_PASS(cudaLibraryGetKernelCount(&count, module->library));
    if (!count)
        return cudaSuccess;

    cudaKernel_t *handles = (cudaKernel_t *)calloc(count, sizeof(cudaKernel_t));
    module->entries = (struct culi_entry *)calloc(count, sizeof *module->entries);
    cudaError_t status = handles && module->entries
                             ? cudaLibraryEnumerateKernels(handles, count, module->library)
                             : cudaErrorMemoryAllocation;
    for (unsigned i = 0; status == cudaSuccess && i < count; i++)
        status = culi_read_entry(&module->entries[module->entry_count++], handles[i]);
    free(handles);
    return status;
}

/* Waits for running kernels. The next module may get this one's handles. */
CULI_COLD cudaError_t culi_unload(cuda_launch_module *module) {
    cudaError_t status = cudaSuccess;
    CULI_INVARIANT(!module->slots);
    culi_count_bind();
    if (module->library)
        CULI_RELAXED(status = cudaLibraryUnload(module->library));
    for (size_t i = 0; i < module->entry_count; i++)
        free(module->entries[i].parameters);
    free(module->entries);
    free(module->names);
    free(module->pairs.bytes);
    free(module);
    return status;
}

/* Says as much of a compiler's log as leaves room for a fix. */
CULI_COLD void culi_say_log(const char *log) {
    char *text = culi_message();
    while (*log && strlen(text) < CULI_TEXT_SIZE - 1024) {
        const size_t length = strcspn(log, "\r\n");
        if (length)
            culi_say(text, "\n    %.*s%s", culi_clip(log, length, 500), log, length > 500 ? "..." : "");
        log += length + (log[length] != '\0');
    }
    culi_say(text, "%s", *log ? "\n    ..." : "");
}

/* A `status` of success is for an image with no kernel. */
CULI_COLD cudaError_t culi_explain_load(struct culi_site site, cudaError_t status, const char *log,
                                        const struct culi_buffer *image, const char *noun) {
    const uint64_t magic = culi_field(image, 0, 4);
    const char *target = strstr(image->bytes, ".target"), *arch = target ? strstr(target, "sm_") : NULL;
    int driver = 0, device = 0;
    const int capability = cudaGetDevice(&device) == cudaSuccess ? culi_capability(device) : 0;
    const int rejected = status == cudaErrorInvalidPtx || status == cudaErrorInvalidKernelImage;
    if (rejected && arch && strtol(arch + 3, NULL, 10) > capability) /* the driver calls that invalid too */
        status = cudaErrorNoKernelImageForDevice;
    const int misfits = status == cudaErrorNoKernelImageForDevice;
    const int is_unknown = magic != CULI_ELF && magic != CULI_FATBIN && !target;
    if (cudaDriverGetVersion(&driver) == cudaSuccess && driver &&
        (driver < 12040 || status == cudaErrorCallRequiresNewerDriver))
        return culi_fail(site, cudaErrorInsufficientDriver,
                         "the driver supports CUDA %d.%d, which is too old for modules\n  fix: update it",
                         driver / 1000, driver % 1000 / 10);
    if (is_unknown && (rejected || misfits || status == cudaSuccess))
        return culi_fail(site, cudaErrorInvalidKernelImage,
                         "%s is no image that the driver knows, or is truncated inside its header"
                         "\n  fix: give CUDA source to cuda_launch_module_compile",
                         noun);
    if (status == cudaErrorSymbolNotFound || strstr(log, "Unresolved extern") ||
        (misfits && magic == CULI_FATBIN && culi_entry_kinds(image) & CULI_LTO_ENTRY))
        return culi_fail(site, status, CULI_UNLINKED, noun);
    if (status == cudaSuccess)
        return culi_fail(site, cudaErrorSymbolNotFound,
                         "%s holds no kernel"
                         "\n  fix: check that it is complete; list a template's instances in the options",
                         noun);
    if (misfits)
        return culi_fail(site, status, "%s has no code for this GPU\n  fix: compile it with -arch=sm_%d",
                         noun, capability);
    if (rejected)
        return culi_fail(site, status, "the driver rejects %s, which may be damaged or truncated", noun);
    return culi_report(site, status);
}

/* `noun` is what a message calls the image. Only one that was compiled here has `instances`, as pairs. */
CULI_COLD cudaError_t culi_load(struct culi_site site, cuda_launch_module **result,
                                const struct culi_buffer *image, const struct culi_buffer *instances,
                                const char *noun) {
    cudaError_t status;
    if (image->failed || !image->bytes)
        return culi_no_memory(site);
    if (instances && !*image->bytes) /* all that NVRTC gives with -dlto */
        return culi_fail(site, cudaErrorInvalidKernelImage, CULI_UNLINKED, noun);
    CULI_PASS(culi_check_image(site, image, noun));
    cuda_launch_module *module = (cuda_launch_module *)calloc(1, sizeof *module);
    if (!module)
        return culi_no_memory(site);
    if (instances)
        culi_append(&module->pairs, instances->bytes, instances->length);
    CULI_RELAXED(status = culi_read_module(module, culi_skip_mark(image->bytes)));
    if (status == cudaSuccess && module->entry_count)
        status = culi_make_table(module, image);
    if (status == cudaSuccess && module->entry_count) {
        *result = module;
        return status;
    }
    status = culi_explain_load(site, status, module->log, image, noun);
    culi_say_log(module->log);
    (void)culi_unload(module);
    return status;
}

/* Loads a copy, which is aligned and, as PTX must be, terminated. */
CULI_FUNCTION cudaError_t cuda_launch_module_load(cuda_launch_module **module, const void *image,
                                                  size_t size) {
    const struct culi_site site = culi_at(NULL, 0, "cuda_launch_module_load");
    struct culi_buffer copy = {NULL, 0, 0, 0};
    if (module)
        *module = NULL;
    if (!module || !image)
        return culi_refuse_null(site, module ? "the image" : "the module's address");
    culi_append(&copy, image, size);
    const cudaError_t status = culi_load(site, module, &copy, NULL, "the image");
    free(copy.bytes);
    return status;
}

/* Returns 0, or an errno. The first read tells a directory from a file. */
CULI_FUNCTION int culi_read_file(struct culi_buffer *text, const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return errno;
    const long size = (fgetc(file) == EOF && ferror(file)) || fseek(file, 0, SEEK_END) ? -1 : ftell(file);
    int error = size < 0 || fseek(file, 0, SEEK_SET) ? errno : 0;
    char *bytes = size < 0 || error ? NULL : culi_extend(text, (size_t)size);
    if (bytes && fread(bytes, 1, (size_t)size, file) != (size_t)size)
        error = EIO;
    fclose(file);
    return error;
}

CULI_FUNCTION cudaError_t cuda_launch_module_open(cuda_launch_module **module, const char *path) {
    const struct culi_site site = culi_at(NULL, 0, "cuda_launch_module_open");
    struct culi_buffer image = {NULL, 0, 0, 0};
    if (module)
        *module = NULL;
    if (!module || !path)
        return culi_refuse_null(site, module ? "the path" : "the module's address");
    const int error = culi_read_file(&image, path);
    const cudaError_t status =
        error ? culi_fail(site, cudaErrorFileNotFound, "cannot read %s: %s", path, strerror(error))
              : culi_load(site, module, &image, NULL, path);
    free(image.bytes);
    return status;
}

/* ======== module/bind.h: Binds a module's kernel to a slot or calls it, finds a variable, and ends the module. */

#define CULI_BIND_FIRST "\n  fix: call CUDA_KERNEL_BIND before this launch"
#define CULI_NEVER_BOUND "the kernel has not been bound to a module" CULI_BIND_FIRST
#define CULI_DESTROYED "the module that the kernel was bound to has been destroyed" CULI_BIND_FIRST
#define CULI_EMPTY_SLOT {NULL, CULI_NEVER_BOUND, CULI_IS_SLOT | CULI_IS_OF_MODULE, {0, NULL}, culi_execute}

/* The slot of a plug-in that is unloaded leaves its module's list. */
#define CULI_SLOT_OF(name)                                                                                  \
    static struct culi_slot culi_slot_of_##name = {                                                         \
        CULI_EMPTY_SLOT, NULL, NULL, CULI_DESTROYED, {{0, 0, NULL}}};                                       \
    CULI_ATTRIBUTES(destructor) static void culi_end_of_##name(void) { culi_unlink(&culi_slot_of_##name); } \
    CULI_EXTERN CULI_PROTECTED CULI_GETTER(name);                                                           \
    CULI_EXTERN CULI_GETTER(name) {                                                                         \
        (void)sizeof CULI_KERNEL(name); /* it must be declared */                                           \
        return &culi_slot_of_##name.kernel;                                                                 \
    }                                                                                                       \
    struct culi_slot

CULI_COLD void culi_unlink(struct culi_slot *slot) {
    CULI_INVARIANT(!slot->previous || (*slot->previous == slot && slot->kernel.handle));
    if (slot->previous)
        *slot->previous = slot->next;
    if (slot->previous && slot->next)
        slot->next->previous = slot->previous;
    slot->previous = NULL;
}

/* Fills `here` with the declaration's parameters, and compares them with the compiled kernel's. */
CULI_COLD cudaError_t culi_match(struct culi_site site, const struct culi_kernel *kernel,
                                 struct culi_parameter *here, const struct culi_entry *entry) {
    const char *label = kernel->labels;
    if (kernel->signature.count != entry->kernel.signature.count)
        return culi_fail(site, cudaErrorInvalidValue,
                         "the declaration has %zu parameters, but the compiled kernel %s has %zu",
                         kernel->signature.count, entry->symbol, entry->kernel.signature.count);
    for (size_t i = 0; i < kernel->signature.count; i++) {
        const char *end = culi_element_end(label, CULI_PARAMETER_LIST), *star = label + strcspn(label, "*(<");
        const struct culi_parameter there = entry->parameters[i];
        here[i] = kernel->signature.parameters[i];
        if (star < end && *star == '*') /* C has no other way to tell a pointer to a struct */
            here[i].type |= CULI_POINTER;
        here[i].layout = NULL;
        label = end + (*end == ',');
        /* No compiler has seen both, so an integer for a pointer is more likely two parameters swapped. */
        if (culi_clashes(here[i], there) ||
            (here[i].type && there.type && (here[i].type ^ there.type) & CULI_POINTER)) {
            culi_fail(site, cudaErrorInvalidValue, "parameter ");
            culi_say_label(culi_message(), kernel, i);
            culi_say_clash(culi_message(), here[i], "in the declaration", there);
            culi_say(culi_message(), " in the compiled kernel %s", entry->symbol);
            return cudaErrorInvalidValue;
        }
    }
    return cudaSuccess;
}

CULI_COLD cudaError_t culi_bind(struct culi_kernel kernel, const char *declared_as,
                                cuda_launch_module *module, const char *name) {
    const struct culi_site site = culi_at(NULL, 0, "CUDA_KERNEL_BIND");
    struct culi_slot *slot = (struct culi_slot *)culi_writable(kernel.exported);
    struct culi_parameter here[64];
    if (!module || !name)
        return culi_refuse_null(site, module ? "the name" : "the module");
    if (!(kernel.exported->flags & CULI_IS_SLOT))
        return culi_fail(site, cudaErrorInvalidValue,
                         "%s is exported by a .cu file"
                         "\n  fix: replace its CUDA_KERNEL_EXPORT with a CUDA_KERNEL_SLOT in a host file",
                         declared_as);
    const struct culi_entry *entry = culi_find_entry(site, module, name);
    if (!entry)
        return cudaErrorSymbolNotFound;
    CULI_PASS(culi_match(site, &kernel, here, entry));

    culi_unlink(slot);
    memcpy(slot->parameters, here, kernel.signature.count * sizeof *here);
    slot->kernel.handle = entry->kernel.handle;
    slot->kernel.absent = NULL;
    slot->kernel.signature.count = kernel.signature.count;
    slot->kernel.signature.parameters = slot->parameters;
    slot->next = module->slots;
    slot->previous = &module->slots;
    if (slot->next)
        slot->next->previous = &slot->next;
    module->slots = slot;
    culi_count_bind();
    return cudaSuccess;
}

/* An open step may hold launches of the module's kernels, so it hands them over first. */
CULI_FUNCTION cudaError_t cuda_launch_module_destroy(cuda_launch_module *module) {
    const struct culi_site site = culi_at(NULL, 0, "cuda_launch_module_destroy");
    if (!module)
        return cudaSuccess;
    culi_announce_call(NULL);
    for (struct culi_slot *slot = module->slots; slot; slot = slot->next) {
        culi_unlink(slot);
        slot->kernel.handle = NULL;
        slot->kernel.absent = slot->destroyed;
    }
    return culi_report(site, culi_unload(module));
}

CULI_FUNCTION cudaError_t cuda_launch_module_call(const cuda_launch_module *module, const char *name,
                                                  cuda_launch_config config, size_t count,
                                                  void *const *addresses, const size_t *sizes) {
    const struct culi_site site = culi_at(NULL, 0, "cuda_launch_module_call");
    if (!module || !name)
        return culi_refuse_null(site, module ? "the name" : "the module");
    if (count && (!addresses || !sizes))
        return culi_refuse_null(site, sizes ? "addresses" : "sizes");
    const struct culi_entry *entry = culi_find_entry(site, module, name);
    if (!entry)
        return cudaErrorSymbolNotFound;
    const struct culi_kernel kernel = {&entry->kernel, NULL, entry->kernel.signature, "",
                                       CULI_PARAMETER_LIST};
    if (count != kernel.signature.count)
        return culi_fail(site, cudaErrorInvalidValue, "%s takes %zu arguments, but was given %zu", name,
                         kernel.signature.count, count);
    for (size_t i = 0; i < count; i++) {
        if (!addresses[i])
            return culi_fail(site, cudaErrorInvalidValue,
                             "the address of argument #%zu of %s is NULL"
                             "\n  fix: give the address of each value, a pointer's too",
                             i + 1, name);
        if (sizes[i] != entry->parameters[i].size)
            return culi_fail(site, cudaErrorInvalidValue,
                             "argument #%zu of %s is %zu bytes, but the kernel takes %u", i + 1, name,
                             sizes[i], entry->parameters[i].size);
    }
    const struct culi_command command =
        culi_make_command(culi_at(NULL, 0, entry->name), kernel, &config, addresses);
    return culi_launch(&command);
}

/* The driver is asked, since a miss in the runtime would replace an error that the program has yet to
 * collect. It is asked each time: after cudaDeviceReset the variable is elsewhere. */
CULI_COLD cudaError_t culi_get_variable(const cuda_launch_module *module, const char *symbol, void **address,
                                        size_t *size) {
    cudaError_t(CUDARTAPI * get)(void **, size_t *, cudaLibrary_t, const char *);
    CULI_PASS(cudaFree(NULL)); /* gives this thread the current device's context */
    CULI_PASS(culi_from_driver(&get, "cuLibraryGetGlobal", 12040));
    const cudaError_t status = get(address, size, module->library, symbol);
    return status == cudaErrorInvalidValue ? cudaErrorSymbolNotFound : status; /* as for a kernel's name */
}

CULI_FUNCTION cudaError_t cuda_launch_module_symbol(const cuda_launch_module *module, const char *name,
                                                    void **address, size_t *size) {
    const struct culi_site site = culi_at(NULL, 0, "cuda_launch_module_symbol");
    char mangled[CULI_TEXT_SIZE] = "_ZN";
    size_t unwanted;
    cudaError_t status;
    if (address)
        *address = NULL;
    size = size ? size : &unwanted;
    *size = 0;
    if (!module || !name)
        return culi_refuse_null(site, module ? "the name" : "the module");
    for (const char *at = name, *end; *at; at = end + strspn(end, ":")) {
        end = at + strcspn(at, ":");
        culi_say(mangled, "%d%.*s%s", (int)(end - at), (int)(end - at), at, *end ? "" : "E");
    }
    const char *listed = culi_symbol_of(module, name, NULL);
    CULI_RELAXED(status = culi_get_variable(module, strstr(name, "::") ? mangled : name, address, size));
    if (status == cudaErrorSymbolNotFound && listed)
        CULI_RELAXED(status = culi_get_variable(module, listed, address, size));
    return status == cudaErrorSymbolNotFound ? culi_refuse_name(site, module, name, 0)
                                             : culi_report(site, status);
}

/* ======== module/device_headers.h: NVRTC has no C library. These texts give device code the part of it that makes sense there, with the host's
 * types, in any dialect from C++03. What NVRTC has built in, such as size_t, NULL and sqrtf, is not repeated.
 */

/* clang-format off */
#if LONG_MAX > INT_MAX
#define CULI_INT64 "long"
#define CULI_INT64_SUFFIX "L"
#else
#define CULI_INT64 "long long"
#define CULI_INT64_SUFFIX "LL"
#endif
#if INT_FAST32_MAX > INT_MAX
#define CULI_FAST_BITS "64"
#else
#define CULI_FAST_BITS "32"
#endif
#define CULI_AS_ON_HOST(name) "#define " #name " " CULI_TEXT(name) "\n"

/* Gives `macro` each of <stdint.h>'s other names for a type, in lower and upper case, and the type's width. */
#define CULI_EACH_ALIAS(macro) \
    macro("_least8", "_LEAST8", "8") macro("_least16", "_LEAST16", "16") macro("_least32", "_LEAST32", "32") \
    macro("_least64", "_LEAST64", "64") macro("_fast8", "_FAST8", "8") macro("_fast64", "_FAST64", "64") \
    macro("_fast16", "_FAST16", CULI_FAST_BITS) macro("_fast32", "_FAST32", CULI_FAST_BITS) \
    macro("ptr", "PTR", "64") macro("max", "MAX", "64")
#define CULI_ALIAS_TYPES(lower, upper, bits) \
    "typedef int" bits "_t int" lower "_t; typedef uint" bits "_t uint" lower "_t;\n"
#define CULI_ALIAS_LIMITS(lower, upper, bits) \
    "#define INT" upper "_MIN INT" bits "_MIN\n#define INT" upper "_MAX INT" bits "_MAX\n" \
    "#define UINT" upper "_MAX UINT" bits "_MAX\n"
#define CULI_EXACT_TYPES(bits, type) "typedef signed " type " int" bits "_t; typedef unsigned " type " uint" bits "_t;\n"
#define CULI_EXACT_LIMITS(bits, most, unsigned_most) \
    "#define INT" bits "_MAX INT" bits "_C(" most ")\n#define INT" bits "_MIN (-INT" bits "_MAX - 1)\n" \
    "#define UINT" bits "_MAX UINT" bits "_C(" unsigned_most ")\n"
#define CULI_CONSTANTS(bits, suffix, unsigned_suffix) \
    "#define INT" bits "_C(n) n" suffix "\n#define UINT" bits "_C(n) n" unsigned_suffix "\n"

#define CULI_OWN_INTEGERS \
    CULI_EXACT_TYPES("8", "char") CULI_EXACT_TYPES("16", "short") CULI_EXACT_TYPES("32", "int") \
    CULI_EXACT_TYPES("64", CULI_INT64) CULI_EACH_ALIAS(CULI_ALIAS_TYPES) \
    CULI_CONSTANTS("64", "##" CULI_INT64_SUFFIX, "##U" CULI_INT64_SUFFIX)

/* The toolkit's C++ library defines the same types, and its int64_t would clash with ours. Its fast types are
 * narrower than the host's, which would shift a struct's members, so macros hide them. */
#define CULI_TOOLKIT_INTEGERS "#include <cuda/std/cstdint>\n" CULI_CONSTANTS("64", "##LL", "##ULL") \
    "#define int_fast16_t int" CULI_FAST_BITS "_t\n#define uint_fast16_t uint" CULI_FAST_BITS "_t\n" \
    "#define int_fast32_t int" CULI_FAST_BITS "_t\n#define uint_fast32_t uint" CULI_FAST_BITS "_t\n"

#define CULI_INTEGER_LIMITS \
    CULI_CONSTANTS("8", "", "") CULI_CONSTANTS("16", "", "") CULI_CONSTANTS("32", "", "##U") \
    CULI_EXACT_LIMITS("8", "127", "255") CULI_EXACT_LIMITS("16", "32767", "65535") \
    CULI_EXACT_LIMITS("32", "2147483647", "4294967295") \
    CULI_EXACT_LIMITS("64", "9223372036854775807", "18446744073709551615") \
    CULI_EACH_ALIAS(CULI_ALIAS_LIMITS) "#define INTMAX_C INT64_C\n#define UINTMAX_C UINT64_C\n" \
    "#define SIZE_MAX UINT64_MAX\n#define PTRDIFF_MIN INT64_MIN\n#define PTRDIFF_MAX INT64_MAX\n" \
    CULI_AS_ON_HOST(WCHAR_MIN) CULI_AS_ON_HOST(WCHAR_MAX) CULI_AS_ON_HOST(WINT_MIN) CULI_AS_ON_HOST(WINT_MAX) \
    "#define SIG_ATOMIC_MIN INT32_MIN\n#define SIG_ATOMIC_MAX INT32_MAX\n"

#define CULI_STDINT_H CULI_OWN_INTEGERS CULI_INTEGER_LIMITS

#define CULI_LIMITS_H \
    "#define CHAR_BIT 8\n" CULI_AS_ON_HOST(CHAR_MIN) CULI_AS_ON_HOST(CHAR_MAX) CULI_AS_ON_HOST(MB_LEN_MAX) \
    "#define SCHAR_MIN (-128)\n#define SCHAR_MAX 127\n#define UCHAR_MAX 255\n" \
    "#define SHRT_MIN (-32768)\n#define SHRT_MAX 32767\n#define USHRT_MAX 65535\n" \
    "#define INT_MIN (-INT_MAX - 1)\n#define INT_MAX 2147483647\n#define UINT_MAX 4294967295U\n" \
    "#define LONG_MIN (-LONG_MAX - 1)\n" CULI_AS_ON_HOST(LONG_MAX) "#define ULONG_MAX (LONG_MAX * 2UL + 1)\n" \
    "#define LLONG_MIN (-LLONG_MAX - 1)\n#define LLONG_MAX 9223372036854775807LL\n#define ULLONG_MAX (~0ULL)\n"

#define CULI_FLOAT_MIN "1.17549435e-38f"
#define CULI_DOUBLE_MIN "2.2250738585072014e-308"
#define CULI_FLOAT_H \
    "#define FLT_RADIX 2\n#define FLT_ROUNDS 1\n#define FLT_EVAL_METHOD 0\n#define DECIMAL_DIG 17\n" \
    "#define FLT_MIN " CULI_FLOAT_MIN "\n#define FLT_MAX 3.40282347e38f\n#define FLT_EPSILON 1.19209290e-7f\n" \
    "#define FLT_MANT_DIG 24\n#define FLT_MIN_EXP (-125)\n#define FLT_MAX_EXP 128\n" \
    "#define FLT_DIG 6\n#define FLT_MIN_10_EXP (-37)\n#define FLT_MAX_10_EXP 38\n" \
    "#define DBL_MIN " CULI_DOUBLE_MIN "\n#define DBL_MAX 1.7976931348623157e308\n" \
    "#define DBL_EPSILON 2.2204460492503131e-16\n" \
    "#define DBL_MANT_DIG 53\n#define DBL_MIN_EXP (-1021)\n#define DBL_MAX_EXP 1024\n" \
    "#define DBL_DIG 15\n#define DBL_MIN_10_EXP (-307)\n#define DBL_MAX_10_EXP 308\n"

#define CULI_STDBOOL_H "#define _Bool bool\n#define bool bool\n#define true true\n#define false false\n" \
    "#define __bool_true_false_are_defined 1\n"

#define CULI_STDDEF_H "#define offsetof(type, member) ((size_t)__INTADDR__(&((type *)0)->member))\n"

/* NVRTC's own assert heeds NDEBUG only as a flag. */
#define CULI_ASSERT_H "#undef assert\n#ifdef NDEBUG\n#define assert(test) ((void)0)\n#else\n" \
    "#define assert(test) ((test) ? (void)0 : __assertfail(#test, __FILE__, __LINE__, __PRETTY_FUNCTION__, 1))\n" \
    "#endif\n"

#define CULI_MATH_H "typedef float float_t; typedef double double_t;\n" \
    "#define INFINITY __builtin_bit_cast(float, 0x7F800000)\n#define HUGE_VALF INFINITY\n" \
    "#define NAN __builtin_bit_cast(float, 0x7FC00000)\n#define HUGE_VAL double(INFINITY)\n" \
    "#define M_E 2.718281828459045235\n#define M_LOG2E 1.442695040888963407\n" \
    "#define M_LOG10E 0.4342944819032518277\n#define M_LN2 0.6931471805599453094\n" \
    "#define M_LN10 2.302585092994045684\n#define M_PI 3.141592653589793238\n" \
    "#define M_PI_2 (M_PI / 2)\n#define M_PI_4 (M_PI / 4)\n#define M_1_PI 0.3183098861837906715\n" \
    "#define M_2_PI (M_1_PI * 2)\n#define M_2_SQRTPI 1.128379167095512574\n" \
    "#define M_SQRT2 1.414213562373095049\n#define M_SQRT1_2 (M_SQRT2 / 2)\n" \
    "#define FP_NAN 0\n#define FP_INFINITE 1\n#define FP_ZERO 2\n#define FP_SUBNORMAL 3\n#define FP_NORMAL 4\n" \
    "#define FP_ILOGB0 (-2147483647 - 1)\n#define FP_ILOGBNAN FP_ILOGB0\n#define FP_FAST_FMA 1\n" \
    "#define FP_FAST_FMAF 1\n#define MATH_ERRNO 1\n#define MATH_ERREXCEPT 2\n#define math_errhandling 0\n" \
    "#define IMPL_CLASS(f) template <class X> __device__ int f(X x) { return isnan(x) ? FP_NAN : isinf(x) ?" \
    " FP_INFINITE : !x ? FP_ZERO : fabs(x) < (sizeof x == 4 ? " CULI_FLOAT_MIN " : " CULI_DOUBLE_MIN ") ?" \
    " FP_SUBNORMAL : FP_NORMAL; }\n" \
    "#define IMPL_NORMAL(f) IMPL_CLASS(f##_class)" \
    " template <class X> __device__ bool f(X x) { return f##_class(x) == FP_NORMAL; }\n" \
    "#define IMPL_COMPARE(f, test) template <class X, class Y> __device__ bool f(X x, Y y) { return test; }\n" \
    "#if __cplusplus < 201103\n#define IMPL_IF(valid, T) __device__ T\n" \
    "#else\n#define IMPL_IF(valid, T) __device__ decltype(void(valid), (T)0)\n#endif\n" \
    "#define IMPL_TO(f, T) template <class X> IMPL_IF(X() % 1, T) f(X x) { return f(double(x)); }\n" \
    "#define IMPL_1(f) IMPL_TO(f, double)\n" \
    "#define IMPL_WITH(f, N) template <class X> IMPL_IF(X() % 1, double) f(X x, N n) { return f(double(x), n); }\n" \
    "#define IMPL_2(f) template <class X, class Y> IMPL_IF(X() * 1. * Y(), double) f(X x, Y y)" \
    " { return f(double(x), double(y)); }\n" \
    "#define IMPL_2_WITH(f, N) template <class X, class Y> IMPL_IF(X() * 1. * Y(), double) f(X x, Y y, N n)" \
    " { return f(double(x), double(y), n); }\n" \
    "#define IMPL_3(f) template <class X, class Y, class Z> IMPL_IF(X() * 1. * Y() * Z(), double) f(X x, Y y, Z z)" \
    " { return f(double(x), double(y), double(z)); }\n"

/* The rest of <math.h>, as items `MACRO(function...)`. In C, sqrt(i) converts an integer to double. Between
 * NVRTC's overloads it is ambiguous, until a template takes whatever they do not match exactly. */
#define CULI_MATH_OVERLOADS \
    "IMPL_1(acos) IMPL_1(asin) IMPL_1(atan) IMPL_1(cos) IMPL_1(sin) IMPL_1(tan) IMPL_1(acosh) IMPL_1(asinh) " \
    "IMPL_1(atanh) IMPL_1(cosh) IMPL_1(sinh) IMPL_1(tanh) IMPL_1(exp) IMPL_1(exp2) IMPL_1(expm1) IMPL_1(log) " \
    "IMPL_1(log10) IMPL_1(log1p) IMPL_1(log2) IMPL_1(logb) IMPL_TO(ilogb, int) IMPL_1(cbrt) IMPL_1(fabs) " \
    "IMPL_1(sqrt) IMPL_1(erf) IMPL_1(erfc) IMPL_1(lgamma) IMPL_1(tgamma) IMPL_1(ceil) IMPL_1(floor) " \
    "IMPL_1(nearbyint) IMPL_1(rint) IMPL_TO(lrint, long) IMPL_TO(llrint, long long) IMPL_1(round) " \
    "IMPL_TO(lround, long) IMPL_TO(llround, long long) IMPL_1(trunc) IMPL_WITH(ldexp, int) " \
    "IMPL_WITH(scalbn, int) IMPL_WITH(scalbln, long) IMPL_WITH(frexp, int *) IMPL_2(atan2) IMPL_2(hypot) " \
    "IMPL_2(pow) IMPL_2(fmod) IMPL_2(remainder) IMPL_2_WITH(remquo, int *) IMPL_2(copysign) IMPL_2(nextafter) " \
    "IMPL_2(fdim) IMPL_2(fmax) IMPL_2(fmin) IMPL_3(fma) IMPL_CLASS(fpclassify) IMPL_NORMAL(isnormal) " \
    "IMPL_COMPARE(isless, x < y) IMPL_COMPARE(islessequal, x <= y) IMPL_COMPARE(isgreater, x > y) " \
    "IMPL_COMPARE(isgreaterequal, x >= y) IMPL_COMPARE(islessgreater, x < y || x > y) " \
    "IMPL_COMPARE(isunordered, x != x || y != y)"
/* clang-format on */

/* ======== module/includes.h: What a source can include: the headers that NVRTC is handed, and the toolkit's. */

#ifndef CULI_NO_NVRTC

/* clang-format off */
/* What a header of kernels needs of cuda_launch.h. An export only checks the signature. */
#define CULI_LAUNCH_H "#pragma once\n#define CUDA_LAUNCH_H\n#define CULI_HAS_LAUNCHING\n" \
    CULI_AS_ON_HOST(CUDA_LAUNCH_VERSION) \
    "#include <float.h>\n#include <limits.h>\n#include <stddef.h>\n#include <stdint.h>\n" \
    "struct __half; struct __half2; struct __nv_bfloat16; struct __nv_bfloat162; struct cuda_launch_config;\n" \
    "#define IMPL_DECLARE(name, ...) __global__ void culi_prototype_of_##name(__VA_ARGS__)\n" \
    "#define IMPL_EXPORT(name, ...)" \
    " static_assert(sizeof static_cast<decltype(&culi_prototype_of_##name)>(__VA_ARGS__), \"\")\n" \
    "#define CUDA_LAUNCH_DECLARE(...) IMPL_DECLARE(__VA_ARGS__)\n" \
    "#ifndef CUDA_LAUNCH_NO_SHORT_NAMES\n#define CUDA_KERNEL CUDA_LAUNCH_DECLARE\n#endif\n" \
    "#define CUDA_KERNEL_EXPORT(name) IMPL_EXPORT(name, name)\n" \
    "#define CUDA_KERNEL_EXPORT_AS(name, ...) IMPL_EXPORT(name, __VA_ARGS__)\n" \
    "#define CUDA_KERNEL_TYPE(type, ...) struct type { const void *culi_own[4]; }\n" \
    "#define CUDA_SYMBOL(name)\n#define CUDA_SYMBOL_EXPORT(name)\n"

/* NVRTC looks among our headers first, and by their exact text, so "./" reaches the include path. A project's
 * header there wins, and gets ours if it includes its own name. The host's C library does not win. */
#define CULI_UNLESS_OWN(id, name, text) \
    {name, "#if __has_include(<./" name ">) && !__has_include(<gnu-versions.h>) && !defined(CULI_OWN_" #id ")\n" \
           "#define CULI_OWN_" #id "\n#include <./" name ">\n#undef CULI_OWN_" #id "\n" text "\n#endif\n"}
#define CULI_C(id, text) CULI_UNLESS_OWN(id, #id ".h", "#elif !defined(CULI_HAS_" #id ")\n#define CULI_HAS_" #id "\n" text)
#define CULI_STD(name) "#else\n#include <cuda/std/" name ">\nnamespace std { using namespace cuda::std; }\n"
#define CULI_CXX(id) CULI_UNLESS_OWN(id, #id, CULI_STD(#id))
#define CULI_CXX_AND_C(id) CULI_UNLESS_OWN(c##id, "c" #id, CULI_STD("c" #id) "#include <" #id ".h>")
#define CULI_TOOLKIT_TAKES_DIALECT "__cplusplus >= (__CUDACC_VER_MAJOR__ < 13 ? 201103 : 201703)"

CULI_COLD nvrtcResult culi_create_program(nvrtcProgram *program, const char *source, const char *name) {
    static const struct culi_header { const char *name, *text; } headers[] = {
        CULI_C(stdint, "#if __has_include(<cuda/std/cstdint>) && " CULI_TOOLKIT_TAKES_DIALECT "\n"
                       CULI_TOOLKIT_INTEGERS "#else\n" CULI_OWN_INTEGERS "#endif\n" CULI_INTEGER_LIMITS),
        CULI_C(limits, CULI_LIMITS_H), CULI_C(float, CULI_FLOAT_H), CULI_C(stdbool, CULI_STDBOOL_H),
        CULI_C(stddef, CULI_STDDEF_H), CULI_C(stdio, "#define EOF (-1)"),
        CULI_UNLESS_OWN(assert, "assert.h", "#else\n" CULI_ASSERT_H),
        CULI_C(math, CULI_MATH_H "#include <culi_math.h>"), /* C99 limits the length of a string */
        {"culi_math.h", CULI_MATH_OVERLOADS},
        CULI_CXX_AND_C(assert), CULI_CXX_AND_C(float), CULI_CXX_AND_C(limits), CULI_CXX_AND_C(math),
        CULI_CXX_AND_C(stddef), CULI_CXX_AND_C(stdint), CULI_CXX(cstdlib), CULI_CXX(array), CULI_CXX(bit),
        CULI_CXX(complex), CULI_CXX(concepts), CULI_CXX(functional), CULI_CXX(initializer_list),
        CULI_CXX(iterator), CULI_CXX(limits), CULI_CXX(numeric), CULI_CXX(optional), CULI_CXX(span),
        CULI_CXX(tuple), CULI_CXX(type_traits), CULI_CXX(utility),
        {"cuda_launch.h", CULI_LAUNCH_H},
        {"cuda_launch_batch.h", "#include <cuda_launch.h>\nstruct cuda_launch_batch;"},
        {"cuda_launch_module.h", "#include <cuda_launch.h>\nstruct cuda_launch_module;"}};
    /* clang-format on */
    enum { count = sizeof headers / sizeof *headers };
    const char *names[count], *texts[count];
    for (int i = 0; i < count; i++) {
        names[i] = headers[i].name;
        texts[i] = headers[i].text;
    }
    return nvrtcCreateProgram(program, source, name ? name : "source", count, texts, names);
}

#ifdef __linux__ /* by other names, since glibc declares them only on request */
int culi_dladdr(const void *address, const char *file_and_more[4]) __asm__("dladdr") CULI_ATTRIBUTES(weak);
char *culi_realpath(const char *path, char *resolved) __asm__("realpath");

/* Finds the folder that holds one of the toolkit's headers. It lies beside the NVRTC in use: in a toolkit,
 * conda or CUDA 13's wheels; in CUDA 12's wheels; or one level further up, as on Debian. */
CULI_COLD int culi_find_folder(char folder[CULI_TEXT_SIZE], const char *header) {
    static const char *const places[] = {
        "include",    "include/cccl",   "../cuda_runtime/include", "../cuda_cccl/include",
        "../include", "../include/cccl"};
    const char *library[4] = {NULL};
    char *nvrtc =
        culi_dladdr(nvrtcGetErrorString(NVRTC_SUCCESS), library) ? culi_realpath(*library, NULL) : NULL;
    FILE *file = NULL;
    for (size_t i = 0; nvrtc && !file && i < sizeof places / sizeof *places; i++) {
        *folder = '\0';
        culi_say(folder, "%.*s/../%s/%s", (int)(strrchr(nvrtc, '/') - nvrtc), nvrtc, places[i], header);
        file = fopen(folder, "r");
        folder[strlen(folder) - strlen(header) - 1] = '\0';
    }
    free(nvrtc);
    return file && fclose(file) == 0;
}
#else
#define culi_find_folder(folder, header) (*(folder) = '\0')
#endif

#endif /* NVRTC */

/* ======== module/compile.h: Compiles source with NVRTC. */

#ifndef CULI_NO_NVRTC

#define CULI_OF_RUNTIME "cuda_fp16.h" /* one header from each of the toolkit's two folders */
#define CULI_OF_CCCL "cub/version.cuh"

/* The device's own architecture; or for a device that is newer than NVRTC, the newest PTX. */
CULI_COLD void culi_say_arch(char *flag) {
    int known[64], count = 0, device = 0;
    const int capability = cudaGetDevice(&device) == cudaSuccess ? culi_capability(device) : 90;
    if (nvrtcGetNumSupportedArchs(&count) != NVRTC_SUCCESS || count < 1 || count > 64 ||
        nvrtcGetSupportedArchs(known) != NVRTC_SUCCESS)
        count = 0;
    while (count && known[count - 1] > capability)
        count--;
    const int nearest = count ? known[count - 1] : capability;
    culi_say(flag, "-arch=%s_%d", nearest == capability ? "sm" : "compute", nearest);
}

CULI_COLD void culi_add_flag(struct culi_buffer *flags, const char *flag, const char *value) {
    const char *const both[] = {flag, value};
    culi_append(flags, both, value ? sizeof both : sizeof flag);
}

CULI_COLD nvrtcResult culi_run_with(nvrtcProgram program, const struct culi_buffer *flags,
                                    struct culi_buffer *log) {
    size_t size = 0;
    if (flags->failed)
        return NVRTC_ERROR_OUT_OF_MEMORY;
    const nvrtcResult result = nvrtcCompileProgram(program, (int)(flags->length / sizeof(char *)),
                                                   (const char *const *)(void *)flags->bytes);
    culi_clear(log);
    if (nvrtcGetProgramLogSize(program, &size) == NVRTC_SUCCESS && culi_extend(log, size))
        (void)nvrtcGetProgramLog(program, log->bytes);
    return result;
}

CULI_COLD int culi_misses_header(const struct culi_buffer *log) {
    return log->length && strstr(log->bytes, "open source file");
}

/* Warnings are off: they are shown only beside an error, which they could push out of the message. Only a
 * source that needs the toolkit gets it, since that slows <stdint.h> and changes its types. */
CULI_COLD nvrtcResult culi_run_compiler(nvrtcProgram program, const cuda_launch_module_options *options,
                                        const char *extra, struct culi_buffer *log) {
    const char *const always[] = {"-w", "-default-device", "--device-int128", "--modify-stack-limit=false",
                                  extra};
    char arch[CULI_TEXT_SIZE] = "", runtime[CULI_TEXT_SIZE], cccl[CULI_TEXT_SIZE];
    struct culi_buffer flags = {NULL, 0, 0, 0};
    culi_append(&flags, always, sizeof always - (extra ? 0 : sizeof extra));
    culi_say_arch(arch);
    for (const char *const *at = options->flags; at && *at; at++) {
        culi_add_flag(&flags, *at, NULL);
        if (strncmp(*at, "-arch", 5) == 0 || strncmp(*at, "--gpu-architecture", 18) == 0)
            *arch = '\0';
    }
    if (*arch)
        culi_add_flag(&flags, arch, NULL);
    for (const char *const *at = options->include_paths; at && *at; at++)
        culi_add_flag(&flags, "-I", *at);
    nvrtcResult result = culi_run_with(program, &flags, log);
    if (result == NVRTC_ERROR_COMPILATION && culi_misses_header(log)) {
        if (culi_find_folder(runtime, CULI_OF_RUNTIME))
            culi_add_flag(&flags, "-I", runtime);
        if (culi_find_folder(cccl, CULI_OF_CCCL))
            culi_add_flag(&flags, "-I", cccl);
        result = culi_run_with(program, &flags, log);
    }
    free(flags.bytes);
    return result;
}

/* Takes the cubin, or PTX where the architecture is a virtual one, and the instances' symbols. */
CULI_COLD nvrtcResult culi_collect(nvrtcProgram program, const char *const *instances,
                                   struct culi_buffer *image, struct culi_buffer *symbols) {
    size_t size = 0;
    nvrtcResult result = nvrtcGetCUBINSize(program, &size);
    const int cubin = size > 0;
    if (result == NVRTC_SUCCESS && !cubin)
        result = nvrtcGetPTXSize(program, &size);
    if (result == NVRTC_SUCCESS && culi_extend(image, size))
        result = cubin ? nvrtcGetCUBIN(program, image->bytes) : nvrtcGetPTX(program, image->bytes);
    /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): it forgets the list's NULL at a call to NVRTC */
    for (; result == NVRTC_SUCCESS && instances && *instances; instances++) {
        const char *symbol = "";
        result = nvrtcGetLoweredName(program, *instances, &symbol);
        culi_write(symbols, "%s%c%s%c", *instances, 0, symbol, 0);
    }
    return symbols->failed ? NVRTC_ERROR_OUT_OF_MEMORY : result;
}

CULI_COLD cudaError_t culi_explain_compiler(struct culi_site site, nvrtcResult result,
                                            const struct culi_buffer *log) {
    const cudaError_t status = result == NVRTC_ERROR_COMPILATION      ? cudaErrorInvalidSource
                               : result == NVRTC_ERROR_INVALID_OPTION ? cudaErrorInvalidValue
                               : result == NVRTC_ERROR_OUT_OF_MEMORY  ? cudaErrorMemoryAllocation
                                                                      : cudaErrorUnknown;
    char folder[CULI_TEXT_SIZE];
    const int has_runtime = culi_find_folder(folder, CULI_OF_RUNTIME);
    culi_fail(site, status, "%s",
              result == NVRTC_ERROR_COMPILATION ? "the device code does not compile"
                                                : nvrtcGetErrorString(result));
    culi_say_log(log->length ? log->bytes : "");
    if (culi_misses_header(log) && !(has_runtime && culi_find_folder(folder, CULI_OF_CCCL)))
        culi_say(culi_message(),
                 "\n  check: the toolkit's headers (%s) are not installed beside NVRTC; if the source needs "
                 "one, install them or give their folder in include_paths",
                 has_runtime ? "CUB and cuda/std" : "cuda_fp16.h and its kin");
    return status;
}

/* With no `module`, it only checks the source, and needs no GPU. */
CULI_COLD cudaError_t culi_compile(struct culi_site site, cuda_launch_module **module, const char *source,
                                   const cuda_launch_module_options *options) {
    struct culi_buffer image = {NULL, 0, 0, 0}, symbols = image, log = image;
    nvrtcProgram program = NULL;
    int device = 0;
    if (module)
        CULI_PASS(culi_report(site, cudaGetDevice(&device)));
    nvrtcResult result = culi_create_program(&program, source, options->file_name);
    for (const char *const *at = options->instances; result == NVRTC_SUCCESS && at && *at; at++)
        result = nvrtcAddNameExpression(program, *at);
    if (result == NVRTC_SUCCESS)
        result = culi_run_compiler(program, options, NULL, &log);
    if (result == NVRTC_SUCCESS)
        result = culi_collect(program, options->instances, &image, &symbols);
    const cudaError_t status = result != NVRTC_SUCCESS ? culi_explain_compiler(site, result, &log)
                               : module ? culi_load(site, module, &image, &symbols, "the compiler's output")
                                        : cudaSuccess;
    free(log.bytes);
    free(symbols.bytes);
    free(image.bytes);
    nvrtcDestroyProgram(&program);
    return status;
}

/* Writes the expression for a kernel's twin, if its own symbol hides a type and it has a name to go by. */
CULI_COLD int culi_name_twin(struct culi_buffer *twin, const struct culi_entry *entry) {
    culi_clear(twin);
    if (!entry->has_types && (entry->name == entry->symbol || strchr(entry->name, '<')))
        culi_write(twin, "static_cast<decltype(+%s)>(culi_twin)", entry->name);
    return twin->length != 0;
}

/* The symbol of an extern "C" kernel spells no types, and a template's may spell `T::value_type`. So NVRTC's
 * front end reads the source again, for the symbols of twins with the same parameters. */
CULI_COLD void culi_ask_types(cuda_launch_module *module, const char *source,
                              const cuda_launch_module_options *options) {
    struct culi_buffer text = {NULL, 0, 0, 0}, log = text;
    nvrtcProgram program = NULL;
    const char *symbol = NULL;
    int asked = 0;
    culi_write(&text, "%s\n\ntemplate <class... culi_P> __global__ void culi_twin(culi_P...) {}\n", source);
    if (!text.failed && culi_create_program(&program, text.bytes, options->file_name) == NVRTC_SUCCESS)
        for (size_t i = 0; i < module->entry_count; i++)
            asked |= culi_name_twin(&text, &module->entries[i]) &&
                     nvrtcAddNameExpression(program, text.bytes) == NVRTC_SUCCESS;
    if (asked && culi_run_compiler(program, options, "--fdevice-syntax-only", &log) == NVRTC_SUCCESS)
        for (size_t i = 0; i < module->entry_count; i++)
            if (culi_name_twin(&text, &module->entries[i]) &&
                nvrtcGetLoweredName(program, text.bytes, &symbol) == NVRTC_SUCCESS)
                culi_read_types(&module->entries[i], symbol);
    free(log.bytes);
    free(text.bytes);
    nvrtcDestroyProgram(&program);
}

CULI_FUNCTION cudaError_t cuda_launch_module_compile(cuda_launch_module **module, const char *source,
                                                     const cuda_launch_module_options *options) {
    const struct culi_site site = culi_at(NULL, 0, "cuda_launch_module_compile");
    const cuda_launch_module_options defaults = {NULL, NULL, NULL, NULL};
    if (module)
        *module = NULL;
    if (!module || !source)
        return culi_refuse_null(site, module ? "the source" : "the module's address");
    CULI_PASS(culi_check_encoding(site, source, "the source"));
    source = culi_skip_mark(source);
    if (!source[strspn(source, " \t\r\n")])
        return culi_fail(site, cudaErrorInvalidSource, "the source is empty");
    CULI_PASS(culi_compile(site, module, source, options ? options : &defaults));
    culi_ask_types(*module, source, options ? options : &defaults);
    return cudaSuccess;
}

#endif /* NVRTC */

#ifdef __cplusplus
} /* extern "C++" */
#endif

#endif /* CUDA 12.8 */
#endif /* CUDA_LAUNCH_MODULE_H */
