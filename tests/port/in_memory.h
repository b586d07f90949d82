/* Runs the stages of cuda-launch-port on a text, without touching a disk or following an include. */
#ifndef IN_MEMORY_H
#define IN_MEMORY_H

#include <port.h>

/* All of it lasts until pool_release. */
struct ported {
    const char *text; /* NULL after an error */
    struct tally launches;
};

struct ported port_text(const char *text, bool with_header);

#endif
