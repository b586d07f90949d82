/* Each header of C++'s that a source can include, and a name from it. */
#include <array>
#include <bit>
#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <limits>
#include <numeric>
#include <optional>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

static_assert(std::is_same<std::uint8_t, unsigned char>::value && sizeof(std::byte) == 1);
static_assert(std::numeric_limits<float>::max() == FLT_MAX && std::numeric_limits<int>::max() == INT_MAX);
static_assert(std::popcount(7u) == 3 && std::gcd(4, 6) == 2 && std::same_as<int, int> && M_PI > 3);

/* 200, for 4. */
static int standard(int v) {
    const std::array<int, 2> both = {v, int(std::sqrt(float(v)))};
    const std::span<const int> all(both);
    const std::initializer_list<int> list = {1, 2};
    const auto [first, second] = std::make_tuple(*std::begin(all), std::optional<int>(all[1]));
    std::pair<int, int> pair(first, *second);
    assert(list.size() == 2);
    return std::multiplies<int>()(std::move(pair).first, std::abs(-25)) *
           int(std::complex<float>(0, pair.second).imag()) * int(sqrt(v)) / 2;
}
