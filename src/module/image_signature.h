/* Reads the signature that a declaration has left in an image.
 *
 * A symbol tells no struct's layout, and that of an extern "C" kernel tells no types. So a .cu file leaves a
 * signature for each CUDA_KERNEL_EXPORT, and a source for each CUDA_KERNEL, as
 * core/declaring/image_signature.h describes. It is a list of records: one for each parameter, and an empty
 * one at the end.
 *
 * The list is a variable on the device, and is copied from there, since only the driver can look into every
 * kind of image. */
#pragma once
#include "module/variables.h"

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
