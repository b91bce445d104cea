/* Reading a data frame, or a member of an archive, by the rules of files. The Python package calls
 * this; it is no public API. */
#ifndef NF_IO_FRAME_H
#define NF_IO_FRAME_H

#include "nearfar/files.h"

/* A column's type, as a letter. */
enum { NF_DOUBLES = 'd', NF_SINGLES = 'f', NF_DATES = 'T', NF_WORDS = 's' };

/* Where some rows of a column lie. */
typedef struct nf_frame_cells {
    const char *data;
    int64_t stride;
} nf_frame_cells;

typedef struct nf_data_frame {
    const char *name; /* for messages */
    int64_t rows, count;
    int64_t index_count;  /* the first columns, which are never computed on, and have no numbers */
    const char *headings; /* end to end, each with its terminator; or NULL */
    const char *types;    /* a letter a column */
    const nf_array *head; /* float64 (first rows, count), contiguous: what the numbers are */
    /* Of a graph: CSV without the index, of the headings and more rows than a square could have. */
    const char *first_lines;

    /* What these give must last until the next request. Texts are laid out as the headings are.
     *   texts  a column's first `rows` cells, with ranks in place of dates
     *   spell  `rows` cells from `first` on, as a file would have them
     *   join   for each row, the cells of the columns `first` to `last`, with blanks between
     *   times  a number for each row, in seconds if they are dates; or NULL, to have them spelt
     *   keys   an int64 for each row, in the order of the cells, and with `exact` the cell itself;
     *          or NULL, to have their texts. These last until the call ends
     *   values `rows` numbers of type `dtype` from `first` on, for each of the int64 `columns` */
    nf_status (*texts)(void *user, int64_t column, int64_t rows, const char **texts);
    nf_status (*spell)(void *user, int64_t column, int64_t first, int64_t rows, const char **texts);
    nf_status (*join)(void *user, int64_t first, int64_t last, const char **texts);
    nf_status (*times)(void *user, int64_t column, const double **times);
    nf_status (*keys)(void *user, int64_t column, int exact, const int64_t **keys);
    nf_status (*values)(void *user, nf_array columns, int32_t dtype, int64_t first, int64_t rows,
                        nf_frame_cells *cells);
    void *user;
} nf_data_frame;

/* As nf_load, but the cells that go with the rows stay in the frame. In their place it gives, in
 * int64, the "carried_columns", and the "special_columns" of the names, labels and times,
 * or -1. A graph is as from nf_load, with the int64 "node_numbers" if its names are counts. */
NF_API nf_status nf_load_frame(nf_context *context, const nf_data_frame *frame,
                               const nf_load_options *options, nf_result **result);

/* A file within another, which its owner unpacks straight into the memory that will hold it. */
typedef struct nf_archive_member {
    const char *name; /* for messages */
    int64_t size;
    nf_status (*unpack)(void *user, char *to, int64_t size);
    void *user;
} nf_archive_member;

/* As nf_load. */
NF_API nf_status nf_load_member(nf_context *context, const nf_archive_member *member,
                                const nf_load_options *options, nf_result **result);

/* `count` spelt times end in the first of those that are appended to a series, at `position`. Fails
 * if that comes too early. If it breaks an even pace this warns. */
NF_API nf_status nf_check_junction(nf_context *context, const char *times, int64_t count,
                                   int64_t position);

/* The "holes" that `count` spelt times show, if any. */
NF_API nf_status nf_find_holes(nf_context *context, const char *times, int64_t count,
                               nf_result **result);

#endif
