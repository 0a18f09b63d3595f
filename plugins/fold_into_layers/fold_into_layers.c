// Folds constant arithmetic and padding into the layers beside them, then shortens the chains of arithmetic that are
// left.
#include "folder.h"

#include "lib/nodes.h"
#include "lib/numbers.h"

bool folder_affords(Folder *folder, int64_t elements)
{
    int64_t growth = elements * (int64_t)element_size(folder->chain.layout.element) - (int64_t)folder->chain.freed;
    if (growth > folder->allowance.vectors)
        return false;
    folder->allowance.vectors -= growth;
    return true;
}

static void run(oh_pass *pass)
{
    // fold_constants makes the copies, from an allowance of its own that must not run out.
    Folder folder = {.pass = pass, .chain.pass = pass, .allowance = {.copies = 768 << 10, .vectors = 128 << 10}};
    oh_bytes kept = oh_kept(pass);
    if (kept.size)
        memcpy(&folder.allowance, kept.data, sizeof folder.allowance);
    bool has_pad = model_has(pass, "Pad");
    OH_FOR_EACH_NODE (pass, node, NULL) {
        do { // steps may have stood before a Pad, or between the layer and a view
            if (has_pad)
                fold_pad(&folder, node);
        } while (fold_around_layer(&folder, node));
    }
    OH_FOR_EACH_NODE (pass, node, NULL)
        if (chain_may_take(pass, node) && !oh_tag(pass, node))
            collapse_chain(&folder, node);
    oh_keep(pass, &folder.allowance, sizeof folder.allowance);
}

OH_PLUGIN(.name = "fold_into_layers", .summary = "Fold BatchNormalization, constant arithmetic and Pad into layers",
          .version = "1.0", .effects = OH_REWRITES_NODES, .run = run)
