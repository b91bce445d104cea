/* Kits of barcodes: FASTA, a sequence a line, or a table, also in JSON. */
#include <stdio.h>

#include "core/result.h"
#include "io/dictionary.h"
#include "io/formats/kit_sheet.h"
#include "io/text/json.h"
#include "nearfar/barcodes.h"

typedef struct kit_reader {
    nf_context *context;
    const nf_input *input;
    nf_texts sequences;
    nf_dictionary words, titles; /* of the records' first lines: the first word, and all of it */
    int64_t count;
    const char *record; /* the line that starts the latest, until that ends */
    size_t record_start;
    nf_cell flanks; /* empty unless a record states them */
    bool is_sheet;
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
                              "'%s' is not made of A, C, G and T; a kit is FASTA, a sequence a "
                              "line, or a table of names and barcodes",
                              nf_excerpt_of_cell(line).text);
        NF_TRY(nf_bytes_append(reader->context, &reader->sequences.chars, &base, 1));
    }
    return NF_OK;
}

static nf_status start_unnamed(kit_reader *reader, const char *line) {
    char name[32];
    (void)snprintf(name, sizeof name, "BC%02" PRId64, reader->count + 1);
    return start_record(reader, line, nf_cell_of(name));
}

static nf_status note_flanks(kit_reader *reader, nf_cell flanks) {
    if (nf_cell_is_empty(flanks)) return NF_OK;
    if (nf_cell_is_empty(reader->flanks)) reader->flanks = flanks;
    if (nf_cells_match(flanks, reader->flanks)) return NF_OK;
    return nf_fail_at(reader, flanks.begin,
                      "these flanks differ from those above, but a kit has one kind");
}

/* Its last word may be flanks=VALUE. */
static nf_status read_title(kit_reader *reader, nf_cell line) {
    static const char key[] = " flanks=";
    const char *note = memmem(line.begin, (size_t)(line.end - line.begin), key, strlen(key));
    if (note) NF_TRY(note_flanks(reader, nf_trimmed(note + strlen(key), line.end)));
    return start_record(reader, line.begin, nf_trimmed(line.begin + 1, note ? note : line.end));
}

static nf_status read_sheet(kit_reader *reader, nf_kit_sheet sheet) {
    for (int64_t turn = 0; nf_next_row(&sheet.rows); turn++) {
        const char *row = sheet.rows.at;
        nf_cell bases = {.begin = row, row}, name = bases;
        NF_TRY(nf_poll(reader->context, turn));
        for (int64_t column = 0; sheet.rows.in_row; column++) {
            const nf_cell cell = nf_next_cell(&sheet.rows);
            if (cell.unclosed) return nf_fail_at(reader, row, "a quote is never closed");
            if (column == sheet.barcodes) bases = cell;
            if (column == sheet.names) name = cell;
            if (column == sheet.flanks) NF_TRY(note_flanks(reader, cell));
        }
        NF_TRY(sheet.names < 0 ? start_unnamed(reader, row) : start_record(reader, row, name));
        NF_TRY(add_bases(reader, bases));
    }
    return end_record(reader);
}

/* The place in the input of a string in its copy, without the quotes. */
static nf_cell string_in_input(const kit_reader *reader, const char *copy, const char *string) {
    const char *begin = reader->input->begin + (string + 1 - copy);
    return nf_trimmed(begin, begin + strcspn(string + 1, "\""));
}

static bool lists_strings(const char *list, int64_t count) {
    for (const char *item = nf_json_first(list); item; item = nf_json_next(item))
        if (*item != '"') return false;
    return nf_json_count(list) == count;
}

static const char *find_names(const char *object) {
    static const char *const keys[] = {"name", "names", "Name", "Names"};
    const char *found = NULL;
    for (size_t at = 0; !found && at < NF_COUNT_OF(keys); at++)
        found = nf_json_member(object, keys[at]);
    return found;
}

/* As the command writes a table: an object with a list for each column. */
static nf_status read_json(kit_reader *reader) {
    const int64_t size = reader->input->end - reader->input->begin;
    char *copy; /* which ends in a zero; and after it, room for a name */
    NF_TRY(nf_alloc_zeros(reader->context, 2 * (size + 1), 1, "the kit", &copy));
    memcpy(copy, reader->input->begin, (size_t)size);
    const char *object = nf_json_skip_space(copy);
    if (nf_json_end(object) != copy + size)
        return nf_refuse(reader, "is cut off, or is not valid JSON");
    const char *bases = nf_json_member(object, "barcode"), *name = find_names(object),
               *flanks = nf_json_member(object, "flanks");
    const int64_t count = nf_json_count(bases);
    if (count < 1 || !lists_strings(bases, count) || (name && !lists_strings(name, count)) ||
        (flanks && !lists_strings(flanks, count)))
        return nf_refuse(reader,
                         "is JSON, but no kit: that needs \"barcode\", and may have \"name\" and "
                         "\"flanks\", as lists of texts of one length");
    reader->is_sheet = true;
    name = nf_json_first(name);
    flanks = nf_json_first(flanks);
    for (bases = nf_json_first(bases); bases; bases = nf_json_next(bases)) {
        const nf_cell cell = string_in_input(reader, copy, bases);
        char *text = copy + size + 1;
        NF_TRY(nf_poll(reader->context, reader->count));
        if (name) (void)nf_json_copy_text(name, text);
        NF_TRY(
            name ? start_record(reader, string_in_input(reader, copy, name).begin, nf_cell_of(text))
                 : start_unnamed(reader, cell.begin));
        NF_TRY(add_bases(reader, cell));
        if (flanks) NF_TRY(note_flanks(reader, string_in_input(reader, copy, flanks)));
        name = nf_json_next(name);
        flanks = nf_json_next(flanks);
    }
    return end_record(reader);
}

static bool is_json(const nf_input *input) {
    const char *at = input->begin;
    while (at < input->end && (nf_is_blank(*at) || nf_is_line_end(*at))) at++;
    return at < input->end &&
           (*at == '{' || (*at == '[' && memchr(at, '"', (size_t)(input->end - at))));
}

static nf_status read_records(kit_reader *reader) {
    if (is_json(reader->input)) return read_json(reader);
    nf_kit_sheet sheet;
    NF_TRY(nf_find_kit_sheet(reader->context, reader->input, &sheet));
    reader->is_sheet = sheet.barcodes >= 0;
    if (reader->is_sheet) return read_sheet(reader, sheet);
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
            NF_TRY(read_title(reader, line));
            continue;
        }
        if (!is_fasta) NF_TRY(start_unnamed(reader, at));
        NF_TRY(add_bases(reader, line));
    }
    if (reader->count == 0) return nf_refuse(reader, "holds no barcode");
    return end_record(reader);
}

/* A FASTA record's name is its first word, unless those do not tell the records apart. */
static nf_status hand_over(kit_reader *reader, nf_result *result) {
    char flanks[256]; /* longer ones are refused when they are used */
    (void)snprintf(flanks, sizeof flanks, "%.*s",
                   (int)nf_min(reader->flanks.end - reader->flanks.begin, sizeof flanks),
                   reader->flanks.begin);
    if (*flanks)
        NF_TRY(
            nf_result_copy_texts(reader->context, result, "flanks", (const char *[]){flanks}, 1));
    nf_texts *names = !reader->is_sheet && reader->words.names.count == reader->count
                          ? &reader->words.names
                          : &reader->titles.names;
    NF_TRY(nf_result_adopt_texts(reader->context, result, "names", &names->chars.data,
                                 names->chars.size, names->count));
    return nf_result_adopt_texts(reader->context, result, "sequences",
                                 &reader->sequences.chars.data, reader->sequences.chars.size,
                                 reader->sequences.count);
}

static nf_status load(nf_context *context, const char *path, const char *encoding,
                      nf_result *result) {
    if (!path) return nf_fail(context, NF_ERROR_VALUE, "path is NULL");
    /* With a separator given, no format of text is refused by its start. */
    const nf_load_options options = {.encoding = encoding, .separator = "blanks"};
    nf_file file;
    kit_reader reader = {.context = context, &file.input, .flanks = nf_cell_of("")};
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
