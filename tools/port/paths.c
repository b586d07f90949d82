#include "paths.h"

#include <strings.h>

const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *directory_of(const char *path) {
    size_t size = (size_t)(base_name(path) - path);
    return size ? pool_copy(path, size > 1 ? size - 1 : size) : ".";
}

const char *path_between(const char *directory, const char *path) {
    const char *from = directory[1] ? format("%s/", directory) : directory;
    size_t shared = 0;
    for (size_t i = 0; from[i] && from[i] == path[i]; i++)
        shared = from[i] == '/' ? i + 1 : shared;

    struct text text = {0};
    for (const char *slash = from + shared; (slash = strchr(slash, '/')); slash++)
        add(&text, "../");
    add(&text, path + shared);
    return text.bytes;
}

bool ends_with(const char *text, const char *end) {
    size_t size = strlen(text), end_size = strlen(end);
    return size >= end_size && strcasecmp(text + size - end_size, end) == 0;
}

const char *quoted(const char *name) {
    struct text text = {0};
    for (const unsigned char *at = (const unsigned char *)name; *at; at++)
        if (*at < ' ' || *at == 0x7f || *at == '"' || *at == '\\')
            add(&text, format(*at == '"' || *at == '\\' ? "\\%c" : "\\%03o", *at));
        else
            add_bytes(&text, (const char *)at, 1);
    return text.size == strlen(name) ? name : format("\"%s\"", text.bytes);
}
