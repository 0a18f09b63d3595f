// Each failure that the reference lists for a function is a diagnostic that names the call and the cause. Bad handles,
// which every function has, are swept in tests/e2e/test_sdk_arguments.py.
//
// The first failure sticks, so a list of mistakes is run once for each, and skips all but the one whose turn it is.
#include "ir/edit.h"
#include "running.h"

static const char *const model =
    "g (float[2] x, bool c, float[2] d) => (y, z) <float[2] w = {0, 1}, float[2] d = {1, 2}, string[1] s = {\"a\"}> {"
    "    [add] t = Add (x, w)  y = local.F <slope = 0.5> (t)"
    "    z = If (c) <then_branch = a () => (p) { p = Abs (t) }, else_branch = b () => (q) { q = Neg (t) }> }" LOCAL
    "F <slope> (i) => (o) { o = LeakyRelu <alpha: float = @slope> (i) }";

static struct {
    int wanted, seen;
    const char *message;
} turn;

static bool is_turn(const char *message)
{
    if (turn.seen++ != turn.wanted)
        return false;
    turn.message = message;
    return true;
}

#define MISTAKE(message, ...) (is_turn(message) ? (void)(__VA_ARGS__) : (void)0)

static void assert_each_fails(Status (*attempt)(Fixture *fixture), Status status)
{
    for (turn.wanted = 0;; turn.wanted++) {
        turn.seen = 0;
        turn.message = NULL;
        Fixture *f = fixture_parse(model);
        Status actual = attempt(f);
        if (!turn.message) {
            assert_int_equal(actual, STATUS_OK);
            assert_true(turn.wanted > 0);
            return;
        }
        assert_contains(text_string(&f->error.message), turn.message);
        assert_int_equal(actual, status);
    }
}

// Handles to the parts of the model.
typedef struct Scene {
    oh_graph graph, branch, function;
    oh_node add, choice, leaky;
    oh_value x, w, t, inner;
    oh_tensor floats, strings;
} Scene;

static Scene scene_of(oh_pass *pass)
{
    Scene s = {.graph = oh_main_graph(pass), .add = maker_of(pass, "t"), .choice = maker_of(pass, "z")};
    s.branch = *(const oh_graph *)oh_get_attribute(pass, s.choice, "then_branch").items;
    s.function = oh_callee(pass, maker_of(pass, "y"));
    s.leaky = oh_producer(pass, oh_graph_output(pass, s.function, 0));
    s.x = oh_find_value(pass, "x");
    s.w = oh_find_value(pass, "w");
    s.t = oh_find_value(pass, "t");
    s.inner = oh_graph_output(pass, s.branch, 0);
    s.floats = oh_constant(pass, s.w);
    s.strings = oh_constant(pass, oh_find_value(pass, "s"));
    return s;
}

static void say(oh_pass *pass, int32_t kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    oh_say(pass, kind, NULL, format, arguments);
    va_end(arguments);
}

static void in_reports(oh_pass *pass)
{
    MISTAKE("oh_param: the pass declares no parameter 'nope'", oh_param(pass, "nope"));
    MISTAKE("oh_param: the name is NULL", oh_param(pass, NULL));
    MISTAKE("oh_recall: the key is NULL", oh_recall(pass, NULL, 1));
    MISTAKE("oh_remember: the key is NULL", oh_remember(pass, NULL, 1, pass));
    MISTAKE("oh_keep: the data is NULL", oh_keep(pass, NULL, 1));
    MISTAKE("oh_say: the format is NULL", say(pass, OH_NOTE, NULL));
    MISTAKE("oh_say: there is no kind of message 9", say(pass, 9, "text"));
    MISTAKE("oh_data_folder: the index -1 is negative", oh_data_folder(pass, -1));
    MISTAKE("oh_say_text: the text is NULL", oh_say_text(pass, OH_NOTE, NULL, NULL));
    MISTAKE("oh_say: only a shape rule", oh_contradiction(pass, "text"));
    MISTAKE("my own \\x1bfault", oh_misuse(pass, "my own %s", "\033fault"));
    MISTAKE("oh_set_result: the value of 'k' is not JSON", oh_set_result(pass, "k", "{"));
    MISTAKE("oh_set_result: the key or the value is NULL", oh_set_result(pass, NULL, "1"));
    MISTAKE("oh_json_string: the text is NULL", oh_json_string(pass, NULL));
    MISTAKE("oh_side_file: the data is NULL", oh_side_file(pass, "file", NULL, NULL, 1));
    MISTAKE("oh_side_file: it needs a path", oh_side_file(pass, NULL, "", "x", 1));
    MISTAKE("oh_side_file: it needs a path", oh_side_file(pass, "", "/../x", "x", 1));
    MISTAKE("oh_name_distance: a name is NULL", oh_name_distance(pass, "a", NULL));
}

static void in_reads(oh_pass *pass, Scene s)
{
    oh_use use;
    uint64_t no_handle[2] = {0};
    MISTAKE("oh_is_alive: it needs a graph or", oh_is_alive(pass, no_handle));
    MISTAKE("oh_op_type: it needs a node but was given NULL", oh_op_type(pass, NULL));
    MISTAKE("oh_op_type: a stale handle: node 'add'", oh_erase(pass, s.add), oh_op_type(pass, s.add));
    MISTAKE("oh_domain: it needs a node or a function", oh_domain(pass, s.branch));
    MISTAKE("oh_opset: the domain is NULL", oh_opset(pass, s.graph, NULL));
    MISTAKE("oh_has_operator: the domain or the operator is NULL", oh_has_operator(pass, "", NULL, 1));
    MISTAKE("oh_next_initializer: the value is no initializer", oh_next_initializer(pass, s.graph, s.x));
    MISTAKE("oh_next_initializer: the value is no initializer", oh_next_initializer(pass, s.branch, s.w));
    MISTAKE("oh_next_node: the walk is NULL", oh_next_node(pass, NULL));
    MISTAKE("oh_next_node: it needs a graph", oh_next_node(pass, &(oh_walk){.graph = (oh_graph)s.x}));
    MISTAKE("oh_next_changed_node: it needs a walk over all", oh_next_changed_node(pass, NULL, 0));
    MISTAKE("oh_next_changed_node: it needs a walk over all",
            oh_next_changed_node(pass, &(oh_walk){.graph = s.graph}, 0));
    MISTAKE("oh_next_changed_node: it needs a walk over all",
            oh_next_changed_node(pass, &(oh_walk){.op_type = "Add"}, 0));
    MISTAKE("oh_next_changed_node: the reach -1 is negative", oh_next_changed_node(pass, &(oh_walk){0}, -1));
    MISTAKE("oh_is_op: the operator is NULL", oh_is_op(pass, s.add, NULL));
    MISTAKE("oh_get_attribute: the name is NULL", oh_get_attribute(pass, s.add, NULL));
    MISTAKE("refers to the caller's, as a value", oh_attribute_float(pass, s.leaky, "alpha", 0));
    MISTAKE("oh_get_uses: there is no room", oh_get_uses(pass, s.t, &use, -1));
    MISTAKE("oh_get_uses: there is no room", oh_get_uses(pass, s.t, NULL, 1));
    MISTAKE("oh_find_value: the name is NULL", oh_find_value(pass, NULL));
    MISTAKE("oh_removed_by: the name is NULL", oh_removed_by(pass, NULL));
}

static void in_types(oh_pass *pass)
{
    const oh_dim one = oh_number(1);
    const oh_dim bare = {.number = 5};
    const oh_dim swapped = {OH_DIM_NUMBER, 5};
    MISTAKE("oh_make_type: it cannot make a type of kind 0", oh_make_type(pass, 0, 0, 0, NULL, NULL));
    MISTAKE("oh_make_type: it cannot make a type of kind 6", oh_make_type(pass, OH_OPAQUE_TYPE, 0, 0, NULL, NULL));
    MISTAKE("oh_make_type: there is no element type -1", oh_tensor_type(pass, -1, 0, NULL));
    MISTAKE("oh_make_type: dimension 1 is negative", oh_tensor_type(pass, OH_FLOAT, 2, (oh_dim[]){one, oh_number(-1)}));
    MISTAKE("oh_make_type: that is no dimension", oh_tensor_type(pass, OH_FLOAT, 1, &bare));
    MISTAKE("oh_dim_named: the name is NULL", oh_dim_named(pass, NULL));
    MISTAKE("oh_dim_text: that is no dimension", oh_dim_text(pass, swapped));
    MISTAKE("oh_dim_compute: that is no dimension", oh_dim_compute(pass, OH_ADD, one, swapped));
    MISTAKE("oh_dim_compute: there is no operation 9", oh_dim_compute(pass, 9, one, one));
    MISTAKE("oh_dim_at_most: that is no dimension", oh_dim_at_most(pass, bare, one));
    MISTAKE("oh_infer_output: only a shape rule", oh_infer_output(pass, 0, NULL));
}

static int32_t give_up(const oh_request *request)
{
    return request ? 7 : 0;
}

static oh_tensor indices(oh_pass *pass, int64_t count, int64_t first, int64_t second)
{
    return oh_make_tensor(pass, OH_INT64, 1, &count, (int64_t[]){first, second});
}

static oh_tensor produced(oh_pass *pass, int32_t element, oh_producer_info info)
{
    return oh_produce_tensor(pass, element, 0, NULL, &info);
}

static void in_tensors(oh_pass *pass, Scene s)
{
    char buffer[16];
    const int64_t four[] = {4};
    const int64_t huge[] = {INT64_MAX, 2};
    MISTAKE("oh_read_tensor: 8 bytes at 1 lie outside", oh_read_tensor(pass, s.floats, 1, 8, buffer));
    MISTAKE("oh_read_tensor: 2 bytes at 1844", oh_read_tensor(pass, s.floats, UINT64_MAX, 2, buffer));
    MISTAKE("oh_read_tensor: the buffer is NULL", oh_read_tensor(pass, s.floats, 0, 8, NULL));
    MISTAKE("oh_read_tensor: the tensor holds strings", oh_read_tensor(pass, s.strings, 0, 0, buffer));
    MISTAKE("oh_tensor_string: the tensor holds no strings", oh_tensor_string(pass, s.floats, 0));
    MISTAKE("oh_tensor_string: there is no element 1", oh_tensor_string(pass, s.strings, 1));
    MISTAKE("oh_make_tensor: no tensor can have", oh_make_tensor(pass, 99, 1, four, NULL));
    MISTAKE("oh_make_tensor: no tensor can have", oh_make_tensor(pass, OH_FLOAT, 2, huge, NULL));
    MISTAKE("oh_make_tensor: no tensor can have", oh_make_tensor(pass, OH_STRING, 1, (int64_t[]){-1}, NULL));
    MISTAKE("oh_make_tensor: it needs a rank from 0", oh_make_tensor(pass, OH_FLOAT, 1000, four, NULL));
    MISTAKE("oh_make_tensor: it needs a rank from 0", oh_make_tensor(pass, OH_FLOAT, 1, NULL, NULL));
    MISTAKE("oh_make_tensor: string 0 is NULL", oh_make_tensor(pass, OH_STRING, 0, NULL, &(oh_bytes){NULL, 1}));
    MISTAKE("it needs N values", oh_make_sparse_tensor(pass, 1, four, s.floats, indices(pass, 1, 0, 0)));
    MISTAKE("it needs N values", oh_make_sparse_tensor(pass, 1, four, s.floats, s.floats));
    MISTAKE("must ascend within", oh_make_sparse_tensor(pass, 1, four, s.floats, indices(pass, 2, 1, 0)));
    MISTAKE("must ascend within", oh_make_sparse_tensor(pass, 1, four, s.floats, indices(pass, 2, 1, 4)));
    MISTAKE("oh_reshape_tensor: the number of elements", oh_reshape_tensor(pass, s.floats, 1, four));

    const uint64_t size = sizeof(oh_producer_info);
    const oh_producer_info good = {.size = size, .produce = give_up};
    MISTAKE("lacks its size or its function", produced(pass, OH_FLOAT, (oh_producer_info){.produce = give_up}));
    MISTAKE("lacks its size or its function", produced(pass, OH_FLOAT, (oh_producer_info){.size = size}));
    MISTAKE("the context or the sources",
            produced(pass, OH_FLOAT, (oh_producer_info){size, give_up, .context_size = 1}));
    MISTAKE("the context or the sources",
            produced(pass, OH_FLOAT, (oh_producer_info){size, give_up, .source_count = 1}));
    MISTAKE("source 0 holds strings", oh_derive_tensor(pass, OH_FLOAT, 0, NULL, s.strings, give_up, NULL, 0));
    MISTAKE("a producer cannot make strings", produced(pass, OH_STRING, good));
    MISTAKE("producer, which returned 7", oh_read_tensor(pass, produced(pass, OH_FLOAT, good), 0, 4, buffer));
}

static void in_node_edits(oh_pass *pass, Scene s)
{
    MISTAKE("oh_add_node: the domain 'acme' is not", oh_add_node(pass, s.add, "acme", "Op", 0, NULL, 1));
    MISTAKE("oh_add_node: 'p' cannot be seen", oh_add_op(pass, s.add, "Abs", s.inner, NULL, NULL));
    MISTAKE("oh_add_node: 'x' cannot be seen", oh_add_op(pass, s.function, "Abs", s.x, NULL, NULL));
    MISTAKE("oh_add_node: -1 is no number of a slot", oh_add_node(pass, s.add, "", "Abs", 0, NULL, -1));
    MISTAKE("oh_add_node: the operator or the inputs", oh_add_node(pass, s.add, "", "", 0, NULL, 1));
    MISTAKE("oh_add_node: the operator or the inputs", oh_add_node(pass, s.add, "", "Abs", 1, NULL, 1));
    MISTAKE("oh_add_constant: the domain '' is not", oh_set_opset(pass, s.function, "", 0),
            oh_add_constant(pass, s.function, s.floats, NULL));
    MISTAKE("oh_inline_graph: the graph is neither", oh_inline_graph(pass, s.add, s.branch));
    MISTAKE("oh_inline_graph: the graph is neither", oh_inline_graph(pass, s.choice, s.function));
    MISTAKE("oh_outline: it needs at least one node", oh_outline(pass, 0, &s.add, "local", "Part", NULL));
    MISTAKE("oh_outline: a name is missing", oh_outline(pass, 1, &s.add, "local", "Part", ""));
    MISTAKE("oh_outline: it needs a domain other", oh_outline(pass, 1, &s.add, "ai.onnx", "Part", NULL));
    MISTAKE("oh_outline: the domain 'acme' is not", oh_outline(pass, 1, &s.add, "acme", "Part", NULL));
    MISTAKE("node 1 is listed twice", oh_outline(pass, 2, (oh_node[]){s.add, s.add}, "local", "Part", NULL));
    MISTAKE("or is of another graph", oh_outline(pass, 2, (oh_node[]){s.add, s.leaky}, "local", "Part", NULL));
    MISTAKE("which the node would call", oh_outline(pass, 1, &s.add, "local", oh_name(pass, s.function), "body"));
    MISTAKE("oh_find_parts: `takes` or `parts` is NULL", oh_find_parts(pass, s.graph, NULL, NULL, NULL));
    MISTAKE("oh_infer_subgraph: only a shape rule", oh_infer_subgraph(pass, s.branch));
    MISTAKE("oh_encode_graph: a function has no types", oh_encode_graph(pass, s.function, NULL));
    MISTAKE("oh_encode_graph: the graph reads a value that nothing", oh_erase(pass, s.add),
            oh_encode_graph(pass, s.branch, NULL));
    MISTAKE("the graph has a cycle", oh_set_input(pass, s.add, 0, s.t), oh_encode_graph(pass, s.graph, NULL));
    MISTAKE("oh_encode_graph: an attribute in the graph refers", oh_import(pass, s.function, "local", 1),
            oh_encode_graph(pass, oh_list_subgraphs(pass, oh_outline(pass, 1, &s.leaky, "local", "Part", "body"))[0],
                            NULL));
    MISTAKE("oh_append_side_file: it needs a suffix", oh_append_side_file(pass, "/up", s.floats, NULL));
    MISTAKE("oh_append_side_file: the tensor holds strings", oh_append_side_file(pass, ".bin", s.strings, NULL));
    MISTAKE("oh_lower_ir_version: the version is negative", oh_lower_ir_version(pass, -1));
    MISTAKE("oh_broken_node: there is no place", oh_broken_node(pass, NULL));
    MISTAKE("oh_erase: the graph is no function", oh_erase(pass, s.branch));
    MISTAKE("oh_erase: 't' is no initializer", oh_erase(pass, s.t));
    MISTAKE("oh_erase: 'd' is no initializer, or is also an input", oh_erase(pass, oh_find_value(pass, "d")));
    MISTAKE("oh_erase: a dangling use: 'w'", oh_erase(pass, s.w));
    MISTAKE("a dangling use: nothing defines 't'", oh_erase(pass, s.add));
    MISTAKE("oh_set_operator: the operator is missing", oh_set_operator(pass, s.add, "", NULL, NULL));
    MISTAKE("oh_set_operator: the domain 'acme' is not", oh_set_operator(pass, s.add, "acme", "Op", NULL));
    MISTAKE("oh_set_input: -1 is no number of a slot", oh_set_input(pass, s.add, -1, s.x));
    MISTAKE("oh_set_input: 2147483647 is no number", oh_set_input(pass, s.add, INT32_MAX, s.x));
    MISTAKE("oh_set_input: 'p' cannot be seen", oh_set_input(pass, s.add, 0, s.inner));
    MISTAKE("cycle", oh_set_input(pass, s.add, 0, oh_find_value(pass, "z")));
    MISTAKE("oh_new_output: -1 is no number of a slot", oh_new_output(pass, s.add, -1));
    MISTAKE("oh_set_output: -1 is no number of a slot", oh_set_output(pass, s.add, -1, NULL));
    MISTAKE("oh_set_output: 'x' is an input", oh_set_output(pass, s.add, 0, s.x));
    MISTAKE("oh_set_output: 'w' is an input, an initializer", oh_set_output(pass, s.add, 0, s.w));
    MISTAKE("or a value of another graph", oh_set_output(pass, s.add, 0, s.inner));
    MISTAKE("oh_replace_uses: 'p' cannot be seen", oh_replace_uses(pass, s.t, s.inner));
    MISTAKE("oh_set_name: the name is missing", oh_set_name(pass, s.t, ""));
    MISTAKE("oh_set_name: a function cannot be renamed", oh_set_name(pass, s.function, "G"));
}

static void in_attributes(oh_pass *pass, Scene s)
{
    const int64_t pair[] = {1, 2};
    const oh_attribute reference = {.name = "a", .kind = OH_ATTRIBUTE_INT, .reference = "b"};
    MISTAKE("oh_set_attribute: the attribute has no name", oh_set_int(pass, s.add, "", 1));
    MISTAKE("there is no such kind", oh_set_items(pass, s.add, "a", 15, 1, pair));
    MISTAKE("there is no such kind", oh_set_items(pass, s.add, "a", 0, 0, NULL));
    MISTAKE("the count does not fit", oh_set_items(pass, s.add, "a", OH_ATTRIBUTE_INT, 2, pair));
    MISTAKE("the count does not fit", oh_set_ints(pass, s.add, "a", -1, pair));
    MISTAKE("the items are NULL", oh_set_ints(pass, s.add, "a", 1, NULL));
    MISTAKE("a string is NULL", oh_set_items(pass, s.add, "a", OH_ATTRIBUTE_STRING, 1, &(oh_bytes){NULL, 1}));
    MISTAKE("a string is NULL", oh_set_string(pass, s.add, "a", NULL));
    MISTAKE("needs a tensor but was given a value", oh_set_items(pass, s.add, "a", OH_ATTRIBUTE_TENSOR, 1, &s.w));
    MISTAKE("a tensor is not sparse", oh_set_items(pass, s.add, "a", OH_ATTRIBUTE_SPARSE_TENSOR, 1, &s.floats));
    MISTAKE("must be a new subgraph", oh_set_items(pass, s.add, "a", OH_ATTRIBUTE_GRAPH, 1, &s.branch));
    MISTAKE("must be a new subgraph", oh_set_items(pass, s.add, "a", OH_ATTRIBUTE_GRAPH, 1, &s.graph));
    MISTAKE("given once",
            oh_set_items(pass, s.choice, "then_branch", OH_ATTRIBUTE_GRAPHS, 2, (oh_graph[]){s.branch, s.branch}));
    MISTAKE("only a node in a function can refer", oh_set_attribute(pass, s.add, &reference));
    MISTAKE("oh_remove_attribute: the name is NULL", oh_remove_attribute(pass, s.add, NULL));
}

static void nest_for_ever(oh_pass *pass, oh_graph graph)
{
    while (graph)
        graph = oh_add_subgraph(pass, graph, NULL);
}

static void in_interfaces(oh_pass *pass, Scene s)
{
    MISTAKE("oh_declare_type: an input of the model needs a type", oh_declare_type(pass, s.x, NULL));
    MISTAKE("oh_add_graph_input: the name is missing", oh_add_graph_input(pass, s.branch, "", NULL));
    MISTAKE("oh_add_graph_input: an input of the model needs", oh_add_graph_input(pass, s.graph, "new", NULL));
    MISTAKE("oh_remove_graph_input: there is no input 3", oh_remove_graph_input(pass, s.graph, 3));
    MISTAKE("a dangling use: nothing defines 'x'", oh_remove_graph_input(pass, s.graph, 0));
    MISTAKE("oh_set_default: 'w' is no input", oh_set_default(pass, s.w, s.floats));
    MISTAKE("oh_set_default: 'i' is no input", oh_set_default(pass, oh_input(pass, s.leaky, 0), s.floats));
    MISTAKE("oh_set_default: the tensor does not fit", oh_set_default(pass, s.x, s.strings));
    MISTAKE("oh_add_graph_output: 't' is defined in another", oh_add_graph_output(pass, s.branch, s.t));
    MISTAKE("oh_remove_graph_output: there is no output -1", oh_remove_graph_output(pass, s.graph, -1));
    MISTAKE("oh_add_subgraph: subgraphs would nest", nest_for_ever(pass, s.graph));
    MISTAKE("oh_add_function: the domain or the name", oh_add_function(pass, NULL, "G", NULL));
    MISTAKE("oh_add_function: the model has a function 'F'", oh_add_function(pass, "local", "F", ""));
    MISTAKE("oh_set_opset: it needs a domain", oh_set_opset(pass, s.graph, NULL, 1));
    MISTAKE("oh_set_opset: it needs a domain", oh_set_opset(pass, s.graph, "", -1));
    MISTAKE("would import nothing", oh_set_opset(pass, s.graph, "", 0), oh_set_opset(pass, s.graph, "local", 0));
    MISTAKE("is written for opset 1, but", oh_set_opset(pass, s.graph, "local", 0));
    MISTAKE("is written for opset 13, but", oh_set_opset(pass, s.graph, "", 14));
    MISTAKE("oh_set_node_opset: it needs a version", oh_set_node_opset(pass, s.add, 0));
}

static void misuses(oh_pass *pass)
{
    Scene s = scene_of(pass);
    in_reports(pass);
    in_reads(pass, s);
    in_types(pass);
    in_tensors(pass, s);
    in_node_edits(pass, s);
    in_attributes(pass, s);
    in_interfaces(pass, s);
}

static Status try_misuses(Fixture *f)
{
    fixture_infer(f);
    return try_as_pass(f, ALL_EFFECTS, misuses);
}

static void each_misuse_is_named(void **state)
{
    (void)state;
    assert_each_fails(try_misuses, STATUS_PLUGIN);
}

static void edits_without_effects(oh_pass *pass)
{
    Scene s = scene_of(pass);
    const char *rewrites = "needs OH_REWRITES_NODES";
    const char *interface = "needs OH_CHANGES_INTERFACE";
    MISTAKE(rewrites, oh_add_op(pass, s.add, "Abs", s.x, NULL, NULL));
    MISTAKE(rewrites, oh_add_constant(pass, s.graph, s.floats, NULL));
    MISTAKE(rewrites, oh_erase(pass, s.function));
    MISTAKE(rewrites, oh_inline_graph(pass, s.choice, s.branch));
    MISTAKE("needs OH_CHANGES_OPSET", oh_lower_ir_version(pass, 0));
    MISTAKE(rewrites, oh_set_operator(pass, s.add, "", "Sub", NULL));
    MISTAKE(rewrites, oh_set_input(pass, s.add, 0, s.w));
    MISTAKE(rewrites, oh_new_output(pass, s.add, 1));
    MISTAKE(rewrites, oh_set_output(pass, s.add, 1, NULL));
    MISTAKE(rewrites, oh_set_int(pass, s.add, "a", 1));
    MISTAKE(rewrites, oh_remove_attribute(pass, s.leaky, "alpha"));
    MISTAKE(rewrites, oh_replace_uses(pass, s.t, s.x));
    MISTAKE(rewrites, oh_set_name(pass, s.t, "new"));
    MISTAKE(rewrites, oh_set_name(pass, s.branch, "new"));
    MISTAKE(rewrites, oh_declare_type(pass, s.t, oh_type_of(pass, s.x)));
    MISTAKE(rewrites, oh_add_graph_input(pass, s.function, "new", NULL));
    MISTAKE(rewrites, oh_remove_graph_output(pass, s.branch, 0));
    MISTAKE(rewrites, oh_add_subgraph(pass, s.graph, NULL));
    MISTAKE(rewrites, oh_add_function(pass, "local", "G", NULL));
    MISTAKE("needs OH_RENAMES_NODES", oh_set_name(pass, s.add, "new"));
    MISTAKE(interface, oh_set_name(pass, s.x, "new"));
    MISTAKE(interface, oh_declare_type(pass, s.x, oh_type_of(pass, s.strings)));
    MISTAKE(interface, oh_add_graph_input(pass, s.graph, "new", oh_type_of(pass, s.x)));
    MISTAKE(interface, oh_remove_graph_input(pass, s.graph, 2));
    MISTAKE(interface, oh_set_default(pass, s.x, s.floats));
    MISTAKE(interface, oh_add_graph_output(pass, s.graph, s.t));
    MISTAKE(interface, oh_remove_graph_output(pass, s.graph, 0));
    MISTAKE("needs OH_CHANGES_OPSET", oh_set_opset(pass, s.graph, "acme", 1));
    MISTAKE("needs OH_CHANGES_OPSET", oh_set_node_opset(pass, s.add, 14));
    MISTAKE("needs OH_CHANGES_METADATA", oh_set_metadata(pass, OH_MODEL, "key", "text"));
}

static Status try_without_effects(Fixture *f)
{
    fixture_infer(f);
    return try_as_pass(f, 0, edits_without_effects);
}

static void each_edit_needs_its_effect(void **state)
{
    (void)state;
    assert_each_fails(try_without_effects, STATUS_PLUGIN);
}

static void faults_of_the_model(oh_pass *pass)
{
    Scene s = scene_of(pass);
    MISTAKE("test: no good", oh_fail(pass, "no good"), oh_op_type(pass, NULL));
    MISTAKE("2 problems:\n  node 'add' (Add): one\n  two", oh_problem(pass, s.add, "one"), oh_problem(pass, 0, "two"));
    MISTAKE("is of the wrong kind", oh_attribute_int(pass, s.choice, "then_branch", 0));
    MISTAKE("'t' cannot be renamed", oh_set_name(pass, s.t, "new"));
}

static Status try_on_a_pinned_value(Fixture *f)
{
    value_pin(fixture_value(f, "t"));
    fixture_infer(f);
    return try_as_pass(f, ALL_EFFECTS, faults_of_the_model);
}

static void a_fault_of_the_model_is_not_the_plugins(void **state)
{
    (void)state;
    assert_each_fails(try_on_a_pinned_value, STATUS_MODEL);
}

static void calls_in_check(oh_pass *pass)
{
    const char *message = "there is no model while parameters are checked";
    MISTAKE(message, oh_main_graph(pass));
    MISTAKE(message, oh_next_graph(pass, NULL));
    MISTAKE(message, oh_has_operator(pass, "", "Add", 13));
    MISTAKE(message, oh_next_node(pass, &(oh_walk){0}));
    MISTAKE(message, oh_next_changed_node(pass, &(oh_walk){0}, 0));
    MISTAKE(message, oh_find_value(pass, "x"));
    MISTAKE(message, oh_removed_by(pass, "x"));
    MISTAKE(message, oh_metadata_key(pass, OH_MODEL, 0));
    MISTAKE(message, oh_metadata(pass, OH_MODEL, "key"));
    MISTAKE(message, oh_tensor_type(pass, OH_FLOAT, 0, NULL));
    MISTAKE(message, oh_dim_named(pass, "n"));
    MISTAKE(message, oh_dim_compute(pass, OH_ADD, oh_number(1), oh_number(1)));
    MISTAKE(message, oh_dim_at_most(pass, oh_number(1), oh_number(1)));
    MISTAKE(message, oh_make_tensor(pass, OH_FLOAT, 0, NULL, NULL));
    MISTAKE(message, oh_keep(pass, "x", 1));
    MISTAKE(message, oh_kept(pass));
    MISTAKE(message, oh_result_of(pass, "pass", "key"));
    MISTAKE(message, oh_set_result(pass, "key", "1"));
    MISTAKE(message, oh_side_file(pass, NULL, ".json", "1", 1));
}

static void do_nothing(oh_pass *pass)
{
    (void)pass;
}

static Status try_check(Fixture *f)
{
    static const oh_pass_info info = {.name = "test", .summary = "A test", .check = calls_in_check, .run = do_nothing};
    fixture_infer(f);
    return fixture_try_pass(f, &info, NULL);
}

static void check_has_no_model(void **state)
{
    (void)state;
    assert_each_fails(try_check, STATUS_PLUGIN);
}

static void fail_and_go_on(oh_pass *pass)
{
    Scene s = scene_of(pass);
    float number = 7;
    oh_input(pass, NULL, 0);
    assert_true(oh_failed(pass));
    assert_int_equal(oh_param_int(pass, "width"), 8);
    assert_non_null(oh_alloc(pass, 1));
    assert_string_equal(oh_name(pass, s.add), "");
    assert_int_equal(oh_rank_of(pass, s.x), -1);
    oh_read_tensor(pass, s.floats, 0, sizeof number, &number);
    assert_true(number == 7);
    oh_erase(pass, s.add);
    OH_FOR_EACH_NODE (pass, node, NULL)
        fail();
}

static void first_failure_sticks(void **state)
{
    (void)state;
    static const oh_param_info params[] = {{.name = "width", .type = OH_PARAM_INT, .fallback = "8", .help = "A size"}};
    static const oh_pass_info info = {
        .name = "test", .summary = "A test", .effects = ALL_EFFECTS, .params = OH_LIST(params), .run = fail_and_go_on};
    Fixture *f = fixture_new(model);
    assert_int_equal(fixture_try_pass(f, &info, NULL), STATUS_PLUGIN);
    assert_error(f, "oh_input: it needs a node but was given NULL");
    assert_count(f, "Add", 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_misuse_is_named),
        cmocka_unit_test(each_edit_needs_its_effect),
        cmocka_unit_test(a_fault_of_the_model_is_not_the_plugins),
        cmocka_unit_test(check_has_no_model),
        cmocka_unit_test(first_failure_sticks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
