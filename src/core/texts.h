/* Finding the strings that follow one another in a block of memory. */
#ifndef NF_CORE_TEXTS_H
#define NF_CORE_TEXTS_H

#include "core/context.h"

/* Points `items` at the first `count` strings in `size` bytes, which end in a terminator. */
nf_status nf_find_texts(nf_context *context, const char *chars, size_t size, int64_t count,
                        const char **items);

#endif
