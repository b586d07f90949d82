/* Runs cuda-launch-port on a text, without writing to a disk. */
#ifndef IN_MEMORY_H
#define IN_MEMORY_H

#include <project.h>

/* All of it lasts until pool_release. */
struct ported {
    const char *text; /* NULL after an error */
    struct tally launches;
    const struct file *file;
};

struct ported port_text(const char *text, bool with_header);

#endif
