/* The series files of a folder, in order. */
#ifndef NF_IO_LISTING_H
#define NF_IO_LISTING_H

#include <dirent.h>

#include "io/bytes.h"

typedef struct nf_listing {
    DIR *folder;
    const char **names;
    int64_t count;
    int64_t folders; /* inside it, and passed over */
    nf_texts raw;    /* as the system gives them, which may not be UTF-8 */
} nf_listing;

/* All files but hidden ones, in natural order; or with a prefix, PREFIX_0.txt, PREFIX_1.txt, ...
 * Close the listing afterwards, whether or not this fails. */
nf_status nf_list_folder(nf_context *context, const char *path, const char *prefix,
                         nf_listing *listing);
void nf_listing_close(nf_listing *listing);

#endif
