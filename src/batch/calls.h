/* What a call inside CUDA_REQUIRE means to an open step, by the names of the runtime's functions in its text.
 */
#pragma once
#include "batch/api.h"

/* Each asks more of the step than the one before it. */
enum culi_call {
    CULI_CAPTURED_CALL, /* CUDA captures it, or it has nothing to do with streams */
    CULI_COPY_CALL,     /* the same, unless it turns out to use ordinary host memory */
    CULI_EVENT_CALL,    /* as the next, but in a block that is being recorded, it is captured */
    CULI_ORDERED_CALL,  /* the step's work must have been started */
    CULI_WAITING_CALL,  /* that work must be done */
    CULI_FINAL_CALL     /* and the rest of the step is plain code */
};

/* `name` follows "cuda". For a function that is not listed, waiting is always right. */
CULI_FUNCTION enum culi_call culi_classify_function(const char *name) {
    static const struct {
        const char *start;
        enum culi_call call;
    } known[] = {
        {"Get", CULI_CAPTURED_CALL},
        {"Peek", CULI_CAPTURED_CALL},
        {"Launch", CULI_CAPTURED_CALL},
        {"MemsetAsync", CULI_CAPTURED_CALL},
        {"Memset2DAsync", CULI_CAPTURED_CALL},
        {"Memset3DAsync", CULI_CAPTURED_CALL},
        {"Func", CULI_CAPTURED_CALL},
        {"Occupancy", CULI_CAPTURED_CALL},
        {"DeviceGet", CULI_CAPTURED_CALL},
        {"PointerGet", CULI_CAPTURED_CALL},
        {"SetDevice(", CULI_CAPTURED_CALL},
        {"EventCreate", CULI_CAPTURED_CALL},
        {"MemcpyAsync", CULI_COPY_CALL},
        {"Memcpy2DAsync", CULI_COPY_CALL},
        {"Memcpy3DAsync", CULI_COPY_CALL},
        {"MemcpyToSymbolAsync", CULI_COPY_CALL},
        {"MemcpyFromSymbolAsync", CULI_COPY_CALL},
        {"EventRecord", CULI_EVENT_CALL},
        {"StreamWaitEvent", CULI_EVENT_CALL},
        {"Event", CULI_ORDERED_CALL},
        {"StreamQuery", CULI_ORDERED_CALL},
        {"MallocAsync", CULI_ORDERED_CALL},
        {"MallocFromPoolAsync", CULI_ORDERED_CALL},
        {"FreeAsync", CULI_ORDERED_CALL},
        {"MemPrefetch", CULI_ORDERED_CALL},
        {"GraphLaunch", CULI_ORDERED_CALL},
        {"StreamBeginCapture", CULI_FINAL_CALL},
        {"StreamDestroy", CULI_FINAL_CALL},
        {"DeviceReset", CULI_FINAL_CALL},
    };
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (*name == *known[i].start && strncmp(name, known[i].start, strlen(known[i].start)) == 0)
            return known[i].call;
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
