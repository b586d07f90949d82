/* A second file with the same inline functions, whose loops still count once. */
#define NAME(name) name##_again
#define ONLY_INLINE_FUNCTIONS
#include "unreached.c" // NOLINT(bugprone-suspicious-include)
