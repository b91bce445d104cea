/* Text for a figure. Names from the input may hold any bytes, and be of any length. */
#ifndef CLI_PLOT_TEXT_H
#define CLI_PLOT_TEXT_H

#include "base.h"

typedef struct phrase {
    char text[1024];
} phrase;

/* Pass each name from the input through brief(), so that it cannot crowd out the rest. */
phrase compose(const char *format, ...) PRINTF(1);

/* In ems, by estimate. */
double text_width(const char *text);

/* Printable UTF-8 of at most that width: what is not becomes U+FFFD, and the middle gives way to
 * an ellipsis. It is not yet escaped. */
phrase fit_text(const char *text, double ems);
phrase brief(const char *name);

/* Such as 12,345. */
phrase grouped(int64_t count);

#endif
