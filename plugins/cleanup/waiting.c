// Whether a pair of Reshapes can go depends on who else reads the values between them, and such a reader may go later:
// a Shape does, once the target that it served is constant. So a closing Reshape waits on the values that stood in its
// way, and returns to the worklist when one of them changes.
#include "cleanup.h"

typedef struct Waiter {
    oh_node node;
    const struct Waiter *next;
} Waiter;

void cleanup_wait(Cleanup *cleanup, oh_node node, oh_value value)
{
    const intptr_t key[] = {(intptr_t)cleanup, (intptr_t)value};
    Waiter *waiter = oh_alloc(cleanup->pass, sizeof *waiter);
    *waiter = (Waiter){node, oh_recall(cleanup->pass, key, sizeof key)};
    oh_remember(cleanup->pass, key, sizeof key, waiter);
}

void cleanup_wake(Cleanup *cleanup, oh_value value)
{
    const intptr_t key[] = {(intptr_t)cleanup, (intptr_t)value};
    const Waiter *waiter = oh_recall(cleanup->pass, key, sizeof key);
    if (waiter)
        oh_remember(cleanup->pass, key, sizeof key, NULL);
    for (; waiter; waiter = waiter->next)
        worklist_add(&cleanup->work, waiter->node);
}

void cleanup_release(Cleanup *cleanup)
{
    oh_pass *pass = cleanup->pass;
    while (cleanup->released.size) {
        oh_value value = (oh_value)oh_pop(&cleanup->released);
        if (!oh_is_alive(pass, value))
            continue;
        cleanup_wake(cleanup, value);
        oh_node node = oh_producer(pass, value);
        if (!node) {
            oh_push(pass, &cleanup->unmade, value);
        } else if (oh_is_unread(pass, node) && oh_is_understood(pass, node)) {
            oh_push_operands(pass, &cleanup->released, node);
            oh_erase(pass, node);
        }
    }
    oh_erase_unneeded(pass, &cleanup->unmade);
}

void cleanup_erase(Cleanup *cleanup, oh_node node)
{
    oh_push_operands(cleanup->pass, &cleanup->released, node);
    oh_erase(cleanup->pass, node);
    cleanup_release(cleanup);
}
