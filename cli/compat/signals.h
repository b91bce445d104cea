/* The folders of signals that the barcode programs read, and the numbers that they write. */
#ifndef CLI_COMPAT_SIGNALS_H
#define CLI_COMPAT_SIGNALS_H

#include "session.h"

#define SIGNAL_ROOT "timeSeries"

/* About how many pairs a job compares, given how many series each input has. */
typedef double (*pair_estimate)(const double *counts);

/* Reads each input's ROOT_0.txt, ROOT_1.txt, ... as float32, and normalises them. For a large job
 * the GPU starts meanwhile. */
void read_signals(session *job, const char *root, pair_estimate pairs);

/* A line of values, each as %f and a blank. */
void write_values(sink *out, const float *values, int64_t count);

#endif
