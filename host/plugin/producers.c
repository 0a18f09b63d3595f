// The bridge to a plugin's producers. The IR counts in bytes and a plugin in elements, or at level 1 in rows.
#include "ir/tensor_read.h"
#include "plugin/session.h"

#include <inttypes.h>
#include <string.h>

typedef struct PluginProducer {
    Producer producer;
    int32_t (*produce)(const oh_request *request);
    const void *context;
    const Type *type; // as it was made, which reshaping leaves alone
    const Activity *activity;
} PluginProducer;

typedef struct Call {
    oh_request request; // first, so that the plugin's pointer is the call's
    const PluginProducer *own;
    Pull *pull;
    bool has_failed;
} Call;

static bool fail_call(Call *call, const char *format, ...) PRINTF_LIKE(2, 3);
static bool fail_call(Call *call, const char *format, ...)
{
    Error *error = call->pull->error;
    call->has_failed = true;
    if (error->status != STATUS_OK)
        return false;
    error_set(error, STATUS_PLUGIN, "pass '%s' (%s) failed in a weight producer, which ", call->own->activity->name,
              call->own->activity->file);
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&error->message, format, arguments);
    va_end(arguments);
    return false;
}

static bool lies_within(oh_region region, uint64_t count)
{
    if (!region.length || !region.runs)
        return true;
    return region.first <= count && region.length <= count - region.first &&
           (!region.stride || region.runs - 1 <= (count - region.first - region.length) / region.stride);
}

static bool check_pull(Call *call, uint64_t source, oh_region region)
{
    const Producer *producer = &call->own->producer;
    if (source >= producer->source_count)
        return fail_call(call, "pulled source %" PRIu64 " of %zu", source, producer->source_count);
    const Type *type = producer->sources[source]->type;
    uint64_t bits = (uint64_t)element_bits(type->element);
    if (!lies_within(region, (uint64_t)type_count(type)))
        return fail_call(call, "pulled a region that lies outside the %" PRId64 " elements of source %" PRIu64,
                         type_count(type), source);
    if (region.runs && region.length > INT64_MAX / bits / region.runs)
        return fail_call(call, "pulled a region that is larger than any tensor");
    if (region.first * bits % 8 || (region.runs > 1 && (region.length * bits % 8 || region.stride * bits % 8)))
        return fail_call(call, "pulled a region of source %" PRIu64 " that splits a byte", source);
    return true;
}

static const void *pull_region(const oh_request *request, uint64_t source, oh_region region)
{
    Call *call = (Call *)request;
    if (call->has_failed || !check_pull(call, source, region))
        return NULL;
    const Producer *producer = &call->own->producer;
    uint64_t bits = (uint64_t)element_bits(producer->sources[source]->type->element);
    Region bytes = {region.first * bits / 8, (region.length * bits + 7) / 8, region.runs, region.stride * bits / 8};
    const void *data = tensor_pull(call->pull, producer, source, bytes);
    call->has_failed = !data;
    return data;
}

static Call prepare_call(const Producer *producer, Pull *pull, Region region, void *out)
{
    const PluginProducer *own = (const PluginProducer *)producer;
    uint64_t bits = (uint64_t)element_bits(own->type->element);
    oh_region elements = {region.offset * 8 / bits, region.size * 8 / bits, region.count, region.stride * 8 / bits};
    uint64_t left = (uint64_t)type_count(own->type) - elements.first;
    if (elements.length > left) // the last byte has bits to spare
        elements.length = elements.stride = left;
    oh_request request = {.size = sizeof request,
                          .context = own->context,
                          .out = out,
                          .out_size = region.size * region.count,
                          .region = elements,
                          .pull = pull_region};
    return (Call){request, own, pull, false};
}

static bool make_call(Call *call)
{
    const Activity *outer = activity_enter(call->own->activity);
    int32_t code = call->own->produce(&call->request);
    activity_leave(outer);
    return !call->has_failed && (code == 0 || fail_call(call, "returned %d", code));
}

static bool produce_region(const Producer *producer, Pull *pull, Region region, void *out)
{
    Call call = prepare_call(producer, pull, region, out);
    return make_call(&call);
}

static bool produce_rows(const Producer *producer, Pull *pull, Region region, void *out)
{
    Call call = prepare_call(producer, pull, region, out);
    const void **sources = (const void **)memory_new(producer->source_count, sizeof *sources);
    for (size_t at = 0; at < producer->source_count; at++)
        sources[at] = tensor_held_bytes(pull->open, producer->sources[at]);
    call.request.sources = sources;
    call.request.first_row = call.request.region.first / producer->row;
    call.request.row_count = call.request.region.length / producer->row;
    bool produced = make_call(&call);
    free((void *)sources);
    return produced;
}

static Producer describe_producer(const oh_producer_info *info, const Type *type)
{
    if (info->traits & OH_TRANSPOSES)
        return (Producer){produce_region, .grain = info->grain, .row = (uint64_t)type->dims[1].number,
                          .transposes = true};
    if (info->traits & OH_PULLS)
        return (Producer){produce_region, .grain = info->grain, .row = info->row};
    uint64_t count = (uint64_t)type_count(type);
    uint64_t row = type->rank && count ? count / (uint64_t)type->dims[0].number : 1;
    return (Producer){produce_rows, .grain = row, .row = row, .holds_sources = true, .takes_one_run = true};
}

Producer *session_adopt_producer(Session *session, const oh_producer_info *info, const Type *type)
{
    Arena *arena = &session->model->arena;
    if (!session->producing) {
        Activity activity = {session->run->plugin->path, session->run->info->name, PHASE_PRODUCER};
        session->producing = arena_copy(arena, &activity, sizeof activity);
    }
    const Tensor **sources = ARENA_ARRAY(arena, const Tensor *, info->source_count);
    for (size_t index = 0; index < info->source_count; index++)
        sources[index] = (const Tensor *)info->sources[index];
    void *context = session_align(arena, info->context_size);
    if (info->context_size)
        memcpy(context, info->context, info->context_size);
    PluginProducer *own = ARENA_NEW(arena, PluginProducer);
    *own = (PluginProducer){describe_producer(info, type), info->produce, context, type, session->producing};
    own->producer.sources = sources;
    own->producer.source_count = info->source_count;
    return &own->producer;
}
