/* Parquet, Feather, Excel, .npz and raw reads, which the Python package converts
 * (python/nearfar/_convert.py). The pip-installed command finds its Python in NEARFAR_INTERPRETER.
 */
#ifndef CLI_CONVERT_H
#define CLI_CONVERT_H

#include <stdio.h>
#include <sys/types.h>

#include "output/sink.h"

bool can_convert(void);

typedef struct converter {
    pid_t process;
    FILE *errors;
} converter;

/* `input` may be NULL, and so may the arguments after `action`. */
converter start_converter(FILE *input, FILE *output, const char *action, const char *path,
                          const char *part);

/* Waits for it, and fails with its reason if it did. */
void finish_converter(const converter *child);

/* The path to read: that of a copy as CSV or .npy, or else `path` itself, which the library then
 * reads or refuses. `part` names a sheet or an array, or is NULL. */
const char *converted_input(const char *path, const char *part);

/* Whether that path is a copy, in whose original the column has the type of text. */
bool is_text_column(const char *copy, const char *heading);

/* A file without a name, in TMPDIR. */
FILE *temporary_file(void);

/* Makes one ready to be read, and fails if a write to it did. */
void rewind_written(FILE *file);

/* Writes out the rest of one, and closes it. */
void copy_temporary_file(FILE *file, sink *out);

/* Turns the columns in one such file into Parquet in another, which it returns at its start. */
FILE *converted_to_parquet(FILE *columns);

#endif
