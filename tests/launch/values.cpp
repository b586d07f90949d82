#include "values.h"

constexpr takes_int constant = CUDA_KERNEL_REF(takes_int, wrapped); /* so tables need no constructor */

TEST(values_in_cxx) {
    use_values();
    CUDA_LAUNCH((constant), (1, 1), 3);
    check_received(13, 3);
}

TEST(a_value_made_in_cxx_is_launched_from_c) {
    echo_prepare();
    launch_from_c(CUDA_KERNEL_REF(takes_records, records));
    size_t at = 0;
    CHECK_ARGUMENT(echo_read(), at, char, 'a');
    at += offsetof(padded, weight);
    CHECK_ARGUMENT(echo_read(), at, double, 2.5);
    at = 1 + sizeof(padded);
    CHECK_ARGUMENT(echo_read(), at, int, 4);
    at = 1 + sizeof(padded) + sizeof(wide);
    CHECK_ARGUMENT(echo_read(), at, long long, 7);
    CHECK_ARGUMENT(echo_read(), at, float, 8);
}

void launch_from_cxx(takes_int kernel) { CUDA_LAUNCH((kernel), (1, 1), 5); }
