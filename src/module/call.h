/* Launches a module's kernel without a declaration.
 *
 * Each call finds the entry by its name, and checks the number and the sizes of the arguments against the
 * compiled kernel. Their types are not known. It then makes the command that CUDA_LAUNCH would, with the
 * entry's own export in place of a slot's. */
#pragma once
#include "module/names.h"
#include "module/unload.h"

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
