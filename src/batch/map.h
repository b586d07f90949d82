/* A hash table whose keys are strings of bytes. A batch has one for its kernels and one for its blocks.
 *
 * An item is one allocation: a header, the value and the key. Items are never removed singly. When a map is
 * full, its owner clears it, and so loses only what it can learn again. */
#pragma once
#include "batch/api.h"

enum { CULI_MAP_BUCKETS = 2048, CULI_MOST_MAP_ITEMS = 8192 };

struct culi_map_item {
    struct culi_map_item *next; /* in the same bucket */
    const char *key;
    size_t key_size;
};

/* Zeros are an empty map. */
struct culi_map {
    struct culi_map_item *buckets[CULI_MAP_BUCKETS];
    size_t count;
};

/* Mixes bytes into a hash. Each word is multiplied by another power of one odd number, and the products are
 * added, so that no word has to wait for the mixing of the one before. */
CULI_FUNCTION uint64_t culi_mix_bytes(uint64_t hash, const void *bytes, size_t size) {
    const uint64_t odd = 0x9E3779B97F4A7C15u;
    const char *at = (const char *)bytes;
    uint64_t power = odd;
    uint64_t sum = 0;
    uint64_t word = 0;
    for (; size >= sizeof word; size -= sizeof word) {
        memcpy(&word, at, sizeof word);
        sum += word * power;
        power *= odd;
        at += sizeof word;
    }
    for (size_t i = 0; i < size; i++)
        sum = culi_mix(sum, (unsigned char)at[i]);
    return culi_mix(hash, sum);
}

CULI_FUNCTION struct culi_map_item **culi_bucket(struct culi_map *map, const void *key, size_t key_size) {
    return &map->buckets[culi_mix_bytes(0, key, key_size) % CULI_MAP_BUCKETS];
}

/* Returns the value under a key, or NULL. */
CULI_FUNCTION void *culi_map_find(struct culi_map *map, const void *key, size_t key_size) {
    for (struct culi_map_item *item = *culi_bucket(map, key, key_size); item; item = item->next)
        if (item->key_size == key_size && memcmp(item->key, key, key_size) == 0)
            return item + 1;
    return NULL;
}

/* Adds a zeroed value and returns it, or NULL if there is no memory. It hides any older value of that key. */
CULI_FUNCTION void *culi_map_add(struct culi_map *map, const void *key, size_t key_size, size_t value_size) {
    struct culi_map_item **bucket = culi_bucket(map, key, key_size);
    struct culi_map_item *item = (struct culi_map_item *)malloc(sizeof *item + value_size + key_size);
    if (!item)
        return NULL;
    char *value = (char *)(item + 1);
    memset(value, 0, value_size);
    memcpy(value + value_size, key, key_size);
    item->key = value + value_size;
    item->key_size = key_size;
    item->next = *bucket;
    *bucket = item;
    map->count++;
    return value;
}

/* Empties the map. If its values own anything, `release` is given each of them first, along with `owner`. */
CULI_FUNCTION void culi_map_clear(struct culi_map *map, void (*release)(cuda_launch_batch *, void *value),
                                  cuda_launch_batch *owner) {
    for (size_t i = 0; i < CULI_MAP_BUCKETS; i++)
        while (map->buckets[i]) {
            struct culi_map_item *item = map->buckets[i];
            map->buckets[i] = item->next;
            if (release)
                release(owner, item + 1);
            free(item);
        }
    map->count = 0;
}

CULI_FUNCTION int culi_same_bytes(const struct culi_buffer *a, const struct culi_buffer *b) {
    return a->length == b->length && (a->length == 0 || memcmp(a->bytes, b->bytes, a->length) == 0);
}
