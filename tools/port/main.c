/* The command line of cuda-launch-port. */
#include "diff.h"
#include "disk.h"
#include "match.h"
#include "project.h"

#include <err.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static const char usage[] =
    "Usage: cuda-launch-port [OPTION]... PATH...\n"
    "Turns kernel<<<grid, block>>>(arguments) into CUDA_LAUNCH(kernel, (grid, block), arguments).\n"
    "Prints a diff for `git apply`, and lists on stderr each launch that has to stay as it is.\n"
    "A directory stands for the .cu and .cuh files under it and the files there that they include.\n"
    "\n"
    "  --write           edit the files in place\n"
    "  --check           list what could still be converted, and exit 1 if anything could\n"
    "  --header FILE     also declare the kernels in FILE and export them, for host code in C\n"
    "  -h, --help        print this text\n"
    "  --version         print the version\n"
    "\n"
    "It needs no build flags. An error, such as a file over 64 MiB, exits 2 and changes nothing.\n";

enum { MANY_FILES = 5 }; /* from which on a project gains by compiling the library once */

enum mode { MODE_DIFF, MODE_WRITE = 'w', MODE_CHECK = 'c' };

struct options {
    enum mode mode;
    const char *header;
    char **paths;
};

static _Noreturn void finish(int status) {
    if (fflush(stdout) != 0 || ferror(stdout))
        err(EXIT_TROUBLE, "cannot write the output");
    exit(status);
}

static struct options read_options(int argc, char **argv) {
    static const struct option known[] = {
        {"write", no_argument, NULL, MODE_WRITE}, {"check", no_argument, NULL, MODE_CHECK},
        {"header", required_argument, NULL, 'H'}, {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},      {0}};
    struct options options = {0};
    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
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

int main(int argc, char **argv) {
    struct options options = read_options(argc, argv);
    char directory[PATH_MAX];
    struct project project = {.directory = getcwd(directory, sizeof directory)};
    if (!project.directory)
        err(EXIT_TROUBLE, "cannot tell the working directory");
    for (char **path = options.paths; *path; path++)
        add_path(&project, *path);
    if (options.header)
        add_header(&project, options.header);
    if (!port(&project))
        errx(EXIT_TROUBLE, "nothing was changed");

    bool writes = options.mode == MODE_WRITE;
    if (writes && !save(project.changed))
        return EXIT_TROUBLE;
    EACH (file, project.changed) {
        if (options.mode == MODE_DIFF)
            print_diff(*file, stdout);
        EACH (launch, (*file)->launches)
            if (options.mode == MODE_CHECK && !launch->obstacle)
                printf("%s: this launch can be converted\n", place_of(*file, launch->first));
    }
    fflush(stdout);
    if (project.changed.count >= MANY_FILES && !symbol_for("CUDA_LAUNCH_IMPLEMENTATION")->is_macro)
        fputs("note: to keep the build fast, compile with -DCUDA_LAUNCH_NO_IMPLEMENTATION, and add one file "
              "that "
              "defines CUDA_LAUNCH_IMPLEMENTATION and includes <cuda_launch.h>\n",
              stderr);
    if (options.header)
        fprintf(stderr, "kernels: %zu %s, %zu left out\n", project.kernels.done,
                writes ? "declared" : "to declare", project.kernels.left);
    fprintf(stderr, "launches: %zu %s, %zu left; files %s: %zu\n", project.launches.done,
            writes ? "converted" : "to convert", project.launches.left, writes ? "changed" : "to change",
            project.changed.count);
    finish(options.mode == MODE_CHECK && project.changed.count ? EXIT_FAILURE : EXIT_SUCCESS);
}
