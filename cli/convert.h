/* Parquet, Feather, Excel and .npz, which the Python package converts (python/nearfar/_convert.py).
 * The pip-installed command finds its Python in NEARFAR_INTERPRETER. */
#ifndef CLI_CONVERT_H
#define CLI_CONVERT_H

#include <stdio.h>

#include "base.h"

bool can_convert(void);

/* The path to read: that of a copy as CSV or .npy, or else `path` itself, which the library then
 * reads or refuses. `part` names a sheet or an array, or is NULL. */
const char *converted_input(const char *path, const char *part);

/* A file without a name, in TMPDIR. */
FILE *temporary_file(void);

/* Turns the columns in one such file into Parquet in another, which it returns at its start. */
FILE *converted_to_parquet(FILE *columns);

#endif
