#include "check.h"

const int check_on_gpu = CHECK_ON_GPU;
