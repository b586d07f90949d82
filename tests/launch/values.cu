#include "values.h"

TEST(values_in_a_cu_file) { use_values(); }
