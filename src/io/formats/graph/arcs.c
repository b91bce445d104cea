/* Collecting arcs, and turning them into compressed rows. */
#include "io/formats/graph/graph.h"

nf_status nf_read_weight(const nf_graph_file *file, nf_cell cell, nf_notation notation,
                         const char *advice, double *weight) {
    const nf_cell_kind kind = nf_read_cell(cell, notation, file->dtype, weight);
    if (isfinite(*weight)) return NF_OK;
    const nf_excerpt text = nf_excerpt_of_cell(cell);
    if (kind != NF_CELL_NUMBER)
        return nf_fail_at(file, cell.begin, NF_WEIGHT_IS_WORD, text.text, advice);
    return nf_fail_at(file, cell.begin, "the weight '%s' is infinite, or too large for %s",
                      text.text, nf_dtype_name((int32_t)file->dtype));
}

nf_status nf_add_arc(nf_graph_file *file, nf_arc arc, const char *at) {
    if (nf_arc_count(file) % NF_POLL_TURNS == 0)
        NF_TRY(nf_progress_reach(file->context, at ? (double)(at - file->input->begin) : 0));
    return nf_bytes_append(file->context, &file->arcs, &arc, sizeof arc);
}

nf_status nf_mirror_arcs(nf_graph_file *file, int sign) {
    for (int64_t at = 0, listed = nf_arc_count(file); at < listed; at++) {
        const nf_arc arc = ((const nf_arc *)file->arcs.data)[at];
        if (arc.from != arc.to)
            NF_TRY(nf_add_arc(file, (nf_arc){arc.to, arc.from, sign * arc.weight + 0}, NULL));
    }
    return NF_OK;
}

static nf_status make_room(nf_context *context, nf_bytes *bytes, int64_t count, size_t size) {
    NF_TRY(nf_bytes_reserve(context, bytes, (double)count * (double)size));
    bytes->size = (size_t)count * size;
    return NF_OK;
}

/* A counting sort. Afterwards offsets[i] is where row i ends. */
static nf_status sort_by_source(const nf_graph_file *file, int64_t nodes) {
    const nf_loaded *loaded = file->loaded;
    const nf_arc *arcs = (const nf_arc *)file->arcs.data;
    int64_t *offsets = (int64_t *)loaded->offsets.data;
    memset(offsets, 0, loaded->offsets.size);
    for (int64_t at = 0; at < nf_arc_count(file); at++) {
        offsets[arcs[at].from + 1]++;
        NF_TRY(nf_poll(file->context, at));
    }
    for (int64_t node = 0; node < nodes; node++) offsets[node + 1] += offsets[node];
    for (int64_t at = 0; at < nf_arc_count(file); at++) {
        const int64_t place = offsets[arcs[at].from]++;
        ((int32_t *)loaded->targets.data)[place] = arcs[at].to;
        if (loaded->weights.data)
            nf_set_real(loaded->weights.data, file->dtype, place, arcs[at].weight);
        NF_TRY(nf_poll(file->context, at));
    }
    return NF_OK;
}

/* `places` gets where each target last stood. */
static nf_status merge_parallel(const nf_graph_file *file, int64_t nodes, int64_t *places) {
    int64_t *offsets = (int64_t *)file->loaded->offsets.data, kept = 0;
    int32_t *targets = (int32_t *)file->loaded->targets.data;
    void *weights = file->loaded->weights.data;
    for (int64_t node = 0; node < nodes; node++) places[node] = -1;
    for (int64_t node = 0, at = 0; node < nodes; node++) {
        const int64_t end = offsets[node];
        for (offsets[node] = kept; at < end; at++) {
            NF_TRY(nf_poll(file->context, at));
            int64_t *place = &places[targets[at]];
            const bool is_new = *place < offsets[node];
            if (is_new) *place = kept++;
            targets[*place] = targets[at];
            if (!weights) continue;
            const double weight = nf_get_real(weights, file->dtype, at);
            if (is_new || weight < nf_get_real(weights, file->dtype, *place))
                nf_set_real(weights, file->dtype, *place, weight);
        }
    }
    offsets[nodes] = kept;
    return NF_OK;
}

nf_status nf_compress_arcs(nf_graph_file *file, int64_t nodes, bool weighted) {
    nf_context *context = file->context;
    nf_loaded *loaded = file->loaded;
    if (file->undirected) NF_TRY(nf_mirror_arcs(file, 1));
    if (file->undirected) nf_remark(loaded, "; undirected, so each edge leads both ways");
    const int64_t count = nf_arc_count(file);
    /* The type of the weights is that of the distances, so float32 needs them even if all are 1. */
    const bool has_weights = weighted || file->dtype == NF_FLOAT32;
    NF_TRY(make_room(context, &loaded->offsets, nodes + 1, sizeof(int64_t)));
    NF_TRY(make_room(context, &loaded->targets, count, sizeof(int32_t)));
    if (has_weights) NF_TRY(make_room(context, &loaded->weights, count, nf_real_size(file->dtype)));
    NF_TRY(sort_by_source(file, nodes));
    nf_bytes_free(&file->arcs);
    int64_t *places;
    NF_TRY(nf_alloc(context, NF_CPU, nodes, sizeof *places, "the nodes", &places));
    NF_TRY(merge_parallel(file, nodes, places));
    const int64_t kept = ((const int64_t *)loaded->offsets.data)[nodes];
    loaded->targets.size = (size_t)kept * sizeof(int32_t);
    loaded->data.dtype = (int32_t)file->dtype;
    if (!weighted) nf_remark(loaded, "; no weights");
    if (kept < count)
        nf_remark(loaded, "; repeats left out, for the lightest: %" PRId64, count - kept);
    return NF_OK;
}
