/* The library's messages, with files and flags in place of the arguments and options they name. */
#ifndef CLI_OUTPUT_MESSAGE_H
#define CLI_OUTPUT_MESSAGE_H

#include "../../src/core/message.h"
#include "base.h"

typedef struct message {
    char text[8192];
    size_t length;
} message;

message replace_text(const char *text, const char *old, const char *replacement);

bool mentions(const nf_message *said, const char *name);

/* Of a reader. Without `flags`, as in a drop-in, advice that names an option is left out. */
message spell_reading(const nf_message *said, bool flags);

/* Of a job, whose inputs are `first` and `second`. */
message spell_job(const nf_message *said, const char *first, const char *second);

#endif
