/* Matrix Market (Boisvert, Pozo and Remington, 1996): a banner, comments, the size, and then the
 * entries by their coordinates, or all of them column by column. */
#include "io/formats/graph/graph.h"

enum { COMMENT = '%', NO_COMMENT = 0 };

typedef struct market {
    nf_graph_file *file;
    const char *at;
    bool sparse, weighted;
    int mirror; /* entry (j, i) is this times entry (i, j); 0 if both are given */
    int64_t nodes, entries;
} market;

/* A faulty or misplaced banner must count too, or the size would pass for an edge. */
bool nf_is_market(const nf_input *input) {
    static const char banner[] = "%%MatrixMarket";
    enum { INSPECTED = 1024 };
    const char *at = input->begin;
    if (memmem(at, (size_t)nf_min(input->end - at, INSPECTED), banner, sizeof banner - 1))
        return true;
    nf_record first;
    nf_input start = {.begin = at, .end = at + nf_min(input->end - at, INSPECTED)};
    if (!nf_next_record(&start, &at, NO_COMMENT, &first) || *first.line != COMMENT) return false;
    for (int field = 0; field < nf_min(first.count, NF_MOST_FIELDS); field++)
        if (nf_cell_is(first.fields[field], "%matrixmarket|%%matrixmarket|matrixmarket|coordinate"))
            return true;
    return first.count > 1 && nf_cell_is(first.fields[1], "market");
}

static nf_status read_banner(market *matrix) {
    enum { OBJECT = 1, FORMAT, FIELD, SYMMETRY, FIELDS };
    nf_record banner = {.line = matrix->at};
    (void)nf_next_record(matrix->file->input, &matrix->at, NO_COMMENT, &banner);
    if (nf_cell_is(banner.fields[FIELD], "complex"))
        return nf_fail_at(matrix->file, banner.line, "complex numbers cannot weigh edges");
    matrix->sparse = nf_cell_is(banner.fields[FORMAT], "coordinate");
    matrix->weighted = nf_cell_is(banner.fields[FIELD], "real|double|integer|unsigned-integer");
    matrix->mirror = nf_cell_is(banner.fields[SYMMETRY], "symmetric|hermitian") -
                     nf_cell_is(banner.fields[SYMMETRY], "skew-symmetric");
    const bool pattern = nf_cell_is(banner.fields[FIELD], "pattern");
    if (pattern && (!matrix->sparse || matrix->mirror < 0))
        return nf_fail_at(matrix->file, banner.line,
                          "a pattern cannot be an array or skew-symmetric");
    if (banner.count == FIELDS && nf_cell_is(banner.fields[OBJECT], "matrix") &&
        (matrix->sparse || nf_cell_is(banner.fields[FORMAT], "array")) &&
        (matrix->weighted || pattern) &&
        (matrix->mirror != 0 || nf_cell_is(banner.fields[SYMMETRY], "general")))
        return NF_OK;
    return nf_fail_record(matrix->file, &banner,
                          "%%MatrixMarket matrix coordinate|array real|integer|pattern "
                          "general|symmetric|skew-symmetric");
}

static nf_status read_size(market *matrix) {
    const nf_graph_file *file = matrix->file;
    nf_record size;
    if (!nf_next_record(file->input, &matrix->at, COMMENT, &size))
        return nf_refuse(file, "is cut off before its size");
    int64_t n, columns;
    if (size.count != 2 + matrix->sparse || !nf_read_count(size.fields[0], &n) ||
        !nf_read_count(size.fields[1], &columns) ||
        (matrix->sparse && !nf_read_count(size.fields[2], &matrix->entries)))
        return nf_fail_record(file, &size,
                              matrix->sparse ? "ROWS COLUMNS ENTRIES" : "ROWS COLUMNS");
    if (n != columns)
        return nf_fail_at(file, size.line,
                          "a graph's matrix is square, but this one is %" PRId64 " x %" PRId64, n,
                          columns);
    NF_TRY(nf_check_node_count(file, &size, n));
    matrix->nodes = n;
    if (!matrix->sparse) matrix->entries = matrix->mirror ? n * (n + matrix->mirror) / 2 : n * n;
    return NF_OK;
}

static nf_status read_coordinates(market *matrix) {
    nf_graph_file *file = matrix->file;
    if (matrix->mirror >= 0)
        NF_TRY(nf_take_plain_arcs(file, &matrix->at, "", matrix->nodes, matrix->weighted));
    for (nf_record entry;;) {
        nf_arc arc;
        entry.line = matrix->at;
        if (!nf_take_plain_arc(file, &matrix->at, matrix->nodes, matrix->weighted, &arc)) {
            if (!nf_next_record(file->input, &matrix->at, COMMENT, &entry)) break;
            if (entry.count != 2 + matrix->weighted)
                return nf_fail_record(file, &entry,
                                      matrix->weighted ? "ROW COLUMN VALUE" : "ROW COLUMN");
            NF_TRY(nf_read_arc(file, entry.fields, matrix->nodes, matrix->weighted, &arc));
        }
        if (matrix->mirror < 0 && arc.from == arc.to && arc.weight != 0)
            return nf_fail_at(file, entry.line, "a skew-symmetric matrix has no diagonal");
        NF_TRY(nf_add_arc(file, arc, matrix->at));
    }
    NF_TRY(nf_check_promise(file, "entries", matrix->entries, nf_arc_count(file)));
    if (matrix->mirror != 0) NF_TRY(nf_mirror_arcs(file, matrix->mirror));
    return nf_finish_numbered(file, matrix->nodes, matrix->weighted);
}

/* Counts the values, and stores them unless `values` is NULL. A mirrored matrix gives each column
 * from the diagonal down; a skew one, from below it. */
static nf_status read_columns(const market *matrix, void *values, int64_t *held) {
    const nf_graph_file *file = matrix->file;
    const int64_t n = matrix->nodes, below = matrix->mirror < 0;
    const char *at = matrix->at;
    int64_t row = below, column = 0;
    for (nf_record entry; nf_next_record(file->input, &at, COMMENT, &entry); ++*held) {
        double value;
        if (entry.count != 1) return nf_fail_record(file, &entry, "VALUE");
        if (nf_read_cell(entry.fields[0], NF_POINT_NOTATION, file->dtype, &value) == NF_CELL_WORD)
            return nf_fail_record(file, &entry, "VALUE");
        if (values) nf_set_real(values, file->dtype, row * n + column, value);
        if (values && matrix->mirror)
            nf_set_real(values, file->dtype, column * n + row,
                        isinf(value) ? value : matrix->mirror * value + 0);
        if (++row < n) continue;
        column++;
        row = matrix->mirror ? column + below : 0;
        NF_TRY(nf_progress_reach(file->context, (double)(at - file->input->begin)));
    }
    return NF_OK;
}

static nf_status read_array(const market *matrix) {
    nf_graph_file *file = matrix->file;
    nf_bytes *storage = &file->loaded->storage;
    const int64_t n = matrix->nodes;
    int64_t held = 0;
    NF_TRY(read_columns(matrix, NULL, &held)); /* the claimed size gets no memory on trust */
    NF_TRY(nf_check_promise(file, "values", matrix->entries, held));
    const size_t size = (size_t)(n * n) * nf_real_size(file->dtype);
    NF_TRY(nf_bytes_reserve(file->context, storage, (double)size));
    memset(storage->data, 0, storage->size = size);
    NF_TRY(read_columns(matrix, storage->data, &held));
    file->loaded->data = nf_array_2d(storage->data, file->dtype, n, n);
    return nf_number_nodes(file, n);
}

nf_status nf_read_market(nf_graph_file *file) {
    market matrix = {.file = file, .at = file->input->begin};
    NF_TRY(read_banner(&matrix));
    NF_TRY(read_size(&matrix));
    nf_remark(file->loaded, "; Matrix Market");
    if (matrix.mirror != 0)
        nf_remark(file->loaded, ", %ssymmetric, so each entry leads both ways",
                  matrix.mirror < 0 ? "skew-" : "");
    return matrix.sparse ? read_coordinates(&matrix) : read_array(&matrix);
}
