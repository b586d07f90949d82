/* The words of the program's messages. */
#include "port.h"

const char *quoted(const char *name) {
    struct text text = {0};
    add(&text, "\"");
    for (const unsigned char *at = (const unsigned char *)name; *at; at++)
        if (*at < ' ' || *at == 0x7f)
            add(&text, format("\\%03o", *at));
        else
            add(&text, format(*at == '"' || *at == '\\' ? "\\%c" : "%c", *at));
    add(&text, "\"");
    return text.size == strlen(name) + 2 ? name : text.bytes;
}

void note(const struct file *file, uint32_t line, const char *message) {
    fprintf(stderr, "%s%s: %s\n", file->label, line ? format(":%u", line) : "", message);
}

void fail(struct file *file, uint32_t line, const char *message) {
    note(file, line, format(file->wanted ? "error: %s" : "note: not read: %s", message));
    file->project->failed |= file->wanted;
}

const char *explain(enum obstacle obstacle) {
    static const char *const reasons[] = {
        [OBSTACLE_DIRECTIVE] = "a preprocessor directive stands inside the launch",
        [OBSTACLE_INCOMPLETE] = "the kernel or the arguments do not stand beside the chevrons",
        [OBSTACLE_DEVICE] = "the launch is in device code",
        [OBSTACLE_EXPRESSION] = "the launch is used as an expression, and CUDA_LAUNCH is a statement",
        [OBSTACLE_FRAGMENT] = "the file is included inside a namespace or a function",
        [OBSTACLE_LENGTH] = "the launch is over 2,048 tokens long",
        [OBSTACLE_ORDER] = "the config and the arguments share a variable that one of them changes",
        [OBSTACLE_VANISHING] = "the arguments are a macro or a macro's parameter that may be empty",
        [OBSTACLE_MACRO_NAME] = "a macro supplies the kernel, which may be a template or overloaded",
        [OBSTACLE_PARAMETER] = "a parameter is a reference, or has a destructor or a virtual function",
        [OBSTACLE_DEFAULT] = "the launch may rely on a default argument; write it out",
        [OBSTACLE_UNQUALIFIED] =
            "the kernel may be found only through an argument's type; write its namespace",
        [OBSTACLE_UNSPELLABLE] =
            "a deduced or overloaded type has no name that holds in every build; write it out",
        [OBSTACLE_UNKNOWN] =
            "the kernel's declaration is not in sight; name its directory or give build flags",
        [OBSTACLE_OVERLOADED] = "the kernel's name is overloaded; cast it or give build flags",
        [OBSTACLE_LIBRARY_NAME] =
            "a standard header may overload the kernel's name; cast it or give build flags",
        [OBSTACLE_DEDUCED] = "template arguments are deduced; write them out or give build flags",
    };
    return reasons[obstacle];
}
