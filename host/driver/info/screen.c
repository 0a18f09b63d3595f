// Each section fills a column of a few lines from a survey, and says how much it leaves out. So the screen has at most
// 40 lines, whatever the model.
#include "driver/info/screen.h"

#include "driver/console.h"
#include "driver/info/column.h"
#include "driver/info/flags.h"
#include "driver/summary.h"

#include <inttypes.h>
#include <string.h>

enum {
    LABEL_WIDTH = 15,
    ONE_COLUMN = 85,
    EACH_OF_TWO = 51,
    OPERATOR_WIDTH = 25,
    MOST_TYPES = 3,
    MOST_LARGEST = 3,
};

static void append_count(Text *line, double count)
{
    static const char *const units[] = {"", " k", " M", " G", " T", " P"};
    size_t unit = 0;
    for (; count >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        count /= 1000;
    text_format(line, "%.3g%s", count, units[unit]);
}

static void append_counted(Text *line, const char *before, size_t count, const char *noun)
{
    text_format(line, "%s%zu %s%s", before, count, noun, count == 1 ? "" : "s");
}

static void fill_format(Column *column, const Survey *survey)
{
    Text *line = column_line(column);
    text_format(line, "IR version %" PRId64, survey->ir_version);
    if (survey->producer.size)
        text_format(line, ", made by %s", text_string(&survey->producer));
}

// The default domain comes first.
static void fill_opsets(Column *column, const Survey *survey)
{
    Text *line = column_line(column);
    size_t shown = 0;
    for (int is_default = 1; is_default >= 0; is_default--) {
        for (size_t index = 0; index < survey->opsets.count; index++) {
            const Opset *opset = &survey->opsets.items[index];
            bool fits = line->size + strlen(survey_domain(opset)) + sizeof ",  20 and 10 more" <= column->width;
            if (domain_is_default(opset->domain) == is_default && (fits || !shown))
                text_format(line, "%s%s %" PRId64, shown++ ? ", " : "", survey_domain(opset), opset->version);
        }
    }
    if (shown < survey->opsets.count)
        text_format(line, " and %zu more", survey->opsets.count - shown);
}

// False if there is no room for it. A type that does not fit behind its name gets a line of its own.
static bool add_tensors(Column *column, const Listed *first, size_t count, size_t most_lines)
{
    Text name = {0}, type = {0};
    text_format(&name, "%s", name_text(first->name));
    if (count > 1)
        text_format(&name, " and %zu more", count - 1);
    type_format(&type, first->type);
    text_append_string(&type, first->default_type ? ", optional" : "");
    bool wraps = column_width_of(text_string(&name)) + 2 + column_width_of(text_string(&type)) > column->width;
    bool fits = column->count + 1 + wraps <= most_lines;
    if (fits) {
        Text *line = column_line(column);
        text_append_string(line, text_string(&name));
        text_format(wraps ? column_line(column) : line, "  %s", text_string(&type));
    }
    text_free(&name);
    text_free(&type);
    return fits;
}

// In a long list, neighbours of one type share a line, as the layers of a cache do. Inputs with defaults come last.
static void fill_listing(Column *column, const Listing *listing)
{
    size_t shown = 0;
    bool has_room = true;
    for (int has_default = 0; has_default < 2; has_default++) {
        for (size_t index = 0, count; has_room && index < listing->count; index += count) {
            const Listed *first = &listing->items[index];
            for (count = 1; index + count < listing->count; count++)
                if (first[count].type != first->type || !first[count].default_type != !first->default_type)
                    break;
            if ((first->default_type != NULL) != has_default)
                continue;
            count = listing->count > COLUMN_MOST_LINES && count > 3 ? count : 1;
            has_room = add_tensors(column, first, count, COLUMN_MOST_LINES - (shown + count < listing->count));
            shown += has_room ? count : 0;
        }
    }
    if (shown < listing->count)
        text_format(column_line(column), "and %zu more", listing->count - shown);
    if (!listing->count)
        text_append_string(column_line(column), "none");
}

static void fill_inputs(Column *column, const Survey *survey)
{
    fill_listing(column, &survey->inputs);
}

static void fill_outputs(Column *column, const Survey *survey)
{
    fill_listing(column, &survey->outputs);
}

static void fill_nodes(Column *column, const Survey *survey)
{
    Text *line = column_line(column);
    text_format(line, "%zu", survey->nodes);
    if (survey->subgraphs)
        append_counted(line, ", with ", survey->subgraphs, "subgraph");
    if (survey->functions)
        append_counted(line, survey->subgraphs ? " and " : ", with ", survey->functions, "function");
}

static void add_total(Column *column, WeightTotal total)
{
    Text *line = column_line(column);
    summary_append_size(line, total.bytes);
    text_format(line, "%*s%s, ", line->size < 10 ? (int)(11 - line->size) : 1, "", total.element);
    append_count(line, total.elements);
    append_counted(line, " elements in ", total.tensors, "tensor");
}

static void sum_up(WeightTotal *sum, WeightTotal more)
{
    sum->tensors += more.tensors;
    sum->elements += more.elements;
    sum->bytes += more.bytes;
}

static void fill_weights(Column *column, const Survey *survey)
{
    WeightTotal all = {.element = "in all"}, others = {.element = "other types"};
    for (size_t index = 0; index < survey->weights.count; index++) {
        WeightTotal total = survey->weights.items[index];
        bool is_shown = survey->weights.count <= MOST_TYPES || index + 1 < MOST_TYPES;
        if (is_shown)
            add_total(column, total);
        else
            sum_up(&others, total);
        sum_up(&all, total);
    }
    if (others.tensors)
        add_total(column, others);
    if (survey->weights.count > 1)
        add_total(column, all);
    if (!survey->weights.count)
        text_append_string(column_line(column), "none");
}

static void fill_largest(Column *column, const Survey *survey)
{
    for (size_t index = 0; index < survey->largest.count && index < MOST_LARGEST; index++) {
        const Listed *weight = &survey->largest.items[index];
        Text *line = column_line(column), name = {0};
        summary_append_size(line, (double)weight->bytes);
        text_format(line, "%*s", line->size < 10 ? (int)(11 - line->size) : 1, "");
        type_format(line, weight->type);
        text_append_string(line, "  ");
        text_format(&name, "%s", name_text(weight->name));
        column_append_fitted(line, text_string(&name), line->size + 8 < column->width ? column->width - line->size : 8,
                             false);
        text_free(&name);
    }
}

// On one line, or on two that break before a sign. False if it takes more.
static bool add_formula(Column *column, const char *formula)
{
    size_t length = strlen(formula), cut = length <= column->width ? length : column->width;
    while (cut && formula[cut] && formula[cut] != '+' && formula[cut] != '-')
        cut--;
    if (!cut || length - cut > column->width)
        return false;
    text_append_escaped(column_line(column), formula, cut);
    if (cut < length)
        text_format(column_line(column), "%s", formula + cut);
    return true;
}

static void fill_cost(Column *column, const Survey *survey)
{
    const Cost *cost = &survey->cost;
    const char *formula = survey_formula(survey);
    if (!cost->dynamic)
        append_count(column_line(column), cost->fixed);
    else if (!formula || !add_formula(column, formula))
        append_counted(column_line(column), "unknown, with dynamic sizes in ", cost->dynamic, "node");
    if (cost->uncounted)
        text_format(column_line(column), "not counting %zu %s", cost->uncounted,
                    cost->uncounted == 1 ? "loop, call or vendor's node" : "loops, calls or vendors' nodes");
}

typedef struct Tally {
    const char *name;
    size_t counts[2];
} Tally;

static size_t change_of(const Tally *tally)
{
    return tally->counts[0] > tally->counts[1] ? tally->counts[0] - tally->counts[1]
                                               : tally->counts[1] - tally->counts[0];
}

// What the passes changed most comes first, and then what is commonest.
static int compare_tallies(const void *a, const void *b)
{
    const Tally *first = a, *second = b;
    if (change_of(first) != change_of(second))
        return change_of(first) < change_of(second) ? 1 : -1;
    if (first->counts[0] != second->counts[0])
        return first->counts[0] < second->counts[0] ? 1 : -1;
    return strcmp(first->name, second->name);
}

typedef VECTOR(Tally) Tallies;

// Both lists are sorted by name.
static Tallies merge_counts(const OperatorCounts *before, const OperatorCounts *after)
{
    Tallies tallies = {0};
    for (size_t left = 0, right = 0; left < before->count || right < after->count;) {
        int order = left == before->count   ? 1
                    : right == after->count ? -1
                                            : strcmp(before->items[left].name, after->items[right].name);
        Tally tally = {.name = order <= 0 ? before->items[left].name : after->items[right].name};
        tally.counts[0] = order <= 0 ? before->items[left++].count : 0;
        tally.counts[1] = order >= 0 ? after->items[right++].count : 0;
        VECTOR_PUSH(&tallies, tally);
    }
    if (tallies.count)
        qsort(tallies.items, tallies.count, sizeof(Tally), compare_tallies);
    return tallies;
}

// Both sides have each operator at the same place.
static void fill_operators(Column *column, const Tallies *tallies, size_t side)
{
    size_t across = column->width / OPERATOR_WIDTH, room = across * COLUMN_MOST_LINES;
    Text *line = NULL;
    for (size_t index = 0; index < tallies->count && index < room; index++) {
        line = index % across ? line : column_line(column);
        size_t start = line->size;
        if (index + 1 == room && tallies->count > room) {
            text_format(line, "and %zu more kinds", tallies->count - index);
            break;
        }
        text_format(line, "%-4zu ", tallies->items[index].counts[side]);
        column_append_fitted(line, tallies->items[index].name, column->width / across - 1 - (line->size - start), true);
        text_append_string(line, " ");
    }
}

bool screen_show(const Job *job, Error *error)
{
    static const struct {
        const char *label;
        void (*fill)(Column *column, const Survey *survey); // NULL for the operators
    } sections[] = {
        {"format", fill_format},   {"opsets", fill_opsets},   {"inputs", fill_inputs},
        {"outputs", fill_outputs}, {"nodes", fill_nodes},     {"operators", NULL},
        {"weights", fill_weights}, {"largest", fill_largest}, {"multiply-adds", fill_cost},
    };
    const Survey *surveys[] = {job->survey_before, job->survey_after};
    size_t count = job->survey_after ? 2 : 1, width = count == 2 ? EACH_OF_TWO : ONE_COLUMN;
    Column columns[] = {{.width = width}, {.width = width}};
    Tallies tallies = merge_counts(&job->operators_before, &job->operators_after);
    Text screen = {0};
    text_format(column_line(&columns[0]), "%s%s", count == 2 ? "before: " : "",
                job->input ? job->input : "standard input");
    if (count == 2)
        text_format(column_line(&columns[1]), "after%s%s", job->output ? ": " : "", job->output ? job->output : "");
    column_flush(&screen, "model", LABEL_WIDTH, columns, count);
    for (size_t section = 0; section < COUNT_OF(sections); section++) {
        for (size_t side = 0; side < count; side++)
            if (sections[section].fill)
                sections[section].fill(&columns[side], surveys[side]);
            else
                fill_operators(&columns[side], &tallies, side);
        column_flush(&screen, sections[section].label, LABEL_WIDTH, columns, count);
    }
    VECTOR_FREE(&tallies);
    text_append_string(&screen, "\n");
    flags_append(&screen, job->survey_before, job->survey_after, job->request->verbose, LABEL_WIDTH + ONE_COLUMN);
    return console_output(&screen, error);
}
