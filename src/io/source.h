/* The content of a file or of standard input, read in pieces, and unpacked if it is gzip. */
#ifndef NF_IO_SOURCE_H
#define NF_IO_SOURCE_H

#include <time.h>

#include "io/text/encoding.h"

enum { NF_UNKNOWN = -1 };

typedef struct nf_infile {
    const char *name; /* for messages */
    int file;
    bool owns_file;
    int64_t start, size; /* of a regular file; a pipe's size is NF_UNKNOWN */
    struct timespec modified;
    struct gzFile_s *gzip;
    int64_t given; /* content, by reads in order */
    bool limits_unpacking;
    nf_bytes head; /* the start of the content */
    bool head_is_all;
} nf_infile;

/* Reads up to `head_size` bytes of content. Close it afterwards, whether or not this fails. */
nf_status nf_infile_open(nf_context *context, const char *path, int64_t head_size,
                         nf_infile *source);
void nf_infile_close(nf_infile *source);

/* Gives fewer than `size` bytes only at the end. Past its head, a pipe cannot go back, and a gzip
 * file does so by starting again. */
nf_status nf_infile_read(nf_context *context, nf_infile *source, int64_t offset, void *to,
                         int64_t size, int64_t *got);

/* The same, onto the end of `to`. */
nf_status nf_infile_append(nf_context *context, nf_infile *source, int64_t offset, int64_t size,
                           nf_bytes *to, bool *ended);

/* The size of the content, or NF_UNKNOWN; and a guess at it, or 0. */
int64_t nf_infile_size(const nf_infile *source);
double nf_infile_expected_size(const nf_infile *source);

/* Copies the content to a nameless temporary file, and reads that from then on. With an
 * `encoding`, it becomes UTF-8 on the way. */
nf_status nf_infile_spool(nf_context *context, nf_infile *source, const char *encoding);

/* A view of the head. */
nf_input nf_head_of(const nf_infile *source);

/* Fails with the system's reason for `error`, an errno value. */
nf_status nf_fail_to_read(nf_context *context, const char *name, int error);

#endif
