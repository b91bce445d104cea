/* Reading JSON in place, for kits; the command compiles it too, for centres and components. A value
 * is a pointer to its first character, in a text that ends with a zero byte. Check the text with
 * nf_json_end first; the other functions trust it. All take NULL for a value that is absent. */
#ifndef NF_IO_TEXT_JSON_H
#define NF_IO_TEXT_JSON_H

#include <stdbool.h>
#include <stdint.h>

const char *nf_json_skip_space(const char *at);

/* What follows the value, after any space; NULL if it is not valid. */
const char *nf_json_end(const char *value);

/* The items of a list, or the keys of an object; NULL after the last. */
const char *nf_json_first(const char *container);
const char *nf_json_next(const char *item);
const char *nf_json_value_of(const char *key);

const char *nf_json_member(const char *object, const char *key);

/* Negative if it is no list. */
int64_t nf_json_count(const char *list);

/* Whether it is this string. */
bool nf_json_is(const char *value, const char *text);

bool nf_json_is_word(const char *value, const char *word); /* such as true */

/* NaN if it is no number. */
double nf_json_number(const char *value);

/* Decodes a string, which takes no more room than in JSON. Returns the byte after its zero. */
char *nf_json_copy_text(const char *value, char *to);

#endif
