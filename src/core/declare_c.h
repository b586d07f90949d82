/* Declaring a kernel, and packing its launch, in C. */
#pragma once
#include "core/config_c.h"
#include "core/declare.h"

#ifndef __cplusplus

/* The preprocessor cannot pick the name out of a parameter, so each becomes the one member of a struct, a
 * field. Initialising a pack's fields converts the arguments as a call would. */

CULI_FUNCTION struct culi_kernel culi_find(const struct culi_declaration *declaration) {
    const struct culi_kernel kernel = {declaration->find(), NULL, declaration->signature,
                                       declaration->labels};
    return kernel;
}

/* The declaration of a value's kernel. `end` is where this file's pack ends; or 0, if there is none. */
CULI_FUNCTION struct culi_declaration culi_chosen(struct culi_ref ref, size_t end) {
    struct culi_declaration chosen = {culi_zeroed_value, {0, NULL}, NULL, "a kernel value", ""};
    if (ref.find && end && ref.type()->offsets[ref.type()->signature.count] != end) {
        chosen.find = culi_foreign_value;
    } else if (ref.find) {
        chosen = *ref.type();
        chosen.find = ref.find;
    }
    chosen.name = ref.find ? ref.name : chosen.name;
    return chosen;
}

CULI_OUT_OF_LINE cudaError_t culi_unpack(const char *file, size_t line,
                                         const struct culi_declaration *declaration, void *pack) {
    const struct culi_site site = {file, line, declaration->name};
    void *values[64];
    for (size_t i = 0; i < declaration->signature.count; i++)
        values[i] = (char *)pack + declaration->offsets[i];
    const struct culi_command command = culi_make_command(site, culi_find(declaration), pack, values);
    return culi_launch(&command);
}

/* Ends a pack. It has a type of its own, so that an array cannot swallow the next argument. */
struct culi_end {
    char of_arguments;
};

#define CULI_DECLARE_SOME(name, ...)                                                             \
    CULI_DECLARE_COUNTED(name, CULI_EXPORT_OF(name), CULI_PARAMETERS(__VA_ARGS__), #__VA_ARGS__, \
                         __VA_ARGS__)                                                            \
    CULI_FUNCTION const struct culi_export *culi_export_of_##name(void) {                        \
        return culi_kernel_##name()->culi_declaration.find();                                    \
    }                                                                                            \
    struct culi_end

#define CULI_TYPE_SOME(type, ...)                                                             \
    CULI_DECLARE_COUNTED(type, NULL, CULI_PARAMETERS(__VA_ARGS__), #__VA_ARGS__, __VA_ARGS__) \
    CULI_FUNCTION const struct culi_declaration *culi_type_##type(void) {                     \
        return &culi_kernel_##type()->culi_declaration;                                       \
    }                                                                                         \
    typedef void (*culi_signature_of_##type)(__VA_ARGS__);                                    \
    typedef struct type {                                                                     \
        struct culi_ref culi_ref;                                                             \
        const union culi_kernel_##type *culi_types; /* never set */                           \
    } type

#define CULI_REF(type, name) \
    {{culi_export_of_##name, &#name[CULI_ZERO_IF_OF(type, name)], culi_type_##type}, NULL}
#define CULI_ZERO_IF_OF(type, name)                                                                        \
    (0 * CULI_RULE_SIZE(                                                                                   \
             CULI_EXTENSION _Generic(culi_kernel_##name()->name, culi_signature_of_##type: 1, default: 0), \
             name##_has_another_signature_than_##type))

#define CULI_DECLARE_COUNTED(name, find, length, ...) \
    CULI_DECLARE_C(name, find, CULI_NUMBER(length), length, __VA_ARGS__)

/* culi_kernel_NAME() points to the declaration. The union's other members only lend types to a launch. */
#define CULI_DECLARE_C(name, find, count, length, text, ...)                                         \
    CULI_FUNCTION const union culi_kernel_##name {                                                   \
        struct culi_declaration culi_declaration;                                                    \
        void (*name)(__VA_ARGS__);                                                                   \
        struct culi_pack_of_##name {                                                                 \
            cuda_launch_config config;                                                               \
            struct {                                                                                 \
                CULI_EACH(length, CULI_FIELD, __VA_ARGS__) struct culi_end end;                      \
            } fields;                                                                                \
        } *culi_pack;                                                                                \
        CULI_TAKES(name, count) { char config_and_arguments[count + 1]; }                            \
        culi_count;                                                                                  \
        char (*culi_these_arguments)(int,                                                            \
                                     culi_config_needs_parentheses CULI_EACH(length, CULI_PARAMETER, \
                                                                             __VA_ARGS__),           \
                                     CULI_TAKES(name, count), ...);                                  \
    } *culi_kernel_##name(void) {                                                                    \
        extern CULI_GETTER(name);                                                                    \
        typedef struct culi_pack_of_##name culi_pack;                                                \
        CULI_ASSERT(count <= 64, a_kernel_takes_at_most_64_parameters);                              \
        CULI_ASSERT(1 CULI_EACH(length, CULI_FIELD_FILLED, __VA_ARGS__),                             \
                    each_parameter_needs_a_name_and_none_may_be_an_array);                           \
        CULI_ASSERT(offsetof(culi_pack, fields.end) - offsetof(culi_pack, fields) <= CULI_MAX_BYTES, \
                    the_parameters_take_more_bytes_than_the_toolkit_allows);                         \
        static const struct culi_parameter culi_sizes[] = {                                          \
            CULI_EACH(length, CULI_FIELD_SIZE, __VA_ARGS__){0, 0}};                                  \
        static const size_t culi_offsets[] = {CULI_EACH(length, CULI_FIELD_OFFSET, __VA_ARGS__)      \
                                                  offsetof(culi_pack, fields.end)};                  \
        static const union culi_kernel_##name culi_own = {                                           \
            {find, {count, culi_sizes}, culi_offsets, #name, text}};                                 \
        return &culi_own;                                                                            \
    }

#define CULI_TAKES(name, count) struct culi_##name##_takes_##count##_arguments
#define CULI_PARAMETER(n, parameter) , parameter
#define CULI_FIELD(n, parameter) \
    struct {                     \
        parameter;               \
    } field##n;
#define CULI_FIELD_SIZE(n, parameter) {sizeof((culi_pack *)0)->fields.field##n, CULI_TYPE_CODE(parameter)},
#define CULI_FIELD_FILLED(n, parameter) &&sizeof((culi_pack *)0)->fields.field##n
#define CULI_FIELD_OFFSET(n, parameter) offsetof(culi_pack, fields.field##n),

/* A parameter's `type`. A function's type sees through typedefs, and drops the name and the qualifiers. */
#define CULI_TYPE_CODE(parameter)                                                                            \
    CULI_EXTENSION _Generic((void (*)(parameter))0,                                                          \
        CULI_INTEGER_CASES(short) CULI_INTEGER_CASES(int) CULI_INTEGER_CASES(long)                           \
            CULI_INTEGER_CASES(long long) CULI_CASES(float, CULI_FLOATING) CULI_CASES(double, CULI_FLOATING) \
                CULI_CASES(long double, CULI_FLOATING) CULI_CASES(__half, 0)                                 \
                    CULI_CASES(__nv_bfloat16, 0) void (*)(void *): CULI_POINTER,                             \
        void (*)(const void *): CULI_POINTER,                                                                \
        default: 0)
#define CULI_INTEGER_CASES(type) CULI_CASES(signed type, CULI_SIGNED) CULI_CASES(unsigned type, CULI_UNSIGNED)
/* clang-format off */
#define CULI_CASES(type, flags)                                                                   \
    void (*)(type): sizeof(type) + flags, void (*)(type *): sizeof(type) + flags + CULI_POINTER, \
    void (*)(const type *): sizeof(type) + flags + CULI_POINTER,
/* clang-format on */

/* The length of a list of parameters. A lone `void` is none, unlike `void *p` and `void (*f)(int)`. */
#define CULI_PARAMETERS(...) \
    CULI_FOUND(CULI_CAT(CULI_LONE_, CULI_FIRST(__VA_ARGS__)(())), (, 0), CULI_LENGTH(__VA_ARGS__))
#define CULI_LONE_void(...) CULI_PROBE __VA_ARGS__

/* For a declared name or a value in parentheses: a pointer that has the union's type, and the declaration. */
#define CULI_TYPES(kernel) CULI_IF_PAREN(kernel, CULI_TYPES_OF_VALUE, CULI_TYPES_OF_NAME)(kernel)
#define CULI_TYPES_OF_NAME(name) (culi_kernel_##name)()
#define CULI_TYPES_OF_VALUE(value) ((__typeof__(value.culi_types))0)
#define CULI_DECLARATION(kernel, types, end) \
    CULI_IF_PAREN(kernel, CULI_OF_VALUE, CULI_OF_NAME)(kernel, types, end)
#define CULI_OF_NAME(name, types, end) &types->culi_declaration
#define CULI_OF_VALUE(value, types, end) \
    (struct culi_declaration[]) { culi_chosen(value.culi_ref, end) }
#define CULI_END(types) offsetof(__typeof__(*types->culi_pack), fields.end)

#define CULI_KERNEL(name) culi_find(CULI_DECLARATION(name, CULI_TYPES(name), 0))

/* A launch is checked by a call that is never made, and evaluated by the pack's initialiser. Neither splits
 * the arguments at their commas, so compound literals pass. The call starts with a 0, so that an argument's
 * number is its place in CUDA_LAUNCH, and it takes any config for a list of items, which is reported once. */
#define CULI_TRIAL(list, end) (0, CULI_CONFIGURED(CULI_ANY_CONFIG, list), end)
#define CULI_ANY_CONFIG(...) \
    CULI_IF_ONE(CULI_CONFIG_OF_1, *(cuda_launch_config *)0 CULI_NOTHING, __VA_ARGS__)(__VA_ARGS__)
#define CULI_VALUES(list) CULI_CONFIGURED(CULI_CONFIG, list), (struct culi_end){0}

#if defined(__GNUC__) || defined(__clang__)

/* The pack is an array of one, and the size of the call's result is that 1. So after a mistake in the call,
 * compilers skip the initialiser. Wrong pointers are left to the initialiser, which names the parameter. */
#define CULI_PACK(list, name)                                                                               \
    __extension__({                                                                                         \
        CULI_PRAGMA(GCC diagnostic push)                                                                    \
        CULI_WARNING(ignored, "-Wshadow")                                                                   \
        CULI_WARNING(ignored, "-Wmissing-braces")                                                           \
        CULI_OWN_NOISE()                                                                                    \
        CULI_POINTER_WARNINGS(ignored)                                                                      \
        const __auto_type culi_k = CULI_TYPES(name);                                                        \
        CULI_IF_PAREN(name, CULI_NOTHING, (void)sizeof culi_k->) name; /* for an editor to follow */        \
        const cudaError_t culi_value =                                                                      \
            culi_unpack(__FILE__, __LINE__, CULI_DECLARATION(name, culi_k, CULI_END(culi_k)),               \
                        (__typeof__ (*culi_k->culi_pack)[sizeof({                                           \
                            CULI_IF_ENOUGH(list).culi_these_arguments CULI_TRIAL(list, culi_k->culi_count); \
                            CULI_POINTER_WARNINGS(error)                                                    \
                        })]){{CULI_VALUES(list)}});                                                         \
        CULI_PRAGMA(GCC diagnostic pop)                                                                     \
        culi_value;                                                                                         \
    })

/* With too few arguments, the union gives way to a struct whose name says how many the kernel takes. */
#define CULI_IF_ENOUGH(list) \
    __builtin_choose_expr(CULI_COUNT list >= sizeof culi_k->culi_count, *culi_k, culi_k->culi_count)

#else

#define CULI_PACK(list, name)                                                                              \
    ((void)sizeof(CULI_TYPES(name)->culi_these_arguments CULI_TRIAL(list, CULI_TYPES(name)->culi_count)),  \
     culi_unpack(__FILE__, __LINE__, CULI_DECLARATION(name, CULI_TYPES(name), CULI_END(CULI_TYPES(name))), \
                 &(CULI_IF_PAREN(name, CULI_PACK_OF_VALUE, CULI_PACK_OF_NAME)(name)){CULI_VALUES(list)}))
#define CULI_PACK_OF_NAME(name) struct culi_pack_of_##name
#define CULI_PACK_OF_VALUE(value) __typeof__(*value.culi_types->culi_pack)

#endif
#endif
