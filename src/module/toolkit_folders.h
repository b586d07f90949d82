/* Finds the NVRTC that is in use, and the toolkit's headers that were installed with it.
 *
 * NVRTC does not look for those headers by itself. The dynamic linker tells which file NVRTC is in, and each
 * kind of installation keeps the headers at a known path from that file's folder. */
#pragma once
#include "module/files.h"
#include "module/text.h"

#ifndef CULI_NO_NVRTC

/* The toolkit has two folders of headers: the runtime's, and that of CCCL (CUB, Thrust and cuda/std). Each is
 * recognized by one header in it. */
#define CULI_RUNTIME_HEADER "cuda_fp16.h"
#define CULI_CCCL_HEADER "cub/version.cuh"

/* Returns the path by which NVRTC was loaded, or NULL. dladdr is asked about one of NVRTC's strings, because
 * the address of one of its functions may be that of a stub in the program. */
CULI_COLD const char *culi_nvrtc_path(void) {
    struct culi_address_info info = {NULL, NULL, NULL, NULL};
    return culi_dladdr(nvrtcGetErrorString(NVRTC_SUCCESS), &info) ? info.file : NULL;
}

/* Writes the folder that holds one of the toolkit's headers, and returns whether there is one. */
CULI_COLD int culi_find_toolkit_folder(char folder[CULI_TEXT_SIZE], const char *header) {
    static const char *const places[] = {
        "../include",                 /* a toolkit, conda, or CUDA 13's wheels */
        "../include/cccl",            /* the same, from CUDA 13 on */
        "../../cuda_runtime/include", /* CUDA 12's wheels */
        "../../cuda_cccl/include",    /* the same */
        "../../include",              /* Debian */
        "../../include/cccl",         /* the same, from CUDA 13 on */
    };
    const char *loaded_as = culi_nvrtc_path();
    char *nvrtc = loaded_as ? culi_realpath(loaded_as, NULL) : NULL;
    int is_found = 0;
    for (size_t i = 0; nvrtc && !is_found && i < sizeof places / sizeof *places; i++) {
        struct culi_file_status status;
        char path[CULI_TEXT_SIZE] = "";
        folder[0] = '\0';
        culi_say(folder, "%.*s/%s", (int)(strrchr(nvrtc, '/') - nvrtc), nvrtc, places[i]);
        culi_say(path, "%s/%s", folder, header);
        is_found = culi_get_status(&status, CULI_AT_FDCWD, path) == 0;
    }
    free(nvrtc);
    return is_found;
}

#endif /* NVRTC */
