#include "c_types.h"
#include "c_check.h"
#include "directives.h"
#include "outline.h"
#include "paths.h"

/* Those without an include come with cuda_launch.h. */
static const struct {
    const char *names, *prefix, *include;
} known_types[] = {
    {"bool", "", "stdbool.h"},
    {"size_t ptrdiff_t wchar_t", "", "stddef.h"},
    {"int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t intptr_t uintptr_t intmax_t "
     "uintmax_t "
     "int_least8_t int_least16_t int_least32_t int_least64_t uint_least8_t uint_least16_t uint_least32_t "
     "uint_least64_t int_fast8_t int_fast16_t int_fast32_t int_fast64_t uint_fast8_t uint_fast16_t "
     "uint_fast32_t uint_fast64_t",
     "", "stdint.h"},
    {"clock_t time_t", "", "time.h"},
    {"float_t double_t", "", "math.h"},
    {"ssize_t off_t u_int8_t u_int16_t u_int32_t u_int64_t", "", "sys/types.h"},
    {"cuComplex cuFloatComplex cuDoubleComplex", "", "cuComplex.h"},
    {"cufftReal cufftDoubleReal cufftComplex cufftDoubleComplex", "", "cufft.h"},
    {"CUdeviceptr CUtensorMap CUtexObject CUsurfObject CUgraphConditionalHandle cuuint32_t cuuint64_t", "",
     "cuda.h"},
    {"cudaDataType cudaDataType_t", "", "library_types.h"},
    {"dim3 cudaTextureObject_t cudaSurfaceObject_t cudaError_t cudaStream_t cudaEvent_t cudaArray_t "
     "cudaGraph_t "
     "cudaGraphExec_t cudaGraphConditionalHandle cudaGraphDeviceNode_t __half __half2 __nv_bfloat16 "
     "__nv_bfloat162",
     "", NULL},
    {"half half2 nv_bfloat16 nv_bfloat162", "__", NULL},
    {"cudaPitchedPtr cudaExtent cudaPos cudaChannelFormatDesc cudaGraphKernelNodeUpdate", "struct ", NULL},
    {"cudaError cudaMemcpyKind cudaSurfaceBoundaryMode cudaRoundMode", "enum ", NULL},
};

/* The toolkit defines these only for C++, so C can only point at them. */
static const struct {
    const char *names, *tag;
} opaque_types[] = {
    {"curandState curandState_t curandStateXORWOW curandStateXORWOW_t", "curandStateXORWOW"},
    {"curandStatePhilox4_32_10 curandStatePhilox4_32_10_t", "curandStatePhilox4_32_10"},
    {"curandStateMRG32k3a curandStateMRG32k3a_t", "curandStateMRG32k3a"},
    {"__nv_fp8_e4m3", "__nv_fp8_e4m3"},
    {"__nv_fp8_e5m2", "__nv_fp8_e5m2"},
};

bool is_type_keyword(const struct token *token) {
    return is_any(token, "void bool char short int long signed unsigned float double");
}

static bool is_vector_type(const char *name) {
    size_t stem = strcspn(name, "1234");
    return among(name + stem, "1 2 3 4 4_16a 4_32a") &&
           among(pool_copy(name, stem),
                 "char uchar short ushort int uint long ulong longlong ulonglong float double");
}

void add_piece(struct text *declaration, const char *piece) {
    const char *last = declaration->size ? declaration->bytes + declaration->size - 1 : "(";
    bool hugs = strchr("*([", *last) || strchr(",)[]", *piece) || (*piece == '(' && *last == ')');
    add(declaration, hugs ? piece : format(" %s", piece));
}

static struct c_type with_line(const char *text, const char *line) {
    struct c_type type = {.text = text};
    if (line)
        APPEND(type.lines, line);
    return type;
}

static struct c_type spell(const struct token *name, const struct file *header, int depth);

/* For `typedef uint32_t *words;`, or the same by `using` or `#define`, "uint32_t *". Otherwise no text. */
static struct c_type behind_alias(const struct definition *alias, const struct file *header, int depth) {
    const struct token *token = alias->body.first;
    if (alias->kind == DEFINES_TAG || alias->parameters ||
        directive_at(alias->scope->file, alias->name)->branch)
        return (struct c_type){0};
    struct c_type type = {0};
    struct text text = {0};
    for (bool typed = false; token < alias->body.end && token != alias->name; token++) {
        struct c_type part = {.text = text_of(token)};
        if (is_any(token, "struct union enum ::") || (is(token, "std") && is(token + 1, "::")))
            continue;
        if (is_type_keyword(token) || (token->kind == NAME && !typed && !is_any(token + 1, ":: <"))) {
            part = spell(token, header, depth + 1);
            typed = true;
        } else if (!is_any(token, "const volatile *")) {
            part.text = NULL;
        }
        if (!part.text)
            return (struct c_type){0};
        add_piece(&text, part.text);
        EACH (line, part.lines)
            APPEND(type.lines, *line);
    }
    type.text = token + 1 >= alias->body.end || is(token + 1, ",") ? text.bytes : NULL;
    return type;
}

/* By its own name, if C can include the file that defines it. */
static struct c_type from_its_header(const struct symbol *name, const struct file *header) {
    struct file *home = NULL;
    const char *keyword = NULL; /* what C writes before the name */
    EACH (each, name->definitions) {
        const struct definition *other = *each;
        if (other->kind > DEFINES_TAG)
            continue;
        if (home && home != other->scope->file)
            return (struct c_type){.problem =
                                       format("the type %s is defined in more than one file", name->text)};
        home = other->scope->file;
        if (other->kind != DEFINES_MACRO && !directive_at(home, other->name)->hidden_from_c)
            keyword = other->kind != DEFINES_TAG ? ""
                      : keyword                  ? keyword
                                                 : format("%s ", text_of(other->body.first));
    }
    const char *path = home ? path_between(directory_of(header->path), home->path) : "";
    if (!home || !keyword || quoted(path) != path || ends_with(path, ".cu") ||
        !(home->once || home->guard_end) || !reads_as_c(home))
        return (struct c_type){
            .problem = format("the type %s is not defined in a guarded header that reads as C", name->text)};
    struct c_type type =
        with_line(format("%s%s", keyword, name->text), home->uses_bool ? "#include <stdbool.h>" : NULL);
    if (home != header)
        APPEND(type.lines, format("#include \"%s\"", path));
    return type;
}

/* Failing its header, by what all its definitions agree that it stands for. */
static struct c_type project_type(const struct symbol *name, const struct file *header, int depth) {
    struct c_type own = from_its_header(name, header), agreed = {0};
    if (own.text)
        return own;
    EACH (each, name->definitions) {
        if ((*each)->kind > DEFINES_TAG)
            continue;
        struct c_type behind = behind_alias(*each, header, depth);
        if (!behind.text || (agreed.text && strcmp(agreed.text, behind.text) != 0))
            return own;
        agreed = behind;
    }
    return agreed;
}

static bool is_projects(const struct symbol *name) {
    EACH (definition, name->definitions)
        if ((*definition)->kind <= DEFINES_TAG)
            return true;
    return false;
}

static struct c_type spell(const struct token *name, const struct file *header, int depth) {
    struct symbol *symbol = symbol_of(name);
    const char *text = symbol->text;
    for (size_t i = 0; i < sizeof known_types / sizeof *known_types; i++)
        if (among(text, known_types[i].names) && !(*known_types[i].prefix && symbol->is_macro))
            return with_line(format("%s%s", known_types[i].prefix, text),
                             known_types[i].include ? format("#include <%s>", known_types[i].include) : NULL);
    if (is_type_keyword(name) || is_vector_type(text))
        return with_line(text, NULL);

    struct c_type unknown = {.problem = format("%s is not a type that C knows", text)};
    if (!symbol->in_c && depth < MAX_DEPTH && is_projects(symbol)) {
        symbol->in_c = NEW(struct c_type, .problem = unknown.problem); /* first, to end a cycle */
        *symbol->in_c = project_type(symbol, header, depth);
    }
    if (symbol->in_c) { /* before a pointer that is spelled out, `const` would come to mean its target */
        bool qualified = is_any(name - 1, "const volatile __grid_constant__");
        return qualified && symbol->in_c->text && strchr(symbol->in_c->text, '*') && !symbol->is_macro
                   ? unknown
                   : *symbol->in_c;
    }

    bool pointed_at = is(name + 1, "*") || (is(name + 1, "const") && is(name + 2, "*"));
    for (size_t i = 0; pointed_at && i < sizeof opaque_types / sizeof *opaque_types; i++)
        if (among(text, opaque_types[i].names))
            return with_line(format("struct %s", opaque_types[i].tag),
                             format("struct %s;", opaque_types[i].tag));
    return among(text, "uint ushort ulong") ? with_line(format("unsigned %s", text + 1), NULL) : unknown;
}

struct c_type type_in_c(const struct token *name, const struct file *header) {
    return spell(name, header, 0);
}
