/* What a cell means: numbers as people write them, missing marks, labels and times. */
#ifndef NF_IO_VALUES_H
#define NF_IO_VALUES_H

#include "io/cells.h"

typedef struct nf_notation {
    char decimal;
    bool certain; /* only then may the other mark group thousands */
} nf_notation;

static const nf_notation NF_POINT_NOTATION = {'.', false};

typedef enum nf_cell_kind { NF_CELL_NUMBER, NF_CELL_MISSING, NF_CELL_WORD } nf_cell_kind;

/* Rounds once, to `dtype`. A missing cell gives NaN, and a number too large infinity. */
nf_cell_kind nf_read_cell(nf_cell cell, nf_notation notation, nf_dtype dtype, double *value);

/* Whether a word is a number in some dress, such as $5, 12% or (3.5). */
bool nf_resembles_number(nf_cell cell);

bool nf_resembles_time(nf_cell cell);

/* Reads a number, an ISO 8601 date and time, or a time of day. Times count seconds. */
typedef struct nf_instant {
    int64_t whole;
    double rest;
} nf_instant;
bool nf_read_instant(nf_cell cell, nf_notation notation, nf_instant *instant);

/* Reads a date such as 19580329. */
bool nf_read_compact_date(nf_cell cell, nf_instant *instant);

/* Adds a label. 1.0 and 1.0e+00 become 1, so that the labels of two files compare. */
nf_status nf_texts_add_label(nf_context *context, nf_texts *texts, nf_cell cell,
                             nf_notation notation);

#endif
