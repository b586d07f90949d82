/* The library's copies of the C library's records and constants, against the originals. */
#define _GNU_SOURCE
#include "slots.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <fenv.h>
#include <semaphore.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>

#define SAME(name) CHECK_EQUAL(CULI_##name, name)
#define SAME_FIELD(ours, our_field, theirs, their_field)                           \
    (CHECK_EQUAL(offsetof(struct ours, our_field), offsetof(theirs, their_field)), \
     CHECK_EQUAL(sizeof((struct ours *)0)->our_field, sizeof((theirs *)0)->their_field))

TEST(constants_are_the_c_library_s) {
    SAME(RTLD_LAZY), SAME(AT_FDCWD), SAME(AT_EMPTY_PATH), SAME(STATX_BASIC_STATS);
    SAME(O_WRONLY), SAME(O_CREAT), SAME(O_EXCL), SAME(O_NONBLOCK), SAME(O_CLOEXEC);
    SAME(S_IFMT), SAME(S_IFREG), SAME(S_IFDIR), SAME(RLIMIT_FSIZE), SAME(CLOCK_REALTIME);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    CHECK_EQUAL((intptr_t)CULI_DEFAULT_FLOAT_ENVIRONMENT, (intptr_t)FE_DFL_ENV);
}

TEST(records_are_the_c_library_s) {
    struct culi_float_environment environment;
    CHECK(sizeof environment.saved >= sizeof(fenv_t));
    CHECK_EQUAL(sizeof(struct culi_semaphore), sizeof(sem_t));
    CHECK_EQUAL(sizeof(uint64_t[2]), sizeof(struct rlimit));
    CHECK_EQUAL(sizeof(int64_t[2]), sizeof(struct timespec));
    CHECK_EQUAL(sizeof(struct culi_address_info), sizeof(Dl_info));
    CHECK_EQUAL(offsetof(struct culi_address_info, file), offsetof(Dl_info, dli_fname));
    SAME_FIELD(culi_folder_entry, name, struct dirent64, d_name);
    CHECK_EQUAL(sizeof(struct culi_file_status), sizeof(struct statx));
    SAME_FIELD(culi_file_status, owner, struct statx, stx_uid);
    SAME_FIELD(culi_file_status, mode, struct statx, stx_mode);
    SAME_FIELD(culi_file_status, inode, struct statx, stx_ino);
    SAME_FIELD(culi_file_status, size, struct statx, stx_size);
    SAME_FIELD(culi_file_status, accessed.seconds, struct statx, stx_atime.tv_sec);
    SAME_FIELD(culi_file_status, changed.seconds, struct statx, stx_ctime.tv_sec);
    SAME_FIELD(culi_file_status, modified.nanoseconds, struct statx, stx_mtime.tv_nsec);
}
