/* Telling which format a graph is in. */
#include "io/formats/graph/graph.h"
#include "io/formats/npy.h"

/* Fails if an option for edge lists is set; `what` is the kind of input. */
static nf_status refuse_columns(const nf_graph_file *file, const char *what) {
    return nf_refuse_table_options(file->context, file->input->name, what, file->options);
}

/* The same, and `directed=False`, which only a job can apply to a matrix. */
static nf_status check_matrix_options(const nf_graph_file *file) {
    if (file->options->directed != NF_NO) return refuse_columns(file, "a matrix");
    return nf_refuse(file, "is a matrix; give `directed=False` when finding its paths");
}

static nf_status node_of_array(nf_graph_file *file, const nf_array *edges, int64_t row,
                               int64_t column, int32_t *node) {
    const char *at = (const char *)edges->data + row * edges->strides[0];
    const double value = nf_element(at + column * edges->strides[1], (nf_dtype)edges->dtype);
    if (!(value >= 0 && value < 0x1p53) || value != floor(value))
        return nf_refuse(file,
                         "is read as a list of edges, but row %" PRId64 ", column %" PRId64
                         " is not the number of a node",
                         row, column);
    return nf_node_of_whole(file, (int64_t)value, node);
}

static nf_status read_edge_array(nf_graph_file *file, const nf_array *edges) {
    const bool weighted = edges->shape[1] == NF_EDGE_WIDTH && !file->options->weight_column;
    for (int64_t row = 0; row < edges->shape[0]; row++) {
        const char *at = (const char *)edges->data + row * edges->strides[0];
        nf_arc arc = {.weight = weighted
                                    ? nf_element(at + 2 * edges->strides[1], (nf_dtype)edges->dtype)
                                    : 1};
        if (!isfinite(file->dtype == NF_FLOAT32 ? (float)arc.weight : arc.weight))
            return nf_fail(file->context, NF_ERROR_VALUE,
                           "%s, row %" PRId64 ": the weight is not a finite %s", file->input->name,
                           row, nf_dtype_name((int32_t)file->dtype));
        NF_TRY(node_of_array(file, edges, row, 0, &arc.from));
        NF_TRY(node_of_array(file, edges, row, 1, &arc.to));
        NF_TRY(nf_add_arc(file, arc, NULL));
    }
    nf_bytes_free(&file->loaded->storage);
    nf_remark(file->loaded, "; an edge a row");
    NF_TRY(nf_settle_nodes(file));
    return nf_compress_arcs(file, file->loaded->names.count, weighted);
}

static nf_status read_array(nf_graph_file *file, nf_input *input) {
    const nf_load_options *options = file->options;
    nf_npy_header header = {0};
    NF_TRY(nf_read_npy_header(file->context, input, &header));
    const int64_t rows = header.shape[0], width = header.ndim == 2 ? header.shape[1] : 0;
    nf_loaded *loaded = file->loaded;
    if (rows == width && options->kind != NF_KIND_EDGES)
        return nf_read_npy(file->context, input, options->dtype, options->map, &loaded->data,
                           &loaded->storage);
    if (width < 2 || width > NF_EDGE_WIDTH || options->kind == NF_KIND_MATRIX)
        return nf_fail(file->context, NF_ERROR_VALUE,
                       "%s must have the shape (n, n) of a matrix, or (m, 2) or (m, 3) of edges",
                       input->name);
    if (options->dtype == 0 && header.dtype == NF_FLOAT32) file->dtype = NF_FLOAT32;
    nf_array edges; /* float32 would merge large node numbers */
    NF_TRY(nf_read_npy(file->context, input, NF_FLOAT64, true, &edges, &loaded->storage));
    return read_edge_array(file, &edges);
}

static bool may_be_node(const nf_head_cell *cell) {
    if (cell->kind != NF_CELL_NUMBER) return !nf_cell_is_empty(cell->text);
    return isfinite(cell->value) && cell->value == floor(cell->value);
}

/* What the first two columns hold, below any header. */
typedef struct evidence {
    bool words[2];
    bool unfit; /* a cell is empty, infinite or a fraction */
} evidence;

static evidence weigh_ends(const nf_head *head, bool headed) {
    evidence seen = {{false, false}, false};
    for (const nf_head_row *row = head->rows + headed; row < head->rows + head->count; row++) {
        for (int64_t at = 0; at < nf_min(row->count, 2); at++) {
            seen.words[at] |= row->cells[at].kind == NF_CELL_WORD;
            seen.unfit |= !may_be_node(&row->cells[at]);
        }
    }
    return seen;
}

/* A matrix that is cut off, or a table of measurements, must not pass for edges. */
static bool may_be_edges(const nf_sniffer *text, nf_square square, evidence seen) {
    if (seen.words[1] && !square.fits) return true;
    if (seen.unfit && (square.fits || !seen.words[0])) return false;
    const bool indexed =
        square.headed && nf_cell_is_empty(text->head.rows[text->body].cells[0].text);
    if (text->typical < 2 || text->typical > NF_EDGE_WIDTH + indexed) return false;
    return square.is_long || (!nf_names_cross(text) && (!square.fits || square.name_column < 1));
}

static nf_status fail_not_square(const nf_graph_file *file, const nf_sniffer *text,
                                 nf_square square) {
    return nf_refuse(
        file, "is no square matrix of numbers: it has %s%" PRId64 " row%s of %" PRId64 " cell%s%s",
        square.is_long ? "at least " : "", square.nodes, nf_plural(square.nodes), text->typical,
        nf_plural(text->typical),
        file->options->kind == NF_KIND_MATRIX ? ""
        : !square.headed && square.nodes == text->typical + 1
            ? "; give `header=True` if its first row names the nodes, or `kind=\"edges\"`"
            : "; if it is a list of edges, give `kind=\"edges\"`");
}

/* KONECT's files start with % sym, % asym or % bip, and SNAP's may with # Undirected graph. */
static nf_cell find_declaration(const nf_input *input) {
    if (input->begin == input->end || (*input->begin != '%' && *input->begin != '#'))
        return nf_cell_of("");
    nf_cursor cursor = {input->begin + 1, input->end, NF_BLANKS, .in_row = true};
    return nf_next_cell(&cursor);
}

static nf_status read_delimited(nf_graph_file *file) {
    const nf_load_options *options = file->options;
    nf_sniffer text = {file->context, file->input, options, .dialect = &file->table.dialect};
    NF_TRY(nf_sniff(&text));
    const bool guess = options->kind == NF_KIND_GUESS;
    const nf_cell declared = find_declaration(file->input);
    if (guess && nf_cell_is(declared, "bip"))
        return nf_fail_at(file, declared.begin,
                          "the graph is bipartite, so one number may name a node on each side; if "
                          "the sides share no name, give `kind=\"edges\"`");
    file->undirected |= options->directed != NF_YES && nf_cell_is(declared, "sym|undirected");
    int64_t ends[2];
    const nf_head head = nf_below_titles(&text);
    nf_head_kinds(&head, head.count > 1, text.kinds);
    const nf_ends named = guess ? nf_heads_edges(head.rows, ends) : NF_ENDS_UNNAMED;
    if (options->kind == NF_KIND_EDGES || named == NF_ENDS_NAMED ||
        (guess && (options->columns || nf_names_column(options->weight_column) ||
                   nf_cell_is(declared, "sym|asym"))))
        return nf_read_edge_list(file, &text);

    const nf_square square = nf_find_square(&text);
    const bool edges =
        (named == NF_ENDS_LIKELY && !(square.fits && square.name_column != NF_NO_COLUMN)) ||
        (guess && may_be_edges(&text, square, weigh_ends(&head, square.headed)));
    if (edges && square.fits)
        return nf_refuse(
            file, "may be a matrix or a list of edges; give `kind=\"matrix\"` or `kind=\"edges\"`");
    if (edges) return nf_read_edge_list(file, &text);
    if (!square.fits) return fail_not_square(file, &text, square);
    NF_TRY(check_matrix_options(file));
    return nf_read_square(file, &text, square);
}

static nf_status read_graph(nf_graph_file *file, nf_input *input, nf_format format) {
    nf_load_options others = *file->options;
    others.columns = others.weight_column = NULL;
    NF_TRY(nf_refuse_table_options(file->context, input->name, "a graph", &others));
    nf_progress_start(file->context, "bytes", (double)(input->end - input->begin));
    if (format == NF_FORMAT_DELIMITED) return read_delimited(file);
    if (format == NF_FORMAT_NETWORKX) return nf_read_networkx(file);
    if (format == NF_FORMAT_TS || format == NF_FORMAT_ARFF)
        return nf_fail(file->context, NF_ERROR_VALUE, "%s is %s, which holds no graph", input->name,
                       nf_format_name(format));
    NF_TRY(refuse_columns(file, nf_format_name(format)));
    NF_TRY(format == NF_FORMAT_NPY      ? read_array(file, input)
           : format == NF_FORMAT_MARKET ? nf_read_market(file)
                                        : nf_read_dimacs(file));
    const nf_array *matrix = &file->loaded->data;
    if (file->loaded->targets.data) return NF_OK;
    (void)nf_blank_missing(file->options->missing_values, matrix->data, (nf_dtype)matrix->dtype,
                           matrix->shape[0] * matrix->shape[1]);
    return check_matrix_options(file);
}

static nf_status read_and_free(nf_context *context, nf_input *input, nf_format format,
                               const nf_data_frame *frame, const nf_load_options *options,
                               nf_loaded *loaded) {
    nf_graph_file file = {context,
                          input,
                          options,
                          loaded,
                          frame,
                          .dtype = nf_text_dtype(options),
                          .separator = NF_BLANKS,
                          .first_number = 1};
    file.undirected = options->directed == NF_NO;
    file.table = (nf_table){input, .columns.source = input->name, .dtype = file.dtype};
    const nf_status status = read_graph(&file, input, format);
    nf_bytes_free(&file.arcs);
    nf_dictionary_free(&file.nodes);
    nf_table_free(&file.table);
    return status;
}

nf_status nf_read_graph(nf_context *context, nf_file *source, const nf_load_options *options,
                        nf_loaded *loaded) {
    return read_and_free(context, &source->input, source->format, NULL, options, loaded);
}

nf_status nf_read_frame_graph(nf_context *context, const nf_data_frame *frame,
                              const nf_load_options *options, nf_loaded *loaded) {
    nf_input head = {.name = frame->name, frame->first_lines, strchr(frame->first_lines, '\0')};
    return read_and_free(context, &head, NF_FORMAT_DELIMITED, frame, options, loaded);
}
