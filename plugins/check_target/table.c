// A table is a line for each row: the operator, a verdict, conditions on the node's facts, and after "=>" the cure.
#include "table.h"

#include "lib/data_files.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_FILE_BYTES = 1 << 20
};

static const char blanks[] = " \t";

const char *const verdict_names[VERDICT_COUNT] = {"takes", "refused", "falls_back", "wrong"};

typedef struct Condition {
    const char *name, *aspect;
    char relation;      // '=', '<' or '>'
    const char *values; // with '|' between them
    long long bound;
    struct Condition *next;
} Condition;

typedef struct Reader {
    oh_pass *pass;
    const char *path;
    int line;
    Table *table;
    Names *last_rows;
} Reader;

static bool refuse(Reader *reader, const char *expected, const char *found)
{
    oh_fail(reader->pass, "%s:%d: expected %s, found '%.60s'", reader->path, reader->line, expected, found);
    return false;
}

// Cuts a word off the front; "" at the end.
static char *next_word(char **text)
{
    char *word = *text + strspn(*text, blanks), *end = word + strcspn(word, blanks);
    *text = *end ? end + 1 : end;
    *end = '\0';
    return word;
}

static char *trimmed(char *text)
{
    text += strspn(text, blanks);
    for (char *end = text + strlen(text); end > text && strchr(blanks, end[-1]); end--)
        end[-1] = '\0';
    return text;
}

static bool read_integer(const char *text, long long *number)
{
    char *end;
    *number = strtoll(text, &end, 10);
    return *text && !*end;
}

static bool read_condition(Reader *reader, char *word, Row *row)
{
    char *relation = word + strcspn(word, "=<>");
    Condition *condition = oh_alloc(reader->pass, sizeof *condition);
    if (relation == word || !*relation || !relation[1] ||
        (*relation != '=' && !read_integer(relation + 1, &condition->bound)))
        return refuse(reader, "a condition such as X.type=int8|uint8 or X.rank>4", word);
    *condition = (Condition){word, "", *relation, relation + 1, condition->bound, row->conditions};
    *relation = '\0';
    char *dot = strchr(word, '.');
    if (dot) {
        *dot = '\0';
        condition->aspect = dot + 1;
    }
    row->conditions = condition;
    return true;
}

static bool read_row(Reader *reader, const char *operator_name, char *text)
{
    Row *row = oh_alloc(reader->pass, sizeof *row), *last = names_get(reader->last_rows, operator_name);
    const char *verdict = next_word(&text);
    while (row->verdict < VERDICT_COUNT && strcmp(verdict, verdict_names[row->verdict]) != 0)
        row->verdict++;
    if (row->verdict == VERDICT_COUNT)
        return refuse(reader, "takes, refused, falls_back or wrong", verdict);
    char *arrow = strstr(text, "=>");
    row->cure = arrow ? trimmed(arrow + 2) : "";
    if (arrow)
        *arrow = '\0';
    oh_buffer where = {0};
    for (char *word = next_word(&text); *word; word = next_word(&text)) {
        oh_append_text(reader->pass, &where, " and ", word);
        if (!read_condition(reader, word, row))
            return false;
    }
    row->where = oh_buffer_text(&where);
    row->is_for_fixed = strstr(row->where, "operands=fixed") != NULL;
    if (last)
        last->next = row;
    else
        names_set(reader->table->rows, operator_name, row);
    names_set(reader->last_rows, operator_name, row);
    return true;
}

static bool read_line(Reader *reader, char *text)
{
    const char *first = next_word(&text);
    if (!*first || *first == '#')
        return true;
    if (reader->table->toolchain)
        return read_row(reader, first, text);
    reader->table->toolchain = trimmed(text);
    return (strcmp(first, "toolchain") == 0 && *reader->table->toolchain) || refuse(reader, "'toolchain NAME'", first);
}

bool table_load(oh_pass *pass, const oh_setting *file, Table *table)
{
    const char *path = data_file_find(pass, file, "tables", ".table", "table");
    const char *text = path ? oh_read_text(pass, path, MOST_FILE_BYTES) : NULL;
    if (!text)
        return false;
    *table = (Table){.rows = names_new(pass)};
    Reader reader = {pass, path, 1, table, names_new(pass)};
    for (; *text; reader.line++) {
        size_t length = strcspn(text, "\r\n");
        if (!read_line(&reader, memcpy(oh_alloc(pass, length + 1), text, length)))
            return false;
        text += length;
        text += *text == '\r';
        text += *text == '\n';
    }
    return table->toolchain || refuse(&reader, "'toolchain NAME'", "");
}

static bool is_among(const char *value, const char *values)
{
    for (size_t length = strlen(value);; values++) {
        size_t next = strcspn(values, "|");
        if (next == length && memcmp(values, value, length) == 0)
            return true;
        values += next;
        if (!*values)
            return false;
    }
}

static bool meets(const Fact *fact, const Condition *condition)
{
    if (condition->relation != '=')
        return !fact->text &&
               (condition->relation == '<' ? fact->number < condition->bound : fact->number > condition->bound);
    char digits[sizeof "-9223372036854775808"];
    if (!fact->text)
        snprintf(digits, sizeof digits, "%lld", (long long)fact->number);
    return is_among(fact->text ? fact->text : digits, condition->values);
}

static bool holds(oh_pass *pass, Table *table, const Condition *condition, oh_node node)
{
    for (const Fact *fact = facts_of(pass, node, condition->name, condition->aspect, &table->facts); fact->name; fact++)
        if (meets(fact, condition))
            return true;
    return false;
}

const Row *table_match(oh_pass *pass, Table *table, const Row *first, oh_node node)
{
    // A compiler evaluates such a node with other code than it runs the rest with, so only a row that says so applies.
    bool is_fixed = facts_is_fixed(pass, node);
    for (const Row *row = first; row; row = row->next) {
        if (is_fixed && !row->is_for_fixed)
            continue;
        const Condition *condition = row->conditions;
        while (condition && holds(pass, table, condition, node))
            condition = condition->next;
        if (!condition)
            return row;
    }
    return NULL;
}
