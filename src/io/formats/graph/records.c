/* What Matrix Market and DIMACS share. */
#include "core/threads.h"
#include "io/formats/graph/graph.h"
#include "io/text/scan.h"

bool nf_next_content(const nf_input *input, const char **at, char comment, nf_cell *line) {
    while (*at < input->end) {
        *line = nf_trimmed(*at, nf_line_end(*at, input->end));
        *at = nf_next_line(line->end, input->end);
        if (!nf_cell_is_empty(*line) && *line->begin != comment) return true;
    }
    return false;
}

bool nf_next_record(const nf_input *input, const char **at, char comment, nf_record *record) {
    nf_cell line;
    if (!nf_next_content(input, at, comment, &line)) return false;
    *record = (nf_record){.line = line.begin};
    for (nf_cursor cursor = {line.begin, line.end, NF_BLANKS, .in_row = true}; cursor.in_row;
         record->count++) {
        const nf_cell field = nf_next_cell(&cursor);
        if (record->count < NF_MOST_FIELDS) record->fields[record->count] = field;
    }
    return true;
}

nf_status nf_fail_record(const nf_graph_file *file, const nf_record *record, const char *form) {
    const char *end = nf_line_end(record->line, file->input->end);
    return nf_fail_at(file, record->line, "'%s' should be '%s'%s",
                      nf_excerpt_of(record->line, end).text, form,
                      end == file->input->end ? "; the file seems cut off" : "");
}

static nf_status read_node(const nf_graph_file *file, nf_cell cell, int64_t nodes, int32_t *node) {
    int64_t number;
    if (!nf_read_count(cell, &number) || number < 1 || number > nodes)
        return nf_fail_at(file, cell.begin, "'%s' is not one of the nodes 1 to %" PRId64,
                          nf_excerpt_of_cell(cell).text, nodes);
    *node = (int32_t)(number - 1);
    return NF_OK;
}

nf_status nf_read_arc(const nf_graph_file *file, const nf_cell *fields, int64_t nodes,
                      bool weighted, nf_arc *arc) {
    *arc = (nf_arc){.weight = 1};
    NF_TRY(read_node(file, fields[0], nodes, &arc->from));
    NF_TRY(read_node(file, fields[1], nodes, &arc->to));
    return weighted ? nf_read_weight(file, fields[2], NF_POINT_NOTATION, "", &arc->weight) : NF_OK;
}

static bool separates(const nf_graph_file *file, char mark) {
    return file->separator == NF_BLANKS ? nf_is_blank(mark) : mark == file->separator;
}

/* In a list of edges, 007 is a name. */
static inline bool take_node(const nf_graph_file *file, const char **at, int64_t nodes,
                             int32_t *node) {
    uint64_t number = 0;
    const int digits = nf_take_digits(*at, &number);
    const bool is_plain = digits == 1 || (digits > 1 && **at != '0');
    *at += digits;
    *node = (int32_t)number - file->first_number;
    return is_plain && *node >= 0 && *node < nodes;
}

bool nf_take_plain_arc(const nf_graph_file *file, const char **at, int64_t nodes, bool weighted,
                       nf_arc *arc) {
    enum { LOOK_AHEAD = 20 };
    const char *next = *at, *end = file->input->end;
    arc->weight = 1;
    if (end - next < LOOK_AHEAD || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ ||
        !take_node(file, &next, nodes, &arc->from) || !separates(file, *next++) ||
        !take_node(file, &next, nodes, &arc->to))
        return false;
    if (weighted) {
        union {
            float f32;
            double f64;
        } weight;
        if (!separates(file, *next) ||
            !(nf_is_digit(next[1]) || (next[1] == '-' && nf_is_digit(next[2]))))
            return false;
        next = nf_scan_number(next + 1, end, '.', file->dtype, &weight);
        if (!next) return false;
        arc->weight = nf_get_real(&weight, file->dtype, 0);
    }
    if (next == end || !nf_is_line_end(*next)) return false;
    *at = nf_next_line(next, end);
    return true;
}

typedef struct plain_lines {
    const nf_graph_file *file;
    const char *prefix;
    int64_t nodes;
    bool weighted;
    nf_chunk *chunks; /* each is left with the lines that were not plain */
    int64_t *firsts;  /* of their arcs */
} plain_lines;

static nf_status take_chunk(void *argument, int64_t index, int worker) {
    const plain_lines *job = argument;
    const size_t skipped = strlen(job->prefix);
    nf_chunk rest = job->chunks[index];
    nf_arc *arc = (nf_arc *)job->file->arcs.data + job->firsts[index];
    for (; rest.lines > 0 && rest.end - rest.begin > (int64_t)skipped; rest.lines--) {
        const char *at = rest.begin + skipped;
        if ((skipped && memcmp(rest.begin, job->prefix, skipped) != 0) ||
            !nf_take_plain_arc(job->file, &at, job->nodes, job->weighted, arc++))
            break;
        rest.begin = at;
    }
    const double taken = (double)(rest.begin - job->chunks[index].begin);
    job->chunks[index] = rest;
    return nf_progress_add(job->file->context, worker, taken);
}

nf_status nf_take_plain_arcs(nf_graph_file *file, const char **at, const char *prefix,
                             int64_t nodes, bool weighted) {
    enum { SHORTEST_LINE = 4 };
    nf_context *context = file->context;
    const int64_t size = file->input->end - *at;
    if (size == 0) return NF_OK;
    plain_lines job = {file, prefix, nodes, .weighted = weighted};
    int64_t count, lines = 0;
    NF_TRY(nf_cut_chunks(context, file->input, *at, file->input->end, &job.chunks, &count));
    NF_TRY(nf_alloc(context, NF_CPU, count + 1, sizeof *job.firsts, "the chunks", &job.firsts));
    for (int64_t chunk = 0; chunk <= count; chunk++) {
        job.firsts[chunk] = nf_arc_count(file) + lines;
        if (chunk < count) lines += job.chunks[chunk].lines;
    }
    if (lines > size / SHORTEST_LINE) return NF_OK; /* empty lines get no memory */
    NF_TRY(nf_bytes_reserve(context, &file->arcs, (double)lines * sizeof(nf_arc)));
    NF_TRY(nf_parallel_for(context, nf_workers_for(context, count, (double)size / 1e9), count,
                           take_chunk, &job));
    int64_t last = 0;
    while (last + 1 < count && job.chunks[last].lines == 0) last++;
    *at = job.chunks[last].begin;
    file->arcs.size = (size_t)(job.firsts[last + 1] - job.chunks[last].lines) * sizeof(nf_arc);
    return NF_OK;
}

nf_status nf_check_node_count(const nf_graph_file *file, const nf_record *record, int64_t nodes) {
    if (nodes >= 1 && nodes <= INT32_MAX) return NF_OK;
    return nf_fail_at(file, record->line, "a graph has 1 to 2^31 - 1 nodes, not %" PRId64, nodes);
}

nf_status nf_check_promise(const nf_graph_file *file, const char *what, int64_t promised,
                           int64_t held) {
    if (held == promised) return NF_OK;
    return nf_refuse(file, "%s: it promises %" PRId64 " %s, and holds %" PRId64,
                     held < promised ? "is cut off" : "is too long", promised, what, held);
}

nf_status nf_finish_numbered(nf_graph_file *file, int64_t nodes, bool weighted) {
    /* Each node costs memory, so a few bytes may not claim billions. */
    enum { MOST_LONE_NODES = 1 << 22 };
    if (nodes > 2 * nf_arc_count(file) + MOST_LONE_NODES)
        return nf_refuse(file,
                         "claims %" PRId64 " nodes, but its edges number %" PRId64
                         "; at most %d nodes may be beyond their reach",
                         nodes, nf_arc_count(file), MOST_LONE_NODES);
    NF_TRY(nf_number_nodes(file, nodes));
    return nf_compress_arcs(file, nodes, weighted);
}
