/* Each -DWRONG_name turns one line into its wrong twin, which must not compile. */
#ifdef WRONG_toolkit_first
#include <cuda_runtime_api.h>
#endif
#include <cuda_launch_inline.h>
#ifdef WRONG_toolkit_last
#include <cuda_runtime_api.h>
#endif

CUDA_DEVICE_CODE(types, struct point { float x, y; }; static void bump(float *bins) { bins[1]++; });

void misuse(float *y, int n, struct point p);
void misuse(float *y, int n, struct point p) {
    float table[4] = {0}, *pointer = table;
    long double precise = 1;
    double enough = (double)precise;

#if defined(WRONG_array)
    CUDA_FOR_ALL((i), (n), (y, table), { y[i] = table[0]; });
#else
    CUDA_FOR_ALL((i), (n), (y, (float *, pointer)), { y[i] = pointer[0]; });
#endif

#if defined(WRONG_long_double)
    CUDA_FOR_ALL((i), (n), (y, precise), { y[i] = (float)precise; });
#elif defined(WRONG_pair_type)
    CUDA_FOR_ALL((i), (n), (y, (long, enough)), { y[i] = (float)enough; });
#elif defined(WRONG_pair_pointee)
    CUDA_FOR_ALL((i), (n), ((int *, y), enough), { y[i] = (float)enough; });
#elif defined(WRONG_reference)
    CUDA_FOR_ALL((i), (n), (y, (const double &, enough)), { y[i] = (float)enough; });
#elif defined(WRONG_reference_value)
    CUDA_FOR_ALL((i), (n), (y, (const float &, x, p.x)), { y[i] = x; });
#elif defined(WRONG_twice)
    CUDA_FOR_ALL((i), (n), (y, enough, y), { y[i] = (float)enough; });
#else
    CUDA_FOR_ALL((i), (n), (y, (double, enough)), { y[i] = (float)enough; });
#endif

#if defined(WRONG_bare_struct)
    CUDA_FOR_ALL((i), (n), (y, types, p), { y[i] = p.x; });
#else
    CUDA_FOR_ALL((i), (n), (y, types, (struct point, p)), { y[i] = p.x; });
#endif

#if defined(WRONG_value)
    CUDA_FOR_ALL((i), (n), ((int *, z, y)), { z[i] = 0; });
#elif defined(WRONG_operator)
    CUDA_FOR_ALL((i), (n), (CUDA_REDUCE(product, n)), { n *= 2; });
#elif defined(WRONG_reduced_struct)
    CUDA_FOR_ALL((i), (n), (CUDA_REDUCE(sum, p)), {});
#elif defined(WRONG_reduced_array)
    CUDA_FOR_ALL((i), (n), (CUDA_REDUCE(sum, table)), {});
#elif defined(WRONG_reduced_type)
    CUDA_FOR_ALL((i), (n), (CUDA_REDUCE(sum, (double, x, p.x))), {});
#elif defined(WRONG_sum_with_place)
    CUDA_FOR_ALL((i), (n), (CUDA_REDUCE_AT(sum, enough, n)), {});
#elif defined(WRONG_place)
    CUDA_FOR_ALL((i), (n), (CUDA_REDUCE_AT(max, n, enough)), {});
#elif defined(WRONG_reduced_const)
    const float *const fixed = y;
    CUDA_FOR_ALL((i), (n), (CUDA_REDUCE(sum, fixed)), {});
#elif defined(WRONG_reduced_by_threads)
    CUDA_DO_ALL((b, t), (1, 1), (CUDA_REDUCE(sum, n)), { n += 2; });
#else
    CUDA_FOR_ALL((i), (n), ((float *, z, y), CUDA_REDUCE(sum, (int, n))), { n += (int)z[i]; });
#endif

#if defined(WRONG_write)
    CUDA_FOR_ALL((i), (n), (y, enough), { enough += y[i]; });
#elif defined(WRONG_member_write)
    CUDA_FOR_ALL((i), (n), (types, (struct point, p)), { p.x = 1; });
#elif defined(WRONG_reduced_pointer_passed_on)
    CUDA_FOR_ALL((i), (n), (types, CUDA_REDUCE(sum, y)), { bump(y); });
#elif defined(WRONG_reduced_pointer_indexed)
    CUDA_FOR_ALL((i), (n), (CUDA_REDUCE(sum, y)), { y[i]++; });
#elif defined(WRONG_constant)
    CUDA_FOR_ALL((i), (n), (y, CUDA_CAPTURE_CONSTANT(n)), { y[i] = (float)n; });
#else
    CUDA_FOR_ALL((i), (n), (types, y, CUDA_REDUCE(sum, (float, x, p.x))), { bump(y), x++; });
#endif

#if defined(WRONG_each_index)
    CUDA_FOR_ALL((col, row), (n, n), (CUDA_REDUCE_EACH(sum, y, n)), {});
#elif defined(WRONG_each_of_two_indices)
    CUDA_FOR_ALL((col, row), (n, n), (CUDA_REDUCE_EACH(sum, y, row), CUDA_REDUCE_EACH(sum, pointer, col)),
                 {});
#elif defined(WRONG_each_number)
    CUDA_FOR_ALL((col, row), (n, n), (CUDA_REDUCE_EACH(sum, n, row)), {});
#elif defined(WRONG_array_max)
    CUDA_FOR_ALL((i), (n), (CUDA_REDUCE_ARRAY(max, y, 4)), {});
#elif defined(WRONG_array_narrow)
    short *narrow = NULL;
    CUDA_FOR_ALL((i), (n), (CUDA_REDUCE_ARRAY(sum, narrow, 4)), {});
#elif defined(WRONG_format)
    CUDA_FOR_ALL((i), (n), (), { printf("%d", i); });
#else
    CUDA_FOR_ALL((col, row), (n, n), (CUDA_REDUCE_EACH(max, y, row), CUDA_REDUCE_ARRAY(sum, pointer, 4)), {
        y[row] = 1, pointer[col % 4]++;
        printf("%ld", col);
    });
#endif

#if defined(WRONG_missing_extent)
    CUDA_FOR_ALL((col, row), (n), (y), { y[row + col] = 0; });
#elif defined(WRONG_extent_for_stream)
    CUDA_FOR_ALL((col), (n, n), (y), { y[col] = 0; });
#elif defined(WRONG_too_many)
    CUDA_FOR_ALL((col, row), (n, n), (, , , , , , , , , , , , , , , , , , , , , , , , , , , , , , , , y), {});
#else
    CUDA_FOR_ALL((col, row), (n, n), (y), { y[row + col] = 0; });
#endif

#if defined(WRONG_one_index)
    CUDA_DO_ALL((t), (1, n), (y), { y[t] = 0; });
#elif defined(WRONG_barrier)
    CUDA_DO_ALL((b, t), (1, n), (y), {
        y[t] = 0;
        __syncthreads();
    });
#elif defined(WRONG_shared) || defined(WRONG_toolkit_first) || defined(WRONG_toolkit_last)
    CUDA_DO_ALL((b, t), (1, n), (y), {
        __shared__ float s;
        y[t] = s = 0;
    });
#else
    CUDA_DO_ALL((b, t), (1, n), (y), { y[t] = 0; });
#endif
}
