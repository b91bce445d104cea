/* What .ts and ARFF share: lines of @tags, and then a series a line, channel after channel. */
#ifndef NF_IO_FORMATS_TAGGED_H
#define NF_IO_FORMATS_TAGGED_H

#include "io/formats/formats.h"

typedef struct nf_tagged_file {
    nf_context *context;
    const nf_input *input;
    nf_load_options options;
    nf_loaded *loaded;
    nf_dtype dtype;
    nf_cell line; /* the one being read */
    const char *next, *reported;
    int64_t channels;      /* of every series; 0 until it is known */
    int64_t seen, samples; /* in the lines before */
    bool padded;
    nf_notation notation;
    bool hash_is_data; /* # starts a comment only before a blank */
    /* The series being read. */
    nf_bytes values;
    int64_t channel, length;
} nf_tagged_file;

/* Free `values` afterwards. */
nf_tagged_file nf_open_tagged(nf_context *context, const nf_input *input,
                              const nf_load_options *options, nf_loaded *loaded);

/* Whether the first tag is one of `tags`, as for nf_cell_is. */
bool nf_starts_with_tag(const nf_input *input, const char *tags);

/* Moves to the next line with content. False at the end. */
bool nf_next_tagged_line(nf_tagged_file *file);
nf_status nf_report_tagged_progress(nf_tagged_file *file);

/* Takes the text before the first blank off `rest`. */
nf_cell nf_take_word(nf_cell *rest);

#define nf_fail_in_line(file, ...) nf_fail_at(file, (file)->line.begin, __VA_ARGS__)

/* Fails if an option for tables is set, and starts the collection. */
nf_status nf_start_tagged_series(nf_tagged_file *file, const char *what);

/* Adds one sample to the channel, or all of a list with commas. */
nf_status nf_add_sample(nf_tagged_file *file, nf_cell cell);
nf_status nf_add_samples(nf_tagged_file *file, const char *at, const char *end);
nf_status nf_end_channel(nf_tagged_file *file);

/* The series joins the collection, with its label if that has a `begin`; or it is dropped. */
nf_status nf_end_series(nf_tagged_file *file, nf_cell label, bool *kept);

nf_status nf_finish_tagged_series(nf_tagged_file *file);

/* ---- The syntax of Weka's ARFF: declarations, and rows that are dense or sparse ---- */

typedef enum nf_arff_type {
    NF_ARFF_NUMERIC,
    NF_ARFF_NOMINAL,
    NF_ARFF_STRING,
    NF_ARFF_DATE,
    NF_ARFF_RELATIONAL
} nf_arff_type;

typedef struct nf_arff_attribute {
    nf_cell name;
    nf_arff_type type;
    nf_cell choices; /* of a nominal one: what follows the opening brace */
} nf_arff_attribute;

/* The attributes of the file, or those within a relational one. A zeroed struct is empty. */
typedef struct nf_arff_relation {
    nf_bytes attributes;
    int64_t count;
    nf_cell *row;  /* the one last split; from nf_alloc */
    double weight; /* its own */
} nf_arff_relation;

static inline const nf_arff_attribute *nf_arff_attribute_at(const nf_arff_relation *relation,
                                                            int64_t place) {
    return (const nf_arff_attribute *)relation->attributes.data + place;
}

/* Reads the lines up to @data. Free both relations' `attributes` afterwards. */
nf_status nf_read_arff_header(nf_tagged_file *file, nf_arff_relation *outer,
                              nf_arff_relation *inner);

/* Sets relation->row to a cell for each attribute. Quoted ones still hold their escapes. */
nf_status nf_split_arff_row(const nf_tagged_file *file, nf_cell text, nf_arff_relation *relation);

/* Resolves a cell's escapes. It then lies in `scratch`, if it had any. */
nf_status nf_unescape_arff(nf_context *context, nf_bytes *scratch, nf_cell *cell);

#endif
