/* A launch's arguments in words. */
#pragma once
#include "core/plan.h"

CULI_COLD int culi_is_name(char c) {
    return c == '_' || c == '$' || c & 0x80 || (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'z');
}

/* Where the list's item that starts at `at` ends. Angle brackets nest in types, but not in expressions. */
CULI_COLD const char *culi_item_end(const char *at, int types) {
    for (int depth = 0; *at && (depth > 0 || *at != ','); at++)
        depth +=
            (strchr(types ? "([{<" : "([{", *at) != NULL) - (strchr(types ? ")]}>" : ")]}", *at) != NULL);
    return at;
}

/* Says what the caller calls an argument: its parameter's name, its own text, or failing those its number. */
CULI_COLD void culi_say_label(char *text, const struct culi_kernel *kernel, size_t index) {
    const int types = *kernel->labels != ',';
    const char *at = types ? kernel->labels : culi_item_end(kernel->labels + 1, 0);
    const char *start = at, *end = at;
    size_t count = 0;
    for (; *at; count++) {
        at += strspn(at, ", ");
        const char *next = culi_item_end(at, types);
        if (count == index) {
            start = at;
            end = next;
        }
        at = next;
    }
    if (types) { /* the name ends the declaration, or else the parentheses of `(*name)` */
        const char *pointer = strstr(start, "(*"), *close = pointer ? strchr(pointer, ')') : NULL;
        const char *first = start;
        for (end = close && close < end ? close : end; end > first && end[-1] == ' ';)
            end--;
        for (start = end; start > first && culi_is_name(start[-1]);)
            start--;
        start = start == first ? end : start; /* a type alone */
    }
    if (count == kernel->signature.count && start < end)
        culi_say(text, "%.*s", culi_clip(start, (size_t)(end - start), 60), start);
    else
        culi_say(text, "#%zu", index + 1);
}

/* Refuses a launch with a cause that is about one argument. The caller ends the sentence. */
CULI_COLD char *culi_blame(struct culi_plan *plan, const char *noun, size_t index) {
    culi_refuse(plan, cudaErrorInvalidValue, "%s ", noun);
    culi_say_label(plan->message, &plan->command->kernel, index);
    return plan->message;
}

CULI_COLD void culi_say_value(char *text, struct culi_parameter parameter, const void *address) {
    union {
        unsigned char bytes[16];
        uint64_t integer; /* CUDA's hosts are little-endian */
        float f32;
        double f64;
    } value = {{0}};
    const size_t size = parameter.size, shown = size < sizeof value ? size : sizeof value;
    memcpy(&value, address, shown);
    if (parameter.type <= CULI_NUMBER_SIZE || size > 8) {
        for (size_t i = 0; i < shown; i++)
            culi_say(text, "%c%02x", i ? ' ' : '{', value.bytes[i]);
        culi_say(text, "%s}", shown < size ? " ..." : "");
    } else if (parameter.type & CULI_POINTER) {
        culi_say(text, "%#llx", (unsigned long long)value.integer);
    } else if (parameter.type & CULI_FLOATING) {
        culi_say(text, "%.*g", size == 4 ? 7 : 15, size == 4 ? (double)value.f32 : value.f64);
    } else {
        const uint64_t sign =
            parameter.type & CULI_SIGNED ? value.integer & (uint64_t)1 << (size * 8 - 1) : 0;
        culi_say(text, "%s%llu", sign ? "-" : "",
                 (unsigned long long)(sign ? 2 * sign - value.integer : value.integer));
    }
}

CULI_COLD void culi_say_arguments(char *text, const struct culi_command *command) {
    const struct culi_signature *signature = &command->kernel.exported->signature;
    for (size_t i = 0; i < signature->count; i++) {
        culi_say(text, "%s", i ? ", " : "");
        culi_say_label(text, &command->kernel, i);
        culi_say(text, " = ");
        /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): it does not tie an array to its count */
        culi_say_value(text, signature->parameters[i], command->values[i]);
    }
}
