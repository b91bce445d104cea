#include "io/source.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "core/threads.h"

enum { PIECE = 512 << 10 };

nf_status nf_fail_to_read(nf_context *context, const char *name, int error) {
    errno = error;
    return nf_fail(context, NF_ERROR_IO, "cannot read %s: %m", name);
}

typedef struct file_range {
    nf_context *context;
    const nf_infile *source;
    int64_t offset, size;
    char *to;
} file_range;

static nf_status read_piece(void *argument, int64_t piece, int worker) {
    (void)worker;
    const file_range *range = argument;
    const nf_infile *source = range->source;
    for (int64_t at = piece * PIECE, end = nf_min(range->size, at + PIECE); at < end;) {
        const ssize_t got = pread(source->file, range->to + at, (size_t)(end - at),
                                  source->start + range->offset + at);
        if (got == 0)
            return nf_fail(range->context, NF_ERROR_IO, "%s shrank while it was being read",
                           source->name);
        if (got > 0)
            at += got;
        else if (errno != EINTR)
            return nf_fail_to_read(range->context, source->name, errno);
    }
    return NF_OK;
}

static nf_status read_regular(file_range range, int64_t *got) {
    enum { SATURATING_WORKERS = 8 };
    *got = range.size = nf_max(0, nf_min(range.size, range.source->size - range.offset));
    const int64_t pieces = nf_ceil_div(range.size, PIECE);
    const int workers = nf_workers_for(range.context, nf_min(pieces / 2, SATURATING_WORKERS),
                                       (double)range.size / 4e9);
    return nf_parallel_for(range.context, workers, pieces, read_piece, &range);
}

static nf_status read_pipe(nf_context *context, const nf_infile *source, char *to, int64_t size,
                           int64_t *got) {
    enum { POLL_MILLISECONDS = 50 };
    for (*got = 0; *got < size;) {
        /* A silent pipe must not keep the call from being cancelled. */
        NF_TRY(nf_progress_add(context, 0, 0));
        struct pollfd waited = {.fd = source->file, .events = POLLIN};
        const int ready = poll(&waited, 1, POLL_MILLISECONDS);
        if (ready == 0 || (ready < 0 && errno == EINTR)) continue;
        const ssize_t more = read(source->file, to + *got, (size_t)(size - *got));
        if (more == 0) break;
        if (more > 0)
            *got += more;
        else if (errno != EINTR && errno != EAGAIN)
            return nf_fail_to_read(context, source->name, errno);
    }
    return NF_OK;
}

/* zlib passes over whatever follows the last member. The file's last four bytes then are no size
 * that a member could have. */
static bool has_trailing_text(const nf_infile *source) {
    uint8_t last[4] = {0};
    if (pread(source->file, last, sizeof last, source->start + source->size - 4) < 4) return false;
    return last[0] + 256 * (last[1] + 256 * (last[2] + 256 * (int64_t)last[3])) >
           gztell(source->gzip);
}

static nf_status read_gzip(nf_context *context, const nf_infile *source, char *to, int64_t size,
                           int64_t *got) {
    int more = 1, error;
    for (*got = 0; *got < size && more > 0; *got += nf_max(0, more)) {
        NF_TRY(nf_progress_add(context, 0, 0));
        more = gzread(source->gzip, to + *got, (unsigned)nf_min(size - *got, PIECE));
    }
    const char *reason = strchr(gzerror(source->gzip, &error), ' ');
    if (error == Z_ERRNO || error == Z_MEM_ERROR)
        return nf_fail_to_read(context, source->name, errno);
    if (error != Z_OK || (more == 0 && has_trailing_text(source)))
        return nf_fail(context, NF_ERROR_VALUE, "%s is a damaged gzip file:%s", source->name,
                       error == Z_OK          ? " other data follows it"
                       : error == Z_BUF_ERROR ? " it is cut off"
                                              : reason);
    if (!source->limits_unpacking ||
        (source->given - NF_FREE_UNPACKED) / NF_MOST_EXPANSION <= gzoffset(source->gzip))
        return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "%s unpacks to over %d times its size; if that is right, unpack it first",
                   source->name, NF_MOST_EXPANSION);
}

static bool is_plain_file(const nf_infile *source) {
    return source->size != NF_UNKNOWN && !source->gzip;
}

static nf_status read_next(nf_context *context, nf_infile *source, char *to, int64_t size,
                           int64_t *got) {
    NF_TRY(is_plain_file(source)
               ? read_regular((file_range){context, source, source->given, size, to}, got)
               : (source->gzip ? read_gzip : read_pipe)(context, source, to, size, got));
    source->given += *got;
    return NF_OK;
}

static nf_status read_head(nf_context *context, nf_infile *source, int64_t size) {
    const int64_t room = is_plain_file(source) ? nf_min(size, source->size + 1) : size;
    int64_t got;
    source->head.size = 0;
    source->given = 0;
    NF_TRY(nf_bytes_reserve(context, &source->head, (double)room));
    NF_TRY(read_next(context, source, source->head.data, room, &got));
    source->head.size = (size_t)got;
    source->head_is_all = got < room;
    return NF_OK;
}

/* The method and the unused flags count too, since raw numbers may start with any two bytes. */
static bool is_gzip(const nf_bytes *head) {
    return head->size >= 4 && memcmp(head->data, "\x1F\x8B\x08", 3) == 0 &&
           (head->data[3] & 0xE0) == 0;
}

nf_status nf_infile_open(nf_context *context, const char *path, int64_t head_size,
                         nf_infile *source) {
    const bool standard = strcmp(path, "-") == 0;
    *source = (nf_infile){.name = standard ? "standard input" : path, .size = NF_UNKNOWN};
    source->file = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (source->file < 0) return nf_fail_to_read(context, path, errno);
    source->owns_file = !standard;
    struct stat facts;
    /* The kernel's own files claim sizes that they do not have, and take up no blocks. */
    if (fstat(source->file, &facts) == 0 && S_ISREG(facts.st_mode) &&
        (facts.st_blocks > 0 || facts.st_size > PIECE)) {
        source->start = standard ? nf_max(0, lseek(source->file, 0, SEEK_CUR)) : 0;
        source->size = nf_max(0, facts.st_size - source->start);
        source->modified = facts.st_mtim;
    }
    NF_TRY(read_head(context, source, head_size));
    if (!is_gzip(&source->head)) return NF_OK;
    /* zlib must read from the start, and could not be cancelled while a pipe is silent. */
    if (source->size == NF_UNKNOWN) NF_TRY(nf_infile_spool(context, source, NULL));
    const int copy = fcntl(source->file, F_DUPFD_CLOEXEC, 0);
    if (copy >= 0 && lseek(copy, source->start, SEEK_SET) >= 0) source->gzip = gzdopen(copy, "r");
    if (!source->gzip && copy >= 0) (void)close(copy);
    if (!source->gzip) return nf_fail_to_read(context, source->name, errno);
    (void)gzbuffer(source->gzip, PIECE / 4);
    return read_head(context, source, head_size);
}

nf_input nf_head_of(const nf_infile *source) {
    return (nf_input){
        .name = source->name, source->head.data, source->head.data + source->head.size};
}

static void close_file(nf_infile *source) {
    if (source->gzip) (void)gzclose(source->gzip);
    if (source->owns_file) (void)close(source->file);
    source->gzip = NULL;
    source->owns_file = false;
}

void nf_infile_close(nf_infile *source) {
    close_file(source);
    nf_bytes_free(&source->head);
}

static nf_status go_to(nf_context *context, nf_infile *source, int64_t offset) {
    if (offset < source->given && (!source->gzip || gzrewind(source->gzip) != 0))
        return nf_fail(context, NF_ERROR_IO, "%s is a pipe, and cannot be read twice",
                       source->name);
    if (offset < source->given) source->given = 0;
    char waste[16 << 10];
    for (int64_t got = 1; got > 0 && source->given < offset;)
        NF_TRY(
            read_next(context, source, waste, nf_min(sizeof waste, offset - source->given), &got));
    return NF_OK;
}

nf_status nf_infile_read(nf_context *context, nf_infile *source, int64_t offset, void *to,
                         int64_t size, int64_t *got) {
    *got = nf_max(0, nf_min(size, (int64_t)source->head.size - offset));
    if (*got > 0) memcpy(to, source->head.data + offset, (size_t)*got);
    if (*got == size || source->head_is_all) return NF_OK;
    const file_range rest = {context, source, offset + *got, size - *got, (char *)to + *got};
    int64_t more = 0;
    if (is_plain_file(source)) {
        NF_TRY(read_regular(rest, &more));
    } else {
        NF_TRY(go_to(context, source, rest.offset));
        if (source->given == rest.offset)
            NF_TRY(read_next(context, source, rest.to, rest.size, &more));
    }
    *got += more;
    return NF_OK;
}

nf_status nf_infile_append(nf_context *context, nf_infile *source, int64_t offset, int64_t size,
                           nf_bytes *to, bool *ended) {
    int64_t got;
    NF_TRY(nf_bytes_reserve(context, to, (double)size));
    NF_TRY(nf_infile_read(context, source, offset, to->data + to->size, size, &got));
    to->size += (size_t)got;
    *ended = got < size;
    return NF_OK;
}

int64_t nf_infile_size(const nf_infile *source) {
    return source->head_is_all     ? (int64_t)source->head.size
           : is_plain_file(source) ? source->size
                                   : NF_UNKNOWN;
}

double nf_infile_expected_size(const nf_infile *source) {
    if (nf_infile_size(source) != NF_UNKNOWN) return (double)nf_infile_size(source);
    if (source->size == NF_UNKNOWN) return 0;
    const int64_t used = gzoffset(source->gzip) - source->start;
    return (double)source->size * (double)source->given / (double)nf_max(1, used);
}

static const char *spool_folder(void) {
    const char *folder = secure_getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static nf_status fail_to_spool(nf_context *context, const nf_infile *source) {
    return nf_fail(context, NF_ERROR_IO,
                   "cannot keep a copy of %s in %s: %m; set TMPDIR to a folder with room for it",
                   source->name, spool_folder());
}

static int create_spool(const nf_infile *source) {
    if (source->head_is_all) return memfd_create("nearfar", MFD_CLOEXEC);
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/nearfar-XXXXXX", spool_folder());
    const int file = mkostemp(path, O_CLOEXEC);
    if (file >= 0) (void)unlink(path);
    return file;
}

typedef struct spooling {
    int file;
    nf_decoder decoder;
    int64_t size;
    nf_bytes read, converted;
} spooling;

static nf_status fill_spool(nf_context *context, nf_infile *source, spooling *spool) {
    nf_progress_start(context, "bytes", nf_infile_expected_size(source));
    bool ended = false;
    for (int64_t offset = 0; !ended; offset += PIECE) {
        NF_TRY(nf_infile_append(context, source, offset, PIECE, &spool->read, &ended));
        nf_bytes *ready = spool->decoder.encoding ? &spool->converted : &spool->read;
        if (spool->decoder.encoding)
            NF_TRY(nf_decode(context, &spool->decoder, ended, &spool->read, ready));
        for (size_t done = 0; done < ready->size;) {
            const ssize_t written = write(spool->file, ready->data + done, ready->size - done);
            if (written < 0 && errno != EINTR) return fail_to_spool(context, source);
            done += (size_t)nf_max(0, written);
        }
        spool->size += (int64_t)ready->size;
        ready->size = 0;
        NF_TRY(nf_progress_reach(context, (double)offset));
    }
    return NF_OK;
}

nf_status nf_infile_spool(nf_context *context, nf_infile *source, const char *encoding) {
    spooling spool = {.decoder = {.name = source->name, .encoding = encoding}};
    if (encoding) NF_TRY(nf_decoder_open(context, &spool.decoder));
    spool.file = create_spool(source);
    const nf_status status =
        spool.file < 0 ? fail_to_spool(context, source) : fill_spool(context, source, &spool);
    if (encoding) (void)iconv_close(spool.decoder.state);
    nf_bytes_free(&spool.read);
    nf_bytes_free(&spool.converted);
    close_file(source);
    source->file = spool.file;
    source->owns_file = spool.file >= 0;
    source->size = spool.size;
    source->start = 0;
    source->modified = (struct timespec){0};
    NF_TRY(status);
    return read_head(context, source,
                     source->head_is_all ? spool.size + 1 : (int64_t)source->head.size);
}
