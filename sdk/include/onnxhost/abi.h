// The binary interface between onnxhost and its plugins. Nothing here is ever changed or removed. Additions go at the
// end of a structure that comes with its size or that only the host makes, under `#if OH_ABI_LEVEL >= N` for a new
// level N. Expect numbers that are not listed here from a later host. Include <onnxhost/plugin.h>, not this file.
#ifndef ONNXHOST_ABI_H
#define ONNXHOST_ABI_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

// The newest level that these headers have.
#define OH_NEWEST_ABI_LEVEL 2

// The level that the plugin needs. The default, the oldest, loads in every host.
#ifndef OH_ABI_LEVEL
#define OH_ABI_LEVEL 1
#endif
#if OH_ABI_LEVEL < 1 || OH_ABI_LEVEL > OH_NEWEST_ABI_LEVEL
#error "these headers do not have that OH_ABI_LEVEL"
#endif

#ifdef __cplusplus
extern "C" {
#endif

// What a callback is handed and every call takes. It is good until the callback returns, on that thread alone. Pass
// on the pointer, never a copy.
typedef struct oh_pass {
    const struct oh_api *api;
} oh_pass;

// Handles. Compare them with ==; NULL is none. One is never reused.
typedef struct oh_opaque_graph *oh_graph;
typedef struct oh_opaque_node *oh_node;
typedef struct oh_opaque_value *oh_value;
typedef struct oh_opaque_tensor *oh_tensor;
typedef struct oh_opaque_type *oh_type;

// Any handle. The host checks that it is of a kind that the function takes.
typedef const void *oh_object;

// The object and the key that stand for the model and for a doc string in oh_metadata().
#define OH_MODEL NULL
#define OH_DOC_STRING NULL

// Some bytes. `data` may be NULL if there are none.
typedef struct oh_bytes {
    const void *data;
    uint64_t size;
} oh_bytes;

// Element types, numbered as in ONNX. Newer numbers pass through.
enum {
    OH_FLOAT = 1,
    OH_UINT8 = 2,
    OH_INT8 = 3,
    OH_UINT16 = 4,
    OH_INT16 = 5,
    OH_INT32 = 6,
    OH_INT64 = 7,
    OH_STRING = 8,
    OH_BOOL = 9,
    OH_FLOAT16 = 10,
    OH_DOUBLE = 11,
    OH_UINT32 = 12,
    OH_UINT64 = 13,
    OH_COMPLEX64 = 14,
    OH_COMPLEX128 = 15,
    OH_BFLOAT16 = 16,
    OH_FLOAT8E4M3FN = 17,
    OH_FLOAT8E4M3FNUZ = 18,
    OH_FLOAT8E5M2 = 19,
    OH_FLOAT8E5M2FNUZ = 20,
    OH_UINT4 = 21,
    OH_INT4 = 22,
    OH_FLOAT4E2M1 = 23,
    OH_FLOAT8E8M0 = 24,
    OH_UINT2 = 25,
    OH_INT2 = 26,
    OH_FLOAT6E2M3 = 27,
    OH_FLOAT6E3M2 = 28,
};

// Kinds of type.
enum {
    OH_TENSOR_TYPE = 1,
    OH_SPARSE_TENSOR_TYPE = 2,
    OH_SEQUENCE_TYPE = 3,
    OH_OPTIONAL_TYPE = 4,
    OH_MAP_TYPE = 5,
    OH_OPAQUE_TYPE = 6,
};

// A dimension: unknown (as a zeroed one is), a number, or any other `symbol`, which is the host's handle to a size
// that is known only at run time. The same symbol is the same size.
typedef struct oh_dim {
    int64_t number;
    uint64_t symbol;
} oh_dim;

// The symbols that are no handles. `number` is 0 unless the symbol is OH_DIM_NUMBER.
enum {
    OH_DIM_UNKNOWN = 0,
    OH_DIM_NUMBER = 1,
};

// Operations of oh_dim_compute(). Division and remainder round down, as in Python.
enum {
    OH_ADD = 1,
    OH_SUBTRACT = 2,
    OH_MULTIPLY = 3,
    OH_DIVIDE = 4,
    OH_REMAINDER = 5,
    OH_MIN = 6,
    OH_MAX = 7,
    OH_BROADCAST = 8,
};

// Kinds of attribute, numbered as in ONNX, and what their items are.
enum {
    OH_ATTRIBUTE_FLOAT = 1,  // float
    OH_ATTRIBUTE_INT = 2,    // int64_t
    OH_ATTRIBUTE_STRING = 3, // oh_bytes; those that the host returns are followed by a NUL byte
    OH_ATTRIBUTE_TENSOR = 4, // oh_tensor
    OH_ATTRIBUTE_GRAPH = 5,  // oh_graph
    OH_ATTRIBUTE_FLOATS = 6,
    OH_ATTRIBUTE_INTS = 7,
    OH_ATTRIBUTE_STRINGS = 8,
    OH_ATTRIBUTE_TENSORS = 9,
    OH_ATTRIBUTE_GRAPHS = 10,
    OH_ATTRIBUTE_SPARSE_TENSOR = 11, // oh_tensor
    OH_ATTRIBUTE_SPARSE_TENSORS = 12,
    OH_ATTRIBUTE_TYPE = 13, // oh_type
    OH_ATTRIBUTE_TYPES = 14,
};

// A single value is a list of one. A function's attribute with no default has kind 0.
typedef struct oh_attribute {
    const char *name;
    int32_t kind;
    int32_t count;
    const void *items;
    const char *reference; // inside a function: the caller's attribute that this stands for, in place of items
} oh_attribute;

// One read of a value.
typedef struct oh_use {
    oh_node node;  // NULL where the value is a graph's output
    int32_t index; // among the node's inputs; 0 for a graph's output
} oh_use;

// A walk over nodes. Set the first two fields and zero the rest.
typedef struct oh_walk {
    oh_graph graph;      // NULL for every graph of the model
    const char *op_type; // NULL for every node, else as in oh_is_op()
    uint64_t state[4];
} oh_walk;

// Kinds of message for oh_say().
enum {
    OH_APPLIED = 1,       // a rewrite was made
    OH_SKIPPED = 2,       // a node was left alone, and why
    OH_NOTE = 3,          // something that the user should see in the summary
    OH_PROBLEM = 4,       // the pass goes on, but fails at its end with a list of these
    OH_FAILURE = 5,       // the model cannot be transformed (exit 1), or in `check` a parameter is wrong (exit 2)
    OH_MISUSE = 6,        // the plugin itself is at fault (exit 3)
    OH_CONTRADICTION = 7, // in a shape rule: the node cannot run on its inputs
#if OH_ABI_LEVEL >= 2
    OH_WARNING = 8, // the pass goes on and succeeds, but the user should know
#endif
};

#if OH_ABI_LEVEL >= 2

// Some elements of a tensor, counted in row-major order: `runs` runs of `length` elements, of which the one with index
// i starts at first + i * stride. A tile of a matrix is such a region. Runs may overlap, or with a stride of 0 repeat.
typedef struct oh_region {
    uint64_t first;
    uint64_t length;
    uint64_t runs;
    uint64_t stride;
} oh_region;

// Traits of a producer.
enum {
    OH_PULLS = 1,      // it is asked for a region and calls oh_pull(), in place of rows and whole sources
    OH_TRANSPOSES = 2, // with OH_PULLS: it transposes its one source, a matrix, so two such cancel and never run
};

#endif

// What a producer is asked for: rows, or with OH_PULLS a region. A row is one index of the tensor's first dimension; a
// scalar has one row. Where rows are not whole bytes, a range starts on a byte.
typedef struct oh_request {
    uint64_t size;              // of this structure in the host
    const void *context;        // the host's copy, aligned for any scalar
    const void *const *sources; // all the bytes of each source, perhaps unaligned
    uint64_t first_row;
    uint64_t row_count;
    void *out; // for all the bytes of those rows, perhaps unaligned; it is not zeroed
    uint64_t out_size;
#if OH_ABI_LEVEL >= 2
    oh_region region; // not empty; `out` is aligned, and takes its runs side by side; each starts on a byte
    const void *(*pull)(const struct oh_request *request, uint64_t source, oh_region region); // see oh_pull()
#endif
} oh_request;

// Makes a tensor's bytes on demand. `produce` must be pure and reentrant: the host may ask for any part, in any order,
// more than once, on several threads at once, after the pass has ended. It returns 0, or anything else to fail with
// exit 3.
typedef struct oh_producer_info {
    uint64_t size; // sizeof(oh_producer_info)
    int32_t (*produce)(const oh_request *request);
    const void *context; // plain data, with no pointer to memory of the run
    uint64_t context_size;
    const oh_tensor *sources;
    uint64_t source_count;
#if OH_ABI_LEVEL >= 2
    uint64_t traits;
    uint64_t grain; // with OH_PULLS: runs start and end on multiples of this many elements, or at the end; 0 means 1
    uint64_t row;   // with OH_PULLS, optional: it is fastest when asked for many whole rows of this many elements
#endif
} oh_producer_info;

// An array of descriptors, which says how large the plugin takes each to be. Write it as OH_LIST(array).
typedef struct oh_list {
    const void *items;
    uint32_t count;
    uint32_t item_size;
} oh_list;

// Types of parameter: one of the first five, alone or with OH_PARAM_LIST or OH_PARAM_MAP; or a list of records.
enum {
    OH_PARAM_BOOL = 1,
    OH_PARAM_INT = 2,
    OH_PARAM_FLOAT = 3,
    OH_PARAM_STRING = 4,
    OH_PARAM_PATH = 5, // a string; in a pipeline file it is relative to that file
    OH_PARAM_RECORD = 6,
    OH_PARAM_LIST = 0x100,
    OH_PARAM_MAP = 0x200,
};

// A parameter, or a field of a record.
typedef struct oh_param_info {
    const char *name;
    int32_t type;
    const char *fallback; // the default as JSON; with NULL the parameter or field may be absent
    const char *help;
    oh_list fields; // of oh_param_info, for a list of records; a field is not a record itself
} oh_param_info;

// A parameter's value, which the host owns and has checked against the declaration.
typedef struct oh_setting {
    int32_t type;
    int32_t count;                         // the items of a list or a map, or the fields of a record that have a value
    const struct oh_setting *const *items; // in the order that the user gave
    const char *key;                       // in a map or a record
    const char *text;
    int64_t integer; // also a bool, as 0 or 1
    double real;
#if OH_ABI_LEVEL >= 2
    const char *written; // a path as the user wrote it, before it was made relative to the pipeline file
#endif
} oh_setting;

// What a pass may do to a model.
enum {
    OH_REWRITES_NODES = 1, // or weights
    OH_RENAMES_NODES = 2,
    OH_CHANGES_INTERFACE = 4, // the model's inputs or outputs
    OH_CHANGES_OPSET = 8,
    OH_CHANGES_METADATA = 16,
};

// Kinds of ordering rule.
enum {
    OH_AFTER = 1,    // if the other is in the pipeline, this pass's last run follows its last run
    OH_BEFORE = 2,   // if the other is in the pipeline, this pass's first run precedes its first run
    OH_REQUIRES = 3, // the other runs somewhere before each run of this pass
};

// An ordering rule. `reason` is a clause that users see below it, such as "that pass makes the nodes to fuse".
typedef struct oh_order_info {
    int32_t kind;
    const char *pass; // the other pass by name, or NULL for
    uint32_t effects; // every pass with one of these effects
    const char *reason;
} oh_order_info;

// A pass. A pipeline may run it more than once, with other parameters.
typedef struct oh_pass_info {
    const char *name; // letters, digits and underscores
    const char *summary;
    const char *version; // optional
    uint32_t effects;
    oh_list params;               // of oh_param_info
    oh_list order;                // of oh_order_info
    void (*check)(oh_pass *pass); // optional: checks the parameters before a model is opened
    void (*run)(oh_pass *pass);
} oh_pass_info;

// A shape rule for an operator, from version `since` of its domain until the operator's next rule. `infer` may read the
// node's attributes, with references resolved, and its inputs' types and elements, and calls oh_infer_output(). It
// states only what holds on every run, and cannot edit. The host calls it only for a node with that many inputs and
// outputs (INT32_MAX is no limit), and takes an operator with a rule to do nothing but compute its outputs. Where the
// host or a plugin that was loaded earlier has a rule for the same version, that one is used.
typedef struct oh_operator_info {
    const char *domain;
    const char *op_type;
    int32_t since;
    int32_t least_inputs;
    int32_t most_inputs;
    int32_t least_outputs;
    int32_t most_outputs;
    void (*infer)(oh_pass *pass, oh_node node);
} oh_operator_info;

// How the host finds a plugin's descriptor and knows it for one.
#define OH_MAGIC 0x4F484F53U
#define OH_ENTRY_SYMBOL "onnxhost_plugin"

// What a plugin exports, as data, under OH_ENTRY_SYMBOL.
typedef struct oh_plugin {
    uint32_t magic;
    uint32_t size;
    uint32_t abi_level;
    oh_list passes;    // of oh_pass_info
    oh_list operators; // of oh_operator_info
} oh_plugin;

// The host's functions. Each is documented at its wrapper, in the header named here.
typedef struct oh_api {
    uint32_t size;
    uint32_t abi_level;

    // run.h
    const oh_setting *(*param)(oh_pass *pass, const char *name);
    void *(*alloc)(oh_pass *pass, uint64_t size);
    void *(*tag)(oh_pass *pass, oh_object object);
    void (*set_tag)(oh_pass *pass, oh_object object, void *tag);
    void *(*recall)(oh_pass *pass, const void *key, uint64_t key_size);
    void (*remember)(oh_pass *pass, const void *key, uint64_t key_size, void *item);
    void (*keep)(oh_pass *pass, const void *data, uint64_t size);
    oh_bytes (*kept)(oh_pass *pass);
    void (*say)(oh_pass *pass, int32_t kind, oh_node node, const char *format, va_list arguments);
    int32_t (*failed)(oh_pass *pass);
    void (*set_result)(oh_pass *pass, const char *key, const char *json);
    const char *(*json_string)(oh_pass *pass, const char *text);
    void (*side_file)(oh_pass *pass, const char *path, const char *suffix, const void *data, uint64_t size);
    int32_t (*name_distance)(oh_pass *pass, const char *a, const char *b);

    // graph.h
    oh_graph (*main_graph)(oh_pass *pass);
    oh_graph (*next_graph)(oh_pass *pass, oh_graph previous);
    oh_graph (*graph_of)(oh_pass *pass, oh_object object);
    oh_node (*owner)(oh_pass *pass, oh_graph graph);
    oh_graph (*function_of)(oh_pass *pass, oh_graph graph);
    oh_graph (*callee)(oh_pass *pass, oh_node node);
    int32_t (*opset)(oh_pass *pass, oh_graph graph, const char *domain);
    const char *(*opset_domain)(oh_pass *pass, oh_graph graph, int32_t index);
    int32_t (*has_operator)(oh_pass *pass, const char *domain, const char *op_type, int32_t version);
    int32_t (*graph_input_count)(oh_pass *pass, oh_graph graph);
    oh_value (*graph_input)(oh_pass *pass, oh_graph graph, int32_t index);
    int32_t (*graph_output_count)(oh_pass *pass, oh_graph graph);
    oh_value (*graph_output)(oh_pass *pass, oh_graph graph, int32_t index);
    oh_value (*next_initializer)(oh_pass *pass, oh_graph graph, oh_value previous);
    oh_node (*next_node)(oh_pass *pass, oh_walk *walk);
    int32_t (*is_alive)(oh_pass *pass, oh_object object);
    const char *(*name)(oh_pass *pass, oh_object object);
    const char *(*op_type)(oh_pass *pass, oh_node node);
    const char *(*domain)(oh_pass *pass, oh_object object);
    const char *(*overload)(oh_pass *pass, oh_object object);
    int32_t (*is_op)(oh_pass *pass, oh_node node, const char *op_type);
    int32_t (*node_opset)(oh_pass *pass, oh_node node);
    int32_t (*input_count)(oh_pass *pass, oh_node node);
    oh_value (*input)(oh_pass *pass, oh_node node, int32_t index);
    int32_t (*output_count)(oh_pass *pass, oh_node node);
    oh_value (*output)(oh_pass *pass, oh_node node, int32_t index);
    const char *(*attribute_name)(oh_pass *pass, oh_object object, int32_t index);
    oh_attribute (*get_attribute)(oh_pass *pass, oh_object object, const char *name);
    oh_node (*producer)(oh_pass *pass, oh_value value);
    int32_t (*use_count)(oh_pass *pass, oh_value value);
    int32_t (*get_uses)(oh_pass *pass, oh_value value, oh_use *uses, int32_t capacity);
    int32_t (*is_graph_input)(oh_pass *pass, oh_value value);
    int32_t (*is_graph_output)(oh_pass *pass, oh_value value);
    oh_value (*find_value)(oh_pass *pass, const char *name);
    const char *(*removed_by)(oh_pass *pass, const char *name);
    const char *(*metadata_key)(oh_pass *pass, oh_object object, int32_t index);
    const char *(*metadata)(oh_pass *pass, oh_object object, const char *key);

    // types.h
    oh_type (*type_of)(oh_pass *pass, oh_object object);
    oh_type (*declared_type)(oh_pass *pass, oh_value value);
    int32_t (*type_kind)(oh_pass *pass, oh_type type);
    int32_t (*type_element)(oh_pass *pass, oh_type type);
    int32_t (*type_rank)(oh_pass *pass, oh_type type);
    oh_dim (*type_dim)(oh_pass *pass, oh_type type, int32_t axis);
    oh_type (*type_inner)(oh_pass *pass, oh_type type);
    oh_type (*make_type)(oh_pass *pass, int32_t kind, int32_t element, int32_t rank, const oh_dim *dims, oh_type inner);
    const char *(*type_text)(oh_pass *pass, oh_type type);
    oh_dim (*dim_named)(oh_pass *pass, const char *name);
    const char *(*dim_text)(oh_pass *pass, oh_dim dim);
    oh_dim (*dim_compute)(oh_pass *pass, int32_t operation, oh_dim a, oh_dim b);
    int32_t (*dim_at_most)(oh_pass *pass, oh_dim a, oh_dim b);
    oh_dim (*known_element)(oh_pass *pass, oh_value value, int64_t index);
    oh_tensor (*evaluated)(oh_pass *pass, oh_value value);
    void (*infer_output)(oh_pass *pass, int32_t index, oh_type type);

    // tensors.h
    oh_tensor (*constant)(oh_pass *pass, oh_value value);
    oh_tensor (*initializer)(oh_pass *pass, oh_value value);
    uint64_t (*tensor_size)(oh_pass *pass, oh_tensor tensor);
    void (*read_tensor)(oh_pass *pass, oh_tensor tensor, uint64_t offset, uint64_t size, void *out);
    oh_bytes (*tensor_string)(oh_pass *pass, oh_tensor tensor, int64_t index);
    int32_t (*sparse_parts)(oh_pass *pass, oh_tensor tensor, oh_tensor *values, oh_tensor *indices);
    oh_tensor (*make_tensor)(oh_pass *pass, int32_t element, int32_t rank, const int64_t *sizes, const void *data);
    oh_tensor (*make_sparse_tensor)(oh_pass *pass, int32_t rank, const int64_t *sizes, oh_tensor values,
                                    oh_tensor indices);
    oh_tensor (*reshape_tensor)(oh_pass *pass, oh_tensor tensor, int32_t rank, const int64_t *sizes);
    oh_tensor (*produce_tensor)(oh_pass *pass, int32_t element, int32_t rank, const int64_t *sizes,
                                const oh_producer_info *producer);

    // edit.h
    oh_node (*add_node)(oh_pass *pass, oh_object near, const char *domain, const char *op_type, int32_t input_count,
                        const oh_value *inputs, int32_t output_count);
    oh_value (*add_constant)(oh_pass *pass, oh_graph graph, oh_tensor tensor, const char *name);
    void (*erase)(oh_pass *pass, oh_object object);
    void (*set_operator)(oh_pass *pass, oh_node node, const char *domain, const char *op_type, const char *overload);
    void (*set_input)(oh_pass *pass, oh_node node, int32_t index, oh_value value);
    oh_value (*new_output)(oh_pass *pass, oh_node node, int32_t index);
    void (*set_output)(oh_pass *pass, oh_node node, int32_t index, oh_value value);
    void (*set_attribute)(oh_pass *pass, oh_object object, const oh_attribute *attribute);
    void (*remove_attribute)(oh_pass *pass, oh_object object, const char *name);
    void (*replace_uses)(oh_pass *pass, oh_value old_value, oh_value new_value);
    const char *(*set_name)(oh_pass *pass, oh_object object, const char *name);
    void (*declare_type)(oh_pass *pass, oh_value value, oh_type type);
    oh_value (*add_graph_input)(oh_pass *pass, oh_graph graph, const char *name, oh_type type);
    void (*remove_graph_input)(oh_pass *pass, oh_graph graph, int32_t index);
    void (*set_default)(oh_pass *pass, oh_value input, oh_tensor tensor);
    void (*add_graph_output)(oh_pass *pass, oh_graph graph, oh_value value);
    void (*remove_graph_output)(oh_pass *pass, oh_graph graph, int32_t index);
    oh_graph (*add_subgraph)(oh_pass *pass, oh_graph parent, const char *name);
    oh_graph (*add_function)(oh_pass *pass, const char *domain, const char *name, const char *overload);
    void (*set_opset)(oh_pass *pass, oh_graph graph, const char *domain, int32_t version);
    void (*set_node_opset)(oh_pass *pass, oh_node node, int32_t version);
    void (*set_metadata)(oh_pass *pass, oh_object object, const char *key, const char *text);

#if OH_ABI_LEVEL >= 2
    // run.h
    void (*say_text)(oh_pass *pass, int32_t kind, oh_node node, const char *text);
    const char *(*data_folder)(oh_pass *pass, int32_t index);
    const char *(*read_text)(oh_pass *pass, const char *path, uint64_t most_bytes);
    const oh_setting *(*result_of)(oh_pass *pass, const char *pass_name, const char *key);

    // graph.h
    int64_t (*ir_version)(oh_pass *pass);
    int32_t (*has_hidden_nodes)(oh_pass *pass);
    oh_node (*next_changed_node)(oh_pass *pass, oh_walk *walk, int32_t reach);

    // types.h
    oh_node (*broken_node)(oh_pass *pass, const char **why);

    // tensors.h
    int32_t (*is_cheap_to_sample)(oh_pass *pass, oh_tensor tensor);

    // edit.h
    const char *(*inline_graph)(oh_pass *pass, oh_node node, oh_graph graph);
    const char *(*lower_ir_version)(oh_pass *pass, int64_t version);

    // parts.h
    oh_node (*outline)(oh_pass *pass, int32_t count, const oh_node *nodes, const char *domain, const char *op_type,
                       const char *attribute);
    void (*infer_subgraph)(oh_pass *pass, oh_graph graph);
    oh_tensor (*encode_graph)(oh_pass *pass, oh_graph graph, oh_bytes *bytes);
    const char *(*append_side_file)(oh_pass *pass, const char *suffix, oh_tensor tensor, uint64_t *offset);
#endif
} oh_api;

#ifdef __cplusplus
}
#endif

#endif
