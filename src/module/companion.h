/* All that cuda_launch_inline.h may use of this header. A test holds it to that.
 *
 *     culi_compile culi_unload culi_entry culi_find_entry culi_spelled_kind
 *     culi_text culi_extend culi_append CULI_STDINT_H CULI_MATH_H CULI_MATH_OVERLOADS */
#pragma once
#include "module/bind.h"
#include "module/compile.h"
