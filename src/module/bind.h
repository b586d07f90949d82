/* Finds a module's kernel by name, and binds it to a slot or calls it; or finds a variable. */
#pragma once
#include "module/load.h"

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
