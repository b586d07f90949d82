/* Generated from src/ by `cmake -P cmake/Join.cmake`. Edit the parts there, not this file. */

/* cuda_launch_module.h: kernels from CUDA source, or from a PTX, cubin or fatbin image, with no nvcc.
 *
 *     CUDA_KERNEL(saxpy, int n, float a, const float *x, float *y);
 *     CUDA_KERNEL_SLOT(saxpy);
 *
 *     cuda_launch_module *module;
 *     CUDA_REQUIRE(cuda_launch_module_compile(&module, source, NULL));
 *     CUDA_REQUIRE(CUDA_KERNEL_BIND(saxpy, module, "saxpy"));
 *     CUDA_LAUNCH(saxpy, (blocks, 256), n, 2.0, x, y);
 *     CUDA_REQUIRE(cuda_launch_module_destroy(module));
 *
 * Needs cudart 12.8 or later. Only a program that calls cuda_launch_module_compile needs NVRTC. The public
 * names come first, and the rest follows a kernel:
 *
 *     check the image -> load -> bind or call; and before those, perhaps compile
 */
#ifndef CUDA_LAUNCH_MODULE_H
#define CUDA_LAUNCH_MODULE_H

#define CULI_COMPANION
#include "cuda_launch.h"

#if CUDART_VERSION < 12080
#error "cuda_launch_module.h and cuda_launch_inline.h need CUDA 12.8 or later"
#else

#ifdef __cplusplus
extern "C++" {
#endif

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
#define CUDA_KERNEL_BIND(name, module, kernel) CULI_BIND(name, module, kernel)

/* Gives the address, on the current device, and the size of a __device__, __constant__ or __managed__
 * variable, which is named as a kernel is. Either of `address` and `size` may be NULL. */
CULI_FUNCTION cudaError_t cuda_launch_module_symbol(const cuda_launch_module *module, const char *name,
                                                    void **address, size_t *size);

/* Launches a kernel whose signature is known only at run time. Each of the `count` arguments is given by its
 * address and its size, which are checked against the compiled kernel. */
CULI_FUNCTION cudaError_t cuda_launch_module_call(const cuda_launch_module *module, const char *name,
                                                  cuda_launch_config config, size_t count,
                                                  void *const *addresses, const size_t *sizes);

/* ======== module/records.h: A module, its kernels and its slots; and what all of its parts need. */

/* One of a module's kernels. It does not change after loading, so calls need no lock. */
struct culi_entry {
    struct culi_export kernel;
    struct culi_parameter *parameters;
    const char *symbol; /* the driver's */
};

/* A name that a kernel or a variable goes by. Of those that have the same name, the highest rank gets it. */
struct culi_name {
    const char *text, *symbol;
    const struct culi_entry *entry; /* NULL for a variable */
    int rank, ambiguous;
};

struct culi_slot {
    struct culi_export kernel;
    struct culi_slot *next, **previous; /* in the module's list, while bound */
    struct culi_parameter parameters[64];
};

struct cuda_launch_module {
    cudaLibrary_t library;
    unsigned count, places;
    struct culi_entry *entries;
    struct culi_slot *slots;
    char *names;             /* "name\0symbol\0" for each, then "\0" */
    struct culi_name *table; /* the same, hashed into `places` places */
    char log[2040];          /* the driver may assemble PTX, and write here, long after the load */
};

/* ======== module/image.h: Checks an image. The runtime takes one without its size, and reads as far as the image's own headers say,
 * so a short one has to be caught here. */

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

CULI_COLD cudaError_t culi_refuse_unlinked(struct culi_site site, cudaError_t status, const char *noun) {
    return culi_fail(site, status,
                     "%s is not linked: it was built with -rdc or -dlto, or uses what it does not define"
                     "\n  fix: build it without those flags, or link it first with nvcc -dlink -fatbin",
                     noun);
}

CULI_COLD const char *culi_skip_mark(const char *text) {
    return strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? text + 3 : text;
}

CULI_COLD cudaError_t culi_check_encoding(struct culi_site site, const char *text, const char *noun) {
    if (strncmp(text, "\xFF\xFE", 2) != 0 && strncmp(text, "\xFE\xFF", 2) != 0)
        return cudaSuccess;
    return culi_fail(site, cudaErrorInvalidSource,
                     "%s is UTF-16 text"
                     "\n  fix: save it as UTF-8",
                     noun);
}

CULI_COLD cudaError_t culi_check_image(struct culi_site site, const struct culi_buffer *image,
                                       const char *noun) {
    const cudaError_t bad = cudaErrorInvalidKernelImage;
    const uint64_t magic = culi_field(image, 0, 4);
    const int elf = magic == 0x464C457F, fatbin = magic == CULI_FATBIN;

    if (magic == 0x7F4E43ED) /* LTO-IR */
        return culi_refuse_unlinked(site, bad, noun);
    if (elf && image->length >= 64 && culi_field(image, 18, 2) != 190) /* EM_CUDA */
        return culi_fail(site, bad,
                         "%s holds code for the host, not for a GPU"
                         "\n  fix: build it with nvcc -fatbin, -cubin or -ptx",
                         noun);
    if (elf || fatbin) {
        const uint64_t end =
            elf ? culi_elf_end(image) : culi_reach(16, culi_field(image, 6, 2), culi_field(image, 8, 8));
        if (end > image->length)
            return culi_fail(site, bad,
                             "%s is a truncated %s: it has %zu bytes, and its headers call for at least %llu",
                             noun, elf ? "cubin" : "fatbin", image->length, (unsigned long long)end);
        if (elf ? culi_ends_in_zeros(image, end) : !culi_entry_kinds(image))
            return culi_fail(site, bad,
                             "%s is a damaged %s: a part of it is zeros or out of place"
                             "\n  fix: download or build it again",
                             noun, elf ? "cubin" : "fatbin");
        return cudaSuccess;
    }
    CULI_PASS(culi_check_encoding(site, image->bytes, noun));
    if (strstr(image->bytes, ".version") && strstr(image->bytes, ".target"))
        return cudaSuccess;
    return culi_fail(site, bad,
                     "%s is not PTX, a cubin or a fatbin, or is truncated inside its header"
                     "\n  fix: give CUDA source to cuda_launch_module_compile",
                     noun);
}

/* ======== module/names.h: Reads names and types from mangled symbols and from declarations' text. */

/* Steps over one part of a mangled name, as "3ops", and gives its text. NULL if there is none. */
CULI_COLD const char *culi_name_part(const char **at, size_t *length) {
    const char *digits = *at + (**at == 'L'), *text = digits + strspn(digits, "0123456789");
    *length = text > digits ? strtoul(digits, NULL, 10) : 0;
    if (!*length || *length > strlen(text))
        return NULL;
    *at = text + *length;
    return text;
}

/* Steps over "_Z" or "_ZN"; NULL if `symbol` is not mangled. */
CULI_COLD const char *culi_name_start(const char *symbol) {
    return strncmp(symbol, "_Z", 2) == 0 ? symbol + 2 + (symbol[2] == 'N') : NULL;
}

/* Adds a pair to a module's names: what the source calls a mangled symbol, and the symbol. The compiler's own
 * names for an anonymous namespace, and for the scope of static variables, are left out. */
CULI_COLD void culi_add_source_name(struct culi_buffer *names, const char *symbol) {
    const char *at = culi_name_start(symbol), *part;
    const size_t start = names->length;
    size_t length = 0;
    while (at && (part = culi_name_part(&at, &length))) {
        if (strncmp(part, "_GLOBAL__N", 10) == 0 || strncmp(part, "_INTERNAL_", 10) == 0)
            continue;
        culi_append(names, "::", names->length > start ? 2 : 0);
        culi_append(names, part, length);
        at = symbol[2] == 'N' ? at : NULL;
    }
    if (names->length > start) {
        culi_append(names, "", 1);
        culi_append(names, symbol, strlen(symbol) + 1);
    }
}

/* The symbol of a variable in a namespace, unless it is static. */
CULI_COLD void culi_mangle(struct culi_buffer *symbol, const char *name) {
    char digits[24];
    culi_append(symbol, "_ZN", 3);
    for (size_t length; *name; name += length + strspn(name + length, ":")) {
        length = strcspn(name, ":");
        culi_append(symbol, digits, (size_t)snprintf(digits, sizeof digits, "%zu", length));
        culi_append(symbol, name, length);
    }
    culi_append(symbol, "E", 1);
}

/* An image records only sizes, but a mangled symbol also spells the types. This reads their kinds as far as
 * they are plain: numbers, named types and pointers to those. The rest stay BYTES. */
CULI_COLD void culi_read_kinds(const struct culi_entry *entry) {
    const char *at = culi_name_start(entry->symbol);
    size_t length = 0;
    if (!at || !culi_name_part(&at, &length))
        return;
    if (entry->symbol[2] == 'N') {
        while (culi_name_part(&at, &length))
            continue;
        if (*at++ != 'E')
            return;
    }
    for (size_t i = 0; i < entry->kernel.signature.count; i++) {
        const int pointer = *at == 'P';
        at += (size_t)pointer + strspn(at + pointer, "KVr");
        const int deeper = *at == 'P';
        at += strspn(at, "PKVr");
        const char letter = *at;
        if (letter && strchr("vbcahstijlmxyfd", letter))
            at++;
        else if (letter == 'S' && at[strspn(at, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")] == '_')
            at = strchr(at, '_') + 1; /* a type that came before */
        else if (!culi_name_part(&at, &length))
            return;
        const size_t size = strchr("st", letter)    ? 2
                            : strchr("ijf", letter) ? 4
                            : strchr("lm", letter)  ? sizeof(long)
                            : strchr("xyd", letter) ? 8
                                                    : 0;
        const unsigned kind = strchr("fd", letter)     ? CULI_FLOATING
                              : strchr("silx", letter) ? CULI_SIGNED
                                                       : CULI_UNSIGNED;
        entry->parameters[i].type =
            (size && !deeper ? (unsigned)size + kind : 0) + (pointer ? CULI_POINTER : 0);
    }
}

/* Whether a parameter's text spells out a pointer. C has no other way to tell one to a struct. */
CULI_COLD int culi_spells_pointer(const char *at, const char *end) {
    at += strcspn(at, "*(<");
    return at < end && *at == '*';
}

/* ======== module/table.h: A module's table of names, in which a call finds its kernel in constant time. */

CULI_FUNCTION int culi_same_but_for_spaces(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strspn(a, " \t");
        b += strspn(b, " \t");
        if (*a != *b || !*a)
            return *a == *b;
    }
}

/* The place that holds a name, or the empty one where it would go. */
CULI_FUNCTION struct culi_name *culi_look_up(const cuda_launch_module *module, const char *name) {
    uint64_t hash = 0;
    for (const char *at = name; *at; at++)
        hash = *at == ' ' || *at == '\t' ? hash : culi_mix(hash, (unsigned char)*at);
    for (hash >>= 32;; hash++) {
        struct culi_name *place = &module->table[hash % module->places];
        if (!place->text || strcmp(place->text, name) == 0 || culi_same_but_for_spaces(place->text, name))
            return place;
    }
}

CULI_COLD void culi_enter(const cuda_launch_module *module, struct culi_name name) {
    struct culi_name *place = culi_look_up(module, name.text);
    if (name.rank > place->rank)
        *place = name;
    else if (name.rank == place->rank && strcmp(name.symbol, place->symbol) != 0)
        place->ambiguous = 1;
}

/* The driver lists no variables, and a static one's symbol cannot be guessed, so the image is searched. */
CULI_COLD void culi_add_static_variables(struct culi_buffer *names, const struct culi_buffer *image) {
    const char *end = image->bytes + image->length;
    char symbol[512];
    for (const char *at = image->bytes; (at = (const char *)memchr(at, '_', (size_t)(end - at))) != NULL;
         at++)
        if (strncmp(at, "_ZN", 3) == 0 &&
            strncmp(at + 3 + strspn(at + 3, "0123456789"), "_INTERNAL_", 10) == 0) {
            size_t length = 0;
            for (; length < sizeof symbol - 1 && culi_is_name(at[length]); length++)
                symbol[length] = at[length];
            symbol[length] = '\0';
            if (symbol[length - 1] == 'E') /* a function's goes on to its parameters */
                culi_add_source_name(names, symbol);
        }
}

/* From the highest rank: a kernel's symbol, its name, its name in an anonymous namespace, a variable's name.
 */
CULI_COLD cudaError_t culi_make_table(cuda_launch_module *module, const struct culi_buffer *image,
                                      const struct culi_buffer *instances) {
    struct culi_buffer names = {NULL, 0, 0, 0};
    culi_append(&names, instances ? instances->bytes : NULL, instances ? instances->length : 0);
    for (unsigned i = 0; i < module->count; i++)
        culi_add_source_name(&names, module->entries[i].symbol);
    culi_add_static_variables(&names, image);
    module->names = names.bytes;
    module->places = 2 * module->count + 1;
    for (size_t i = 0; i < names.length; i++)
        module->places += !names.bytes[i];
    module->table = (struct culi_name *)calloc(module->places, sizeof *module->table);
    if (names.failed || !module->table)
        return cudaErrorMemoryAllocation;

    for (unsigned i = 0; i < module->count; i++) {
        const struct culi_entry *entry = &module->entries[i];
        const struct culi_name name = {entry->symbol, entry->symbol, entry, 4, 0};
        culi_enter(module, name);
    }
    for (const char *at = names.bytes, *symbol; *at; at = symbol + strlen(symbol) + 1) {
        symbol = at + strlen(at) + 1;
        const struct culi_entry *entry = culi_look_up(module, symbol)->entry;
        const struct culi_name name = {at, symbol, entry,
                                       !entry                         ? 1
                                       : strstr(symbol, "_GLOBAL__N") ? 2
                                                                      : 3,
                                       0};
        culi_enter(module, name);
    }
    return cudaSuccess;
}

/* ======== module/load.h: Loads an image, and learns its kernels. */

#include <errno.h>

/* What is asked of the driver, whose codes are the runtime's. The runtime loads lazily, and says of an image
 * that it cannot use only that it has no kernels. And the only way to count parameters is to ask for one too
 * many, which in the runtime would replace an error that the program has yet to collect. */
struct culi_driver {
    cudaError_t(CUDARTAPI *load_now)(void **, cudaLibrary_t);
    cudaError_t(CUDARTAPI *name)(const char **, cudaKernel_t);
    cudaError_t(CUDARTAPI *parameter)(cudaKernel_t, size_t, size_t *, size_t *);
};

CULI_COLD cudaError_t culi_read_entry(struct culi_entry *entry, struct culi_driver driver,
                                      cudaKernel_t handle) {
    const struct culi_export kernel = CULI_OWN_EXPORT(handle, 0, NULL);
    struct culi_signature *signature = &entry->kernel.signature;
    size_t offset = 0, count = 0, size = 0;
    cudaError_t status;
    CULI_PASS(driver.name(&entry->symbol, handle));
    while ((status = driver.parameter(handle, count, &offset, &size)) == cudaSuccess)
        count++;
    if (status != cudaErrorInvalidValue)
        return status;
    entry->parameters = (struct culi_parameter *)calloc(count + 1, sizeof *entry->parameters);
    if (!entry->parameters)
        return cudaErrorMemoryAllocation;
    entry->kernel = kernel;
    signature->count = count;
    signature->parameters = entry->parameters;
    for (size_t i = 0; i < count; i++) {
        CULI_PASS(driver.parameter(handle, i, &offset, &size));
        entry->parameters[i].size = (unsigned)size;
    }
    culi_read_kinds(entry);
    return cudaSuccess;
}

CULI_COLD cudaError_t culi_read_module(cuda_launch_module *module, const char *image) {
    enum cudaJitOption options[] = {cudaJitErrorLogBuffer, cudaJitErrorLogBufferSizeBytes};
    void *values[] = {module->log, NULL};
    const uintptr_t room = sizeof module->log - 1;
    struct culi_driver driver;
    void *loaded = NULL;
    unsigned count = 0;
    memcpy(&values[1], &room, sizeof room); /* the runtime takes this number in place of a pointer */
    CULI_PASS(cudaFree(NULL));              /* gives this thread the context that the driver needs */
    CULI_PASS(culi_from_driver(&driver.load_now, "cuLibraryGetModule", 12040));
    CULI_PASS(culi_from_driver(&driver.name, "cuKernelGetName", 12040));
    CULI_PASS(culi_from_driver(&driver.parameter, "cuKernelGetParamInfo", 12040));
    CULI_PASS(cudaLibraryLoadData(&module->library, image, options, values, 2, NULL, NULL, 0));
    CULI_PASS(driver.load_now(&loaded, module->library));
    CULI_PASS(cudaLibraryGetKernelCount(&count, module->library));
    if (!count)
        return cudaSuccess;

    cudaKernel_t *handles = (cudaKernel_t *)calloc(count, sizeof(cudaKernel_t));
    module->entries = (struct culi_entry *)calloc(count, sizeof *module->entries);
    cudaError_t status = handles && module->entries ? cudaSuccess : cudaErrorMemoryAllocation;
    if (status == cudaSuccess)
        status = cudaLibraryEnumerateKernels(handles, count, module->library);
    for (unsigned i = 0; status == cudaSuccess && i < count; i++, module->count++)
        status = culi_read_entry(&module->entries[i], driver, handles[i]);
    free(handles);
    return status;
}

/* The capture mode is relaxed, here and for loading, so that a capture under way stays valid. */
CULI_COLD cudaError_t culi_unload(cuda_launch_module *module) {
    cudaError_t status = cudaSuccess;
    if (module->library)
        CULI_RELAXED(status = cudaLibraryUnload(module->library));
    CULI_INCREMENT(CULI_BINDS);
    for (unsigned i = 0; i < module->count; i++)
        free(module->entries[i].parameters);
    free(module->entries);
    free(module->names);
    free(module->table);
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

/* The driver calls PTX for a later GPU invalid, as it does PTX that is damaged. */
CULI_COLD int culi_is_for_later_gpu(const char *ptx) {
    const char *target = strstr(ptx, ".target"), *arch = target ? strstr(target, "sm_") : NULL;
    int device = 0;
    return arch && cudaGetDevice(&device) == cudaSuccess &&
           strtol(arch + 3, NULL, 10) > culi_capability(device);
}

/* A `status` of success is for an image with no kernel. */
CULI_COLD cudaError_t culi_explain_load(struct culi_site site, cudaError_t status, const char *log,
                                        const struct culi_buffer *image, int compiled_here,
                                        const char *noun) {
    int driver = 0, device = 0;
    if (status == cudaErrorInvalidPtx && culi_is_for_later_gpu(image->bytes))
        status = cudaErrorNoKernelImageForDevice;
    if (cudaDriverGetVersion(&driver) == cudaSuccess && driver &&
        (driver < 12040 || status == cudaErrorCallRequiresNewerDriver))
        return culi_fail(site, cudaErrorInsufficientDriver,
                         "the driver supports CUDA %d.%d, which is too old for modules"
                         "\n  fix: update it to one that supports CUDA %d.%d",
                         driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000,
                         CUDART_VERSION % 1000 / 10);
    if (status == cudaErrorNoKernelImageForDevice && compiled_here && cudaGetDevice(&device) == cudaSuccess)
        return culi_fail(site, status,
                         "the source was compiled for another architecture than this GPU's, which is sm_%d"
                         "\n  fix: take -arch out of the options' flags",
                         culi_capability(device));
    if (status == cudaErrorSymbolNotFound || strstr(log, "Unresolved extern") ||
        (status == cudaErrorNoKernelImageForDevice && culi_field(image, 0, 4) == CULI_FATBIN &&
         culi_entry_kinds(image) & CULI_LTO_ENTRY))
        return culi_refuse_unlinked(site, status, noun);
    if (status == cudaSuccess)
        return culi_fail(site, cudaErrorSymbolNotFound,
                         "%s holds no kernel"
                         "\n  fix: check that it is complete; list a template's instances in the options",
                         noun);
    if (status == cudaErrorInvalidPtx || status == cudaErrorInvalidKernelImage)
        return culi_fail(site, status, "the driver rejects %s, which may be damaged or truncated", noun);
    return culi_report(site, status);
}

/* `noun` is what a message calls the image. Only one that was compiled here has `instances`. */
CULI_COLD cudaError_t culi_load(struct culi_site site, cuda_launch_module **result,
                                const struct culi_buffer *image, const struct culi_buffer *instances,
                                const char *noun) {
    if (image->failed)
        return culi_no_memory(site);
    if (!image->bytes || !image->length)
        return culi_fail(site, cudaErrorInvalidKernelImage, "%s is empty", noun);
    if (instances && !*image->bytes) /* all that NVRTC gives with -dlto */
        return culi_refuse_unlinked(site, cudaErrorInvalidKernelImage, noun);
    CULI_PASS(culi_check_image(site, image, noun));
    cuda_launch_module *module = (cuda_launch_module *)calloc(1, sizeof *module);
    if (!module)
        return culi_no_memory(site);
    cudaError_t status;
    CULI_RELAXED(status = culi_read_module(module, culi_skip_mark(image->bytes)));
    if (status == cudaSuccess)
        status = culi_make_table(module, image, instances);
    if (status == cudaSuccess && module->count) {
        *result = module;
        return status;
    }
    status = culi_explain_load(site, status, module->log, image, instances != NULL, noun);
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

/* ======== module/bind.h: Finds a module's kernel by name, and binds it to a slot or calls it; or finds a variable. */

#define CULI_BIND_FIRST "\n  fix: call CUDA_KERNEL_BIND before this launch"
#define CULI_NEVER_BOUND "the kernel has not been bound to a module" CULI_BIND_FIRST

#define CULI_SLOT_OF(name)                                                                        \
    CULI_EXTERN CULI_PROTECTED CULI_GETTER(name);                                                 \
    CULI_EXTERN CULI_GETTER(name) {                                                               \
        static struct culi_slot culi_own = {                                                      \
            {NULL, CULI_NEVER_BOUND, CULI_IS_SLOT, {0, NULL}, cudaPeekAtLastError, culi_execute}, \
            NULL,                                                                                 \
            NULL,                                                                                 \
            {{0, 0}}};                                                                            \
        (void)sizeof CULI_KERNEL(name); /* it must be declared */                                 \
        return &culi_own.kernel;                                                                  \
    }                                                                                             \
    struct culi_slot

#define CULI_BIND(name, module, kernel) culi_bind(CULI_KERNEL(name), #name, module, kernel)

CULI_FUNCTION cudaError_t culi_check_module(struct culi_site site, const cuda_launch_module *module,
                                            const char *name) {
    if (module && name)
        return cudaSuccess;
    culi_refuse_null(site, module ? "the name" : "the module");
    return cudaErrorInvalidValue; /* spelled out, or gcc would warn of what follows a NULL */
}

/* Lists the symbols that share a name. */
CULI_COLD void culi_say_symbols(const cuda_launch_module *module, const struct culi_name *name) {
    for (const char *at = module->names, *symbol; name->ambiguous && *at; at = symbol + strlen(symbol) + 1) {
        symbol = at + strlen(at) + 1;
        if (strcmp(at, name->text) == 0)
            culi_say(culi_message(), "\n    %s", symbol);
    }
}

/* The one kernel that goes by `name`; or NULL, and a message for cudaErrorSymbolNotFound. */
CULI_FUNCTION const struct culi_entry *culi_find_entry(struct culi_site site,
                                                       const cuda_launch_module *module, const char *name) {
    const struct culi_name *found = culi_look_up(module, name);
    if (found->entry && !found->ambiguous)
        return found->entry;
    culi_fail(site, cudaErrorSymbolNotFound,
              "the module has %s kernel called \"%.*s\""
              "\n  fix: %s",
              found->entry ? "more than one" : "no", culi_clip(name, strlen(name), 600), name,
              strchr(name, '<') ? "list it in the options' instances, or use one of these symbols:"
                                : "use one of these symbols:");
    for (unsigned i = 0; !found->entry && i < module->count; i++)
        culi_say(culi_message(), "\n    %s", module->entries[i].symbol);
    culi_say_symbols(module, found);
    return NULL;
}

/* Compares the caller's parameters, `here`, with the compiled kernel's. */
CULI_COLD cudaError_t culi_match(struct culi_site site, const struct culi_kernel *kernel,
                                 const struct culi_parameter *here, const struct culi_entry *entry) {
    const struct culi_parameter *there = entry->parameters;
    char *text = culi_message();
    if (kernel->signature.count != entry->kernel.signature.count)
        return culi_fail(site, cudaErrorInvalidValue,
                         "the declaration has %zu parameters, but the compiled kernel %s has %zu",
                         kernel->signature.count, entry->symbol, entry->kernel.signature.count);
    for (size_t i = 0; i < kernel->signature.count; i++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): it does not tie an array to its count */
        if (!culi_clashes(here[i], there[i]))
            continue;
        culi_fail(site, cudaErrorInvalidValue, "parameter ");
        culi_say_label(text, kernel, i);
        culi_say_clash(text, here[i], "in the declaration", there[i]);
        culi_say(text, " in the compiled kernel %s", entry->symbol);
        return cudaErrorInvalidValue;
    }
    return cudaSuccess;
}

CULI_COLD void culi_unbind(struct culi_slot *slot) {
    if (slot->previous)
        *slot->previous = slot->next;
    if (slot->next)
        slot->next->previous = slot->previous;
    slot->next = NULL;
    slot->previous = NULL;
    slot->kernel.handle = NULL;
    slot->kernel.absent = "the module that the kernel was bound to has been destroyed" CULI_BIND_FIRST;
}

CULI_COLD cudaError_t culi_bind(struct culi_kernel kernel, const char *declared_as,
                                cuda_launch_module *module, const char *name) {
    const struct culi_site site = culi_at(NULL, 0, "CUDA_KERNEL_BIND");
    struct culi_parameter here[64];
    CULI_PASS(culi_check_module(site, module, name));
    if (!(kernel.exported->flags & CULI_IS_SLOT))
        return culi_fail(site, cudaErrorInvalidValue,
                         "%s is exported by a .cu file"
                         "\n  fix: replace its CUDA_KERNEL_EXPORT with a CUDA_KERNEL_SLOT in a host file",
                         declared_as);
    const struct culi_entry *entry = culi_find_entry(site, module, name);
    if (!entry)
        return cudaErrorSymbolNotFound;

    const char *label = kernel.labels;
    for (size_t i = 0; i < kernel.signature.count; i++) {
        const char *end = culi_item_end(label, 1);
        here[i] = kernel.signature.parameters[i];
        if (culi_spells_pointer(label, end))
            here[i].type |= CULI_POINTER;
        label = end + (*end == ',');
    }
    CULI_PASS(culi_match(site, &kernel, here, entry));

    struct culi_slot *slot = (struct culi_slot *)culi_writable(kernel.exported);
    culi_unbind(slot);
    memcpy(slot->parameters, here, kernel.signature.count * sizeof *here);
    slot->kernel.handle = entry->kernel.handle;
    slot->kernel.absent = NULL;
    CULI_INCREMENT(CULI_BINDS);
    slot->kernel.signature = kernel.signature;
    slot->kernel.signature.parameters = slot->parameters;
    slot->next = module->slots;
    slot->previous = &module->slots;
    if (slot->next)
        slot->next->previous = &slot->next;
    module->slots = slot;
    return cudaSuccess;
}

CULI_FUNCTION cudaError_t cuda_launch_module_destroy(cuda_launch_module *module) {
    const struct culi_site site = culi_at(NULL, 0, "cuda_launch_module_destroy");
    if (!module)
        return cudaSuccess;
    while (module->slots)
        culi_unbind(module->slots);
    return culi_report(site, culi_unload(module));
}

CULI_FUNCTION cudaError_t cuda_launch_module_call(const cuda_launch_module *module, const char *name,
                                                  cuda_launch_config config, size_t count,
                                                  void *const *addresses, const size_t *sizes) {
    const struct culi_site site = culi_at(NULL, 0, "cuda_launch_module_call");
    CULI_PASS(culi_check_module(site, module, name));
    if (count && (!addresses || !sizes))
        return culi_refuse_null(site, sizes ? "addresses" : "sizes");
    const struct culi_entry *entry = culi_find_entry(site, module, name);
    if (!entry)
        return cudaErrorSymbolNotFound;
    const struct culi_signature *signature = &entry->kernel.signature;
    if (count != signature->count)
        return culi_fail(site, cudaErrorInvalidValue, "%s takes %zu arguments, but was given %zu", name,
                         signature->count, count);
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

    const struct culi_kernel kernel = {&entry->kernel, NULL, *signature, ""};
    const struct culi_command command = culi_make_command(culi_at(NULL, 0, name), kernel, &config, addresses);
    return culi_launch(&command);
}

/* The driver is asked, since a miss in the runtime would replace an error that the program has yet to
 * collect. */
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
    struct culi_buffer symbol = {NULL, 0, 0, 0};
    size_t unwanted;
    if (address)
        *address = NULL;
    size = size ? size : &unwanted;
    *size = 0;
    CULI_PASS(culi_check_module(site, module, name));
    const struct culi_name *known = culi_look_up(module, name);
    if (strstr(name, "::"))
        culi_mangle(&symbol, name);
    cudaError_t status = symbol.failed
                             ? cudaErrorMemoryAllocation
                             : culi_get_variable(module, symbol.bytes ? symbol.bytes : name, address, size);
    if (status == cudaErrorSymbolNotFound && known->symbol && !known->ambiguous)
        status = culi_get_variable(module, known->symbol, address, size);
    free(symbol.bytes);
    if (status != cudaErrorSymbolNotFound)
        return culi_report(site, status);
    culi_fail(site, status, "the module has %s variable called \"%.*s\"",
              known->ambiguous && !known->entry ? "more than one" : "no", culi_clip(name, strlen(name), 600),
              name);
    culi_say_symbols(module, known);
    return status;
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
#define CULI_LAUNCH_H "#pragma once\n#define CUDA_LAUNCH_H\n#define CULI_EXECUTES\n" \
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

/* The folder of the NVRTC in use, which is the file that holds its texts; or "". Unlike dladdr, this needs no
 * other library, and sees through links. */
CULI_FUNCTION const char *culi_nvrtc_folder(char *line, int size) {
    const uintptr_t inside = (uintptr_t)nvrtcGetErrorString(NVRTC_SUCCESS);
    FILE *maps = fopen("/proc/self/maps", "r");
    char *path = NULL;
    if (!maps)
        return "";
    while (!path && fgets(line, size, maps)) {
        char *end = line;
        if (strtoull(line, &end, 16) <= inside && *end == '-' && inside < strtoull(end + 1, NULL, 16))
            path = strchr(line, '/');
    }
    fclose(maps);
    if (path)
        *strrchr(path, '/') = '\0';
    return path ? path : "";
}

/* The folders of the runtime's headers and of CCCL's; "" for one that is not installed. */
struct culi_toolkit {
    char folders[2][1024];
};

/* They lie beside NVRTC: in a toolkit, conda or CUDA 13's wheels; or last, in CUDA 12's wheels. */
CULI_COLD void culi_find_toolkit(struct culi_toolkit *toolkit) {
    static const char *const known[] = {"cuda_fp16.h", "cub/version.cuh"};
    static const char *const places[] = {"include", "include/cccl", "../cuda_runtime/include",
                                         "../cuda_cccl/include"};
    char line[1024], path[sizeof *toolkit->folders];
    const char *nvrtc = culi_nvrtc_folder(line, sizeof line);
    for (size_t part = 0; part < 2; part++)
        for (size_t i = 0; i < sizeof places / sizeof *places && !*toolkit->folders[part]; i++) {
            const int length = snprintf(path, sizeof path, "%s/../%s/%s", nvrtc, places[i], known[part]);
            FILE *file = *nvrtc && length < (int)sizeof path ? fopen(path, "r") : NULL;
            if (file && fclose(file) == 0)
                memcpy(toolkit->folders[part], path, (size_t)length - strlen(known[part]) - 1);
        }
}

#endif /* NVRTC */

/* ======== module/compile.h: Compiles source with NVRTC. */

#ifndef CULI_NO_NVRTC

/* The device's own architecture; or for a device that is newer than NVRTC, the newest PTX. */
CULI_COLD void culi_arch_flag(char *flag, size_t size, int capability) {
    int known[64], count = 0;
    if (nvrtcGetNumSupportedArchs(&count) != NVRTC_SUCCESS || count < 1 || count > 64 ||
        nvrtcGetSupportedArchs(known) != NVRTC_SUCCESS)
        count = 0;
    while (count && known[count - 1] > capability)
        count--;
    const int nearest = count ? known[count - 1] : capability;
    snprintf(flag, size, "-arch=%s_%d", nearest == capability ? "sm" : "compute", nearest);
}

CULI_COLD size_t culi_list_length(const char *const *list) {
    size_t length = 0;
    while (list && list[length])
        length++;
    return length;
}

/* Warnings are off: they are shown only beside an error, which they could push out of the message. */
CULI_COLD nvrtcResult culi_run_compiler(nvrtcProgram program, const cuda_launch_module_options *options,
                                        int capability, const struct culi_toolkit *toolkit) {
    const size_t given = culi_list_length(options->flags), paths = culi_list_length(options->include_paths);
    const char **flags = (const char **)malloc((given + 2 * paths + 9) * sizeof *flags);
    char arch[32];
    int count = 0, has_arch = 0;
    if (!flags)
        return NVRTC_ERROR_OUT_OF_MEMORY;
    flags[count++] = "-w";
    flags[count++] = "-default-device";
    flags[count++] = "--device-int128";
    flags[count++] = "--modify-stack-limit=false";
    for (size_t i = 0; options->flags && i < given; i++) {
        const char *flag = flags[count++] = options->flags[i];
        has_arch |= strncmp(flag, "-arch", 5) == 0 || strncmp(flag, "--gpu-architecture", 18) == 0;
    }
    for (size_t i = 0; options->include_paths && i < paths; i++) {
        flags[count++] = "-I";
        flags[count++] = options->include_paths[i];
    }
    for (size_t i = 0; i < 2; i++)
        if (*toolkit->folders[i]) {
            flags[count++] = "-I";
            flags[count++] = toolkit->folders[i];
        }
    culi_arch_flag(arch, sizeof arch, capability);
    if (!has_arch)
        flags[count++] = arch;
    const nvrtcResult result = nvrtcCompileProgram(program, count, flags);
    free((void *)flags);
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
        culi_append(symbols, *instances, strlen(*instances) + 1);
        culi_append(symbols, symbol, strlen(symbol) + 1);
    }
    return symbols->failed ? NVRTC_ERROR_OUT_OF_MEMORY : result;
}

CULI_COLD const char *culi_read_log(nvrtcProgram program, struct culi_buffer *log) {
    size_t size = 0;
    const int read = nvrtcGetProgramLogSize(program, &size) == NVRTC_SUCCESS && culi_extend(log, size) &&
                     nvrtcGetProgramLog(program, log->bytes) == NVRTC_SUCCESS;
    return read ? log->bytes : "";
}

CULI_COLD int culi_misses_header(nvrtcProgram program) {
    struct culi_buffer log = {NULL, 0, 0, 0};
    const int misses = strstr(culi_read_log(program, &log), "open source file") != NULL;
    free(log.bytes);
    return misses;
}

CULI_COLD cudaError_t culi_explain_compiler(struct culi_site site, nvrtcProgram program, nvrtcResult result,
                                            const struct culi_toolkit *toolkit) {
    const cudaError_t status = result == NVRTC_ERROR_COMPILATION      ? cudaErrorInvalidSource
                               : result == NVRTC_ERROR_INVALID_OPTION ? cudaErrorInvalidValue
                               : result == NVRTC_ERROR_OUT_OF_MEMORY  ? cudaErrorMemoryAllocation
                                                                      : cudaErrorUnknown;
    struct culi_buffer log = {NULL, 0, 0, 0};
    if (result == NVRTC_ERROR_COMPILATION)
        culi_fail(site, status, "the device code does not compile");
    else
        culi_fail(site, status, "NVRTC gave %s", nvrtcGetErrorString(result));
    culi_say_log(culi_read_log(program, &log));
    if (culi_misses_header(program) && !(*toolkit->folders[0] && *toolkit->folders[1]))
        culi_say(culi_message(),
                 "\n  check: the toolkit's headers (%s) are not installed beside NVRTC; if the source needs "
                 "one, install them or give their folder in include_paths",
                 *toolkit->folders[0] ? "CUB and cuda/std" : "cuda_fp16.h and its kin");
    free(log.bytes);
    return status;
}

/* With no `module`, it only checks the source, and needs no GPU. */
CULI_COLD cudaError_t culi_compile(struct culi_site site, cuda_launch_module **module, const char *source,
                                   const cuda_launch_module_options *options) {
    struct culi_buffer image = {NULL, 0, 0, 0}, symbols = {NULL, 0, 0, 0};
    struct culi_toolkit toolkit = {{"", ""}};
    nvrtcProgram program = NULL;
    int device = 0;
    const cudaError_t found = cudaGetDevice(&device);
    if (module)
        CULI_PASS(culi_report(site, found));
    const int capability = found == cudaSuccess ? culi_capability(device) : 90;
    nvrtcResult result = culi_create_program(&program, source, options->file_name);
    for (const char *const *at = options->instances; result == NVRTC_SUCCESS && at && *at; at++)
        result = nvrtcAddNameExpression(program, *at);
    if (result == NVRTC_SUCCESS)
        result = culi_run_compiler(program, options, capability, &toolkit);
    /* Only a source that needs the toolkit gets it, since that slows <stdint.h> and changes its types. */
    if (result == NVRTC_ERROR_COMPILATION && culi_misses_header(program)) {
        culi_find_toolkit(&toolkit);
        result = culi_run_compiler(program, options, capability, &toolkit);
    }
    if (result == NVRTC_SUCCESS)
        result = culi_collect(program, options->instances, &image, &symbols);
    const cudaError_t status = result != NVRTC_SUCCESS
                                   ? culi_explain_compiler(site, program, result, &toolkit)
                               : module ? culi_load(site, module, &image, &symbols, "the compiler's output")
                                        : cudaSuccess;
    free(symbols.bytes);
    free(image.bytes);
    nvrtcDestroyProgram(&program);
    return status;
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
    return culi_compile(site, module, source, options ? options : &defaults);
}

#endif /* NVRTC */

#ifdef __cplusplus
} /* extern "C++" */
#endif

#endif /* CUDA 12.8 */
#endif /* CUDA_LAUNCH_MODULE_H */
