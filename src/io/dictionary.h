/* Numbering names as they first appear. */
#ifndef NF_IO_DICTIONARY_H
#define NF_IO_DICTIONARY_H

#include "io/text/cells.h"

/* A zeroed struct is empty. */
typedef struct nf_dictionary {
    nf_texts names;
    nf_bytes starts;   /* int64: of each name, in `names` */
    nf_bytes slots;    /* a hash table */
    int64_t aliases;   /* slots that find a name by the whole number that it spells */
    nf_bytes by_whole; /* int32: in their place for small ones, its number plus 1, or 0 */
} nf_dictionary;

/* The number of this name, which is added if it is new. */
nf_status nf_intern(nf_context *context, nf_dictionary *dictionary, nf_cell name, int64_t *number);

/* The same for the name that spells `whole`, which is spelt only when it is new. */
nf_status nf_intern_whole(nf_context *context, nf_dictionary *dictionary, int64_t whole,
                          int64_t *number);

/* Fetches the name's place in the table into the cache, ahead of nf_intern. */
void nf_expect_name(const nf_dictionary *dictionary, const nf_cell *name);
void nf_expect_whole(const nf_dictionary *dictionary, int64_t whole);

const char *nf_name_at(const nf_dictionary *dictionary, int64_t number);
void nf_dictionary_free(nf_dictionary *dictionary);

#endif
