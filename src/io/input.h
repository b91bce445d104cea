/* A file or standard input, held whole. */
#ifndef NF_IO_INPUT_H
#define NF_IO_INPUT_H

#include "io/formats/signatures.h"
#include "io/frame.h"

/* Another process may cut a mapped file short. While the mapping is guarded, the lost pages read as
 * zeros, and raise no SIGBUS. Writes to `bytes` never reach the file. NULL on failure. */
typedef struct nf_guard nf_guard;
nf_guard *nf_map_guarded(int file, size_t size, nf_bytes *bytes);

/* Tells whether pages were lost. */
bool nf_end_guard(nf_guard *guard);

typedef struct nf_file {
    nf_infile source;
    nf_guard *guard; /* if it is mapped */
    nf_input input;  /* text is UTF-8, without the lines that the options skip */
    nf_format format;
} nf_file;

/* Close the file afterwards, whether or not this fails. Delimited text is left for its reader to
 * check with nf_check_text, which saves a pass. */
nf_status nf_file_open(nf_context *context, const char *path, const nf_load_options *options,
                       nf_file *file);

nf_status nf_file_unpack(nf_context *context, const nf_archive_member *member,
                         const nf_load_options *options, nf_file *file);

/* Passes on the `status` of reading it, unless the file has changed meanwhile. */
nf_status nf_file_close(nf_context *context, nf_file *file, nf_status status);

#endif
