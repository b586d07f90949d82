// A C++23 class that launches from its own members, on a thread per device. nvcc never sees it.
#include <atomic>
#include <concepts>
#include <functional>
#include <future>
#include <memory>
#include <numeric>
#include <span>
#include <stdexcept>
#include <string_view>
#include <utility>
#include <vector>

#define CUDA_LAUNCH_ON_ERROR(status, message) throw std::runtime_error(message)
#include "kernels.h"

template <class T> class grid {
  public:
    grid(size_t rows, size_t columns, std::function<void(int device)> on_done)
        : columns_(columns), cells_(rows * columns), on_done_(std::move(on_done)) {
        std::iota(cells_.begin(), cells_.end(), T{0});
    }

    T operator[](size_t row, size_t column) const { return cells_[row * columns_ + column]; }

    // Each cell becomes a * cell + b. A worker's exception comes out of its future.
    void transform(T a, T b, int threads) {
        int devices = 0;
        CUDA_REQUIRE(cudaGetDeviceCount(&devices));
        const auto start = [&](int device) {
            return cells_.data() + cells_.size() * static_cast<size_t>(device) / static_cast<size_t>(devices);
        };
        std::vector<std::future<void>> workers;
        workers.reserve(static_cast<size_t>(devices));
        for (int device = 0; device < devices; device++)
            workers.push_back(std::async(std::launch::async, &grid::transform_part, this, device,
                                         std::span(start(device), start(device + 1)), a, b, threads));
        for (auto &worker : workers)
            worker.get();
    }

  private:
    void transform_part(int device, std::span<T> part, T a, T b, int threads) const {
        T *values = nullptr;
        CUDA_REQUIRE(cudaSetDevice(device));
        CUDA_REQUIRE(cudaMalloc(reinterpret_cast<void **>(&values), part.size_bytes()));
        const std::unique_ptr<T, decltype(&cudaFree)> owner(values, cudaFree);
        CUDA_REQUIRE(cudaMemcpy(values, part.data(), part.size_bytes(), cudaMemcpyHostToDevice));
        const auto config = CUDA_LAUNCH_CONFIG(CUDA_GRID_FOR(part.size()), threads);
        if constexpr (std::same_as<T, float>)
            CUDA_LAUNCH(affine_f32, config, values, part.size(), a, b);
        else
            CUDA_LAUNCH(affine_i64, config, values, part.size(), a, b);
        CUDA_REQUIRE(cudaMemcpy(part.data(), values, part.size_bytes(), cudaMemcpyDeviceToHost));
        on_done_(device);
    }

    size_t columns_;
    std::vector<T> cells_;
    std::function<void(int)> on_done_;
};

template <class T> static bool works() {
    constexpr size_t rows = 301, columns = 203;
    std::atomic<int> devices = 0;
    grid<T> cells(rows, columns, [&](int) { devices++; });
    try {
        cells.transform(2, 1, 2048);
        return false;
    } catch (const std::runtime_error &error) {
        if (!std::string_view(error.what()).contains("block.x is 2048"))
            throw;
    }
    cells.transform(2, 1, 256);
    size_t right = 0;
    for (size_t row = 0; row < rows; row++)
        for (size_t column = 0; column < columns; column++)
            right += cells[row, column] == static_cast<T>(2 * (row * columns + column) + 1);
    printf("%zu of %zu cells are right, from %d device(s)\n", right, rows * columns, devices.load());
    return right == rows * columns;
}

int main() try {
    return works<float>() && works<int64_t>() ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception &error) {
    fprintf(stderr, "%s\n", error.what());
    return EXIT_FAILURE;
}
