#include "convert.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "flags/options.h"
#include "output/message.h"
#include "output/terminal.h"

static char *python(void) {
    return getenv("NEARFAR_INTERPRETER");
}

bool can_convert(void) {
    return python() != NULL;
}

FILE *temporary_file(void) {
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/nearfar-XXXXXX", folder ? folder : "/tmp");
    const int file = mkostemp(path, O_CLOEXEC);
    FILE *stream = file < 0 || unlink(path) != 0 ? NULL : fdopen(file, "w+b");
    if (!stream) fail("cannot write a temporary file in TMPDIR: %s", strerror(errno));
    return stream;
}

void rewind_written(FILE *file) {
    if (fflush(file) != 0 || ferror(file))
        fail("cannot write a temporary file in TMPDIR: %s", strerror(errno));
    rewind(file);
}

void copy_temporary_file(FILE *file, sink *out) {
    char piece[1 << 16];
    for (size_t got; (got = fread(piece, 1, sizeof piece, file)) > 0;) sink_write(out, piece, got);
    if (ferror(file)) fail("cannot read a temporary file in TMPDIR");
    (void)fclose(file);
}

converter start_converter(FILE *input, FILE *output, const char *action, const char *path,
                          const char *part) {
    FILE *errors = temporary_file();
    /* -P keeps the current folder's modules out. */
    const char *arguments[] = {python(), "-P", "-m", "nearfar._convert", action, path, part, NULL};
    posix_spawn_file_actions_t files;
    (void)posix_spawn_file_actions_init(&files);
    if (input) (void)posix_spawn_file_actions_adddup2(&files, fileno(input), STDIN_FILENO);
    (void)posix_spawn_file_actions_adddup2(&files, fileno(output), STDOUT_FILENO);
    (void)posix_spawn_file_actions_adddup2(&files, fileno(errors), STDERR_FILENO);
    pid_t child;
    const int status = posix_spawn(&child, arguments[0], &files, NULL, (char **)arguments, environ);
    (void)posix_spawn_file_actions_destroy(&files);
    if (status != 0) fail("cannot start %s: %s", arguments[0], strerror(status));
    return (converter){child, errors};
}

/* Leaves its standard error open. */
static void await_converter(const converter *child) {
    FILE *errors = child->errors;
    int status;
    while (waitpid(child->process, &status, 0) < 0)
        if (errno != EINTR) fail("cannot wait for %s: %s", python(), strerror(errno));
    if (status != 0) {
        char reason[1000] = "the converter was stopped", line[sizeof reason];
        for (rewind(errors); fgets(line, sizeof line, errors);) /* the last line says why */
            (void)snprintf(reason, sizeof reason, "%.*s", (int)strcspn(line, "\n"), line);
        fail("%s", replace_text(reason, "`part`", "--part").text);
    }
}

void finish_converter(const converter *child) {
    await_converter(child);
    (void)fclose(child->errors);
}

/* Only the converter tells for sure, but it takes a while to start. */
static bool may_need_converting(const char *path) {
    static const char *const starts[] = {"PAR1", "ARRO", "PK\3\4"};
    struct stat facts;
    char start[4] = "";
    FILE *file = stat(path, &facts) == 0 && S_ISREG(facts.st_mode) ? fopen(path, "rbe") : NULL;
    if (!file) return false;
    const bool is_read = fread(start, sizeof start, 1, file) == 1;
    (void)fclose(file);
    for (size_t at = 0; is_read && at < COUNT_OF(starts); at++)
        if (memcmp(start, starts[at], sizeof start) == 0) return true;
    return false;
}

/* An input may be opened twice, and is converted once. */
static struct {
    const char *path;
    char copy[32];
    FILE *notes; /* the converter's standard error */
} known[2 * MOST_INPUTS];

bool is_text_column(const char *copy, const char *heading) {
    char wanted[1000], line[sizeof wanted];
    (void)snprintf(wanted, sizeof wanted, "text %s\n", heading);
    for (size_t at = 0; at < COUNT_OF(known) && known[at].path; at++) {
        if (known[at].copy != copy) continue;
        for (rewind(known[at].notes); fgets(line, sizeof line, known[at].notes);)
            if (strcmp(line, wanted) == 0) return true;
    }
    return false;
}

const char *converted_input(const char *path, const char *part) {
    size_t at = 0;
    while (at + 1 < COUNT_OF(known) && known[at].path && strcmp(known[at].path, path) != 0) at++;
    if (known[at].path && strcmp(known[at].path, path) == 0) return known[at].copy;
    if (!can_convert() || strcmp(path, "-") == 0 || !may_need_converting(path)) return path;
    FILE *copy = temporary_file();
    const converter child = start_converter(NULL, copy, "read", path, part);
    await_converter(&child);
    rewind(copy);
    if (fgetc(copy) == EOF) {
        (void)fclose(copy);
        (void)fclose(child.errors);
        return path;
    }
    known[at].path = path;
    known[at].notes = child.errors;
    (void)snprintf(known[at].copy, sizeof known[at].copy, "/proc/self/fd/%d", fileno(copy));
    return known[at].copy;
}

FILE *converted_to_parquet(FILE *columns) {
    rewind_written(columns);
    FILE *parquet = temporary_file();
    const converter child = start_converter(columns, parquet, "write", NULL, NULL);
    finish_converter(&child);
    rewind(parquet);
    (void)fclose(columns);
    return parquet;
}
