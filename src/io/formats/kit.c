/* Kits of barcodes: FASTA, or a sequence a line. */
#include <stdio.h>

#include "core/result.h"
#include "io/dictionary.h"
#include "io/input.h"
#include "nearfar/barcodes.h"

typedef struct kit_reader {
    nf_context *context;
    const nf_input *input;
    nf_texts sequences;
    nf_dictionary words, titles; /* of the records' first lines: the first word, and all of it */
    int64_t count;
    const char *record; /* the line that starts the latest, until that ends */
    size_t record_start;
} kit_reader;

static nf_status end_record(kit_reader *reader) {
    if (!reader->record) return NF_OK;
    if (reader->sequences.chars.size == reader->record_start)
        return nf_fail_at(reader, reader->record, "the record has no sequence");
    reader->record = NULL;
    return nf_texts_add_string(reader->context, &reader->sequences, "");
}

static nf_status start_record(kit_reader *reader, const char *line, nf_cell title) {
    NF_TRY(end_record(reader));
    reader->record = line;
    reader->record_start = reader->sequences.chars.size;
    nf_cell word = {.begin = title.begin, title.begin};
    while (word.end < title.end && !nf_is_blank(*word.end)) word.end++;
    if (nf_cell_is_empty(title)) return nf_fail_at(reader, line, "the record has no name");
    if (nf_cell_is(word, "unclassified"))
        return nf_fail_at(reader, line, "that name is kept for reads without a barcode");
    int64_t number;
    NF_TRY(nf_intern(reader->context, &reader->words, word, &number));
    NF_TRY(nf_intern(reader->context, &reader->titles, title, &number));
    if (number == reader->count++) return NF_OK;
    return nf_fail_at(reader, line, "an earlier record is also named '%s'",
                      nf_excerpt_of_cell(title).text);
}

static nf_status add_bases(kit_reader *reader, nf_cell line) {
    for (const char *at = line.begin; at < line.end; at++) {
        const char base = (char)((unsigned char)*at & 0xDF);
        if (nf_is_blank(*at)) continue;
        if (!base || !strchr("ACGT", base))
            return nf_fail_at(reader, at,
                              "'%s' is not made of A, C, G and T; a kit is FASTA, or a sequence a "
                              "line",
                              nf_excerpt_of_cell(line).text);
        NF_TRY(nf_bytes_append(reader->context, &reader->sequences.chars, &base, 1));
    }
    return NF_OK;
}

static nf_status read_records(kit_reader *reader) {
    const nf_input *input = reader->input;
    bool is_fasta = false;
    int64_t turn = 0;
    for (const char *at = input->begin; at < input->end; at = nf_next_line(at, input->end)) {
        const nf_cell line = nf_trimmed(at, nf_line_end(at, input->end));
        NF_TRY(nf_poll(reader->context, turn++));
        if (nf_cell_is_empty(line) || *line.begin == ';' || *line.begin == '#') continue;
        if (*line.begin == '>') {
            if (reader->count > 0 && !is_fasta)
                return nf_fail_at(reader, at, "the sequences above this record have no name");
            is_fasta = true;
            NF_TRY(start_record(reader, at, nf_trimmed(line.begin + 1, line.end)));
            continue;
        }
        char name[32];
        (void)snprintf(name, sizeof name, "BC%02" PRId64, reader->count + 1);
        if (!is_fasta) NF_TRY(start_record(reader, at, nf_cell_of(name)));
        NF_TRY(add_bases(reader, line));
    }
    if (reader->count == 0) return nf_refuse(reader, "holds no barcode");
    return end_record(reader);
}

/* A record's name is its first word, unless those do not tell the records apart. */
static nf_status hand_over(kit_reader *reader, nf_result *result) {
    nf_texts *names =
        reader->words.names.count == reader->count ? &reader->words.names : &reader->titles.names;
    NF_TRY(
        nf_result_adopt_texts(reader->context, result, "names", &names->chars.data, reader->count));
    return nf_result_adopt_texts(reader->context, result, "sequences",
                                 &reader->sequences.chars.data, reader->count);
}

static nf_status load(nf_context *context, const char *path, const char *encoding,
                      nf_result *result) {
    if (!path) return nf_fail(context, NF_ERROR_VALUE, "path is NULL");
    /* With a separator given, no format of text is refused by its start. */
    const nf_load_options options = {.encoding = encoding, .separator = "blanks"};
    nf_file file;
    kit_reader reader = {.context = context, &file.input};
    nf_status status = nf_file_open(context, path, &options, &file);
    if (status == NF_OK)
        status = nf_check_text(context, reader.input, reader.input->begin, reader.input->end);
    if (status == NF_OK) status = read_records(&reader);
    if (status == NF_OK) status = hand_over(&reader, result);
    nf_texts_free(&reader.sequences);
    nf_dictionary_free(&reader.words);
    nf_dictionary_free(&reader.titles);
    return nf_file_close(context, &file, status);
}

nf_status nf_load_kit(nf_context *context, const char *path, const char *encoding,
                      nf_result **result) {
    NF_TRY(nf_result_call_begin(context, result));
    return nf_result_call_end(context, result, load(context, path, encoding, *result));
}
