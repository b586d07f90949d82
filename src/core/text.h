/* Writing a message. */
#pragma once
#include "core/records.h"

/* The length of `text`, cut to `most` bytes without splitting a UTF-8 character. */
CULI_COLD int culi_clip(const char *text, size_t length, size_t most) {
    if (length <= most)
        return (int)length;
    while (most > 0 &&
           (text[most] & 0xC0) == 0x80) /* NOLINT(clang-analyzer-security.ArrayBound): most < length */
        most--;
    return (int)most;
}

/* Appends to a text of CULI_TEXT_SIZE bytes. One that overflows ends in "..." for good. */
CULI_COLD CULI_PRINTF(2, 0) void culi_vsay(char *text, const char *format, va_list values) {
    const size_t used = strlen(text), room = CULI_TEXT_SIZE - used;
    if ((size_t)vsnprintf(text + used, room, format, values) >= room) {
        const int kept = culi_clip(text, CULI_TEXT_SIZE, CULI_TEXT_SIZE - 4);
        memset(text + kept, '.', (size_t)(CULI_TEXT_SIZE - 1 - kept));
    }
}

CULI_COLD CULI_PRINTF(2, 3) void culi_say(char *text, const char *format, ...) {
    va_list values;
    va_start(values, format);
    culi_vsay(text, format, values);
    va_end(values);
}

CULI_COLD void culi_say_place(char *text, struct culi_site site) {
    if (site.file)
        culi_say(text, "%s:%zu: ", site.file, site.line);
}

/* Starts the thread's message and returns it. `noun` comes before the site's name. */
CULI_COLD char *culi_heading(struct culi_thread *thread, cudaError_t status, struct culi_site site,
                             const char *noun) {
    const int shown = culi_clip(site.name, strlen(site.name), 600);
    thread->explained = status;
    thread->message[0] = '\0';
    culi_say_place(thread->message, site);
    culi_say(thread->message, "error: CUDA: %s%.*s%s failed: %s (%s)", noun, shown, site.name,
             site.name[shown] ? "..." : "", cudaGetErrorName(status), cudaGetErrorString(status));
    return thread->message;
}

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

CULI_COLD void culi_say_value(char *text, struct culi_parameter type, const void *address) {
    union {
        unsigned char bytes[16];
        uint64_t integer; /* CUDA's hosts are little-endian */
        float f32;
        double f64;
    } value = {{0}};
    const size_t shown = type.size < sizeof value ? type.size : sizeof value;
    memcpy(&value, address, shown);
    if (type.kind == CULI_BYTES || type.size > 8) {
        for (size_t i = 0; i < shown; i++)
            culi_say(text, "%c%02x", i ? ' ' : '{', value.bytes[i]);
        culi_say(text, "%s}", shown < type.size ? " ..." : "");
    } else if (type.kind == CULI_REAL) {
        culi_say(text, "%.*g", type.size == 4 ? 7 : 15, type.size == 4 ? (double)value.f32 : value.f64);
    } else if (type.kind == CULI_POINTER) {
        culi_say(text, "%#llx", (unsigned long long)value.integer);
    } else {
        const uint64_t sign =
            type.kind == CULI_SIGNED ? value.integer & (uint64_t)1 << (type.size * 8 - 1) : 0;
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
        culi_say_value(text, signature->parameters[i], command->values[i]);
    }
}

CULI_COLD void culi_say_axes(char *text, const char *what, dim3 axes) {
    culi_say(text, "%s (%u, %u, %u)", what, axes.x, axes.y, axes.z);
}
