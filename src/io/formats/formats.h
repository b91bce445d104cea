/* The readers of whole files. */
#ifndef NF_IO_FORMATS_FORMATS_H
#define NF_IO_FORMATS_FORMATS_H

#include <dirent.h>

#include "io/frame.h"
#include "io/input.h"
#include "io/table/loaded.h"

/* Copies and checks the caller's options. */
nf_status nf_read_load_options(nf_context *context, const nf_load_options *given,
                               nf_load_options *options);

/* Any one file: the member, or without one that at `path`. */
nf_status nf_read_file(nf_context *context, const char *path, const nf_archive_member *member,
                       const nf_load_options *options, nf_loaded *loaded);

nf_status nf_read_folder(nf_context *context, const char *path, const nf_load_options *options,
                         nf_loaded *loaded);

/* Free the table afterwards, whether or not this fails. Its columns keep their roles. */
nf_status nf_read_frame(nf_context *context, const nf_data_frame *frame,
                        const nf_load_options *options, nf_table *table, nf_loaded *loaded);

/* As nf_check_times, for a table whose cells stay in the frame. */
nf_status nf_check_frame_times(nf_context *context, const nf_data_frame *frame,
                               const nf_load_options *options, nf_table *table,
                               nf_time_steps *steps);

/* Makes a series of a collection that has just one. */
nf_status nf_take_only_series(nf_context *context, const char *name, nf_loaded *loaded);

nf_status nf_read_ts(nf_context *context, const nf_input *input, const nf_load_options *options,
                     nf_loaded *loaded);
nf_status nf_read_arff(nf_context *context, const nf_input *input, const nf_load_options *options,
                       nf_loaded *loaded);

/* Any of the formats. It may take the input's bytes. */
nf_status nf_read_graph(nf_context *context, nf_file *source, const nf_load_options *options,
                        nf_loaded *loaded);
nf_status nf_read_frame_graph(nf_context *context, const nf_data_frame *frame,
                              const nf_load_options *options, nf_loaded *loaded);

/* The numbers M and N, and then M x N values between blanks. Other text loads no data. */
nf_status nf_read_shaped(nf_context *context, const nf_input *input, const nf_load_options *options,
                         nf_loaded *loaded);

/* Applies the options to the array that `loaded` holds. */
nf_status nf_arrange_array(nf_context *context, const char *name, const nf_load_options *options,
                           nf_loaded *loaded);

/* Whether the options need its columns told apart. */
bool nf_needs_table(const nf_load_options *options);

/* A name a line, or FASTA. */
nf_status nf_read_names(nf_context *context, const char *path, const char *encoding,
                        nf_texts *names);

/* The series files of a folder, in order. */
typedef struct nf_listing {
    DIR *folder;
    const char **names;
    int64_t count;
    int64_t folders; /* inside it, and passed over */
    nf_texts raw;
} nf_listing;

/* All files but hidden ones, in natural order; or with a prefix, PREFIX_0.txt, PREFIX_1.txt, ...
 * Close the listing afterwards, whether or not this fails. */
nf_status nf_list_folder(nf_context *context, const char *path, const char *prefix,
                         nf_listing *listing);
void nf_listing_close(nf_listing *listing);

#endif
