#include "unreached.c" // NOLINT(bugprone-suspicious-include): the same loops, as C++
