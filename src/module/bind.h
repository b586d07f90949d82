/* Checks a declaration against one of a module's kernels, and binds the declaration's slot to it.
 *
 * The two must have as many parameters, and each pair is compared by its size, and by its type and layout
 * where those are known. The signature in the image is fetched only if the symbol leaves something unknown,
 * since that takes a copy from the device.
 *
 * A binding that has passed stays with its module. So binding the same slot to the same kernel again needs no
 * check and no memory. */
#pragma once
#include "module/image_signature.h"
#include "module/load.h"
#include "module/slots.h"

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
