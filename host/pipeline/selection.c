#include "pipeline/selection.h"

#include "support/suggest.h"

#include <string.h>

bool selection_is_number(const char *word)
{
    return *word && !word[strspn(word, "0123456789")];
}

static bool has_id(const Step *step, const char *word)
{
    return step->id && strcmp(step->id, word) == 0;
}

bool selection_check_id(const Pipeline *pipeline, const Step *step, Error *error)
{
    if (selection_is_number(step->id) || strcmp(step->id, "all") == 0 || strpbrk(step->id, ".,= "))
        return FAIL_AT(step->place, error,
                       "the id '%s' cannot be a number or 'all', or have a space or one of . , =", step->id);
    for (size_t index = 0; index < pipeline->steps.count; index++) {
        const Step *other = pipeline->steps.items[index];
        if (other == step || place_root(other->place) != place_root(step->place))
            continue;
        if (has_id(other, step->id))
            return FAIL_AT(other->place, error, "two runs have the id '%s'", step->id);
        if (strcmp(other->name, step->id) == 0 && strcmp(step->name, step->id) != 0)
            return FAIL_AT(step->place, error, "the id '%s' is the name of another pass", step->id);
    }
    return true;
}

bool selection_find(const Pipeline *pipeline, const char *flag, const char *word, Selection *selection, Error *error)
{
    const Step *by_id = NULL;
    const Step *by_name = NULL;
    for (size_t index = 0; index < pipeline->steps.count; index++) {
        const Step *step = pipeline->steps.items[index];
        if (has_id(step, word) && (!by_id || step->depth < by_id->depth))
            by_id = step;
        if (strcmp(step->name, word) == 0 && (!by_name || step->depth < by_name->depth))
            by_name = step;
    }
    bool is_id = by_id && (!by_name || by_id->depth <= by_name->depth || strcmp(by_id->name, word) == 0);
    *selection = (Selection){word, is_id, is_id ? by_id->depth : 0};
    if (by_id || by_name)
        return true;
    Suggestion suggestion = {.wrong = word};
    for (size_t index = 0; index < pipeline->steps.count; index++)
        suggestion_offer(&suggestion, step_label(pipeline->steps.items[index]));
    error_set(error, STATUS_USAGE, "%s: '%s' is not among the pipeline's passes", flag, word);
    suggestion_finish(&suggestion, &error->message);
    return false;
}

bool selection_has(const Selection *selection, const Step *step)
{
    return selection->is_id ? step->depth == selection->depth && has_id(step, selection->word)
                            : strcmp(step->name, selection->word) == 0;
}

static void refuse_several(const Pipeline *pipeline, const char *flag, const Selection *selection, size_t count,
                           Error *error)
{
    if (selection->is_id) {
        error_set(error, STATUS_USAGE, "%s: %zu runs have the id '%s', each from an include of its own", flag, count,
                  selection->word);
        return;
    }
    error_set(error, STATUS_USAGE, "%s: '%s' runs %zu times; name one run by its \"id\" in the pipeline file", flag,
              selection->word, count);
    for (size_t index = 0, listed = 0; index < pipeline->steps.count; index++) {
        const Step *step = pipeline->steps.items[index];
        if (step->id && selection_has(selection, step))
            text_format(&error->message, "%s%s", listed++ ? ", " : ": ", step->id);
    }
}

// Runs without an id come first, wherever they are; then those of the file nearest the user.
static size_t precedence_of(const Step *step)
{
    return step->id ? step->depth + 1 : 0;
}

Step *selection_find_one(const Pipeline *pipeline, const char *flag, const char *word, Error *error)
{
    Selection selection;
    if (!selection_find(pipeline, flag, word, &selection, error)) {
        text_format(&error->message, "\n  a pass runs only if --passes names it, or the file given to --pipeline does");
        return NULL;
    }
    Step *found = NULL;
    size_t count = 0;
    bool is_tied = false;
    for (size_t index = 0; index < pipeline->steps.count; index++) {
        Step *step = pipeline->steps.items[index];
        if (!selection_has(&selection, step))
            continue;
        count++;
        if (!found || precedence_of(step) <= precedence_of(found)) {
            is_tied = found && precedence_of(step) == precedence_of(found);
            found = step;
        }
    }
    if (!is_tied)
        return found;
    refuse_several(pipeline, flag, &selection, count, error);
    return NULL;
}
