#include "c_spelling.h"
#include "c_check.h"
#include "directives.h"
#include "parameters.h"
#include "paths.h"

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

static bool is_type_keyword(const struct token *token) {
    return is_any(token, "void bool char short int long signed unsigned float double");
}

/* For `typedef unsigned int word;` and `#define word unsigned int`, "unsigned int"; otherwise "". */
static const char *builtin_behind(const struct definition *alias) {
    const char *text = "";
    for (const struct token *token = alias->body.first; token < alias->body.end && token != alias->name;
         token++) {
        if (!is_type_keyword(token) || is(token, "bool") || token - alias->body.first > 3)
            return "";
        text = format("%s%s%s", text, *text ? " " : "", text_of(token));
    }
    return directive_at(alias->scope->file, alias->name)->branch || alias->parameters ? "" : text;
}

static const char *spell_project_type(struct c_parameters *result, const struct definition *type,
                                      const struct file *header) {
    const struct symbol *name = symbol_of(type->name);
    struct file *home = type->scope->file;
    const char *builtin = builtin_behind(type), *keyword = NULL; /* what C writes before the name */
    bool one_home = true;
    EACH (each, name->definitions) {
        const struct definition *other = *each;
        if (other->kind > DEFINES_TAG)
            continue;
        one_home &= other->scope->file == home;
        builtin = strcmp(builtin, builtin_behind(other)) == 0 ? builtin : "";
        if (other->kind != DEFINES_MACRO && !directive_at(other->scope->file, other->name)->hidden_from_c)
            keyword = other->kind == DEFINES_ALIAS ? ""
                      : keyword                    ? keyword
                                                   : format("%s ", text_of(other->body.first));
    }
    const char *path = path_between(directory_of(header->path), home->path);
    if (keyword && one_home && quoted(path) == path && ends_with(path, ".h") &&
        (home->once || home->guard_end) && reads_as_c(home)) {
        if (home->uses_bool)
            APPEND(result->includes, "<stdbool.h>");
        if (home != header)
            APPEND(result->includes, format("\"%s\"", path));
        return format("%s%s", keyword, name->text);
    }
    if (!*builtin)
        result->problem = format(one_home ? "the type %s is not defined in a guarded .h file that reads as C"
                                          : "the type %s is defined in more than one file",
                                 name->text);
    return builtin;
}

static const char *spell_type(struct c_parameters *result, const struct token *name,
                              const struct file *header) {
    const char *text = text_of(name);
    for (size_t i = 0; i < sizeof known_types / sizeof *known_types; i++)
        if (among(text, known_types[i].names) && !(*known_types[i].prefix && symbol_of(name)->is_macro)) {
            if (known_types[i].include)
                APPEND(result->includes, known_types[i].include);
            return format("%s%s", known_types[i].prefix, text);
        }
    if (is_type_keyword(name) || is_vector_type(text))
        return text;
    EACH (definition, symbol_of(name)->definitions)
        if ((*definition)->kind <= DEFINES_TAG)
            return spell_project_type(result, *definition, header);
    if (among(text, "uint ushort ulong"))
        return format("unsigned %s", text + 1);
    result->problem = format("%s is not a type that C knows", text);
    return "";
}

/* Another file's macro, or a word that only C reserves, must not be a parameter's name. */
static const char *name_for(const struct parameter *parameter, size_t number,
                            const struct definition *kernel) {
    const char *name = parameter->name ? text_of(parameter->name) : format("arg%zu", number);
    for (bool own = parameter->name;; name = format("%s_", name), own = false) {
        const struct symbol *symbol = symbol_for(name);
        if (!symbol->is_macro && !among(name, "restrict I complex") &&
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
        } else if (is_any(token, "const volatile * ( ) [ ] ,") || token->kind == LITERAL) {
            typed &= !is_any(token, "( ,");
            add_piece(&text, text_of(token));
        } else if (is_any(token, "__restrict__ __restrict") && is(token - 1, "*") && is(token + 1, "*")) {
            add_piece(&text, "__restrict");
        } else if (is_any(token, "struct union enum __restrict__ __restrict __grid_constant__")) {
            continue;
        } else if (!is_word(token) || is_any(token + 1, ":: <") || is(token - 1, "[")) {
            result->problem =
                is(token - 1, "[") ? "an array's bound is not a number" : "a parameter has a C++ type";
        } else if (is_type_keyword(token) || !(typed || is(token - 1, "*"))) {
            add_piece(&text, spell_type(result, token, header));
            typed = true;
        } else if (token < place && !is(token - 1, "*")) { /* after `*` it is a macro for restrict */
            result->problem = format("%s is not a type that C knows", text_of(token));
        }
    }
    return text.bytes ? text.bytes : name;
}

struct c_parameters spell_in_c(const struct definition *kernel, const struct file *header) {
    struct c_parameters result = {0};
    parameter_list parameters = parameters_of(kernel);
    if (parameters.count > MAX_PARAMETERS)
        result.problem = format("it has more than %d parameters", MAX_PARAMETERS);
    if (directive_at(kernel->scope->file, kernel->name) !=
        directive_at(kernel->scope->file, partner(kernel->parameters)))
        result.problem = "a preprocessor directive stands among its parameters";
    for (size_t i = 0; i < parameters.count && !result.problem; i++) {
        const char *name = name_for(&parameters.items[i], i + 1, kernel);
        APPEND(result.declarations, spell_parameter(&result, &parameters.items[i], name, header));
    }
    return result;
}
