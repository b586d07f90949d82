/* What a call inside CUDA_REQUIRE means to an open step, by the names of the runtime's functions in its text.
 */
#pragma once
#include "batch/api.h"

/* Each asks more of the step than the one before it. */
enum culi_call {
    CULI_CAPTURED_CALL, /* CUDA captures it, or it has nothing to do with streams */
    CULI_COPY_CALL,     /* the same, unless it turns out to use ordinary host memory */
    CULI_ORDERED_CALL,  /* the step's work must have been started */
    CULI_WAITING_CALL,  /* that work must be done */
    CULI_FINAL_CALL     /* and the rest of the step is plain code */
};

/* `name` follows "cuda", and is matched by its start. For a function that is not listed, waiting is right. */
CULI_FUNCTION enum culi_call culi_classify_function(const char *name) {
    static const char *const starts[CULI_FINAL_CALL + 1][12] = {
        {"Get", "Peek", "Launch", "MemsetAsync", "Memset2DAsync", "Memset3DAsync", "Func", "Occupancy",
         "DeviceGet", "SetDevice(", "EventCreate"},
        {"MemcpyAsync", "Memcpy2DAsync", "Memcpy3DAsync", "MemcpyToSymbolAsync", "MemcpyFromSymbolAsync"},
        {"Event", "StreamWaitEvent", "StreamQuery", "MallocAsync", "MallocFromPoolAsync", "FreeAsync",
         "MemPrefetch", "GraphLaunch"},
        {NULL},
        {"StreamBeginCapture", "StreamDestroy", "DeviceReset"}};
    for (int call = 0; call <= CULI_FINAL_CALL; call++)
        for (const char *const *start = starts[call]; *start; start++)
            if (*name == **start && strncmp(name, *start, strlen(*start)) == 0)
                return (enum culi_call)call;
    return CULI_WAITING_CALL;
}

/* A function of the user's own may do anything. Its calls count as they would outside CUDA_REQUIRE. */
CULI_FUNCTION enum culi_call culi_classify(const char *text) {
    enum culi_call most = CULI_CAPTURED_CALL;
    while ((text = strstr(text, "cuda")) != NULL) {
        text += 4;
        const char *end = text + strcspn(text, "(),");
        if (*text >= 'A' && *text <= 'Z' && *end == '(' && text + strcspn(text, " ") >= end - 1) {
            const enum culi_call call = culi_classify_function(text);
            most = call > most ? call : most;
        }
    }
    return most;
}
