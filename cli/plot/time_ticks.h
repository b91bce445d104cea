/* Ticks at round times, along an axis that counts a recording's samples. */
#ifndef CLI_PLOT_TIME_TICKS_H
#define CLI_PLOT_TIME_TICKS_H

#include "input/recording.h"
#include "plot/axes.h"

enum { TIME_ROOM = 130 }; /* for a label, in pixels */

/* Their values are positions. There are none unless the times rise, and are numbers, or dates or
 * clocks of one form. The recording must have been read, and be open to a second visit. */
ticks choose_time_ticks(recording *series, double pixels);

#endif
