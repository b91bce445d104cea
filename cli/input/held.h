/* Copies in memory, which can be read more than once, as a pipe cannot. They last as long as the
 * process. */
#ifndef CLI_INPUT_HELD_H
#define CLI_INPUT_HELD_H

#include "session.h"

/* Copies all that `from` gives to a new descriptor. */
int hold_stream(const session *job, int from, const char *name);

/* Each makes `source->path` that of a file in memory. The first leaves all but a pipe alone. */
void hold_pipe(session *job, input *source);
void hold_bytes(session *job, input *source, const char *bytes, size_t size);

/* All of a file or pipe, unpacked if it is gzipped, and a zero byte after it. */
void read_bytes(session *job, const input *source, char **bytes, size_t *size);

#endif
