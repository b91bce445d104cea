/* Strings that follow one another in a block of memory. */
#ifndef NF_CORE_TEXTS_H
#define NF_CORE_TEXTS_H

#include <stddef.h>

#include "nearfar/core.h"

/* Points `items` at the first `count` strings in `size` bytes, which end in a terminator. */
nf_status nf_find_texts(nf_context *context, const char *chars, size_t size, int64_t count,
                        const char **items);

/* For Python's arrays of str. Copies such strings, of ASCII, into zeroed rows of `width` code
 * points. */
NF_API nf_status nf_widen_texts(nf_context *context, const char *const *texts, int64_t count,
                                int64_t width, uint32_t *rows);

#endif
