/* A libFuzzer target: no text may crash the stages, and what they convert must stay converted. */
#include "in_memory.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (memmem(data, size, "\"/", 2) || memmem(data, size, "</", 2))
        return -1; /* an absolute include would be read from the disk */
    struct ported once = port_text(pool_copy(size ? (const char *)data : "", size), size % 2);
    if (once.launches.done && !once.launches.left) {
        struct ported twice = port_text(once.text, false);
        if (twice.launches.done)
            abort();
    }
    pool_release();
    return 0;
}
