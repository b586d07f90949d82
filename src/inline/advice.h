/* Adds a fix to a message that ends with the compiler's log.
 *
 * A table pairs words of NVRTC's errors with advice. The row whose words come first in the log gives the
 * advice. Where the advice says NAME, it gets the first name that the error has in quotes. */
#pragma once
#include "inline/records.h"
#include "inline/tokens.h"

#define CULI_DEFINE_IT \
    "put its definition in a CUDA_DEVICE_CODE(name, ...), and add that name to the captures"
#define CULI_IS_A_FUNCTION       \
    "add NAME to the captures; " \
    "or, to use CUDA's function as a value, first store it in a pointer of its type"
#define CULI_USE_CONTINUE                                                           \
    "the elements of a loop run at once, so none can end it with break or return; " \
    "end one element with continue"
#define CULI_NO_TYPEOF "the device has no NAME, so write out the type"
#define CULI_MOVE_ATTRIBUTE                                \
    "write the attribute straight after the word struct, " \
    "as in `struct __attribute__((packed)) record { ... }`"

/* Below an error, NVRTC quotes the statement, and below that it puts a caret. This returns the statement from
 * the caret on, or "". */
CULI_COLD const char *culi_text_at_caret(const char *complaint) {
    const char *statement = strchr(complaint, '\n');
    const char *below = statement ? strchr(statement + 1, '\n') : NULL;
    if (!below)
        return "";
    const size_t column = strspn(below + 1, " ") + 1;
    return below[column] == '^' && statement + column < below ? statement + column : "";
}

/* What follows an undefined name tells what the name can be. */
CULI_COLD const char *culi_advice_for_undefined(const char *complaint) {
    const char *const builtin = "error: identifier \"__builtin_";
    if (strncmp(complaint, builtin, strlen(builtin)) == 0)
        return "the device has no NAME; if a captured macro leads to it, "
               "write that macro as a function in a CUDA_DEVICE_CODE";
    const char next = *culi_next_token(culi_first_token(culi_text_at_caret(complaint))).start;
    if (culi_is_in_word(next))
        return "the device does not know the type NAME; " CULI_DEFINE_IT;
    if (next == '(')
        return "if NAME is a macro, capture it with the parameters of its #define, "
               "as in CUDA_CAPTURE_MACRO(NAME(a, b)); if it is a function, " CULI_DEFINE_IT;
    return "add NAME to the captures; if it is a macro, add CUDA_CAPTURE_MACRO(NAME); "
           "if it is an enumerator, add CUDA_CAPTURE_CONSTANT(NAME); if it is a type, " CULI_DEFINE_IT;
}

struct culi_advice {
    const char *words; /* in an error */
    const char *fix;   /* or NULL for an undefined name */
};

/* Returns the advice for a log, and sets `complaint` to where its words stand; or returns NULL. Of two rows
 * whose words start at one place, the upper one wins. */
CULI_COLD const char *culi_find_advice(const char *log, const char **complaint) {
    static const struct culi_advice table[] = {
        {"error: identifier \"typeof\"", CULI_NO_TYPEOF},
        {"error: identifier \"__typeof__\"", CULI_NO_TYPEOF},
        {"error: identifier \"", NULL},
        {"which instance of overloaded function \"", CULI_IS_A_FUNCTION},
        {"which instance of function template \"", CULI_IS_A_FUNCTION},
        {"\" matches the required type", CULI_IS_A_FUNCTION},
        {"incomplete type", "the device does not know that type; " CULI_DEFINE_IT
                            "; if it is defined inside another struct, move it out"},
        {"different sizes", "give the type one definition, in a CUDA_DEVICE_CODE"},
        {"the value of parameter \"", "if NAME is an enumerator, capture it as CUDA_CAPTURE_CONSTANT(NAME)"},
        {"\" is not a macro as",
         "if NAME has parameters, write them as its #define does, as in CUDA_CAPTURE_MACRO(NAME(a, b)); "
         "if it is an enumerator, write CUDA_CAPTURE_CONSTANT(NAME); if it is a variable, write just NAME"},
        {"modifiable lvalue", "captures are const, since a write to one would be lost; "
                              "to get a result out, capture it with CUDA_REDUCE; "
                              "to work on it, make a local copy; to write through a pointer, capture one "
                              "that does not point to const"},
        {"argument of type \"const ",
         "captures are const; pass a local copy, or let the function take a pointer to const"},
        {"const culi_reduced_pointer<", "a reduced pointer leads to one number, and has only `*`; "
                                        "for an array, use CUDA_REDUCE_EACH or CUDA_REDUCE_ARRAY"},
        {"const culi_reduced_each<",
         "the results of a CUDA_REDUCE_EACH can only be subscripted, with its index"},
        {"const culi_reduced_array<", "the bins of a CUDA_REDUCE_ARRAY can only be subscripted"},
        {"culi_reduced_bin<",
         "a body can only add to a bin, by +=, -=, ++ or --; read the bins in a later loop"},
        {"this type has no reduction", "this type has no reduction; reduce a float for each of its members"},
        {"culi_body\" should return a value", CULI_USE_CONTINUE},
        {"missing return statement at end of non-void function \"culi_dialect::culi_user::culi_body\"",
         CULI_USE_CONTINUE},
        {"missing return statement", "end the function with a return"},
        {"format string", "make the format match its arguments; an index is an int64_t, which %ld prints"},
        {"in C, abs takes an int", "write fabsf for a float, or fabs for a double"},
        {"char has another sign", "write signed char or unsigned char in place of char, "
                                  "and a number in place of a character above 127"},
        {"the attribute after a closing brace", CULI_MOVE_ATTRIBUTE},
        {"attribute does not apply", CULI_MOVE_ATTRIBUTE},
        {"\" does not apply here", CULI_MOVE_ATTRIBUTE},
        {"unknown attribute", "the device would ignore the attribute NAME, so do without it"},
        {"invalid combination of type specifiers", "a GPU has no long double, so use double"},
        {"the suffix L is a long double", "a GPU has no long double, so drop the L"},
        {"an integer bin takes only", "cast the number to the bin's type, or use bins of floats"},
        {"unrecognized token", "NVRTC takes only ASCII in a name, so choose another"},
    };
    const char *fix = NULL;
    *complaint = NULL;
    for (size_t i = 0; i < sizeof table / sizeof *table; i++) {
        const char *found = strstr(log, table[i].words);
        if (!found || (*complaint && found >= *complaint))
            continue;
        *complaint = found;
        fix = table[i].fix ? table[i].fix : culi_advice_for_undefined(found);
    }
    return fix;
}

/* Returns the first quoted name on the line of the message that `in_line` points into. The line starts with
 * `file(line): `, which is skipped, since a file's name may have quotes too. */
CULI_COLD struct culi_token culi_quoted_name(const char *message, const char *in_line) {
    enum { longest = 127 };
    struct culi_token name = {"", 0};
    while (in_line > message && in_line[-1] != '\n')
        in_line--;
    const char *after_file = strstr(in_line, "): ");
    const char *quote = strchr(after_file ? after_file : in_line, '"');
    if (!quote)
        return name;
    name.start = quote + 1;
    const size_t namespace_length = strlen("culi_dialect::");
    if (strncmp(name.start, "culi_dialect::", namespace_length) == 0)
        name.start += namespace_length;
    name.length = (size_t)culi_clip(name.start, strcspn(name.start, "\""), longest);
    return name;
}

CULI_COLD void culi_say_advice(char *message) {
    const char *complaint = NULL;
    const char *fix = culi_find_advice(message, &complaint);
    if (!fix)
        return;
    const struct culi_token quoted = culi_quoted_name(message, complaint);
    char name[CULI_TEXT_SIZE] = "";
    memcpy(name, quoted.start, quoted.length);
    culi_say(message, "\n  fix: ");
    for (const char *gap = strstr(fix, "NAME"); gap; gap = strstr(fix, "NAME")) {
        culi_say(message, "%.*s%s", (int)(gap - fix), fix, name);
        fix = gap + strlen("NAME");
    }
    culi_say(message, "%s", fix);
}
