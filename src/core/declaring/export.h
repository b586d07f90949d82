/* Publishing a kernel or a variable from its .cu file.
 *
 * An export holds the kernel's address, this file's view of its signature, and culi_execute as this binary
 * has it. Through that function, a launch from any binary reaches the copy of cudart that knows the kernel by
 * that address. */
#pragma once
#include "core/declaring/image_signature.h"
#include "core/declaring/pack_cxx.h"

/* launching/ defines these two entries. They are declared here, since a file may lack that folder. */
#define culi_execute CULI_ENTRY_NAME(execute)
#define culi_execute_chevrons CULI_ENTRY_NAME(execute_chevrons)

#ifdef __CUDACC__

CULI_DECLARED cudaError_t culi_execute(const culi_command *);
CULI_DECLARED cudaError_t culi_execute_chevrons(const culi_command *);

namespace {
namespace culi CULI_LOCAL {

/* These stand for a body and for an argument in code that never runs. */
[[noreturn]] inline void culi_never() { abort(); }
template <class P> P &culi_unreached() { culi_never(); }

/* This is type_code under a name with our prefix, as a macro needs. */
template <class T> struct culi_type_code : type_code<T> {};

} // namespace culi CULI_LOCAL
} // namespace

/* Initialising a pointer of the declared type picks the overload, and checks the signature. Only chevrons can
 * tell a kernel from a host function, so there is a pair of them, which never runs. */
#define CULI_EXPORT(name, ...) CULI_EXPORT_(name, __VA_ARGS__)
#define CULI_EXPORT_(name, ...)                                                                \
    extern "C++" template <class... culi_parameters>                                           \
    static void culi_chevrons_of_##name(void (*)(culi_parameters...)) {                        \
        __VA_ARGS__<<<1, 1>>>(::culi::culi_unreached<culi_parameters>()...);                   \
    }                                                                                          \
    CULI_LEAVE_SIGNATURE(name, ::culi::culi_type_code, culi_type_of_##name)                    \
    extern "C" CULI_PROTECTED CULI_GETTER(name);                                               \
    extern "C" CULI_GETTER(name) {                                                             \
        constexpr culi_type_of_##name *culi_address = __VA_ARGS__;                             \
        static const culi_export culi_own = {                                                  \
            reinterpret_cast<const void *>(culi_address), nullptr, 0,                          \
            ::culi::culi_typed<culi_type_of_##name>::culi_declared_signature(), culi_execute}; \
        CULI_HIDE(culi_address);                                                               \
        if (false)                                                                             \
            culi_chevrons_of_##name(culi_address);                                             \
        return &culi_own;                                                                      \
    }                                                                                          \
    static_assert(true, "takes the semicolon")

#define CULI_EXPORT_SYMBOL(name)                                                    \
    extern "C" CULI_PROTECTED const void *CULI_SYMBOL(name)(void) {                 \
        CULI_HIDE_VARIABLE(&name);                                                  \
        return const_cast<const void *>(static_cast<const volatile void *>(&name)); \
    }                                                                               \
    static_assert(true, "takes the semicolon")

#endif
