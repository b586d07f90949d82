/* Microsoft's C library is not free to install, so MinGW's headers declare it. These are their habits that do
 * not survive MSVC's dialect. */
#include <_mingw.h>

/* NOLINTBEGIN(bugprone-reserved-identifier) */
#undef __MINGW_ATTRIB_DEPRECATED
#undef __MINGW_ATTRIB_NORETURN
#undef __MINGW_NOTHROW
#define __MINGW_ATTRIB_DEPRECATED
#define __MINGW_ATTRIB_NORETURN
#define __MINGW_NOTHROW
/* NOLINTEND(bugprone-reserved-identifier) */

/* They also define __attribute__ away, which Microsoft's do not. */
#undef __attribute__
