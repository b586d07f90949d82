/* Keeps the program's floating-point settings from NVRTC and from the driver's compiler.
 *
 * Both run on the caller's thread. They overflow and divide by zero as they work, which ends a program that
 * traps those exceptions, as Fortran programs often do. So they run in the default floating-point
 * environment. The program then gets its own back, with its traps, its rounding mode, and the flags that it
 * had raised.
 *
 * The functions for that are in libm, which the program need not link. */
#pragma once
#include "module/system.h"

/* This is FE_DFL_ENV. */
#define CULI_DEFAULT_FLOAT_ENVIRONMENT ((const void *)-1)

struct culi_float_environment {
    int (*set)(const void *environment); /* fesetenv, or NULL if nothing was saved */
    uint64_t saved[8];                   /* an fenv_t */
};

CULI_COLD void culi_suspend_float_traps(struct culi_float_environment *environment) {
    int (*get)(void *) = NULL;
    environment->set = NULL;
    if (culi_from_library((void *)&get, "libm.so.6", "fegetenv") && get(environment->saved) == 0 &&
        culi_from_library((void *)&environment->set, "libm.so.6", "fesetenv"))
        (void)environment->set(CULI_DEFAULT_FLOAT_ENVIRONMENT); /* NOLINT(performance-no-int-to-ptr) */
}

CULI_COLD void culi_restore_float_traps(const struct culi_float_environment *environment) {
    if (environment->set)
        (void)environment->set(environment->saved);
}
