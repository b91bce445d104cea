/* Bringing text to UTF-8. */
#ifndef NF_IO_ENCODING_H
#define NF_IO_ENCODING_H

#include "io/input.h"

/* Steps over a byte-order mark, converts UTF-16, and refuses files that are not text. */
nf_status nf_decode_text(nf_context *context, nf_input *input);

/* Copies valid UTF-8 as it is, and converts anything else from Windows-1252. The copy holds no
 * NUL. `to` has room for 3 * length bytes; returns how many were written. */
size_t nf_copy_as_utf8(char *to, const char *from, size_t length);

/* The start of a piece of input, fit to stand in a message. */
typedef struct nf_excerpt {
    char text[128];
} nf_excerpt;
nf_excerpt nf_excerpt_of(const char *from, const char *to);
nf_excerpt nf_excerpt_of_string(const char *text);

#endif
