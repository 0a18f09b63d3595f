// <onnxhost/graph.h> and <onnxhost/edit.h>: the IR version.
#include "ir/version.h"
#include "plugin/session.h"

#include <inttypes.h>

static int64_t api_ir_version(oh_pass *pass)
{
    const Model *model = THE_MODEL(pass);
    return model ? model->ir_version : 0;
}

static const char *api_lower_ir_version(oh_pass *pass, int64_t version)
{
    Model *model = session_of(pass)->model;
    if (!ALLOWS(pass, OH_CHANGES_OPSET) || !REQUIRE(pass, version >= 0, "the version is negative") ||
        (version && version >= model->ir_version))
        return NULL;
    shape_settle(session_of(pass)->shapes);
    Text reason = {0};
    int64_t needed = ir_version_needed(model, &reason);
    if (version && version < needed) {
        text_format(&reason, " needs IR version %" PRId64, needed);
        return session_keep_text(pass, &reason);
    }
    text_free(&reason);
    version = version ? version : needed;
    if (version < model->ir_version) {
        model->ir_version = version;
        model->edit_count++;
    }
    return NULL;
}

void api_add_version(oh_api *api)
{
    api->ir_version = api_ir_version;
    api->lower_ir_version = api_lower_ir_version;
}
