/* CMakeLists.txt compiles this twice: once for the programs that have cudart, and once for the stand-in. */
#include "check.h"

const int check_on_gpu = CHECK_ON_GPU;
