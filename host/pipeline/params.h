// A pass's parameters: JSON or a flag's text, checked against the declaration and turned into an oh_setting record.
// Results live in the arena. Every failure is STATUS_USAGE.
#ifndef HOST_PIPELINE_PARAMS_H
#define HOST_PIPELINE_PARAMS_H

#include "pipeline/document.h"

#include <onnxhost/abi.h>

// The record for the text of a JSON object, or for NULL, with the defaults filled in.
const oh_setting *params_parse(Arena *arena, const oh_pass_info *pass, const char *json, Error *error);

// The same for an object, or NULL, that has been parsed.
const oh_setting *params_read(Arena *arena, const oh_pass_info *pass, json_t *object, const Place *place, Error *error);

// The declaration of one of the pass's parameters.
const oh_param_info *params_find(const oh_pass_info *pass, const char *name, const Place *place, Error *error);

// A parameter's value as --set gives it: lists as a,b and maps as a=1,b=2, or either as JSON.
const oh_setting *params_read_flag(Arena *arena, const oh_pass_info *pass, const oh_param_info *param, const char *text,
                                   const Place *place, Error *error);

// A copy of `record` with `value` in place of the parameter that has its key.
const oh_setting *params_with(Arena *arena, const oh_setting *record, const oh_setting *value);

// Checks every default of the declaration, those of a record's fields too.
bool params_check_defaults(Arena *arena, const oh_pass_info *pass, Error *error);

// Appends a setting as JSON on one line.
void params_append_json(Text *text, const oh_setting *setting);

// Appends "integer", "list of strings" or the like.
void params_append_type(Text *text, int32_t type);

#endif
