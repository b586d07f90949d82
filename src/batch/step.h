/* A step: the commands that were added between two submits, kept without their pointers into the caller's
 * frame. */
#pragma once
#include "batch/api.h"

/* The rows of culi_verb_of's table. */
enum culi_work { CULI_A_LAUNCH, CULI_A_COPY, CULI_A_MEMSET, CULI_A_BLOCK };

/* A command's values lie in the step's bytes, after its raw attributes. Every byte of both is set, so that
 * when nothing has changed two calls of memcmp can say so. */
struct culi_kept {
    enum culi_work work;
    unsigned serial; /* with `handle`, what a patch cannot change, as it is at the submit */
    const void *handle;
    unsigned section, branch; /* each section follows the one before it, and its branches run side by side */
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

/* On an H100, 11 and 17 branches were slower. A prime spreads lanes evenly whatever their stride. */
enum { CULI_BRANCHES = 13 };

/* A step that is being filled. */
struct culi_open_step {
    struct culi_step step;
    void **values; /* room for those of any one command */
    size_t command_room, byte_room, value_room;
    unsigned section, branch, lane_count, lanes[CULI_BRANCHES]; /* of what is added next */
    cudaError_t failure; /* the first; all that is added after it is dropped */
    struct culi_site failed;
    char message[CULI_TEXT_SIZE];
};

/* Keeps a failure, which the thread's message is about, for the submit. */
CULI_COLD void culi_defer(struct culi_open_step *open, struct culi_site site, cudaError_t status) {
    if (open->failure != cudaSuccess)
        return;
    open->failure = status;
    open->failed = site;
    snprintf(open->message, sizeof open->message, "%s", culi_message());
}

/* The first lanes of a section get a branch each, and the rest are dealt out among those. */
CULI_FUNCTION void culi_enter_lane(struct culi_open_step *open, unsigned lane) {
    open->section += !open->lane_count;
    for (open->branch = 0; open->branch < open->lane_count; open->branch++)
        if (open->lanes[open->branch] == lane)
            return;
    if (open->lane_count < CULI_BRANCHES)
        open->lanes[open->lane_count++] = lane;
    else
        open->branch = lane % CULI_BRANCHES;
}

CULI_FUNCTION void culi_leave_lanes(struct culi_open_step *open) {
    open->section += open->lane_count != 0;
    open->branch = open->lane_count = 0;
}

CULI_FUNCTION void culi_empty(struct culi_open_step *open) {
    open->step.count = open->step.size = 0;
    open->section = open->branch = open->lane_count = 0;
    open->failure = cudaSuccess;
    culi_set_waiting(open, NULL);
}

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

/* How many bytes of its union an attribute uses, if a graph's node can have it; otherwise all of them. */
CULI_FUNCTION size_t culi_value_size(cudaLaunchAttributeID id) {
    switch (id) {
    case cudaLaunchAttributeIgnore:
        return 0;
    case cudaLaunchAttributeMemSyncDomainMap:
        return sizeof(cudaLaunchMemSyncDomainMap);
    case cudaLaunchAttributeClusterSchedulingPolicyPreference:
    case cudaLaunchAttributeCooperative:
    case cudaLaunchAttributeMemSyncDomain:
    case cudaLaunchAttributePriority:
    case cudaLaunchAttributeProgrammaticStreamSerialization:
        return sizeof(int);
    case cudaLaunchAttributeClusterDimension:
        return sizeof(dim3);
    case cudaLaunchAttributeAccessPolicyWindow:
        return offsetof(struct cudaAccessPolicyWindow, missProp) + sizeof(int);
    default: /* an event, say, means something else in a graph */
        return sizeof(cudaLaunchAttributeValue);
    }
}

/* The bytes that an attribute does not use must not make two steps differ. */
CULI_FUNCTION void culi_copy_attributes(cudaLaunchAttribute *to, const cuda_launch_config *config) {
    memset(to, 0, config->attribute_count * sizeof *to);
    for (unsigned i = 0; i < config->attribute_count; i++) {
        to[i].id = config->attributes[i].id;
        memcpy(&to[i].val, &config->attributes[i].val, culi_value_size(to[i].id));
    }
}

/* Appends a copy of a command, unless that or an earlier one has failed. */
CULI_FUNCTION void culi_keep(struct culi_open_step *open, enum culi_work work,
                             const struct culi_command *command) {
    struct culi_step *step = &open->step;
    const struct culi_signature signature = command->kernel.signature;
    const size_t attribute_bytes = culi_attribute_bytes(command->config);
    size_t end = step->size + attribute_bytes;
    for (size_t i = 0; i < signature.count; i++)
        end += signature.parameters[i].size;
    end = end / 8 * 8 + 8; /* keeps the next command's attributes aligned */
    if (open->failure != cudaSuccess)
        return;
    if ((open->command_room <= step->count || open->byte_room < end || open->value_room < signature.count) &&
        !culi_enlarge(open, end, signature.count)) {
        const struct culi_site site = command->site;
        culi_defer(open, site,
                   work == CULI_A_LAUNCH
                       ? culi_fail_command(site, cudaErrorMemoryAllocation, "the host is out of memory")
                       : culi_no_memory(site));
        return;
    }

    struct culi_kept *kept = &step->commands[step->count++];
    kept->work = work;
    kept->serial = 0;
    kept->handle = NULL;
    kept->section = open->section;
    kept->branch = open->branch;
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
        culi_copy_attributes((cudaLaunchAttribute *)(void *)at, command->config);
    at += attribute_bytes;
    for (size_t i = 0; i < signature.count; i++) {
        const size_t size = signature.parameters[i].size;
        const void *value = command->values[i]; /* NOLINT(clang-analyzer-core.uninitialized.Assign) */
        if (size == 8)                          /* a copy of a constant size is one move */
            memcpy(at, value, 8);
        else if (size == 4)
            memcpy(at, value, 4);
        else
            memcpy(at, value, size);
        at += size;
    }
    culi_set_waiting(open, &command->site);
}

/* The same for a command that is no launch. Its one value may have no padding. */
CULI_FUNCTION void culi_keep_value(struct culi_open_step *open, enum culi_work work, struct culi_site site,
                                   void *value, const struct culi_parameter *type) {
    const struct culi_kernel none = {NULL, NULL, {1, type}, ""};
    const cuda_launch_config config = CUDA_LAUNCH_CONFIG(1, 1);
    const struct culi_command command = culi_make_command(site, none, &config, &value);
    culi_keep(open, work, &command);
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
    command.batched = 1;
    return command;
}

CULI_FUNCTION void culi_free_step(struct culi_step *step) {
    free(step->commands);
    free(step->bytes);
}
