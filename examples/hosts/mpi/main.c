/* Sums the squares below a million, a share on each rank. Usage: mpiexec -n RANKS sum [THREADS_PER_BLOCK] */
#include <mpi.h>

#define CUDA_LAUNCH_ON_ERROR(status, message) abort_job(message)
#include "kernels.h"

/* A rank that only exited could leave the others waiting for it. */
static void abort_job(const char *message) {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    fprintf(stderr, "rank %d: %s\n", rank, message);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

/* The ranks on one machine take its devices in turn, and share them if there are too few. */
static void choose_device(void) {
    MPI_Comm machine;
    int neighbour = 0, devices = 0;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &neighbour);
    MPI_Comm_free(&machine);
    CUDA_REQUIRE(cudaGetDeviceCount(&devices));
    CUDA_REQUIRE(cudaSetDevice(neighbour % devices));
}

int main(int argc, char **argv) {
    int rank = 0, ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    choose_device();

    const long threads = argc > 1 ? strtol(argv[1], NULL, 10) : 256;
    const unsigned long long n = 1000000, first = n * (unsigned)rank / (unsigned)ranks;
    const unsigned long long count = n * (unsigned)(rank + 1) / (unsigned)ranks - first;
    unsigned long long *on_device = NULL, sum = 0;
    CUDA_REQUIRE(cudaMalloc((void **)&on_device, sizeof sum));
    CUDA_REQUIRE(cudaMemset(on_device, 0, sizeof sum));
    CUDA_LAUNCH(add_squares, (CUDA_GRID_FOR(count), threads), on_device, first, count);
    CUDA_REQUIRE(cudaMemcpy(&sum, on_device, sizeof sum, cudaMemcpyDeviceToHost));
    CUDA_REQUIRE(cudaFree(on_device));

    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_UNSIGNED_LONG_LONG, MPI_SUM, MPI_COMM_WORLD);
    const int right = sum == (n - 1) * n * (2 * n - 1) / 6;
    if (rank == 0)
        printf("%d ranks sum to %llu, which is %s\n", ranks, sum, right ? "right" : "WRONG");
    MPI_Finalize();
    return !right;
}
