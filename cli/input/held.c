#include "input/held.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "input/recording.h"

enum { PIECE = 1 << 16 };

static _Noreturn void fail_to_read(const char *name) {
    fail("cannot read %s: %s", name, strerror(errno));
}

static bool write_all(int file, const char *bytes, size_t size) {
    for (ssize_t written; size > 0; bytes += written, size -= (size_t)written)
        if ((written = write(file, bytes, size)) < 0) return false;
    return true;
}

int hold_stream(const session *job, int from, const char *name) {
    enum { BETWEEN_CHECKS = 256 << 20 };
    char piece[PIECE];
    const int file = memfd_create("input", MFD_CLOEXEC);
    if (from < 0 || file < 0) fail_to_read(name);
    for (ssize_t got, unchecked = 0; (got = read(from, piece, sizeof piece)) != 0;) {
        if (got < 0 || !write_all(file, piece, (size_t)got)) fail_to_read(name);
        if ((unchecked += got) < BETWEEN_CHECKS) continue;
        unchecked = 0;
        require_memory(job, BETWEEN_CHECKS, name);
    }
    if (lseek(file, 0, SEEK_SET) != 0) fail_to_read(name);
    return file;
}

static void point_at(session *job, input *source, int file) {
    source->path = keep_text(job, "/proc/self/fd/%d", file);
}

static int open_input(const input *source) {
    return strcmp(source->path, "-") == 0 ? dup(STDIN_FILENO)
                                          : open(source->path, O_RDONLY | O_CLOEXEC);
}

void hold_pipe(session *job, input *source) {
    struct stat facts;
    const bool standard = strcmp(source->path, "-") == 0;
    if (!standard && (stat(source->path, &facts) != 0 || !S_ISFIFO(facts.st_mode))) return;
    const bool can_go_back = standard && fstat(STDIN_FILENO, &facts) == 0 &&
                             S_ISREG(facts.st_mode) && lseek(STDIN_FILENO, 0, SEEK_CUR) == 0;
    const int from = open_input(source);
    point_at(job, source, can_go_back ? STDIN_FILENO : hold_stream(job, from, source->name));
    (void)close(from);
}

void hold_bytes(session *job, input *source, const char *bytes, size_t size) {
    const int file = memfd_create("input", MFD_CLOEXEC);
    if (file < 0 || !write_all(file, bytes, size)) fail_to_read(source->name);
    point_at(job, source, file);
}

/* With the limit that the library sets on gzip. */
static void unpack(const session *job, gzFile file, const char *name, buffer *all, size_t *size) {
    enum { ALWAYS_ALLOWED = 256 << 20, MOST_EXPANSION = 100 };
    for (int got = 1; got > 0; *size += got > 0 ? (size_t)got : 0) {
        grow(job, all, (double)*size + PIECE, 1);
        got = gzread(file, (char *)all->data + *size, PIECE);
        if (*size <= ALWAYS_ALLOWED || gzdirect(file)) continue;
        if (((int64_t)*size - ALWAYS_ALLOWED) / MOST_EXPANSION > gzoffset(file))
            fail("%s unpacks to too much; if that is right, unpack it first", name);
    }
    int error;
    (void)gzerror(file, &error);
    if (error == Z_ERRNO) fail_to_read(name);
    if (error != Z_OK) fail("%s is a damaged or cut-off gzip file", name);
}

void read_bytes(session *job, const input *source, char **bytes, size_t *size) {
    gzFile file = gzdopen(open_input(source), "rb");
    if (!file) fail_to_read(source->name);
    buffer all = {NULL, 0};
    *size = 0;
    unpack(job, file, source->name, &all, size);
    (void)gzclose(file);
    *bytes = memcpy(allocate(job, (double)*size + 1, 1, source->name), all.data, *size);
    free(all.data);
}
