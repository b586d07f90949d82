#define PERL_NO_GET_CONTEXT
#include "EXTERN.h"
#include "perl.h"
#include "XSUB.h"

#define CUDA_LAUNCH_ON_ERROR(status, message) croak("%s\n", message)
#include "kernels.h"

static void free_on_device(pTHX_ void *memory) {
    PERL_UNUSED_CONTEXT;
    (void)cudaFree(memory);
}

MODULE = Scale    PACKAGE = Scale

PROTOTYPES: DISABLE

void
scale(double factor, IV threads, ...)
  PPCODE:
    const size_t count = items - 2, bytes = count * sizeof(double);
    double *host, *device;
    ENTER; /* croak jumps out, so Perl's scope frees the memory */
    Newx(host, count, double);
    SAVEFREEPV(host);
    for (size_t i = 0; i < count; i++)
        host[i] = SvNV(ST(2 + i));

    CUDA_REQUIRE(cudaMalloc((void **)&device, bytes));
    SAVEDESTRUCTOR_X(free_on_device, device);
    CUDA_REQUIRE(cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice));
    CUDA_LAUNCH(scale, (CUDA_GRID_FOR(count), threads), device, count, factor);
    CUDA_REQUIRE(cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost));

    for (size_t i = 0; i < count; i++)
        mPUSHn(host[i]);
    LEAVE;
