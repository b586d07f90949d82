/* Finds a module's variables.
 *
 * The driver lists none, so it is asked for the symbol that the name would have. If there is no such
 * variable, the module's table may know the name: it has the variables that are static, and the options'
 * instances. */
#pragma once
#include "module/names.h"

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
