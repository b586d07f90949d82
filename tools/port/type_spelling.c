/* Writes out the types that a call found by itself.
 *
 * Clang knows them for one set of flags. `scale<float>` is wrong in the build where `real` is double, so a
 * type is written by the argument's typedef if it has one, and not at all if a macro may stand for it. */
#include "port.h"

static bool is_same(CXType a, CXType b) {
    return clang_equalTypes(clang_getUnqualifiedType(clang_getCanonicalType(a)),
                            clang_getUnqualifiedType(clang_getCanonicalType(b)));
}

static bool is_typedef(CXType type) {
    enum CXCursorKind kind = clang_getTypeDeclaration(type).kind;
    return kind == CXCursor_TypedefDecl || kind == CXCursor_TypeAliasDecl;
}

/* What a pointer or an array holds, with its typedef; an invalid type for anything else. */
static CXType target_of(CXType type) {
    while (is_typedef(type))
        type = clang_getTypedefDeclUnderlyingType(clang_getTypeDeclaration(type));
    CXType element = clang_getArrayElementType(type);
    return element.kind != CXType_Invalid ? element : clang_getPointeeType(type);
}

/* NULL for a name within a class or a function, which the launch may not be able to reach. */
static const char *qualified_name(CXCursor declaration) {
    const char *name = keep_string(clang_getCursorSpelling(declaration));
    for (CXCursor outer = clang_getCursorSemanticParent(declaration); outer.kind != CXCursor_TranslationUnit;
         outer = clang_getCursorSemanticParent(outer)) {
        if (outer.kind != CXCursor_Namespace && outer.kind != CXCursor_LinkageSpec)
            return NULL;
        if (outer.kind == CXCursor_Namespace && !clang_Cursor_isAnonymous(outer) &&
            !clang_Cursor_isInlineNamespace(outer))
            name = format("%s::%s", keep_string(clang_getCursorSpelling(outer)), name);
    }
    return name;
}

/* Spells `type` without its own qualifiers, in the words of `written` where they mean the same; or NULL. */
static const char *spell(struct project *project, CXType type, CXType written) {
    if (is_typedef(written) && is_same(type, written))
        return qualified_name(clang_getTypeDeclaration(written));
    if (is_typedef(type) && qualified_name(clang_getTypeDeclaration(type)))
        return qualified_name(clang_getTypeDeclaration(type));

    if (clang_getCanonicalType(type).kind == CXType_Pointer) {
        CXType target = target_of(type.kind == CXType_Pointer ? type : clang_getCanonicalType(type));
        const char *name = spell(project, target, target_of(written));
        CXType canonical = clang_getCanonicalType(target);
        if (!name || clang_isVolatileQualifiedType(canonical) || clang_isRestrictQualifiedType(canonical))
            return NULL;
        const char *constant = clang_isConstQualifiedType(canonical) ? "const " : "";
        return ends_with(name, "*") ? format("%s%s*", name, constant) : format("%s%s *", constant, name);
    }

    type = clang_getUnqualifiedType(clang_getCanonicalType(type));
    const char *name = keep_string(clang_getTypeSpelling(type));
    bool reachable = (type.kind >= CXType_FirstBuiltin && type.kind <= CXType_LastBuiltin) ||
                     ((type.kind == CXType_Record || type.kind == CXType_Enum) && !strchr(name, '(') &&
                      qualified_name(clang_getTypeDeclaration(type)));
    const char *last_word = strrchr(name, ' ') ? strrchr(name, ' ') + 1 : name;
    return reachable && !symbol_for(project, last_word)->aliased ? name : NULL;
}

static enum CXChildVisitResult take_child(CXCursor child, CXCursor parent, CXClientData found) {
    (void)parent;
    *(CXCursor *)found = child;
    return CXChildVisit_Break;
}

/* An argument's type before the conversions, which libclang shows as unexposed expressions. */
static CXType written_type(CXCursor call, unsigned index) {
    CXCursor argument = clang_Cursor_getArgument(call, index);
    while (argument.kind == CXCursor_UnexposedExpr && clang_visitChildren(argument, take_child, &argument))
        continue;
    return clang_getCursorType(argument);
}

static bool ends_in_pack(CXCursor kernel) {
    int count = clang_Cursor_getNumTemplateArguments(kernel);
    return count > 0 &&
           clang_Cursor_getTemplateArgumentKind(kernel, (unsigned)count - 1) == CXTemplateArgumentKind_Pack;
}

const char *spell_pointer_type(struct project *project, CXCursor call, CXCursor kernel,
                               const struct token *angle) {
    if (angle && ends_in_pack(kernel)) /* nvcc lets a call extend a pack that was begun, but not a cast */
        return NULL;
    struct text text = {0};
    add(&text, "void (*)(");
    CXType function = clang_getCursorType(kernel);
    for (unsigned i = 0; (int)i < clang_getNumArgTypes(function); i++) {
        CXType type = clang_getArgType(function, i);
        if (clang_getArrayElementType(type).kind != CXType_Invalid) /* as it decays */
            type = clang_getArgType(clang_getCanonicalType(function), i);
        const char *name = spell(project, type, written_type(call, i));
        if (!name)
            return NULL;
        add(&text, format("%s%s", i ? ", " : "", name));
    }
    add(&text, ")");
    return text.bytes;
}

typedef LIST(CXCursor) cursor_list;

static enum CXChildVisitResult collect_template_parameter(CXCursor child, CXCursor parent,
                                                          CXClientData list) {
    (void)parent;
    if (child.kind >= CXCursor_TemplateTypeParameter && child.kind <= CXCursor_TemplateTemplateParameter)
        APPEND(*(cursor_list *)list, child);
    return CXChildVisit_Continue;
}

/* The type that an argument gives to a template's `T`, through a parameter such as `T` or `const T *`. */
static CXType type_given_to(CXCursor template_parameter, CXCursor pattern, CXCursor call) {
    CXType function = clang_getCursorType(pattern), given = {0};
    for (unsigned i = 0; (int)i < clang_getNumArgTypes(function) && !is_typedef(given); i++) {
        CXType type = clang_getArgType(function, i), written = written_type(call, i);
        for (; target_of(type).kind != CXType_Invalid; type = target_of(type))
            written = target_of(written);
        if (is_same(type, clang_getCursorType(template_parameter)))
            given = written;
    }
    return given;
}

const char *spell_deduced(struct project *project, CXCursor call, CXCursor kernel,
                          const struct token *angle) {
    CXCursor pattern = clang_getSpecializedCursorTemplate(kernel);
    cursor_list parameters = {0};
    clang_visitChildren(pattern, collect_template_parameter, &parameters);
    if (angle && may_spread(inside(angle)))
        return NULL;

    struct text text = {0};
    add(&text, "");
    for (unsigned i = angle ? (unsigned)count_items(inside(angle), true) : 0; i < parameters.count; i++) {
        CXType given = type_given_to(parameters.items[i], pattern, call);
        if (clang_Cursor_getTemplateArgumentKind(kernel, i) != CXTemplateArgumentKind_Type ||
            given.kind == CXType_Invalid)
            return NULL;
        CXType type = clang_Cursor_getTemplateArgumentType(kernel, i);
        const char *name = spell(project, clang_getCanonicalType(type), given);
        if (!name || clang_isVolatileQualifiedType(type) ||
            (clang_isConstQualifiedType(type) && strchr(name, '*')))
            return NULL;
        add(&text, format("%s%s%s", i ? ", " : "", clang_isConstQualifiedType(type) ? "const " : "", name));
    }
    return ends_in_pack(kernel) ? NULL : text.bytes;
}
