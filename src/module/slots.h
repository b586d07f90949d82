/* A slot stands in for the export of a declared kernel, and a bind points it to a module's kernel.
 *
 * All that a launch reads of a slot is one atomic pointer, to a binding that never changes. So a launch that
 * races with a bind gets the old kernel or the new one, and never a mixture. The old binding stays until its
 * module is destroyed, and is used again if the slot is bound to that kernel again. */
#pragma once
#include "module/unload.h"

#define CULI_BIND_FIRST "\n  fix: call CUDA_KERNEL_BIND before this launch"
#define CULI_NEVER_BOUND "the kernel has not been bound to a module" CULI_BIND_FIRST
#define CULI_DESTROYED "the module that the kernel was bound to has been destroyed" CULI_BIND_FIRST

/* This initializes a binding that has no kernel. A launch of it fails, with `why` as the cause. */
#define CULI_NO_BINDING(slot, why) \
    {{NULL, why, CULI_IS_SLOT | CULI_IS_OF_MODULE, {0, NULL}, culi_execute_bound}, &slot, NULL, NULL, 0}

/* This is CUDA_KERNEL_SLOT. It defines the slot, a destructor, and the function from which a launch gets the
 * kernel's export. The closing `struct culi_slot` only takes the user's semicolon.
 *
 * The destructor is for a slot in a plug-in, which may be unloaded before the module is destroyed. Its
 * priority lets the program's own destructors run first. */
#define CULI_SLOT_OF(name)                                                                             \
    static struct culi_slot culi_slot_of_##name = {                                                    \
        &culi_slot_of_##name.culi_never_bound, CULI_NO_BINDING(culi_slot_of_##name, CULI_NEVER_BOUND), \
        CULI_NO_BINDING(culi_slot_of_##name, CULI_DESTROYED), PTHREAD_MUTEX_INITIALIZER};              \
    CULI_ATTRIBUTES(__destructor__(101)) static void culi_end_of_##name(void) {                        \
        culi_end_slot(&culi_slot_of_##name);                                                           \
    }                                                                                                  \
    CULI_EXTERN CULI_PROTECTED CULI_GETTER(name);                                                      \
    CULI_EXTERN CULI_GETTER(name) {                                                                    \
        (void)sizeof CULI_KERNEL(name); /* it must be declared */                                      \
        return culi_current_export(&culi_slot_of_##name);                                              \
    }                                                                                                  \
    struct culi_slot

CULI_FUNCTION const struct culi_export *culi_current_export(struct culi_slot *slot) {
    const struct culi_binding *binding = CULI_ACQUIRE(slot->current);
    return &binding->kernel;
}

CULI_FUNCTION const struct culi_binding *culi_binding_of(const struct culi_export *exported) {
    CULI_INVARIANT(exported->flags & CULI_IS_SLOT);
    return (const struct culi_binding *)(const void *)exported;
}

/* This is the `execute` of every binding. */
CULI_FUNCTION cudaError_t culi_execute_bound(const struct culi_command *command) {
    CULI_PASS(culi_execute(command));
    culi_keep_for_capture(culi_binding_of(command->kernel.exported)->module, command->stream);
    return cudaSuccess;
}

/* Points a slot to one of its bindings. */
CULI_COLD void culi_set_binding(struct culi_slot *slot, struct culi_binding *binding) {
    CULI_INVARIANT(binding->slot == slot);
    culi_lock(&slot->lock);
    slot->current->is_current = 0;
    binding->is_current = 1;
    CULI_RELEASE(slot->current, binding);
    culi_unlock(&slot->lock);
    culi_count_bind();
}

/* This runs when the slot's binary is unloaded. Destroying the module then leaves the slot's memory alone. */
CULI_COLD void culi_end_slot(struct culi_slot *slot) {
    culi_lock(&slot->lock);
    slot->current->is_current = 0;
    culi_unlock(&slot->lock);
}

/* Empties the slots that are bound to a module, and frees its bindings. */
CULI_COLD void culi_drop_bindings(cuda_launch_module *module) {
    while (module->bindings) {
        struct culi_binding *binding = module->bindings;
        module->bindings = binding->next;
        if (binding->is_current)
            culi_set_binding(binding->slot, &binding->slot->destroyed);
        free(binding);
    }
}

/* A batch may be holding launches of the module's kernels, so culi_announce_call has it start them first. */
CULI_FUNCTION cudaError_t cuda_launch_module_destroy(cuda_launch_module *module) {
    if (!module)
        return cudaSuccess;
    culi_announce_call(NULL);
    culi_drop_bindings(module);
    return culi_report(culi_at(NULL, 0, "cuda_launch_module_destroy"), culi_release_module(module));
}
