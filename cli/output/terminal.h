/* Standard error: messages, and the progress line that they replace. A message is one line, in
 * which control characters show as escapes. */
#ifndef CLI_OUTPUT_TERMINAL_H
#define CLI_OUTPUT_TERMINAL_H

#include "base.h"

/* The name that errors start with. */
void set_program_name(const char *name);
void set_quiet(bool quiet);

/* A line of the summary. */
void tell(const char *format, ...) PRINTF(1);

/* A line of the summary that lists the first few of `count` numbers. */
void tell_numbers(const char *title, const double *numbers, int64_t count);

/* These print even when quiet. An error ends the process, and sink.c then removes its drafts. */
void tell_warning(const char *format, ...) PRINTF(1);
_Noreturn void fail_with(int status, const char *format, ...) PRINTF(2);
#define fail(...) fail_with(FAILED, __VA_ARGS__)
#define fail_usage(...) fail_with(MISUSED, __VA_ARGS__)

/* An nf_progress_callback. It draws on a terminal only, and never cancels. */
int show_progress(void *user, const char *unit, double done, double total);
void clear_progress(void);

/* For a signal handler. */
void clear_progress_in_handler(void);
void print_error_in_handler(const char *subject, const char *rest);

double seconds_now(void);

#endif
