// Most operators are spelled out by pipelines/rules/spellings.rules. Those here have several outputs, so many
// optional operands that each mix of them would need a rule, or operands that a rule cannot hold.
#include "spellings.h"

#include "lib/data_files.h"
#include "lib/rules/replace.h"
#include "writer.h"

static const struct {
    const char *op_type;
    Spelling *spell;
    int32_t typed;     // the input whose element type it needs
    const char *ranks; // a word for each of the first inputs: the ranks that it may have, or * for any
} spellings[] = {
    {"AffineGrid", spell_affine_grid, 0, "3 1"},
    {"Attention", spell_attention, 0, "34 34 34 01234 4 4 1"},
    {"BlackmanWindow", spell_window, 0, "01"},
    {"CastLike", spell_cast_like, 1, ""},
    {"CenterCropPad", spell_center_crop_pad, 0, "* 1"},
    {"DequantizeLinear", spell_dequantize, 0, ""},
    {"Einsum", spell_einsum, 0, ""},
    {"Expm1", spell_expm1, 0, ""},
    {"GeGLU", spell_geglu, 0, ""},
    {"Gemm", spell_gemm, 0, "* 2"},
    {"GridSample", spell_grid_sample, 0, ""},
    {"HammingWindow", spell_window, 0, "01"},
    {"HannWindow", spell_window, 0, "01"},
    {"LayerNormalization", spell_norm_statistics, 0, ""},
    {"Log1p", spell_log1p, 0, ""},
    {"MeanVarianceNormalization", spell_mean_variance, 0, ""},
    {"NegativeLogLikelihoodLoss", spell_loss, 0, "* * 1"},
    {"QuantizeLinear", spell_quantize, 0, ""},
    {"Range", spell_range, 0, "01 01 01"},
    {"RotaryEmbedding", spell_rotary_embedding, 0, "34 23 23 2"},
    {"STFT", spell_stft, 0, "23 01 1 01"},
    {"SoftmaxCrossEntropyLoss", spell_loss, 0, "* * 1"},
    {"TensorScatter", spell_tensor_scatter, 0, "* * 1"},
};

typedef struct Rules {
    RuleSet set;
    Match match;
    Doomed doomed;
    oh_buffer made, released;
} Rules;

// They are read when the first node needs them.
static Rules *installed_rules(oh_pass *pass)
{
    static const char file[] = "spellings.rules";
    Rules *rules = oh_recall(pass, file, sizeof file);
    if (rules)
        return rules;
    rules = oh_alloc(pass, sizeof *rules);
    rules->match.pass = pass;
    rules->match.accept = replace_is_possible;
    oh_remember(pass, file, sizeof file, rules);
    const char *path = data_file_installed(pass, "rules", file);
    if (path)
        rules_read(pass, &rules->set, path);
    else
        oh_fail(pass, "the rule file '%s' is not installed; it belongs in rules/ among the pipelines", file);
    return rules;
}

static bool spell_by_rule(Writer *writer)
{
    oh_pass *pass = writer->pass;
    Rules *rules = installed_rules(pass);
    match_admit(&rules->match, &rules->set, writer->node); // an earlier spelling may have made it
    if (!match_node(&rules->match, &rules->set, writer->node)) {
        if (!writer->why && rules->match.came_close && match_explain(&rules->match, &rules->set, writer->node))
            writer->why = oh_format(pass, "for the rule %s, %s", rules->match.rule->name, rules->match.why);
        return false;
    }
    import_newest(writer);
    replace_find_doomed(&rules->match, &rules->doomed);
    rules->made.size = 0;
    replace(&rules->match, &rules->doomed, &rules->made, &rules->released);
    oh_erase_unneeded(pass, &rules->released);
    return true;
}

static bool has_ranks(const Writer *writer, const char *ranks)
{
    for (int32_t index = 0; *ranks; index++) {
        size_t length = strcspn(ranks, " ");
        int32_t rank = oh_rank_of(writer->pass, given(writer, index));
        if (rank >= 0 && *ranks != '*' && (rank > 9 || !memchr(ranks, '0' + rank, length)))
            return false;
        ranks += length + (ranks[length] == ' ');
    }
    return true;
}

static bool spell_in_c(Writer *writer)
{
    oh_pass *pass = writer->pass;
    for (size_t row = 0; row < sizeof spellings / sizeof *spellings; row++) {
        if (!oh_is_op(pass, writer->node, spellings[row].op_type))
            continue;
        if (oh_has_references(pass, writer->node))
            return cannot_spell(writer, "an attribute is its function's");
        if (!oh_element_of(pass, given(writer, spellings[row].typed)))
            return cannot_spell(writer, oh_function_of(pass, oh_graph_of(pass, writer->node))
                                            ? "no element type is known in a function"
                                            : "its element type is not known");
        if (!has_ranks(writer, spellings[row].ranks))
            return cannot_spell(writer, "an input has a rank that the operator does not allow");
        return spellings[row].spell(writer);
    }
    return false;
}

bool spell_out(oh_pass *pass, oh_node node, const char **why)
{
    Writer writer = {pass, node, NULL};
    if (spell_in_c(&writer) || spell_by_rule(&writer))
        return true;
    if (writer.why)
        *why = writer.why;
    return false;
}
