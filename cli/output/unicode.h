/* Decoding UTF-8, to keep control characters in names from acting on a terminal or a page. */
#ifndef CLI_OUTPUT_UNICODE_H
#define CLI_OUTPUT_UNICODE_H

#include "base.h"

typedef struct character {
    uint32_t code;
    size_t size;   /* in bytes */
    bool is_valid; /* UTF-8 */
    bool is_printable;
} character;

/* The first of a text that is not empty. */
character decode_character(const char *text);

enum { LONGEST_SHOWN = 16 };

/* Writes the character at `*text`, or an escape such as \x1b or \u202e, and moves past it. Returns
 * the end of what it wrote. Safe in a signal handler. */
char *show_character(char *to, const char **text);

#endif
