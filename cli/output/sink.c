#include "output/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "input/watch.h"
#include "output/places.h"
#include "output/terminal.h"
#include "output/unicode.h"

/* The sinks whose files are being written, or wait to be put in place. */
static sink *volatile drafted;
static sink *streaming; /* one that is open, and has no draft */

static void remove_drafts(void) {
    for (const sink *out = drafted; out; out = out->next_drafted)
        if (out->draft_has_name) (void)unlink(out->draft);
}

/* Nothing else needs undoing, so this need not wait for the job to notice. */
static void stop_at_once(int number) {
    remove_drafts();
    clear_progress_in_handler();
    if (number == SIGINT) _exit(INTERRUPTED);
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static bool report_changed_input(void) {
    static bool reported;
    const char *name = reported ? NULL : changed_input();
    if (name) print_error_in_handler(name, " changed during the run; run again once it is at rest");
    reported |= name != NULL;
    return reported;
}

/* A mapped input was cut short, or its disk failed. Several threads may come here at once. */
static void stop_on_bus_error(int number) {
    static atomic_flag is_stopping = ATOMIC_FLAG_INIT;
    (void)number;
    while (atomic_flag_test_and_set(&is_stopping)) (void)pause();
    remove_drafts();
    if (!report_changed_input()) print_error_in_handler("an input", " can no longer be read");
    _exit(FAILED);
}

void handle_signals(void) {
    static const int stops[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
    for (size_t at = 0; at < COUNT_OF(stops); at++) {
        struct sigaction before, action = {.sa_handler = stop_at_once};
        (void)sigaction(stops[at], NULL, &before);
        const bool may_be_ignored = stops[at] != SIGINT && stops[at] != SIGTERM; /* as by nohup */
        if (!may_be_ignored || before.sa_handler != SIG_IGN)
            (void)sigaction(stops[at], &action, NULL);
    }
    (void)sigaction(SIGBUS, &(struct sigaction){.sa_handler = stop_on_bus_error}, NULL);
    (void)signal(SIGXFSZ, SIG_IGN); /* the write then fails, and is reported */
}

void reserve_standard_streams(void) {
    /* Opened the wrong way round, so that they still fail as closed ones do. */
    for (int file = STDIN_FILENO; file <= STDERR_FILENO; file++)
        if (fcntl(file, F_GETFD) < 0)
            (void)open("/dev/null", file == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

static _Noreturn void fail_to_write(const char *path, int error) {
    fail("cannot write %s: %s", path ? path : "to standard output", strerror(error));
}

const char *file_behind(const sink *out) {
    struct stat facts;
    if (out->target[0]) return out->target;
    if (fstat(out->stream, &facts) != 0 || !S_ISREG(facts.st_mode)) return NULL;
    return out->path ? out->path : "/dev/stdout";
}

bool same_sink(const sink *first, const sink *second) {
    const char *one = file_behind(first), *other = file_behind(second);
    if (!one || !other) return first->stream >= 0 && first->stream == second->stream;
    if (!first->target[0] || !second->target[0]) return same_file(one, other);
    return lies_in(one, folder_of(other).path) &&
           strcmp(one + folder_length(one), other + folder_length(other)) == 0;
}

typedef struct file_link {
    char path[32];
} file_link;

static file_link link_to(int file) {
    file_link made;
    (void)snprintf(made.path, sizeof made.path, "/proc/self/fd/%d", file);
    return made;
}

/* Gives the open file a hidden name beside its target, or else creates a file of that name. */
static bool name_draft(sink *out) {
    enum { ATTEMPTS = 100 };
    const int nameless = out->file;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        (void)snprintf(out->draft, sizeof out->draft, "%.*s.nearfar-%d-%d",
                       (int)folder_length(out->target), out->target, (int)getpid(), attempt);
        out->draft_has_name = true;
        if (nameless < 0)
            out->file = open(out->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (nameless < 0 ? out->file >= 0
                         : linkat(AT_FDCWD, link_to(nameless).path, AT_FDCWD, out->draft,
                                  AT_SYMLINK_FOLLOW) == 0)
            return true;
        out->draft_has_name = false;
        if (errno != EEXIST) break;
    }
    return false;
}

/* Where the system allows it the draft has no name, so that even a kill leaves nothing behind. */
static void create_draft(sink *out) {
    out->next_drafted = drafted;
    drafted = out;
    out->file = open(folder_of(out->target).path, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    if (out->file >= 0 && access(link_to(out->file).path, F_OK) == 0) return;
    if (out->file >= 0) (void)close(out->file);
    out->file = -1;
    if (!name_draft(out)) fail_to_write(out->path, errno);
}

static bool lies_in_proc(const char *path) {
    struct statfs facts;
    return statfs(folder_of(path).path, &facts) == 0 && facts.f_type == PROC_SUPER_MAGIC;
}

/* Follows links up to a file, a name that is still free, or a descriptor such as /dev/fd/2.
 * realpath would fail on the second, and pass through the third. */
static void follow_links(const char *path, char *found) {
    enum { MOST_LINKS = 40 };
    char link[PATH_MAX];
    size_t kept = 0;
    const char *next = path;
    for (int links = 0; links <= MOST_LINKS; links++) {
        if (kept + strlen(next) >= PATH_MAX) fail_to_write(path, ENAMETOOLONG);
        (void)stpcpy(found + kept, next);
        const ssize_t length = lies_in_proc(found) ? -1 : readlink(found, link, sizeof link - 1);
        if (length < 0) return;
        link[length] = '\0';
        next = link;
        kept = *link == '/' ? 0 : folder_length(found);
    }
    fail_to_write(path, ELOOP);
}

/* Replacing the file behind a descriptor would erase a log, and cut the stream off from it. */
static void prepare_stream(sink *out, const char *link) {
    if (access(link, F_OK) != 0) fail_to_write(out->path, errno);
    const bool is_own = lies_in(link, "/proc/self/fd");
    out->stream = is_own ? (int)strtol(link + folder_length(link), NULL, 10)
                         : open(link, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (out->stream < 0) fail_to_write(out->path, errno);
    if ((fcntl(out->stream, F_GETFL) & O_ACCMODE) == O_RDONLY) fail_to_write(out->path, EBADF);
    if (out->stream == STDOUT_FILENO) out->path = NULL;
}

void sink_prepare(sink *out, const char *path) {
    out->target[0] = '\0';
    out->path = path && strcmp(path, "-") != 0 ? path : NULL;
    out->stream = out->path ? -1 : STDOUT_FILENO;
    if (!out->path) return;
    char target[PATH_MAX];
    follow_links(path, target);
    if (lies_in_proc(target)) {
        prepare_stream(out, target);
        return;
    }
    struct stat facts;
    const bool exists = stat(path, &facts) == 0;
    if (!exists && (errno != ENOENT || !*path)) fail_to_write(path, errno);
    if (exists && S_ISDIR(facts.st_mode)) fail_to_write(path, EISDIR);
    if (exists && access(path, W_OK) != 0) fail_to_write(path, errno);
    if (exists && !S_ISREG(facts.st_mode)) return;
    (void)stpcpy(out->target, target);
}

void sink_probe(sink *out) {
    if (!out->target[0]) return;
    create_draft(out);
    remove_drafts();
    out->draft_has_name = false;
    drafted = NULL;
    (void)close(out->file);
}

void sink_open(sink *out) {
    out->used = out->unsynced = 0;
    out->error = 0;
    clear_progress();
    if (report_changed_input()) quick_exit(FAILED);
    if (!out->target[0]) {
        out->file = out->stream >= 0 ? out->stream : open(out->path, O_WRONLY | O_CLOEXEC);
        if (out->file < 0) fail_to_write(out->path, errno);
        out->is_terminal = isatty(out->file);
        streaming = out;
        return;
    }
    create_draft(out);
    struct stat earlier;
    if (stat(out->target, &earlier) == 0) (void)fchmod(out->file, earlier.st_mode & 0777);
}

/* No signal ends the final fsync, so little is left for it to wait for. */
static void write_behind(sink *out, size_t written) {
    enum { MOST_UNSYNCED = 16 << 20 };
    out->unsynced += written;
    if (!out->target[0] || out->unsynced < MOST_UNSYNCED) return;
    out->unsynced = 0;
    if (sync_file_range(out->file, 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE) !=
            0 &&
        (errno == EIO || errno == ENOSPC || errno == EDQUOT))
        out->error = errno;
}

static void write_through(sink *out, const char *bytes, size_t size) {
    /* A signal waits for a write to a file, so each is kept short. */
    enum { LARGEST_WRITE = 8 << 20 };
    if (out->await_turn) out = out->await_turn(out);
    while (size > 0 && !out->error) {
        const ssize_t written =
            write(out->file, bytes, size < LARGEST_WRITE ? size : LARGEST_WRITE);
        if (written < 0) {
            if (errno != EINTR) out->error = errno;
            continue;
        }
        bytes += written;
        size -= (size_t)written;
        write_behind(out, (size_t)written);
    }
}

void sink_drain(sink *out) {
    write_through(out, out->buffer, out->used);
    out->used = 0;
}

char *sink_room(sink *out, size_t size) {
    if (size > sizeof out->buffer - out->used) sink_drain(out);
    return out->buffer + out->used;
}

void sink_advance(sink *out, const char *end) {
    out->used = (size_t)(end - out->buffer);
}

void sink_write(sink *out, const void *bytes, size_t size) {
    char *room = sink_room(out, size);
    if (size > sizeof out->buffer)
        write_through(out, bytes, size);
    else
        sink_advance(out, mempcpy(room, bytes, size));
}

void sink_print(sink *out, const char *text) {
    sink_write(out, text, strlen(text));
}

void sink_write_name(sink *out, const char *text, size_t size) {
    const char *end = text + size;
    while (out->is_terminal && text < end)
        sink_advance(out, show_character(sink_room(out, LONGEST_SHOWN), &text));
    sink_write(out, text, (size_t)(end - text));
}

void sink_finish(sink *out) {
    sink_drain(out);
    streaming = NULL;
    /* Some file systems report a full disk only now; some cannot sync at all. */
    if (out->target[0] && !out->error && fsync(out->file) != 0 && errno != EINVAL)
        out->error = errno;
    if (out->stream < 0 && !out->target[0] && close(out->file) != 0 && !out->error)
        out->error = errno;
    if (out->error) fail_to_write(out->path, out->error);
}

void abandon_output(void) {
    if (streaming) sink_drain(streaming); /* so that it ends in a whole row */
    (void)report_changed_input();         /* which may be the cause */
    remove_drafts();
}

void settle_output(void) {
    if (report_changed_input()) quick_exit(FAILED);
    if (fflush(stdout) != 0 || ferror(stdout)) fail_to_write(NULL, errno);
    /* Ctrl-C comes too late now, and must not come between two files. */
    sigset_t all;
    (void)sigfillset(&all);
    (void)sigprocmask(SIG_BLOCK, &all, NULL);
    for (sink *out = drafted; out; out = out->next_drafted) {
        if (!out->draft_has_name && !name_draft(out)) fail_to_write(out->path, errno);
        if (close(out->file) != 0) fail_to_write(out->path, errno);
    }
    for (sink *out = drafted; out; out = out->next_drafted) {
        if (rename(out->draft, out->target) != 0) fail_to_write(out->path, errno);
        out->draft_has_name = false;
    }
}

void sink_rewind(sink *out) {
    sink_drain(out);
    if (!out->error && lseek(out->file, 0, SEEK_SET) != 0) out->error = errno;
}
