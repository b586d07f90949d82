/* What a bind knows of a kernel's types. */
#include "slots.h"

CUDA_KERNEL(add, const float *a, const double *b, float *c);
CUDA_KERNEL_SLOT(add);

static void check_bind(const char *kernel, const char *name, const char *refusal) {
    const cuda_launch_module_options options = {.instances = (const char *[]){name, NULL}};
    cuda_launch_module *module;
    CUDA_REQUIRE(cuda_launch_module_compile(&module, kernel, strchr(name, '<') ? &options : NULL));
    CHECK_EQUAL(CUDA_KERNEL_BIND(add, module, name), refusal ? cudaErrorInvalidValue : cudaSuccess);
    if (refusal)
        CHECK_HAS(cuda_launch_last_message(), refusal);
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
}

static const char wrong_b[] =
    "parameter b is a pointer to double in the declaration, but a pointer to float in";

TEST(a_type_that_repeats_is_checked) {
    check_bind("__global__ void add(const float *, const double *, float *) {}", "add", NULL);
    check_bind("__global__ void add(const float *, const float *, float *) {}", "add", wrong_b);
    check_bind("__global__ void add(const float *, long, float *) {}", "add", "but an integer of 8 bytes");
    check_bind("struct __half; __global__ void add(const float *, const double *, __half *) {}", "add",
               "parameter c is a pointer to float in the declaration, but a pointer to a 16-bit float");
}

TEST(an_extern_c_kernel_of_a_source_is_checked) {
    check_bind("extern \"C\" __global__ void add(const float *, const double *, float *) {}", "add", NULL);
    check_bind("#include <cuda_fp16.h>\nextern \"C\" { __global__ void other() {}\n"
               "__global__ void add(const float *, const float *, float *) {} } // no line end",
               "add", wrong_b);
    check_bind("namespace ops { extern \"C\" __global__ void add(float *, double *, float *) {} }", "add",
               NULL);
}

TEST(types_that_a_template_works_out_are_checked) {
    const char *source =
        "template <class T> struct wider { typedef T type; };\n"
        "template <> struct wider<int> { typedef double type; };\n"
        "template <class T> __global__ void add(float *, typename wider<T>::type *, float *) {}\n"
        "template <class T> __global__ void sum(float *, decltype(T() + 1) *, float *) {}\n";
    check_bind(source, "add<int>", NULL);
    check_bind(source, "add<float>", wrong_b);
    check_bind(source, "&add<float>", wrong_b);
    check_bind(source, "sum<double>", NULL);
    check_bind(source, "sum<float>", wrong_b);
}

TEST(a_kernel_with_a_lambda_or_a_decltype_in_its_symbol_is_checked) {
    const char *source =
        "__device__ inline auto less() { return [](int a, int b) { return a < b; }; }\n"
        "template <class F, class T> __global__ decltype(void(T() < T())) add(float *, T *, float *) {}\n"
        "template __global__ void add<decltype(less()), real>(float *, real *, float *);\n";
    check_bind(check_format("typedef double real;\n%s", source), "add", NULL);
    check_bind(check_format("typedef float real;\n%s", source), "add", wrong_b);
}

/* ---- Seeded signatures, which NVRTC mangles. */

static const char prelude[] =
    "struct S { int a; struct In { int b; }; }; enum E { one }; union U { int a; };\n"
    "struct [[gnu::abi_tag(\"tag\")]] Tagged { int a; }; __device__ int f(S *) { return 0; }\n"
    "namespace { struct Hidden { int a; }; } struct __half; struct __nv_bfloat16;\n"
    "namespace std { template <class, class> struct Pair { int a; }; template <class> struct allocator {}; "
    "}\n"
    "namespace a { struct P { float x; }; template <class> struct Box { struct In { int a; }; int v; };\n"
    "              namespace b { struct Q { double y; }; template <class...> struct List { int a; }; } }\n"
    "template <class, int> struct Vec { int a; }; template <int (*)(S *), E> struct Calls { int a; };\n"
    "template <class T> struct Is { static const bool good = true; };\n"
    "template <bool> struct If { typedef void type; };\n"
    "template <class T> using Function = T (*)(T, float *); template <class T, int N> using Row = T[N];\n"
    "template <class T> using Member = T S::*; template <class T> using Method = T (S::*)() const;\n";

struct type {
    char text[CULI_TEXT_SIZE];
    unsigned number; /* the code of what is left without the stars */
    int pointers;
};

enum { KERNELS = 60, MOST = 16 };
static uint64_t seed;
static uint32_t pick(size_t count) { return check_random(&seed, (uint32_t)count); }
#define PICK(list) (list)[pick(sizeof(list) / sizeof *(list))]

/* `argument` is what T stands for, in a template. */
static struct type make_type(const struct type *argument, int depth) {
    static const struct type plain[] = {{"float", 4 + CULI_FLOATING, 0},
                                        {"double", 8 + CULI_FLOATING, 0},
                                        {"float", 4 + CULI_FLOATING, 1},
                                        {"bool", 1 + CULI_UNSIGNED, 0},
                                        {"signed char", 1 + CULI_SIGNED, 0},
                                        {"short", 2 + CULI_SIGNED, 0},
                                        {"int", 4 + CULI_SIGNED, 0},
                                        {"unsigned", 4 + CULI_UNSIGNED, 0},
                                        {"long", 8 + CULI_SIGNED, 0},
                                        {"size_t", 8 + CULI_UNSIGNED, 0},
                                        {"unsigned long long", 8 + CULI_UNSIGNED, 0},
                                        {"__int128", 16 + CULI_SIGNED, 0},
                                        {"void", 0, 1},
                                        {"S", 0, 0},
                                        {"S::In", 0, 0},
                                        {"E", 0, 0},
                                        {"U", 0, 0},
                                        {"Tagged", 0, 0},
                                        {"Hidden", 0, 0},
                                        {"::a::P", 0, 0},
                                        {"::a::b::Q", 0, 0},
                                        {"float4", 0, 0},
                                        {"__half", 2, 1},
                                        {"__nv_bfloat16", 2, 1},
                                        {"Calls<f, one>", 0, 0},
                                        {"decltype(nullptr)", 0, 0}};
    static const struct {
        const char *before, *after;
        int pointers;
    } wrappers[] = {{"::a::Box<", ">", 0},
                    {"typename ::a::Box<", ">::In", 0},
                    {"::a::b::List<S, ", ">", 0},
                    {"std::Pair<", ", float *>", 0},
                    {"std::allocator<", ">", 0},
                    {"Vec<", ", -2>", 0},
                    {"Vec<", ", N>", 0},
                    {"Vec<", ", 2 * N + 1>", 0},
                    {"Function<", ">", 1},
                    {"Row<", ", N> *", 1},
                    {"Row<", ", N + 1> *", 1},
                    {"Member<", ">", 0},
                    {"Method<", ">", 0},
                    {"Vec<", ", (N < 4) + (N << 1)>", 0},
                    {"Vec<", ", (N > 1) + (N >> 1)>", 0},
                    {"Vec<", ", (N >= 1)>", 0}};
    static const char *const stars[] = {
        " *", " *", " const *", " const *", " const volatile *", " *__restrict__"};
    struct type type = {"", 0, 0};
    const uint32_t kind = pick(depth ? 10 : 5);
    if (kind < 2 && argument) {
        type = *argument;
        strcpy(type.text, "T");
    } else if (kind < 5) {
        type = PICK(plain);
        culi_say(type.text, "%s", type.pointers ? " *" : "");
    } else if (kind < 8) {
        type = make_type(argument, depth - 1);
        culi_say(type.text, "%s", PICK(stars));
        type.pointers++;
    } else {
        const uint32_t i = pick(sizeof wrappers / sizeof *wrappers);
        culi_say(type.text, "%s%s%s", wrappers[i].before, make_type(argument, depth - 1).text,
                 wrappers[i].after);
        type.pointers = wrappers[i].pointers;
    }
    return type;
}

static unsigned code_of(struct type type, int more_pointers) {
    type.pointers += more_pointers;
    return (type.pointers < 2 ? type.number : 0) + (type.pointers ? CULI_POINTER : 0);
}

struct kernel {
    char name[CULI_TEXT_SIZE];
    unsigned codes[MOST], count;
};

/* Half of the kernels are templates, and half of those have a pack. */
static void make_kernel(struct culi_buffer *source, struct kernel *kernel, int number) {
    static const char *const scopes[][3] = {{"", "", ""},
                                            {"namespace a {", "}", "a::"},
                                            {"namespace a { namespace b {", "}}", "a::b::"},
                                            {"namespace {", "}", ""}};
    static const char *const results[] = {"void", "typename If<Is<T>::good && (sizeof(T) < 99)>::type"};
    const char *const *scope = PICK(scopes);
    const struct type argument = make_type(NULL, 1),
                      pack[] = {make_type(NULL, 1), make_type(NULL, 1), make_type(NULL, 0)};
    const uint32_t is_template = pick(2), has_pack = is_template && pick(2), elements = has_pack * pick(4);
    culi_say(kernel->name, "%sk%d", scope[2], number);
    culi_write(source, "%s", scope[0]);
    if (is_template) {
        culi_write(source, "template <class T, int N%s> ", has_pack ? ", class... R" : "");
        culi_say(kernel->name, "<%s, 3", argument.text);
        for (uint32_t i = 0; i < elements; i++)
            culi_say(kernel->name, ", %s", pack[i].text);
        culi_say(kernel->name, ">");
    }
    culi_write(source, "__global__ %s k%d(", results[is_template && pick(2)], number);
    for (uint32_t i = 0, count = 1 + pick(9); i < count; i++) {
        const struct type type = make_type(is_template ? &argument : NULL, 3);
        culi_write(source, "%s%s", i ? ", " : "", type.text);
        kernel->codes[kernel->count++] = code_of(type, 0);
    }
    const int pointers = (int)pick(2);
    culi_write(source, "%s) {}%s\n", !has_pack ? "" : pointers ? ", const R *..." : ", R...", scope[1]);
    for (uint32_t i = 0; i < elements; i++)
        kernel->codes[kernel->count++] = code_of(pack[i], pointers);
}

/* A declaration that the reader does not expect may give any types, but must be read within its bounds. */
static void read_damaged(const char *symbol) {
    char *whole = culi_demangle(symbol);
    CHECK(whole);
    for (int trial = 0; trial < 100; trial++) {
        const size_t length = trial % 2 ? strlen(whole) : 1 + pick(strlen(whole));
        char *copy = calloc(length + 1, 1);
        CHECK(copy);
        memcpy(copy, whole + strlen(whole) - length, length);
        for (int i = 0; i < trial % 4; i++)
            copy[pick(length)] = PICK("()<>, *:[]=a");
        struct culi_piece list = culi_take_apart(copy).parameters;
        while (list.start < list.end) {
            const struct culi_piece type = culi_take_parameter(&list);
            CHECK(type.start >= copy && type.end <= copy + length);
            (void)culi_code_of_type(type);
        }
        free(copy);
    }
    free(whole);
}

/* culi_compile does not ask NVRTC for the types, so the types are those that an image would give. */
TEST(every_parameter_of_generated_kernels_is_read_from_its_symbol) {
    const struct culi_site site = culi_at(NULL, 0, "the test");
    for (uint64_t round = 1; round <= 5; round++) {
        static struct kernel kernels[KERNELS];
        const char *names[KERNELS + 1] = {NULL};
        struct culi_buffer source = {NULL, 0, 0, 0};
        cuda_launch_module *module;
        seed = round;
        memset(kernels, 0, sizeof kernels);
        culi_write(&source, "%sconst int N = 5;\n", prelude);
        for (int i = 0; i < KERNELS; i++) {
            make_kernel(&source, &kernels[i], i);
            names[i] = kernels[i].name;
        }
        CUDA_REQUIRE(
            culi_compile(site, &module, source.bytes, &(cuda_launch_module_options){.instances = names}));
        for (int i = 0; i < KERNELS; i++) {
            const struct culi_entry *entry = culi_find_entry(site, module, names[i]);
            CHECK(entry);
            CHECK_EQUAL(entry->kernel.signature.count, kernels[i].count);
            for (unsigned j = 0; j < kernels[i].count; j++)
                if (entry->parameters[j].type != kernels[i].codes[j])
                    check_fail(__FILE__, __LINE__, "parameter %u of %s is %u, not %u", j, entry->symbol,
                               entry->parameters[j].type, kernels[i].codes[j]);
            read_damaged(entry->symbol);
        }
        CUDA_REQUIRE(cuda_launch_module_destroy(module));
        free(source.bytes);
    }
}
