#include "results.c" // NOLINT(bugprone-suspicious-include): the same tests, as C++
