/* A struct of the same size and another layout is refused, and one that only looks different is launched. */
#include "check.h"
#include "structs.h"

#ifndef CULI_HALVES_TAKE_NO_NUMBER /* an older Clang makes no layouts in C */

TEST(a_member_of_another_type_is_refused) {
    const struct step step = {0.1, NULL};
    CHECK_EQUAL(CUDA_LAUNCH_TRY(advance, (1, 1), 1, step), cudaErrorInvalidValue);
    CHECK_HAS(
        cuda_launch_last_message(),
        "cause: parameter step is laid out differently near byte 0 in this file and where the kernel is "
        "exported\n  fix: build both files from the same headers");
}

TEST(so_are_a_pointer_and_an_integer_that_have_changed_places) {
    const struct swapped counted = {NULL, 1};
    CHECK_EQUAL(CUDA_LAUNCH_TRY(count, (1, 1), counted), cudaErrorInvalidValue);
    CHECK_HAS(cuda_launch_last_message(), "parameter counted is laid out differently");
}

#endif

TEST(a_value_from_a_file_with_another_real_is_refused) {
    CHECK(CUDA_LAUNCH_TRY((chosen_scaler()), (1, 1), 2.0, NULL) != cudaSuccess);
    CHECK_HAS(cuda_launch_last_message(), "its type has other parameters in this file");
}

TEST(constructors_and_default_values_refuse_nothing) {
    float *out = NULL;
    CUDA_REQUIRE(cudaMallocHost((void **)&out, sizeof *out));
    CHECK_EQUAL(CUDA_LAUNCH_TRY(use_class, (1, 1), (struct with_class){3, {1, 1, 1}, out}), cudaSuccess);
    CHECK_EQUAL(CUDA_LAUNCH_TRY(use_defaults, (1, 1), (struct with_defaults){{1, 1, 1}, 4, out}),
                cudaSuccess);
    CUDA_REQUIRE(cudaDeviceSynchronize());
    CHECK(!check_on_gpu || *out == 7);
    CUDA_REQUIRE(cudaFreeHost(out));
}

TEST(nor_do_samples_that_end_at_different_members) {
    static const struct cut_off value;
    CHECK_EQUAL(CUDA_LAUNCH_TRY(use_cut_off, (1, 1), value), cudaSuccess);
}
