/* Writes a kernel's parameters as C needs them. */
#include "port.h"

enum { MAX_PARAMETERS = 64 };

static const struct known_types {
    const char *names, *prefix, *include;
} known_types[] = {
    {"bool", "", "<stdbool.h>"},
    {"size_t ptrdiff_t", "", "<stddef.h>"},
    {"int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t intptr_t uintptr_t", "",
     "<stdint.h>"},
    {"cuComplex cuFloatComplex cuDoubleComplex", "", "<cuComplex.h>"},
    {"cufftReal cufftDoubleReal cufftComplex cufftDoubleComplex", "", "<cufft.h>"},
    {"dim3 cudaTextureObject_t cudaSurfaceObject_t __half __half2 __nv_bfloat16 __nv_bfloat162", "", NULL},
    {"half half2 nv_bfloat16 nv_bfloat162", "__", NULL},
    {"cudaPitchedPtr cudaExtent cudaPos", "struct ", NULL},
};

static bool is_vector_type(const char *name) {
    size_t stem = strlen(name) - 1;
    return strchr("1234", name[stem]) &&
           among(pool_copy(name, stem),
                 "char uchar short ushort int uint long ulong longlong ulonglong float double");
}

static void need(struct c_parameters *result, const char *include) {
    EACH (known, result->includes)
        if (strcmp(*known, include) == 0)
            return;
    APPEND(result->includes, include);
}

static enum CXChildVisitResult note_c_type(CXCursor cursor, CXCursor parent, CXClientData data) {
    const struct file *file = data;
    (void)parent;
    const char *keyword = cursor.kind == CXCursor_TypedefDecl  ? ""
                          : cursor.kind == CXCursor_StructDecl ? "struct "
                          : cursor.kind == CXCursor_UnionDecl  ? "union "
                          : cursor.kind == CXCursor_EnumDecl   ? "enum "
                                                               : NULL;
    struct symbol *name = symbol_for(file->project, keep_string(clang_getCursorSpelling(cursor)));
    if (keyword && clang_Location_isFromMainFile(clang_getCursorLocation(cursor)) &&
        !(name->c_keyword && *keyword))
        name->c_keyword = keyword;
    return CXChildVisit_Continue;
}

static bool may_be_included_twice(const struct file *file) {
    EACH (directive, file->directives)
        if (is_pragma_once(*directive))
            return true;
    return file->guard;
}

/* Gives a c_keyword to each type that a C file could get by including `file`. */
static void read_as_c(struct file *file) {
    if (file->read_as_c || !ends_with(file->path, ".h") || !may_be_included_twice(file))
        return;
    file->read_as_c = true;
    const char *error;
    CXTranslationUnit unit = parse(file, LANGUAGE_C, &error);
    if (unit)
        clang_visitChildren(clang_getTranslationUnitCursor(unit), note_c_type, file);
    clang_disposeTranslationUnit(unit);
}

/* For `typedef unsigned int word;` and `#define word unsigned int`, "unsigned int"; otherwise NULL. */
static const char *builtin_behind(const struct definition *alias) {
    struct text text = {0};
    for (const struct token *token = alias->body.first; token < alias->body.end && token != alias->name;
         token++) {
        if (!is_type_keyword(token) || is(token, "bool"))
            return NULL;
        add(&text, format("%s%s", text.size ? " " : "", token->symbol->text));
    }
    return alias->name->directive->branch || alias->parameters ? NULL : text.bytes;
}

static const char *spell_project_type(struct c_parameters *result, const struct definition *type,
                                      const struct file *header) {
    const struct symbol *name = type->name->symbol;
    const char *builtin = builtin_behind(type);
    bool one_home = true;
    EACH (other, name->definitions) {
        if ((*other)->kind > DEFINES_TYPE)
            continue;
        one_home &= (*other)->file == type->file;
        if (builtin && (!builtin_behind(*other) || strcmp(builtin, builtin_behind(*other)) != 0))
            builtin = NULL;
    }

    const char *path = path_between(directory_of(header->path), type->file->path);
    if (one_home && quoted(path) == path) {
        read_as_c(type->file);
        if (name->c_keyword && type->file != header)
            need(result, format("\"%s\"", path));
        if (name->c_keyword)
            return format("%s%s", name->c_keyword, name->text);
    }
    if (!builtin)
        result->problem =
            format(one_home ? "the type %s is not defined in a guarded .h file that compiles as C"
                            : "the type %s is defined in more than one file",
                   name->text);
    return builtin;
}

/* NULL sets the problem. */
static const char *spell_type(struct c_parameters *result, const struct token *name,
                              const struct file *header) {
    const char *text = name->symbol->text;
    for (size_t i = 0; i < sizeof known_types / sizeof *known_types; i++)
        if (among(text, known_types[i].names) && !(*known_types[i].prefix && is_macro(name->symbol))) {
            if (known_types[i].include)
                need(result, known_types[i].include);
            return format("%s%s", known_types[i].prefix, text);
        }
    if (is_type_keyword(name) || is_vector_type(text))
        return text;
    EACH (definition, name->symbol->definitions)
        if ((*definition)->kind <= DEFINES_TYPE)
            return spell_project_type(result, *definition, header);
    if (among(text, "uint ushort ulong"))
        return format("unsigned %s", text + 1);
    result->problem = format("%s is not a type that C knows", text);
    return NULL;
}

/* Another file's macro, or a word that only C reserves, must not be a parameter's name. */
static const char *name_for(const struct parameter *parameter, size_t number,
                            const struct definition *kernel) {
    const char *name = parameter->name ? parameter->name->symbol->text : format("arg%zu", number);
    for (bool own = parameter->name;; name = format("%s_", name), own = false) {
        const struct symbol *symbol = symbol_for(kernel->file->project, name);
        if (!is_macro(symbol) && !among(name, "restrict I complex") &&
            (own || !mentions(inside(kernel->parameters), symbol)))
            return name;
    }
}

static void add_piece(struct text *text, const char *piece) {
    bool hugs = !text->size || strchr("*([", text->bytes[text->size - 1]) || strchr(",)[]", *piece) ||
                (*piece == '(' && text->bytes[text->size - 1] == ')');
    add(text, hugs ? piece : format(" %s", piece));
}

/* Where the name stands or would stand: before `[`, at the end of `(*)`, or last. */
static const struct token *name_place(const struct parameter *parameter) {
    const struct token *bracket = find(parameter->declaration, "( [");
    if (parameter->name || !bracket)
        return parameter->name ? parameter->name : parameter->declaration.end;
    return is(bracket, "(") ? inside(bracket).end : bracket;
}

static const char *spell_parameter(struct c_parameters *result, const struct parameter *parameter,
                                   const char *name, const struct file *header) {
    struct text text = {0};
    const struct token *place = name_place(parameter), *end = parameter->declaration.end;
    bool typed = false; /* the declaration, or the parameter of a function pointer, has its type */
    for (const struct token *token = parameter->declaration.first; token <= end && !result->problem;
         token++) {
        if (token == place) {
            token += parameter->name != NULL;
            bool array = is(token, "[");
            token = array ? skip(token) : token;
            add_piece(&text, format(!array ? "%s" : is(token, "[") ? "(*%s)" : "*%s", name));
        }
        if (token >= end)
            break;

        if (token < place && is(token, "[")) {
            result->problem = "a parameter has an attribute, or is an array of function pointers";
        } else if (is(token, "std") && is(token + 1, "::")) {
            token++;
        } else if (is_any(token, "const volatile * ( ) [ ] ,") || token->kind == TOKEN_LITERAL) {
            typed &= !is_any(token, "( ,");
            add_piece(&text, token->symbol->text);
        } else if (is_any(token, "__restrict__ __restrict") && is(token - 1, "*") && is(token + 1, "*")) {
            add_piece(&text, "__restrict");
        } else if (is_any(token, "struct union enum __restrict__ __restrict __grid_constant__")) {
            continue;
        } else if (!is_word(token) || is_any(token + 1, ":: <") || is(token - 1, "[")) {
            result->problem =
                is(token - 1, "[") ? "an array's bound is not a number" : "a parameter has a C++ type";
        } else if (is_type_keyword(token) || !(typed || is(token - 1, "*"))) {
            const char *type = spell_type(result, token, header);
            add_piece(&text, type ? type : "");
            typed = true;
        } else if (token < place && !is(token - 1, "*")) { /* after `*` it is a macro for restrict */
            result->problem = format("%s is not a type that C knows", token->symbol->text);
        }
    }
    return text.bytes;
}

struct c_parameters spell_in_c(const struct definition *kernel, const struct file *header) {
    struct c_parameters result = {0};
    parameter_list parameters = parameters_of(kernel->parameters);
    if (parameters.count > MAX_PARAMETERS)
        result.problem = format("it has more than %d parameters", MAX_PARAMETERS);
    if (kernel->parameters->directive != kernel->parameters->partner->directive)
        result.problem = "a preprocessor directive stands among its parameters";
    for (size_t i = 0; i < parameters.count && !result.problem; i++) {
        const char *name = name_for(&parameters.items[i], i + 1, kernel);
        const char *declaration = spell_parameter(&result, &parameters.items[i], name, header);
        APPEND(result.declarations, declaration);
    }
    return result;
}
