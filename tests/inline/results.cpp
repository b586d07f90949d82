#include "results.c" // NOLINT(bugprone-suspicious-include): the same tests, as C++

#include <algorithm>

TEST(the_standard_min_and_max_keep_their_meaning) {
    using namespace std;
    const short count = 3;
    CHECK_EQUAL(sizeof max<char>('a', true), sizeof(char));
    CHECK_EQUAL(sizeof min(count, count), sizeof count);
}
