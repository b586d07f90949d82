/* Lists and strings that last for one run. Nothing is freed by itself, and running out ends the program. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { EXIT_TROUBLE = 2 };

void *pool_new(size_t size); /* zeroed */
void *pool_extend(void *items, size_t count, size_t more, size_t item_size);
void pool_release(void);
#define NEW(type, ...) memcpy(pool_new(sizeof(type)), &(type){__VA_ARGS__}, sizeof(type))

/* A growing array that starts as zeros. APPEND moves the items, so it may not run inside an EACH of them. */
#define LIST(type)    \
    struct {          \
        type *items;  \
        size_t count; \
    }
#define APPEND(list, ...)                                                                          \
    ((list).items = pool_extend((list).items, (list).count, 1, sizeof(__typeof__(*(list).items))), \
     (list).items[(list).count++] = (__VA_ARGS__))
#define EACH(item, list) \
    for (__typeof__(*(list).items) *item = (list).items; item && item < (list).items + (list).count; item++)
#define LAST(list) ((list).items + (list).count - 1)
typedef LIST(const char *) string_list;

/* A growing string. `bytes` ends in a NUL once anything, even nothing, has been added. */
struct text {
    char *bytes;
    size_t size;
};
void add_bytes(struct text *text, const char *bytes, size_t size);
void add(struct text *text, const char *string);
char *pool_copy(const char *bytes, size_t size);
char *format(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
bool among(const char *text, const char *words); /* `words` are parted by single spaces */
