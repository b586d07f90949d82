/* A step's shape: what a graph cannot change. */
#pragma once
#include "batch/verbs.h"

/* Notes what may have changed since the commands were added: a kernel may have been bound anew. */
CULI_FUNCTION void culi_survey(struct culi_step *step, const struct culi_context_calls *calls) {
    for (struct culi_kept *kept = step->commands; kept < step->commands + step->count; kept++) {
        const void *value = step->bytes + kept->offset;
        if (kept->work == CULI_A_LAUNCH) {
            kept->handle = culi_handle(&kept->kernel);
            kept->serial = kept->kernel.exported->serial;
        } else if (kept->work == CULI_A_COPY) {
            const struct culi_transfer *copy = (const struct culi_transfer *)value;
            kept->serial = culi_memory_of(calls, copy->to) * 4 + culi_memory_of(calls, copy->from);
        } else if (kept->work == CULI_A_BLOCK) {
            kept->serial = culi_block_of(value)->topology;
        }
    }
}

CULI_FUNCTION int culi_can_have_graph(const struct culi_step *step) {
    for (const struct culi_kept *kept = step->commands; kept < step->commands + step->count; kept++)
        if (kept->config.stream || (kept->work == CULI_A_LAUNCH && !culi_is_ours(&kept->kernel)) ||
            (kept->work == CULI_A_BLOCK && culi_block_of(step->bytes + kept->offset)->alone))
            return 0;
    return 1;
}

/* `size` is a multiple of 8. */
CULI_FUNCTION uint64_t culi_hash(uint64_t hash, const void *bytes, size_t size) {
    for (size_t at = 0; at < size; at += 8) {
        uint64_t word;
        memcpy(&word, (const char *)bytes + at, sizeof word);
        hash = culi_mix(hash + word);
    }
    return hash;
}

/* Never 0. */
CULI_FUNCTION uint64_t culi_shape(const struct culi_step *step, const struct culi_setting *setting) {
    uint64_t hash = culi_mix(setting->stream * 2 + (unsigned)setting->loops);
    for (const struct culi_kept *kept = step->commands; kept < step->commands + step->count; kept++) {
        hash = culi_mix(hash + (uintptr_t)kept->handle + kept->work + ((uint64_t)kept->serial << 32));
        hash += kept->section * CULI_BRANCHES + kept->branch;
        if (culi_has_options(&kept->config)) {
            const cuda_launch_config fixed = culi_fixed_part(&kept->config);
            hash = culi_hash(hash, &fixed, sizeof fixed);
            hash = culi_hash(hash, step->bytes + kept->offset, culi_attribute_bytes(&fixed));
        }
    }
    return hash | 1;
}

CULI_FUNCTION int culi_same_config(const cuda_launch_config *a, const cuda_launch_config *b) {
    return memcmp((const void *)a, (const void *)b, sizeof *a) == 0;
}

CULI_FUNCTION int culi_same_step(const struct culi_step *now, const struct culi_step *then) {
    return now->count == then->count && now->size == then->size &&
           memcmp((const void *)now->commands, (const void *)then->commands,
                  now->count * sizeof *now->commands) == 0 &&
           memcmp(now->bytes, then->bytes, now->size) == 0;
}

/* The hash finds a graph; this makes sure of it. */
CULI_FUNCTION int culi_same_shape(const struct culi_step *now, const struct culi_step *then) {
    if (now->count != then->count || now->size != then->size)
        return 0;
    for (size_t i = 0; i < now->count; i++) {
        const struct culi_kept *a = &now->commands[i], *b = &then->commands[i];
        if (a->work != b->work || a->handle != b->handle || a->serial != b->serial ||
            a->offset != b->offset || a->section != b->section || a->branch != b->branch)
            return 0;
        if (!culi_has_options(&a->config) && !culi_has_options(&b->config))
            continue;
        const cuda_launch_config fixed = culi_fixed_part(&a->config), other = culi_fixed_part(&b->config);
        if (!culi_same_config(&fixed, &other) ||
            memcmp(now->bytes + a->offset, then->bytes + b->offset, culi_attribute_bytes(&fixed)) != 0)
            return 0;
    }
    return 1;
}
