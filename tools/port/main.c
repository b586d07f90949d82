/* The command line of cuda-launch-port. */
#include "port.h"

#include <err.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static const char usage[] =
    "Usage: cuda-launch-port [OPTION]... PATH... [-- BUILD_FLAG...]\n"
    "Turns kernel<<<grid, block>>>(arguments) into CUDA_LAUNCH(kernel, (grid, block), arguments).\n"
    "Prints a diff for `git apply`, and lists on stderr each launch that has to stay as it is.\n"
    "A directory stands for the .cu and .cuh files under it and the files there that they include.\n"
    "\n"
    "  --write           edit the files in place\n"
    "  --check           list what could still be converted, and exit 1 if anything could\n"
    "  --header FILE     also declare the kernels in FILE and export them, for host code in C\n"
    "  -p, --build DIR   read DIR/compile_commands.json (by default in . or in build)\n"
    "  -h, --help        print this text\n"
    "  --version         print the version\n"
    "\n"
    "Build flags are optional. With them, deduced templates and overloads are converted too.\n"
    "An error, such as a file over 64 MiB, exits 2 and changes nothing.\n";

enum mode { MODE_DIFF, MODE_WRITE = 'w', MODE_CHECK = 'c' };

struct options {
    enum mode mode;
    const char *header, *build;
    char **paths, **flags;
};

static _Noreturn void finish(int status) {
    if (fflush(stdout) != 0 || ferror(stdout))
        err(EXIT_TROUBLE, "cannot write the output");
    exit(status);
}

static struct options read_options(int argc, char **argv) {
    static const struct option known[] = {{"write", no_argument, NULL, MODE_WRITE},
                                          {"check", no_argument, NULL, MODE_CHECK},
                                          {"header", required_argument, NULL, 'H'},
                                          {"build", required_argument, NULL, 'p'},
                                          {"help", no_argument, NULL, 'h'},
                                          {"version", no_argument, NULL, 'v'},
                                          {0}};
    struct options options = {0};
    for (int i = 1; i < argc; i++)
        if (strcmp(argv[i], "--") == 0) {
            options.flags = argv + i + 1;
            argv[argc = i] = NULL;
        }
    for (int option; (option = getopt_long(argc, argv, "hp:", known, NULL)) != -1;) {
        switch (option) {
        case MODE_WRITE:
        case MODE_CHECK:
            if (options.mode && (int)options.mode != option)
                errx(EXIT_TROUBLE, "give only one of --write and --check");
            options.mode = (enum mode)option;
            break;
        case 'H':
            options.header = optarg;
            break;
        case 'p':
            options.build = optarg;
            break;
        case 'h':
            fputs(usage, stdout);
            finish(EXIT_SUCCESS);
        case 'v':
            puts("cuda-launch-port " PORT_VERSION);
            finish(EXIT_SUCCESS);
        default:
            errx(EXIT_TROUBLE, "see --help");
        }
    }
    if (optind == argc)
        errx(EXIT_TROUBLE, "name a file or a directory; see --help");
    options.paths = argv + optind;
    return options;
}

static void report_launches(const struct file *file, enum mode mode, struct tally *tally) {
    EACH (launch, file->launches) {
        uint32_t line = (launch->first ? launch->first : launch->open)->line;
        tally->left += launch->obstacle != OBSTACLE_NONE;
        tally->done += launch->obstacle == OBSTACLE_NONE;
        if (launch->obstacle)
            note(file, line, explain(launch->obstacle));
        else if (mode == MODE_CHECK)
            printf("%s:%u: this launch can be converted\n", file->label, line);
        else if (launch->error_read)
            note(file, line,
                 format("note: a failure now stops the program before %s on line %u sees it",
                        launch->error_read->symbol->text, launch->error_read->line));
    }
}

static int port(struct project *project, struct options options) {
    if (!project->flags && !open_database(project, options.build) && options.build)
        errx(EXIT_TROUBLE, "%s: no readable compile_commands.json", quoted(options.build));
    for (char **path = options.paths; *path; path++)
        add_path(project, *path);
    struct file *header = options.header ? add_header(project, options.header) : NULL;
    read_project(project);
    if (project->failed)
        errx(EXIT_TROUBLE, "nothing was changed");

    struct tally launches = {0}, kernels = {0};
    EACH (file, project->files) {
        judge_launches(*file);
        report_launches(*file, options.mode, &launches);
    }
    if (header)
        kernels = declare_kernels(header);
    file_list changed = {0};
    EACH (file, project->files) {
        rewrite(*file, header);
        if ((*file)->edits.count)
            APPEND(changed, *file);
    }

    if (options.mode == MODE_WRITE && !save(changed))
        return EXIT_TROUBLE;
    if (options.mode == MODE_DIFF)
        EACH (file, changed)
            print_diff(*file, stdout);
    fflush(stdout);
    bool did = options.mode == MODE_WRITE;
    if (header)
        fprintf(stderr, "kernels: %zu %s, %zu left out\n", kernels.done, did ? "declared" : "to declare",
                kernels.left);
    fprintf(stderr, "launches: %zu %s, %zu left; files %s: %zu\n", launches.done,
            did ? "converted" : "to convert", launches.left, did ? "changed" : "to change", changed.count);
    return options.mode == MODE_CHECK && changed.count ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    struct options options = read_options(argc, argv);
    char directory[PATH_MAX];
    if (!getcwd(directory, sizeof directory))
        err(EXIT_TROUBLE, "cannot tell the working directory");

    struct project project = {
        .index = clang_createIndex(0, 0), .directory = directory, .flags = options.flags};
    int status = port(&project, options);
    clang_CompilationDatabase_dispose(project.database);
    clang_disposeIndex(project.index);
    pool_release();
    finish(status);
}
