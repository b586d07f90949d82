/* Pins what passes between source files. If this has to change, so does the layout's number in
 * core/records.h. */
#include "check.h"

#include <cuda_launch_batch.h>
#if CUDART_VERSION >= 12080
#include <cuda_launch_module.h>
#endif

#define SIZE(type, bytes) CHECK_EQUAL(sizeof(type), bytes)
#define AT(type, field, offset) CHECK_EQUAL(offsetof(type, field), offset)

TEST(cmake_and_the_header_have_one_version) { CHECK_EQUAL(CUDA_LAUNCH_VERSION, PROJECT_VERSION); }

TEST(public_records) {
    SIZE(cuda_launch_config, 104);
    AT(cuda_launch_config, block, 12);
    AT(cuda_launch_config, shared, 24);
    AT(cuda_launch_config, stream, 32);
    AT(cuda_launch_config, cluster, 40);
    AT(cuda_launch_config, cooperative, 52);
    AT(cuda_launch_config, overlap_previous, 56);
    AT(cuda_launch_config, priority, 60);
    AT(cuda_launch_config, attributes, 64);
    AT(cuda_launch_config, attribute_count, 72);
    AT(cuda_launch_config, impl_form, 76);
    AT(cuda_launch_config, impl_numbers, 80);
    CHECK_EQUAL(CUDA_LAUNCH_CONFIG(CUDA_GRID_FOR(1), CUDA_BLOCK_AUTO).impl_form, 24);
    SIZE(cuda_launch_batch_counters, 32);
}

TEST(private_records) {
    CHECK_EQUAL(CULI_LAYOUT, 2);
    SIZE(struct culi_site, 24);
    SIZE(struct culi_parameter, 16);
    AT(struct culi_parameter, number, 12);
    SIZE(struct culi_signature, 16);
    SIZE(struct culi_ref, 24);
    SIZE(struct culi_declaration, 48);
    SIZE(struct culi_export, 56);
    AT(struct culi_export, signature, 24);
    AT(struct culi_export, execute, 48);
    SIZE(struct culi_kernel, 40);
    AT(struct culi_kernel, signature, 16);
    SIZE(struct culi_command, 112);
    AT(struct culi_command, values, 32);
    AT(struct culi_command, default_stream, 80);
    AT(struct culi_command, thread, 88);
    SIZE(struct culi_thread, 17376);
    AT(struct culi_thread, message, 13280);
    AT(struct culi_stamp, layout, 1136);
    SIZE(struct culi_kept, 208);
    SIZE(cuda_launch_batch, 22480);
#if CUDART_VERSION >= 12080
    SIZE(struct culi_entry, 72);
    SIZE(struct culi_slot, 1096);
    SIZE(cuda_launch_module, 3232);
#endif
}
