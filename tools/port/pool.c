#include "pool.h"

#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static struct block {
    struct block *next, **link;
    size_t size;
    max_align_t bytes[];
} *blocks;

void *pool_extend(void *items, size_t count, size_t more, size_t item_size) {
    struct block *old = items ? (void *)((char *)items - offsetof(struct block, bytes)) : NULL;
    if (old && (count + more) * item_size <= old->size)
        return items;
    struct block *block = realloc(old, sizeof *block + (2 * count + more) * item_size);
    if (!block)
        errx(EXIT_TROUBLE, "out of memory");
    if (!items)
        *block = (struct block){.next = blocks, .link = &blocks};
    block->size = (2 * count + more) * item_size;
    *block->link = block;
    if (block->next)
        block->next->link = &block->next;
    return block->bytes;
}

void *pool_new(size_t size) { return memset(pool_extend(NULL, 0, size, 1), 0, size); }

void pool_release(void) {
    for (struct block *next; blocks; blocks = next) {
        next = blocks->next;
        free(blocks);
    }
}

void add_bytes(struct text *text, const char *bytes, size_t size) {
    text->bytes = pool_extend(text->bytes, text->size, size + 1, 1);
    memcpy(text->bytes + text->size, bytes, size);
    text->bytes[text->size += size] = '\0';
}

void add(struct text *text, const char *string) { add_bytes(text, string, strlen(string)); }

char *pool_copy(const char *bytes, size_t size) { return memcpy(pool_new(size + 1), bytes, size); }

char *format(const char *pattern, ...) {
    va_list values, again;
    va_start(values, pattern);
    va_copy(again, values);
    size_t size = (size_t)vsnprintf(NULL, 0, pattern, values) + 1;
    char *made = pool_new(size);
    vsnprintf(made, size, pattern, again);
    va_end(again);
    va_end(values);
    return made;
}

bool among(const char *text, const char *words) {
    size_t size = strlen(text);
    for (const char *at = words; size && (at = strstr(at, text)); at++)
        if ((at == words || at[-1] == ' ') && (at[size] == ' ' || !at[size]))
            return true;
    return false;
}
