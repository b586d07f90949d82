/* Declaring a kernel, and packing its launch, in C.
 *
 * The preprocessor cannot split `const float *x` into a type and a name. But it can make that text the one
 * member of a struct, which we call a field. A pack is a config and a field for each parameter. Initialising
 * it converts the arguments as a call would, and its offsets then give their addresses. So
 *
 *     CUDA_KERNEL(scale, float a, float *x);
 *
 * comes to this, beside its checks:
 *
 *     struct culi_pack_of_scale {
 *         cuda_launch_config culi_config;
 *         struct {
 *             struct { float a; } culi_field2;
 *             struct { float *x; } culi_field1;
 *             struct culi_end culi_end;
 *         } culi_fields;
 *     };
 *     union culi_kernel_scale {
 *         struct culi_declaration culi_declaration;
 *         struct culi_pack_of_scale *culi_pack;
 *         struct culi_scale_takes_2_arguments { char culi_config_and_arguments[3]; } culi_count;
 *         char (*culi_these_arguments)(int, cuda_launch_config, float a, float *x,
 *                                      struct culi_scale_takes_2_arguments, ...);
 *     };
 *     static const union culi_kernel_scale *culi_kernel_scale(void) { ... }
 *
 * The function returns a constant that holds the declaration. The union's other members are never set, and
 * only lend their types to a launch. Then
 *
 *     CUDA_LAUNCH_TRY(scale, (4, 256), 2.0, x)
 *
 * comes to
 *
 *     const union culi_kernel_scale *k = culi_kernel_scale();
 *     (void)sizeof k->culi_these_arguments(0, config, 2.0, x, k->culi_count);
 *     culi_unpack("main.c", 12, &k->culi_declaration, &(struct culi_pack_of_scale){config, 2.0, x, end});
 *
 * The call inside the sizeof is never made. It checks the number and the kinds of the arguments, about which
 * an initialiser is lax. Neither it nor the initialiser splits the arguments at their commas, so a compound
 * literal passes. */
#pragma once
#include "core/declaring/config_c.h"
#include "core/declaring/declaration.h"

#ifndef __cplusplus

/* ---- At run time ---- */

CULI_FUNCTION const struct culi_export *culi_find_export(const struct culi_declaration *declaration) {
    return declaration->find_export();
}

CULI_FUNCTION struct culi_kernel culi_find_kernel(const struct culi_declaration *declaration) {
    const struct culi_kernel kernel = {culi_find_export(declaration), NULL, declaration->signature,
                                       declaration->labels, CULI_PARAMETER_LIST};
    return kernel;
}

/* A launch knows only the C type of a value, and cannot reach this file's declaration from it. So that type
 * holds the sum of the parameters' sizes, as the length of an array. The sum starts at 1, since no array may
 * be empty. This function makes the same sum of a signature. */
#define CULI_ADD_SIZE(n, parameter) +sizeof(struct { parameter; })
CULI_FUNCTION size_t culi_sum_of_sizes(struct culi_signature signature) {
    size_t sum = 1;
    for (size_t i = 0; i < signature.count; i++)
        sum += signature.parameters[i].size;
    return sum;
}

/* Returns the declaration of a value's kernel. `pack_end` is where the arguments end in this file's pack, or
 * 0 if nothing is being packed. The offsets come from the file that made the value, so if its pack ends
 * elsewhere or its sizes have another sum, the launch is refused. */
CULI_FUNCTION struct culi_declaration culi_declaration_of(struct culi_ref ref, size_t sizes,
                                                          size_t pack_end) {
    struct culi_declaration declaration = {culi_zeroed_value, {0, NULL}, NULL, "a kernel value", ""};
    if (!ref.find_export)
        return declaration;
    const struct culi_declaration *type = ref.type();
    if (pack_end &&
        (type->offsets[type->signature.count] != pack_end || culi_sum_of_sizes(type->signature) != sizes)) {
        declaration.find_export = culi_mismatched_value;
    } else {
        declaration = *type;
        declaration.find_export = ref.find_export;
    }
    declaration.name = ref.name;
    return declaration;
}

/* Launches a pack. */
CULI_OUT_OF_LINE cudaError_t culi_unpack(const char *file, size_t line,
                                         const struct culi_declaration *declaration, void *pack) {
    const struct culi_site site = {file, line, declaration->name};
    const cuda_launch_config *config = pack;
    void *values[CULI_MAX_PARAMETERS];
    CULI_INVARIANT(declaration->signature.count <= CULI_MAX_PARAMETERS);
    for (size_t i = 0; i < declaration->signature.count; i++)
        values[i] = (char *)pack + declaration->offsets[i];
    const struct culi_command command =
        culi_make_command(site, culi_find_kernel(declaration), config, values);
    return culi_launch(&command);
}

/* ---- Declaring ---- */

/* This ends a pack. It has a type of its own, so that an array in the last field cannot swallow it. */
struct culi_end {
    char of_arguments;
};

/* The `struct culi_end` takes the user's semicolon. */
#define CULI_DECLARE_SOME(name, ...)                                                             \
    CULI_DECLARE_COUNTED(name, CULI_EXPORT_OF(name), CULI_PARAMETERS(__VA_ARGS__), #__VA_ARGS__, \
                         __VA_ARGS__)                                                            \
    CULI_FUNCTION const struct culi_export *culi_export_of_##name(void) {                        \
        return culi_find_export(&culi_kernel_##name()->culi_declaration);                        \
    }                                                                                            \
    struct culi_end

/* A type is declared like a kernel that has no export. */
#define CULI_DEFINE_TYPE(type, ...)                                                                    \
    CULI_DECLARE_COUNTED(type, NULL, CULI_PARAMETERS(__VA_ARGS__), #__VA_ARGS__, __VA_ARGS__)          \
    CULI_FUNCTION const struct culi_declaration *culi_type_##type(void) {                              \
        return &culi_kernel_##type()->culi_declaration;                                                \
    }                                                                                                  \
    typedef void (*culi_signature_of_##type)(__VA_ARGS__);                                             \
    typedef struct type {                                                                              \
        struct culi_ref culi_ref;                                                                      \
        const struct {                                                                                 \
            const union culi_kernel_##type *culi_types;                                                \
            char (*culi_sizes)[1 CULI_EACH(CULI_PARAMETERS(__VA_ARGS__), CULI_ADD_SIZE, __VA_ARGS__)]; \
        } *culi_lent; /* is never set, and only lends these types */                                   \
    } type

/* CULI_ZERO_IF_OF is 0 if the kernel has the type's signature, and otherwise does not compile. It stands as
 * an index into the kernel's name, since the whole must be a constant initialiser. */
#define CULI_REF(type, name) \
    {{culi_export_of_##name, &#name[CULI_ZERO_IF_OF(type, name)], culi_type_##type}, NULL}
#define CULI_ZERO_IF_OF(type, name)                                                                        \
    (0 * CULI_RULE_SIZE(                                                                                   \
             CULI_EXTENSION _Generic(culi_kernel_##name()->name, culi_signature_of_##type: 1, default: 0), \
             name##_has_another_signature_than_##type))

/* This gives the length of a list of parameters, in the form of CULI_LENGTH. A lone `void` counts as none. It
 * becomes `CULI_LONE_void(())`, which expands and adds a comma, while `void *p` becomes `CULI_LONE_void
 * *p(())`, which does not. */
#define CULI_PARAMETERS(...) \
    CULI_FOUND(CULI_CAT(CULI_LONE_, CULI_FIRST(__VA_ARGS__)(())), (, 0), CULI_LENGTH(__VA_ARGS__))
#define CULI_LONE_void(...) CULI_PROBE __VA_ARGS__

/* CULI_DECLARE_C defines the union and the function that the top of this file shows. The union is defined
 * inside the function's return type. Its member that has the kernel's own name lends the kernel's type to
 * CULI_REF.
 *
 *     getter   The function that returns the export, or NULL for a type.
 *     count    The number of parameters.
 *     digits   The same number, in the form of CULI_LENGTH.
 *     text     The parameter list as a string.
 */
#define CULI_DECLARE_COUNTED(name, getter, digits, ...) \
    CULI_DECLARE_C(name, getter, CULI_NUMBER(digits), digits, __VA_ARGS__)
#define CULI_DECLARE_C(name, getter, count, digits, text, ...)                                       \
    CULI_FUNCTION const union culi_kernel_##name {                                                   \
        struct culi_declaration culi_declaration;                                                    \
        void (*name)(__VA_ARGS__);                                                                   \
        struct culi_pack_of_##name {                                                                 \
            cuda_launch_config culi_config;                                                          \
            struct {                                                                                 \
                CULI_EACH(digits, CULI_FIELD, __VA_ARGS__) struct culi_end culi_end;                 \
            } culi_fields;                                                                           \
        } *culi_pack;                                                                                \
        CULI_TAKES(name, count) { char culi_config_and_arguments[count + 1]; }                       \
        culi_count;                                                                                  \
        char (*culi_these_arguments)(int,                                                            \
                                     culi_config_needs_parentheses CULI_EACH(digits, CULI_PARAMETER, \
                                                                             __VA_ARGS__),           \
                                     CULI_TAKES(name, count), ...);                                  \
    } *culi_kernel_##name(void) {                                                                    \
        extern CULI_GETTER(name);                                                                    \
        typedef struct culi_pack_of_##name culi_pack;                                                \
        CULI_ASSERT(count <= CULI_MAX_PARAMETERS, a_kernel_takes_at_most_64_parameters);             \
        CULI_ASSERT(1 CULI_EACH(digits, CULI_AND_NOT_EMPTY, __VA_ARGS__),                            \
                    each_parameter_needs_a_name_and_none_may_be_an_array);                           \
        CULI_ASSERT(offsetof(culi_pack, culi_fields.culi_end) - offsetof(culi_pack, culi_fields) <=  \
                        CULI_MAX_BYTES,                                                              \
                    the_parameters_take_more_bytes_than_the_toolkit_allows);                         \
        CULI_SAMPLES(digits, __VA_ARGS__)                                                            \
        static const struct culi_parameter culi_parameters[] = {                                     \
            CULI_EACH(digits, CULI_DESCRIBE_FIELD, __VA_ARGS__){0, 0, NULL}};                        \
        static const size_t culi_offsets[] = {CULI_EACH(digits, CULI_FIELD_OFFSET, __VA_ARGS__)      \
                                                  offsetof(culi_pack, culi_fields.culi_end)};        \
        static const union culi_kernel_##name culi_own = {                                           \
            {getter, {count, culi_parameters}, culi_offsets, #name, text}};                          \
        return &culi_own;                                                                            \
    }

/* Compilers quote this type when a launch has too few or too many arguments. */
#define CULI_TAKES(name, count) struct culi_##name##_takes_##count##_arguments

/* CULI_EACH applies these to each parameter. */
#define CULI_PARAMETER(n, parameter) , parameter
#define CULI_FIELD(n, parameter) \
    struct {                     \
        parameter;               \
    } culi_field##n;
#define CULI_FIELD_OF(n) ((culi_pack *)0)->culi_fields.culi_field##n
/* A parameter with no name declares no member, so its field has the size 0. */
#define CULI_AND_NOT_EMPTY(n, parameter) &&sizeof CULI_FIELD_OF(n)
#define CULI_FIELD_OFFSET(n, parameter) offsetof(culi_pack, culi_fields.culi_field##n),
#define CULI_DESCRIBE_FIELD(n, parameter) {sizeof CULI_FIELD_OF(n), culi_code##n, CULI_LAYOUT(n)},

/* CULI_SAMPLES defines each parameter's type code, and the constant that layout.h describes. The initialiser
 * breaks several rules on purpose. Only a parameter with no type code can be a struct, and the compiler drops
 * the others' constants. Where half.h gives the 16-bit floats an empty member, which would refuse the sample,
 * C has no layouts. */
#if defined(__GNUC__) && !defined(CULI_HALVES_TAKE_NO_NUMBER)
#define CULI_SAMPLES(digits, ...)                      \
    CULI_EACH(digits, CULI_DEFINE_CODE, __VA_ARGS__)   \
    CULI_PUSH_WARNINGS                                 \
    CULI_IGNORE_SAMPLES_WARNINGS                       \
    CULI_EACH(digits, CULI_DEFINE_SAMPLE, __VA_ARGS__) \
    CULI_POP_WARNINGS
#define CULI_DEFINE_SAMPLE(n, parameter)         \
    static const struct {                        \
        __typeof__(CULI_FIELD_OF(n)) culi_field; \
        _Bool culi_rest[CULI_SAMPLED_SCALARS];   \
    } culi_sample##n = {CULI_FOR_EACH_SCALAR(CULI_SAMPLE)};
#define CULI_LAYOUT(n) culi_code##n ? NULL : (const void *)&culi_sample##n
#else
#define CULI_SAMPLES(digits, ...) CULI_EACH(digits, CULI_DEFINE_CODE, __VA_ARGS__)
#define CULI_LAYOUT(n) NULL
#endif
#define CULI_DEFINE_CODE(n, parameter) enum { culi_code##n = CULI_TYPE_CODE(parameter) };

/* This gives a parameter's type code. A function's type sees through typedefs, and drops the parameter's name
 * and qualifiers. */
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

/* ---- Launching ---- */

/* A launch's kernel is a declared name, or a value in parentheses. For either, CULI_TYPES is a pointer that
 * has the union's type, and CULI_DECLARATION is the address of the declaration. */
#define CULI_TYPES(kernel) CULI_IF_PAREN(kernel, CULI_TYPES_OF_VALUE, CULI_TYPES_OF_NAME)(kernel)
#define CULI_TYPES_OF_NAME(name) (culi_kernel_##name)()
#define CULI_TYPES_OF_VALUE(value) ((__typeof__(value.culi_lent->culi_types))0)
#define CULI_DECLARATION(kernel, types, pack_end) \
    CULI_IF_PAREN(kernel, CULI_OF_VALUE, CULI_OF_NAME)(kernel, types, pack_end)
#define CULI_OF_NAME(name, types, pack_end) &types->culi_declaration
#define CULI_OF_VALUE(value, types, pack_end)                                              \
    (struct culi_declaration[]) {                                                          \
        culi_declaration_of(value.culi_ref, sizeof *value.culi_lent->culi_sizes, pack_end) \
    }
#define CULI_PACK_END(types) offsetof(__typeof__(*types->culi_pack), culi_fields.culi_end)

#define CULI_KERNEL(name) culi_find_kernel(CULI_DECLARATION(name, CULI_TYPES(name), 0))

/* These are the arguments of the call that is never made. They start with a 0, so that the number which a
 * compiler gives an argument is its place in CUDA_LAUNCH. A list of items is replaced by any config, so that
 * a wrong item is reported only once, by the initialiser. */
#define CULI_TRIAL(list, end) (0, CULI_CONFIGURED(CULI_ANY_CONFIG, list), end)
#define CULI_ANY_CONFIG(...) \
    CULI_IF_ONE(CULI_CONFIG_OF_1, *(cuda_launch_config *)0 CULI_NOTHING, __VA_ARGS__)(__VA_ARGS__)

/* These are the values of the pack's initialiser. */
#define CULI_VALUES(list) CULI_CONFIGURED(CULI_CONFIG, list), (struct culi_end){0}

#if defined(__GNUC__) || defined(__clang__)

/* This is the launch that the top of this file shows. The line with `sizeof culi_k->` only lets an editor
 * follow the kernel's name to its declaration.
 *
 * The pack is written as an array of one pack. The array's bound is the sizeof of the call that is never
 * made, which returns a char. After a mistake in that call the array has no valid type, so compilers skip its
 * initialiser, and do not report the mistake twice.
 *
 * Wrong pointers are the exception. Their warnings are off for the call, and errors for the initialiser,
 * where the compiler names the parameter. */
#define CULI_PACK(list, name)                                                                               \
    __extension__({                                                                                         \
        CULI_PUSH_WARNINGS                                                                                  \
        CULI_IGNORE_OWN_WARNINGS                                                                            \
        CULI_IGNORE("-Wmissing-braces")                                                                     \
        CULI_POINTER_WARNINGS(CULI_IGNORE)                                                                  \
        const __auto_type culi_k = CULI_TYPES(name);                                                        \
        CULI_IF_PAREN(name, CULI_NOTHING, (void)sizeof culi_k->) name;                                      \
        const cudaError_t culi_value =                                                                      \
            culi_unpack(__FILE__, __LINE__, CULI_DECLARATION(name, culi_k, CULI_PACK_END(culi_k)),          \
                        (__typeof__ (*culi_k->culi_pack)[sizeof({                                           \
                            CULI_IF_ENOUGH(list).culi_these_arguments CULI_TRIAL(list, culi_k->culi_count); \
                            CULI_POINTER_WARNINGS(CULI_FORBID)                                              \
                        })]){{CULI_VALUES(list)}});                                                         \
        CULI_POP_WARNINGS                                                                                   \
        culi_value;                                                                                         \
    })

/* With too few arguments, the union gives way to the struct whose name says how many the kernel takes. That
 * has no member to call, and so the compiler quotes it. */
#define CULI_IF_ENOUGH(list) \
    __builtin_choose_expr(CULI_COUNT list >= sizeof culi_k->culi_count, *culi_k, culi_k->culi_count)

#else

#define CULI_PACK(list, name)                                                                             \
    ((void)sizeof(CULI_TYPES(name)->culi_these_arguments CULI_TRIAL(list, CULI_TYPES(name)->culi_count)), \
     culi_unpack(__FILE__, __LINE__,                                                                      \
                 CULI_DECLARATION(name, CULI_TYPES(name), CULI_PACK_END(CULI_TYPES(name))),               \
                 &(CULI_IF_PAREN(name, CULI_PACK_OF_VALUE, CULI_PACK_OF_NAME)(name)){CULI_VALUES(list)}))
#define CULI_PACK_OF_NAME(name) struct culi_pack_of_##name
#define CULI_PACK_OF_VALUE(value) __typeof__(*value.culi_lent->culi_types->culi_pack)

#endif
#endif
