/* Checks an image before the driver sees it.
 *
 * cudart takes an image without its size, and reads as far as the image's own headers say. So a cubin or a
 * fatbin that is cut short has to be caught here, by following those headers. PTX, and any kind that is not
 * known here, is the driver's to judge. */
#pragma once
#include "module/text.h"

/* An image's first four bytes tell its kind. */
#define CULI_CUBIN_MAGIC 0x464C457F /* that of any ELF file */
#define CULI_FATBIN_MAGIC 0xBA55ED50
#define CULI_LTO_MAGIC 0x7F4E43ED

/* Returns the little-endian number of `width` bytes at `at`, or 0 if the image ends before it does. */
CULI_COLD uint64_t culi_number_at(const struct culi_buffer *image, uint64_t at, size_t width) {
    uint64_t value = 0;
    if (at <= image->length && width <= image->length - at)
        memcpy(&value, image->bytes + at, width);
    return value;
}

CULI_COLD uint64_t culi_magic_of(const struct culi_buffer *image) { return culi_number_at(image, 0, 4); }

/* Returns the greater of `end` and `start + size`. A sum that would wrap gives UINT64_MAX. */
CULI_COLD uint64_t culi_furthest(uint64_t end, uint64_t start, uint64_t size) {
    if (size > UINT64_MAX - start)
        return UINT64_MAX;
    return start + size > end ? start + size : end;
}

/* Whether the 32 bytes before `end` are all zeros. No cubin, PTX or compressed stream ends so, but a file may
 * if it was given its full size first, and its download was then cut short. */
CULI_COLD int culi_ends_in_zeros(const struct culi_buffer *image, uint64_t end) {
    static const char zeros[32] = "";
    CULI_INVARIANT(end <= image->length);
    return end < sizeof zeros || memcmp(image->bytes + end - sizeof zeros, zeros, sizeof zeros) == 0;
}

/* ---- Cubins, which are ELF64 files ---- */

enum {
    CULI_ELF_HEADER_SIZE = 64,
    CULI_ELF_SECTION_SIZE = 64,
    CULI_ELF_SEGMENT_SIZE = 56,
    CULI_EM_CUDA = 190
};

/* Returns where the file's header, its two tables and its sections end. The locals have the names of ELF's
 * fields. */
CULI_COLD uint64_t culi_cubin_end(const struct culi_buffer *image) {
    const uint64_t e_phoff = culi_number_at(image, 32, 8);
    const uint64_t e_shoff = culi_number_at(image, 40, 8);
    const uint64_t e_phnum = culi_number_at(image, 56, 2);
    const uint64_t e_shnum = culi_number_at(image, 60, 2);
    uint64_t end = culi_furthest(CULI_ELF_HEADER_SIZE, e_shoff, e_shnum * CULI_ELF_SECTION_SIZE);
    end = culi_furthest(end, e_phoff, e_phnum * CULI_ELF_SEGMENT_SIZE);
    for (uint64_t i = 0; i < e_shnum && end <= image->length; i++) {
        const uint64_t section = e_shoff + i * CULI_ELF_SECTION_SIZE;
        const uint64_t sh_type = culi_number_at(image, section + 4, 4);
        const uint64_t sh_offset = culi_number_at(image, section + 24, 8);
        const uint64_t sh_size = culi_number_at(image, section + 32, 8);

        /* These types are code and data, symbols, strings and relocations. Others may take no room in the
         * file. */
        if (sh_type >= 1 && sh_type <= 4)
            end = culi_furthest(end, sh_offset, sh_size);
    }
    return end;
}

CULI_COLD int culi_is_for_host(const struct culi_buffer *image) {
    const uint64_t e_machine = culi_number_at(image, 18, 2);
    return image->length >= CULI_ELF_HEADER_SIZE && e_machine != CULI_EM_CUDA;
}

/* ---- Fatbins, which are a header and then members, each with a header of its own ---- */

enum { CULI_FATBIN_HEADER_SIZE = 16 };
enum culi_member_kind { CULI_PTX_MEMBER = 1, CULI_CUBIN_MEMBER = 2, CULI_LTO_MEMBER = 8 };

/* Returns where the first member starts, which is the size that the fatbin's header gives for itself. */
CULI_COLD uint64_t culi_fatbin_start(const struct culi_buffer *image) { return culi_number_at(image, 6, 2); }

CULI_COLD uint64_t culi_fatbin_end(const struct culi_buffer *image) {
    const uint64_t members_size = culi_number_at(image, 8, 8);
    return culi_furthest(CULI_FATBIN_HEADER_SIZE, culi_fatbin_start(image), members_size);
}

/* Returns the kinds of a fatbin's members as a mask, or 0 if one is damaged. At a member with no length,
 * cudart would loop for ever. */
CULI_COLD uint64_t culi_member_kinds(const struct culi_buffer *image) {
    const uint64_t end = culi_fatbin_end(image);
    uint64_t kinds = 0;
    uint64_t member = culi_fatbin_start(image);
    while (member < end) {
        const uint64_t kind = culi_number_at(image, member, 2);
        const uint64_t header_size = culi_number_at(image, member + 4, 4);
        const uint64_t code_size = culi_number_at(image, member + 8, 8);
        const uint64_t member_end = culi_furthest(0, member + header_size, code_size);
        if (!header_size || member_end > end)
            return 0;
        if (kind <= CULI_CUBIN_MEMBER && culi_ends_in_zeros(image, member_end))
            return 0;
        kinds |= kind;
        member = member_end;
    }
    return kinds;
}

/* ---- The check ---- */

/* Here and below, `noun` is what a message calls the image. */
CULI_COLD cudaError_t culi_refuse_unlinked(struct culi_site site, cudaError_t status, const char *noun) {
    return culi_fail(site, status,
                     "%s is not linked: it was built with -rdc or -dlto, or uses what it does not define"
                     "\n  fix: build it without those flags, or link it first with nvcc -dlink -fatbin",
                     noun);
}

/* Returns what is wrong with a cubin or a fatbin, in a word; or NULL. */
CULI_COLD const char *culi_damage_of(const struct culi_buffer *image) {
    const int is_cubin = culi_magic_of(image) == CULI_CUBIN_MAGIC;
    const uint64_t end = is_cubin ? culi_cubin_end(image) : culi_fatbin_end(image);
    if (end > image->length)
        return "truncated";
    const int is_damaged = is_cubin ? culi_ends_in_zeros(image, end) : !culi_member_kinds(image);
    return is_damaged ? "damaged" : NULL;
}

CULI_COLD cudaError_t culi_check_image(struct culi_site site, const struct culi_buffer *image,
                                       const char *noun) {
    const cudaError_t invalid = cudaErrorInvalidKernelImage;
    const uint64_t magic = culi_magic_of(image);
    if (!image->length)
        return culi_fail(site, invalid, "%s is empty", noun);
    if (magic == CULI_LTO_MAGIC)
        return culi_refuse_unlinked(site, invalid, noun);
    if (magic != CULI_CUBIN_MAGIC && magic != CULI_FATBIN_MAGIC)
        return culi_check_encoding(site, image->bytes, noun);
    if (magic == CULI_CUBIN_MAGIC && culi_is_for_host(image))
        return culi_fail(site, invalid, "%s holds code for the host\n  fix: build it with nvcc -fatbin",
                         noun);
    const char *damage = culi_damage_of(image);
    if (damage)
        return culi_fail(site, invalid, "%s is a %s %s, of %zu bytes\n  fix: download or build it again",
                         noun, damage, magic == CULI_CUBIN_MAGIC ? "cubin" : "fatbin", image->length);
    return cudaSuccess;
}
