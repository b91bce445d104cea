/* Recordings that are held whole, and the length of their windows. */
#ifndef CLI_INPUT_WINDOWS_H
#define CLI_INPUT_WINDOWS_H

#include "input/recording.h"

/* Start it zeroed. The files stay open for their times. */
typedef struct windowed {
    recording files[MOST_INPUTS];
    buffer samples[MOST_INPUTS];
    nf_array series[MOST_INPUTS]; /* (samples, channels) */
    int64_t length;
} windowed;

/* Checks --length and the reading flags, before anything is read. */
void check_windows(const settings *given);

/* Also makes the recordings the session's inputs. */
void read_windowed(session *job, windowed *held);
void close_windowed(windowed *held);

#endif
