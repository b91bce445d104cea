/* The library speaks of X, Y and Python's option names; the command, of files and flags. */
#ifndef CLI_OUTPUT_WORDING_H
#define CLI_OUTPUT_WORDING_H

#include "base.h"

typedef struct message {
    char text[8192];
    size_t length;
} message;

message replace_text(const char *text, const char *old, const char *replacement);

/* For nf_load: `layout="long"` becomes --layout long. Without `flags`, as in a drop-in, advice
 * that names an option is left out. */
message reword_reading(const char *text, bool flags);

/* For a job, whose inputs are `first` and `second`. */
message reword_job(const char *original, const char *first, const char *second);

#endif
