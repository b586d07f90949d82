/* A project's header with the name of one of C's, which it also needs. */
#include <math.h>

static int times_pi(int n) { return (int)(n * M_PI); }
