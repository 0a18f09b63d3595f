#include "worklist.h"

#include <stdbool.h>

// A node has one item, which serves each time that it waits.
typedef struct WorkItem {
    oh_node node;
    struct WorkItem *next;
    bool is_waiting;
} WorkItem;

void worklist_add(Worklist *work, oh_node node)
{
    if (!node)
        return;
    const void *key[] = {work, node};
    WorkItem *item = oh_recall(work->pass, (const void *)key, sizeof key);
    if (!item) {
        item = oh_alloc(work->pass, sizeof *item);
        oh_remember(work->pass, (const void *)key, sizeof key, item);
    }
    if (item->is_waiting)
        return;
    *item = (WorkItem){.node = node, .is_waiting = true};
    *(work->first ? &work->last->next : &work->first) = item;
    work->last = item;
}

void worklist_add_readers(Worklist *work, oh_value value)
{
    int32_t count = value ? oh_use_count(work->pass, value) : 0;
    if (!count)
        return;
    if (count > work->use_capacity) {
        work->use_capacity = count < INT32_MAX / 2 ? 2 * count : count;
        work->uses = oh_alloc(work->pass, (uint64_t)work->use_capacity * sizeof *work->uses);
    }
    count = oh_get_uses(work->pass, value, work->uses, count);
    for (int32_t index = 0; index < count; index++)
        worklist_add(work, work->uses[index].node);
}

oh_node worklist_next(Worklist *work)
{
    while (work->first) {
        WorkItem *item = work->first;
        work->first = item->next;
        item->is_waiting = false;
        if (oh_is_alive(work->pass, item->node))
            return item->node;
    }
    return NULL;
}
