/* --help, and what it shares with the man page and the completion scripts. */
#ifndef CLI_FLAGS_HELP_H
#define CLI_FLAGS_HELP_H

#include "flags/options.h"

extern const char ABOUT_INPUTS[], EXAMPLES[];

typedef struct help_text {
    char text[512];
} help_text;

/* Such as "-o, --output FILE"; and what it does, with its default. */
help_text spell_option(const option *known);
help_text explain_option(const option *known);

void print_overview(void);
void print_help(const command *chosen);

#endif
