// What the parts of the cleanup pass share.
#ifndef PLUGINS_CLEANUP_CLEANUP_H
#define PLUGINS_CLEANUP_CLEANUP_H

#include "lib/annotations.h"
#include "lib/bypass.h"
#include "lib/worklist.h"

// Stacks that serve again for each node, so that a large graph does not allocate for each.
typedef struct Cleanup {
    oh_pass *pass;
    Worklist work;      // Reshapes to try again
    oh_buffer released; // values that lost a reader
    oh_buffer unmade;   // those of them that no node makes
    oh_buffer chain;    // the Reshapes that one has been merged with
    oh_buffer region;   // the element-wise nodes between a pair of Reshapes
    oh_buffer met;      // the nodes that such a region reads
    uint64_t attempts;  // how many regions have been tried
} Cleanup;

// Puts a Reshape on the worklist once cleanup_wake() is called for the value.
void cleanup_wait(Cleanup *cleanup, oh_node node, oh_value value);
void cleanup_wake(Cleanup *cleanup, oh_value value);

// Empties `released`: wakes what waits on those values, and erases all that nothing needs now.
void cleanup_release(Cleanup *cleanup);

// Erases a node, and releases what it read.
void cleanup_erase(Cleanup *cleanup, oh_node node);

// Whether two tensors that have as many elements certainly have the same shape.
int32_t cleanup_same_layout(oh_pass *pass, oh_type a, oh_type b);

// Erases a node whose result equals `source`, unless it carries an output's name that `source` cannot take. Returns
// whether it did.
int32_t cleanup_bypass(Cleanup *cleanup, oh_node node, oh_value source);

// Merges a Reshape with those before it, and erases it if it does nothing or closes a pair.
void cleanup_reshape(Cleanup *cleanup, oh_node reshape);

// Erases a Reshape that undoes those before some element-wise nodes. Returns whether it did.
int32_t cleanup_drop_pair(Cleanup *cleanup, oh_node closing);

#endif
