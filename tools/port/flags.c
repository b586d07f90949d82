/* Takes from a build's flags, nvcc's or Clang's, those that decide what the source means. */
#include "port.h"

#include <unistd.h>

static bool try_database(struct project *project, const char *directory) {
    if (access(format("%s/compile_commands.json", directory), F_OK) != 0)
        return false;
    project->database = clang_CompilationDatabase_fromDirectory(directory, NULL);
    return project->database;
}

bool open_database(struct project *project, const char *directory) {
    return directory ? try_database(project, directory)
                     : try_database(project, ".") || try_database(project, "build");
}

static const char *from(const char *directory, const char *path) {
    return path[0] == '/' ? path : format("%s/%s", directory, path);
}

/* The value of `-Ix`, `-I=x` or `-I x` at word `*at`, which moves to its last word. NULL for another option.
 */
static const char *value_of(const char *option, string_list words, size_t *at) {
    size_t size = strlen(option);
    const char *word = words.items[*at];
    if (!word || strncmp(word, option, size) != 0)
        return NULL;
    if (word[size])
        return word + size + (word[size] == '=');
    return *at + 1 < words.count ? words.items[++*at] : "";
}

/* CMake hands nvcc its include directories in such a file, in double quotes where they hold spaces. */
static string_list read_options_file(struct project *project, const char *path) {
    string_list words = {0};
    struct file options = {.project = project, .path = path, .label = quoted(path)};
    if (!load(&options))
        return words;
    struct text word = {0};
    bool in_quotes = false;
    for (const char *at = options.bytes; at <= options.bytes + options.size; at++) {
        if (*at == '"') {
            in_quotes = !in_quotes;
        } else if (*at && (in_quotes || !strchr(" \t\r\n", *at))) {
            add_bytes(&word, at, 1);
        } else if (word.size) {
            APPEND(words, word.bytes);
            word = (struct text){0};
        }
    }
    return words;
}

/* The toolkit's headers are large, and would lend their meanings to the project's names. */
static bool is_in_toolkit(const char *directory) {
    return access(format("%s/cuda_runtime.h", directory), F_OK) == 0 ||
           access(format("%s/../cuda_runtime.h", directory), F_OK) == 0;
}

static void keep(struct file *file, const char *option, const char *value) {
    APPEND(file->flags, option);
    APPEND(file->flags, value);
}

static void take_flags(struct file *file, string_list words, const char *directory, bool nested) {
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i], *value;
        // NOLINTBEGIN(bugprone-assignment-in-if-condition): each test may consume a word
        if ((value = value_of("-I", words, &i)) || (value = value_of("--include-path", words, &i)) ||
            (value = value_of("-iquote", words, &i))) {
            keep(file, "-I", from(directory, value));
            if (!is_in_toolkit(from(directory, value)))
                APPEND(file->include_path, from(directory, value));
        } else if ((value = value_of("-isystem", words, &i))) {
            keep(file, "-isystem", from(directory, value));
        } else if ((value = value_of("-include", words, &i)) ||
                   (value = value_of("--pre-include", words, &i))) {
            keep(file, "-include",
                 access(from(directory, value), F_OK) == 0 ? from(directory, value) : value);
        } else if ((value = value_of("-D", words, &i)) || (value = value_of("--define-macro", words, &i))) {
            keep(file, "-D", value);
            if (strchr(value, '='))
                symbol_for(file->project, strchr(value, '=') + 1)->aliased = true;
        } else if ((value = value_of("-U", words, &i))) {
            keep(file, "-U", value);
        } else if ((value = value_of("-std", words, &i)) || (value = value_of("--std", words, &i))) {
            file->standard = strstr(value, "++") ? format("-std=%s", value) : NULL;
        } else if ((value = value_of("--cuda-path", words, &i))) {
            APPEND(file->flags, format("--cuda-path=%s", from(directory, value)));
        } else if (!nested && (value = value_of("--options-file", words, &i))) {
            take_flags(file, read_options_file(file->project, from(directory, value)), directory, true);
        } else if (i == 0 && ends_with(word, "/bin/nvcc")) {
            APPEND(file->flags, format("--cuda-path=%s", directory_of(directory_of(word))));
        }
        // NOLINTEND(bugprone-assignment-in-if-condition)
    }
    file->has_flags = true;
}

void find_flags(struct file *file) {
    struct project *project = file->project;
    string_list words = {0};
    if (project->flags) {
        for (char **flag = project->flags; *flag; flag++)
            APPEND(words, *flag);
        take_flags(file, words, project->directory, false);
    } else if (project->database) { /* for a header, libclang lends the command of a file nearby */
        CXCompileCommands commands =
            clang_CompilationDatabase_getCompileCommands(project->database, file->path);
        CXCompileCommand command = clang_CompileCommands_getCommand(commands, 0);
        for (unsigned i = 0; i < clang_CompileCommand_getNumArgs(command); i++)
            APPEND(words, keep_string(clang_CompileCommand_getArg(command, i)));
        if (command)
            take_flags(file, words, keep_string(clang_CompileCommand_getDirectory(command)), false);
        clang_CompileCommands_dispose(commands);
    }
}
