#include "pool.h"

#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct block {
    struct block *next, **link;
    size_t size;
    max_align_t bytes[];
};

static struct block *blocks;

static struct block *block_of(void *bytes) { return (void *)((char *)bytes - offsetof(struct block, bytes)); }

static void *resize(void *bytes, size_t size) {
    struct block *block = realloc(bytes ? block_of(bytes) : NULL, sizeof *block + size);
    if (!block)
        errx(EXIT_TROUBLE, "out of memory");
    if (!bytes) {
        block->next = blocks;
        block->link = &blocks;
    }
    block->size = size;
    *block->link = block;
    if (block->next)
        block->next->link = &block->next;
    return block->bytes;
}

void *pool_new(size_t size) { return memset(resize(NULL, size), 0, size); }

void *pool_extend(void *items, size_t count, size_t more, size_t item_size) {
    if (items && (count + more) * item_size <= block_of(items)->size)
        return items;
    return resize(items, (2 * count + more) * item_size);
}

char *pool_copy(const char *bytes, size_t size) { return memcpy(pool_new(size + 1), bytes, size); }

char *format(const char *pattern, ...) {
    char *made;
    va_list values;
    va_start(values, pattern);
    int size = vasprintf(&made, pattern, values);
    va_end(values);
    if (size < 0)
        errx(EXIT_TROUBLE, "out of memory");
    char *kept = pool_copy(made, (size_t)size);
    free(made);
    return kept;
}

void pool_release(void) {
    while (blocks) {
        struct block *next = blocks->next;
        free(blocks);
        blocks = next;
    }
}

void add_bytes(struct text *text, const char *bytes, size_t size) {
    text->bytes = pool_extend(text->bytes, text->size, size + 1, 1);
    memcpy(text->bytes + text->size, bytes, size);
    text->size += size;
    text->bytes[text->size] = '\0';
}

void add(struct text *text, const char *string) { add_bytes(text, string, strlen(string)); }
