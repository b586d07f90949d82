/* Checks an image. The runtime takes one without its size, and reads as far as the image's own headers say,
 * so a short one has to be caught here. A kind that is not known here is the driver's to judge. */
#pragma once
#include "module/module.h"

#define CULI_ELF 0x464C457F
#define CULI_FATBIN 0xBA55ED50
enum { CULI_CUBIN_ENTRY = 2, CULI_LTO_ENTRY = 8 }; /* PTX is 1 */

/* The little-endian number at `at`, or 0 if the image ends before it does. */
CULI_COLD uint64_t culi_field(const struct culi_buffer *image, uint64_t at, size_t width) {
    uint64_t value = 0;
    if (at <= image->length && width <= image->length - at)
        memcpy(&value, image->bytes + at, width);
    return value;
}

/* The greater of `end` and `start + size`, which does not wrap. */
CULI_COLD uint64_t culi_reach(uint64_t end, uint64_t start, uint64_t size) {
    return size > UINT64_MAX - start ? UINT64_MAX : start + size > end ? start + size : end;
}

/* Where an ELF64 file's header, its two tables and its sections end. */
CULI_COLD uint64_t culi_elf_end(const struct culi_buffer *image) {
    const uint64_t table = culi_field(image, 40, 8), count = culi_field(image, 60, 2);
    uint64_t end = culi_reach(64, table, count * 64);
    end = culi_reach(end, culi_field(image, 32, 8), culi_field(image, 56, 2) * 56);
    for (uint64_t at = table; end <= image->length && at < table + count * 64; at += 64) {
        const uint64_t type = culi_field(image, at + 4, 4);
        if (type >= 1 && type <= 4) /* code, data, symbols, strings, relocations: others may hold no bytes */
            end = culi_reach(end, culi_field(image, at + 24, 8), culi_field(image, at + 32, 8));
    }
    return end;
}

/* No cubin, PTX or compressed stream ends in so many zeros, but a download that was cut short may. */
CULI_COLD int culi_ends_in_zeros(const struct culi_buffer *image, uint64_t end) {
    static const char zeros[32] = "";
    return end < sizeof zeros || memcmp(image->bytes + end - sizeof zeros, zeros, sizeof zeros) == 0;
}

/* The kinds of a fatbin's entries; or 0 unless they lead to its end. At one with no length, the runtime would
 * loop for ever. */
CULI_COLD uint64_t culi_entry_kinds(const struct culi_buffer *image) {
    const uint64_t first = culi_field(image, 6, 2), end = first + culi_field(image, 8, 8);
    uint64_t kinds = 0;
    for (uint64_t at = first, next; at < end; at = next) {
        const uint64_t kind = culi_field(image, at, 2), start = at + culi_field(image, at + 4, 4);
        next = culi_reach(0, start, culi_field(image, at + 8, 8));
        if (start == at || next > end || (kind <= CULI_CUBIN_ENTRY && culi_ends_in_zeros(image, next)))
            return 0;
        kinds |= kind;
    }
    return kinds;
}

#define CULI_UNLINKED                                                                    \
    "%s is not linked: it was built with -rdc or -dlto, or uses what it does not define" \
    "\n  fix: build it without those flags, or link it first with nvcc -dlink -fatbin"

CULI_COLD const char *culi_skip_mark(const char *text) {
    return strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? text + 3 : text;
}

CULI_COLD cudaError_t culi_check_encoding(struct culi_site site, const char *text, const char *noun) {
    if (strncmp(text, "\xFF\xFE", 2) != 0 && strncmp(text, "\xFE\xFF", 2) != 0)
        return cudaSuccess;
    return culi_fail(site, cudaErrorInvalidSource, "%s is UTF-16 text\n  fix: save it as UTF-8", noun);
}

CULI_COLD cudaError_t culi_check_image(struct culi_site site, const struct culi_buffer *image,
                                       const char *noun) {
    const cudaError_t bad = cudaErrorInvalidKernelImage;
    const uint64_t magic = culi_field(image, 0, 4);
    const int elf = magic == CULI_ELF;
    if (!image->length)
        return culi_fail(site, bad, "%s is empty", noun);
    if (magic == 0x7F4E43ED) /* LTO-IR */
        return culi_fail(site, bad, CULI_UNLINKED, noun);
    if (!elf && magic != CULI_FATBIN)
        return culi_check_encoding(site, image->bytes, noun);
    if (elf && image->length >= 64 && culi_field(image, 18, 2) != 190) /* EM_CUDA */
        return culi_fail(site, bad, "%s holds code for the host\n  fix: build it with nvcc -fatbin", noun);
    const uint64_t end =
        elf ? culi_elf_end(image) : culi_reach(16, culi_field(image, 6, 2), culi_field(image, 8, 8));
    if (end > image->length || (elf ? culi_ends_in_zeros(image, end) : !culi_entry_kinds(image)))
        return culi_fail(site, bad, "%s is a %s %s, of %zu bytes\n  fix: download or build it again", noun,
                         end > image->length ? "truncated" : "damaged", elf ? "cubin" : "fatbin",
                         image->length);
    return cudaSuccess;
}
