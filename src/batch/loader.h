/* The few records of the dynamic loader's that libraries.h reads.
 *
 * <link.h> has them too. It would bring thousands of macros into the program, such as an EV_NONE that clashes
 * with libev's, and it declares dl_iterate_phdr only under _GNU_SOURCE. tests/batch/driver_types.c compares
 * these copies with it. */
#pragma once
#include "batch/api.h"

enum { CULI_PT_LOAD = 1, CULI_PT_DYNAMIC = 2, CULI_DT_NULL = 0, CULI_DT_STRTAB = 5, CULI_DT_STRSZ = 10 };

/* This is Elf64_Phdr. */
struct culi_segment {
    uint32_t type, flags;
    uint64_t offset, address, physical_address, file_size, memory_size, alignment;
};

/* This is Elf64_Dyn. */
struct culi_dynamic_entry {
    int64_t tag;
    uint64_t value;
};

/* This is the start of dl_phdr_info. */
struct culi_loaded_file {
    uintptr_t base;
    const char *path;
    const struct culi_segment *segments;
    uint16_t segment_count;
    unsigned long long loads, unloads; /* how many files the process has ever loaded, and unloaded */
};

typedef int culi_file_visitor(const struct culi_loaded_file *file, size_t size, void *data);
int culi_visit_loaded_files(culi_file_visitor *visit, void *data) __asm__("dl_iterate_phdr");

/* Whether an address lies in one of a file's segments. */
CULI_FUNCTION int culi_file_has(const struct culi_loaded_file *file, uintptr_t address) {
    for (size_t i = 0; i < file->segment_count; i++) {
        const struct culi_segment *segment = &file->segments[i];
        if (segment->type == CULI_PT_LOAD && address - (file->base + segment->address) < segment->memory_size)
            return 1;
    }
    return 0;
}

/* Returns a file's table for the dynamic linker, or NULL. */
CULI_FUNCTION const struct culi_dynamic_entry *culi_dynamic_table(const struct culi_loaded_file *file) {
    for (size_t i = 0; i < file->segment_count; i++)
        if (file->segments[i].type == CULI_PT_DYNAMIC) /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
            return (const struct culi_dynamic_entry *)(file->base + file->segments[i].address);
    return NULL;
}
