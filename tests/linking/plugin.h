/* What a plug-in's launches reached: the handle that each used, and the identity that the device gave back.
 */
#include <cuda_launch.h>

enum { PLUGIN_NAMES = 3 };

struct plugin_report {
    const void *handles[PLUGIN_NAMES];
    int identities[PLUGIN_NAMES];
};

/* Returns NULL, or the message of a failure. */
typedef const char *plugin_function(struct plugin_report *report);

/* A plug-in also has `plugin_kernel`, of this type. */
CUDA_KERNEL_TYPE(identifier, int *out);
