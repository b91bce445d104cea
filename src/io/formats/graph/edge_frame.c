/* The rows of a data frame that lists edges. Its first rows, as text, have settled the columns. */
#include "io/formats/graph/graph.h"

enum { BATCH = 1 << 17 };

/* Some rows. A frame's answer lasts only until the next request, so they are copies. */
typedef struct batch {
    int64_t first, rows;
    nf_texts texts[NF_EDGE_PARTS];
    nf_cell *cells[NF_EDGE_PARTS]; /* of the parts that are held as texts */
    void *weights;                 /* or else these, of the graph's type */
} batch;

/* From the column's `keys`, if it holds whole numbers. */
static nf_status spell_rows(const nf_graph_file *file, int64_t column, const int64_t *keys,
                            const batch *rows, nf_texts *texts) {
    texts->chars.size = 0;
    if (keys) {
        for (int64_t row = rows->first; row < rows->first + rows->rows; row++)
            NF_TRY(nf_texts_add_string(file->context, texts, nf_whole_as_text(keys[row]).text));
        return NF_OK;
    }
    const char *text;
    NF_TRY(file->frame->spell(file->frame->user, column, rows->first, rows->rows, &text));
    const char *end = text;
    for (int64_t row = 0; row < rows->rows; row++) end += strlen(end) + 1;
    return nf_bytes_append(file->context, &texts->chars, text, (size_t)(end - text));
}

static nf_status fetch_cells(const nf_graph_file *file, int64_t column, const int64_t *keys,
                             batch *rows, int part) {
    NF_TRY(spell_rows(file, column, keys, rows, &rows->texts[part]));
    const char *text = rows->texts[part].chars.data;
    for (int64_t row = 0; row < rows->rows; row++) {
        const char *end = strchr(text, '\0');
        rows->cells[part][row] = nf_trimmed(text, end);
        text = end + 1;
    }
    return NF_OK;
}

static nf_status fetch_weights(const nf_graph_file *file, int64_t column, batch *rows) {
    const nf_data_frame *frame = file->frame;
    nf_frame_cells cells;
    NF_TRY(frame->values(frame->user, nf_array_1d(&column, NF_INT64, 1), (int32_t)file->dtype,
                         rows->first, rows->rows, &cells));
    for (int64_t row = 0; row < rows->rows; row++)
        nf_set_real(rows->weights, file->dtype, row,
                    nf_element(cells.data + row * cells.stride, file->dtype));
    (void)nf_blank_missing(file->options->missing_values, rows->weights, file->dtype, rows->rows);
    return NF_OK;
}

#define FAIL_IN_ROW(format, ...)                                                                   \
    nf_fail(file->context, NF_ERROR_VALUE, "%s, row %" PRId64 ": " format, file->input->name,      \
            rows->first + row, __VA_ARGS__)

static nf_status add_edge(nf_graph_file *file, nf_edge_reader *edges, const batch *rows,
                          int64_t row) {
    nf_cell *const *cells = rows->cells;
    const nf_cell from = cells[NF_EDGE_FROM][row], to = cells[NF_EDGE_TO][row];
    double weight = rows->weights ? nf_get_real(rows->weights, file->dtype, row) : 1;
    nf_cell_kind kind = isnan(weight) ? NF_CELL_MISSING : NF_CELL_NUMBER;
    if (cells[NF_EDGE_WEIGHT])
        kind = nf_read_cell(cells[NF_EDGE_WEIGHT][row], file->table.dialect.notation, file->dtype,
                            &weight);
    const int lacking = nf_cell_is_empty(from) + nf_cell_is_empty(to);
    const bool has_weight = edges->used[NF_EDGE_WEIGHT] != NF_NO_COLUMN && kind != NF_CELL_MISSING;
    if (lacking == 2 && !has_weight) return NF_OK; /* as a file's empty row */
    const bool is_missing = lacking > 0 || kind == NF_CELL_MISSING;
    edges->dropped += is_missing;
    if (is_missing && file->options->drop_missing) return NF_OK;
    if (is_missing) return FAIL_IN_ROW(NF_EDGE_IS_MISSING, lacking ? "a node" : "the weight");
    if (kind != NF_CELL_NUMBER)
        return FAIL_IN_ROW(NF_WEIGHT_IS_WORD, nf_excerpt_of_cell(cells[NF_EDGE_WEIGHT][row]).text,
                           NF_WEIGHT_ADVICE);
    if (!isfinite(weight))
        return FAIL_IN_ROW("the weight is infinite, or too large for %s",
                           nf_dtype_name((int32_t)file->dtype));
    const nf_cell type = cells[NF_EDGE_TYPE] ? cells[NF_EDGE_TYPE][row] : (nf_cell){0};
    return nf_queue_edge(file, edges, from, to, weight, type);
}

/* Takes edges between whole numbers without spelling them, up to the first other row. */
static nf_status take_numbered(nf_graph_file *file, const int64_t *const *keys,
                               int64_t weight_column, batch *rows) {
    const nf_data_frame *frame = file->frame;
    NF_TRY(nf_bytes_reserve(file->context, &file->arcs, (double)frame->rows * sizeof(nf_arc)));
    for (int64_t row = 0; row < frame->rows; row++) {
        if (rows->weights && row == rows->first + rows->rows) {
            rows->first = row;
            rows->rows = nf_min(BATCH, frame->rows - row);
            NF_TRY(fetch_weights(file, weight_column, rows));
        }
        nf_arc arc = {.weight = rows->weights
                                    ? nf_get_real(rows->weights, file->dtype, row - rows->first)
                                    : 1};
        if (!isfinite(arc.weight)) break;
        for (int end = NF_EDGE_FROM; end <= NF_EDGE_TO; end++) {
            nf_expect_whole(&file->nodes, keys[end][nf_min(row + NF_EDGES_AHEAD, frame->rows - 1)]);
            NF_TRY(nf_node_of_whole(file, keys[end][row], end == NF_EDGE_TO ? &arc.to : &arc.from));
        }
        NF_TRY(nf_add_arc(file, arc, NULL));
    }
    rows->first = nf_arc_count(file);
    return NF_OK;
}

static nf_status read_batches(nf_graph_file *file, nf_edge_reader *edges, batch *rows) {
    const nf_data_frame *frame = file->frame;
    const int64_t room = nf_min(BATCH, frame->rows), *keys[NF_EDGE_PARTS] = {NULL};
    int64_t columns[NF_EDGE_PARTS] = {0};
    for (int part = 0; part < NF_EDGE_PARTS; part++) {
        if (edges->used[part] == NF_NO_COLUMN) continue;
        columns[part] = frame->index_count + edges->used[part];
        const char type = frame->types[columns[part]];
        const bool are_numbers = type == NF_DOUBLES || type == NF_SINGLES;
        if (part == NF_EDGE_WEIGHT && are_numbers) {
            NF_TRY(nf_alloc(file->context, NF_CPU, room, sizeof(double), "edges", &rows->weights));
            continue;
        }
        NF_TRY(nf_alloc(file->context, NF_CPU, room, sizeof(nf_cell), "edges", &rows->cells[part]));
        if (are_numbers) NF_TRY(frame->keys(frame->user, columns[part], true, &keys[part]));
    }
    if (keys[NF_EDGE_FROM] && keys[NF_EDGE_TO] && !rows->cells[NF_EDGE_WEIGHT] &&
        !rows->cells[NF_EDGE_TYPE])
        NF_TRY(take_numbered(file, keys, columns[NF_EDGE_WEIGHT], rows));
    for (; (rows->rows = nf_min(BATCH, frame->rows - rows->first)) > 0; rows->first += rows->rows) {
        for (int part = 0; part < NF_EDGE_PARTS; part++)
            if (rows->cells[part]) NF_TRY(fetch_cells(file, columns[part], keys[part], rows, part));
        if (rows->weights) NF_TRY(fetch_weights(file, columns[NF_EDGE_WEIGHT], rows));
        for (int64_t row = 0; row < rows->rows; row++) NF_TRY(add_edge(file, edges, rows, row));
        NF_TRY(nf_add_queued_edges(file, edges));
    }
    return NF_OK;
}

nf_status nf_read_frame_edges(nf_graph_file *file, nf_edge_reader *edges) {
    batch rows = {0};
    const nf_status status = read_batches(file, edges, &rows);
    for (int part = 0; part < NF_EDGE_PARTS; part++) nf_texts_free(&rows.texts[part]);
    return status;
}
