// A plugin of release 1.1, which uses all that level 2 added. Like a vendor's binary it is never changed: it is built
// from the headers beside it, and every later host must run it as 1.1 did. It asks the host about the model TOUR_1_1 of
// tests/e2e/test_abi.py, fails on any answer but the promised one, and negates the weight.
#define OH_ABI_LEVEL 2
#include <onnxhost/plugin.h>

#include <string.h>

#define EXPECT(condition) expect(pass, condition, #condition)

enum {
    SIDE = 4 // of the square weight
};

static void expect(oh_pass *pass, int holds, const char *condition)
{
    if (!holds)
        oh_fail(pass, "not as in 1.1: %s", condition);
}

static int same(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

static void greet(oh_pass *pass)
{
    oh_set_result(pass, "sizes", "[5, 6]");
    oh_say_text(pass, OH_NOTE, NULL, "100%s plain");
    oh_warn(pass, NULL, "the tour begins");
}

static void look_around(oh_pass *pass)
{
    const oh_setting *file = oh_param(pass, "file"), *sizes = oh_result_of(pass, "greet", "sizes");
    EXPECT(pass->api->abi_level >= 2 && pass->api->size >= sizeof(oh_api));
    EXPECT(same(file->written, "../notes.txt") && same(oh_read_text(pass, file->text, 99), "hello\r\n"));
    EXPECT(oh_count(sizes) == 2 && sizes->type == OH_PARAM_LIST && sizes->items[1]->integer == 6);
    EXPECT(!oh_result_of(pass, "greet", "absent"));
    EXPECT(same(oh_data_folder(pass, 0), "mine") && oh_data_folder(pass, 1) && !oh_data_folder(pass, 9999));
    EXPECT(!oh_has_hidden_nodes(pass));
    oh_walk all = {0}, changed = {0}, again = {0};
    for (oh_node node = NULL; (node = oh_next_changed_node(pass, &changed, 0));)
        EXPECT(node == oh_next_node(pass, &all));
    EXPECT(!oh_next_node(pass, &all) && !oh_next_changed_node(pass, &again, 3));
    EXPECT(oh_ir_version(pass) == 10 && oh_lower_ir_version(pass, 5));
    EXPECT(!oh_lower_ir_version(pass, 8) && oh_ir_version(pass) == 8);
}

static int32_t negate(const oh_request *request)
{
    const float *in = oh_pull(request, 0, request->region);
    float *out = request->out;
    for (uint64_t index = 0; in && index < oh_region_count(request->region); index++)
        out[index] = -in[index];
    return request->region.first % SIDE || request->region.length % SIDE;
}

static int32_t transpose(const oh_request *request)
{
    oh_region region = request->region;
    const float *in = oh_pull(request, 0, oh_range(0, (uint64_t)SIDE * SIDE));
    float *out = request->out;
    for (uint64_t index = 0; in && index < oh_region_count(region); index++) {
        uint64_t at = region.first + index / region.length * region.stride + index % region.length;
        out[index] = in[at % SIDE * SIDE + at / SIDE];
    }
    return 0;
}

static void negate_weight(oh_pass *pass, oh_node product)
{
    const int64_t sizes[] = {SIDE, SIDE};
    oh_value old = oh_input(pass, product, 1);
    oh_tensor tensor = oh_constant(pass, old);
    EXPECT(oh_is_cheap_to_sample(pass, tensor));
    const oh_producer_info chain[] = {
        {sizeof *chain, transpose, NULL, 0, &tensor, 1, OH_PULLS | OH_TRANSPOSES, 0, 0},
        {sizeof *chain, negate, NULL, 0, &tensor, 1, OH_PULLS, SIDE, SIDE},
        {sizeof *chain, transpose, NULL, 0, &tensor, 1, OH_PULLS | OH_TRANSPOSES, 0, 0},
    };
    for (size_t link = 0; link < sizeof chain / sizeof *chain; link++)
        tensor = oh_produce_tensor(pass, OH_FLOAT, 2, sizes, &chain[link]);
    oh_set_input(pass, product, 1, oh_add_constant(pass, oh_main_graph(pass), tensor, "negated"));
    oh_erase_unused_constant(pass, old);
}

static void cut_out_and_give_back(oh_pass *pass, const oh_node *nodes)
{
    oh_import(pass, oh_main_graph(pass), "tour", 1);
    oh_node part = oh_outline(pass, 2, nodes, "tour", "Part", "body");
    EXPECT(oh_input_count(pass, part) == 1 && oh_output_count(pass, part) == 1);
    EXPECT(same(oh_name(pass, oh_output(pass, part, 0)), "positive"));
    EXPECT(oh_dim_of(pass, oh_output(pass, part, 0), 1).number == SIDE);
    const oh_graph *body = oh_attribute_items(pass, part, "body", OH_ATTRIBUTE_GRAPH, NULL);
    oh_bytes bytes = {NULL, 0};
    uint64_t offset = 1;
    oh_tensor model = oh_encode_graph(pass, body ? *body : NULL, &bytes);
    EXPECT(bytes.data && bytes.size == oh_tensor_size(pass, model));
    EXPECT(same(oh_append_side_file(pass, ".part", model, &offset), "out.onnx.part") && offset == 0);
    EXPECT(!oh_inline_graph(pass, part, body ? *body : NULL));
}

static void tour(oh_pass *pass)
{
    oh_node nodes[] = {oh_producer(pass, oh_find_value(pass, "product")),
                       oh_producer(pass, oh_find_value(pass, "positive"))};
    const char *why = NULL;
    look_around(pass);
    oh_value weight = oh_input(pass, nodes[0], 1);
    oh_set_input(pass, nodes[0], 1, oh_find_value(pass, "narrow"));
    EXPECT(oh_broken_node(pass, &why) == nodes[0] && why);
    oh_set_input(pass, nodes[0], 1, weight);
    EXPECT(!oh_broken_node(pass, &why));
    negate_weight(pass, nodes[0]);
    cut_out_and_give_back(pass, nodes);
}

static void infer_part(oh_pass *pass, oh_node node)
{
    oh_infer_subgraph(pass, oh_list_subgraphs(pass, node)[0]);
}

static const oh_param_info params[] = {{.name = "file", .type = OH_PARAM_PATH, .help = "A text file"}};

static const oh_pass_info passes[] = {
    {.name = "greet", .summary = "Leave a result and two messages", .run = greet},
    {.name = "tour",
     .summary = "Check the host's answers",
     .effects = OH_REWRITES_NODES | OH_CHANGES_OPSET,
     .params = OH_LIST(params),
     .run = tour},
};

static const oh_operator_info operators[] = {{"tour", "Part", 1, 1, 1, 1, 1, infer_part}};

OH_LIBRARY(.passes = OH_LIST(passes), .operators = OH_LIST(operators))
