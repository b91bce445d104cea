/* Files of names: one a line, or FASTA, where the names are the sequences. */
#include "io/formats/formats.h"

static nf_status read_lines(nf_context *context, const nf_input *input, nf_texts *names) {
    const char *gap = NULL;
    for (const char *at = input->begin; at < input->end; at = nf_next_line(at, input->end)) {
        const nf_cell name = nf_trimmed(at, nf_line_end(at, input->end));
        if (name.begin == name.end) {
            if (!gap && names->count > 0) gap = at;
            continue;
        }
        if (gap)
            return nf_fail(context, NF_ERROR_VALUE, "%s, line %" PRId64 ": the name is missing",
                           input->name, nf_line_number(input, gap));
        NF_TRY(nf_texts_add_cell(context, names, name));
        NF_TRY(nf_poll(context, names->count));
    }
    return NF_OK;
}

static nf_status read_fasta(nf_context *context, const nf_input *input, const char *record,
                            nf_texts *names) {
    while (record < input->end) {
        const int64_t before = names->count;
        const char *at = nf_next_line(record, input->end);
        for (; at < input->end && *at != '>'; at = nf_next_line(at, input->end)) {
            const nf_cell piece = nf_trimmed(at, nf_line_end(at, input->end));
            if (piece.begin == piece.end || *at == ';') continue;
            /* A further line of the sequence goes over the terminator. */
            if (names->count > before) names->chars.size--;
            NF_TRY(nf_texts_add_cell(context, names, piece));
            names->count = before + 1;
        }
        if (names->count == before)
            return nf_fail(context, NF_ERROR_VALUE,
                           "%s, line %" PRId64 ": the record has no sequence", input->name,
                           nf_line_number(input, record));
        record = at;
        NF_TRY(nf_poll(context, names->count));
    }
    return NF_OK;
}

nf_status nf_read_names(nf_context *context, const char *path, const char *encoding,
                        nf_texts *names) {
    /* With a separator given, no format of text is refused by its start. */
    const nf_load_options options = {.encoding = encoding, .separator = "blanks"};
    nf_file file;
    const nf_input *input = &file.input;
    nf_status status = nf_file_open(context, path, &options, &file);
    if (status == NF_OK) status = nf_check_text(context, input, input->begin, input->end);
    const char *first = input->begin;
    while (first < input->end && (nf_is_line_end(*first) || nf_is_blank(*first))) first++;
    if (status == NF_OK)
        status = first < input->end && *first == '>' ? read_fasta(context, input, first, names)
                                                     : read_lines(context, input, names);
    return nf_file_close(context, &file, status);
}
