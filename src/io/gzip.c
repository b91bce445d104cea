/* gzip, through zlib where the build has it. */
#include "io/source.h"

#ifdef NF_HAVE_ZLIB

#define ZLIB_CONST
#include <stdlib.h>
#include <zlib.h>

#include "core/progress.h"

enum { PIECE = 256 << 10 };

typedef struct nf_inflater {
    z_stream stream;
    nf_bytes packed;
    bool between_members; /* files may be joined, as bgzip's are, and padded with zeros */
} nf_inflater;

static nf_status fail_for_memory(nf_context *context, const nf_source *source) {
    return nf_fail(context, NF_ERROR_MEMORY, "out of memory for unpacking %s", source->name);
}

nf_status nf_inflater_open(nf_context *context, nf_source *source, nf_bytes *packed) {
    enum { GZIP_WRAPPER = 16 };
    nf_inflater *inflater = source->inflater = calloc(1, sizeof *inflater);
    if (!inflater || inflateInit2(&inflater->stream, GZIP_WRAPPER + MAX_WBITS) != Z_OK)
        return fail_for_memory(context, source);
    nf_bytes_move(&inflater->packed, packed);
    inflater->stream.next_in = (const Bytef *)inflater->packed.data;
    inflater->stream.avail_in = (uInt)inflater->packed.size;
    return NF_OK;
}

static nf_status refill(nf_context *context, nf_source *source) {
    nf_inflater *inflater = source->inflater;
    int64_t got;
    inflater->packed.size = 0;
    NF_TRY(nf_bytes_reserve(context, &inflater->packed, PIECE));
    NF_TRY(nf_source_take(context, source, inflater->packed.data, PIECE, &got));
    inflater->stream.next_in = (const Bytef *)inflater->packed.data;
    inflater->stream.avail_in = (uInt)got;
    return NF_OK;
}

nf_status nf_inflate(nf_context *context, nf_source *source, char *to, int64_t size, int64_t *got) {
    nf_inflater *inflater = source->inflater;
    z_stream *stream = &inflater->stream;
    for (*got = 0; *got < size;) {
        if (stream->avail_in == 0) NF_TRY(refill(context, source));
        if (inflater->between_members && stream->avail_in == 0) break;
        if (inflater->between_members && *stream->next_in == 0) {
            stream->next_in++;
            stream->avail_in--;
            continue;
        }
        stream->next_out = (Bytef *)to + *got;
        stream->avail_out = (uInt)nf_min(size - *got, PIECE);
        const int outcome = inflate(stream, Z_NO_FLUSH);
        *got = (char *)stream->next_out - to;
        inflater->between_members = outcome == Z_STREAM_END;
        if (outcome == Z_MEM_ERROR) return fail_for_memory(context, source);
        if (outcome == Z_STREAM_END)
            (void)inflateReset(stream);
        else if (outcome != Z_OK)
            return nf_fail(context, NF_ERROR_VALUE, "%s is a damaged gzip file: %s", source->name,
                           stream->msg ? stream->msg : "it is cut off");
        NF_TRY(nf_progress_add(context, 0, 0));
    }
    return NF_OK;
}

int64_t nf_inflater_backlog(const nf_inflater *inflater) {
    return inflater->stream.avail_in;
}

void nf_inflater_close(nf_source *source) {
    if (!source->inflater) return;
    (void)inflateEnd(&source->inflater->stream);
    nf_bytes_free(&source->inflater->packed);
    free(source->inflater);
    source->inflater = NULL;
}

#else

nf_status nf_inflater_open(nf_context *context, nf_source *source, nf_bytes *packed) {
    (void)packed;
    return nf_fail(context, NF_ERROR_VALUE,
                   "%s is a gzip file, but nearfar was built without zlib; unpack it first",
                   source->name);
}

/* No source has an inflater, so the rest have nothing to do. */
nf_status nf_inflate(nf_context *context, nf_source *source, char *to, int64_t size, int64_t *got) {
    return nf_source_take(context, source, to, size, got);
}

int64_t nf_inflater_backlog(const struct nf_inflater *inflater) {
    (void)inflater;
    return 0;
}

void nf_inflater_close(nf_source *source) {
    (void)source;
}

#endif
