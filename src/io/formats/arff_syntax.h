/* The syntax of Weka's ARFF: declarations, and rows that are dense or sparse. */
#ifndef NF_IO_FORMATS_ARFF_SYNTAX_H
#define NF_IO_FORMATS_ARFF_SYNTAX_H

#include "io/formats/tagged.h"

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
