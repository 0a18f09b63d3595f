// One call into a plugin, and the checks that stand between what the plugin passes and the IR.
//
// The SDK's function oh_NAME is api_NAME in one of the api_*.c files. Each starts by turning its handles into objects
// with the macros below, which give NULL once the session has failed, so the first failure sticks.
#ifndef HOST_PLUGIN_SESSION_H
#define HOST_PLUGIN_SESSION_H

#include "plugin/pass.h"
#include "plugin/reading.h"
#include "support/activity.h"

typedef struct Session {
    oh_pass pass; // first, so that the plugin's pointer is the session's
    Error *error;
    PassRun *run;   // NULL in a shape rule
    Model *model;   // NULL in a check
    Shapes *shapes; // NULL in a check
    Infer *infer;   // NULL unless in a shape rule
    Arena scratch;
    VECTOR(void **) tag_pages;
    Map memory, tallies;
    Map formats;     // by the text that each stands for
    Map input_facts; // by value, for a shape rule's wide node
    Map operators;   // for outline_part()
    Readings readings;
    Text problems;
    size_t problem_count, problems_unlisted;
    uint32_t first_serial; // objects from this one on were made in this session
    uint16_t walked_at;    // when this call's last complete walk over changes began; else 0
    bool walks_changes, redeclared_input;
    const Activity *producing; // what the run's producers are blamed as
} Session;

const oh_api *session_api(void);
void session_free(Session *session);

// Each file's part of the table.
void api_add_attributes(oh_api *api);
void api_add_changes(oh_api *api);
void api_add_edits(oh_api *api);
void api_add_graph(oh_api *api);
void api_add_inlining(oh_api *api);
void api_add_interface(oh_api *api);
void api_add_messages(oh_api *api);
void api_add_metadata(oh_api *api);
void api_add_parts(oh_api *api);
void api_add_run(oh_api *api);
void api_add_tensors(oh_api *api);
void api_add_types(oh_api *api);
void api_add_version(oh_api *api);

static inline Session *session_of(oh_pass *pass)
{
    return (Session *)pass;
}

static inline bool session_ok(const oh_pass *pass)
{
    return ((const Session *)pass)->error->status == STATUS_OK;
}

// Fails the session as the plugin's fault. `function` is the __func__ of an api_ function.
void session_misuse(oh_pass *pass, const char *function, const char *format, ...) PRINTF_LIKE(3, 4);

// Whether the session is still good and the condition holds; if it does not, that is a misuse.
#define REQUIRE(pass, condition, ...)                                                                                  \
    (session_ok(pass) && ((condition) || (session_misuse(pass, __func__, __VA_ARGS__), false)))

// Sets of kinds.
enum {
    ACCEPT_GRAPH = 1,
    ACCEPT_NODE = 2,
    ACCEPT_VALUE = 4,
    ACCEPT_TENSOR = 8,
    ACCEPT_TYPE = 16,
    ACCEPT_ANY = 31,
    ACCEPT_STALE = 32,
};

static inline uint32_t object_bit(const Object *object)
{
    uint32_t index = (uint32_t)object->kind - OBJECT_GRAPH;
    return index <= OBJECT_TYPE - OBJECT_GRAPH ? 1U << index : 0;
}

void session_refuse_handle(oh_pass *pass, const char *function, const Object *object, uint32_t accepted);

static inline void *session_object(oh_pass *pass, const char *function, const void *handle, uint32_t accepted)
{
    Object *object = (Object *)handle;
    if (!session_ok(pass))
        return NULL;
    if (object && (object_bit(object) & accepted) && (!object->erased || (accepted & ACCEPT_STALE)))
        return object;
    session_refuse_handle(pass, function, object, accepted);
    return NULL;
}

#define AS_OBJECT(pass, handle, accepted) ((Object *)session_object(pass, __func__, handle, accepted))
#define AS_GRAPH(pass, handle) ((Graph *)session_object(pass, __func__, handle, ACCEPT_GRAPH))
#define AS_NODE(pass, handle) ((Node *)session_object(pass, __func__, handle, ACCEPT_NODE))
#define AS_VALUE(pass, handle) ((Value *)session_object(pass, __func__, handle, ACCEPT_VALUE))
#define AS_TENSOR(pass, handle) ((const Tensor *)session_object(pass, __func__, handle, ACCEPT_TENSOR))

// A type may be NULL, so test session_ok() where a bad handle matters.
#define AS_TYPE(pass, handle) ((handle) ? (const Type *)session_object(pass, __func__, handle, ACCEPT_TYPE) : NULL)

// The model, or NULL where there is none.
Model *session_model(oh_pass *pass, const char *function);
#define THE_MODEL(pass) session_model(pass, __func__)

#define THE_RUN(pass)                                                                                                  \
    (REQUIRE(pass, session_of(pass)->run, "a shape rule belongs to no pass") ? session_of(pass)->run : NULL)

// For what only `run` may do.
#define THE_MODELS_RUN(pass) (THE_MODEL(pass) ? THE_RUN(pass) : NULL)

// Whether the pass declared one of these effects.
bool session_allows(oh_pass *pass, const char *function, uint32_t effects);
#define ALLOWS(pass, effects) session_allows(pass, __func__, effects)

// The effects, any of which lets a pass rename a value or declare its type.
static inline uint32_t effects_for_value(const Value *value)
{
    bool is_interface = value->graph == value->graph->model->graph && (value->is_input || value->output_count);
    return is_interface ? OH_CHANGES_INTERFACE : OH_REWRITES_NODES | OH_CHANGES_INTERFACE;
}

// The function that an object is the body of, or NULL.
static inline Function *object_function(const Object *object)
{
    const Graph *graph = (const Graph *)object;
    return object->kind == OBJECT_GRAPH && !graph->parent ? graph->function : NULL;
}

Object *session_node_or_function(oh_pass *pass, const char *function, const void *handle);
#define AS_NODE_OR_FUNCTION(pass, handle) session_node_or_function(pass, __func__, handle)

// Raises the model's IR version to one that has a type which a pass puts into it.
void session_admit_type(oh_pass *pass, const Type *type);

// The IR's producer for a descriptor that has been checked.
Producer *session_adopt_producer(Session *session, const oh_producer_info *info, const Type *type);

// A zeroed block in an arena, aligned for any scalar.
void *session_align(Arena *arena, size_t size);

// Moves a text to the session's scratch space.
const char *session_keep_text(oh_pass *pass, Text *text);

#endif
