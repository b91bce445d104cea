#include "io/formats/tagged.h"

static bool is_gap(char character) {
    return character == ',' || nf_is_blank(character);
}

static bool is_brace(char character) {
    return character == '{' || character == '}';
}

/* The next word, quoted text or brace. False at the end, at a comment, and at an open quote. */
static bool take_token(nf_cell *rest, nf_cell *token) {
    const char *at = rest->begin, *end = rest->end;
    while (at < end && is_gap(*at)) at++;
    *token = (nf_cell){.begin = at, .end = at};
    if (at == end || *at == '%') return false;
    const char first = *at++;
    if (first != '\'' && first != '"') {
        while (!is_brace(first) && at < end && !is_gap(*at) && !is_brace(*at) && *at != '%') at++;
        rest->begin = token->end = at;
        return true;
    }
    while (at < end && *at != first) at += *at == '\\' && at + 1 < end ? 2 : 1;
    *token = (nf_cell){token->begin + 1, at, true, at == end};
    if (at < end) rest->begin = at + 1;
    return at < end;
}

static bool is_mark(nf_cell token, char mark) {
    return !token.quoted && !nf_cell_is_empty(token) && *token.begin == mark;
}

static bool take_mark(nf_cell *rest, char mark) {
    nf_cell after = *rest, token;
    if (!take_token(&after, &token) || !is_mark(token, mark)) return false;
    *rest = after;
    return true;
}

static bool take_value(nf_cell *rest, nf_cell *value) {
    nf_cell after = *rest;
    if (!take_token(&after, value) || is_mark(*value, '{') || is_mark(*value, '}')) return false;
    *rest = after;
    return true;
}

nf_status nf_unescape_arff(nf_context *context, nf_bytes *scratch, nf_cell *cell) {
    const size_t length = (size_t)(cell->end - cell->begin);
    const bool escaped = cell->quoted && memchr(cell->begin, '\\', length);
    cell->quoted = false;
    if (!escaped) return NF_OK;
    NF_TRY(nf_bytes_reserve(context, scratch, (double)length));
    char *to = scratch->data;
    for (const char *at = cell->begin; at < cell->end; at++, to++) {
        *to = *at;
        if (*at != '\\') continue;
        *to = *++at;
        if (*at == 'n') *to = '\n';
        if (*at == 'r') *to = '\r';
        if (*at == 't') *to = '\t';
    }
    *cell = (nf_cell){.begin = scratch->data, .end = to};
    return NF_OK;
}

static bool read_type(nf_cell rest, nf_arff_attribute *attribute) {
    nf_cell word;
    if (!take_token(&rest, &word)) return false;
    attribute->choices = rest;
    attribute->type = is_mark(word, '{')               ? NF_ARFF_NOMINAL
                      : nf_cell_is(word, "string")     ? NF_ARFF_STRING
                      : nf_cell_is(word, "date")       ? NF_ARFF_DATE
                      : nf_cell_is(word, "relational") ? NF_ARFF_RELATIONAL
                                                       : NF_ARFF_NUMERIC;
    return attribute->type != NF_ARFF_NUMERIC || nf_cell_is(word, "numeric|real|integer");
}

/* `*open` is the relation that the attribute belongs to. */
static nf_status declare(const nf_tagged_file *file, nf_cell rest, nf_arff_relation *inner,
                         nf_arff_relation **open) {
    nf_arff_attribute added;
    if (!take_value(&rest, &added.name) || !read_type(rest, &added))
        return nf_fail_in_line(file,
                               "'%s' should be @attribute, a name, and numeric, string, date, "
                               "relational or a list in braces",
                               nf_excerpt_of_cell(file->line).text);
    if (*open == inner && added.type != NF_ARFF_NUMERIC)
        return nf_fail_in_line(file, "a relational attribute must hold numbers alone");
    if (added.type == NF_ARFF_RELATIONAL && inner->count > 0)
        return nf_fail_in_line(file, "only one attribute may be relational");
    if ((*open)->count++ == NF_MOST_COLUMNS)
        return nf_fail_in_line(file, "at most %d attributes are read", NF_MOST_COLUMNS);
    NF_TRY(nf_bytes_append(file->context, &(*open)->attributes, &added, sizeof added));
    if (added.type == NF_ARFF_RELATIONAL) *open = inner;
    return NF_OK;
}

static nf_status make_row(nf_context *context, nf_arff_relation *relation) {
    return nf_alloc(context, NF_CPU, relation->count, sizeof(nf_cell), "a row", &relation->row);
}

nf_status nf_read_arff_header(nf_tagged_file *file, nf_arff_relation *outer,
                              nf_arff_relation *inner) {
    for (nf_arff_relation *open = outer; nf_next_tagged_line(file);) {
        nf_cell rest = file->line, tag;
        if (!take_token(&rest, &tag) && !tag.unclosed) continue;
        if (nf_cell_is(tag, "@attribute")) {
            NF_TRY(declare(file, rest, inner, &open));
        } else if (open->count > 0 && nf_cell_is(tag, open == inner ? "@end" : "@data")) {
            NF_TRY(make_row(file->context, open));
            if (open == outer) return NF_OK;
            open = outer;
        } else if (!nf_cell_is(tag, "@relation")) {
            return nf_fail_in_line(file, "'%s' should be @attribute%s",
                                   nf_excerpt_of_cell(tag).text,
                                   open->count == 0 ? ""
                                   : open == inner  ? " or @end"
                                                    : " or @data");
        }
        NF_TRY(nf_report_tagged_progress(file));
    }
    return nf_refuse(file, "has no @data line");
}

/* What a sparse row leaves out is 0, which of a nominal attribute means its first choice. */
static nf_cell default_of(const nf_arff_attribute *attribute) {
    nf_cell choices = attribute->choices, first;
    if (attribute->type == NF_ARFF_NOMINAL && take_value(&choices, &first)) return first;
    return nf_cell_of(attribute->type == NF_ARFF_NUMERIC ? "0" : "");
}

static nf_status fail_row(const nf_tagged_file *file, nf_cell rest, const char *fault) {
    nf_cell token;
    while (take_token(&rest, &token)) continue;
    return nf_fail_in_line(file, "%s%s", token.unclosed ? "a quote never closes" : fault,
                           nf_line_end(file->line.end, file->input->end) == file->input->end
                               ? "; the file may be cut off"
                               : "");
}

static nf_status split_sparse(const nf_tagged_file *file, nf_cell *rest,
                              const nf_arff_relation *relation) {
    for (int64_t next = 0;; next++) {
        const bool closed = take_mark(rest, '}');
        int64_t place = relation->count;
        nf_cell index, value;
        if (!closed &&
            !(take_value(rest, &index) && take_value(rest, &value) && nf_read_count(index, &place)))
            return fail_row(file, *rest, "a sparse row should be {INDEX VALUE, ...}");
        if (!closed && (place < next || place >= relation->count))
            return nf_fail_in_line(
                file, "the indices must rise, from 0 to %" PRId64 ", but one is %" PRId64,
                relation->count - 1, place);
        for (; next < place; next++)
            relation->row[next] = default_of(nf_arff_attribute_at(relation, next));
        if (closed) return NF_OK;
        relation->row[place] = value;
    }
}

static nf_status split_dense(const nf_tagged_file *file, nf_cell *rest,
                             const nf_arff_relation *relation) {
    for (int64_t at = 0; at < relation->count; at++)
        if (!take_value(rest, &relation->row[at]))
            return fail_row(file, *rest, "the row has fewer values than there are attributes");
    return NF_OK;
}

/* A long list, such as of ids, would take too long to go through for each row. */
static bool may_be_chosen(const nf_arff_attribute *attribute, nf_cell value) {
    enum { LONGEST_CHECKED = 2000 };
    nf_cell choices = attribute->choices;
    if (choices.end - choices.begin > LONGEST_CHECKED || nf_cell_is(value, "?")) return true;
    for (nf_cell choice; take_value(&choices, &choice);)
        if (nf_cells_match(choice, value)) return true;
    /* One text has several spellings, once it holds a quote. */
    return memchr(attribute->choices.begin, '\\', (size_t)(choices.end - attribute->choices.begin));
}

nf_status nf_split_arff_row(const nf_tagged_file *file, nf_cell text, nf_arff_relation *relation) {
    NF_TRY((take_mark(&text, '{') ? split_sparse : split_dense)(file, &text, relation));
    nf_cell token;
    relation->weight = 1;
    if (take_mark(&text, '{') &&
        (!take_value(&text, &token) || !take_mark(&text, '}') ||
         nf_read_cell(token, NF_POINT_NOTATION, NF_FLOAT64, &relation->weight) != NF_CELL_NUMBER ||
         relation->weight < 0 || isinf(relation->weight)))
        return fail_row(file, text, "a weight should be {NUMBER}");
    if (take_token(&text, &token) || token.unclosed)
        return nf_fail_in_line(file, "the row has more values than the %" PRId64 " attributes",
                               relation->count);
    for (int64_t at = 0; at < relation->count; at++) {
        const nf_arff_attribute *attribute = nf_arff_attribute_at(relation, at);
        const nf_cell value = relation->row[at];
        if (attribute->type == NF_ARFF_NOMINAL && !may_be_chosen(attribute, value))
            return nf_fail_in_line(file, ", column %" PRId64 ": '%s' is not among the values of %s",
                                   at, nf_excerpt_of_cell(value).text,
                                   nf_excerpt_of_cell(attribute->name).text);
    }
    return NF_OK;
}
