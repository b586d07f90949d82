/* The functions and records of Linux's C library that modules use.
 *
 * Their own headers would take hundreds of plain names from the program, such as `link` and `pause`, and hide
 * half of these functions unless it defines _GNU_SOURCE. So they are declared here under our prefix.
 * tests/module/system.c compares the copies with the originals. */
#pragma once
#include "module/api.h"

#include <errno.h>

/* This makes a function that we declare stand for the C library's function `name`. */
#define CULI_LINKED_AS(name) __asm__(#name)

/* Before glibc 2.34, these are in libdl and libpthread. cudart loads both, and a weak reference keeps them
 * off the program's link line. */
#define CULI_WEAKLY_LINKED_AS(name) __asm__(#name) __attribute__((__weak__))

/* ---- Shared libraries ---- */

enum { CULI_RTLD_LAZY = 1 };

/* This is Dl_info. */
struct culi_address_info {
    const char *file;
    const void *base, *symbol, *address;
};

void *culi_dlopen(const char *file, int mode) CULI_WEAKLY_LINKED_AS(dlopen);
void *culi_dlsym(void *library, const char *name) CULI_WEAKLY_LINKED_AS(dlsym);
int culi_dladdr(const void *address, struct culi_address_info *info) CULI_WEAKLY_LINKED_AS(dladdr);

/* Sets the pointer at `function` to a function of a library that the program need not link, and returns
 * whether there is one. The library stays loaded. */
CULI_COLD int culi_from_library(void *function, const char *file, const char *name) {
    void *library = culi_dlopen(file, CULI_RTLD_LAZY);
    void *address = library ? culi_dlsym(library, name) : NULL;
    memcpy(function, (const void *)&address, sizeof address);
    return address != NULL;
}

/* ---- Semaphores ---- */

/* This is sem_t. */
struct culi_semaphore {
    uint64_t words[4];
};

int culi_sem_init(struct culi_semaphore *semaphore, int is_shared, unsigned value)
    CULI_WEAKLY_LINKED_AS(sem_init);
int culi_sem_trywait(struct culi_semaphore *semaphore) CULI_WEAKLY_LINKED_AS(sem_trywait);

/* This is declared with the type of a cudaHostFn_t, so that it can be a user object's destructor. */
void culi_sem_post(void *semaphore) CULI_WEAKLY_LINKED_AS(sem_post);

/* ---- Files ---- */

enum {
    CULI_AT_FDCWD = -100,
    CULI_AT_EMPTY_PATH = 0x1000,
    CULI_STATX_BASIC_STATS = 0x7FF,
    CULI_O_WRONLY = 01,
    CULI_O_CREAT = 0100,
    CULI_O_EXCL = 0200,
    CULI_O_NONBLOCK = 04000,
    CULI_O_CLOEXEC = 02000000,
    CULI_S_IFMT = 0170000,
    CULI_S_IFREG = 0100000,
    CULI_S_IFDIR = 0040000,
    CULI_RLIMIT_FSIZE = 1,
    CULI_CLOCK_REALTIME = 0
};

/* This is struct statx_timestamp. */
struct culi_file_time {
    int64_t seconds;
    uint32_t nanoseconds, reserved;
};

/* This is struct statx, which unlike struct stat is the same on every processor. */
struct culi_file_status {
    uint32_t mask, block_size;
    uint64_t attributes;
    uint32_t links, owner, group;
    uint16_t mode, padding;
    uint64_t inode, size, blocks, attributes_mask;
    struct culi_file_time accessed, created, changed, modified;
    uint64_t rest[16];
};

/* This is struct dirent64. */
struct culi_folder_entry {
    uint64_t inode, offset;
    uint16_t length;
    uint8_t type;
    char name[256];
};

struct culi_folder; /* This is DIR. */

struct culi_folder *culi_opendir(const char *path) CULI_LINKED_AS(opendir);
struct culi_folder_entry *culi_readdir(struct culi_folder *folder) CULI_LINKED_AS(readdir64);
int culi_dirfd(struct culi_folder *folder) CULI_LINKED_AS(dirfd);
int culi_closedir(struct culi_folder *folder) CULI_LINKED_AS(closedir);
int culi_statx(int folder, const char *path, int flags, unsigned mask, struct culi_file_status *status)
    CULI_LINKED_AS(statx);
int culi_openat(int folder, const char *path, int flags, ...) CULI_LINKED_AS(openat);
int culi_mkdirat(int folder, const char *path, unsigned mode) CULI_LINKED_AS(mkdirat);
int culi_renameat(int folder, const char *path, int new_folder, const char *new_path)
    CULI_LINKED_AS(renameat);
int culi_unlinkat(int folder, const char *path, int flags) CULI_LINKED_AS(unlinkat);
FILE *culi_fdopen(int descriptor, const char *mode) CULI_LINKED_AS(fdopen);
char *culi_realpath(const char *path, char *resolved) CULI_LINKED_AS(realpath);

/* If the program's file defines a static function called `close`, a call to that symbol would reach it, and
 * not glibc's. So this uses glibc's other name for the function. */
int culi_close(int descriptor) CULI_LINKED_AS(__close);

/* ---- The process ---- */

unsigned culi_geteuid(void) CULI_LINKED_AS(geteuid);
int culi_getpid(void) CULI_LINKED_AS(getpid);
char *culi_secure_getenv(const char *name) CULI_LINKED_AS(secure_getenv);
int culi_getrlimit(int resource, uint64_t soft_and_hard[2]) CULI_LINKED_AS(getrlimit);
int culi_read_clock(int clock, int64_t seconds_and_nanoseconds[2]) CULI_LINKED_AS(clock_gettime);
