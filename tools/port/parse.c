/* Runs Clang's parser on a file. */
#include "port.h"

const char *keep_string(CXString string) {
    const char *text = clang_getCString(string);
    const char *kept = format("%s", text ? text : "");
    clang_disposeString(string);
    return kept;
}

static const char *first_error(CXTranslationUnit unit) {
    const char *error = NULL;
    for (unsigned i = 0; !error && i < clang_getNumDiagnostics(unit); i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(unit, i);
        if (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error)
            error = quoted(keep_string(clang_getDiagnosticSpelling(diagnostic)));
        clang_disposeDiagnostic(diagnostic);
    }
    return error;
}

CXTranslationUnit parse(const struct file *file, enum language language, const char **error) {
    string_list options = {0};
    APPEND(options, "-w");
    APPEND(options, language == LANGUAGE_C ? "-xc" : "-xcuda");
    if (language == LANGUAGE_CUDA) {
        APPEND(options, "--cuda-host-only");
        APPEND(options, "-nocudalib");
        APPEND(options, file->standard ? file->standard : "-std=c++17");
    }
    EACH (flag, file->flags)
        APPEND(options, *flag);

    struct CXUnsavedFile source = {file->path, file->bytes, file->size};
    CXTranslationUnit unit = clang_parseTranslationUnit(file->project->index, file->path, options.items,
                                                        (int)options.count, &source, 1, 0);
    *error = unit ? first_error(unit) : "Clang refused the flags";
    if (!*error)
        return unit;
    clang_disposeTranslationUnit(unit);
    return NULL;
}
