#include "values.h"

TEST(values_in_c) { use_values(); }

TEST(a_value_made_in_c_is_launched_from_cxx) {
    echo_prepare();
    launch_from_cxx(choices[1].kernel);
    check_received(13, 5);
}

void launch_from_c(takes_records kernel) {
    CUDA_LAUNCH((kernel), (1, 1), 'a', (struct padded){'b', 2.5, 3}, (struct wide){{4, 5, 6}},
                (union either){.large = 7}, (float4){8, 9, 10, 11});
}
