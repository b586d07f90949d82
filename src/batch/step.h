/* A step: the commands that were added between two submits, kept without their pointers into the caller's
 * frame. */
#pragma once
#include "batch/api.h"

/* The rows of culi_verb_of's table. */
enum culi_work { CULI_A_LAUNCH, CULI_A_COPY, CULI_A_MEMSET };

/* A command's values lie in the step's bytes, after its raw attributes. Every byte of both is set, so that
 * when nothing has changed two calls of memcmp can say so. */
struct culi_kept {
    enum culi_work work;
    unsigned serial; /* with `handle`, the kernel as it is at the submit */
    const void *handle;
    struct culi_site site;
    struct culi_kernel kernel; /* of any other command than a launch, only the signature */
    const void *adder;         /* culi_caller() */
    size_t offset;
    cuda_launch_config config; /* `attributes` only says whether there were any */
};

struct culi_step {
    struct culi_kept *commands;
    unsigned char *bytes;
    size_t count, size;
};

/* A step that is being filled. */
struct culi_open_step {
    struct culi_step step;
    void **values; /* room for those of any one command */
    size_t command_room, byte_room, value_room;
    struct culi_site lost; /* the first command for which there was no memory; later ones are dropped */
};

/* Makes an array hold at least `wanted` elements, and returns it. If it cannot, `room` stays too small. */
CULI_FUNCTION void *culi_make_room(void *array, size_t *room, size_t wanted, size_t size) {
    void *grown = wanted > *room ? realloc(array, 2 * wanted * size) : NULL;
    if (grown)
        *room = 2 * wanted;
    return grown ? grown : array;
}

CULI_COLD int culi_enlarge(struct culi_open_step *open, size_t bytes, size_t values) {
    struct culi_step *step = &open->step;
    step->commands = (struct culi_kept *)culi_make_room(step->commands, &open->command_room, step->count + 1,
                                                        sizeof *step->commands);
    step->bytes = (unsigned char *)culi_make_room(step->bytes, &open->byte_room, bytes, 1);
    open->values = (void **)culi_make_room((void *)open->values, &open->value_room, values, sizeof(void *));
    return open->command_room > step->count && open->byte_room >= bytes && open->value_room >= values;
}

/* A count that the submit will refuse is not copied. */
CULI_FUNCTION size_t culi_attribute_bytes(const cuda_launch_config *config) {
    const int sound = config->attributes && config->attribute_count <= CULI_MAX_ATTRIBUTES;
    return sound ? config->attribute_count * sizeof(cudaLaunchAttribute) : 0;
}

/* Appends a copy of a command. Returns whether there was memory for it. */
CULI_FUNCTION int culi_keep(struct culi_open_step *open, enum culi_work work,
                            const struct culi_command *command) {
    struct culi_step *step = &open->step;
    const struct culi_signature signature = command->kernel.signature;
    const size_t attribute_bytes = culi_attribute_bytes(command->config);
    size_t end = step->size + attribute_bytes;
    for (size_t i = 0; i < signature.count; i++)
        end += signature.parameters[i].size;
    end = end / 8 * 8 + 8; /* keeps the next command's attributes aligned */
    if (open->lost.name)
        return 0;
    if ((open->command_room <= step->count || open->byte_room < end || open->value_room < signature.count) &&
        !culi_enlarge(open, end, signature.count)) {
        open->lost = command->site;
        return 0;
    }

    struct culi_kept *kept = &step->commands[step->count++];
    kept->work = work;
    kept->serial = 0;
    kept->handle = NULL;
    kept->site = command->site;
    kept->kernel = command->kernel;
    kept->adder = culi_caller();
    kept->offset = step->size;
    kept->config = *command->config;
    if (kept->config.attributes) /* their address must not make two steps differ */
        kept->config.attributes = (const cudaLaunchAttribute *)(void *)open;

    unsigned char *at = step->bytes + step->size;
    step->size = end;
    memset(step->bytes + end - 8, 0, 8);
    if (attribute_bytes)
        memcpy(at, command->config->attributes, attribute_bytes);
    at += attribute_bytes;
    for (size_t i = 0; i < signature.count; i++) {
        const size_t size = signature.parameters[i].size;
        if (size == 8) /* a copy of a constant size is one move */
            memcpy(at, command->values[i], 8);
        else if (size == 4)
            memcpy(at, command->values[i], 4);
        else
            memcpy(at, command->values[i], size);
        at += size;
    }
    return 1;
}

/* How many of the step's bytes are command i's. */
CULI_FUNCTION size_t culi_bytes_of(const struct culi_step *step, size_t i) {
    return (i + 1 < step->count ? step->commands[i + 1].offset : step->size) - step->commands[i].offset;
}

/* A command that another library added has its text there, and that library may be unloaded before the list
 * of recent work is read. */
CULI_FUNCTION const char *culi_alias(const struct culi_kept *kept) {
    return kept->adder == culi_caller() ? NULL : "a batch that another thread or library filled";
}

/* Makes a kept command whole again, as this thread's and on `stream`. It lasts until the next is revived. */
CULI_FUNCTION struct culi_command culi_revive(const struct culi_open_step *open, const struct culi_kept *kept,
                                              cuda_launch_config *config, cudaStream_t stream) {
    struct culi_command command = culi_make_command(kept->site, kept->kernel, config, open->values);
    const struct culi_signature signature = kept->kernel.signature;
    unsigned char *at = open->step.bytes + kept->offset;
    *config = kept->config;
    config->attributes = config->attributes ? (const cudaLaunchAttribute *)(void *)at : NULL;
    at += culi_attribute_bytes(config);
    for (size_t i = 0; i < signature.count; at += signature.parameters[i++].size)
        open->values[i] = at;
    command.default_stream = stream;
    command.alias = culi_alias(kept);
    return command;
}

CULI_FUNCTION void culi_free_step(struct culi_step *step) {
    free(step->commands);
    free(step->bytes);
}
