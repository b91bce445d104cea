/* Groups nearby sources into batches: from each one that is left, a short breadth-first walk
 * collects others until the batch is full. Only the speed depends on how well that goes. */
#include "core/memory.h"
#include "core/progress.h"
#include "jobs/paths/cpu/search.h"
#include "jobs/paths/cpu/trees.h"

enum { LONGEST_WALK = 1024, MOST_WALK_EDGES = 4096, NO_ROW = -1 };

typedef struct grouping {
    const nf_edges *out;
    int64_t *first_row; /* by node: a row with that source that is not yet in the order */
    int64_t *next_row;  /* by row: another such */
    int64_t *walk_of;   /* by node: the latest walk that met it */
    int64_t *order, count;
} grouping;

/* Returns whether that filled a batch. */
static bool collect(grouping *groups, int32_t node) {
    while (groups->first_row[node] != NO_ROW) {
        const int64_t row = groups->first_row[node];
        groups->first_row[node] = groups->next_row[row];
        groups->order[groups->count++] = row;
        if (groups->count % NF_SOURCE_BATCH == 0) return true;
    }
    return false;
}

static void walk_from(grouping *groups, int32_t start) {
    const nf_edges *out = groups->out;
    const int64_t walk = groups->count;
    int32_t queue[LONGEST_WALK];
    int64_t edges_left = MOST_WALK_EDGES;
    queue[0] = start;
    groups->walk_of[start] = walk;
    for (int head = 0, size = 1; head < size && !collect(groups, queue[head]); head++) {
        const int64_t first = out->offsets[queue[head]];
        const int64_t end = nf_min(out->offsets[queue[head] + 1], first + edges_left);
        edges_left -= end - first;
        for (int64_t at = first; at < end && size < LONGEST_WALK; at++) {
            if (groups->walk_of[out->nodes[at]] == walk) continue;
            groups->walk_of[out->nodes[at]] = walk;
            queue[size++] = out->nodes[at];
        }
    }
}

nf_status nf_order_for_batches(nf_context *context, const nf_paths_job *job, const nf_edges *out,
                               int64_t **order) {
    const char *what = "grouping the sources";
    NF_TRY(nf_alloc(context, NF_CPU, job->rows, sizeof(int64_t), what, order));
    const nf_scope scope = nf_scope_open(context);
    grouping groups = {.out = out, .order = *order};
    NF_TRY(nf_alloc(context, NF_CPU, out->n, sizeof(int64_t), what, &groups.first_row));
    NF_TRY(nf_alloc(context, NF_CPU, job->rows, sizeof(int64_t), what, &groups.next_row));
    NF_TRY(nf_alloc(context, NF_CPU, out->n, sizeof(int64_t), what, &groups.walk_of));
    for (int64_t node = 0; node < out->n; node++)
        groups.first_row[node] = groups.walk_of[node] = NO_ROW;
    for (int64_t row = 0; row < job->rows; row++) {
        groups.next_row[row] = groups.first_row[nf_source_of_row(job, row)];
        groups.first_row[nf_source_of_row(job, row)] = row;
    }
    for (int32_t node = 0; node < out->n; node++) {
        while (groups.first_row[node] != NO_ROW) walk_from(&groups, node);
        if (node % NF_NODES_PER_POLL == 0) NF_TRY(nf_progress_add(context, 0, 0));
    }
    nf_scope_close(context, scope);
    return NF_OK;
}
