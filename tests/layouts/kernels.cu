#include "structs.h"

__global__ void advance(int, struct step step) { *step.out = step.dt; }
__global__ void count(swapped counted) { *counted.out = 1; }
__global__ void use_class(with_class value) { *value.out = value.scale.factor; }
__global__ void use_defaults(with_defaults value) { *value.out += value.factor; }
__global__ void use_cut_off(cut_off) {}
__global__ void scale(real factor, float *out) { *out *= factor; }
__global__ void use_view(with_view) {}

CUDA_KERNEL_EXPORT(scale);
CUDA_KERNEL_EXPORT(use_cut_off);
CUDA_KERNEL_EXPORT(use_view);
CUDA_KERNEL_EXPORT(advance);
CUDA_KERNEL_EXPORT(count);
CUDA_KERNEL_EXPORT(use_class);
CUDA_KERNEL_EXPORT(use_defaults);

scaler chosen_scaler() { return CUDA_KERNEL_REF(scaler, scale); }
