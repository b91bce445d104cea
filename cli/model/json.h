/* Reading JSON in place, for files of centres and components. A value is a pointer to its first
 * character, in a text that ends with a zero byte. Check the text with json_end first; the other
 * functions trust it. All take NULL for a value that is absent. */
#ifndef CLI_MODEL_JSON_H
#define CLI_MODEL_JSON_H

#include "base.h"

const char *json_skip_space(const char *at);

/* What follows the value, after any space; NULL if it is not valid. */
const char *json_end(const char *value);

/* The items of a list, or the keys of an object; NULL after the last. */
const char *json_first(const char *container);
const char *json_next(const char *item);
const char *json_value_of(const char *key);

const char *json_member(const char *object, const char *key);

/* Negative if it is no list. */
int64_t json_count(const char *list);

/* Whether it is this string. */
bool json_is(const char *value, const char *text);

bool json_is_word(const char *value, const char *word); /* such as true */

/* NaN if it is no number. */
double json_number(const char *value);

/* Decodes a string, which takes no more room than in JSON. Returns the byte after its zero. */
char *json_copy_text(const char *value, char *to);

#endif
