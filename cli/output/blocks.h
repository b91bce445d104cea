/* Turning many cells into text on several threads. */
#ifndef CLI_OUTPUT_BLOCKS_H
#define CLI_OUTPUT_BLOCKS_H

#include "output/sink.h"

/* Writes the cells from `first` up to `end`. Any thread may call it, with a sink of its own. */
typedef void cell_writer(sink *out, const void *what, int64_t first, int64_t end);

/* Writes all cells in order, and stops once that has failed. */
void write_cells(sink *out, cell_writer *put, const void *what, int64_t count, bool shows_progress);

#endif
