/* Errors and warnings, with the arguments and options that they name as fields. The command puts
 * its files and flags in their place. Exported like core/options.h. */
#ifndef NF_CORE_MESSAGE_H
#define NF_CORE_MESSAGE_H

#include <nearfar/core.h>
#include <stdbool.h>

/* A message names an argument or option in one of these ways:
 *     {X}                       in the format; shows as plain X
 *     NF_NAME("X")              the same, in a text that is given for %s
 *     `name` or `name=value`    shows as written; the value is in Python's spelling
 * An NF_INDEX belongs to the nearest argument so named: its row, and then its column. */
#define NF_NAME(name) "\021" name "\022"

#define NF_INDEX NF_NAME("%" PRId64)

enum { NF_MESSAGE_SIZE = 1024, NF_MOST_MENTIONS = 32 };

typedef struct nf_mention {
    int start, end; /* its bytes in the text */
    bool is_quoted; /* between backticks */
    char name[32];
    char value[64]; /* without quotes; empty if there is none */
} nf_mention;

typedef struct nf_message {
    char text[NF_MESSAGE_SIZE];
    int mention_count;
    nf_mention mentions[NF_MOST_MENTIONS];
} nf_message;

/* Of a call that returned `status`: its error, or after NF_OK its warnings. */
NF_API const nf_message *nf_context_message(const nf_context *context, nf_status status);

#endif
