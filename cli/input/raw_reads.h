/* POD5, BLOW5 and SLOW5, which the converter reads and writes. Reads cross its pipe as frames, and
 * python/nearfar/_reads.py is the other side. */
#ifndef CLI_INPUT_RAW_READS_H
#define CLI_INPUT_RAW_READS_H

#include "convert.h"

typedef enum frame_kind { FRAME_READ, FRAME_FILE_DONE, FRAME_DAMAGE } frame_kind;

/* A text follows, which is a read's id or a warning, and then `count` float32 samples. */
typedef struct frame_header {
    int32_t kind, text_size;
    int64_t length; /* of the read, whose middle may be cut out; or the number of files */
    int64_t count;
} frame_header;

enum { LONGEST_FRAME_TEXT = 1 << 16 };

/* Such as "POD5", by the extension; or NULL. */
const char *raw_format_of(const char *path);

typedef struct read_pipe {
    converter child;
    FILE *frames;
    FILE *file; /* that the converter writes, or NULL */
} read_pipe;

/* The stand-alone command fails in both, and names the format and the remedy. */
read_pipe start_reading_raw(const char *const *paths, int count);
read_pipe start_writing_raw(const char *path);

/* False at the end. `text` has room for the longest. */
bool receive_frame(read_pipe *reads, frame_header *header, char *text);
void receive_samples(read_pipe *reads, float *samples, int64_t count);

/* False once the converter has failed; finish_raw then says why. */
bool send_read(read_pipe *reads, const char *id, const float *samples, int64_t count);

/* Leaves `file` at its start. */
void finish_raw(read_pipe *reads);

#endif
