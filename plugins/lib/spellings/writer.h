// Writes the nodes that take one node's place, for the newest opset, so that a spelling reads like its formula.
#ifndef LIB_SPELLINGS_WRITER_H
#define LIB_SPELLINGS_WRITER_H

#include <onnxhost/plugin.h>

#include <stdbool.h>

typedef struct Writer {
    oh_pass *pass;
    oh_node node; // that is spelled out
    const char *why;
} Writer;

// Each is false, with no edit, if it has no exact spelling of the node.
typedef bool Spelling(Writer *writer);
Spelling spell_affine_grid, spell_attention, spell_cast_like, spell_center_crop_pad, spell_dequantize, spell_einsum,
    spell_expm1, spell_geglu, spell_gemm, spell_grid_sample, spell_log1p, spell_loss, spell_mean_variance,
    spell_norm_statistics, spell_quantize, spell_range, spell_rotary_embedding, spell_stft, spell_tensor_scatter,
    spell_window;

// Notes what is in the way, and returns false.
bool cannot_spell(Writer *writer, const char *why);

// The node's operands.
oh_value given(const Writer *writer, int32_t index);
int64_t given_int(const Writer *writer, const char *name, int64_t fallback);
bool is_wanted(const Writer *writer, int32_t output);

// Comes before the first new node, so that a node that cannot be spelled out leaves the model unchanged.
void import_newest(const Writer *writer);

// A new node's output, and a constant list of int64.
#define OP(writer, op_type, ...) write_node(writer, op_type, ITEMS(oh_value, __VA_ARGS__))
#define INTS(writer, ...) write_ints(writer, ITEMS(int64_t, __VA_ARGS__))
#define ITEMS(type, ...) (int32_t)(sizeof((type[]){__VA_ARGS__}) / sizeof(type)), ((type[]){__VA_ARGS__})
oh_value write_node(Writer *writer, const char *op_type, int32_t count, const oh_value *inputs);
oh_value write_ints(Writer *writer, int32_t count, const int64_t *numbers);

// The constant list of `count` numbers from `first` up.
oh_value ascending(Writer *writer, int64_t first, int64_t count);

// Scalar constants: an int64, and a number of any type that has it.
oh_value whole(Writer *writer, int64_t number);
oh_value write_scalar(Writer *writer, int32_t element, double number);

// Gives the node that makes a value an attribute, and returns the value.
oh_value with_int(Writer *writer, const char *name, int64_t number, oh_value value);

#define CONCAT(writer, axis, ...) with_int(writer, "axis", axis, OP(writer, "Concat", __VA_ARGS__))
#define TRANSPOSE(writer, value, ...) transposed(writer, value, ITEMS(int64_t, __VA_ARGS__))
oh_value transposed(Writer *writer, oh_value value, int32_t rank, const int64_t *order);

// A value of the type `from` as the type `to`. It makes no node if they are the same.
oh_value cast(Writer *writer, oh_value value, int32_t from, int32_t to);

// float in place of float16 and bfloat16, whose sums overflow or lose their small terms.
int32_t widened(int32_t element);

// A size as an int64 scalar, or as a list of one. It is a constant where the size is fixed.
oh_value size_of(Writer *writer, oh_value value, int32_t axis);
oh_value size_list(Writer *writer, oh_value value, int32_t axis);

// The sizes of the axes from `start` to before `end` as a list, and their product as a list of one.
oh_value sizes_between(Writer *writer, oh_value value, int64_t start, int64_t end);
oh_value size_product(Writer *writer, oh_value value, int32_t start, int32_t end);

// A Reshape in whose sizes a 0 means 0.
oh_value with_sizes(Writer *writer, oh_value value, oh_value sizes);

// 0, 1 and so on to before an int64 scalar.
oh_value count_to(Writer *writer, oh_value end);

// [batch, sequence, heads * size] as [batch, sequence, heads, size].
oh_value split_heads(Writer *writer, oh_value value, int64_t heads);

// Makes one axis of all but the first `kept`.
oh_value join_last_axes(Writer *writer, oh_value value, int32_t kept, int32_t rank);

// Puts a value in the place of one of the node's outputs, if that is wanted.
void deliver(Writer *writer, int32_t output, oh_value value);

// Delivers the first output, and erases the node with what only it needed. The value must be that of a new node, which
// takes over its name and its metadata. Returns true.
bool finish(Writer *writer, oh_value value);

#endif
