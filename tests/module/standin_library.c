/* Adds libraries to the stand-in. It reads the names and parameter sizes of real images, and keeps the habits
 * that were seen in the driver: a load succeeds whatever the image, a useless one has no kernels, a query
 * needs a context, and a new library gets the handles of one that is gone. */
#include "standin_internal.h"

#include <elf.h>
#include <stdio.h>

enum { LIBRARIES = 64, KERNELS = 64, VARIABLES = 64, NAME = 1024 };

struct CUkern_st {
    char name[NAME];
    struct standin_kernel *record;
};

struct variable {
    char name[NAME];
    size_t size;
    char bytes[1024]; /* only of a signature */
};

struct CUlib_st {
    int in_use;
    enum cudaJitOption *jit_options;
    void **jit_values;
    cudaError_t unusable;
    unsigned count, variable_count;
    struct CUkern_st kernels[KERNELS];
    struct variable variables[VARIABLES];
};

static struct CUlib_st libraries[LIBRARIES];

static struct standin_kernel *add_kernel(cudaLibrary_t library, const char *name, size_t length) {
    if (library->count == KERNELS)
        abort();
    cudaKernel_t kernel = &library->kernels[library->count++];
    snprintf(kernel->name, NAME, "%.*s", (int)length, name);
    kernel->record = kernel->record ? kernel->record : standin_register(kernel, kernel->name);
    *kernel->record = (struct standin_kernel){.handle = kernel, .name = kernel->name, .registers = 32};
    return kernel->record;
}

static int capability(void) {
    return standin_limit(cudaDevAttrComputeCapabilityMajor) * 10 +
           standin_limit(cudaDevAttrComputeCapabilityMinor);
}

/* A kernel's section .nv.info.NAME is a list of attributes; number 0x17 describes a parameter. */
static void read_parameters(struct standin_kernel *kernel, const unsigned char *at, size_t size) {
    for (const unsigned char *end = at + size; at < end; at += 4 + (at[0] == 4 ? at[2] | at[3] << 8 : 0))
        if (at[1] == 0x17) {
            kernel->sizes[at[8]] = (size_t)(at[14] | at[15] << 8) >> 2;
            kernel->parameter_count++;
        }
}

static void read_variables(cudaLibrary_t library, const Elf64_Sym *at, size_t size, const char *names,
                           const char *image) {
    const Elf64_Shdr *sections = (const void *)(image + ((const Elf64_Ehdr *)(const void *)image)->e_shoff);
    for (; size && library->variable_count < VARIABLES; at++, size -= sizeof *at)
        if (ELF64_ST_TYPE(at->st_info) == STT_OBJECT) {
            struct variable *variable = &library->variables[library->variable_count++];
            snprintf(variable->name, NAME, "%s", names + at->st_name);
            variable->size = at->st_size;
            if (strstr(variable->name, "culi_signature_of_") && at->st_size <= sizeof variable->bytes)
                memcpy(variable->bytes, image + sections[at->st_shndx].sh_offset + at->st_value, at->st_size);
        }
}

static cudaError_t read_cubin(cudaLibrary_t library, const char *image) {
    const Elf64_Ehdr *header = (const void *)image;
    const Elf64_Shdr *sections = (const void *)(image + header->e_shoff);
    const char *names = image + sections[header->e_shstrndx].sh_offset;
    const int arch = (int)(header->e_flags >> (header->e_ident[EI_ABIVERSION] >= 8 ? 8 : 0) & 0xFF);
    if (arch / 10 != capability() / 10 || arch > capability())
        return cudaErrorNoKernelImageForDevice;
    if (header->e_type == ET_REL) /* the driver takes one that needs nothing from outside */
        return cudaErrorSymbolNotFound;
    for (int i = 0; i < header->e_shnum; i++) {
        const char *name = names + sections[i].sh_name;
        if (strncmp(name, ".nv.info.", 9) == 0)
            read_parameters(add_kernel(library, name + 9, strlen(name + 9)),
                            (const void *)(image + sections[i].sh_offset), sections[i].sh_size);
        if (sections[i].sh_type == SHT_SYMTAB)
            read_variables(library, (const void *)(image + sections[i].sh_offset), sections[i].sh_size,
                           image + sections[sections[i].sh_link].sh_offset, image);
    }
    return cudaSuccess;
}

/* Only cubins that are not compressed. */
static cudaError_t read_fatbin(cudaLibrary_t library, const char *image) {
    uint64_t size;
    memcpy(&size, image + 8, sizeof size);
    for (uint64_t at = 16; at < size; at += 8)
        if (memcmp(image + at, ELFMAG, SELFMAG) == 0 && read_cubin(library, image + at) == cudaSuccess)
            return cudaSuccess;
    return cudaErrorNoKernelImageForDevice;
}

static cudaError_t read_ptx(cudaLibrary_t library, const char *text, char *log) {
    int depth = 0;
    if (strncmp(text, "\x7FTileIR", 7) == 0) { /* as a later driver takes it */
        add_kernel(library, "nothing", 7);
        return cudaSuccess;
    }
    if (!strstr(text, ".target sm_"))
        return cudaErrorInvalidKernelImage;
    for (const char *at = text; *at; at++)
        depth += (*at == '{' || *at == '(') - (*at == '}' || *at == ')');
    if (depth || *text & 0x80 || strtol(strstr(text, ".target sm_") + 11, NULL, 10) > capability()) {
        sprintf(log, "ptxas fatal   : the stand-in's complaint");
        return cudaErrorInvalidPtx;
    }
    if (strstr(text, ".extern .func") && strstr(text, "elsewhere")) {
        sprintf(log, "ptxas fatal   : Unresolved extern function");
        return cudaErrorInvalidPtx;
    }
    volatile double cost = 1e300; /* a compiler's estimates may overflow */
    cost = cost * cost;
    for (const char *at = text; (at = strstr(at, ".entry ")); at++) {
        struct standin_kernel *kernel = add_kernel(library, at + 7, strcspn(at + 7, "("));
        const char *end = strchr(at, ')');
        for (const char *line = at; (line = strstr(line, ".param .")) && line < end; line++) {
            const char *array = memchr(line, '[', strcspn(line, "\n"));
            kernel->sizes[kernel->parameter_count++] =
                array ? strtoul(array + 1, NULL, 10) : strtoul(line + 9, NULL, 10) / 8;
        }
    }
    return cudaSuccess;
}

static cudaError_t load(cudaLibrary_t *result, const char *image, enum cudaJitOption *options,
                        void **values) {
    char *log = values[0];
    for (cudaLibrary_t library = libraries; library < libraries + LIBRARIES; library++)
        if (!library->in_use) {
            library->in_use = 1;
            library->jit_options = options;
            library->jit_values = values;
            library->count = library->variable_count = 0;
            library->unusable = memcmp(image, ELFMAG, SELFMAG) == 0         ? read_cubin(library, image)
                                : memcmp(image, "\x50\xED\x55\xBA", 4) == 0 ? read_fatbin(library, image)
                                                                            : read_ptx(library, image, log);
            *result = library;
            return cudaSuccess;
        }
    return cudaErrorMemoryAllocation;
}

/* The JIT's options must have lasted, since it may assemble for another device at any time. */
static cudaError_t unload(cudaLibrary_t library) {
    if (library->jit_options[0] != cudaJitErrorLogBuffer || !library->jit_values[0])
        abort();
    for (unsigned i = 0; i < library->count; i++)
        library->kernels[i].record->unloadable = cudaErrorInvalidResourceHandle;
    library->in_use = 0;
    return standin_unsafe();
}

static cudaError_t enumerate(cudaKernel_t *kernels, unsigned count, cudaLibrary_t library) {
    for (unsigned i = 0; i < count && i < library->count; i++)
        kernels[i] = &library->kernels[i];
    return cudaSuccess;
}

/* The driver's functions, which leave the runtime's last error alone. */

static cudaError_t get_module(void **module, cudaLibrary_t library) {
    *module = library;
    return standin_calls("cudaFree") ? library->unusable : cudaErrorDeviceUninitialized;
}

static cudaError_t get_name(const char **name, cudaKernel_t kernel) {
    *name = kernel->name;
    return cudaSuccess;
}

static cudaError_t get_parameter(cudaKernel_t kernel, size_t index, size_t *offset, size_t *size) {
    if (index >= kernel->record->parameter_count)
        return cudaErrorInvalidValue;
    *offset = 0;
    *size = kernel->record->sizes[index];
    return cudaSuccess;
}

/* A variable has a size and an address. Only a signature has its value. */
static cudaError_t get_global(void **address, size_t *size, cudaLibrary_t library, const char *name) {
    for (unsigned i = 0; i < library->variable_count; i++)
        if (strcmp(library->variables[i].name, name) == 0) {
            *size = library->variables[i].size;
            if (address)
                *address = library->variables[i].bytes;
            return cudaSuccess;
        }
    return *name ? cudaErrorSymbolNotFound : cudaErrorInvalidValue;
}

static cudaError_t create_object(cudaUserObject_t *object, void *data, cudaHostFn_t destroy,
                                 unsigned references, unsigned flags) {
    if (references != 1 || flags != cudaUserObjectNoDestructorSync)
        abort();
    return STANDIN_DRIVER_CALL(*object = standin_new_user_object(data, destroy), cudaSuccess);
}

static cudaError_t retain_object(cudaGraph_t graph, cudaUserObject_t object, unsigned references,
                                 unsigned flags) {
    if (references != 1 || flags)
        abort();
    return STANDIN_DRIVER_CALL(standin_retain_user_object(graph, object));
}

static cudaError_t release_object(cudaUserObject_t object, unsigned references) {
    if (references != 1)
        abort();
    return STANDIN_DRIVER_CALL(standin_release_user_object(object), cudaSuccess);
}

standin_function *standin_library_function(const char *symbol) {
    static const struct {
        const char *symbol;
        standin_function *function;
    } known[] = {
        {"cuLibraryGetModule", (standin_function *)get_module},
        {"cuLibraryGetGlobal", (standin_function *)get_global},
        {"cuKernelGetName", (standin_function *)get_name},
        {"cuKernelGetParamInfo", (standin_function *)get_parameter},
        {"cuUserObjectCreate", (standin_function *)create_object},
        {"cuGraphRetainUserObject", (standin_function *)retain_object},
        {"cuUserObjectRelease", (standin_function *)release_object},
    };
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (strcmp(symbol, known[i].symbol) == 0)
            return known[i].function;
    return NULL;
}

/* The toolkit chooses these parameters. */
/* NOLINTBEGIN(misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

cudaError_t cudaLibraryLoadData(cudaLibrary_t *library, const void *code, enum cudaJitOption *jitOptions,
                                void **jitOptionsValues, unsigned numJitOptions,
                                enum cudaLibraryOption *libraryOptions, void **libraryOptionValues,
                                unsigned numLibraryOptions) {
    if (!numJitOptions || jitOptions[0] != cudaJitErrorLogBuffer) /* a batch's loop, which needs a GPU */
        return STANDIN_CALL(cudaErrorNotSupported);
    return STANDIN_CALL(load(library, code, jitOptions, jitOptionsValues));
}

/* NOLINTEND(misc-unused-parameters) */

cudaError_t cudaLibraryUnload(cudaLibrary_t library) { return STANDIN_CALL(unload(library)); }

cudaError_t cudaLibraryGetKernelCount(unsigned *count, cudaLibrary_t lib) {
    return STANDIN_CALL(*count = lib->count, cudaSuccess);
}

cudaError_t cudaLibraryEnumerateKernels(cudaKernel_t *kernels, unsigned numKernels, cudaLibrary_t lib) {
    return STANDIN_CALL(enumerate(kernels, numKernels, lib));
}
