// The nodes that a pass has yet to look at again, first in first out. A pass walks the model once, adds the nodes whose
// chances a rewrite has changed, and goes on until the list is empty. That needs no limit on rounds, and costs what the
// rewrites touch rather than the whole graph for each round.
//
//     Worklist work = {.pass = pass};
//     OH_FOR_EACH_NODE (pass, node, NULL)
//         visit(&work, node);
//     for (oh_node node; (node = worklist_next(&work));)
//         visit(&work, node);
//
// It leaves the nodes' tags to the pass.
#ifndef LIB_WORKLIST_H
#define LIB_WORKLIST_H

#include <onnxhost/plugin.h>

typedef struct Worklist {
    oh_pass *pass;
    struct WorkItem *first, *last;
    oh_use *uses; // scratch
    int32_t use_capacity;
} Worklist;

// Does nothing for NULL, or for a node that is waiting already.
void worklist_add(Worklist *work, oh_node node);

// Adds each node that reads a value, which may be NULL.
void worklist_add_readers(Worklist *work, oh_value value);

// The next node that has not been erased; NULL if there is none.
oh_node worklist_next(Worklist *work);

#endif
