// Arithmetic on every weight, of a model of any size: denormal floats, which many processors multiply slowly, become 0.
// The pass only names a producer. That pulls what it needs while the model is written, also through the producers of
// other passes, so no weight is ever held.
//
//     cc -shared -fPIC -O2 -I PREFIX/include flush_denormals.c -o flush_denormals.so
//     onnxhost --plugin-dir . --passes flush_denormals model.onnx -o out.onnx
#define OH_ABI_LEVEL 2
#include <onnxhost/plugin.h>

#include <float.h>

static int32_t flush(const oh_request *request)
{
    const float *in = oh_pull(request, 0, request->region);
    float *out = request->out;
    uint64_t count = in ? oh_region_count(request->region) : 0;
    for (uint64_t index = 0; index < count; index++)
        out[index] = in[index] > -FLT_MIN && in[index] < FLT_MIN ? 0 : in[index];
    return 0;
}

static void run(oh_pass *pass)
{
    OH_FOR_EACH_GRAPH (pass, graph) {
        oh_buffer weights = {0};
        OH_FOR_EACH_INITIALIZER (pass, graph, weight) {
            oh_tensor tensor = oh_constant(pass, weight);
            if (oh_element_of(pass, tensor) == OH_FLOAT && !oh_sparse_parts(pass, tensor, NULL, NULL) &&
                !oh_is_graph_output(pass, weight))
                oh_push(pass, &weights, weight);
        }
        while (weights.size) {
            oh_value weight = oh_pop(&weights);
            const char *name = oh_name(pass, weight);
            oh_tensor flushed = oh_map_tensor(pass, OH_FLOAT, oh_constant(pass, weight), flush, NULL, 0);
            oh_value successor = oh_add_constant(pass, graph, flushed, NULL);
            oh_replace_uses(pass, weight, successor);
            oh_erase(pass, weight);
            oh_set_name(pass, successor, name);
        }
    }
}

OH_PLUGIN(.name = "flush_denormals", .summary = "Set the denormal numbers in weights to 0",
          .effects = OH_REWRITES_NODES, .run = run)
