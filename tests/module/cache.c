/* The cache on disk. Each test has an empty folder to work in, and counts NVRTC's runs.
 *
 * A source defines a variable whose size tells which code was loaded. The library remembers nothing between
 * two compiles, so the second stands for a second start of the program. */
#define _GNU_SOURCE
#include "slots.h"

#include <cuda_launch_inline.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* ---- What the tests can see and change ---- */

static int compiles;
static void (*after_compile)(void);
static int starves_nvrtc; /* whether NVRTC can open no file */
static const char *moved_nvrtc;
static unsigned other_user; /* is added to this one's id */

nvrtcResult real_compile(nvrtcProgram, int, const char *const *) __asm__("__real_nvrtcCompileProgram");
nvrtcResult wrapped_compile(nvrtcProgram program, int count,
                            const char *const *flags) __asm__("__wrap_nvrtcCompileProgram");
nvrtcResult wrapped_compile(nvrtcProgram program, int count, const char *const *flags) {
    enum { most_files = 256 };
    struct rlimit files;
    int taken[most_files], taken_count = 0;
    CHECK_EQUAL(getrlimit(RLIMIT_NOFILE, &files), 0);
    if (starves_nvrtc) { /* a limit of 0 would also fail the driver's poll of the files that it has open */
        CHECK_EQUAL(setrlimit(RLIMIT_NOFILE, &(struct rlimit){most_files, files.rlim_max}), 0);
        for (int file = dup(STDOUT_FILENO); file >= 0; file = dup(STDOUT_FILENO))
            taken[taken_count++] = file;
    }
    const nvrtcResult result = real_compile(program, count, flags);
    while (taken_count)
        close(taken[--taken_count]);
    CHECK_EQUAL(setrlimit(RLIMIT_NOFILE, &files), 0);
    compiles++;
    if (after_compile)
        after_compile();
    return result;
}

int real_dladdr(const void *address, Dl_info *info) __asm__("__real_dladdr");
int wrapped_dladdr(const void *address, Dl_info *info) __asm__("__wrap_dladdr");
int wrapped_dladdr(const void *address, Dl_info *info) {
    info->dli_fname = moved_nvrtc;
    return moved_nvrtc ? 1 : real_dladdr(address, info);
}

uid_t real_geteuid(void) __asm__("__real_geteuid");
uid_t wrapped_geteuid(void) __asm__("__wrap_geteuid");
uid_t wrapped_geteuid(void) { return real_geteuid() + other_user; }

/* ---- Files ---- */

static char scratch[] = "/tmp/cuda-launch-test-XXXXXX";
static pid_t owner;

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_scratch(void) {
    if (getpid() == owner)
        CHECK_EQUAL(nftw(scratch, remove_one, 8, FTW_DEPTH | FTW_PHYS), 0);
}

/* Turning off the driver's cache turns off NVRTC's own. */
static void set_up(void) {
    owner = getpid();
    umask(022);
    CHECK(mkdtemp(scratch) && chdir(scratch) == 0 && atexit(remove_scratch) == 0);
    CHECK(mkdir("first", 0700) == 0 && mkdir("second", 0700) == 0 && mkdir("second/sub", 0700) == 0);
    CHECK(setenv("CUDA_LAUNCH_CACHE", "cache", 1) == 0 && setenv("CUDA_CACHE_DISABLE", "1", 1) == 0);
    CHECK(setenv("HOME", scratch, 1) == 0 && unsetenv("XDG_CACHE_HOME") == 0);
}

static void write_bytes(const char *path, const char *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    CHECK(file);
    const size_t written = fwrite(bytes, 1, size, file);
    CHECK(fclose(file) == 0 && written == size);
}

static void write_text(const char *path, const char *text) { write_bytes(path, text, strlen(text)); }

static char first_file[256];

/* Also sets `first_file`. */
static size_t count_files(const char *pattern) {
    glob_t found = {0};
    const size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    snprintf(first_file, sizeof first_file, "%s", count ? found.gl_pathv[0] : "");
    globfree(&found);
    return count;
}

/* ---- Compiling ---- */

#define SIZED(size) \
    "\n__device__ char v[" size "];\n__global__ void k(int *p, int n) { *p = n + v[0] + sizeof v; }"
#define LIST(...) ((const char *[]){__VA_ARGS__, NULL})

static cuda_launch_module_options options;

static size_t size_from(const char *source) {
    cuda_launch_module *module;
    size_t size;
    CUDA_REQUIRE(cuda_launch_module_compile(&module, source, &options));
    CUDA_REQUIRE(cuda_launch_module_symbol(module, "v", NULL, &size));
    CUDA_REQUIRE(CUDA_KERNEL_BIND(store, module, "k"));
    CUDA_LAUNCH(store, (1, 1), cell(), 100);
    check_stored("k", 100, 100 + (int)size);
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
    return size;
}

#define CHECK_START(source, size, has_compiled)  \
    do {                                         \
        compiles = 0;                            \
        CHECK_EQUAL(size_from(source), size);    \
        CHECK_EQUAL(compiles > 0, has_compiled); \
    } while (0)
#define CHECK_COMPILED(source, size) CHECK_START(source, size, 1)
#define CHECK_CACHED(source, size) CHECK_START(source, size, 0)
#define CHECK_COMPILED_ONCE(source, size) \
    do {                                  \
        CHECK_COMPILED(source, size);     \
        CHECK_CACHED(source, size);       \
    } while (0)

/* ---- The key ---- */

TEST(the_source_and_each_option_are_in_the_key) {
    set_up();
    CHECK_COMPILED_ONCE(SIZED("1"), 1);
    CHECK_COMPILED_ONCE(SIZED("2"), 2);
    CHECK_CACHED(SIZED("1"), 1);
    options.flags = LIST("-DN=3");
    CHECK_COMPILED_ONCE(SIZED("N"), 3);
    options.flags = LIST("-DN=4");
    CHECK_COMPILED_ONCE(SIZED("N"), 4);
    CHECK_COMPILED_ONCE(SIZED("sizeof __FILE__"), sizeof "source");
    options.file_name = "a.cu";
    CHECK_COMPILED_ONCE(SIZED("sizeof __FILE__"), sizeof "a.cu");
}

TEST(the_working_folder_is_in_the_key_where_nvrtc_writes_it_into_the_code) {
    set_up();
    CHECK_EQUAL(setenv("CUDA_LAUNCH_CACHE", check_format("%s/cache", scratch), 1), 0);
    options.flags = LIST("-lineinfo");
    CHECK_COMPILED_ONCE(SIZED("1"), 1);
    CHECK_EQUAL(chdir("first"), 0);
    CHECK_COMPILED_ONCE(SIZED("1"), 1);
}

TEST(the_device_and_nvrtc_are_in_the_key) {
    set_up();
    moved_nvrtc = "./nvrtc";
    write_text(moved_nvrtc, "a release");
    CHECK_COMPILED_ONCE(SIZED("1"), 1);
    write_text(moved_nvrtc, "its update");
    CHECK_COMPILED_ONCE(SIZED("1"), 1);
    if (check_on_gpu)
        return;
    standin.device_count = 2;
    CHECK_COMPILED_ONCE(SIZED("__CUDA_ARCH__"), 900);
    CUDA_REQUIRE(cudaSetDevice(1));
    CHECK_COMPILED_ONCE(SIZED("__CUDA_ARCH__"), 860);
}

TEST(instances_and_the_types_of_extern_c_kernels_are_kept) {
    const char *source = "extern \"C\" __global__ void real(int *, float) {}\n"
                         "typedef int number; template <class T> __global__ void any(int *, T) {}";
    const char *const *const lists[] = {LIST("any<float>"), LIST("any<number>"), LIST("any<number>")};
    set_up();
    for (int start = 0; start < 3; start++) {
        cuda_launch_module *module;
        options.instances = lists[start];
        compiles = 0;
        CUDA_REQUIRE(cuda_launch_module_compile(&module, source, &options));
        CHECK_EQUAL(compiles > 0, start < 2);
        CHECK_REFUSED(CUDA_KERNEL_BIND(store, module, "real"), cudaErrorInvalidValue, "but float in");
        CHECK_EQUAL(CUDA_KERNEL_BIND(store, module, "any<number>"),
                    start ? cudaSuccess : cudaErrorSymbolNotFound);
        CUDA_REQUIRE(cuda_launch_module_destroy(module));
    }
}

TEST(a_header_that_is_edited_shadowed_or_removed_is_compiled_again) {
    const char *source = "#include <outer.h>" SIZED("N");
    set_up();
    options.include_paths = LIST("first", "second");
    write_text("second/outer.h", "#include \"sub/middle.h\"");
    write_text("second/sub/middle.h", "#include \"inner.h\"");
    write_text("second/sub/inner.h", "#define N 1");
    CHECK_COMPILED_ONCE(source, 1);
    write_text("second/sub/inner.h", "#define N 1");
    CHECK_CACHED(source, 1);
    write_text("second/sub/inner.h", "#define N 2");
    CHECK_COMPILED_ONCE(source, 2);
    write_text("first/outer.h", "#define N 3");
    CHECK_COMPILED_ONCE(source, 3);
    CHECK_EQUAL(remove("first/outer.h"), 0);
    CHECK_COMPILED_ONCE(source, 2);
}

/* A header that is old enough is known by its stamp, and is not read. */
TEST(an_old_header_that_is_edited_in_place_is_compiled_again) {
    const char *source = "#include \"n.h\"" SIZED("N");
    struct stat before;
    set_up();
    write_text("n.h", "#define N 1");
    CHECK_EQUAL(stat("n.h", &before), 0);
    sleep(CULI_COARSEST_TICK + 1);
    CHECK_COMPILED_ONCE(source, 1);
    write_text("n.h", "#define N 2");
    CHECK_EQUAL(utimensat(AT_FDCWD, "n.h", (struct timespec[]){before.st_atim, before.st_mtim}, 0), 0);
    CHECK_COMPILED_ONCE(source, 2);
}

static void edit_header(void) { write_text("n.h", "#define N 2"); }

TEST(a_header_that_is_edited_during_the_compile_is_compiled_again) {
    set_up();
    write_text("n.h", "#define N 1");
    after_compile = edit_header;
    CHECK_COMPILED("#include \"n.h\"" SIZED("N"), 1);
    CHECK_COMPILED_ONCE("#include \"n.h\"" SIZED("N"), 2);
}

/* Each way leads to first/n.h. */
TEST(every_way_to_include_a_header_is_followed) {
    const struct {
        const char *head;
        const char *const *flags;
        int is_cached;
    } ways[] = {
        {"#include <n.h>", LIST("-Ifirst"), 1},
        {"#include <n.h>", LIST(" -I first "), 1},
        {"#include <n.h>", LIST("-I=first"), 1},
        {"#include <n.h>", LIST("--include-path=first"), 1},
        {"#include <n.h>", LIST("--include-path", "first"), 1},
        {"#include <next.h>", LIST("-Isecond", "-Ifirst"), 1},
        {"#include <math.h>", LIST("-Isecond"), 1},
        {"", LIST("-include", "first/n.h"), 1},
        {"", LIST("--pre-include=n.h", "-Ifirst"), 1},
        {"#include \"absolute.h\"", NULL, 1},
        {"#include \"second/cycle.h\"", NULL, 1},
        {" # /* a\n b */ include/**/\"first/n.h\" // #include MACRO", NULL, 1},
        {"#inc\\\nlude \"first/\\\r\nn.h\"", NULL, 1},
        {"%:include \"first/n.h\"", NULL, 1},
        {"#define NAME \"first/n.h\"\n#include NAME", NULL, 0},
        {"#define TEXT(x) #x\n/**/ # /**/ include TEXT(first/n.h)", NULL, 0},
        {"#include NAME", LIST("-DNAME=\"first/n.h\""), 0},
    };
    set_up();
    write_text("second/next.h", "#include_next <n.h>");
    write_text("second/math.h", "#include \"../first/n.h\"");
    write_text("second/cycle.h", "#ifndef CYCLE\n#define CYCLE\n#include \"../second/cycle.h\"\n#include "
                                 "\"sub/../cycle.h\"\n#include \"../first/n.h\"\n#endif");
    write_text("absolute.h", check_format("#include <%s/first/n.h>", scratch));
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        char source[512];
        snprintf(source, sizeof source, "%s%s", ways[i].head, SIZED("N"));
        options.flags = ways[i].flags;
        write_text("first/n.h", "#define N 1");
        CHECK_COMPILED(source, 1);
        CHECK_START(source, 1, !ways[i].is_cached);
        write_text("first/n.h", "#define N 2");
        CHECK_COMPILED(source, 2);
    }
}

TEST(a_header_that_is_only_asked_about_is_followed) {
    static const char *const questions[] = {
        "#if __has_include ( \"extra.h\" )",
        "#define MY_HAS_INCLUDE(x) __has_include(x)\n#if MY_HAS_INCLUDE(\"extra.h\")",
        "#define HAS(x) __has_include(x)\n#if HAS(\"extra.h\")",
        "#define NAME \"extra.h\"\n#if __has_include(NAME)",
        "#define HAS __has_include\n#if HAS(\"extra.h\")",
    };
    set_up();
    for (size_t i = 0; i < sizeof questions / sizeof *questions; i++) {
        char source[512];
        snprintf(source, sizeof source, "%s\n#define N 2\n#else\n#define N 1\n#endif%s", questions[i],
                 SIZED("N"));
        CHECK_COMPILED(source, 1);
        CHECK_START(source, 1, i >= 2);
        write_text("extra.h", "");
        CHECK_COMPILED(source, 2);
        CHECK_EQUAL(remove("extra.h"), 0);
    }
}

TEST(a_source_with_the_toolkit_s_headers_is_compiled_once) {
    set_up();
    CHECK_COMPILED_ONCE(
        "#include <cuda_bf16.h>\n#include <cooperative_groups.h>\n#include <cooperative_groups/reduce.h>\n"
        "#include <cub/block/block_reduce.cuh>\n#include <array>" SIZED("sizeof(__nv_bfloat16)"),
        2);
}

TEST(what_depends_on_the_clock_or_makes_other_files_is_not_kept) {
    set_up();
    CHECK_COMPILED(SIZED("sizeof __TIME__"), 9);
    options.flags = LIST("-DWHEN=__DATE__");
    CHECK_COMPILED(SIZED("sizeof WHEN"), 12);
    options.flags = LIST("--time=times.csv");
    CHECK_COMPILED(SIZED("1"), 1);
    CHECK_EQUAL(count_files("cache/*"), 0);
}

/* ---- Errors ---- */

TEST(an_error_is_the_same_at_each_start_until_it_is_mended) {
    const char *source = "#include \"n.h\"" SIZED("N");
    cuda_launch_module *module;
    set_up();
    for (int start = 0; start < 4; start++) {
        if (start == 2)
            write_text("n.h", "#define N wrong");
        compiles = 0;
        CHECK_REFUSED(cuda_launch_module_compile(&module, source, NULL), cudaErrorInvalidSource,
                      start < 2 ? "open source file \"n.h\"" : "\"wrong\" is undefined");
        CHECK_EQUAL(compiles > 0, start % 2 == 0);
    }
    write_text("n.h", "#define N 1");
    CHECK_COMPILED_ONCE(source, 1);
}

TEST(an_error_that_may_pass_is_not_kept) {
    const char *source = "#include \"n.h\"" SIZED("N");
    cuda_launch_module *module;
    set_up();
    write_text("n.h", "#define N 1");
    CHECK_COMPILED(SIZED("1"), 1); /* NVRTC loads its own files */
    starves_nvrtc = 1;
    CHECK_REFUSED(cuda_launch_module_compile(&module, source, NULL), cudaErrorInvalidSource,
                  "Too many open files");
    starves_nvrtc = 0;
    CHECK_COMPILED_ONCE(source, 1);
}

/* ---- The folder ---- */

TEST(the_environment_chooses_the_folder) {
    struct stat status;
    set_up();
    CHECK_EQUAL(setenv("CUDA_LAUNCH_CACHE", "0", 1), 0);
    CHECK_COMPILED(SIZED("1"), 1);
    CHECK_COMPILED(SIZED("1"), 1);
    CHECK(count_files("0") == 0 && count_files(".cache") == 0);
    CHECK_EQUAL(setenv("CUDA_LAUNCH_CACHE", "", 1), 0);
    CHECK_COMPILED_ONCE(SIZED("1"), 1);
    CHECK_EQUAL(count_files(".cache/cuda-launch/*"), 1);
    CHECK(stat(first_file, &status) == 0 && (status.st_mode & 0777) == 0600);
    CHECK(stat(".cache/cuda-launch", &status) == 0 && (status.st_mode & 0777) == 0700);
    CHECK_EQUAL(setenv("XDG_CACHE_HOME", check_format("%s/caches", scratch), 1), 0);
    CHECK_COMPILED_ONCE(SIZED("1"), 1);
    CHECK_EQUAL(count_files("caches/cuda-launch/*"), 1);
    CHECK_EQUAL(setenv("CUDA_LAUNCH_CACHE", "a %s//b c/", 1), 0);
    CHECK_COMPILED_ONCE(SIZED("1"), 1);
    CHECK_EQUAL(count_files("a %s/b c/*"), 1);
    CHECK(unsetenv("CUDA_LAUNCH_CACHE") == 0 && unsetenv("XDG_CACHE_HOME") == 0 && unsetenv("HOME") == 0);
    CHECK_COMPILED(SIZED("1"), 1);
}

TEST(what_another_user_can_write_is_never_loaded) {
    set_up();
    CHECK_COMPILED_ONCE(SIZED("1"), 1);
    static const mode_t shared[] = {0720, 0702, 01777};
    for (size_t i = 0; i < sizeof shared / sizeof *shared; i++) {
        CHECK_EQUAL(chmod("cache", shared[i]), 0);
        CHECK_COMPILED(SIZED("1"), 1);
        CHECK_COMPILED(SIZED("2"), 2);
    }
    CHECK_EQUAL(chmod("cache", 0755), 0);
    other_user = 1;
    CHECK_COMPILED(SIZED("1"), 1);
    other_user = 0;
    CHECK_CACHED(SIZED("1"), 1);
    CHECK_EQUAL(count_files("cache/*"), 1);
    CHECK_EQUAL(chmod(first_file, 0606), 0);
    CHECK_COMPILED_ONCE(SIZED("1"), 1);
}

TEST(a_damaged_file_costs_one_compile) {
    char path[sizeof first_file];
    uint64_t seed = 1;
    size_t size;
    set_up();
    CHECK_COMPILED_ONCE(SIZED("1"), 1);
    CHECK_EQUAL(count_files("cache/*"), 1);
    memcpy(path, first_file, sizeof path);
    for (size_t trial = 0; trial < 24; trial++) {
        char *bytes = read_whole(path, &size);
        const size_t at = trial < 6 ? trial * 2 : check_random(&seed, (uint32_t)size);
        bytes[at] = (char)(bytes[at] ^ 1 << trial % 8);
        write_bytes(path, bytes, trial % 2 ? size : at);
        CHECK_COMPILED_ONCE(SIZED("1"), 1);
    }
    CHECK(remove(path) == 0 && mkfifo(path, 0600) == 0);
    CHECK_COMPILED_ONCE(SIZED("1"), 1);

    /* A sound file of another job's, as if their keys had one digest. */
    const char *bytes = read_whole(path, &size);
    CHECK_EQUAL(remove(path), 0);
    CHECK_COMPILED(SIZED("2"), 2);
    CHECK_EQUAL(count_files("cache/*"), 1);
    write_bytes(first_file, bytes, size);
    CHECK_COMPILED_ONCE(SIZED("2"), 2);
}

TEST(a_cache_that_cannot_be_written_costs_only_compiles) {
    struct rlimit size;
    set_up();
    write_text("cache", "a file in the folder's place");
    CHECK_COMPILED(SIZED("1"), 1);
    CHECK_EQUAL(remove("cache"), 0);

    CHECK_COMPILED(SIZED("1"), 1);
    CHECK(count_files("cache/*") == 1 && remove(first_file) == 0 && mkdir(first_file, 0700) == 0);
    CHECK_COMPILED(SIZED("1"), 1);

    CHECK(getrlimit(RLIMIT_FSIZE, &size) == 0 &&
          setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, size.rlim_max}) == 0);
    CHECK_COMPILED(SIZED("2"), 2);
    CHECK_EQUAL(setrlimit(RLIMIT_FSIZE, &size), 0);
    CHECK_EQUAL(count_files("cache/*"), 1); /* no temporary file is left */
}

/* The file is sparse. */
static void add_old_file(const char *path, off_t size, time_t last_use) {
    write_text(path, "");
    CHECK_EQUAL(truncate(path, size), 0);
    CHECK_EQUAL(utimensat(AT_FDCWD, path, (struct timespec[]){{last_use, 0}, {1, 0}}, 0), 0);
}

TEST(the_files_that_were_used_longest_ago_are_dropped_and_no_others) {
    set_up();
    CHECK_COMPILED(SIZED("1"), 1);
    CHECK(count_files("cache/*") == 1 && remove(first_file) == 0);
    const char group = first_file[strlen("cache/")];
    add_old_file(check_format("cache/%c%015d.culi", group, 1), 40 << 20, 3000);
    add_old_file(check_format("cache/%c%015d.culi", group, 2), 40 << 20, 2000);
    add_old_file(check_format("cache/%c%015d-1-0x1.culi", group, 3), 40 << 20, 1000);
    add_old_file(check_format("cache/%c%015d.txt", group, 4), 80 << 20, 1);
    add_old_file(check_format("cache/%c-of-the-user.culi", group), 80 << 20, 1);
    for (int i = 0; i < 300; i++)
        add_old_file(check_format("cache/%cf%014d.culi", group, i), 1, 500 - i);
    CHECK_COMPILED_ONCE(SIZED("1"), 1);
    CHECK_EQUAL(count_files("cache/?00000000000000[123]*"), 1);
    CHECK_HAS(first_file, "1.culi");
    CHECK_EQUAL(count_files("cache/?f00000000000*"), (24 << 20) / CULI_LEAST_FILE_BYTES - 1);
    CHECK_HAS(first_file, "0000.culi");
    CHECK_EQUAL(count_files("cache/*.txt") + count_files("cache/*user*"), 2);
}

/* ---- Whole processes ---- */

static const char *const shared_sources[] = {SIZED("1"), SIZED("2"), SIZED("3")};

/* Each also removes a file now and then, as a user may. */
static void share_cache(uint64_t seed) {
    for (int turn = 0; turn < 20; turn++) {
        const uint32_t which = check_random(&seed, 3);
        CHECK_EQUAL(size_from(shared_sources[which]), which + 1);
        if (turn % 4 == 0 && count_files("cache/*"))
            (void)remove(first_file);
    }
    exit(EXIT_SUCCESS);
}

TEST(processes_share_a_cache_at_once) {
    int status = 0;
    set_up();
    for (uint64_t seed = 1; seed <= 4; seed++)
        if (fork() == 0)
            share_cache(seed);
    for (int i = 0; i < 4; i++)
        CHECK(wait(&status) > 0 && status == 0);
    CHECK(count_files("cache/*") <= 3);
}

CUDA_DEVICE_CODE(helpers, static int twice(int v) { return 2 * v; });

static void run_loops(void) {
    int *x = cell(), total = 0;
    __half *halves = (__half *)(void *)(x + 1);
    *x = 3;
    CUDA_FOR_ALL((i), (1), (x, helpers), { x[i] = twice(x[i]); });
    CUDA_FOR_ALL((i), (1), (x, halves), { halves[i] = __float2half(x[i]); });
    CUDA_FOR_ALL((i), (1), (halves, CUDA_REDUCE(sum, total)), { total += (int)__half2float(halves[i]); });
    CHECK(check_on_gpu ? total == 6 : standin_launches() == 3);
    fprintf(stderr, "%s", compiles ? "compiled" : "cached");
}

TEST(a_second_start_compiles_no_loop) {
    set_up();
    for (int start = 0; start < 2; start++) {
        const struct check_child *child = check_run_child(run_loops);
        CHECK_HAS(child->errors, start ? "cached" : "compiled");
        CHECK_EQUAL(child->exit_status, 0);
    }
}
