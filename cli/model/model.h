/* Files of centres and components: the rows, and then the notes that new rows need, as one JSON
 * object. docs/command.md defines both versions. */
#ifndef CLI_MODEL_MODEL_H
#define CLI_MODEL_MODEL_H

#include "session.h"

enum { MODEL_VERSION = 2 };

/* Its rows are the session's second input. */
typedef struct model {
    const char *kind;  /* "centers" or "components", as the flag and in JSON */
    const char *notes; /* a JSON object; NULL in version 1, and where the rows say it all */
    char *bytes;       /* the file without a line of notes; NULL for a folder */
    size_t size;
    bool is_json;
    bool is_decimal;        /* the rows are contiguous, and were read from decimal digits */
    heading_list first_row; /* numbers that were read as a row, but may be headings */
    nf_array mean, scale;   /* float64, one for each column; without data if there are none */
} model;

/* ---- model_write.c ---- */

enum { MOST_KEYS = 11 };

typedef struct note_list {
    note items[MOST_KEYS];
    int count;
} note_list;

/* The kind and the version. `kind` points at a text that outlives the list. */
note_list start_notes(const char *const *kind);
void append_note(note_list *notes, const char *key, int32_t dtype, const void *items,
                 int64_t count);

/* Writes the matrix under the first input's headings. The notes are left out if they only have
 * their start, and the rows say it all. */
void write_model(session *job, const char *kind, const nf_array *rows, note_list notes);

/* Whether a column so headed would be taken to name the rows, in a file without notes. */
bool names_rows(const char *heading);

/* ---- model_read.c ---- */

/* Reads the file and its notes. */
void open_model(session *job, const char *path, const char *kind, model *opened);

/* Reads its rows, as a table or as a collection. */
void read_model_rows(session *job, model *opened, nf_content content);

/* The list of `count` finite numbers in a JSON object; without data if the key is absent. */
nf_array read_numbers(session *job, const char *object, const char *key, int64_t count);

/* Gives the means and scales, if there are any, the order of columns that came from `places`. */
void move_scales(session *job, model *opened, const int64_t *places, int64_t count);

_Noreturn void fail_on_note(const session *job, const char *key);
_Noreturn void fail_on_series(const session *job); /* where a table is needed */

/* ---- model_text.c ---- */

/* Sets the options that leave nothing to guess, if the text has the form that nearfar writes. */
void recognize_text(session *job, model *opened, nf_load_options *options);

/* ---- model_columns.c ---- */

/* Reads the first input, and gives it and the model the same columns in the same order. */
void read_new_rows(session *job, model *opened, nf_content content);

#endif
