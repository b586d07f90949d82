/* Asks Clang which kernel each launch calls, where there are build flags. That settles what the tokens left
 * open, and finds parameters that they let through. Macros and inactive branches are beyond it. */
#include "port.h"

#include <stdlib.h>

static bool is_plain(CXType type);

static enum CXVisitorResult check_field(CXCursor field, CXClientData plain) {
    *(bool *)plain &= is_plain(clang_getCursorType(field));
    return CXVisit_Continue;
}

static enum CXChildVisitResult check_member(CXCursor member, CXCursor parent, CXClientData plain) {
    (void)parent;
    if (member.kind == CXCursor_CXXBaseSpecifier)
        *(bool *)plain &= !clang_isVirtualBase(member) && is_plain(clang_getCursorType(member));
    else if (clang_CXXMethod_isVirtual(member) ||
             (member.kind == CXCursor_Destructor && !clang_CXXMethod_isDefaulted(member)))
        *(bool *)plain = false;
    return CXChildVisit_Continue;
}

/* libclang lists the fields of a template's instance, but its other members only on the template. */
static bool is_plain(CXType type) {
    type = clang_getCanonicalType(type);
    if (type.kind == CXType_ConstantArray)
        return is_plain(clang_getElementType(type));
    bool plain = true;
    if (type.kind == CXType_Record && !clang_isPODType(type)) {
        CXCursor record = clang_getTypeDeclaration(type);
        clang_Type_visitFields(type, check_field, &plain);
        clang_visitChildren(record, check_member, &plain);
        clang_visitChildren(clang_getSpecializedCursorTemplate(record), check_member, &plain);
    }
    return plain;
}

static bool takes_plain_types(CXType function) {
    for (int i = 0; i < clang_getNumArgTypes(function); i++) {
        CXType type = clang_getCanonicalType(clang_getArgType(function, (unsigned)i));
        if (type.kind == CXType_LValueReference || type.kind == CXType_RValueReference || !is_plain(type))
            return false;
    }
    return true;
}

static size_t count_defaulted(CXCursor call) {
    size_t count = 0;
    for (int i = 0; i < clang_Cursor_getNumArguments(call); i++)
        count += clang_Range_isNull(clang_getCursorExtent(clang_Cursor_getArgument(call, (unsigned)i))) != 0;
    return count;
}

static enum obstacle settle(struct launch *launch, CXCursor call, CXCursor kernel) {
    struct callee callee = callee_of((struct range){launch->first, launch->open});
    struct file *file = launch->open->scope->file;
    if (!takes_plain_types(clang_getCursorType(kernel)))
        return OBSTACLE_PARAMETER;
    if (count_defaulted(call) != launch->default_count)
        return OBSTACLE_DEFAULT;
    if (!callee.name || callee.name->symbol->counted_in != file)
        return launch->obstacle;

    bool overloaded = callee.name->symbol->overloads > 1;
    bool is_instance = !clang_Cursor_isNull(clang_getSpecializedCursorTemplate(kernel));
    if (!overloaded && launch->obstacle == OBSTACLE_OVERLOADED)
        return OBSTACLE_OVERLOADED; /* in a branch that these flags leave out */
    if (!overloaded && (!is_instance || !launch->obstacle || launch->obstacle == OBSTACLE_LIBRARY_NAME))
        return OBSTACLE_NONE;
    if (overloaded && !launch->obstacle && !is_instance && callee.qualifier)
        return OBSTACLE_NONE; /* its namesakes are in other namespaces */

    bool was_settled = !launch->obstacle && !launch->template_arguments;
    bool extensible = !overloaded && (callee.angle || callee.name_end == launch->open);
    launch->template_arguments = extensible ? spell_deduced(file->project, call, kernel, callee.angle) : NULL;
    if (!launch->template_arguments)
        launch->cast = spell_pointer_type(file->project, call, kernel, callee.angle);
    return launch->template_arguments || launch->cast || was_settled ? OBSTACLE_NONE : OBSTACLE_UNSPELLABLE;
}

static uint32_t offset_in_file(CXSourceLocation location) {
    unsigned offset;
    clang_getFileLocation(location, NULL, NULL, NULL, &offset);
    return offset;
}

/* A launch's span is its key, which holds for a launch within another's arguments too. */
static int compare_span(const void *key, const void *item) {
    const struct token *open = ((const struct launch *)item)->open;
    const uint32_t *span = key;
    return open->begin < span[0] ? 1 : open->begin >= span[1] ? -1 : 0;
}

static enum CXChildVisitResult visit_call(CXCursor cursor, CXCursor parent, CXClientData data) {
    struct file *file = data;
    CXFile home;
    clang_getExpansionLocation(clang_getCursorLocation(cursor), &home, NULL, NULL, NULL);
    if (parent.kind == CXCursor_TranslationUnit &&
        !clang_File_isEqual(home, clang_getFile(clang_Cursor_getTranslationUnit(cursor), file->path)))
        return CXChildVisit_Continue;
    if (cursor.kind != CXCursor_CallExpr)
        return CXChildVisit_Recurse;

    CXSourceRange extent = clang_getCursorExtent(cursor);
    uint32_t span[] = {offset_in_file(clang_getRangeStart(extent)),
                       offset_in_file(clang_getRangeEnd(extent))};
    struct launch *launch =
        bsearch(span, file->launches.items, file->launches.count, sizeof *launch, compare_span);
    CXCursor kernel = clang_getCursorReferenced(cursor);
    if (launch && (!launch->obstacle || launch->obstacle >= OBSTACLE_UNKNOWN) &&
        kernel.kind == CXCursor_FunctionDecl && launch->first->begin == span[0] &&
        launch->arguments->partner->end == span[1])
        launch->obstacle = settle(launch, cursor, kernel);
    return CXChildVisit_Recurse;
}

static enum CXChildVisitResult count_overloads(CXCursor cursor, CXCursor parent, CXClientData data) {
    struct file *file = data;
    (void)parent;
    struct symbol *name = symbol_for(file->project, keep_string(clang_getCursorSpelling(cursor)));
    if (cursor.kind == CXCursor_LinkageSpec ||
        (cursor.kind == CXCursor_Namespace &&
         (name->opened || clang_Cursor_isInlineNamespace(cursor) ||
          !clang_Location_isInSystemHeader(clang_getCursorLocation(cursor)))))
        return CXChildVisit_Recurse;
    bool function = cursor.kind == CXCursor_FunctionTemplate || cursor.kind == CXCursor_UsingDeclaration ||
                    (cursor.kind == CXCursor_FunctionDecl &&
                     clang_Cursor_isNull(clang_getSpecializedCursorTemplate(cursor)));
    if (function && clang_equalCursors(cursor, clang_getCanonicalCursor(cursor))) {
        name->overloads = name->counted_in == file ? name->overloads + 1 : 1;
        name->counted_in = file;
    }
    return CXChildVisit_Continue;
}

void consult_types(struct file *file) {
    bool may_help = false;
    EACH (launch, file->launches)
        may_help |=
            (!launch->obstacle || launch->obstacle >= OBSTACLE_UNKNOWN) && !launch->open->scope->macro;
    if (!may_help)
        return;

    const char *error;
    CXTranslationUnit unit = parse(file, LANGUAGE_CUDA, &error);
    if (!unit) { /* after an error Clang guesses at types */
        note(file, 0, format("note: judged without types, since Clang says: %s", error));
        return;
    }
    clang_visitChildren(clang_getTranslationUnitCursor(unit), count_overloads, file);
    clang_visitChildren(clang_getTranslationUnitCursor(unit), visit_call, file);
    clang_disposeTranslationUnit(unit);
}
