/* Bringing text to UTF-8, through iconv. */
#ifndef NF_IO_TEXT_ENCODING_H
#define NF_IO_TEXT_ENCODING_H

#include <iconv.h>

#include "io/text/lines.h"

typedef struct nf_decoder {
    const char *name, *encoding; /* the file's */
    iconv_t state;
    int64_t lines; /* decoded so far */
} nf_decoder;

/* The encoding that a byte-order mark declares, or else `wanted`. NULL means UTF-8. */
const char *nf_find_encoding(const nf_input *head, const char *wanted);

/* Sets `state`, for iconv_close. */
nf_status nf_decoder_open(nf_context *context, nf_decoder *decoder);

/* Moves the whole characters of `from` onto the end of `to`. */
nf_status nf_decode(nf_context *context, nf_decoder *decoder, bool last, nf_bytes *from,
                    nf_bytes *to);

/* The first byte that is not UTF-8 text, or NULL. A NUL is none. */
const char *nf_find_non_text(const char *at, const char *end);

/* Fails at such a byte. */
nf_status nf_check_text(nf_context *context, const nf_input *input, const char *at,
                        const char *end);

#endif
