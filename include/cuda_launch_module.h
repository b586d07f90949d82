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
 * Needs cudart 12.8 or later. Only a program that calls cuda_launch_module_compile needs NVRTC. What that
 * compiles is kept on disk, in the folder that CUDA_LAUNCH_CACHE names or else in ~/.cache/cuda-launch. */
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

/* ======== module/api.h: The public names of modules. The top of cuda_launch_module.h shows them in use. */

#ifdef __has_include
#if !__has_include(<nvrtc.h>)
#define CULI_NO_NVRTC
#endif
#endif
#ifndef CULI_NO_NVRTC
#include <nvrtc.h>
#endif

/* Each function returns a status, and on failure leaves its cause in cuda_launch_last_message(). Any number
 * of threads may make modules, bind, launch and call at once. Only a destroy must not overlap another
 * thread's use of that module, or of a slot that is bound to it. */
typedef struct cuda_launch_module cuda_launch_module;

/* How to compile. Zero means default, and each list ends with NULL. */
typedef struct cuda_launch_module_options {
    /* This is what the compiler's log calls the source. `#include "x.h"` looks in its folder first. */
    const char *file_name;

    /* These are NVRTC's options, as "-DTILE=16". Without an "-arch=", the code is for the current device. */
    const char *const *flags;

    /* These are the folders in which to look for headers. */
    const char *const *include_paths;

    /* These are the instances of template kernels to compile, as "ops::sum<float, 256>". */
    const char *const *instances;
} cuda_launch_module_options;

/* These make a module from source text, from an image in memory, or from an image in a file. The module keeps
 * none of the arguments. On failure, `*module` is NULL. `options` may be NULL. */
#ifndef CULI_NO_NVRTC
CULI_FUNCTION cudaError_t cuda_launch_module_compile(cuda_launch_module **module, const char *source,
                                                     const cuda_launch_module_options *options);
#else
#define cuda_launch_module_compile(...) culi_compiling_needs_nvrtc_h_which_was_not_found
#endif
CULI_FUNCTION cudaError_t cuda_launch_module_load(cuda_launch_module **module, const void *image,
                                                  size_t size);
CULI_FUNCTION cudaError_t cuda_launch_module_open(cuda_launch_module **module, const char *path);

/* Empties the module's slots, waits for its running kernels and unloads it. A graph that has captured its
 * kernels keeps them for as long as it lasts. A NULL module is ignored. */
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

/* ======== module/overview.h: How a module works.
 *
 * A module is a cudaLibrary_t, together with what is known of its kernels. The rest of this header uses these
 * words:
 *
 *     image      Compiled code: PTX, a cubin or a fatbin.
 *     symbol     What the driver calls a kernel or a variable, such as _ZN3ops6negateEPii.
 *     name       What the source calls it, such as ops::negate.
 *     instance   An item of the options' `instances`, such as ops::sum<float, 256>.
 *     entry      A module's record of one kernel.
 *     export     The record by which a launch finds a declared kernel: its handle and its signature.
 *     slot       What CUDA_KERNEL_SLOT defines. It takes the place of a .cu file's export.
 *     binding    The export that a slot gives while it is bound to one kernel.
 *     layout     A sample of a struct parameter's bytes, which shows where its members lie.
 *     job        All the input of one run of NVRTC.
 *     outcome    All the output of that run: an image, or a log of errors.
 *     retired    A module that is destroyed, but stays loaded because a graph has its kernels.
 *
 * A kernel goes through these parts:
 *
 *     compile.h    A source and its options become jobs. The source may include what includes.h offers.
 *     cache.h      A job's outcome is read from disk, or else job.h runs NVRTC.
 *     image.h      An image that would mislead the driver is refused.
 *     load.h       The driver loads the image, and tells each kernel's symbol and its parameters' sizes.
 *     symbols.h    The symbol tells the kernel's name and its parameters' types.
 *     names.h      A name leads to a symbol, and that to an entry.
 *     bind.h       The entry is checked against a declaration, with the help of image_signature.h.
 *     slots.h      The slot points to a binding for that kernel, which is launched as any export is.
 *     call.h       An entry can also be launched without a declaration.
 *     unload.h     A module that is destroyed is unloaded, once no graph has its kernels.
 *
 * These always hold:
 *
 * - A module's entries and names do not change once it is made, so finding a kernel takes no lock.
 * - The count of binds (culi_count_bind) is raised whenever a slot or a handle may come to mean another
 *   kernel. The core and batches then forget what they have remembered about kernels.
 * - The cache decides only how long a compile takes, and never what it gives. So whatever changes the
 *   compiled code reaches NVRTC through a struct culi_job, all of which is in the cache's key. */

#ifndef CULI_COMMON_BUFFER_H
#define CULI_COMMON_BUFFER_H

/* ======== common/buffer.h: A buffer is an array of bytes that grows as it is appended to. The other headers keep texts in it, and
 * arrays of any type. Growing may move the bytes, and the owner ends by calling free(buffer.bytes).
 *
 * Once memory has run out, a buffer takes nothing more. So its user may append many times, and check `failed`
 * only at the end. */

/* A buffer that is all zeros is empty. */
struct culi_buffer {
    char *bytes;     /* is NULL before the first append; afterwards, a '\0' follows the bytes */
    size_t length;   /* does not count the '\0' */
    size_t capacity; /* is the size of the allocation */
    int failed;      /* whether memory has run out */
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

/* Adds `more` bytes for the caller to fill, and returns their address. Returns NULL if memory has run out. */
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

/* Appends text, as printf formats it. */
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

/* ======== common/failure.h: How a function of the batch, module and inline headers fails.
 *
 * It writes a message into the calling thread's state, where cuda_launch_last_message() finds it, and returns
 * the status. culi_fail starts the message, and culi_say(culi_message(), ...) adds to it. A `site` is what
 * the message's heading names: the public function or the kernel, and its file and line if those are
 * known. */

/* Starts this thread's message, and returns `status`. `cause` is a printf format. */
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

/* Gives a thread a message that was saved from an earlier failure, and returns `status`. */
CULI_COLD cudaError_t culi_fail_again(struct culi_thread *thread, cudaError_t status, const char *message) {
    thread->explained = status;
    snprintf(thread->message, sizeof thread->message, "%s", message);
    return status;
}

/* These two return a constant, and not culi_fail's result, so that the compiler's warnings can tell that they
 * never return cudaSuccess. */
CULI_COLD cudaError_t culi_no_memory(struct culi_site site) {
    culi_fail(site, cudaErrorMemoryAllocation, "the host is out of memory");
    return cudaErrorMemoryAllocation;
}

CULI_COLD cudaError_t culi_refuse_null(struct culi_site site, const char *argument) {
    culi_fail(site, cudaErrorInvalidValue, "%s is NULL", argument);
    return cudaErrorInvalidValue;
}

#endif /* CULI_COMMON_FAILURE_H */

/* ======== module/system.h: The functions and records of Linux's C library that modules use.
 *
 * Their own headers would take hundreds of plain names from the program, such as `link` and `pause`, and hide
 * half of these functions unless it defines _GNU_SOURCE. So they are declared here under our prefix.
 * tests/module/system.c compares the copies with the originals. */

#include <errno.h>

/* This makes a function that we declare stand for the C library's function `name`. */
#define CULI_LINKED_AS(name) __asm__(#name)

/* Before glibc 2.34, these are in libdl and libpthread. cudart loads both, and a weak reference keeps them
 * off the program's link line. */
#define CULI_WEAKLY_LINKED_AS(name) __asm__(#name) __attribute__((__weak__))

/* ---- Shared libraries ---- */

enum { CULI_RTLD_LAZY = 1 };

/* This is Dl_info. */
struct culi_address_info {
    const char *file;
    const void *base, *symbol, *address;
};

void *culi_dlopen(const char *file, int mode) CULI_WEAKLY_LINKED_AS(dlopen);
void *culi_dlsym(void *library, const char *name) CULI_WEAKLY_LINKED_AS(dlsym);
int culi_dladdr(const void *address, struct culi_address_info *info) CULI_WEAKLY_LINKED_AS(dladdr);

/* Sets the pointer at `function` to a function of a library that the program need not link, and returns
 * whether there is one. The library stays loaded. */
CULI_COLD int culi_from_library(void *function, const char *file, const char *name) {
    void *library = culi_dlopen(file, CULI_RTLD_LAZY);
    void *address = library ? culi_dlsym(library, name) : NULL;
    memcpy(function, (const void *)&address, sizeof address);
    return address != NULL;
}

/* ---- Semaphores ---- */

/* This is sem_t. */
struct culi_semaphore {
    uint64_t words[4];
};

int culi_sem_init(struct culi_semaphore *semaphore, int is_shared, unsigned value)
    CULI_WEAKLY_LINKED_AS(sem_init);
int culi_sem_trywait(struct culi_semaphore *semaphore) CULI_WEAKLY_LINKED_AS(sem_trywait);

/* This is declared with the type of a cudaHostFn_t, so that it can be a user object's destructor. */
void culi_sem_post(void *semaphore) CULI_WEAKLY_LINKED_AS(sem_post);

/* ---- Files ---- */

enum {
    CULI_AT_FDCWD = -100,
    CULI_AT_EMPTY_PATH = 0x1000,
    CULI_STATX_BASIC_STATS = 0x7FF,
    CULI_O_WRONLY = 01,
    CULI_O_CREAT = 0100,
    CULI_O_EXCL = 0200,
    CULI_O_NONBLOCK = 04000,
    CULI_O_CLOEXEC = 02000000,
    CULI_S_IFMT = 0170000,
    CULI_S_IFREG = 0100000,
    CULI_S_IFDIR = 0040000,
    CULI_RLIMIT_FSIZE = 1,
    CULI_CLOCK_REALTIME = 0
};

/* This is struct statx_timestamp. */
struct culi_file_time {
    int64_t seconds;
    uint32_t nanoseconds, reserved;
};

/* This is struct statx, which unlike struct stat is the same on every processor. */
struct culi_file_status {
    uint32_t mask, block_size;
    uint64_t attributes;
    uint32_t links, owner, group;
    uint16_t mode, padding;
    uint64_t inode, size, blocks, attributes_mask;
    struct culi_file_time accessed, created, changed, modified;
    uint64_t rest[16];
};

/* This is struct dirent64. */
struct culi_folder_entry {
    uint64_t inode, offset;
    uint16_t length;
    uint8_t type;
    char name[256];
};

struct culi_folder; /* This is DIR. */

struct culi_folder *culi_opendir(const char *path) CULI_LINKED_AS(opendir);
struct culi_folder_entry *culi_readdir(struct culi_folder *folder) CULI_LINKED_AS(readdir64);
int culi_dirfd(struct culi_folder *folder) CULI_LINKED_AS(dirfd);
int culi_closedir(struct culi_folder *folder) CULI_LINKED_AS(closedir);
int culi_statx(int folder, const char *path, int flags, unsigned mask, struct culi_file_status *status)
    CULI_LINKED_AS(statx);
int culi_openat(int folder, const char *path, int flags, ...) CULI_LINKED_AS(openat);
int culi_mkdirat(int folder, const char *path, unsigned mode) CULI_LINKED_AS(mkdirat);
int culi_renameat(int folder, const char *path, int new_folder, const char *new_path)
    CULI_LINKED_AS(renameat);
int culi_unlinkat(int folder, const char *path, int flags) CULI_LINKED_AS(unlinkat);
FILE *culi_fdopen(int descriptor, const char *mode) CULI_LINKED_AS(fdopen);
char *culi_realpath(const char *path, char *resolved) CULI_LINKED_AS(realpath);

/* If the program's file defines a static function called `close`, a call to that symbol would reach it, and
 * not glibc's. So this uses glibc's other name for the function. */
int culi_close(int descriptor) CULI_LINKED_AS(__close);

/* ---- The process ---- */

unsigned culi_geteuid(void) CULI_LINKED_AS(geteuid);
int culi_getpid(void) CULI_LINKED_AS(getpid);
char *culi_secure_getenv(const char *name) CULI_LINKED_AS(secure_getenv);
int culi_getrlimit(int resource, uint64_t soft_and_hard[2]) CULI_LINKED_AS(getrlimit);
int culi_read_clock(int clock, int64_t seconds_and_nanoseconds[2]) CULI_LINKED_AS(clock_gettime);

/* ======== module/records.h: The records of a module and of a slot.
 *
 * A module owns its entries, its table of names, and a binding for each pair of a slot and a kernel that has
 * been bound. A slot is a static variable of the program's, and points to one binding at a time. */

/* An entry is one of a module's kernels. */
struct culi_entry {
    const char *symbol;                /* belongs to the driver; is first, for culi_compare_texts */
    const char *name;                  /* is what the source calls the kernel, or else `symbol` itself */
    struct culi_export kernel;         /* has the compiled kernel's own signature */
    struct culi_parameter *parameters; /* is the array that this signature points to, which the entry owns */
    int has_types;                     /* whether the type of each parameter is known */
    int is_listed;                     /* whether `name` is one of the options' instances */
};

/* This is a row of a module's table of names. A kernel or a variable may have several names, and several
 * kernels may share one. */
struct culi_name {
    const char *text;   /* is the name; is first, for culi_compare_texts */
    const char *symbol; /* is what the name stands for */
};

/* A binding is the export that a slot gives while it is bound to one kernel. Launches read it without a lock,
 * so only `is_current` ever changes. */
struct culi_binding {
    /* This has the kernel's handle and the declaration's signature. It is first, so that culi_binding_of can
     * go from the export to the binding. */
    struct culi_export kernel;

    struct culi_slot *slot;     /* is the one slot that may point to this binding */
    cuda_launch_module *module; /* owns the binding; is NULL in the two bindings inside a slot */
    struct culi_binding *next;  /* is the next in the module's list */

    /* This says whether a bind has pointed the slot here, and the slot still points here. Otherwise `slot`
     * must not be followed, since it may have been in a plug-in that is now unloaded. */
    int is_current;
};

struct culi_slot {
    struct culi_binding *current; /* is read and written atomically */

    /* This refuses a launch before the first bind. Its name has our prefix because CUDA_KERNEL_SLOT spells it
     * in the program's file, where a plain name could be a macro. */
    struct culi_binding culi_never_bound;

    struct culi_binding destroyed; /* refuses a launch once the module has gone */
    culi_mutex lock;               /* keeps two binds apart */
};

/* This is what unload.h needs to keep a module loaded for the graphs that have captured its kernels. */
struct culi_graph_users {
    /* This is the driver's cuStreamGetCaptureInfo. */
    cudaError_t(CUDARTAPI *get_capture)(cudaStream_t, enum cudaStreamCaptureStatus *, unsigned long long *id,
                                        cudaGraph_t *, const cudaGraphNode_t **, size_t *);

    /* The module and each of those graphs have a reference to this. It is NULL until the first capture. */
    cudaUserObject_t object;

    struct culi_semaphore gone; /* is posted when the last reference goes */
    int is_uncounted;           /* whether a graph got no reference, so that the module must stay for ever */
};

/* These are the options of cudaLibraryLoadData. The module keeps them, because the driver uses them again if
 * it assembles the PTX for another device long after the load. */
struct culi_jit_options {
    enum cudaJitOption options[2]; /* name the log's address and its size */
    void *values[2];               /* are that address and that size */
    char log[2040];                /* gets the errors of the driver's compiler */
};

struct cuda_launch_module {
    cudaLibrary_t library;
    struct culi_entry *entries; /* sorted by symbol */
    size_t entry_count;
    struct culi_name *names; /* sorted by text */
    size_t name_count;
    struct culi_buffer name_texts; /* holds the texts of `names`: each name, followed by its symbol */
    struct culi_jit_options jit;

    /* This is the driver's cuLibraryGetGlobal. */
    cudaError_t(CUDARTAPI *get_variable)(void **address, size_t *size, cudaLibrary_t, const char *symbol);

    culi_mutex lock; /* guards the next two */
    struct culi_binding *bindings;
    struct culi_graph_users graphs;

    cuda_launch_module *next_retired; /* is the next in unload.h's list of retired modules */
};

/* ======== module/text.h: Helpers for text: searching it, keeping a list of texts in a buffer, checking its encoding, and quoting a
 * compiler's log.
 *
 * Throughout this folder, a function that is called culi_say_something appends to a text of CULI_TEXT_SIZE
 * bytes, as the core's culi_say does, and cuts it short if it is full. That text need not be a message. */

CULI_COLD int culi_has_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Whether the text from `start` to `end` ends with `suffix`. */
CULI_COLD int culi_has_suffix(const char *start, const char *end, const char *suffix) {
    const size_t length = strlen(suffix);
    return (size_t)(end - start) >= length && memcmp(end - length, suffix, length) == 0;
}

/* Whether a text holds any of the `words`, which end with NULL. */
CULI_COLD int culi_holds_any(const char *text, const char *const *words) {
    for (size_t i = 0; words[i]; i++)
        if (strstr(text, words[i]))
            return 1;
    return 0;
}

/* Removes each `part` from a text. */
CULI_COLD void culi_remove_all(char *text, const char *part) {
    char *kept = strstr(text, part);
    const char *found = kept;
    while (found) {
        const char *rest = found + strlen(part);
        found = strstr(rest, part);
        const size_t length = found ? (size_t)(found - rest) : strlen(rest) + 1;
        memmove(kept, rest, length);
        kept += length;
    }
}

/* Appends a text with its '\0'. A buffer that is filled in this way is called a list of texts. */
CULI_COLD void culi_append_text(struct culi_buffer *list, const char *text) {
    culi_append(list, text, strlen(text) + 1);
}

/* Returns the text that follows `text` in a list of texts, or the first one if `text` is NULL. Returns NULL
 * at the end. */
CULI_COLD const char *culi_next_text(const struct culi_buffer *list, const char *text) {
    const size_t next = text ? (size_t)(text - list->bytes) + strlen(text) + 1 : 0;
    return next < list->length ? list->bytes + next : NULL;
}

/* Some editors start a file of UTF-8 with a byte order mark. */
CULI_COLD const char *culi_skip_byte_order_mark(const char *text) {
    return culi_has_prefix(text, "\xEF\xBB\xBF") ? text + 3 : text;
}

/* Refuses a text that starts with the byte order mark of UTF-16. `noun` is what the message calls the
 * text. */
CULI_COLD cudaError_t culi_check_encoding(struct culi_site site, const char *text, const char *noun) {
    if (culi_has_prefix(text, "\xFF\xFE") || culi_has_prefix(text, "\xFE\xFF"))
        return culi_fail(site, cudaErrorInvalidSource, "%s is UTF-16 text\n  fix: save it as UTF-8", noun);
    return cudaSuccess;
}

/* Adds to the message as much of a compiler's log as leaves room for a fix. */
CULI_COLD void culi_say_log(const char *log) {
    enum { room_for_fix = 1024, longest_line = 500 };
    char *text = culi_message();
    while (*log && strlen(text) < (size_t)CULI_TEXT_SIZE - room_for_fix) {
        const size_t length = strcspn(log, "\r\n");
        if (length)
            culi_say(text, "\n    %.*s%s", culi_clip(log, length, longest_line), log,
                     length > longest_line ? "..." : "");
        log += length;
        if (*log)
            log++;
    }
    if (*log)
        culi_say(text, "\n    ...");
}

/* ======== module/symbols.h: Reads a kernel's name and its parameters' types from its symbol.
 *
 * libstdc++'s __cxa_demangle turns a symbol into a declaration:
 *
 *     _ZN3ops4fillIfLi3EEEvPT_PKd      void ops::fill<float, 3>(float*, double const*)
 *
 * That is taken apart from its end, since a template's return type can be any expression. The library is
 * loaded at the first symbol that needs it, so a program need not link it. */

#define CULI_DEMANGLER_LIBRARY "libstdc++.so.6"

typedef char *culi_demangler(const char *symbol, char *buffer, size_t *size, int *status);

/* Returns NULL if libstdc++ is not installed. */
CULI_COLD culi_demangler *culi_find_demangler(void) {
    culi_demangler *demangle = NULL;
    (void)culi_from_library((void *)&demangle, CULI_DEMANGLER_LIBRARY, "__cxa_demangle");
    return demangle;
}

CULI_COLD int culi_is_mangled(const char *symbol) { return culi_has_prefix(symbol, "_Z"); }

/* Returns the declaration that a symbol stands for, which the caller frees; or NULL. Anonymous namespaces are
 * left out, as they are in the source. */
CULI_COLD char *culi_demangle(const char *symbol) {
    culi_demangler *demangle = culi_is_mangled(symbol) ? culi_find_demangler() : NULL;
    char *declaration = demangle ? demangle(symbol, NULL, NULL, NULL) : NULL;
    if (declaration)
        culi_remove_all(declaration, "(anonymous namespace)::");
    return declaration;
}

/* A part of a declaration. */
struct culi_piece {
    const char *start, *end;
};

CULI_COLD int culi_piece_ends_with(struct culi_piece piece, const char *suffix) {
    return culi_has_suffix(piece.start, piece.end, suffix);
}

/* Tells what the character at `at` does to the depth of template arguments, for a reader that goes backwards
 * from `end`. Returns 1 for a `>` that closes such arguments, -1 for a `<` that opens them, and otherwise 0.
 *
 * The demangler writes an operator's operands in parentheses, as in `(1)<<(3)` and `(8)>>(1)`. So a `<` is a
 * bracket only after a name, and a `>` only if no `(` follows. */
CULI_COLD int culi_angle_at(const char *at, const char *end) {
    if (*at == '<')
        return culi_is_name(at[-1]) || at[-1] == ']' ? -1 : 0;
    const char *next = at + strspn(at, ">=");
    return *at == '>' && (next >= end || *next != '(');
}

/* Returns the `(` or `<` that matches the piece's last character, or the piece's start if none does. */
CULI_COLD const char *culi_opening_bracket(struct culi_piece piece) {
    int parentheses = 0, angles = 0;
    for (const char *at = piece.end - 1; at > piece.start; at--) {
        if (*at == ')')
            parentheses++;
        else if (*at == '(')
            parentheses--;
        else if (!parentheses)
            angles += culi_angle_at(at, piece.end);
        if (!parentheses && !angles)
            return at;
    }
    return piece.start;
}

/* Returns what follows the last `separator` that is outside any brackets; or the whole piece. */
CULI_COLD struct culi_piece culi_last_part(struct culi_piece piece, char separator) {
    struct culi_piece rest = piece;
    while (rest.end > rest.start && rest.end[-1] != separator)
        if (rest.end[-1] == ')' || rest.end[-1] == '>')
            rest.end = culi_opening_bracket(rest);
        else
            rest.end--;
    piece.start = rest.end;
    return piece;
}

/* These are the pieces of a declaration such as `void ops::fill<float, 3>(float*)`. */
struct culi_declaration_pieces {
    struct culi_piece name;       /* `ops::fill` */
    struct culi_piece arguments;  /* `<float, 3>`; empty unless it is a template's instance */
    struct culi_piece parameters; /* `float*`; empty for a variable */
};

CULI_COLD struct culi_declaration_pieces culi_take_apart(const char *declaration) {
    struct culi_piece rest = {declaration, declaration + strlen(declaration)};
    struct culi_declaration_pieces pieces = {rest, {rest.end, rest.end}, {rest.end, rest.end}};
    if (culi_piece_ends_with(rest, ")")) {
        pieces.parameters.end = rest.end - 1;
        rest.end = culi_opening_bracket(rest);
        pieces.parameters.start = rest.end + 1;
    }
    pieces.arguments.end = rest.end;
    if (culi_piece_ends_with(rest, ">"))
        rest.end = culi_opening_bracket(rest);
    pieces.arguments.start = rest.end;
    pieces.name = culi_last_part(rest, ' ');
    return pieces;
}

/* Returns the type code of an arithmetic type, such as `unsigned int`, or 0 for any other type.
 * core/base/records.h defines type codes. */
CULI_COLD unsigned culi_code_of_number(struct culi_piece type) {
    static const struct {
        const char *text;
        unsigned code;
    } numbers[] = {
        {"float", 4 + CULI_FLOATING},
        {"double", 8 + CULI_FLOATING},
        {"bool", 1 + CULI_UNSIGNED},
        {"char", 1 + CULI_SIGNED},
        {"signed char", 1 + CULI_SIGNED},
        {"unsigned char", 1 + CULI_UNSIGNED},
        {"short", 2 + CULI_SIGNED},
        {"unsigned short", 2 + CULI_UNSIGNED},
        {"int", 4 + CULI_SIGNED},
        {"unsigned int", 4 + CULI_UNSIGNED},
        {"long", 8 + CULI_SIGNED},
        {"unsigned long", 8 + CULI_UNSIGNED},
        {"long long", 8 + CULI_SIGNED},
        {"unsigned long long", 8 + CULI_UNSIGNED},
        {"__int128", 16 + CULI_SIGNED},
        {"unsigned __int128", 16 + CULI_UNSIGNED},
        {"__half", 2},
        {"__nv_bfloat16", 2},
    };
    const size_t length = (size_t)(type.end - type.start);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (strlen(numbers[i].text) == length && memcmp(numbers[i].text, type.start, length) == 0)
            return numbers[i].code;
    return 0;
}

/* Takes the qualifiers off the end of a type, where the demangler writes them. */
CULI_COLD struct culi_piece culi_unqualified(struct culi_piece type) {
    static const char *const qualifiers[] = {" restrict", " volatile", " const"};
    for (size_t i = 0; i < sizeof qualifiers / sizeof *qualifiers; i++)
        if (culi_piece_ends_with(type, qualifiers[i]))
            type.end -= strlen(qualifiers[i]);
    return type;
}

/* A pointer to a function or an array has its star inside, as in `int (*)(float)` and `int (* const) [3]`.
 * This cuts such a type off before the `)` that follows the star, which gives `int (*` and `int (* const`.
 * The leftmost such `)` outside any template's arguments is taken. Any other type is returned whole. */
CULI_COLD struct culi_piece culi_up_to_declarator(struct culi_piece type) {
    struct culi_piece rest = type;
    while (rest.end > rest.start) {
        const struct culi_piece inside = {rest.start, rest.end - 1};
        if (rest.end[-1] == ')' && culi_piece_ends_with(culi_unqualified(inside), "*"))
            type = inside;
        rest.end = rest.end[-1] == '>' ? culi_opening_bracket(rest) : rest.end - 1;
    }
    return type;
}

/* Returns the type code of a parameter. A pointer to a member, as in `int S::*`, is no pointer. */
CULI_COLD unsigned culi_code_of_type(struct culi_piece parameter) {
    struct culi_piece type = culi_unqualified(culi_up_to_declarator(parameter));
    if (!culi_piece_ends_with(type, "*") || culi_piece_ends_with(type, "::*"))
        return culi_code_of_number(type);
    type.end--;
    return CULI_POINTER + culi_code_of_number(culi_unqualified(type));
}

/* Whether a parameter of a template may be a number in disguise, as `typename T::value_type` and
 * `decltype(T() + 1)` may. */
CULI_COLD int culi_may_hide_type(struct culi_piece type) {
    for (const char *at = type.start; at < type.end; at++)
        if (culi_has_prefix(at, "::") || culi_has_prefix(at, "decltype"))
            return 1;
    return 0;
}

/* Takes the last parameter off a list, and returns it. Where a template's pack is empty, the demangler may
 * leave a comma too many. */
CULI_COLD struct culi_piece culi_take_parameter(struct culi_piece *list) {
    struct culi_piece parameter = culi_last_part(*list, ',');
    list->end = parameter.start;
    while (culi_piece_ends_with(*list, ",") || culi_piece_ends_with(*list, " "))
        list->end--;
    if (*parameter.start == ' ')
        parameter.start++;
    return parameter;
}

/* Gives an entry's parameters the types that `symbol` spells. If it does not spell as many as the driver has
 * counted, the entry stays as it is. */
CULI_COLD void culi_read_types(struct culi_entry *entry, const char *symbol) {
    char *declaration = culi_demangle(symbol);
    if (!declaration)
        return;
    const struct culi_declaration_pieces pieces = culi_take_apart(declaration);
    const int is_template = pieces.arguments.start < pieces.arguments.end;
    struct culi_piece list = pieces.parameters;
    size_t count = 0;
    for (; list.start < list.end; count++)
        (void)culi_take_parameter(&list);
    if (count == entry->kernel.signature.count) {
        entry->has_types = 1;
        list = pieces.parameters;
        for (size_t i = count; i-- > 0;) {
            const struct culi_piece type = culi_take_parameter(&list);
            entry->parameters[i].type = culi_code_of_type(type);
            if (is_template && culi_may_hide_type(type))
                entry->has_types = 0;
        }
    }
    free(declaration);
}

/* ======== module/names.h: Finds a module's kernels and variables by what the source calls them.
 *
 * The driver knows only symbols. So a module has a table from names to symbols, which is made once as it is
 * loaded, and is searched by bisection. */

/* ---- Making the table ---- */

/* nvcc puts a variable that is static or in an anonymous namespace into a namespace of its own, whose name
 * starts with this. */
#define CULI_FILE_SCOPE "_INTERNAL_"

/* Adds a symbol's names to a list, each followed by the symbol. A template's instance has two: `fill` and
 * `fill<float, 3>`. */
CULI_COLD void culi_add_names(struct culi_buffer *texts, const char *symbol) {
    char *declaration = culi_demangle(symbol);
    if (!declaration)
        return;
    const struct culi_declaration_pieces pieces = culi_take_apart(declaration);
    const char *name = pieces.name.start;
    const char *scope_end = strstr(name, "::");
    if (culi_has_prefix(name, CULI_FILE_SCOPE) && scope_end && scope_end < pieces.name.end)
        name = scope_end + 2;
    const int length = (int)strcspn(name, "[<("); /* an ABI tag is in square brackets */
    const int arguments_length = (int)(pieces.arguments.end - pieces.arguments.start);
    culi_write(texts, "%.*s%c", length, name, '\0');
    culi_append_text(texts, symbol);
    if (arguments_length) {
        culi_write(texts, "%.*s%.*s%c", length, name, arguments_length, pieces.arguments.start, '\0');
        culi_append_text(texts, symbol);
    }
    free(declaration);
}

/* Adds the names of the variables in a CULI_FILE_SCOPE namespace. The driver lists no variables, and the rest
 * of that namespace's name cannot be guessed. So the image's bytes are searched for symbols of the form
 * _ZN<length>_INTERNAL_...E. */
CULI_COLD void culi_add_static_variables(struct culi_buffer *texts, const struct culi_buffer *image) {
    const char *end = image->bytes + image->length;
    const char *at = (const char *)memchr(image->bytes, '_', image->length);
    for (; at; at = (const char *)memchr(at + 1, '_', (size_t)(end - at - 1))) {
        char symbol[512];
        size_t length = 0;
        if (!culi_has_prefix(at, "_ZN") ||
            !culi_has_prefix(at + 3 + strspn(at + 3, "0123456789"), CULI_FILE_SCOPE))
            continue;
        while (length < sizeof symbol - 1 && culi_is_name(at[length]))
            length++;
        memcpy(symbol, at, length);
        symbol[length] = '\0';
        if (culi_has_suffix(symbol, symbol + length, "E")) /* a function's symbol goes on to its parameters */
            culi_add_names(texts, symbol);
    }
}

/* Compares two entries or two names for qsort and bsearch, by the pointer to a text with which both structs
 * start. Blanks are skipped, so `fill<float,3>` equals `fill<float, 3>`. */
CULI_FUNCTION int culi_compare_texts(const void *left, const void *right) {
    const char *a = *(const char *const *)left;
    const char *b = *(const char *const *)right;
    for (;; a++, b++) {
        while (*a == ' ' || *a == '\t')
            a++;
        while (*b == ' ' || *b == '\t')
            b++;
        if (*a != *b || !*a)
            return *a - *b;
    }
}

/* Returns the kernel with that symbol, or NULL. */
CULI_FUNCTION struct culi_entry *culi_entry_of(const cuda_launch_module *module, const char *symbol) {
    return (struct culi_entry *)bsearch((const void *)&symbol, module->entries, module->entry_count,
                                        sizeof *module->entries, culi_compare_texts);
}

/* Gives an entry the name by which messages call it, unless it has one. The options' instances are offered
 * first, and so win. `entry` is NULL for a variable's name. */
CULI_COLD void culi_name_entry(struct culi_entry *entry, const char *name, int is_listed) {
    if (entry && entry->name == entry->symbol) {
        entry->name = name;
        entry->is_listed = is_listed;
    }
}

/* Sorts the entries and makes the table. The module's `name_texts` already hold the options' instances. */
CULI_COLD cudaError_t culi_make_names(cuda_launch_module *module, const struct culi_buffer *image) {
    struct culi_buffer *texts = &module->name_texts;
    const size_t listed_length = texts->length;
    qsort(module->entries, module->entry_count, sizeof *module->entries, culi_compare_texts);
    for (size_t i = 0; i < module->entry_count; i++)
        culi_add_names(texts, module->entries[i].symbol);
    culi_add_static_variables(texts, image);
    if (texts->failed)
        return cudaErrorMemoryAllocation;

    struct culi_buffer names = {NULL, 0, 0, 0};
    struct culi_name name = {culi_next_text(texts, NULL), NULL};
    for (; name.text; name.text = culi_next_text(texts, name.symbol)) {
        name.symbol = culi_next_text(texts, name.text);
        culi_append(&names, &name, sizeof name);
        const int is_listed = name.text < texts->bytes + listed_length;
        culi_name_entry(culi_entry_of(module, name.symbol), name.text, is_listed);
    }
    (void)culi_extend(&names, 0); /* qsort and bsearch take no NULL, even for no names */
    module->names = (struct culi_name *)(void *)names.bytes;
    module->name_count = names.length / sizeof name;
    if (names.failed)
        return cudaErrorMemoryAllocation;
    qsort(module->names, module->name_count, sizeof name, culi_compare_texts);
    return cudaSuccess;
}

/* ---- Searching it ---- */

/* These are the rows of the table that have one text. */
struct culi_matches {
    const struct culi_name *first;
    size_t count;
};

CULI_FUNCTION struct culi_matches culi_find_matches(const cuda_launch_module *module, const char *name) {
    const struct culi_name *end = module->names + module->name_count;
    const void *key = (const void *)&name;
    struct culi_matches matches = {NULL, 0};
    matches.first = (const struct culi_name *)bsearch(key, module->names, module->name_count, sizeof *end,
                                                      culi_compare_texts);
    if (!matches.first)
        return matches;
    while (matches.first > module->names && culi_compare_texts(key, matches.first - 1) == 0)
        matches.first--;
    while (matches.first + matches.count < end && culi_compare_texts(key, matches.first + matches.count) == 0)
        matches.count++;
    return matches;
}

CULI_FUNCTION int culi_is_anonymous(const char *symbol) { return strstr(symbol, "_GLOBAL__N") != NULL; }

/* Returns the one symbol that has a name, or NULL if there is none or several. One in an anonymous namespace
 * gives way to one outside. */
CULI_FUNCTION const char *culi_symbol_of(const cuda_launch_module *module, const char *name) {
    const struct culi_matches matches = culi_find_matches(module, name);
    const char *found = NULL;
    int are_all_anonymous = 1;
    for (size_t i = 0; i < matches.count; i++)
        if (!culi_is_anonymous(matches.first[i].symbol))
            are_all_anonymous = 0;
    for (size_t i = 0; i < matches.count; i++) {
        const char *symbol = matches.first[i].symbol;
        if (!are_all_anonymous && culi_is_anonymous(symbol))
            continue;
        if (found && strcmp(found, symbol) != 0)
            return NULL;
        found = symbol;
    }
    return found;
}

enum culi_sought { CULI_SOUGHT_KERNEL, CULI_SOUGHT_VARIABLE };

/* Leaves the message for a name that means nothing, or more than one thing. It lists the symbols that share
 * the name, or for a missing kernel those of all kernels. */
CULI_COLD cudaError_t culi_refuse_name(struct culi_site site, const cuda_launch_module *module,
                                       const char *name, enum culi_sought sought) {
    const struct culi_matches matches = culi_find_matches(module, name);
    const int is_ambiguous = matches.count && !culi_symbol_of(module, name);
    culi_fail(site, cudaErrorSymbolNotFound, "the module has %s %s called \"%.*s\"",
              is_ambiguous ? "more than one" : "no", sought == CULI_SOUGHT_KERNEL ? "kernel" : "variable",
              culi_clip(name, strlen(name), 600), name);
    if (!is_ambiguous && sought == CULI_SOUGHT_VARIABLE)
        return cudaErrorSymbolNotFound;

    char symbols[CULI_TEXT_SIZE] = "";
    const size_t count = is_ambiguous ? matches.count : module->entry_count;
    for (size_t i = 0; i < count; i++) {
        const char *symbol = is_ambiguous ? matches.first[i].symbol : module->entries[i].symbol;
        if (!is_ambiguous || !strstr(symbols, symbol)) /* the table may have a row twice */
            culi_say(symbols, "\n    %s", symbol);
    }
    culi_say(culi_message(), "\n  fix: %suse one of these symbols:%s",
             strchr(name, '<') ? "list it in the options' instances, or " : "", symbols);
    return cudaErrorSymbolNotFound;
}

/* Returns the kernel with that symbol or name. Otherwise it returns NULL, and leaves a message for
 * cudaErrorSymbolNotFound. */
CULI_FUNCTION const struct culi_entry *culi_find_entry(struct culi_site site,
                                                       const cuda_launch_module *module, const char *name) {
    const struct culi_entry *entry = culi_entry_of(module, name);
    const char *symbol = entry ? NULL : culi_symbol_of(module, name);
    if (symbol)
        entry = culi_entry_of(module, symbol);
    if (!entry)
        culi_refuse_name(site, module, name, CULI_SOUGHT_KERNEL);
    return entry;
}

/* ======== module/variables.h: Finds a module's variables.
 *
 * The driver lists none, so it is asked for the symbol that the name would have. If there is no such
 * variable, the module's table may know the name: it has the variables that are static, and the options'
 * instances. */

/* Writes the symbol of a variable: `counter` is its own, and that of `ops::counter` is _ZN3ops7counterE. */
CULI_COLD void culi_say_variable_symbol(char symbol[CULI_TEXT_SIZE], const char *name) {
    if (!strstr(name, "::")) {
        culi_say(symbol, "%s", name);
        return;
    }
    culi_say(symbol, "_ZN");
    while (*name) {
        const int length = (int)strcspn(name, ":");
        culi_say(symbol, "%d%.*s", length, length, name);
        name += length;
        if (!*name)
            culi_say(symbol, "E");
        name += strspn(name, ":");
    }
}

/* The driver is asked, since a miss in cudart would replace an error that the program has yet to read. It is
 * asked each time, since after cudaDeviceReset the variable is elsewhere. */
CULI_COLD cudaError_t culi_get_variable(const cuda_launch_module *module, const char *symbol, void **address,
                                        size_t *size) {
    CULI_PASS(cudaFree(NULL)); /* gives this thread the current device's context */
    const cudaError_t status = module->get_variable(address, size, module->library, symbol);
    if (status == cudaErrorInvalidValue) /* for an empty name, or a kernel's */
        return cudaErrorSymbolNotFound;
    return status;
}

CULI_FUNCTION cudaError_t cuda_launch_module_symbol(const cuda_launch_module *module, const char *name,
                                                    void **address, size_t *size) {
    const struct culi_site site = culi_at(NULL, 0, "cuda_launch_module_symbol");
    char symbol[CULI_TEXT_SIZE] = "";
    size_t unwanted_size = 0;
    cudaError_t status = cudaSuccess;
    if (address)
        *address = NULL;
    if (!size)
        size = &unwanted_size;
    *size = 0;
    if (!module || !name)
        return culi_refuse_null(site, module ? "the name" : "the module");

    culi_say_variable_symbol(symbol, name);
    CULI_RELAXED(status = culi_get_variable(module, symbol, address, size));
    const char *from_table = culi_symbol_of(module, name);
    if (status == cudaErrorSymbolNotFound && from_table)
        CULI_RELAXED(status = culi_get_variable(module, from_table, address, size));
    if (status == cudaErrorSymbolNotFound)
        return culi_refuse_name(site, module, name, CULI_SOUGHT_VARIABLE);
    return culi_report(site, status);
}

/* ======== module/image_signature.h: Reads the signature that a declaration has left in an image.
 *
 * A symbol tells no struct's layout, and that of an extern "C" kernel tells no types. So a .cu file leaves a
 * signature for each CUDA_KERNEL_EXPORT, and a source for each CUDA_KERNEL, as
 * core/declaring/image_signature.h describes. It is a list of records: one for each parameter, and an empty
 * one at the end.
 *
 * The list is a variable on the device, and is copied from there, since only the driver can look into every
 * kind of image. */

/* This starts each record, and must match culi_sampling::record_head. Offsets count from the head. */
struct culi_record_head {
    unsigned size;      /* of the parameter; 0 if its type was incomplete */
    unsigned type;      /* a type code */
    unsigned layout_at; /* the offset of the layout; 0 if there is none */
    unsigned next_at;   /* the offset of the next record; 0 in the record that ends the list */
};

/* The copy has a stream of its own, so that it neither waits for the program's work nor breaks a capture. */
CULI_COLD cudaError_t culi_copy_from_device(void *bytes, const void *address, size_t size) {
    cudaStream_t stream = NULL;
    CULI_PASS(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    cudaError_t status = cudaMemcpyAsync(bytes, address, size, cudaMemcpyDeviceToHost, stream);
    if (status == cudaSuccess)
        status = cudaStreamSynchronize(stream);
    (void)cudaStreamDestroy(stream);
    return status;
}

/* Fills `records` with the signature of the declaration called `name`, if the image has one. */
CULI_COLD cudaError_t culi_fetch_signature(struct culi_buffer *records, const cuda_launch_module *module,
                                           const char *name) {
    static const char function[] = "culi_signature_of_";
    char symbol[CULI_TEXT_SIZE] = "";
    void *address = NULL;
    size_t size = 0;

    /* This is the symbol of the static variable culi_records in the function culi_signature_of_NAME. */
    culi_say(symbol, "_ZZ%zu%s%sE12culi_records", strlen(function) + strlen(name), function, name);

    /* culi_get_variable calls cudart, which would make a batch start the launches that it holds. So the
     * driver alone is tried first. */
    cudaError_t status = module->get_variable(&address, &size, module->library, symbol);
    if (status != cudaSuccess && status != cudaErrorSymbolNotFound) /* the thread may have no context yet */
        status = culi_get_variable(module, symbol, &address, &size);
    if (status == cudaErrorSymbolNotFound || status == cudaErrorNoKernelImageForDevice)
        return cudaSuccess;
    CULI_PASS(status);
    if (!culi_extend(records, size))
        return cudaErrorMemoryAllocation;
    return culi_copy_from_device(records->bytes, address, size);
}

/* Adds what the records tell to a copy of an entry's parameters, whose layouts then point into the records.
 * Returns 0 if the records are of another kernel, by their number or their sizes. */
CULI_COLD int culi_apply_signature(struct culi_parameter *parameters, const struct culi_entry *entry,
                                   const struct culi_buffer *records) {
    size_t at = 0;
    for (size_t i = 0; at + sizeof(struct culi_record_head) <= records->length; i++) {
        struct culi_record_head head;
        memcpy(&head, records->bytes + at, sizeof head);
        const int have_parameters_ended = i == entry->kernel.signature.count;
        const int have_records_ended = head.next_at == 0;
        if (have_parameters_ended || have_records_ended)
            return have_parameters_ended && have_records_ended;
        if (head.size && head.size != parameters[i].size)
            return 0;
        if (head.layout_at && at + head.layout_at + parameters[i].size <= records->length)
            parameters[i].layout = records->bytes + at + head.layout_at;
        if (!entry->has_types && !parameters[i].type)
            parameters[i].type = head.type;
        at += head.next_at;
    }
    return 0;
}

/* Fills `parameters` with an entry's, and adds the types and layouts of its signature if the image has one.
 * The layouts point into `records`.
 *
 * The signature is sought first under the kernel's own name, unless overloads share that name. It is then
 * sought under `declared_as`, the name of the declaration that is being bound. */
CULI_COLD cudaError_t culi_describe_entry(struct culi_parameter *parameters, struct culi_buffer *records,
                                          const cuda_launch_module *module, const struct culi_entry *entry,
                                          const char *declared_as) {
    const size_t size = entry->kernel.signature.count * sizeof *parameters;
    const int is_name_its_own = entry->name == entry->symbol || culi_symbol_of(module, entry->name);
    const char *const names[] = {is_name_its_own ? entry->name : declared_as, declared_as};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        cudaError_t status = cudaSuccess;
        culi_clear(records);
        CULI_RELAXED(status = culi_fetch_signature(records, module, names[i]));
        CULI_PASS(status);
        memcpy(parameters, entry->parameters, size);
        if (culi_apply_signature(parameters, entry, records))
            return cudaSuccess;
    }
    memcpy(parameters, entry->parameters, size);
    return cudaSuccess;
}

/* ======== module/files.h: Reads a file's status and its bytes, and makes the digest by which the cache tells whether bytes have
 * changed. These functions leave no message. */

/* Calls statx, and returns 0 or an errno. `folder` is the descriptor of the folder in which a relative path
 * starts, or CULI_AT_FDCWD. If `path` is empty, the status is that of the descriptor's own file. */
CULI_COLD int culi_get_status(struct culi_file_status *status, int folder, const char *path) {
    memset(status, 0, sizeof *status);
    return culi_statx(folder, path, CULI_AT_EMPTY_PATH, CULI_STATX_BASIC_STATS, status) == 0 ? 0 : errno;
}

CULI_COLD int culi_is_regular(const struct culi_file_status *status) {
    return (status->mode & CULI_S_IFMT) == CULI_S_IFREG;
}

/* Appends the next `size` bytes of a file to `text`. Returns 0, or an errno. */
CULI_FUNCTION int culi_read_bytes(struct culi_buffer *text, FILE *file, size_t size) {
    char *bytes = culi_extend(text, size);
    if (!bytes)
        return ENOMEM;
    return fread(bytes, 1, size, file) == size ? 0 : EIO;
}

/* Returns a file's size, and goes back to its start; or returns -1 and sets errno. It reads a byte first,
 * because fopen and fseek succeed on a folder too. */
CULI_COLD long culi_measure_file(FILE *file) {
    if ((fgetc(file) == EOF && ferror(file)) || fseek(file, 0, SEEK_END) != 0)
        return -1;
    const long size = ftell(file);
    return size >= 0 && fseek(file, 0, SEEK_SET) == 0 ? size : -1;
}

/* Appends a whole file to `text`. Returns 0, or an errno. */
CULI_COLD int culi_read_file(struct culi_buffer *text, const char *path) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return errno;
    const long size = culi_measure_file(file);
    const int error_number = size < 0 ? errno : culi_read_bytes(text, file, (size_t)size);
    fclose(file);
    return error_number;
}

/* Returns a hash that any accidental change of the bytes changes. Each word is mixed twice, since after one
 * round a change in the next word could cancel a change in this one. */
CULI_FUNCTION uint64_t culi_digest(const char *bytes, size_t length) {
    uint64_t hash = length;
    uint64_t word = 0;
    size_t done = 0;
    for (; length - done >= sizeof word; done += sizeof word) {
        memcpy(&word, bytes + done, sizeof word);
        hash = culi_mix(culi_mix(hash, word), 0);
    }
    word = 0;
    if (done < length)
        memcpy(&word, bytes + done, length - done);
    return culi_mix(culi_mix(hash, word), 0);
}

/* ======== module/float_traps.h: Keeps the program's floating-point settings from NVRTC and from the driver's compiler.
 *
 * Both run on the caller's thread. They overflow and divide by zero as they work, which ends a program that
 * traps those exceptions, as Fortran programs often do. So they run in the default floating-point
 * environment. The program then gets its own back, with its traps, its rounding mode, and the flags that it
 * had raised.
 *
 * The functions for that are in libm, which the program need not link. */

/* This is FE_DFL_ENV. */
#define CULI_DEFAULT_FLOAT_ENVIRONMENT ((const void *)-1)

struct culi_float_environment {
    int (*set)(const void *environment); /* fesetenv, or NULL if nothing was saved */
    uint64_t saved[8];                   /* an fenv_t */
};

CULI_COLD void culi_suspend_float_traps(struct culi_float_environment *environment) {
    int (*get)(void *) = NULL;
    environment->set = NULL;
    if (culi_from_library((void *)&get, "libm.so.6", "fegetenv") && get(environment->saved) == 0 &&
        culi_from_library((void *)&environment->set, "libm.so.6", "fesetenv"))
        (void)environment->set(CULI_DEFAULT_FLOAT_ENVIRONMENT); /* NOLINT(performance-no-int-to-ptr) */
}

CULI_COLD void culi_restore_float_traps(const struct culi_float_environment *environment) {
    if (environment->set)
        (void)environment->set(environment->saved);
}

/* ======== module/image.h: Checks an image before the driver sees it.
 *
 * cudart takes an image without its size, and reads as far as the image's own headers say. So a cubin or a
 * fatbin that is cut short has to be caught here, by following those headers. PTX, and any kind that is not
 * known here, is the driver's to judge. */

/* An image's first four bytes tell its kind. */
#define CULI_CUBIN_MAGIC 0x464C457F /* that of any ELF file */
#define CULI_FATBIN_MAGIC 0xBA55ED50
#define CULI_LTO_MAGIC 0x7F4E43ED

/* Returns the little-endian number of `width` bytes at `at`, or 0 if the image ends before it does. */
CULI_COLD uint64_t culi_number_at(const struct culi_buffer *image, uint64_t at, size_t width) {
    uint64_t value = 0;
    if (at <= image->length && width <= image->length - at)
        memcpy(&value, image->bytes + at, width);
    return value;
}

CULI_COLD uint64_t culi_magic_of(const struct culi_buffer *image) { return culi_number_at(image, 0, 4); }

/* Returns the greater of `end` and `start + size`. A sum that would wrap gives UINT64_MAX. */
CULI_COLD uint64_t culi_furthest(uint64_t end, uint64_t start, uint64_t size) {
    if (size > UINT64_MAX - start)
        return UINT64_MAX;
    return start + size > end ? start + size : end;
}

/* Whether the 32 bytes before `end` are all zeros. No cubin, PTX or compressed stream ends so, but a file may
 * if it was given its full size first, and its download was then cut short. */
CULI_COLD int culi_ends_in_zeros(const struct culi_buffer *image, uint64_t end) {
    static const char zeros[32] = "";
    CULI_INVARIANT(end <= image->length);
    return end < sizeof zeros || memcmp(image->bytes + end - sizeof zeros, zeros, sizeof zeros) == 0;
}

/* ---- Cubins, which are ELF64 files ---- */

enum {
    CULI_ELF_HEADER_SIZE = 64,
    CULI_ELF_SECTION_SIZE = 64,
    CULI_ELF_SEGMENT_SIZE = 56,
    CULI_EM_CUDA = 190
};

/* Returns where the file's header, its two tables and its sections end. The locals have the names of ELF's
 * fields. */
CULI_COLD uint64_t culi_cubin_end(const struct culi_buffer *image) {
    const uint64_t e_phoff = culi_number_at(image, 32, 8);
    const uint64_t e_shoff = culi_number_at(image, 40, 8);
    const uint64_t e_phnum = culi_number_at(image, 56, 2);
    const uint64_t e_shnum = culi_number_at(image, 60, 2);
    uint64_t end = culi_furthest(CULI_ELF_HEADER_SIZE, e_shoff, e_shnum * CULI_ELF_SECTION_SIZE);
    end = culi_furthest(end, e_phoff, e_phnum * CULI_ELF_SEGMENT_SIZE);
    for (uint64_t i = 0; i < e_shnum && end <= image->length; i++) {
        const uint64_t section = e_shoff + i * CULI_ELF_SECTION_SIZE;
        const uint64_t sh_type = culi_number_at(image, section + 4, 4);
        const uint64_t sh_offset = culi_number_at(image, section + 24, 8);
        const uint64_t sh_size = culi_number_at(image, section + 32, 8);

        /* These types are code and data, symbols, strings and relocations. Others may take no room in the
         * file. */
        if (sh_type >= 1 && sh_type <= 4)
            end = culi_furthest(end, sh_offset, sh_size);
    }
    return end;
}

CULI_COLD int culi_is_for_host(const struct culi_buffer *image) {
    const uint64_t e_machine = culi_number_at(image, 18, 2);
    return image->length >= CULI_ELF_HEADER_SIZE && e_machine != CULI_EM_CUDA;
}

/* ---- Fatbins, which are a header and then members, each with a header of its own ---- */

enum { CULI_FATBIN_HEADER_SIZE = 16 };
enum culi_member_kind { CULI_PTX_MEMBER = 1, CULI_CUBIN_MEMBER = 2, CULI_LTO_MEMBER = 8 };

/* Returns where the first member starts, which is the size that the fatbin's header gives for itself. */
CULI_COLD uint64_t culi_fatbin_start(const struct culi_buffer *image) { return culi_number_at(image, 6, 2); }

CULI_COLD uint64_t culi_fatbin_end(const struct culi_buffer *image) {
    const uint64_t members_size = culi_number_at(image, 8, 8);
    return culi_furthest(CULI_FATBIN_HEADER_SIZE, culi_fatbin_start(image), members_size);
}

/* Returns the kinds of a fatbin's members as a mask, or 0 if one is damaged. At a member with no length,
 * cudart would loop for ever. */
CULI_COLD uint64_t culi_member_kinds(const struct culi_buffer *image) {
    const uint64_t end = culi_fatbin_end(image);
    uint64_t kinds = 0;
    uint64_t member = culi_fatbin_start(image);
    while (member < end) {
        const uint64_t kind = culi_number_at(image, member, 2);
        const uint64_t header_size = culi_number_at(image, member + 4, 4);
        const uint64_t code_size = culi_number_at(image, member + 8, 8);
        const uint64_t member_end = culi_furthest(0, member + header_size, code_size);
        if (!header_size || member_end > end)
            return 0;
        if (kind <= CULI_CUBIN_MEMBER && culi_ends_in_zeros(image, member_end))
            return 0;
        kinds |= kind;
        member = member_end;
    }
    return kinds;
}

/* ---- The check ---- */

/* Here and below, `noun` is what a message calls the image. */
CULI_COLD cudaError_t culi_refuse_unlinked(struct culi_site site, cudaError_t status, const char *noun) {
    return culi_fail(site, status,
                     "%s is not linked: it was built with -rdc or -dlto, or uses what it does not define"
                     "\n  fix: build it without those flags, or link it first with nvcc -dlink -fatbin",
                     noun);
}

/* Returns what is wrong with a cubin or a fatbin, in a word; or NULL. */
CULI_COLD const char *culi_damage_of(const struct culi_buffer *image) {
    const int is_cubin = culi_magic_of(image) == CULI_CUBIN_MAGIC;
    const uint64_t end = is_cubin ? culi_cubin_end(image) : culi_fatbin_end(image);
    if (end > image->length)
        return "truncated";
    const int is_damaged = is_cubin ? culi_ends_in_zeros(image, end) : !culi_member_kinds(image);
    return is_damaged ? "damaged" : NULL;
}

CULI_COLD cudaError_t culi_check_image(struct culi_site site, const struct culi_buffer *image,
                                       const char *noun) {
    const cudaError_t invalid = cudaErrorInvalidKernelImage;
    const uint64_t magic = culi_magic_of(image);
    if (!image->length)
        return culi_fail(site, invalid, "%s is empty", noun);
    if (magic == CULI_LTO_MAGIC)
        return culi_refuse_unlinked(site, invalid, noun);
    if (magic != CULI_CUBIN_MAGIC && magic != CULI_FATBIN_MAGIC)
        return culi_check_encoding(site, image->bytes, noun);
    if (magic == CULI_CUBIN_MAGIC && culi_is_for_host(image))
        return culi_fail(site, invalid, "%s holds code for the host\n  fix: build it with nvcc -fatbin",
                         noun);
    const char *damage = culi_damage_of(image);
    if (damage)
        return culi_fail(site, invalid, "%s is a %s %s, of %zu bytes\n  fix: download or build it again",
                         noun, damage, magic == CULI_CUBIN_MAGIC ? "cubin" : "fatbin", image->length);
    return cudaSuccess;
}

/* ======== module/load_errors.h: Says why the driver has refused an image.
 *
 * The driver's status alone often misleads: PTX for a newer GPU is called invalid, and an image that is not
 * linked may seem to be for another GPU. So after a failure, the status is weighed together with the image's
 * kind and the log of the driver's compiler. The first cause that fits becomes the message. */

/* Returns the current device's compute capability, as 90 for 9.0; or 0 if cudart will not say. */
CULI_COLD int culi_current_capability(void) {
    int device = 0;
    return cudaGetDevice(&device) == cudaSuccess ? culi_capability(device) : 0;
}

/* Whether the image is PTX for a newer architecture than the current device's. */
CULI_COLD int culi_is_newer_ptx(const struct culi_buffer *image) {
    const char *target = strstr(image->bytes, ".target");
    const char *architecture = target ? strstr(target, "sm_") : NULL;
    return architecture && strtol(architecture + 3, NULL, 10) > culi_current_capability();
}

CULI_COLD int culi_is_known_kind(const struct culi_buffer *image) {
    const uint64_t magic = culi_magic_of(image);
    return magic == CULI_CUBIN_MAGIC || magic == CULI_FATBIN_MAGIC || strstr(image->bytes, ".target");
}

/* Whether the load has failed because the image still needs the device linker. */
CULI_COLD int culi_is_unlinked(cudaError_t status, const char *log, const struct culi_buffer *image) {
    if (status == cudaErrorSymbolNotFound || strstr(log, "Unresolved extern"))
        return 1;
    return status == cudaErrorNoKernelImageForDevice && culi_magic_of(image) == CULI_FATBIN_MAGIC &&
           (culi_member_kinds(image) & CULI_LTO_MEMBER);
}

/* Fails if the driver is too old for modules. `status` is what the load has returned. */
CULI_COLD cudaError_t culi_check_driver(struct culi_site site, cudaError_t status) {
    int version = 0;
    if (cudaDriverGetVersion(&version) != cudaSuccess || !version)
        return cudaSuccess;
    if (version >= 12040 && status != cudaErrorCallRequiresNewerDriver)
        return cudaSuccess;
    return culi_fail(site, cudaErrorInsufficientDriver,
                     "the driver supports CUDA %d.%d, which is too old for modules\n  fix: update it",
                     version / 1000, version % 1000 / 10);
}

/* Returns the status to give the caller. A `status` of success stands for an image that has no kernel. `log`
 * is that of the driver's compiler. */
CULI_COLD cudaError_t culi_explain_load(struct culi_site site, cudaError_t status, const char *log,
                                        const struct culi_buffer *image, const char *noun) {
    CULI_PASS(culi_check_driver(site, status));
    const int is_rejected = status == cudaErrorInvalidPtx || status == cudaErrorInvalidKernelImage;
    if (is_rejected && culi_is_newer_ptx(image))
        status = cudaErrorNoKernelImageForDevice;
    const int is_for_other_gpu = status == cudaErrorNoKernelImageForDevice;
    const int has_no_kernel = status == cudaSuccess;

    if (!culi_is_known_kind(image) && (is_rejected || is_for_other_gpu || has_no_kernel))
        return culi_fail(site, cudaErrorInvalidKernelImage,
                         "%s is no image that the driver knows, or is truncated inside its header"
                         "\n  fix: give CUDA source to cuda_launch_module_compile",
                         noun);
    if (has_no_kernel)
        return culi_fail(site, cudaErrorSymbolNotFound,
                         "%s holds no kernel"
                         "\n  fix: check that it is complete; list a template's instances in the options",
                         noun);
    if (culi_is_unlinked(status, log, image))
        return culi_refuse_unlinked(site, status, noun);
    if (is_for_other_gpu)
        return culi_fail(site, status, "%s has no code for this GPU\n  fix: compile it with -arch=sm_%d",
                         noun, culi_current_capability());
    if (is_rejected)
        return culi_fail(site, status, "the driver rejects %s, which may be damaged or truncated", noun);
    if (status == cudaErrorSharedObjectInitFailed && !culi_find_demangler())
        return culi_fail(site, status,
                         "%s has C++ symbols, and " CULI_DEMANGLER_LIBRARY ", which reads them, was not found"
                         "\n  fix: install it",
                         noun);
    return culi_report(site, status);
}

/* ======== module/unload.h: Unloads a module, once no graph has its kernels.
 *
 * A graph that has captured a kernel does not keep the kernel's library loaded. So a launch into a capture
 * gives that graph a reference to a CUDA user object of the module's. CUDA copies the reference into each
 * executable graph and clone, and tells when the last one has gone.
 *
 * A module that is destroyed before that is retired: it stays loaded, in a list. The user object's destructor
 * may not call CUDA, so it only posts a semaphore, and the next load or destroy of any module does the
 * unloading. The destructor is the C library's sem_post itself, which is still there if the module came from
 * a plug-in that has been unloaded.
 *
 * A batch needs none of this. It drops its graphs when the count of binds changes. */

/* Each binary has one list of retired modules, linked by their `next_retired`. */
struct culi_retired_modules {
    culi_mutex lock;
    cuda_launch_module *first;
};
#define CULI_RETIRED_MODULES CULI_VERSIONED(retired_modules)
CULI_ONE_COPY(struct culi_retired_modules CULI_RETIRED_MODULES);

/* ---- Counting the graphs ----
 *
 * The driver is called, and not cudart, so that a failure leaves the program's last error alone. */

/* Gives a graph a reference to the module's user object, which is made at the first call. The caller holds
 * the module's lock. */
CULI_COLD cudaError_t culi_add_graph_user(struct culi_graph_users *users, cudaGraph_t graph) {
    cudaError_t(CUDARTAPI * create)(cudaUserObject_t *, void *, cudaHostFn_t, unsigned references,
                                    unsigned flags);
    cudaError_t(CUDARTAPI * retain)(cudaGraph_t, cudaUserObject_t, unsigned references, unsigned flags);
    if (!users->object) {
        CULI_PASS(culi_from_driver((void *)&create, "cuUserObjectCreate", 12000));
        (void)culi_sem_init(&users->gone, 0, 0);
        CULI_PASS(create(&users->object, &users->gone, culi_sem_post, 1, cudaUserObjectNoDestructorSync));
    }
    CULI_PASS(culi_from_driver((void *)&retain, "cuGraphRetainUserObject", 12000));
    return retain(graph, users->object, 1, 0);
}

/* If `stream` is being captured, keeps the module loaded for that graph. Call this after each launch of one
 * of the module's kernels. The legacy stream cannot be captured, and a launch that a batch holds has not
 * reached the stream. */
CULI_FUNCTION void culi_keep_for_capture(cuda_launch_module *module, cudaStream_t stream) {
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    cudaGraph_t graph = NULL;
    const int is_held_by_batch = CULI_OPEN_STEP && CULI_OPEN_STEP->holds_work;
    if (stream == cudaStreamLegacy || is_held_by_batch)
        return;
    if (module->graphs.get_capture(stream, &capture, NULL, &graph, NULL, NULL) != cudaSuccess ||
        capture != cudaStreamCaptureStatusActive)
        return;
    cudaError_t status = cudaSuccess;
    culi_lock(&module->lock);
    CULI_RELAXED(status = culi_add_graph_user(&module->graphs, graph));
    if (status != cudaSuccess)
        module->graphs.is_uncounted = 1;
    culi_unlock(&module->lock);
}

/* ---- Unloading ---- */

/* Unloads a module and frees it. The driver waits for running kernels first. It may give this module's
 * handles to the next one, so the count of binds is raised. */
CULI_COLD cudaError_t culi_unload(cuda_launch_module *module) {
    cudaError_t status = cudaSuccess;
    CULI_INVARIANT(!module->bindings);
    culi_count_bind();
    if (module->library)
        CULI_RELAXED(status = cudaLibraryUnload(module->library));
    for (size_t i = 0; i < module->entry_count; i++)
        free(module->entries[i].parameters);
    free(module->entries);
    free(module->names);
    free(module->name_texts.bytes);
    free(module);
    return status;
}

/* Finds a retired module whose graphs have all gone, takes it off the list, and returns it; or returns
 * NULL. */
CULI_COLD cuda_launch_module *culi_take_unused_module(void) {
    culi_lock(&CULI_RETIRED_MODULES.lock);
    cuda_launch_module **link = &CULI_RETIRED_MODULES.first;
    while (*link && ((*link)->graphs.is_uncounted || culi_sem_trywait(&(*link)->graphs.gone) != 0))
        link = &(*link)->next_retired;
    cuda_launch_module *module = *link;
    if (module)
        *link = module->next_retired;
    culi_unlock(&CULI_RETIRED_MODULES.lock);
    return module;
}

CULI_COLD void culi_unload_retired(void) {
    for (cuda_launch_module *module = culi_take_unused_module(); module; module = culi_take_unused_module())
        (void)culi_unload(module);
}

/* Waits for running kernels, as an unload would. cudaDeviceSynchronize would break a capture that is under
 * way, and freeing pinned memory waits without that. */
CULI_COLD cudaError_t culi_wait_for_kernels(void) {
    void *pinned = NULL;
    CULI_PASS(cudaMallocHost(&pinned, 1));
    return cudaFreeHost(pinned);
}

/* Gives up the module's own reference to its user object, and puts the module on the list of retired ones. */
CULI_COLD cudaError_t culi_retire_module(cuda_launch_module *module) {
    cudaError_t(CUDARTAPI * release)(cudaUserObject_t, unsigned references);
    cudaError_t status = cudaSuccess;
    culi_count_bind();
    CULI_RELAXED(status = culi_wait_for_kernels());
    if (module->graphs.object &&
        culi_from_driver((void *)&release, "cuUserObjectRelease", 12000) == cudaSuccess)
        (void)release(module->graphs.object, 1);
    culi_lock(&CULI_RETIRED_MODULES.lock);
    module->next_retired = CULI_RETIRED_MODULES.first;
    CULI_RETIRED_MODULES.first = module;
    culi_unlock(&CULI_RETIRED_MODULES.lock);
    return status;
}

/* Unloads a module now if it was never captured, and otherwise once its graphs have gone. */
CULI_COLD cudaError_t culi_release_module(cuda_launch_module *module) {
    const int was_captured = module->graphs.object || module->graphs.is_uncounted;
    const cudaError_t status = was_captured ? culi_retire_module(module) : culi_unload(module);
    culi_unload_retired();
    return status;
}

/* ======== module/load.h: Makes a module of an image.
 *
 * The image is checked, and the driver loads it. The driver then lists the kernels, and tells each one's
 * symbol and the sizes of its parameters, from which its entry is made. Last comes the table of names. All
 * three public ways to make a module end in culi_load.
 *
 * The driver's functions are declared here with cudart's types. Its CUresult has the same numbers as
 * cudaError_t for the statuses that are tested. */

/* Appends a struct culi_parameter for each of a kernel's parameters, with its size alone. The only way to
 * count them is to ask for one too many. In cudart, that failure would replace an error that the program has
 * yet to read, so the driver is asked. */
CULI_COLD cudaError_t culi_read_parameters(struct culi_buffer *parameters, cudaKernel_t handle) {
    cudaError_t(CUDARTAPI * get_parameter)(cudaKernel_t, size_t index, size_t *offset, size_t *size);
    CULI_PASS(culi_from_driver((void *)&get_parameter, "cuKernelGetParamInfo", 12040));
    for (size_t i = 0; !parameters->failed; i++) {
        size_t offset = 0, size = 0;
        const cudaError_t status = get_parameter(handle, i, &offset, &size);
        if (status != cudaSuccess)
            return status == cudaErrorInvalidValue ? cudaSuccess : status;
        const struct culi_parameter parameter = {(unsigned)size, 0, NULL};
        culi_append(parameters, &parameter, sizeof parameter);
    }
    return cudaErrorMemoryAllocation;
}

CULI_COLD cudaError_t culi_read_entry(struct culi_entry *entry, cudaKernel_t handle) {
    cudaError_t(CUDARTAPI * get_name)(const char **, cudaKernel_t);
    struct culi_buffer parameters = {NULL, 0, 0, 0};
    CULI_PASS(culi_from_driver((void *)&get_name, "cuKernelGetName", 12040));
    CULI_PASS(get_name(&entry->symbol, handle));
    if (culi_is_mangled(entry->symbol) && !culi_find_demangler())
        return cudaErrorSharedObjectInitFailed; /* culi_explain_load says that libstdc++ is missing */
    const cudaError_t status = culi_read_parameters(&parameters, handle);
    entry->parameters = (struct culi_parameter *)(void *)parameters.bytes;
    CULI_PASS(status);

    const size_t count = parameters.length / sizeof *entry->parameters;
    const struct culi_export kernel = {
        handle, NULL, CULI_IS_OF_MODULE, {count, entry->parameters}, culi_execute};
    entry->kernel = kernel;
    entry->name = entry->symbol;
    entry->has_types = count == 0;
    culi_read_types(entry, entry->symbol);
    return cudaSuccess;
}

CULI_COLD cudaError_t culi_read_entries(cuda_launch_module *module) {
    unsigned count = 0;
    CULI_PASS(cudaLibraryGetKernelCount(&count, module->library));
    if (!count)
        return cudaSuccess;
    cudaKernel_t *handles = (cudaKernel_t *)calloc(count, sizeof(cudaKernel_t));
    module->entries = (struct culi_entry *)calloc(count, sizeof *module->entries);
    cudaError_t status = cudaErrorMemoryAllocation;
    if (handles && module->entries) {
        module->entry_count = count;
        status = cudaLibraryEnumerateKernels(handles, count, module->library);
    }
    for (unsigned i = 0; i < count && status == cudaSuccess; i++)
        status = culi_read_entry(&module->entries[i], handles[i]);
    free((void *)handles);
    return status;
}

/* cudart loads lazily, so an image that it cannot use would only seem to have no kernels. The driver is made
 * to load the image now, which gives the real error. */
CULI_COLD cudaError_t culi_load_library(cuda_launch_module *module, const char *image) {
    cudaError_t(CUDARTAPI * load_now)(void **, cudaLibrary_t);
    struct culi_jit_options *jit = &module->jit;
    const uintptr_t log_size = sizeof jit->log - 1;
    void *loaded = NULL;
    jit->options[0] = cudaJitErrorLogBuffer;
    jit->values[0] = jit->log;
    jit->options[1] = cudaJitErrorLogBufferSizeBytes;
    memcpy((void *)&jit->values[1], &log_size, sizeof log_size); /* the number takes the place of a pointer */
    CULI_PASS(cudaFree(NULL)); /* gives this thread the context that the driver needs */
    CULI_PASS(culi_from_driver((void *)&load_now, "cuLibraryGetModule", 12040));
    CULI_PASS(culi_from_driver((void *)&module->graphs.get_capture, "cuStreamGetCaptureInfo", 12000));
    CULI_PASS(culi_from_driver((void *)&module->get_variable, "cuLibraryGetGlobal", 12040));
    CULI_PASS(cudaLibraryLoadData(&module->library, image, jit->options, jit->values, 2, NULL, NULL, 0));
    return load_now(&loaded, module->library);
}

/* Success with no entries means that the image has no kernel. */
CULI_COLD cudaError_t culi_fill_module(cuda_launch_module *module, const struct culi_buffer *image) {
    CULI_PASS(culi_load_library(module, culi_skip_byte_order_mark(image->bytes)));
    CULI_PASS(culi_read_entries(module));
    return module->entry_count ? culi_make_names(module, image) : cudaSuccess;
}

/* Makes a module of an image, or leaves a message. `noun` is what the message calls the image. If NVRTC has
 * made the image, `instances` is a list of texts: each of the options' instances, followed by its symbol.
 * Otherwise it is NULL. */
CULI_COLD cudaError_t culi_load(struct culi_site site, cuda_launch_module **result,
                                const struct culi_buffer *image, const struct culi_buffer *instances,
                                const char *noun) {
    struct culi_float_environment environment;
    cudaError_t status = cudaSuccess;
    if (image->failed || !image->bytes)
        return culi_no_memory(site);
    if (instances && !*image->bytes) /* with -dlto, NVRTC gives an empty text */
        return culi_refuse_unlinked(site, cudaErrorInvalidKernelImage, noun);
    CULI_PASS(culi_check_image(site, image, noun));
    cuda_launch_module *module = (cuda_launch_module *)calloc(1, sizeof *module);
    if (!module)
        return culi_no_memory(site);
    if (instances)
        culi_append(&module->name_texts, instances->bytes, instances->length);

    culi_unload_retired();
    culi_suspend_float_traps(&environment);
    CULI_RELAXED(status = culi_fill_module(module, image));
    culi_restore_float_traps(&environment);
    if (status == cudaSuccess && module->entry_count) {
        *result = module;
        return cudaSuccess;
    }
    status = culi_explain_load(site, status, module->jit.log, image, noun);
    culi_say_log(module->jit.log);
    (void)culi_unload(module);
    return status;
}

/* Sets `*module` to NULL, in case the function that is to make it fails. */
CULI_COLD cudaError_t culi_clear_module(struct culi_site site, cuda_launch_module **module) {
    if (!module)
        return culi_refuse_null(site, "the module's address");
    *module = NULL;
    return cudaSuccess;
}

/* The driver gets a copy, which is aligned and ends in the '\0' that PTX needs. */
CULI_FUNCTION cudaError_t cuda_launch_module_load(cuda_launch_module **module, const void *image,
                                                  size_t size) {
    const struct culi_site site = culi_at(NULL, 0, "cuda_launch_module_load");
    struct culi_buffer copy = {NULL, 0, 0, 0};
    CULI_PASS(culi_clear_module(site, module));
    if (!image)
        return culi_refuse_null(site, "the image");
    culi_append(&copy, image, size);
    const cudaError_t status = culi_load(site, module, &copy, NULL, "the image");
    free(copy.bytes);
    return status;
}

CULI_FUNCTION cudaError_t cuda_launch_module_open(cuda_launch_module **module, const char *path) {
    const struct culi_site site = culi_at(NULL, 0, "cuda_launch_module_open");
    struct culi_buffer image = {NULL, 0, 0, 0};
    cudaError_t status = cudaSuccess;
    CULI_PASS(culi_clear_module(site, module));
    if (!path)
        return culi_refuse_null(site, "the path");
    const int error_number = culi_read_file(&image, path);
    if (error_number && !image.failed)
        status = culi_fail(site, cudaErrorFileNotFound, "cannot read %s: %s", path, strerror(error_number));
    else
        status = culi_load(site, module, &image, NULL, path);
    free(image.bytes);
    return status;
}

/* ======== module/slots.h: A slot stands in for the export of a declared kernel, and a bind points it to a module's kernel.
 *
 * All that a launch reads of a slot is one atomic pointer, to a binding that never changes. So a launch that
 * races with a bind gets the old kernel or the new one, and never a mixture. The old binding stays until its
 * module is destroyed, and is used again if the slot is bound to that kernel again. */

#define CULI_BIND_FIRST "\n  fix: call CUDA_KERNEL_BIND before this launch"
#define CULI_NEVER_BOUND "the kernel has not been bound to a module" CULI_BIND_FIRST
#define CULI_DESTROYED "the module that the kernel was bound to has been destroyed" CULI_BIND_FIRST

/* This initializes a binding that has no kernel. A launch of it fails, with `why` as the cause. */
#define CULI_NO_BINDING(slot, why) \
    {{NULL, why, CULI_IS_SLOT | CULI_IS_OF_MODULE, {0, NULL}, culi_execute_bound}, &slot, NULL, NULL, 0}

/* This is CUDA_KERNEL_SLOT. It defines the slot, a destructor, and the function from which a launch gets the
 * kernel's export. The closing `struct culi_slot` only takes the user's semicolon.
 *
 * The destructor is for a slot in a plug-in, which may be unloaded before the module is destroyed. Its
 * priority lets the program's own destructors run first. */
#define CULI_SLOT_OF(name)                                                                             \
    static struct culi_slot culi_slot_of_##name = {                                                    \
        &culi_slot_of_##name.culi_never_bound, CULI_NO_BINDING(culi_slot_of_##name, CULI_NEVER_BOUND), \
        CULI_NO_BINDING(culi_slot_of_##name, CULI_DESTROYED), PTHREAD_MUTEX_INITIALIZER};              \
    CULI_ATTRIBUTES(__destructor__(101)) static void culi_end_of_##name(void) {                        \
        culi_end_slot(&culi_slot_of_##name);                                                           \
    }                                                                                                  \
    CULI_EXTERN CULI_PROTECTED CULI_GETTER(name);                                                      \
    CULI_EXTERN CULI_GETTER(name) {                                                                    \
        (void)sizeof CULI_KERNEL(name); /* it must be declared */                                      \
        return culi_current_export(&culi_slot_of_##name);                                              \
    }                                                                                                  \
    struct culi_slot

CULI_FUNCTION const struct culi_export *culi_current_export(struct culi_slot *slot) {
    const struct culi_binding *binding = CULI_ACQUIRE(slot->current);
    return &binding->kernel;
}

CULI_FUNCTION const struct culi_binding *culi_binding_of(const struct culi_export *exported) {
    CULI_INVARIANT(exported->flags & CULI_IS_SLOT);
    return (const struct culi_binding *)(const void *)exported;
}

/* This is the `execute` of every binding. */
CULI_FUNCTION cudaError_t culi_execute_bound(const struct culi_command *command) {
    CULI_PASS(culi_execute(command));
    culi_keep_for_capture(culi_binding_of(command->kernel.exported)->module, command->stream);
    return cudaSuccess;
}

/* Points a slot to one of its bindings. */
CULI_COLD void culi_set_binding(struct culi_slot *slot, struct culi_binding *binding) {
    CULI_INVARIANT(binding->slot == slot);
    culi_lock(&slot->lock);
    slot->current->is_current = 0;
    binding->is_current = 1;
    CULI_RELEASE(slot->current, binding);
    culi_unlock(&slot->lock);
    culi_count_bind();
}

/* This runs when the slot's binary is unloaded. Destroying the module then leaves the slot's memory alone. */
CULI_COLD void culi_end_slot(struct culi_slot *slot) {
    culi_lock(&slot->lock);
    slot->current->is_current = 0;
    culi_unlock(&slot->lock);
}

/* Empties the slots that are bound to a module, and frees its bindings. */
CULI_COLD void culi_drop_bindings(cuda_launch_module *module) {
    while (module->bindings) {
        struct culi_binding *binding = module->bindings;
        module->bindings = binding->next;
        if (binding->is_current)
            culi_set_binding(binding->slot, &binding->slot->destroyed);
        free(binding);
    }
}

/* A batch may be holding launches of the module's kernels, so culi_announce_call has it start them first. */
CULI_FUNCTION cudaError_t cuda_launch_module_destroy(cuda_launch_module *module) {
    if (!module)
        return cudaSuccess;
    culi_announce_call(NULL);
    culi_drop_bindings(module);
    return culi_report(culi_at(NULL, 0, "cuda_launch_module_destroy"), culi_release_module(module));
}

/* ======== module/bind.h: Checks a declaration against one of a module's kernels, and binds the declaration's slot to it.
 *
 * The two must have as many parameters, and each pair is compared by its size, and by its type and layout
 * where those are known. The signature in the image is fetched only if the symbol leaves something unknown,
 * since that takes a copy from the device.
 *
 * A binding that has passed stays with its module. So binding the same slot to the same kernel again needs no
 * check and no memory. */

/* Whether a parameter's text in the declaration, from `label` to `end`, has a `*` before any bracket. In C,
 * the type code of a pointer to a struct does not say that it is a pointer, so only the text can. */
CULI_COLD int culi_spells_pointer(const char *label, const char *end) {
    const char *first = label + strcspn(label, "*(<");
    return first < end && *first == '*';
}

/* Copies the parameters of a declaration, and marks as pointers those whose text shows it. */
CULI_COLD void culi_copy_declared(struct culi_parameter *parameters, const struct culi_kernel *kernel) {
    const char *label = kernel->labels;
    for (size_t i = 0; i < kernel->signature.count; i++) {
        const char *end = culi_element_end(label, CULI_PARAMETER_LIST);
        parameters[i] = kernel->signature.parameters[i];
        if (culi_spells_pointer(label, end))
            parameters[i].type |= CULI_POINTER;
        label = *end == ',' ? end + 1 : end;
    }
}

/* Whether two parameters disagree. This is stricter than the check of a .cu file's export, which lets an
 * integer stand for a pointer. No compiler has checked a declaration against a module's kernel, so here an
 * integer in a pointer's place probably means that two parameters are swapped. */
CULI_COLD int culi_cannot_bind(struct culi_parameter declared, struct culi_parameter compiled) {
    const int is_one_a_pointer =
        declared.type && compiled.type && ((declared.type ^ compiled.type) & CULI_POINTER);
    return is_one_a_pointer || culi_clashes(declared, compiled);
}

/* Refuses the first parameter that disagrees. `compiled` has as many parameters as the declaration. */
CULI_COLD cudaError_t culi_compare_parameters(struct culi_site site, const struct culi_kernel *kernel,
                                              const struct culi_parameter *compiled, const char *symbol) {
    const struct culi_parameter *declared = kernel->signature.parameters;
    for (size_t i = 0; i < kernel->signature.count; i++)
        if (culi_cannot_bind(declared[i], compiled[i])) {
            culi_fail(site, cudaErrorInvalidValue, "parameter ");
            culi_say_label(culi_message(), kernel, i);
            culi_say_clash(culi_message(), declared[i], "in the declaration", compiled[i]);
            culi_say(culi_message(), " in the compiled kernel %s", symbol);
            return cudaErrorInvalidValue;
        }
    return cudaSuccess;
}

/* Whether the signature in the image could tell more about a declaration than the kernel's symbol has. */
CULI_COLD int culi_wants_signature(struct culi_signature declared, const struct culi_entry *entry) {
    for (size_t i = 0; i < declared.count; i++)
        if (declared.parameters[i].layout)
            return 1;
    return !entry->has_types;
}

CULI_COLD cudaError_t culi_check_declaration(struct culi_site site, const struct culi_kernel *kernel,
                                             const char *declared_as, const cuda_launch_module *module,
                                             const struct culi_entry *entry) {
    struct culi_parameter compiled[CULI_MAX_PARAMETERS];
    struct culi_buffer records = {NULL, 0, 0, 0};
    if (kernel->signature.count != entry->kernel.signature.count)
        return culi_fail(site, cudaErrorInvalidValue,
                         "the declaration has %zu parameters, but the compiled kernel %s has %zu",
                         kernel->signature.count, entry->symbol, entry->kernel.signature.count);
    if (!culi_wants_signature(kernel->signature, entry))
        return culi_compare_parameters(site, kernel, entry->parameters, entry->symbol);
    cudaError_t status =
        culi_report(site, culi_describe_entry(compiled, &records, module, entry, declared_as));
    if (status == cudaSuccess)
        status = culi_compare_parameters(site, kernel, compiled, entry->symbol);
    free(records.bytes);
    return status;
}

CULI_COLD int culi_is_same_parameter(struct culi_parameter a, struct culi_parameter b) {
    if (a.size != b.size || a.type != b.type)
        return 0;
    return a.layout && b.layout ? memcmp(a.layout, b.layout, a.size) == 0 : a.layout == b.layout;
}

/* Whether one binding can serve for another. The same slot and kernel are not enough: two files may declare
 * the kernel differently, and a plug-in that is loaded again may have its slot at the old address, but its
 * `execute` elsewhere. */
CULI_COLD int culi_is_same_binding(const struct culi_binding *a, const struct culi_binding *b) {
    const struct culi_signature a_signature = a->kernel.signature, b_signature = b->kernel.signature;
    if (a->slot != b->slot || a->kernel.handle != b->kernel.handle ||
        a->kernel.execute != b->kernel.execute || a_signature.count != b_signature.count)
        return 0;
    for (size_t i = 0; i < a_signature.count; i++)
        if (!culi_is_same_parameter(a_signature.parameters[i], b_signature.parameters[i]))
            return 0;
    return 1;
}

/* Returns the module's binding that is the same as `wanted`, or NULL. */
CULI_COLD struct culi_binding *culi_find_binding(cuda_launch_module *module,
                                                 const struct culi_binding *wanted) {
    culi_lock(&module->lock);
    struct culi_binding *binding = module->bindings;
    while (binding && !culi_is_same_binding(binding, wanted))
        binding = binding->next;
    culi_unlock(&module->lock);
    return binding;
}

/* Gives the module a copy of a binding, and returns that; or NULL. Its parameters and their layouts follow it
 * in one block of memory. */
CULI_COLD struct culi_binding *culi_add_binding(cuda_launch_module *module,
                                                const struct culi_binding *wanted) {
    const struct culi_signature signature = wanted->kernel.signature;
    size_t size = sizeof *wanted + signature.count * sizeof *signature.parameters;
    for (size_t i = 0; i < signature.count; i++)
        if (signature.parameters[i].layout)
            size += signature.parameters[i].size;
    struct culi_binding *binding = (struct culi_binding *)malloc(size);
    if (!binding)
        return NULL;

    struct culi_parameter *parameters = (struct culi_parameter *)(void *)(binding + 1);
    char *layout = (char *)(parameters + signature.count);
    for (size_t i = 0; i < signature.count; i++) {
        parameters[i] = signature.parameters[i];
        if (parameters[i].layout) {
            parameters[i].layout = memcpy(layout, parameters[i].layout, parameters[i].size);
            layout += parameters[i].size;
        }
    }
    *binding = *wanted;
    binding->kernel.signature.parameters = parameters;

    culi_lock(&module->lock);
    binding->next = module->bindings;
    module->bindings = binding;
    culi_unlock(&module->lock);
    return binding;
}

/* This is CUDA_KERNEL_BIND. Its caller may be a plug-in that is unloaded while the slot and the module live
 * on, so the binding must not point into the caller. It has a copy of the declaration's parameters, and the
 * `execute` of the binary that defines the slot. */
CULI_COLD cudaError_t culi_bind(struct culi_kernel kernel, const char *declared_as,
                                cuda_launch_module *module, const char *name) {
    const struct culi_site site = culi_at(NULL, 0, "CUDA_KERNEL_BIND");
    struct culi_parameter parameters[CULI_MAX_PARAMETERS];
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
    culi_copy_declared(parameters, &kernel);
    kernel.signature.parameters = parameters;

    struct culi_binding wanted = {*kernel.exported, culi_binding_of(kernel.exported)->slot, module, NULL, 0};
    wanted.kernel.handle = entry->kernel.handle;
    wanted.kernel.absent = NULL;
    wanted.kernel.signature = kernel.signature;

    /* A binding that the module already has was checked when it was made. */
    struct culi_binding *binding = culi_find_binding(module, &wanted);
    if (!binding) {
        CULI_PASS(culi_check_declaration(site, &kernel, declared_as, module, entry));
        binding = culi_add_binding(module, &wanted);
    }
    if (!binding)
        return culi_no_memory(site);
    culi_set_binding(wanted.slot, binding);
    return cudaSuccess;
}

/* ======== module/call.h: Launches a module's kernel without a declaration.
 *
 * Each call finds the entry by its name, and checks the number and the sizes of the arguments against the
 * compiled kernel. Their types are not known. It then makes the command that CUDA_LAUNCH would, with the
 * entry's own export in place of a slot's. */

CULI_FUNCTION cudaError_t culi_check_arguments(struct culi_site site, const char *name,
                                               struct culi_signature compiled, size_t count,
                                               void *const *addresses, const size_t *sizes) {
    if (count != compiled.count)
        return culi_fail(site, cudaErrorInvalidValue, "%s takes %zu arguments, but was given %zu", name,
                         compiled.count, count);
    for (size_t i = 0; i < count; i++) {
        if (!addresses[i])
            return culi_fail(site, cudaErrorInvalidValue,
                             "the address of argument #%zu of %s is NULL"
                             "\n  fix: give the address of each value, a pointer's too",
                             i + 1, name);
        if (sizes[i] != compiled.parameters[i].size)
            return culi_fail(site, cudaErrorInvalidValue,
                             "argument #%zu of %s is %zu bytes, but the kernel takes %u", i + 1, name,
                             sizes[i], compiled.parameters[i].size);
    }
    return cudaSuccess;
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
    CULI_PASS(culi_check_arguments(site, name, entry->kernel.signature, count, addresses, sizes));

    const struct culi_kernel kernel = {&entry->kernel, NULL, entry->kernel.signature, "",
                                       CULI_PARAMETER_LIST};
    const struct culi_command command =
        culi_make_command(culi_at(NULL, 0, entry->name), kernel, &config, addresses);
    CULI_PASS(culi_launch(&command));
    culi_keep_for_capture((cuda_launch_module *)culi_writable(module), command.stream);
    return cudaSuccess;
}

/* ======== module/cache_folder.h: The cache's folder: where it is, whether to trust it, and how its files are read, written and dropped.
 *
 * A file is written under a temporary name and then renamed. So processes share the folder without a lock,
 * and a reader sees a whole file or none.
 *
 * The cache holds code that will run, so the folder and each file must be this user's alone. Both are checked
 * once they are open, and files are reached through the open folder, so nothing can be swapped in after its
 * check.
 *
 * A file's name is 16 hexadecimal digits and ".culi". Its first digit puts it in one of 16 groups, each with
 * its share of the size. A writer then has only its own group to look through. Files with other names are
 * never touched. */

#define CULI_CACHE_SUFFIX ".culi"

enum {
    CULI_CACHE_NAME_SIZE = 64,
    CULI_GROUP_BYTES = 64 << 20,      /* so the whole cache holds at most 1 GiB */
    CULI_LEAST_FILE_BYTES = 128 << 10 /* a smaller file counts as this much, which bounds their number */
};

/* Writes the folder's path, and returns whether there is one. CUDA_LAUNCH_CACHE=0 turns the cache off. A
 * set-user-ID program has no cache either, since its environment is another user's. */
CULI_COLD int culi_cache_path(char path[CULI_TEXT_SIZE]) {
    const char *chosen = culi_secure_getenv("CUDA_LAUNCH_CACHE");
    const char *caches = culi_secure_getenv("XDG_CACHE_HOME");
    const char *home = culi_secure_getenv("HOME");
    path[0] = '\0';
    if (chosen && *chosen)
        culi_say(path, "%s", chosen);
    else if (caches && *caches == '/')
        culi_say(path, "%s/cuda-launch", caches);
    else if (home && *home == '/')
        culi_say(path, "%s/.cache/cuda-launch", home);
    const int is_cut_short = strlen(path) == CULI_TEXT_SIZE - 1;
    return *path && !is_cut_short && strcmp(path, "0") != 0;
}

/* Makes a folder and its missing parents, but only inside folders that belong to this user or to root. After
 * a sudo that keeps HOME, root would otherwise leave a ~/.cache that its user cannot write to. */
CULI_COLD void culi_make_folders(const char *path) {
    unsigned parent_owner = culi_geteuid();
    size_t length = 0;
    while (path[length]) {
        struct culi_file_status status;
        char folder[CULI_TEXT_SIZE] = "";
        length += 1 + strcspn(path + length + 1, "/");
        culi_say(folder, "%.*s", (int)length, path);
        if (culi_get_status(&status, CULI_AT_FDCWD, folder) == 0)
            parent_owner = status.owner;
        else if (parent_owner == culi_geteuid() || parent_owner == 0)
            (void)culi_mkdirat(CULI_AT_FDCWD, folder, 0700);
    }
}

/* Gives the status of an open file, and returns whether this user owns it and no other can write to it. */
CULI_COLD int culi_is_private(struct culi_file_status *status, int descriptor) {
    enum { written_by_group_or_others = 022 };
    return culi_get_status(status, descriptor, "") == 0 && status->owner == culi_geteuid() &&
           !(status->mode & written_by_group_or_others);
}

/* Returns the open folder, or NULL if there is to be no cache. */
CULI_COLD struct culi_folder *culi_open_cache(void) {
    struct culi_file_status status;
    char path[CULI_TEXT_SIZE];
    if (!culi_cache_path(path))
        return NULL;
    struct culi_folder *folder = culi_opendir(path);
    if (!folder) {
        culi_make_folders(path);
        folder = culi_opendir(path);
    }
    if (folder && !culi_is_private(&status, culi_dirfd(folder))) {
        (void)culi_closedir(folder);
        return NULL;
    }
    return folder;
}

CULI_COLD void culi_name_cache_file(char name[CULI_CACHE_NAME_SIZE], uint64_t number) {
    snprintf(name, CULI_CACHE_NAME_SIZE, "%016llx" CULI_CACHE_SUFFIX, (unsigned long long)number);
}

/* Whether a name is that of a file of the cache, or of a temporary one. */
CULI_COLD int culi_is_cache_file(const char *name) {
    const size_t length = strlen(name);
    return length < CULI_CACHE_NAME_SIZE && strspn(name, "0123456789abcdef") == 16 &&
           culi_has_suffix(name, name + length, CULI_CACHE_SUFFIX);
}

/* Makes a stream of an open file. If that fails, the file is closed. */
CULI_COLD FILE *culi_stream_of(int descriptor, const char *mode) {
    FILE *file = descriptor < 0 ? NULL : culi_fdopen(descriptor, mode);
    if (file)
        (void)setvbuf(file, NULL, _IONBF, 0); /* it is read or written in one piece */
    else if (descriptor >= 0)
        (void)culi_close(descriptor);
    return file;
}

/* Reads the file whose name is made of `number`, and returns whether it could and may be read. O_NONBLOCK
 * keeps a FIFO of that name from blocking the open. */
CULI_COLD int culi_read_cache_file(struct culi_buffer *bytes, struct culi_folder *folder, uint64_t number) {
    struct culi_file_status status;
    char name[CULI_CACHE_NAME_SIZE];
    culi_name_cache_file(name, number);
    const int descriptor = culi_openat(culi_dirfd(folder), name, CULI_O_CLOEXEC | CULI_O_NONBLOCK);
    FILE *file = culi_stream_of(descriptor, "rb");
    if (!file)
        return 0;
    const int is_read = culi_is_private(&status, descriptor) && culi_is_regular(&status) &&
                        status.size <= CULI_GROUP_BYTES && culi_read_bytes(bytes, file, status.size) == 0;
    fclose(file);
    return is_read;
}

/* This is what culi_trim_group needs to know of a file. */
struct culi_cache_file {
    int64_t last_use;                /* in seconds; most file systems note a read only once a day */
    uint64_t size;                   /* in bytes, and at least CULI_LEAST_FILE_BYTES */
    char name[CULI_CACHE_NAME_SIZE]; /* within the cache's folder */
};

CULI_COLD int culi_compare_newest_first(const void *left, const void *right) {
    const int64_t a = ((const struct culi_cache_file *)left)->last_use;
    const int64_t b = ((const struct culi_cache_file *)right)->last_use;
    return (a < b) - (a > b);
}

/* Fills `files` with a struct culi_cache_file for each file of the group that `newest` is in. That one counts
 * as the newest, whatever the clock says. */
CULI_COLD void culi_list_group(struct culi_buffer *files, struct culi_folder *folder, const char *newest) {
    for (const struct culi_folder_entry *entry = culi_readdir(folder); entry; entry = culi_readdir(folder)) {
        struct culi_file_status status;
        if (entry->name[0] != newest[0] || !culi_is_cache_file(entry->name) ||
            culi_get_status(&status, culi_dirfd(folder), entry->name) != 0)
            continue;
        struct culi_cache_file file = {status.modified.seconds, status.size, ""};
        if (status.accessed.seconds > file.last_use)
            file.last_use = status.accessed.seconds;
        if (strcmp(entry->name, newest) == 0)
            file.last_use = INT64_MAX;
        if (file.size < CULI_LEAST_FILE_BYTES)
            file.size = CULI_LEAST_FILE_BYTES;
        memcpy(file.name, entry->name, strlen(entry->name));
        culi_append(files, &file, sizeof file);
    }
}

/* Keeps a group within its share, after the file `newest` has been written to it. The files are counted in
 * order of use, most recent first, and each one that no longer fits is removed. A temporary file that a
 * killed process has left goes the same way. */
CULI_COLD void culi_trim_group(struct culi_folder *folder, const char *newest) {
    struct culi_buffer list = {NULL, 0, 0, 0};
    culi_list_group(&list, folder, newest);
    struct culi_cache_file *files = (struct culi_cache_file *)(void *)list.bytes;
    const size_t count = list.length / sizeof *files;
    if (!files)
        return;
    qsort(files, count, sizeof *files, culi_compare_newest_first);
    uint64_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (files[i].size <= CULI_GROUP_BYTES - kept)
            kept += files[i].size;
        else
            (void)culi_unlinkat(culi_dirfd(folder), files[i].name, 0);
    free(files);
}

/* Whether a file of this size may be written. A write beyond the process's RLIMIT_FSIZE would not just fail,
 * but end the program with SIGXFSZ. */
CULI_COLD int culi_may_write(size_t size) {
    uint64_t limits[2] = {0, 0};
    return size <= CULI_GROUP_BYTES && culi_getrlimit(CULI_RLIMIT_FSIZE, limits) == 0 && size <= limits[0];
}

/* Writes the file whose name is made of `number`. If anything fails, the folder stays as it was. */
CULI_COLD void culi_write_cache_file(struct culi_folder *folder, uint64_t number,
                                     const struct culi_buffer *bytes) {
    const int at = culi_dirfd(folder);
    char name[CULI_CACHE_NAME_SIZE], temporary[CULI_CACHE_NAME_SIZE];
    if (!culi_may_write(bytes->length))
        return;
    culi_name_cache_file(name, number);

    /* An address on the stack tells this thread from the process's others. */
    snprintf(temporary, sizeof temporary, "%.16s-%d-%p" CULI_CACHE_SUFFIX, name, culi_getpid(), (void *)name);
    const int descriptor =
        culi_openat(at, temporary, CULI_O_WRONLY | CULI_O_CREAT | CULI_O_EXCL | CULI_O_CLOEXEC, 0600);
    if (descriptor < 0)
        return;
    FILE *file = culi_stream_of(descriptor, "wb");
    const int is_written = file && fwrite(bytes->bytes, 1, bytes->length, file) == bytes->length;
    const int is_closed = file && fclose(file) == 0;
    if (is_written && is_closed && culi_renameat(at, temporary, at, name) == 0)
        culi_trim_group(folder, name);
    else
        (void)culi_unlinkat(at, temporary, 0);
}

/* ======== module/device_headers.h: The texts of C's headers, for device code.
 *
 * NVRTC has no C library. These texts give it the part of one that makes sense on a GPU. Their types have the
 * host's sizes, so that a struct means the same on both sides, and they compile in any dialect from C++03 on.
 * What NVRTC has built in, such as size_t, NULL and sqrtf, is not repeated. */

/* clang-format off */
/* This gives the device a macro with the value that it has on the host. */
#define CULI_AS_ON_HOST(name) "#define " #name " " CULI_TEXT(name) "\n"

/* ---- <stdint.h> ---- */

/* This is the width of the host's int_fast16_t and int_fast32_t. */
#if INT_FAST32_MAX > INT_MAX
#define CULI_FAST_BITS "64"
#else
#define CULI_FAST_BITS "32"
#endif

/* Most of the types are other names for those of an exact width. This gives `macro` the middle of each such
 * name, as in int_least8_t and INT_LEAST8_MAX, and the width. */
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

/* These define the two types of one width, their limits, and their macros for constants, such as INT8_C. */
#define CULI_EXACT_TYPES(bits, type) "typedef signed " type " int" bits "_t; typedef unsigned " type " uint" bits "_t;\n"
#define CULI_EXACT_LIMITS(bits, most, unsigned_most) \
    "#define INT" bits "_MAX INT" bits "_C(" most ")\n#define INT" bits "_MIN (-INT" bits "_MAX - 1)\n" \
    "#define UINT" bits "_MAX UINT" bits "_C(" unsigned_most ")\n"
#define CULI_CONSTANTS(bits, suffix, unsigned_suffix) \
    "#define INT" bits "_C(n) n" suffix "\n#define UINT" bits "_C(n) n" unsigned_suffix "\n"

/* These are the types for a source that does not use the toolkit's headers. */
#define CULI_OWN_INTEGERS \
    CULI_EXACT_TYPES("8", "char") CULI_EXACT_TYPES("16", "short") CULI_EXACT_TYPES("32", "int") \
    CULI_EXACT_TYPES("64", "long") CULI_EACH_ALIAS(CULI_ALIAS_TYPES) \
    CULI_CONSTANTS("64", "##L", "##UL")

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

/* This is the <stdint.h> that inline kernels put in their source. That of modules is in includes.h. */
#define CULI_STDINT_H CULI_OWN_INTEGERS CULI_INTEGER_LIMITS

/* ---- <limits.h> ---- */

#define CULI_LIMITS_H \
    "#define CHAR_BIT 8\n" CULI_AS_ON_HOST(CHAR_MIN) CULI_AS_ON_HOST(CHAR_MAX) CULI_AS_ON_HOST(MB_LEN_MAX) \
    "#define SCHAR_MIN (-128)\n#define SCHAR_MAX 127\n#define UCHAR_MAX 255\n" \
    "#define SHRT_MIN (-32768)\n#define SHRT_MAX 32767\n#define USHRT_MAX 65535\n" \
    "#define INT_MIN (-INT_MAX - 1)\n#define INT_MAX 2147483647\n#define UINT_MAX 4294967295U\n" \
    "#define LONG_MIN (-LONG_MAX - 1)\n" CULI_AS_ON_HOST(LONG_MAX) "#define ULONG_MAX (LONG_MAX * 2UL + 1)\n" \
    "#define LLONG_MIN (-LLONG_MAX - 1)\n#define LLONG_MAX 9223372036854775807LL\n#define ULLONG_MAX (~0ULL)\n"

/* ---- <float.h> ---- */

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

/* ---- <stdbool.h>, <stddef.h> and <assert.h> ---- */

#define CULI_STDBOOL_H "#define _Bool bool\n#define bool bool\n#define true true\n#define false false\n" \
    "#define __bool_true_false_are_defined 1\n"

#define CULI_STDDEF_H "#define offsetof(type, member) ((size_t)__INTADDR__(&((type *)0)->member))\n"

/* NVRTC's own assert heeds NDEBUG only as a flag, and not as a #define in the source. */
#define CULI_ASSERT_H "#undef assert\n#ifdef NDEBUG\n#define assert(test) ((void)0)\n#else\n" \
    "#define assert(test) ((test) ? (void)0 : __assertfail(#test, __FILE__, __LINE__, __PRETTY_FUNCTION__, 1))\n" \
    "#endif\n"

/* ---- <math.h> ---- */

#define CULI_MATH_CONSTANTS \
    "typedef float float_t; typedef double double_t;\n" \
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
    "#define FP_FAST_FMAF 1\n#define MATH_ERRNO 1\n#define MATH_ERREXCEPT 2\n#define math_errhandling 0\n"

/* In C, sqrt(i) converts an integer to double. Between NVRTC's overloads for float and double, that call is
 * ambiguous. So each function gets a template too, which takes what those do not match exactly:
 *
 *     template <class X> __device__ double sqrt(X x) { return sqrt(double(x)); }
 *
 * The device's macros below make these templates, by the form of the function's parameters. CULI_IF(valid, T)
 * is the return type T if the expression `valid` compiles, which leaves types such as __half to their own
 * overloads. For example, `X() % 1` compiles only for an integer. In C++03, CULI_IF is always T. */
#define CULI_MATH_TEMPLATE_MACROS \
    "#if __cplusplus < 201103\n" \
    "#define CULI_IF(valid, T) __device__ T\n" \
    "#else\n" \
    "#define CULI_IF(valid, T) __device__ decltype(void(valid), (T)0)\n" \
    "#endif\n" \
    "#define CULI_X_TO(f, T) template <class X> CULI_IF(X() % 1, T) f(X x) { return f(double(x)); }\n" \
    "#define CULI_X(f) CULI_X_TO(f, double)\n" \
    "#define CULI_X_AND(f, N) template <class X>" \
    " CULI_IF(X() % 1, double) f(X x, N n) { return f(double(x), n); }\n" \
    "#define CULI_XY(f) template <class X, class Y>" \
    " CULI_IF(X() * 1. * Y(), double) f(X x, Y y) { return f(double(x), double(y)); }\n" \
    "#define CULI_XY_AND(f, N) template <class X, class Y>" \
    " CULI_IF(X() * 1. * Y(), double) f(X x, Y y, N n) { return f(double(x), double(y), n); }\n" \
    "#define CULI_XYZ(f) template <class X, class Y, class Z>" \
    " CULI_IF(X() * 1. * Y() * Z(), double) f(X x, Y y, Z z) { return f(double(x), double(y), double(z)); }\n" \
    "#define CULI_COMPARISON(f, test) template <class X, class Y> __device__ bool f(X x, Y y) { return test; }\n"

#define CULI_MATH_H CULI_MATH_CONSTANTS CULI_MATH_TEMPLATE_MACROS

/* This applies those macros to each function, and then defines the comparisons, fpclassify and isnormal,
 * which NVRTC lacks. */
#define CULI_MATH_OVERLOADS \
    "CULI_X(acos) CULI_X(asin) CULI_X(atan) CULI_X(cos) CULI_X(sin) CULI_X(tan)\n" \
    "CULI_X(acosh) CULI_X(asinh) CULI_X(atanh) CULI_X(cosh) CULI_X(sinh) CULI_X(tanh)\n" \
    "CULI_X(exp) CULI_X(exp2) CULI_X(expm1) CULI_X(log) CULI_X(log10) CULI_X(log1p) CULI_X(log2) CULI_X(logb)\n" \
    "CULI_X(cbrt) CULI_X(fabs) CULI_X(sqrt) CULI_X(erf) CULI_X(erfc) CULI_X(lgamma) CULI_X(tgamma)\n" \
    "CULI_X(ceil) CULI_X(floor) CULI_X(nearbyint) CULI_X(rint) CULI_X(round) CULI_X(trunc)\n" \
    "CULI_X_TO(ilogb, int) CULI_X_TO(lrint, long) CULI_X_TO(lround, long)\n" \
    "CULI_X_TO(llrint, long long) CULI_X_TO(llround, long long)\n" \
    "CULI_X_AND(ldexp, int) CULI_X_AND(scalbn, int) CULI_X_AND(scalbln, long) CULI_X_AND(frexp, int *)\n" \
    "CULI_XY(atan2) CULI_XY(hypot) CULI_XY(pow) CULI_XY(fmod) CULI_XY(remainder) CULI_XY(copysign)\n" \
    "CULI_XY(nextafter) CULI_XY(fdim) CULI_XY(fmax) CULI_XY(fmin) CULI_XY_AND(remquo, int *) CULI_XYZ(fma)\n" \
    "CULI_COMPARISON(isless, x < y) CULI_COMPARISON(islessequal, x <= y)\n" \
    "CULI_COMPARISON(isgreater, x > y) CULI_COMPARISON(isgreaterequal, x >= y)\n" \
    "CULI_COMPARISON(islessgreater, x < y || x > y) CULI_COMPARISON(isunordered, x != x || y != y)\n" \
    "template <class X> __device__ int fpclassify(X x) {\n" \
    "    if (isnan(x)) return FP_NAN;\n" \
    "    if (isinf(x)) return FP_INFINITE;\n" \
    "    if (!x) return FP_ZERO;\n" \
    "    return fabs(x) < (sizeof x == 4 ? " CULI_FLOAT_MIN " : " CULI_DOUBLE_MIN ") ? FP_SUBNORMAL : FP_NORMAL;\n" \
    "}\n" \
    "template <class X> __device__ bool isnormal(X x) { return fpclassify(x) == FP_NORMAL; }\n"
/* clang-format on */

/* ======== module/includes.h: The built-in headers, which NVRTC is handed as texts with each source. There are three kinds:
 *
 *     C's      <stdint.h> and its kin have the texts in device_headers.h.
 *     C++'s    <type_traits> and its kin include the toolkit's <cuda/std/...>, and put its names in std.
 *     ours     "cuda_launch.h" and the others are stand-ins, so that a source can include the header in
 *              which the project declares its kernels.
 *
 * The texts are in the cache's key, so a change to one needs no new CULI_CACHE_FORMAT. */

#ifndef CULI_NO_NVRTC

/* clang-format off */
/* This stands in for cuda_launch.h. CUDA_KERNEL leaves its signature in the image, so that a bind can compare
 * the layouts of structs. culi_no_code makes each type code in it 0, which means unknown. CUDA_KERNEL_EXPORT
 * only checks that the kernel has the declared parameters. */
#define CULI_LAUNCH_H \
    "#pragma once\n" \
    "#define CUDA_LAUNCH_H\n" \
    "#define CULI_HAS_LAUNCHING\n" \
    CULI_AS_ON_HOST(CUDA_LAUNCH_VERSION) \
    "#include <float.h>\n" \
    "#include <limits.h>\n" \
    "#include <stddef.h>\n" \
    "#include <stdint.h>\n" \
    "struct __half; struct __half2; struct __nv_bfloat16; struct __nv_bfloat162; struct cuda_launch_config;\n" \
    "#if __cplusplus >= 201103\n" \
    "#include <culi_layout.h>\n" \
    "#include <culi_device_sample.h>\n" \
    "#include <culi_signature.h>\n" \
    "template <class> struct culi_no_code { static constexpr unsigned culi_value = 0; };\n" \
    "#else\n" \
    "#define CULI_LEAVE_SIGNATURE(...)\n" \
    "#endif\n" \
    "#define CULI_DECLARE(name, ...) __global__ void culi_prototype_of_##name(__VA_ARGS__);" \
    " CULI_LEAVE_SIGNATURE(name, culi_no_code, decltype(culi_prototype_of_##name)) struct culi_takes_semicolon\n" \
    "#define CULI_EXPORT(name, ...)" \
    " static_assert(sizeof static_cast<decltype(&culi_prototype_of_##name)>(__VA_ARGS__), \"\")\n" \
    "#define CUDA_LAUNCH_DECLARE(...) CULI_DECLARE(__VA_ARGS__)\n" \
    "#ifndef CUDA_LAUNCH_NO_SHORT_NAMES\n" \
    "#define CUDA_KERNEL CUDA_LAUNCH_DECLARE\n" \
    "#endif\n" \
    "#define CUDA_KERNEL_EXPORT(name) CULI_EXPORT(name, name)\n" \
    "#define CUDA_KERNEL_EXPORT_AS(name, ...) CULI_EXPORT(name, __VA_ARGS__)\n" \
    "#define CUDA_KERNEL_TYPE(type, ...) struct type { const void *culi_own[4]; }\n" \
    "#define CUDA_SYMBOL(name)\n" \
    "#define CUDA_SYMBOL_EXPORT(name)\n"

/* This makes the row of a built-in header that gives way to a project's own header of that name.
 *
 * NVRTC looks among the built-in headers first, which would hide the project's. So the text starts by looking
 * for <./name>, which is the same file on disk, but matches no built-in name. While the project's header is
 * being read, CULI_OWN_id is defined, so that it gets ours if it includes its own name. If <gnu-versions.h>
 * can be found, the host's C library is on the include path. NVRTC cannot compile that, so ours is used.
 *
 * `id` is the name as an identifier. `otherwise` is the rest of the #if, from an #else or an #elif on. */
#define CULI_UNLESS_PROJECT_HAS(id, name, otherwise) \
    {name, "#if __has_include(<./" name ">) && !__has_include(<gnu-versions.h>) && !defined(CULI_OWN_" #id ")\n" \
           "#define CULI_OWN_" #id "\n" \
           "#include <./" name ">\n" \
           "#undef CULI_OWN_" #id "\n" \
           otherwise "\n" \
           "#endif\n"}

/* These make the rows of the standard headers:
 *
 *     CULI_C_HEADER(math, text)     <math.h> is that text, with a guard.
 *     CULI_CXX_HEADER(array)        <array> is <cuda/std/array>.
 *     CULI_C_HEADER_OF_CXX(math)    <cmath> is <cuda/std/cmath>, and then <math.h>.
 *
 * Each gives way to a project's own. */
#define CULI_C_HEADER(id, text) \
    CULI_UNLESS_PROJECT_HAS(id, #id ".h", "#elif !defined(CULI_HAS_" #id ")\n#define CULI_HAS_" #id "\n" text)
#define CULI_ELSE_CUDA_STD(name) "#else\n#include <cuda/std/" name ">\nnamespace std { using namespace cuda::std; }\n"
#define CULI_CXX_HEADER(id) CULI_UNLESS_PROJECT_HAS(id, #id, CULI_ELSE_CUDA_STD(#id))
#define CULI_C_HEADER_OF_CXX(id) \
    CULI_UNLESS_PROJECT_HAS(c##id, "c" #id, CULI_ELSE_CUDA_STD("c" #id) "#include <" #id ".h>")

/* This is <stdint.h>. If the toolkit's headers are on the include path, and support the source's version of
 * C++, it takes the integer types from them, since two definitions would clash. */
#define CULI_STDINT_H_BESIDE_TOOLKIT \
    "#if __has_include(<cuda/std/cstdint>) && __cplusplus >= (__CUDACC_VER_MAJOR__ < 13 ? 201103 : 201703)\n" \
    CULI_TOOLKIT_INTEGERS \
    "#else\n" \
    CULI_OWN_INTEGERS \
    "#endif\n" \
    CULI_INTEGER_LIMITS

struct culi_header {
    const char *name, *text;
};
enum { CULI_BUILT_IN_HEADERS = 36 }; /* the number of rows below */

/* Returns a row of the table of built-in headers. A header whose name starts with culi_ is a piece of
 * another, split off because C99 allows a string only 4,095 characters. The join replaces each empty text
 * that is marked `quote` with the code of that file. */
CULI_COLD struct culi_header culi_built_in_header(int index) {
    static const struct culi_header headers[] = {
        CULI_UNLESS_PROJECT_HAS(assert, "assert.h", "#else\n" CULI_ASSERT_H), /* may be included again */
        CULI_C_HEADER(float, CULI_FLOAT_H),
        CULI_C_HEADER(limits, CULI_LIMITS_H),
        CULI_C_HEADER(math, CULI_MATH_H "#include <culi_math.h>"),
        CULI_C_HEADER(stdbool, CULI_STDBOOL_H),
        CULI_C_HEADER(stddef, CULI_STDDEF_H),
        CULI_C_HEADER(stdint, CULI_STDINT_H_BESIDE_TOOLKIT),
        CULI_C_HEADER(stdio, "#define EOF (-1)"),
        {"culi_math.h", CULI_MATH_OVERLOADS},

        CULI_C_HEADER_OF_CXX(assert), CULI_C_HEADER_OF_CXX(float), CULI_C_HEADER_OF_CXX(limits),
        CULI_C_HEADER_OF_CXX(math), CULI_C_HEADER_OF_CXX(stddef), CULI_C_HEADER_OF_CXX(stdint),
        CULI_CXX_HEADER(array), CULI_CXX_HEADER(bit), CULI_CXX_HEADER(complex), CULI_CXX_HEADER(concepts),
        CULI_CXX_HEADER(cstdlib), CULI_CXX_HEADER(functional), CULI_CXX_HEADER(initializer_list),
        CULI_CXX_HEADER(iterator), CULI_CXX_HEADER(limits), CULI_CXX_HEADER(numeric), CULI_CXX_HEADER(optional),
        CULI_CXX_HEADER(span), CULI_CXX_HEADER(tuple), CULI_CXX_HEADER(type_traits), CULI_CXX_HEADER(utility),

        {"cuda_launch.h", CULI_LAUNCH_H},
        {"cuda_launch_batch.h", "#include <cuda_launch.h>\nstruct cuda_launch_batch;"},
        {"cuda_launch_module.h", "#include <cuda_launch.h>\nstruct cuda_launch_module;"},
        {"culi_layout.h",
        "#define CULI_SAMPLE 0x4F6B3D97C5A37201LL\n"
        "#define CULI_SAMPLED_SCALARS 64\n"
        "#define CULI_8_TIMES(culi_x) culi_x, culi_x, culi_x, culi_x, culi_x, culi_x, culi_x, culi_x\n"
        "#define CULI_FOR_EACH_SCALAR(culi_x) CULI_8_TIMES(culi_x), CULI_8_TIMES(culi_x), CULI_8_TIMES(culi_x), CULI_8_TIMES(culi_x), CULI_8_TIMES(culi_x), CULI_8_TIMES(culi_x), CULI_8_TIMES(culi_x), CULI_8_TIMES(culi_x)\n"
        "#if defined(__cplusplus) && (defined(__GNUC__) || defined(__CUDACC_RTC__))\n"
        "namespace {\n"
        "namespace culi_sampling {\n"
        "enum culi_kind {\n"
        "CULI_AGGREGATE_MEMBER,\n"
        "CULI_NUMBER_MEMBER,\n"
        "CULI_OPAQUE_MEMBER,\n"
        "CULI_UNKNOWN_MEMBER\n"
        "};\n"
        "template <culi_kind culi_Kind> struct culi_is_of {\n"
        "static constexpr culi_kind culi_get() { return culi_Kind; }\n"
        "};\n"
        "template <class culi_T, bool = __is_aggregate(culi_T)> struct culi_kind_of : culi_is_of<CULI_AGGREGATE_MEMBER> {};\n"
        "struct culi_stranger {};\n"
        "template <class culi_T>\n"
        "struct culi_kind_of<culi_T, false>\n"
        ": culi_is_of<__is_trivially_constructible(culi_T) && !__is_constructible(culi_T, culi_stranger) ? CULI_OPAQUE_MEMBER\n"
        ": CULI_UNKNOWN_MEMBER> {};\n"
        "#define CULI_HAS_KIND(culi_type, culi_its_kind) template <> struct culi_kind_of<culi_type> : culi_is_of<culi_its_kind> {}\n"
        "#define CULI_ARE_NUMBERS(culi_integer) CULI_HAS_KIND(signed culi_integer, CULI_NUMBER_MEMBER); CULI_HAS_KIND(unsigned culi_integer, CULI_NUMBER_MEMBER)\n"
        "CULI_ARE_NUMBERS(char);\n"
        "CULI_ARE_NUMBERS(short);\n"
        "CULI_ARE_NUMBERS(int);\n"
        "CULI_ARE_NUMBERS(long);\n"
        "CULI_ARE_NUMBERS(long long);\n"
        "CULI_HAS_KIND(float, CULI_NUMBER_MEMBER);\n"
        "CULI_HAS_KIND(double, CULI_NUMBER_MEMBER);\n"
        "CULI_HAS_KIND(::dim3, CULI_OPAQUE_MEMBER);\n"
        "template <culi_kind culi_Actual, culi_kind culi_Wanted> struct culi_only_if {};\n"
        "template <culi_kind culi_Wanted> struct culi_only_if<culi_Wanted, culi_Wanted> {\n"
        "typedef int culi_type;\n"
        "};\n"
        "struct culi_any_scalar {\n"
        "template <class culi_T, typename culi_only_if<culi_kind_of<culi_T>::culi_get(), CULI_NUMBER_MEMBER>::culi_type = 0>\n"
        "constexpr operator culi_T() const && {\n"
        "return static_cast<culi_T>(CULI_SAMPLE);\n"
        "}\n"
        "template <class culi_T, typename culi_only_if<culi_kind_of<culi_T>::culi_get(), CULI_OPAQUE_MEMBER>::culi_type = 0>\n"
        "constexpr operator culi_T() const && {\n"
        "return culi_T();\n"
        "}\n"
        "template <class culi_T, typename culi_only_if<culi_kind_of<culi_T>::culi_get(), CULI_UNKNOWN_MEMBER>::culi_type = 0>\n"
        "operator culi_T() && = delete;\n"
        "};\n"
        "template <class culi_T> struct culi_sampled {\n"
        "culi_T culi_parameter;\n"
        "bool culi_rest[CULI_SAMPLED_SCALARS];\n"
        "};\n"
        "#ifndef __CUDACC_RTC__\n"
        "#endif\n"
        "template <class culi_T, bool = culi_sampled<culi_T>{CULI_FOR_EACH_SCALAR(culi_any_scalar())}.culi_rest[0]>\n"
        "constexpr bool culi_initialises(int) {\n"
        "return true;\n"
        "}\n"
        "template <class culi_T> constexpr bool culi_initialises(long) { return false; }\n"
        "template <class culi_T, bool = __is_aggregate(culi_T) && __is_standard_layout(culi_T)> struct culi_can_sample {\n"
        "static constexpr bool culi_value = false;\n"
        "};\n"
        "template <class culi_T> struct culi_can_sample<culi_T, true> {\n"
        "static constexpr bool culi_value = culi_initialises<culi_T>(0);\n"
        "};\n"
        "template <class culi_T, bool = culi_can_sample<culi_T>::culi_value> struct culi_layout_of {\n"
        "static constexpr const void *culi_address() { return nullptr; }\n"
        "};\n"
        "template <class culi_T> struct culi_layout_of<culi_T, true> {\n"
        "static constexpr culi_sampled<culi_T> culi_sample{CULI_FOR_EACH_SCALAR(culi_any_scalar())};\n"
        "static constexpr const void *culi_address() { return &culi_sample; }\n"
        "};\n"
        "#if __cplusplus < 201703L\n"
        "template <class culi_T> constexpr culi_sampled<culi_T> culi_layout_of<culi_T, true>::culi_sample;\n"
        "#endif\n"
        "#ifndef __CUDACC_RTC__\n"
        "#endif\n"
        "} // namespace culi_sampling\n"
        "} // namespace\n"
        "#elif defined(__cplusplus)\n"
        "namespace culi_sampling {\n"
        "template <class culi_T> struct culi_layout_of {\n"
        "static constexpr const void *culi_address() { return nullptr; }\n"
        "};\n"
        "} // namespace culi_sampling\n"
        "#endif\n"},
        {"culi_device_sample.h",
        "#ifdef __CUDA_ARCH__\n"
        "namespace {\n"
        "namespace culi_sampling {\n"
        "enum class culi_mark { CULI_UNREACHED, CULI_REACHED };\n"
        "template <class culi_T, bool = __is_aggregate(culi_T)>\n"
        "struct culi_role_of : culi_is_of<__is_union(culi_T) ? CULI_UNKNOWN_MEMBER : CULI_AGGREGATE_MEMBER> {};\n"
        "template <class culi_T>\n"
        "struct culi_role_of<culi_T, false> : culi_is_of<__is_union(culi_T) || __is_class(culi_T) ? CULI_UNKNOWN_MEMBER : CULI_OPAQUE_MEMBER> {\n"
        "};\n"
        "template <> struct culi_role_of<::dim3> : culi_is_of<CULI_OPAQUE_MEMBER> {};\n"
        "struct culi_no_union {\n"
        "template <class culi_T, typename culi_only_if<culi_role_of<culi_T>::culi_get(), CULI_OPAQUE_MEMBER>::culi_type = 0>\n"
        "constexpr operator culi_T() const {\n"
        "return culi_T();\n"
        "}\n"
        "template <class culi_T, typename culi_only_if<culi_role_of<culi_T>::culi_get(), CULI_UNKNOWN_MEMBER>::culi_type = 0>\n"
        "operator culi_T() const = delete;\n"
        "constexpr operator culi_mark() const { return culi_mark::CULI_REACHED; }\n"
        "};\n"
        "template <class culi_T> struct culi_marked {\n"
        "culi_T culi_parameter;\n"
        "culi_mark culi_rest[CULI_SAMPLED_SCALARS];\n"
        "};\n"
        "#ifndef __CUDACC_RTC__\n"
        "#endif\n"
        "template <class culi_T, culi_mark culi_First = culi_marked<culi_T>{CULI_FOR_EACH_SCALAR(culi_no_union())}.culi_rest[0],\n"
        "bool = culi_sampled<culi_T>(culi_layout_of<culi_T>::culi_sample).culi_rest[0]>\n"
        "constexpr bool culi_suits_device(int) {\n"
        "return culi_First == culi_mark::CULI_REACHED && __is_trivially_copyable(culi_T);\n"
        "}\n"
        "template <class culi_T> constexpr bool culi_suits_device(long) { return false; }\n"
        "#ifndef __CUDACC_RTC__\n"
        "#endif\n"
        "template <class culi_T, bool = culi_can_sample<culi_T>::culi_value> struct culi_can_record {\n"
        "static constexpr bool culi_value = false;\n"
        "};\n"
        "template <class culi_T> struct culi_can_record<culi_T, true> {\n"
        "static constexpr bool culi_value = culi_suits_device<culi_T>(0);\n"
        "};\n"
        "} // namespace culi_sampling\n"
        "} // namespace\n"
        "#endif\n"},
        {"culi_signature.h",
        "#ifdef __CUDA_ARCH__\n"
        "namespace {\n"
        "namespace culi_sampling {\n"
        "template <class culi_T, class = void> struct culi_size_and_layout_of {\n"
        "static constexpr unsigned culi_size = 0;\n"
        "static constexpr bool culi_has_layout = false;\n"
        "};\n"
        "template <class culi_T> struct culi_size_and_layout_of<culi_T, decltype(void(sizeof(culi_T)))> {\n"
        "static constexpr unsigned culi_size = sizeof(culi_T);\n"
        "static constexpr bool culi_has_layout = culi_can_record<culi_T>::culi_value;\n"
        "};\n"
        "struct culi_record_head {\n"
        "unsigned culi_size, culi_type;\n"
        "unsigned culi_layout_at;\n"
        "unsigned culi_next_at;\n"
        "};\n"
        "template <class culi_T, bool = culi_size_and_layout_of<culi_T>::culi_has_layout> struct culi_record {\n"
        "culi_record_head culi_head;\n"
        "__host__ __device__ static constexpr culi_record culi_make(unsigned culi_type, unsigned culi_next_at) {\n"
        "return {{culi_size_and_layout_of<culi_T>::culi_size, culi_type, 0, culi_next_at}};\n"
        "}\n"
        "};\n"
        "template <class culi_T> struct culi_record<culi_T, true> {\n"
        "culi_record_head culi_head;\n"
        "culi_sampled<culi_T> culi_sample;\n"
        "static constexpr unsigned culi_layout_at = alignof(culi_T) > sizeof(culi_record_head) ? alignof(culi_T) : sizeof(culi_record_head);\n"
        "__host__ __device__ static constexpr culi_record culi_make(unsigned culi_type, unsigned culi_next_at) {\n"
        "return {{sizeof(culi_T), culi_type, culi_layout_at, culi_next_at}, culi_layout_of<culi_T>::culi_sample};\n"
        "}\n"
        "};\n"
        "template <template <class> class culi_Code, class culi_Function> struct culi_record_list {\n"
        "culi_record_head culi_end;\n"
        "__host__ __device__ static constexpr culi_record_list culi_make() { return {{0, 0, 0, 0}}; }\n"
        "};\n"
        "template <template <class> class culi_Code, class culi_First, class... culi_Rest>\n"
        "struct culi_record_list<culi_Code, void(culi_First, culi_Rest...)> {\n"
        "typedef culi_record_list<culi_Code, void(culi_Rest...)> culi_others;\n"
        "culi_record<culi_First> culi_first;\n"
        "culi_others culi_rest;\n"
        "static constexpr unsigned culi_rest_at =\n"
        "(sizeof(culi_record<culi_First>) + alignof(culi_others) - 1) / alignof(culi_others) * alignof(culi_others);\n"
        "__host__ __device__ static constexpr culi_record_list culi_make() {\n"
        "return {culi_record<culi_First>::culi_make(culi_Code<culi_First>::culi_value, culi_rest_at), culi_others::culi_make()};\n"
        "}\n"
        "};\n"
        "} // namespace culi_sampling\n"
        "} // namespace\n"
        "#define CULI_LEAVE_SIGNATURE(culi_name, culi_code, ...) extern \"C\" __device__ __attribute__((__used__)) const void *culi_signature_of_##culi_name() { static __device__ auto culi_records = ::culi_sampling::culi_record_list<culi_code, __VA_ARGS__>::culi_make(); return &culi_records; }\n"
        "#else\n"
        "#define CULI_LEAVE_SIGNATURE(culi_name, culi_code, ...)\n"
        "#endif\n"},
    };
    /* clang-format on */
    CULI_INVARIANT(sizeof headers / sizeof *headers == CULI_BUILT_IN_HEADERS);
    return headers[index];
}

#endif /* NVRTC */

/* ======== module/job.h: Runs NVRTC once.
 *
 * A job is all the input of a run, and an outcome is all its output. Both are plain data, so cache.h can make
 * a key of the one, and keep the other on disk. NVRTC is given nothing but the job and the built-in headers
 * of includes.h. */

#ifndef CULI_NO_NVRTC

/* Whoever adds a field here must add it to culi_make_key in cache.h, or the cache will give stale code. */
struct culi_job {
    const char *source;
    const char *file_name;          /* what the log calls the source; `#include "x.h"` looks beside it */
    const char *const *flags;       /* all of NVRTC's options, and then NULL */
    const char *const *expressions; /* for nvrtcAddNameExpression, and then NULL; or NULL for none */
};

/* An outcome that is all zeros is empty. */
struct culi_outcome {
    nvrtcResult result;         /* the first failure of any of NVRTC's calls, or NVRTC_SUCCESS */
    struct culi_buffer log;     /* the compiler's messages */
    struct culi_buffer image;   /* a cubin, or PTX if the architecture is a virtual one */
    struct culi_buffer symbols; /* a list of texts: each expression, followed by its symbol */
};

/* Frees an outcome's memory, and leaves it empty. */
CULI_COLD void culi_release_outcome(struct culi_outcome *outcome) {
    free(outcome->log.bytes);
    free(outcome->image.bytes);
    free(outcome->symbols.bytes);
    memset(outcome, 0, sizeof *outcome);
}

CULI_COLD const char *culi_log_of(const struct culi_outcome *outcome) {
    return outcome->log.length ? outcome->log.bytes : "";
}

/* Counts the texts before a list's NULL. */
CULI_COLD int culi_count_texts(const char *const *list) {
    int count = 0;
    while (list && list[count])
        count++;
    return count;
}

/* Appends a text's address, and not its characters. A buffer that is filled in this way becomes an array such
 * as NVRTC takes, so the text must outlive it. */
CULI_COLD void culi_append_pointer(struct culi_buffer *pointers, const char *text) {
    culi_append(pointers, (const void *)&text, sizeof text);
}

/* Adds an option to a buffer of pointers. `value` is NULL, unless the option takes it as a second word. */
CULI_COLD void culi_add_flag(struct culi_buffer *flags, const char *flag, const char *value) {
    culi_append_pointer(flags, flag);
    if (value)
        culi_append_pointer(flags, value);
}

/* Ends a buffer of pointers with NULL, and returns it as an array. Returns NULL if memory has run out. */
CULI_COLD const char *const *culi_end_list(struct culi_buffer *pointers) {
    culi_append_pointer(pointers, NULL);
    return pointers->failed ? NULL : (const char *const *)(void *)pointers->bytes;
}

CULI_COLD nvrtcResult culi_create_program(nvrtcProgram *program, const struct culi_job *job) {
    const char *names[CULI_BUILT_IN_HEADERS], *texts[CULI_BUILT_IN_HEADERS];
    for (int i = 0; i < CULI_BUILT_IN_HEADERS; i++) {
        names[i] = culi_built_in_header(i).name;
        texts[i] = culi_built_in_header(i).text;
    }
    nvrtcResult result =
        nvrtcCreateProgram(program, job->source, job->file_name, CULI_BUILT_IN_HEADERS, texts, names);
    const int count = culi_count_texts(job->expressions);
    for (int i = 0; i < count && result == NVRTC_SUCCESS; i++)
        result = nvrtcAddNameExpression(*program, job->expressions[i]);
    return result;
}

/* Gets the cubin. For a virtual architecture, such as compute_90, NVRTC makes none, so this gets the PTX. */
CULI_COLD nvrtcResult culi_take_image(nvrtcProgram program, struct culi_buffer *image) {
    size_t size = 0;
    nvrtcResult result = nvrtcGetCUBINSize(program, &size);
    const int is_cubin = size > 0;
    if (result == NVRTC_SUCCESS && !is_cubin)
        result = nvrtcGetPTXSize(program, &size);
    if (result != NVRTC_SUCCESS)
        return result;
    if (!culi_extend(image, size))
        return NVRTC_ERROR_OUT_OF_MEMORY;
    return is_cubin ? nvrtcGetCUBIN(program, image->bytes) : nvrtcGetPTX(program, image->bytes);
}

CULI_COLD nvrtcResult culi_take_symbols(nvrtcProgram program, const char *const *expressions,
                                        struct culi_buffer *symbols) {
    for (int i = 0; expressions && expressions[i]; i++) {
        const char *symbol = "";
        const nvrtcResult result = nvrtcGetLoweredName(program, expressions[i], &symbol);
        if (result != NVRTC_SUCCESS)
            return result;
        culi_append_text(symbols, expressions[i]);
        culi_append_text(symbols, symbol);
    }
    return symbols->failed ? NVRTC_ERROR_OUT_OF_MEMORY : NVRTC_SUCCESS;
}

/* Runs the job without the cache. The outcome must be empty. */
CULI_COLD void culi_run_nvrtc(const struct culi_job *job, struct culi_outcome *outcome) {
    struct culi_float_environment environment;
    nvrtcProgram program = NULL;
    size_t log_size = 0;
    CULI_INVARIANT(!outcome->log.length && !outcome->image.length);
    culi_suspend_float_traps(&environment);
    nvrtcResult result = culi_create_program(&program, job);
    if (result == NVRTC_SUCCESS)
        result = nvrtcCompileProgram(program, culi_count_texts(job->flags), job->flags);
    if (nvrtcGetProgramLogSize(program, &log_size) == NVRTC_SUCCESS && culi_extend(&outcome->log, log_size))
        (void)nvrtcGetProgramLog(program, outcome->log.bytes);
    if (result == NVRTC_SUCCESS)
        result = culi_take_image(program, &outcome->image);
    if (result == NVRTC_SUCCESS)
        result = culi_take_symbols(program, job->expressions, &outcome->symbols);
    outcome->result = result;
    (void)nvrtcDestroyProgram(&program);
    culi_restore_float_traps(&environment);
}

#endif /* NVRTC */

/* ======== module/scan.h: Finds the names of the headers that a text may include.
 *
 * NVRTC does not say which headers it has read, so the cache reads the texts itself. It takes each <name> or
 * "name" that follows the word `include`, even in a comment or under an #if that is false. A name too many
 * costs a little time. A name too few would give stale code, so where a macro hides a name, the scan says
 * that it cannot tell. */

/* Steps over blanks and comments, within a directive. */
CULI_COLD const char *culi_skip_blanks(const char *at) {
    at += strspn(at, " \t\f\v");
    while (culi_has_prefix(at, "/*") && strstr(at + 2, "*/")) {
        at = strstr(at + 2, "*/") + 2;
        at += strspn(at, " \t\f\v");
    }
    return at;
}

/* Whether a word of a text may be the name of a directive. It may if a `#` comes before it at the start of
 * its line. The `#` may be spelled as the digraph `%:` or as a trigraph. It also may if a comment ends before
 * it, since the start of the line is then not known. */
CULI_COLD int culi_may_be_directive(const char *text, const char *word) {
    const char *start = word;
    while (start > text && strchr(" \t\f\v#%:?=", start[-1]))
        start--;
    if (culi_has_suffix(text, start, "*/"))
        return 1;
    const int starts_line = start == text || start[-1] == '\n' || start[-1] == '\r';
    return starts_line && culi_skip_blanks(start) != word;
}

/* Whether `at` is on a line that defines __has_include, or a macro with HAS_INCLUDE in its name. There the
 * argument is the macro's own parameter, and hides no header. */
CULI_COLD int culi_defines_has_include(const char *text, const char *at) {
    char macro[64] = "";
    while (at > text && at[-1] != '\n')
        at--;
    (void)sscanf(at, " # define %63[^(\n ]", macro);
    return strstr(macro, "has_include") || strstr(macro, "HAS_INCLUDE");
}

/* Whether `at` is the end of a #define, or of a flag that starts with -D. If __has_include stands there, it
 * gets a new name, by which the scan would not know it. */
CULI_COLD int culi_ends_definition(const char *text, const char *at) {
    char first = '\0';
    if (*at && *at != '\r' && *at != '\n' && !culi_has_prefix(at, "//"))
        return 0;
    while (at > text && at[-1] != '\n')
        at--;
    return culi_has_prefix(at, "-D") || sscanf(at, " # define %c", &first) == 1;
}

/* If `at` is the start of <name> or "name", adds `<name` or `"name` to a list of texts, and returns 1. */
CULI_COLD int culi_take_header_name(struct culi_buffer *names, const char *at) {
    if (*at != '<' && *at != '"')
        return 0;
    const size_t length = 1 + strcspn(at + 1, *at == '<' ? ">\r\n" : "\"\r\n");
    culi_write(names, "%.*s%c", (int)length, at, '\0');
    return 1;
}

/* Adds the names in #include and #include_next. Returns 0 if a macro hides one. */
CULI_COLD int culi_scan_directives(struct culi_buffer *names, const char *text) {
    int are_all_named = 1;
    for (const char *word = strstr(text, "include"); word; word = strstr(word + 1, "include")) {
        const char *end = word + strlen(culi_has_prefix(word, "include_next") ? "include_next" : "include");
        if (culi_is_name(*end) || culi_take_header_name(names, culi_skip_blanks(end)))
            continue;
        if (culi_may_be_directive(text, word))
            are_all_named = 0;
    }
    return are_all_named;
}

/* Adds the names that are given to __has_include, or to a macro that wraps it, as CCCL's _CCCL_HAS_INCLUDE
 * does. Those are found by `part`, which is "has_include" or "HAS_INCLUDE". Returns 0 if a macro hides a
 * name. */
CULI_COLD int culi_scan_has_includes(struct culi_buffer *names, const char *text, const char *part) {
    int are_all_named = 1;
    for (const char *found = strstr(text, part); found; found = strstr(found + 1, part)) {
        const char *end = found;
        while (culi_is_name(*end))
            end++;
        end = culi_skip_blanks(end);
        const int is_hidden = *end == '(' ? !culi_take_header_name(names, culi_skip_blanks(end + 1))
                                          : culi_ends_definition(text, end);
        if (is_hidden && !culi_defines_has_include(text, found))
            are_all_named = 0;
    }
    return are_all_named;
}

/* Whether a text cannot be cached, whatever it includes. That is so if it uses the clock, or has the trigraph
 * for a backslash, which could join lines without the scan seeing it. */
CULI_COLD int culi_forbids_caching(const char *text) {
    static const char *const words[] = {"__DATE__", "__TIME__", "__TIMESTAMP__", "?\?/", NULL};
    return culi_holds_any(text, words);
}

/* Adds each header that a text may include to a list of texts, as `<name` or `"name`. Returns 0 if a macro
 * hides any. This changes the text: it joins the lines that end in a backslash. */
CULI_COLD int culi_scan_text(struct culi_buffer *names, char *text) {
    culi_remove_all(text, "\\\r\n");
    culi_remove_all(text, "\\\n");
    const char *start = culi_skip_byte_order_mark(text);
    int are_all_named = culi_scan_directives(names, start);
    are_all_named &= culi_scan_has_includes(names, start, "has_include");
    are_all_named &= culi_scan_has_includes(names, start, "HAS_INCLUDE");
    return are_all_named;
}

/* ======== module/dependencies.h: Lists the files on which a job depends, and later tells whether they are still the same.
 *
 * NVRTC looks for a header in each include folder, and for "name" first beside the file that includes it.
 * Every such path is listed, whether or not it leads to a file, since a new file there could take the place
 * of an old one. The files that exist are scanned in their turn.
 *
 * A file is the same if its bytes have the same digest. To spare reading the toolkit's megabytes at each
 * start, it also counts as the same if the file system says that nobody has touched it. */

#ifndef CULI_NO_NVRTC

enum {
    CULI_MAX_PATHS = 20000, /* a job with more is not cached */
    CULI_COARSEST_TICK = 2  /* in seconds; the times of some file systems advance in steps this long */
};

/* This is what a path leads to. A folder counts as absent, since NVRTC would look further. */
enum culi_presence { CULI_ABSENT, CULI_PRESENT, CULI_UNREADABLE };

/* A stamp is the part of a file's status that shows a change without a read. `changed` is the ctime, which a
 * program cannot set back. Two changes within one tick of the file system's clock may leave the same
 * stamp. */
struct culi_stamp {
    uint64_t inode, size;
    struct culi_file_time changed;
};

/* A list of dependencies has one of these for each path, followed by the path and a '\0'. */
struct culi_dependency {
    uint64_t presence;       /* an enum culi_presence */
    uint64_t digest;         /* of the file's bytes; 0 if they are listed under another path */
    struct culi_stamp stamp; /* zeros if the file was changed too recently to go by it */
};

CULI_COLD enum culi_presence culi_get_stamp(struct culi_stamp *stamp, const char *path) {
    struct culi_file_status status;
    const int error_number = culi_get_status(&status, CULI_AT_FDCWD, path);
    stamp->inode = status.inode;
    stamp->size = status.size;
    stamp->changed = status.changed;
    if (error_number == ENOENT || error_number == ENOTDIR || error_number == ENAMETOOLONG ||
        (status.mode & CULI_S_IFMT) == CULI_S_IFDIR)
        return CULI_ABSENT;
    return !error_number && culi_is_regular(&status) ? CULI_PRESENT : CULI_UNREADABLE;
}

/* ---- Checking a list ---- */

/* Whether a path still leads to what it did when `then` was recorded. */
CULI_COLD int culi_is_unchanged(const struct culi_dependency *then, const char *path) {
    struct culi_buffer text = {NULL, 0, 0, 0};
    struct culi_stamp stamp;
    if (culi_get_stamp(&stamp, path) != then->presence)
        return 0;
    if (then->presence == CULI_ABSENT || memcmp(&stamp, &then->stamp, sizeof stamp) == 0)
        return 1;
    const int is_same =
        culi_read_file(&text, path) == 0 && culi_digest(text.bytes, text.length) == then->digest;
    free(text.bytes);
    return is_same;
}

CULI_COLD int culi_are_unchanged(const struct culi_buffer *dependencies) {
    size_t at = 0;
    while (at + sizeof(struct culi_dependency) < dependencies->length) {
        struct culi_dependency then;
        const char *path = dependencies->bytes + at + sizeof then;
        memcpy(&then, dependencies->bytes + at, sizeof then);
        if (!culi_is_unchanged(&then, path))
            return 0;
        at += sizeof then + strlen(path) + 1;
    }
    return 1;
}

/* ---- Making a list ---- */

/* This is the state of culi_list_dependencies. `paths` is its queue: scanning a file adds to the end. */
struct culi_search {
    struct culi_buffer folders;             /* a list of texts: the include folders, each with its slash */
    struct culi_buffer paths;               /* a list of texts: the paths so far, each once */
    struct culi_buffer digests;             /* the uint64_t digest of each text given to culi_is_new_path */
    char is_scanned[CULI_BUILT_IN_HEADERS]; /* whether each built-in header has been scanned */
    int is_complete;                        /* cleared once the job may depend on more than is found */
};

/* Notes a path, and returns whether it is met for the first time. */
CULI_COLD int culi_is_new_path(struct culi_search *search, const char *path) {
    const uint64_t digest = culi_digest(path, strlen(path));
    const uint64_t *known = (const uint64_t *)(void *)search->digests.bytes;
    const size_t count = search->digests.length / sizeof digest;
    for (size_t i = 0; i < count; i++)
        if (known[i] == digest)
            return 0;
    culi_append(&search->digests, &digest, sizeof digest);
    if (count >= CULI_MAX_PATHS)
        search->is_complete = 0;
    return 1;
}

/* Adds `folder` followed by `name` to the paths. `folder` is a text of `length` characters. */
CULI_COLD void culi_add_path(struct culi_search *search, const char *folder, size_t length,
                             const char *name) {
    char path[CULI_TEXT_SIZE] = "";
    culi_say(path, "%.*s%s", (int)length, folder, name);
    if (culi_is_new_path(search, path))
        culi_append_text(&search->paths, path);
    if (search->paths.failed)
        search->is_complete = 0;
}

/* Adds each file in a folder and in the folders below it. The folder's path ends in a slash. */
CULI_COLD void culi_add_folder(struct culi_search *search, const char *path) {
    struct culi_folder *folder = culi_opendir(path);
    if (!folder) {
        search->is_complete = 0;
        return;
    }
    for (const struct culi_folder_entry *entry = culi_readdir(folder); entry; entry = culi_readdir(folder)) {
        struct culi_file_status status;
        char below[CULI_TEXT_SIZE] = "";
        if (entry->name[0] == '.')
            continue;
        culi_say(below, "%s%s/", path, entry->name);
        const int is_folder =
            culi_get_status(&status, CULI_AT_FDCWD, below) == 0; /* a file fails, by the slash */
        if (is_folder)
            culi_add_folder(search, below);
        else
            culi_add_path(search, path, strlen(path), entry->name);
    }
    (void)culi_closedir(folder);
}

/* Deals with an `#include MACRO` in `text`, which is the file at `path`. In general the macro could name any
 * file, so the job is not cached.
 *
 * Thrust is an exception, since CUB includes it. Its macros name only the host's <memory_resource> and the
 * headers of its back ends, so every file under thrust/system/ is added. */
CULI_COLD void culi_add_hidden_header(struct culi_search *search, const char *text, const char *path) {
    const char *thrust = NULL;
    char back_ends[CULI_TEXT_SIZE] = "";
    for (const char *at = strstr(path, "/thrust/"); at; at = strstr(at + 1, "/thrust/"))
        thrust = at;
    if (!thrust || !strstr(text, "THRUST_")) {
        search->is_complete = 0;
        return;
    }
    culi_say(back_ends, "%.*s/thrust/system/", (int)(thrust - path), path);
    if (culi_is_new_path(search, back_ends))
        culi_add_folder(search, back_ends);
}

CULI_COLD void culi_add_includes(struct culi_search *search, const char *text, const char *path);

/* Adds each path at which NVRTC may look for a header. For a "name", `includer` is the including file's path,
 * and for a <name> it is NULL. A built-in header has no path, so its text is scanned at once. */
CULI_COLD void culi_add_header(struct culi_search *search, const char *name, const char *includer) {
    if (*name == '/') {
        culi_add_path(search, "", 0, name);
        return;
    }
    if (includer) {
        const char *slash = strrchr(includer, '/');
        culi_add_path(search, includer, slash ? (size_t)(slash + 1 - includer) : 0, name);
    }
    for (const char *folder = culi_next_text(&search->folders, NULL); folder;
         folder = culi_next_text(&search->folders, folder))
        culi_add_path(search, folder, strlen(folder), name);
    for (int i = 0; i < CULI_BUILT_IN_HEADERS; i++)
        if (!search->is_scanned[i] && strcmp(name, culi_built_in_header(i).name) == 0) {
            search->is_scanned[i] = 1;
            culi_add_includes(search, culi_built_in_header(i).text, name);
        }
}

/* Adds the paths for each header that a text includes. `path` is the text's own. */
CULI_COLD void culi_add_includes(struct culi_search *search, const char *text, const char *path) {
    struct culi_buffer copy = {NULL, 0, 0, 0}, names = copy;
    culi_append_text(&copy, text);
    const int are_all_named = !copy.failed && culi_scan_text(&names, copy.bytes);
    if (copy.failed || names.failed || culi_forbids_caching(copy.bytes))
        search->is_complete = 0;
    else if (!are_all_named)
        culi_add_hidden_header(search, text, path);
    for (const char *name = culi_next_text(&names, NULL); name; name = culi_next_text(&names, name)) {
        const int is_quoted = name[0] == '"';
        culi_add_header(search, name + 1, is_quoted ? path : NULL);
    }
    free(names.bytes);
    free(copy.bytes);
}

/* If the flag at `flags` is this option, writes its value and returns 1. NVRTC takes the value from the next
 * flag, or from the same one after a `=` or nothing. It ignores blanks round either. */
CULI_COLD int culi_get_option(char value[CULI_TEXT_SIZE], const char *const *flags, const char *option) {
    const char *flag = culi_skip_blanks(flags[0]);
    if (!culi_has_prefix(flag, option))
        return 0;
    const char *start = culi_skip_blanks(flag + strlen(option));
    if (*start == '=')
        start = culi_skip_blanks(start + 1);
    else if (!*start && flags[1])
        start = culi_skip_blanks(flags[1]);
    size_t length = strlen(start);
    while (length && (start[length - 1] == ' ' || start[length - 1] == '\t'))
        length--;
    value[0] = '\0';
    culi_say(value, "%.*s", (int)length, start);
    return 1;
}

/* Takes the include folders from a job's flags, and then the headers that the flags include. */
CULI_COLD void culi_read_flags(struct culi_search *search, const struct culi_job *job) {
    char value[CULI_TEXT_SIZE];
    for (const char *const *flag = job->flags; *flag; flag++)
        if (culi_get_option(value, flag, "-I") || culi_get_option(value, flag, "--include-path"))
            culi_write(&search->folders, "%s%s%c", value, *value ? "/" : "", '\0');
    for (const char *const *flag = job->flags; *flag; flag++) {
        culi_add_includes(search, *flag, job->file_name); /* a macro's definition may have a __has_include */
        if (culi_get_option(value, flag, "-include") || culi_get_option(value, flag, "--pre-include")) {
            culi_add_header(search, value, "");             /* in the working folder */
            culi_add_header(search, value, job->file_name); /* beside the source */
        }
    }
    if (search->folders.failed)
        search->is_complete = 0;
}

/* Notes the file at `path`, and returns whether it is met for the first time. One file may have many paths,
 * as a/../b/x.h is b/x.h, and scanning it again for each might never end. So a file is known by the real path
 * of its folder and by its own name. */
CULI_COLD int culi_is_new_file(struct culi_search *search, const char *path) {
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    char text[CULI_TEXT_SIZE] = "";
    culi_say(text, "%.*s.", (int)(name - path), path);
    char *folder = culi_realpath(text, NULL);
    if (!folder)
        return 1;
    text[0] = '\0';

    /* Files are noted in the same set as paths. The line end keeps the two apart, since no path has one. */
    culi_say(text, "%s\n%s", folder, name);
    free(folder);
    return culi_is_new_path(search, text);
}

/* Takes a file's digest, and adds what it includes to the search. A file that has only just changed could
 * change again with the same stamp, so its stamp is dropped. A file with a '\0' in it cannot be scanned. */
CULI_COLD void culi_read_dependency(struct culi_dependency *dependency, struct culi_search *search,
                                    const char *path) {
    struct culi_buffer text = {NULL, 0, 0, 0};
    int64_t now[2] = {0, 0};
    (void)culi_read_clock(CULI_CLOCK_REALTIME, now);
    if (dependency->stamp.changed.seconds >= now[0] - CULI_COARSEST_TICK)
        memset(&dependency->stamp, 0, sizeof dependency->stamp);
    if (culi_read_file(&text, path) == 0 && text.bytes && strlen(text.bytes) == text.length) {
        dependency->digest = culi_digest(text.bytes, text.length);
        culi_add_includes(search, text.bytes, path);
    } else {
        search->is_complete = 0;
    }
    free(text.bytes);
}

/* Appends the record of one path to the list. A file that was read under another path gets only its stamp,
 * which shows that this path still leads to it. */
CULI_COLD void culi_add_dependency(struct culi_buffer *dependencies, struct culi_search *search,
                                   const char *path) {
    struct culi_dependency dependency;
    memset(&dependency, 0, sizeof dependency);
    dependency.presence = culi_get_stamp(&dependency.stamp, path);
    if (dependency.presence == CULI_UNREADABLE)
        search->is_complete = 0;
    else if (dependency.presence == CULI_PRESENT && culi_is_new_file(search, path))
        culi_read_dependency(&dependency, search, path);
    culi_append(dependencies, &dependency, sizeof dependency);
    culi_append_text(dependencies, path);
}

/* Fills `dependencies` for a job, and returns whether the list is complete. If it is not, the job cannot be
 * cached. */
CULI_COLD int culi_list_dependencies(struct culi_buffer *dependencies, const struct culi_job *job) {
    struct culi_search search;
    memset(&search, 0, sizeof search);
    search.is_complete = 1;
    culi_read_flags(&search, job);
    culi_add_includes(&search, job->source, job->file_name);
    size_t done = 0;
    while (search.is_complete && done < search.paths.length) {
        char path[CULI_TEXT_SIZE] = ""; /* a copy, since the list moves as it grows */
        culi_say(path, "%s", search.paths.bytes + done);
        done += strlen(path) + 1;
        culi_add_dependency(dependencies, &search, path);
    }
    free(search.folders.bytes);
    free(search.paths.bytes);
    free(search.digests.bytes);
    return search.is_complete && !dependencies->failed;
}

#endif /* NVRTC */

/* ======== module/toolkit_folders.h: Finds the NVRTC that is in use, and the toolkit's headers that were installed with it.
 *
 * NVRTC does not look for those headers by itself. The dynamic linker tells which file NVRTC is in, and each
 * kind of installation keeps the headers at a known path from that file's folder. */

#ifndef CULI_NO_NVRTC

/* The toolkit has two folders of headers: the runtime's, and that of CCCL (CUB, Thrust and cuda/std). Each is
 * recognized by one header in it. */
#define CULI_RUNTIME_HEADER "cuda_fp16.h"
#define CULI_CCCL_HEADER "cub/version.cuh"

/* Returns the path by which NVRTC was loaded, or NULL. dladdr is asked about one of NVRTC's strings, because
 * the address of one of its functions may be that of a stub in the program. */
CULI_COLD const char *culi_nvrtc_path(void) {
    struct culi_address_info info = {NULL, NULL, NULL, NULL};
    return culi_dladdr(nvrtcGetErrorString(NVRTC_SUCCESS), &info) ? info.file : NULL;
}

/* Writes the folder that holds one of the toolkit's headers, and returns whether there is one. */
CULI_COLD int culi_find_toolkit_folder(char folder[CULI_TEXT_SIZE], const char *header) {
    static const char *const places[] = {
        "../include",                 /* a toolkit, conda, or CUDA 13's wheels */
        "../include/cccl",            /* the same, from CUDA 13 on */
        "../../cuda_runtime/include", /* CUDA 12's wheels */
        "../../cuda_cccl/include",    /* the same */
        "../../include",              /* Debian */
        "../../include/cccl",         /* the same, from CUDA 13 on */
    };
    const char *loaded_as = culi_nvrtc_path();
    char *nvrtc = loaded_as ? culi_realpath(loaded_as, NULL) : NULL;
    int is_found = 0;
    for (size_t i = 0; nvrtc && !is_found && i < sizeof places / sizeof *places; i++) {
        struct culi_file_status status;
        char path[CULI_TEXT_SIZE] = "";
        folder[0] = '\0';
        culi_say(folder, "%.*s/%s", (int)(strrchr(nvrtc, '/') - nvrtc), nvrtc, places[i]);
        culi_say(path, "%s/%s", folder, header);
        is_found = culi_get_status(&status, CULI_AT_FDCWD, path) == 0;
    }
    free(nvrtc);
    return is_found;
}

#endif /* NVRTC */

/* ======== module/cache.h: Keeps the outcomes of NVRTC's jobs on disk, so that a program's second start compiles nothing.
 *
 * A job's key is all that NVRTC is given, and what tells this NVRTC from another. The digest of the key names
 * a file, which holds:
 *
 *     the key         It is compared byte for byte, so two jobs with one digest are never confused.
 *     a result        This one byte says whether the job has succeeded.
 *     dependencies    These are the headers that the job may read. They must still be the same.
 *     the outcome     This is the job's log, its image and its symbols.
 *     a digest        It covers all of the above, and shows any damage.
 *
 * A compile error is kept too, since some are steps on the way: a source is tried without the toolkit's
 * headers before it is tried with them.
 *
 * Nothing here can fail. Whatever goes wrong, the job is compiled. */

#ifndef CULI_NO_NVRTC

/* Whoever changes a file's layout, or what scan.h and dependencies.h find, must raise this number. It starts
 * each key, so older files are then not used. A new flag is in the key, and by itself needs no new number. */
#define CULI_CACHE_FORMAT "cuda-launch cache 1"

/* ---- Fields ---- */

/* Appends a field to a file's bytes. A field is its length in 8 bytes, and then its bytes. */
CULI_COLD void culi_put_field(struct culi_buffer *file, const void *bytes, uint64_t length) {
    culi_append(file, &length, sizeof length);
    culi_append(file, bytes, length);
}

/* Appends the field at `*at` to `field`, and steps over it. Returns 0 if the file has none there. */
CULI_COLD int culi_get_field(struct culi_buffer *field, const struct culi_buffer *file, size_t *at) {
    uint64_t length = 0;
    if (file->length - *at < sizeof length)
        return 0;
    memcpy(&length, file->bytes + *at, sizeof length);
    *at += sizeof length;
    if (file->length - *at < length)
        return 0;
    culi_append(field, file->bytes + *at, length);
    *at += length;
    return !field->failed;
}

/* ---- The key ---- */

/* Adds an array of texts to the key. Their count comes first, so that two arrays cannot run into each
 * other. */
CULI_COLD void culi_put_texts(struct culi_buffer *key, const char *const *texts) {
    const int count = culi_count_texts(texts);
    culi_append(key, &count, sizeof count);
    for (int i = 0; i < count; i++)
        culi_append_text(key, texts[i]);
}

/* Adds what tells this NVRTC from another, and returns whether that could be found. nvrtcVersion is the same
 * for all updates of a release, so the size and the time of NVRTC's file are added too. If NVRTC is linked
 * statically, dladdr gives only argv[0], which may be a bare name, and the file is the program's own. */
CULI_COLD int culi_put_compiler(struct culi_buffer *key) {
    struct culi_file_status status;
    const char *path = culi_nvrtc_path();
    int major = 0, minor = 0;
    if (!path || nvrtcVersion(&major, &minor) != NVRTC_SUCCESS)
        return 0;
    if (culi_get_status(&status, CULI_AT_FDCWD, strchr(path, '/') ? path : "/proc/self/exe") != 0)
        return 0;
    culi_write(key, "NVRTC %d.%d of %llu bytes, from %lld.%u%c", major, minor,
               (unsigned long long)status.size, (long long)status.modified.seconds,
               status.modified.nanoseconds, '\0');
    return 1;
}

/* Whether NVRTC is told to read or write files that are not headers, such as a precompiled header or a table
 * of times. */
CULI_COLD int culi_uses_other_files(const struct culi_job *job) {
    static const char *const options[] = {"-pch", "-time", "-optf", "-options-file", NULL};
    for (const char *const *flag = job->flags; *flag; flag++) {
        const char *text = culi_skip_blanks(*flag);
        const int is_folder_or_macro = *text != '-' || text[1] == 'I' || text[1] == 'D';
        if (!is_folder_or_macro && culi_holds_any(text, options))
            return 1;
    }
    return 0;
}

/* Whether the image will have line numbers. NVRTC then writes the working folder into it, as the place where
 * a debugger or a profiler is to look for the source. */
CULI_COLD int culi_records_working_folder(const struct culi_job *job) {
    static const char *const options[] = {"-lineinfo", "--generate-line-info", "-G", "--device-debug"};
    for (const char *const *flag = job->flags; *flag; flag++)
        for (size_t i = 0; i < sizeof options / sizeof *options; i++)
            if (culi_has_prefix(culi_skip_blanks(*flag), options[i]))
                return 1;
    return 0;
}

/* Adds the working folder to the key, and returns whether it could be found. */
CULI_COLD int culi_put_working_folder(struct culi_buffer *key) {
    char *folder = culi_realpath(".", NULL);
    if (!folder)
        return 0;
    culi_append_text(key, folder);
    free(folder);
    return 1;
}

/* Writes a job's key, which has every field of the job. Returns 0 if the job cannot be cached, as when NVRTC
 * takes more options from the environment. */
CULI_COLD int culi_make_key(struct culi_buffer *key, const struct culi_job *job) {
    culi_append_text(key, CULI_CACHE_FORMAT);
    if (getenv("NVRTC_APPEND_FLAGS") || culi_uses_other_files(job) || !culi_put_compiler(key))
        return 0;
    for (int i = 0; i < CULI_BUILT_IN_HEADERS; i++) {
        const struct culi_header header = culi_built_in_header(i);
        const uint64_t digest = culi_digest(header.text, strlen(header.text));
        culi_append_text(key, header.name);
        culi_append(key, &digest, sizeof digest);
    }
    culi_append_text(key, job->file_name);
    culi_put_texts(key, job->flags);
    if (culi_records_working_folder(job) && !culi_put_working_folder(key))
        return 0;
    culi_put_texts(key, job->expressions);
    culi_append_text(key, job->source);
    return !key->failed;
}

/* ---- Files ---- */

/* Takes the digest off the end of a file's bytes, and returns whether it is that of the rest. */
CULI_COLD int culi_take_off_digest(struct culi_buffer *file) {
    uint64_t digest = 0;
    if (file->length < sizeof digest)
        return 0;
    file->length -= sizeof digest;
    memcpy(&digest, file->bytes + file->length, sizeof digest);
    return digest == culi_digest(file->bytes, file->length);
}

/* Reads the outcome from a file's bytes. Returns 0 if the file is damaged, has another key, or depends on a
 * header that has changed. The outcome may then be partly filled. */
CULI_COLD int culi_unpack_outcome(struct culi_outcome *outcome, struct culi_buffer *file,
                                  const struct culi_buffer *key) {
    struct culi_buffer dependencies = {NULL, 0, 0, 0};
    size_t at = key->length;
    if (!culi_take_off_digest(file) || file->length <= key->length ||
        memcmp(file->bytes, key->bytes, key->length) != 0)
        return 0;
    const char has_succeeded = file->bytes[at];
    at += sizeof has_succeeded;
    outcome->result = has_succeeded ? NVRTC_SUCCESS : NVRTC_ERROR_COMPILATION;
    const int is_read =
        culi_get_field(&dependencies, file, &at) && culi_get_field(&outcome->log, file, &at) &&
        culi_get_field(&outcome->image, file, &at) && culi_get_field(&outcome->symbols, file, &at);
    const int holds = is_read && culi_are_unchanged(&dependencies);
    free(dependencies.bytes);
    return holds;
}

CULI_COLD void culi_pack_outcome(struct culi_buffer *file, const struct culi_buffer *key,
                                 const struct culi_buffer *dependencies, const struct culi_outcome *outcome) {
    const char has_succeeded = (char)(outcome->result == NVRTC_SUCCESS);
    culi_append(file, key->bytes, key->length);
    culi_append(file, &has_succeeded, 1);
    culi_put_field(file, dependencies->bytes, dependencies->length);
    culi_put_field(file, outcome->log.bytes, outcome->log.length);
    culi_put_field(file, outcome->image.bytes, outcome->image.length);
    culi_put_field(file, outcome->symbols.bytes, outcome->symbols.length);
    const uint64_t digest = culi_digest(file->bytes, file->length);
    culi_append(file, &digest, sizeof digest);
}

/* Whether the same job would end the same way again, so that its outcome may be kept. It would after a
 * success, a mistake in the source, or a missing header. It might not after a lack of memory, or a header
 * that exists but could not be opened. NVRTC's log tells the two kinds of header apart:
 *
 *     cannot open source file "x.h"
 *     cannot open source file "x.h": Too many open files
 *
 * Only the second has a reason after the name. */
CULI_COLD int culi_is_repeatable(const struct culi_outcome *outcome) {
    const char *log = culi_log_of(outcome);
    if (outcome->result != NVRTC_ERROR_COMPILATION)
        return outcome->result == NVRTC_SUCCESS;
    const char *unopened = strstr(log, "open source file \"");
    if (unopened)
        return !strstr(unopened, "\": ");
    return strstr(log, "): error") || strstr(log, "#error directive");
}

/* Runs NVRTC, and writes the outcome to the cache if it may be kept. The headers are listed before the
 * compile and checked after it, in case one is edited meanwhile. */
CULI_COLD void culi_run_and_keep(struct culi_folder *folder, const struct culi_buffer *key,
                                 const struct culi_job *job, struct culi_outcome *outcome) {
    struct culi_buffer dependencies = {NULL, 0, 0, 0}, file = dependencies;
    const int is_complete = culi_list_dependencies(&dependencies, job);
    culi_run_nvrtc(job, outcome);
    if (is_complete && culi_is_repeatable(outcome) && culi_are_unchanged(&dependencies))
        culi_pack_outcome(&file, key, &dependencies, outcome);
    if (file.length && !file.failed)
        culi_write_cache_file(folder, culi_digest(key->bytes, key->length), &file);
    free(file.bytes);
    free(dependencies.bytes);
}

/* Replaces `outcome` with the job's, from the cache or from NVRTC. */
CULI_COLD void culi_run_job(const struct culi_job *job, struct culi_outcome *outcome) {
    struct culi_buffer key = {NULL, 0, 0, 0}, file = key;
    struct culi_folder *folder = culi_open_cache();
    CULI_INVARIANT(job->source && job->file_name && job->flags);
    culi_release_outcome(outcome);
    if (!folder || !culi_make_key(&key, job)) {
        culi_run_nvrtc(job, outcome);
    } else if (!culi_read_cache_file(&file, folder, culi_digest(key.bytes, key.length)) ||
               !culi_unpack_outcome(outcome, &file, &key)) {
        culi_release_outcome(outcome);
        culi_run_and_keep(folder, &key, job, outcome);
    }
    if (folder)
        (void)culi_closedir(folder);
    free(file.bytes);
    free(key.bytes);
}

#endif /* NVRTC */

/* ======== module/compile.h: Makes a module of source text.
 *
 * The options become a job for NVRTC, whose outcome the cache may already have. An option that becomes one of
 * the job's flags is in the cache's key with no more work. A source goes through up to three passes:
 *
 *     1. The first goes without the toolkit's headers, which are slow to read and change the types of
 *        <stdint.h>.
 *     2. If a header is then missing, the second has the toolkit's folders too.
 *     3. A third asks for the types of any kernel whose symbol does not spell them. If the source needs the
 *        toolkit's headers, this one is also tried without them first.
 *
 * culi_run_compiler makes the first two, and culi_ask_for_types the third. Each job goes to culi_run_job in
 * cache.h, which calls culi_run_nvrtc in job.h unless it has the outcome. Inline kernels enter at
 * culi_compile, and so skip the third pass. */

#ifndef CULI_NO_NVRTC

/* Writes the flag for the current device's architecture. A device that NVRTC does not know gets PTX for the
 * nearest older one that it does. Without a device the source is only being checked, so any architecture will
 * do. */
CULI_COLD void culi_say_architecture(char flag[CULI_TEXT_SIZE]) {
    enum { most_known = 64, without_device = 90 };
    int known[most_known]; /* in ascending order */
    int count = 0, device = 0;
    const int capability = cudaGetDevice(&device) == cudaSuccess ? culi_capability(device) : without_device;
    if (nvrtcGetNumSupportedArchs(&count) != NVRTC_SUCCESS || count < 1 || count > most_known ||
        nvrtcGetSupportedArchs(known) != NVRTC_SUCCESS)
        count = 0;
    while (count && known[count - 1] > capability)
        count--;
    const int nearest = count ? known[count - 1] : capability;
    culi_say(flag, "-arch=%s_%d", nearest == capability ? "sm" : "compute", nearest);
}

/* Turns the options into NVRTC's flags, after our own. `flags` gets only pointers, so the caller lends
 * `architecture`, an empty text, to hold the flag for the current device.
 *
 * Our own flags do this:
 *
 *     -w                            Warnings are off. They would be shown only beside an error, and could
 *                                   push it out of the message.
 *                                   A warning that --diag-error turns into an error is still reported.
 *     -default-device               A function without __host__ or __device__ is a device function.
 *     --device-int128               Device code may use __int128.
 *     --modify-stack-limit=false    NVRTC does not raise the process's limit on the stack.
 *
 * Every job of a module starts with these flags, so this is the place for a new option. */
CULI_COLD void culi_add_options(struct culi_buffer *flags, const cuda_launch_module_options *options,
                                char architecture[CULI_TEXT_SIZE]) {
    static const char *const ours[] = {"-w", "-default-device", "--device-int128",
                                       "--modify-stack-limit=false"};
    int has_architecture = 0;
    culi_append(flags, (const void *)ours, sizeof ours);
    for (const char *const *flag = options->flags; flag && *flag; flag++) {
        culi_add_flag(flags, *flag, NULL);
        const char *text = culi_skip_blanks(*flag); /* as NVRTC does */
        if (culi_has_prefix(text, "-arch") || culi_has_prefix(text, "--gpu-architecture"))
            has_architecture = 1;
    }
    if (!has_architecture) {
        culi_say_architecture(architecture);
        culi_add_flag(flags, architecture, NULL);
    }
    for (const char *const *folder = options->include_paths; folder && *folder; folder++)
        culi_add_flag(flags, "-I", *folder);
}

/* Runs a job with a buffer of flags, to which the caller may add more afterwards. */
CULI_COLD void culi_run_with_flags(struct culi_job job, struct culi_buffer *flags,
                                   struct culi_outcome *outcome) {
    job.flags = culi_end_list(flags);
    if (!job.flags) {
        outcome->result = NVRTC_ERROR_OUT_OF_MEMORY;
        return;
    }
    culi_run_job(&job, outcome);
    flags->length -= sizeof *job.flags; /* takes the NULL off again */
}

CULI_COLD int culi_misses_header(const struct culi_outcome *outcome) {
    return outcome->result == NVRTC_ERROR_COMPILATION && strstr(culi_log_of(outcome), "open source file");
}

/* Compiles a source, and compiles it again with the toolkit's headers if a header was missing. `extra_flag`
 * may be NULL. */
CULI_COLD void culi_run_compiler(const char *source, const cuda_launch_module_options *options,
                                 const char *extra_flag, struct culi_outcome *outcome) {
    const struct culi_job job = {source, options->file_name ? options->file_name : "source", NULL,
                                 options->instances};
    char architecture[CULI_TEXT_SIZE] = "", runtime[CULI_TEXT_SIZE], cccl[CULI_TEXT_SIZE];
    struct culi_buffer flags = {NULL, 0, 0, 0};
    culi_add_options(&flags, options, architecture);
    if (extra_flag)
        culi_add_flag(&flags, extra_flag, NULL);
    culi_run_with_flags(job, &flags, outcome);
    if (culi_misses_header(outcome)) {
        if (culi_find_toolkit_folder(runtime, CULI_RUNTIME_HEADER))
            culi_add_flag(&flags, "-I", runtime);
        if (culi_find_toolkit_folder(cccl, CULI_CCCL_HEADER))
            culi_add_flag(&flags, "-I", cccl);
        culi_run_with_flags(job, &flags, outcome);
    }
    free(flags.bytes);
}

CULI_COLD cudaError_t culi_status_of_nvrtc(nvrtcResult result) {
    if (result == NVRTC_ERROR_COMPILATION)
        return cudaErrorInvalidSource;
    if (result == NVRTC_ERROR_INVALID_OPTION)
        return cudaErrorInvalidValue;
    return result == NVRTC_ERROR_OUT_OF_MEMORY ? cudaErrorMemoryAllocation : cudaErrorUnknown;
}

/* Names those of the toolkit's headers that are not installed, or returns NULL. */
CULI_COLD const char *culi_missing_toolkit_headers(void) {
    char folder[CULI_TEXT_SIZE];
    if (!culi_find_toolkit_folder(folder, CULI_RUNTIME_HEADER))
        return "cuda_fp16.h and its kin";
    return culi_find_toolkit_folder(folder, CULI_CCCL_HEADER) ? NULL : "CUB and cuda/std";
}

CULI_COLD cudaError_t culi_explain_compiler(struct culi_site site, const struct culi_outcome *outcome) {
    const cudaError_t status = culi_status_of_nvrtc(outcome->result);
    const char *missing = culi_misses_header(outcome) ? culi_missing_toolkit_headers() : NULL;
    culi_fail(site, status, "%s",
              status == cudaErrorInvalidSource ? "the device code does not compile"
                                               : nvrtcGetErrorString(outcome->result));
    culi_say_log(culi_log_of(outcome));
    if (missing)
        culi_say(culi_message(),
                 "\n  check: the toolkit's headers (%s) are not installed beside NVRTC; if the source needs "
                 "one, install them or give their folder in include_paths",
                 missing);
    return status;
}

/* Compiles a source and loads it. If `module` is NULL, this only checks the source, and needs no GPU. */
CULI_COLD cudaError_t culi_compile(struct culi_site site, cuda_launch_module **module, const char *source,
                                   const cuda_launch_module_options *options) {
    struct culi_outcome outcome;
    cudaError_t status = cudaSuccess;
    int device = 0;
    if (module)
        CULI_PASS(culi_report(site, cudaGetDevice(&device)));
    memset(&outcome, 0, sizeof outcome);
    culi_run_compiler(source, options, NULL, &outcome);
    if (outcome.result != NVRTC_SUCCESS)
        status = culi_explain_compiler(site, &outcome);
    else if (module)
        status = culi_load(site, module, &outcome.image, &outcome.symbols, "the compiler's output");
    culi_release_outcome(&outcome);
    return status;
}

/* ---- Types that a symbol hides ----
 *
 * The symbol of an extern "C" kernel spells no types, and a template's may spell `T::value_type`. So the
 * template culi_same_types is put after the source, and NVRTC's front end reads both. For each such kernel,
 * NVRTC is asked for the symbol of the template's instance that has the kernel's own type:
 *
 *     the kernel        extern "C" __global__ void fill(float *p, int n)
 *     the expression    static_cast<decltype(+fill)>(culi_same_types)
 *     its symbol        that of culi_same_types<float *, int>(float *, int)
 *
 * The `+` turns the kernel into a pointer, and the cast picks the instance. */
#define CULI_TYPES_TEMPLATE "template <class... culi_P> __global__ void culi_same_types(culi_P...) {}"
#define CULI_TYPES_INSTANCE "static_cast<decltype(+%s)>(culi_same_types)"

/* Whether to ask NVRTC for a kernel's types. That takes an expression that means this kernel alone: the name
 * of an extern "C" kernel, or an instance that the options list. */
CULI_COLD int culi_needs_types(const struct culi_entry *entry) {
    return !entry->has_types && (entry->is_listed || !culi_is_mangled(entry->symbol));
}

/* `answers` has an expression and a symbol for each kernel that needed types, in the kernels' order. */
CULI_COLD void culi_take_types(cuda_launch_module *module, const struct culi_buffer *answers) {
    const char *symbol = NULL;
    for (size_t i = 0; i < module->entry_count; i++)
        if (culi_needs_types(&module->entries[i])) {
            const char *expression = culi_next_text(answers, symbol);
            symbol = culi_next_text(answers, expression);
            culi_read_types(&module->entries[i], symbol);
        }
}

/* Fills in the types that the kernels' symbols hide. If NVRTC cannot answer, the kernels keep what their own
 * symbols tell. */
CULI_COLD void culi_ask_for_types(cuda_launch_module *module, const char *source,
                                  cuda_launch_module_options options) {
    struct culi_buffer text = {NULL, 0, 0, 0}, expressions = text, pointers = text;
    struct culi_outcome outcome;
    memset(&outcome, 0, sizeof outcome);
    for (size_t i = 0; i < module->entry_count; i++)
        if (culi_needs_types(&module->entries[i]))
            culi_write(&expressions, CULI_TYPES_INSTANCE "%c", module->entries[i].name, '\0');
    for (const char *each = culi_next_text(&expressions, NULL); each;
         each = culi_next_text(&expressions, each))
        culi_append_pointer(&pointers, each);
    options.instances = culi_end_list(&pointers);
    culi_write(&text, "%s\n\n" CULI_TYPES_TEMPLATE "\n", source);
    if (expressions.length && !expressions.failed && options.instances && !text.failed) {
        culi_run_compiler(text.bytes, &options, "--fdevice-syntax-only", &outcome);
        if (outcome.result == NVRTC_SUCCESS)
            culi_take_types(module, &outcome.symbols);
    }
    culi_release_outcome(&outcome);
    free(pointers.bytes);
    free(expressions.bytes);
    free(text.bytes);
}

CULI_FUNCTION cudaError_t cuda_launch_module_compile(cuda_launch_module **module, const char *source,
                                                     const cuda_launch_module_options *options) {
    const struct culi_site site = culi_at(NULL, 0, "cuda_launch_module_compile");
    const cuda_launch_module_options defaults = {NULL, NULL, NULL, NULL};
    CULI_PASS(culi_clear_module(site, module));
    if (!source)
        return culi_refuse_null(site, "the source");
    CULI_PASS(culi_check_encoding(site, source, "the source"));
    source = culi_skip_byte_order_mark(source);
    if (!source[strspn(source, " \t\r\n")])
        return culi_fail(site, cudaErrorInvalidSource, "the source is empty");
    if (!options)
        options = &defaults;
    const cudaError_t status = culi_compile(site, module, source, options);
    if (*module)
        culi_ask_for_types(*module, source, *options);
    return status;
}

#endif /* NVRTC */

#ifdef __cplusplus
} /* extern "C++" */
#endif

#endif /* CUDA 12.8 */
#endif /* CUDA_LAUNCH_MODULE_H */
