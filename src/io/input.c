#include "io/input.h"

#include <sys/stat.h>

enum { WORTH_MAPPING = 256 << 10, PIECE = 4 << 20 };

/* Takes in the content, or only looks at it if it is mapped. Only the start of a piece is touched,
 * as a rule. */
static nf_status read_pieces(nf_context *context, nf_file *file, bool limits_lines) {
    nf_bytes *bytes = &file->input.bytes;
    nf_progress_start(context, "bytes", nf_infile_expected_size(&file->source));
    /* Room that is taken at once gets huge pages. The size of gzip is only a guess. */
    const double expected = fmin(nf_infile_expected_size(&file->source), NF_FREE_UNPACKED);
    if (!bytes->mapped) NF_TRY(nf_bytes_reserve(context, bytes, 1.1 * expected + 2 * PIECE));
    bool ended = bytes->mapped && !limits_lines;
    for (int64_t at = 0, unbroken = 0; !ended; at += PIECE) {
        if (bytes->mapped)
            ended = at + PIECE >= (int64_t)bytes->size;
        else
            NF_TRY(nf_infile_append(context, &file->source, at, PIECE, bytes, &ended));
        const char *begin = bytes->data + at, *end = ended ? begin : begin + PIECE;
        unbroken = limits_lines && nf_line_end(begin, end) == end ? unbroken + (end - begin) : 0;
        if (unbroken > NF_LONGEST_LINE)
            return nf_fail(context, NF_ERROR_VALUE,
                           "%s has a line of over %s; save such long series as .npy",
                           file->source.name, nf_format_size(NF_LONGEST_LINE).text);
        nf_bytes_done_with(bytes, begin, end);
        NF_TRY(nf_progress_reach(context, bytes->mapped ? 0 : (double)bytes->size));
    }
    return NF_OK;
}

static nf_status hold_source(nf_context *context, const nf_load_options *options, nf_file *file) {
    nf_infile *source = &file->source;
    nf_input *input = &file->input;
    source->limits_unpacking = true;
    NF_TRY(nf_identify_source(context, source, options, false, &file->format));
    if (source->head_is_all) {
        nf_bytes_move(&input->bytes, &source->head);
        nf_bytes_shrink(&input->bytes, input->bytes.size); /* so that sanitizers see its end */
    } else {
        if (nf_infile_size(source) != NF_UNKNOWN && source->start == 0)
            file->guard = nf_map_guarded(source->file, (size_t)source->size, &input->bytes);
        NF_TRY(read_pieces(context, file,
                           file->format != NF_FORMAT_NPY && options->kind != NF_KIND_SHAPED));
    }
    input->name = source->name;
    input->begin = input->bytes.data;
    input->end = input->begin + input->bytes.size;
    if (file->format == NF_FORMAT_NPY) return NF_OK;
    NF_TRY(nf_identify_text(context, input, true, options, &file->format));
    if (file->format == NF_FORMAT_DELIMITED && options->content != NF_CONTENT_GRAPH) return NF_OK;
    return nf_check_text(context, input, input->begin, input->end);
}

nf_status nf_file_open(nf_context *context, const char *path, const nf_load_options *options,
                       nf_file *file) {
    *file = (nf_file){.guard = NULL};
    nf_progress_start(context, "bytes", 0);
    NF_TRY(nf_infile_open(context, path, WORTH_MAPPING, &file->source));
    return hold_source(context, options, file);
}

nf_status nf_file_unpack(nf_context *context, const nf_archive_member *member,
                         const nf_load_options *options, nf_file *file) {
    *file = (nf_file){.source = {member->name, .size = member->size, .head_is_all = true}};
    nf_bytes *all = &file->source.head;
    NF_TRY(nf_bytes_reserve(context, all, (double)member->size));
    all->size = (size_t)member->size;
    NF_TRY(member->unpack(member->user, all->data, member->size));
    return hold_source(context, options, file);
}

static bool has_changed(const nf_infile *source) {
    struct stat facts;
    return source->modified.tv_sec != 0 && fstat(source->file, &facts) == 0 &&
           (facts.st_size != source->start + source->size ||
            memcmp(&facts.st_mtim, &source->modified, sizeof source->modified) != 0);
}

nf_status nf_file_close(nf_context *context, nf_file *file, nf_status status) {
    const bool changed = file->guard && (nf_end_guard(file->guard) || has_changed(&file->source));
    nf_infile_close(&file->source);
    nf_bytes_free(&file->input.bytes);
    if (!changed || status == NF_CANCELLED) return status;
    context->failure = NF_OK; /* whatever else went wrong followed from this */
    return nf_fail(context, NF_ERROR_IO, "%s changed while it was being read", file->source.name);
}
