/* A launch's arguments in words, such as `n = 1000, x = 0x7f2c40000000`.
 *
 * An argument's label is cut out of the text that the macro kept: the parameter's name if the kernel is
 * declared, and otherwise the argument as it was written. Where commas make that uncertain, the label is a
 * number. The value is shown as its type code says, or else as bytes. */
#pragma once
#include "core/launching/plan.h"

/* This is a part of a longer text. */
struct culi_span {
    const char *start, *end;
};

/* Returns whether a character may be part of an identifier. */
CULI_COLD int culi_is_name(char c) {
    const int is_letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    const int is_beyond_ascii = (c & 0x80) != 0;
    return is_letter || is_beyond_ascii || (c >= '0' && c <= '9') || c == '_' || c == '$';
}

/* Returns the comma, or the end of the text, that ends a list's element. Angle brackets nest in parameters,
 * but not in arguments. */
CULI_COLD const char *culi_element_end(const char *at, enum culi_label_kind kind) {
    const char *opening = kind == CULI_PARAMETER_LIST ? "([{<" : "([{";
    const char *closing = kind == CULI_PARAMETER_LIST ? ")]}>" : ")]}";
    int depth = 0;
    for (; *at && (depth > 0 || *at != ','); at++) {
        if (strchr(opening, *at))
            depth++;
        else if (strchr(closing, *at))
            depth--;
    }
    return at;
}

/* Returns a parameter's name. That is its last word, as in `float *x`, or the last word in the parentheses,
 * as in `float (*rows)[4]`. A parameter of one word, such as `int`, has an empty name. */
CULI_COLD struct culi_span culi_name_in(struct culi_span parameter) {
    const char *pointer = strstr(parameter.start, "(*");
    const char *closing = pointer ? strchr(pointer, ')') : NULL;
    struct culi_span name = parameter;
    if (closing && closing < parameter.end)
        name.end = closing;
    while (name.end > parameter.start && name.end[-1] == ' ')
        name.end--;
    name.start = name.end;
    while (name.start > parameter.start && culi_is_name(name.start[-1]))
        name.start--;
    if (name.start == parameter.start)
        name.start = name.end;
    return name;
}

/* Returns an argument's label, which is empty if the text has another number of elements than the kernel has
 * parameters. */
CULI_COLD struct culi_span culi_label_of(const struct culi_kernel *kernel, size_t index) {
    const enum culi_label_kind kind = kernel->label_kind;
    const struct culi_span none = {kernel->labels, kernel->labels};
    struct culi_span label = none;
    const char *at = kernel->labels;
    size_t count = 0;
    if (kind == CULI_ARGUMENT_LIST) /* its first element is the config */
        at = culi_element_end(at, kind);
    for (; *at; count++) {
        const char *start = at + strspn(at, ", ");
        at = culi_element_end(start, kind);
        if (count == index) {
            label.start = start;
            label.end = at;
        }
    }
    if (count != kernel->signature.count)
        return none;
    return kind == CULI_PARAMETER_LIST ? culi_name_in(label) : label;
}

CULI_COLD void culi_say_label(char *text, const struct culi_kernel *kernel, size_t index) {
    const struct culi_span label = culi_label_of(kernel, index);
    if (label.start < label.end)
        culi_say(text, "%.*s", culi_clip(label.start, (size_t)(label.end - label.start), 60), label.start);
    else
        culi_say(text, "#%zu", index + 1);
}

/* Refuses a launch with a cause that starts with a noun and an argument's label. Returns the message, in
 * which the caller ends the sentence. */
CULI_COLD char *culi_refuse_by_label(struct culi_plan *plan, const char *noun, size_t index) {
    culi_refuse(plan, cudaErrorInvalidValue, "%s ", noun);
    culi_say_label(plan->message, &plan->command->kernel, index);
    return plan->message;
}

CULI_COLD void culi_say_bytes(char *text, const unsigned char *bytes, size_t size) {
    const size_t shown = size < 16 ? size : 16;
    for (size_t i = 0; i < shown; i++)
        culi_say(text, "%c%02x", i ? ' ' : '{', bytes[i]);
    culi_say(text, "%s}", shown < size ? " ..." : "");
}

CULI_COLD void culi_say_value(char *text, struct culi_parameter parameter, const void *address) {
    union {
        unsigned long long integer; /* holds a narrower one too, since CUDA's hosts are little-endian */
        float as_float;
        double as_double;
    } value = {0};
    const int is_number_or_pointer = (parameter.type & ~(unsigned)CULI_NUMBER_SIZE) != 0;
    if (!is_number_or_pointer || parameter.size > sizeof value) {
        culi_say_bytes(text, (const unsigned char *)address, parameter.size);
        return;
    }
    memcpy(&value, address, parameter.size);
    const unsigned long long sign_bit = 1ULL << (parameter.size * 8 - 1);
    if (parameter.type & CULI_POINTER)
        culi_say(text, "%#llx", value.integer);
    else if (parameter.type & CULI_FLOATING && parameter.size == sizeof(float))
        culi_say(text, "%.7g", (double)value.as_float);
    else if (parameter.type & CULI_FLOATING)
        culi_say(text, "%.15g", value.as_double);
    else if (parameter.type & CULI_SIGNED && value.integer & sign_bit)
        culi_say(text, "-%llu", 2 * sign_bit - value.integer);
    else
        culi_say(text, "%llu", value.integer);
}

CULI_COLD void culi_say_arguments(char *text, const struct culi_command *command) {
    const struct culi_signature *signature = &command->kernel.exported->signature;
    for (size_t i = 0; i < signature->count; i++) {
        if (i > 0)
            culi_say(text, ", ");
        culi_say_label(text, &command->kernel, i);
        culi_say(text, " = ");
        /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): it does not tie an array to its count */
        culi_say_value(text, signature->parameters[i], command->values[i]);
    }
}
