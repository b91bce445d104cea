#include "input/watch.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_WATCHED = 4 }; /* two operands, --init and --names */

typedef struct watched {
    const char *path;
    int file; /* it follows the contents, also if another file takes the name */
    struct stat before;
} watched;

static watched files[MOST_WATCHED];
static int file_count;

void watch_input(const char *path) {
    for (int at = 0; at < file_count; at++)
        if (strcmp(files[at].path, path) == 0) return;
    if (file_count == MOST_WATCHED) return;
    watched *added = &files[file_count];
    added->path = path;
    added->file = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_PATH | O_CLOEXEC);
    if (added->file < 0) return;
    if (fstat(added->file, &added->before) == 0 && S_ISREG(added->before.st_mode))
        file_count++;
    else
        (void)close(added->file);
}

static bool same_time(struct timespec first, struct timespec second) {
    return first.tv_sec == second.tv_sec && first.tv_nsec == second.tv_nsec;
}

static bool has_changed(const watched *input) {
    const struct stat *before = &input->before;
    struct stat now, named;
    if (fstat(input->file, &now) != 0) return true;
    if (now.st_size != before->st_size || !same_time(now.st_mtim, before->st_mtim)) return true;
    /* A writer can put mtime back, but not ctime. That also moves on chmod, link and rename, which
     * do no harm. */
    return !same_time(now.st_ctim, before->st_ctim) && now.st_mode == before->st_mode &&
           now.st_nlink == before->st_nlink && stat(input->path, &named) == 0 &&
           named.st_ino == now.st_ino;
}

const char *changed_input(void) {
    for (const watched *input = files; input < files + file_count; input++)
        if (has_changed(input)) return strcmp(input->path, "-") ? input->path : "standard input";
    return NULL;
}
