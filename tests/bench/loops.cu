/* Inline loops, the decoder and the solver, beside plain launches and the best hand-written graph for the
 * same work. They use cuBLAS, and so a stream of their own. */
#include "../../examples/poisson/kernels.cu" // NOLINT(bugprone-suspicious-include): the example's solver is the work
#include "compare.hpp"
#include "model.h"

#include <cublas_v2.h>
#include <cuda_launch_inline.h>

namespace {

constexpr int n = 1024, kernels = 100, steps = 50;

cudaStream_t stream;
cublasHandle_t blas;
float *memory;

void require(cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS)
        abort();
}

__global__ void saxpy(int count, float a, const float *x, float *y) {
    const int i = element();
    if (i < count)
        y[i] += a * x[i];
}

__global__ void decide(cudaGraphConditionalHandle handle, const scalars *s) {
    cudaGraphSetConditional(handle, s->go_on && s->turns < 5000);
}

float *row(int i) { return memory + size_t(i) * n; }

cudaGraph_t capture(const function &work) {
    cudaGraph_t graph;
    CUDA_REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    work();
    CUDA_REQUIRE(cudaStreamEndCapture(stream, &graph));
    return graph;
}

cudaGraphExec_t instantiate(cudaGraph_t graph) {
    cudaGraphExec_t exec;
    CUDA_REQUIRE(cudaGraphInstantiate(&exec, graph));
    return exec;
}

void begin() { CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream)); }
void submit() { CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream)); }

/* By hand, a step that is captured again. */
void update_and_launch(cudaGraphExec_t exec, const function &work) {
    cudaGraphExecUpdateResultInfo result;
    cudaGraph_t graph = capture(work);
    CUDA_REQUIRE(cudaGraphExecUpdate(exec, graph, &result));
    CUDA_REQUIRE(cudaGraphLaunch(exec, stream));
    CUDA_REQUIRE(cudaGraphDestroy(graph));
}

/* The peer is a step of CUDA_LAUNCH with the same kernel. */
void inline_loops() {
    const auto loops = [] {
        const float a = 0, *x = row(0);
        float *y = row(1);
        for (int loop = 0; loop < kernels; loop++)
            CUDA_FOR_ALL((i), (n, stream), (a, x, y), { y[i] += a * x[i]; });
    };
    const auto launches = [] {
        for (int i = 0; i < kernels; i++)
            CUDA_LAUNCH(saxpy, (4, 256, 0, stream), n, 0, row(0), row(1));
    };
    report("100 inline loops", repeated(loops, steps), repeated(as_a_step(stream, loops), steps),
           {repeated(as_a_step(stream, launches), steps)}, [] { return steps * kernels; });
}

/* The first row's peer captures and updates each token by hand. The others' is a frozen graph of the middle
 * position, whose tokens are wrong, and than which nothing can be faster. */
void decoder() {
    static const model decoder = model_create(stream);
    const auto text = [](const std::function<void(int)> &token, bool waits) -> function {
        return [=] {
            model_restart(&decoder, 1);
            for (int position = 0; position < steps; position++) {
                token(position);
                if (waits)
                    CUDA_REQUIRE(cudaStreamSynchronize(stream));
            }
        };
    };
    const auto plain = [](int position) { forward(&decoder, position); };
    const auto unchanged = [](int position) {
        begin();
        forward(&decoder, position);
        submit();
    };
    const auto with_blocks = [](int position) {
        begin();
        model_embed(&decoder, position);
        for (int layer = 0; layer < LAYERS; layer++) {
            CUDA_BATCH_CAPTURE_ONCE (batch, stream, layer) {
                model_project(&decoder, layer);
            }
            model_attend(&decoder, layer, position);
            CUDA_BATCH_CAPTURE_ONCE (batch, stream, layer) {
                model_feed_forward(&decoder, layer);
            }
        }
        model_pick(&decoder, position);
        submit();
    };
    text(plain, false)(); /* cuBLAS loads its kernels */
    const auto frozen = [exec = instantiate(capture([=] { plain(steps / 2); }))](int) {
        CUDA_REQUIRE(cudaGraphLaunch(exec, stream));
    };
    const auto compare = [=](const char *name, const std::function<void(int)> &token, bool waits) {
        report(name, text(plain, waits), text(token, waits), {text(frozen, waits)}, [] { return steps; });
    };
    const auto by_hand = [=, exec = instantiate(capture([=] { plain(0); }))](int position) {
        update_and_launch(exec, [=] { plain(position); });
    };
    report("a token, in flight", text(plain, false), text(unchanged, false), {text(by_hand, false)},
           [] { return steps; });
    compare("a token, in flight, with blocks", with_blocks, false);
    compare("a token, waiting", unchanged, true);
    report("a token, waiting, lines round the loop", text(plain, true), as_a_step(stream, text(plain, true)),
           {text(frozen, true)}, [] { return steps; });
    compare("a token, waiting, with blocks", with_blocks, true);
    model_destroy(&decoder);
}

void solver() {
    constexpr int side = 256, size = side * side;
    double *const x = reinterpret_cast<double *>(row(1024)), *const r = x + size, *const p = r + size,
                  *const q = p + size, *const b = q + size;
    scalars *const s = reinterpret_cast<scalars *>(row(0));
    std::vector<double> right_side(size);
    for (size_t i = 0; i < size; i++)
        right_side[i] = sin(double(i));
    CUDA_REQUIRE(cudaMemcpy(b, right_side.data(), size * sizeof *b, cudaMemcpyHostToDevice));
    const auto restart = [=] {
        CUDA_REQUIRE(cudaMemsetAsync(s, 0, sizeof *s, stream));
        CUDA_REQUIRE(cudaMemsetAsync(x, 0, size * sizeof *x, stream));
        require(cublasDcopy(blas, size, b, 1, r, 1));
        require(cublasDcopy(blas, size, b, 1, p, 1));
        require(cublasDdot(blas, size, r, 1, r, 1, &s->rr));
    };
    const auto turn = [=] {
        laplace<<<side, 256, 0, stream>>>(side, p, q);
        require(cublasDdot(blas, size, p, 1, q, 1, &s->pq));
        advance<<<side, 256, 0, stream>>>(size, s, p, q, x, r);
        require(cublasDdot(blas, size, r, 1, r, 1, &s->next_rr));
        redirect<<<side, 256, 0, stream>>>(size, s, r, p);
        end_turn<<<1, 1, 0, stream>>>(s, 1e-16);
    };
    const auto read = [=] {
        scalars now;
        CUDA_REQUIRE(cudaMemcpyAsync(&now, s, sizeof now, cudaMemcpyDeviceToHost, stream));
        CUDA_REQUIRE(cudaStreamSynchronize(stream));
        return now;
    };
    const auto plain = [=] {
        restart();
        do
            turn();
        while (read().go_on);
    };
    const auto batched = [=] {
        restart();
        CUDA_REQUIRE(cuda_launch_batch_begin_while(batch, stream, &s->go_on, 5000));
        turn();
        submit();
    };
    plain();
    cudaGraph_t graph, body;
    cudaGraphNode_t node;
    cudaGraphNodeParams loop = {};
    loop.type = cudaGraphNodeTypeConditional;
    loop.conditional.type = cudaGraphCondTypeWhile;
    loop.conditional.size = 1;
    CUDA_REQUIRE(cudaGraphCreate(&graph, 0));
    CUDA_REQUIRE(
        cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph, 1, cudaGraphCondAssignDefault));
#if CUDART_VERSION >= 13000
    CUDA_REQUIRE(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop));
#else
    CUDA_REQUIRE(cudaGraphAddNode(&node, graph, nullptr, 0, &loop));
#endif
    CUDA_REQUIRE(cudaStreamBeginCaptureToGraph(stream, loop.conditional.phGraph_out[0], nullptr, nullptr, 0,
                                               cudaStreamCaptureModeThreadLocal));
    turn();
    decide<<<1, 1, 0, stream>>>(loop.conditional.handle, s);
    CUDA_REQUIRE(cudaStreamEndCapture(stream, &body));
    const auto by_hand = [=, exec = instantiate(graph)] {
        restart();
        CUDA_REQUIRE(cudaGraphLaunch(exec, stream));
    };
    report("conjugate gradients, a turn", plain, batched, {by_hand}, [=] { return read().turns; });
}

double megabytes_resident() {
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file)
        return 0;
    const char *second = fgets(line, sizeof line, file) ? strchr(line, ' ') : nullptr;
    fclose(file);
    return second ? strtod(second, nullptr) * 4096 / 1e6 : 0;
}

void footprint(const char *name, int warm_up, int submits, const function &step) {
    size_t before, after, all;
    CUDA_REQUIRE(cuda_launch_batch_create(&batch));
    repeated(step, warm_up)();
    CUDA_REQUIRE(cudaMemGetInfo(&before, &all));
    const double host = megabytes_resident();
    repeated(step, submits)();
    CUDA_REQUIRE(cudaDeviceSynchronize());
    CUDA_REQUIRE(cudaMemGetInfo(&after, &all));
    printf("%s: %.1f MB more on the host, %.1f MB on the device\n", name, megabytes_resident() - host,
           (double(before) - double(after)) / 1e6);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}

} // namespace

int main() { // NOLINT(bugprone-exception-escape): running out of memory may end a benchmark
    print_hardware();
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    CUDA_REQUIRE(cudaMalloc(&memory, 128 << 20));
    CUDA_REQUIRE(cudaMemset(memory, 0x2C, 128 << 20));
    require(cublasCreate(&blas));
    require(cublasSetStream(blas, stream));
    print_heading();
    inline_loops();
    decoder();
    require(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
    const function dot = [] {
        saxpy<<<4, 256, 0, stream>>>(n, 0, row(0), row(1));
        require(cublasSdot(blas, 65536, row(1024), 1, row(1024), 1, row(2)));
    };
    report("a cublasSdot with no workspace", repeated(dot, 500), as_a_step(stream, repeated(dot, 500)), {},
           [] { return 500; });
    require(cublasSetWorkspace(blas, row(24 << 10), 32 << 20));
    solver();
    footprint("100,000 steps with a block", 10000, 100000, as_a_step(stream, [] {
                  CUDA_LAUNCH(saxpy, (4, 256, 0, stream), n - int(tick % 2), 0, row(0), row(1));
                  CUDA_BATCH_CAPTURE_ONCE (batch, stream, tick % 2) {
                      saxpy<<<4, 256, 0, stream>>>(n, 0, row(0), row(1));
                  }
                  saxpy<<<4, 256, 0, stream>>>(n, 0, row(0), row(1));
              }));
    footprint("a step of 1,000,000 launches", 0, 1, as_a_step(stream, [] {
                  for (int i = 0; i < 1000000; i++)
                      CUDA_LAUNCH(saxpy, (4, 256, 0, stream), n, 0, row(0), row(1));
              }));
}
