/* gzip, through zlib where the build has it. */
#include "io/input.h"

#ifdef NF_HAVE_ZLIB

#define ZLIB_CONST
#include <zlib.h>

#include "core/progress.h"

static bool only_padding(const char *from, const char *to) {
    while (from < to && *from == 0) from++;
    return from == to;
}

static nf_status inflate_members(nf_context *context, const nf_input *input, z_stream *stream,
                                 nf_bytes *to) {
    enum { PIECE = 256 << 10 };
    nf_progress_start(context, "bytes", (double)(input->end - input->begin));
    for (const char *next = input->begin;;) {
        NF_TRY(nf_bytes_reserve(context, to, PIECE));
        stream->next_in = (const Bytef *)next;
        stream->avail_in = (uInt)nf_min(input->end - next, PIECE);
        stream->next_out = (Bytef *)to->data + to->size;
        stream->avail_out = PIECE;
        const int outcome = inflate(stream, Z_NO_FLUSH);
        next = (const char *)stream->next_in;
        to->size += PIECE - stream->avail_out;
        if (outcome == Z_STREAM_END) {
            if (only_padding(next, input->end)) return NF_OK;
            (void)inflateReset(stream); /* files may be joined, as bgzip's are */
        } else if (outcome == Z_MEM_ERROR) {
            return nf_fail(context, NF_ERROR_MEMORY, "out of memory for unpacking %s", input->name);
        } else if (outcome != Z_OK) {
            return nf_fail(context, NF_ERROR_VALUE, "%s is a damaged gzip file: %s", input->name,
                           stream->msg ? stream->msg : "it is cut off");
        }
        NF_TRY(nf_progress_reach(context, (double)(next - input->begin)));
    }
}

nf_status nf_gunzip(nf_context *context, const nf_input *input, nf_bytes *to) {
    enum { GZIP_WRAPPER = 16 };
    z_stream stream = {0};
    if (inflateInit2(&stream, GZIP_WRAPPER + MAX_WBITS) != Z_OK)
        return nf_fail(context, NF_ERROR_MEMORY, "out of memory for unpacking %s", input->name);
    const nf_status status = inflate_members(context, input, &stream, to);
    (void)inflateEnd(&stream);
    return status;
}

#else

nf_status nf_gunzip(nf_context *context, const nf_input *input, nf_bytes *to) {
    (void)to;
    return nf_fail(context, NF_ERROR_VALUE,
                   "%s is a gzip file, but nearfar was built without zlib; unpack it first",
                   input->name);
}

#endif
