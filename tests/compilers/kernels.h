/* Parameters whose layout a host compiler can get wrong, and nvcc's own account of it. */
#include <cuda_launch.h>
#include <stdbool.h>

enum colour { RED, GREEN };

struct mixed {
    char tag;
    float4 quad;
    short3 triple;
    double2 pair;
    __half half;
    int2 point;
};

struct wide {
    char tag;
    struct __align__(32) {
        int value;
    } inner;
};

/* clang-format off */
#define TYPE(type) sizeof(type), __alignof__(type)
#define LAYOUT {                                                                                             \
    TYPE(char2), TYPE(uchar4), TYPE(short2), TYPE(short3), TYPE(short4), TYPE(int2), TYPE(uint2), TYPE(int4), \
    TYPE(long2), TYPE(longlong2), TYPE(float2), TYPE(float3), TYPE(float4), TYPE(double2), TYPE(dim3),       \
    TYPE(__half), TYPE(__half2), TYPE(enum colour), TYPE(bool), TYPE(struct mixed), TYPE(struct wide),       \
    offsetof(struct mixed, quad), offsetof(struct mixed, pair), offsetof(struct mixed, point),               \
    offsetof(struct wide, inner), TYPE(cudaLaunchAttribute), offsetof(cudaLaunchAttribute, val),             \
    TYPE(cudaLaunchConfig_t), TYPE(cuda_launch_config), TYPE(struct cudaFuncAttributes)}
/* clang-format on */

/* What the kernel saw: how many of its fields held the expected values, and its geometry. */
struct seen {
    int right;
    dim3 grid, block;
};
enum { FIELDS = 14 };

CUDA_KERNEL(inspect, struct seen *seen, char c, struct mixed m, bool b, float4 v, enum colour e,
            struct wide w, float f, long long n);

#ifdef __cplusplus
extern "C" {
#endif
size_t layout_by_nvcc(size_t index);
void prepare_standin(void);
#ifdef __cplusplus
}
#endif
