/* Adds a fix to a message that ends with the compiler's log. */
#pragma once
#include "inline/records.h"

#define CULI_DEFINE_IT \
    "put its definition in a CUDA_DEVICE_CODE(name, ...), and add that name to the captures"
#define CULI_IS_A_FUNCTION \
    "add @ to the captures; or, to use CUDA's function as a value, first store it in a pointer of its type"

/* What follows an undefined name in the statement that is quoted below it, and so what the name can be. */
CULI_COLD const char *culi_advice_for_name(const char *error) {
    const char *statement = strchr(error, '\n'), *below = statement ? strchr(statement + 1, '\n') : NULL;
    const size_t column = below ? strspn(below + 1, " ") + 1 : 0;
    const char *next = below && below[column] == '^' && statement + column < below ? statement + column : "";
    while (culi_is_name(*next))
        next++;
    next += strspn(next, " ");
    if (culi_is_name(*next))
        return "the device does not know the type @; " CULI_DEFINE_IT;
    if (*next == '(')
        return "if @ is a macro, capture it with the parameters of its #define, as in "
               "CUDA_CAPTURE_MACRO(@(a, b)); "
               "if it is a function, " CULI_DEFINE_IT;
    return "add @ to the captures; if it is a macro, add CUDA_CAPTURE_MACRO(@); if it is an enumerator, add "
           "CUDA_CAPTURE_CONSTANT(@); if it is a type, " CULI_DEFINE_IT;
}

/* The advice is for the first error that has any. In it, @ is the name that the error quotes. */
CULI_COLD void culi_say_advice(char *text) {
    static const struct {
        const char *words, *advice;
    } known[] = {
        {"error: identifier \"", NULL},
        {"which instance of overloaded function \"", CULI_IS_A_FUNCTION},
        {"\" matches the required type", CULI_IS_A_FUNCTION},
        {"incomplete type", "the device does not know that type; " CULI_DEFINE_IT},
        {"different sizes", "give the type one definition, in a CUDA_DEVICE_CODE"},
        {"the value of parameter \"", "if @ is an enumerator, capture it as CUDA_CAPTURE_CONSTANT(@)"},
        {"\" is not a macro as",
         "if @ has parameters, write them as its #define does, as in CUDA_CAPTURE_MACRO(@(a, b)); "
         "if it is an enumerator, write CUDA_CAPTURE_CONSTANT(@); if it is a variable, write just @"},
        {"modifiable lvalue", "captures are const, since a write to one would be lost; to get a result out, "
                              "capture it with CUDA_REDUCE; to work on it, make a local copy"},
        {"argument of type \"const ",
         "captures are const; pass a local copy, or let the function take a pointer to const"},
        {"const culi_reduced_pointer<",
         "a reduced pointer leads to one number, and has only `*`; for an array, "
         "capture the pointer by its name and use atomicAdd"},
        {"culi_reduction<", "this type has no reduction; reduce a float for each of its members"},
        {"invalid combination of type specifiers", "a GPU has no long double, so use double"},
        {"unrecognized token", "NVRTC takes only ASCII in a name, so choose another"},
    };
    const char *first = NULL, *advice = NULL;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        const char *found = strstr(text, known[i].words);
        if (found && (!first || found < first)) {
            first = found;
            advice = known[i].advice ? known[i].advice : culi_advice_for_name(found);
        }
    }
    if (!first)
        return;
    while (first[-1] != '\n')
        first--;
    const char *error = strstr(first, "): "), *quote = strchr(error ? error : first, '"');
    char name[128] = "";
    if (quote)
        memcpy(name, quote + 1, (size_t)culi_clip(quote + 1, strcspn(quote + 1, "\""), sizeof name - 1));
    culi_say(text, "\n  fix: ");
    for (; *advice; advice++)
        culi_say(text, "%.*s", *advice == '@' ? INT_MAX : 1, *advice == '@' ? name : advice);
}
