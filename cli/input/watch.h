/* Noticing an input file that changes during the run. Inputs are mapped, streamed or read twice, so
 * a change could mix old and new values. */
#ifndef CLI_INPUT_WATCH_H
#define CLI_INPUT_WATCH_H

#include "base.h"

/* Call it before reading. Only regular files are watched; "-" is standard input. */
void watch_input(const char *path);

/* The name of an input that has changed since, or NULL. Safe in a signal handler. */
const char *changed_input(void);

#endif
