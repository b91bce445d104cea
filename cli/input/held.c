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

static outcome fail_to_read(const char *name) {
    return fail(FAILED, "cannot read %s: %s", name, strerror(errno));
}

static bool write_all(int file, const char *bytes, size_t size) {
    for (ssize_t written; size > 0; bytes += written, size -= (size_t)written)
        if ((written = write(file, bytes, size)) < 0) return false;
    return true;
}

outcome hold_stream(const session *job, int from, const char *name, int *file) {
    enum { BETWEEN_CHECKS = 256 << 20 };
    char piece[PIECE];
    *file = memfd_create("input", MFD_CLOEXEC);
    if (*file < 0) return fail_to_read(name);
    for (ssize_t got, unchecked = 0; (got = read(from, piece, sizeof piece)) != 0;) {
        if (got < 0 || !write_all(*file, piece, (size_t)got)) return fail_to_read(name);
        if ((unchecked += got) < BETWEEN_CHECKS) continue;
        unchecked = 0;
        if (nf_require_memory(job->context, BETWEEN_CHECKS, name) != NF_OK)
            return fail(FAILED, "%s", nf_context_error(job->context));
    }
    return lseek(*file, 0, SEEK_SET) == 0 ? DONE : fail_to_read(name);
}

static outcome point_at(session *job, input *source, int file) {
    enum { SIZE = 32 };
    char *path;
    TRY(allocate(job, SIZE, 1, "a path", (void *)&path));
    (void)snprintf(path, SIZE, "/proc/self/fd/%d", file);
    source->path = path;
    return DONE;
}

static int open_input(const input *source) {
    return strcmp(source->path, "-") == 0 ? dup(STDIN_FILENO)
                                          : open(source->path, O_RDONLY | O_CLOEXEC);
}

outcome hold_pipe(session *job, input *source) {
    struct stat facts;
    const bool standard = strcmp(source->path, "-") == 0;
    if (!standard && (stat(source->path, &facts) != 0 || !S_ISFIFO(facts.st_mode))) return DONE;
    if (standard && fstat(STDIN_FILENO, &facts) == 0 && S_ISREG(facts.st_mode) &&
        lseek(STDIN_FILENO, 0, SEEK_CUR) == 0)
        return point_at(job, source, STDIN_FILENO);
    const int from = open_input(source);
    if (from < 0) return fail_to_read(source->name);
    int file;
    const outcome status = hold_stream(job, from, source->name, &file);
    (void)close(from);
    return status == DONE ? point_at(job, source, file) : status;
}

outcome hold_bytes(session *job, input *source, const char *bytes, size_t size) {
    const int file = memfd_create("input", MFD_CLOEXEC);
    if (file < 0 || !write_all(file, bytes, size)) return fail_to_read(source->name);
    return point_at(job, source, file);
}

/* With the limit that the library sets on gzip. */
static outcome unpack(const session *job, gzFile file, const char *name, buffer *all,
                      size_t *size) {
    enum { ALWAYS_ALLOWED = 256 << 20, MOST_EXPANSION = 100 };
    for (int got = 1; got > 0; *size += got > 0 ? (size_t)got : 0) {
        TRY(grow(job, all, (double)*size + PIECE, 1));
        got = gzread(file, (char *)all->data + *size, PIECE);
        if (*size <= ALWAYS_ALLOWED || gzdirect(file)) continue;
        if (((int64_t)*size - ALWAYS_ALLOWED) / MOST_EXPANSION > gzoffset(file))
            return fail(FAILED, "%s unpacks to too much; if that is right, unpack it first", name);
    }
    int error;
    (void)gzerror(file, &error);
    if (error == Z_ERRNO) return fail_to_read(name);
    return error == Z_OK ? DONE : fail(FAILED, "%s is a damaged or cut-off gzip file", name);
}

outcome read_bytes(session *job, const input *source, char **bytes, size_t *size) {
    gzFile file = gzdopen(open_input(source), "rb");
    if (!file) return fail_to_read(source->name);
    buffer all = {NULL, 0};
    *size = 0;
    outcome status = unpack(job, file, source->name, &all, size);
    (void)gzclose(file);
    if (status == DONE) status = allocate(job, (double)*size + 1, 1, source->name, (void *)bytes);
    if (status == DONE) *(char *)mempcpy(*bytes, all.data, *size) = '\0';
    free(all.data);
    return status;
}
