#include "output/terminal.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "output/unicode.h"

static const char ERASE_LINE[] = "\r\033[K";

static const char *program_name = "nearfar";
static bool is_quiet;
static volatile sig_atomic_t progress_drawn;

void set_program_name(const char *name) {
    program_name = name;
}

void set_quiet(bool quiet) {
    is_quiet = quiet;
}

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void clear_progress_in_handler(void) {
    if (progress_drawn && write(STDERR_FILENO, ERASE_LINE, sizeof ERASE_LINE - 1) > 0)
        progress_drawn = false;
}

/* What the line counts, and where that stood when it was first seen. */
static struct {
    const char *unit;
    double since, done_then, drawn_at;
} stage;

void clear_progress(void) {
    clear_progress_in_handler();
    stage.unit = NULL;
}

/* One line from `parts`, which end with NULL. Safe in a signal handler. */
static void print_line(const char *const *parts) {
    char line[4096], *end = line;
    for (; *parts; parts++) {
        for (const char *text = *parts; *text;) {
            end = show_character(end, &text);
            if (line + sizeof line - end > LONGEST_SHOWN) continue;
            if (write(STDERR_FILENO, line, (size_t)(end - line)) < 0) return;
            end = line;
        }
    }
    *end++ = '\n';
    if (write(STDERR_FILENO, line, (size_t)(end - line)) < 0) return; /* there is nobody to tell */
}

/* `kind` is NULL for a line of the summary. */
__attribute__((format(printf, 2, 0))) static void
print_message(const char *kind, const char *format, va_list arguments) {
    char *text;
    if (vasprintf(&text, format, arguments) < 0) text = NULL;
    const char *parts[] = {program_name, ": ", kind, ": ", text ? text : "out of memory", NULL};
    clear_progress();
    print_line(kind ? parts : parts + 4);
    free(text);
}

void tell(const char *format, ...) {
    if (is_quiet) return;
    va_list arguments;
    va_start(arguments, format);
    print_message(NULL, format, arguments);
    va_end(arguments);
}

void tell_numbers(const char *title, const double *numbers, int64_t count) {
    enum { MOST_LISTED = 10, LONGEST = 24 };
    char list[MOST_LISTED * LONGEST] = "";
    for (int64_t at = 0; at < count && at < MOST_LISTED; at++)
        (void)snprintf(list + strlen(list), LONGEST, "%s%.8g", at ? ", " : "", numbers[at]);
    tell("%s: %s%s", title, list, count > MOST_LISTED ? ", ..." : "");
}

void tell_warning(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_message("warning", format, arguments);
    va_end(arguments);
}

/* Not by exit, since other threads may be at work in the library. */
void fail_with(int status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_message("error", format, arguments);
    va_end(arguments);
    quick_exit(status);
}

void print_error_in_handler(const char *subject, const char *rest) {
    clear_progress_in_handler();
    print_line((const char *const[]){program_name, ": error: ", subject, rest, NULL});
}

static void draw_bar(const char *unit, double done, double total, double now) {
    static const char filled[] = "########################";
    const int width = (int)sizeof filled - 1;
    char left[32] = "";
    if (done > stage.done_then && now - stage.since > 1) {
        const double seconds = (total - done) * (now - stage.since) / (done - stage.done_then);
        (void)snprintf(left, sizeof left, seconds < 120 ? ", %.0f s left" : ", %.0f min left",
                       seconds < 120 ? seconds : seconds / 60);
    }
    (void)fprintf(stderr, "%s[%-*.*s] %3.0f%% of %.0f %s%s", ERASE_LINE, width,
                  (int)(width * done / total), filled, 100 * done / total, total, unit, left);
}

int show_progress(void *user, const char *unit, double done, double total) {
    const double seconds_between_draws = 0.1;
    (void)user;
    const double now = seconds_now();
    if (!stage.unit || strcmp(stage.unit, unit) != 0 || done < stage.done_then) {
        stage.unit = unit;
        stage.since = stage.drawn_at = now;
        stage.done_then = done;
    }
    /* Nothing is drawn before there is something to count, as while input is typed. */
    if (is_quiet || now - stage.drawn_at < seconds_between_draws || done + total == 0) return 0;
    stage.drawn_at = now;
    if (!isatty(STDERR_FILENO)) return 0;
    progress_drawn = true;
    if (total > 0)
        draw_bar(unit, done, total, now);
    else
        (void)fprintf(stderr, "%s%.0f %s", ERASE_LINE, done, unit);
    return 0;
}
