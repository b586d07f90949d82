/* Binds a module's kernel to a slot or calls it, finds a variable, and ends the module. */
#pragma once
#include "module/load.h"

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
