#include "paths_case.h"

#include <stdlib.h>

#include "core/array.h"
#include "jobs/paths/reference.h"

static double random_real(checker *run) {
    return (float)(1 + (double)random_between(run, 0, 1 << 30) * 0x1p-30 * 99);
}

static double random_weight(checker *run, weight_kind kind) {
    switch (kind) {
    case WHOLE_LARGE: return (double)random_between(run, 1, 12000);
    case WHOLE_NEGATIVE:
    case MANY_ZEROS: return (double)random_between(run, 0, 2);
    case EQUAL: return 3;
    case REAL:
    case REAL_NEGATIVE: return random_real(run);
    case REAL_ABSORBED:
        return random_real(run) * (one_in(run, 2) ? 1 : one_in(run, 2) ? 0x1p-70 : 0);
    default: return (double)random_between(run, 1, 100);
    }
}

/* Adding p[to] - p[from] makes edges negative, and leaves each cycle's weight alone. */
static void shift_by_potentials(checker *run, const paths_case *made) {
    for (int64_t node = 0; node < made->n; node++) {
        const double potential = (double)random_between(run, 0, 60);
        for (int64_t other = 0; other < made->n; other++) {
            made->stored[node * made->n + other] -= potential;
            made->stored[other * made->n + node] += potential;
        }
    }
}

static void draw_edges(checker *run, const paths_case *made, bool symmetric) {
    const int64_t n = made->n, odds[] = {1, 2, 10, 1 + n / 6, 1 + n / 2, n};
    const int64_t rarity = RANDOM_OF(run, odds);
    const bool chain = one_in(run, 3); /* long paths */
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j < n; j++) {
            const bool edge = chain ? llabs(i * 7 % n - j * 7 % n) < 3 : one_in(run, rarity);
            made->stored[i * n + j] = symmetric && j < i ? made->stored[j * n + i]
                                      : edge             ? random_weight(run, made->kind)
                                                         : INFINITY;
        }
    }
    if (made->kind == WHOLE_NEGATIVE || made->kind == REAL_NEGATIVE) shift_by_potentials(run, made);
    if (made->kind == NEGATIVE_CYCLE) {
        const int64_t a = random_between(run, 0, n - 1), b = random_between(run, 0, n - 1);
        made->stored[b * n + a] = 0.5;
        made->stored[a * n + b] = -0.75; /* with other edges of 1 or more, the only such cycle */
    }
}

paths_case paths_case_make(checker *run, int64_t n) {
    const weight_kind kind = (weight_kind)random_between(run, 0, WEIGHT_KINDS - 1);
    const bool shifted = kind == WHOLE_NEGATIVE || kind == REAL_NEGATIVE;
    paths_case made = {
        .n = n,
        .kind = kind,
        .dtype = one_in(run, 2) ? NF_FLOAT32 : NF_FLOAT64,
        .directed = shifted || !one_in(run, 4),
        .unweighted = one_in(run, 12),
        .stored = allocate(n * n, sizeof(double)),
        .weights = allocate(n * n, sizeof(double)),
        .distances = allocate(n * n, sizeof(double)),
        .floor = shifted ? 200 : 0,
    };
    made.exact = made.unweighted || kind < REAL;
    draw_edges(run, &made, one_in(run, 4));
    for (int64_t at = 0; at < n * n; at++) made.stored[at] = (float)made.stored[at];
    for (int64_t at = 0; at < n * n; at++) {
        const int64_t i = at / n, j = at % n;
        double weight = fmin(made.stored[at], made.directed ? INFINITY : made.stored[j * n + i]);
        if (made.unweighted && weight < INFINITY) weight = 1;
        made.distances[at] = made.weights[at] = i == j ? fmin(0, weight) : weight;
        made.edges += i != j && made.stored[at] < INFINITY;
    }
    if (!nf_paths_reference(made.distances, n)) {
        free(made.distances);
        made.distances = NULL;
    }
    return made;
}

void paths_case_free(const paths_case *made) {
    free(made->stored);
    free(made->weights);
    free(made->distances);
}

/* Adds an array of `count` items, which lie side by side, apart or backwards. */
static const nf_array *hold_list(const trial *it, held_graph *held, const double *items,
                                 int64_t count, nf_dtype dtype) {
    static const int64_t steps[] = {1, 1, 1, 2, -1};
    const int64_t step = RANDOM_OF(it->run, steps), size = (int64_t)nf_dtype_size((int32_t)dtype);
    const int64_t start = step < 0 ? nf_max(0, count - 1) : 0;
    const buffer memory = buffer_open(it->run, random_place(it), count * llabs(step) * size);
    for (int64_t at = 0; at < count; at++) {
        if (dtype == NF_INT32)
            ((int32_t *)memory.host)[start + at * step] = (int32_t)items[at];
        else if (dtype == NF_INT64)
            ((int64_t *)memory.host)[start + at * step] = (int64_t)items[at];
        else
            nf_set_real(memory.host, dtype, start + at * step, items[at]);
    }
    buffer_send(it->run, &memory);
    nf_array *view = &held->arrays[held->buffer_count];
    held->buffers[held->buffer_count++] = memory;
    *view = nf_array_1d((char *)memory.data + start * size, dtype, count);
    view->strides[0] = step * size;
    view->device = (int32_t)memory.device;
    return view;
}

static void hold_dense(const trial *it, const paths_case *made, nf_paths_options *options,
                       held_graph *held) {
    static const double gaps[] = {INFINITY, NAN, 1e6};
    const int64_t n = made->n;
    const bool by_columns = one_in(it->run, 4);
    options->has_missing = 1;
    options->missing = RANDOM_OF(it->run, gaps);
    const bool as_integers = options->missing == 1e6 && made->kind < NEGATIVE_CYCLE;
    double *items = allocate(n * n, sizeof *items);
    for (int64_t at = 0; at < n * n; at++) {
        const double stored = made->stored[by_columns ? at % n * n + at / n : at];
        items[at] = stored < INFINITY ? stored : options->missing;
    }
    held->graph.weights = hold_list(
        it, held, items, n * n, as_integers && made->dtype == NF_FLOAT64 ? NF_INT32 : made->dtype);
    free(items);
    nf_array *view = &held->arrays[0];
    const int64_t stride = view->strides[0];
    view->ndim = 2;
    view->shape[0] = view->shape[1] = n;
    view->strides[by_columns] = n * stride;
    view->strides[!by_columns] = stride;
}

/* Each row is backwards. A self-loop has a heavier twin, and so have other edges if `twins`. */
static void hold_sparse(const trial *it, const paths_case *made, bool twins, held_graph *held) {
    const int64_t n = made->n;
    double *offsets = allocate(n + 1, sizeof(double));
    double *targets = allocate(2 * n * n, sizeof(double));
    double *weights = allocate(2 * n * n, sizeof(double));
    int64_t count = 0;
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = n - 1; j >= 0; j--) {
            const int64_t copies = made->stored[i * n + j] == INFINITY ? 0 : 1 + (twins || i == j);
            for (int64_t copy = 0; copy < copies; copy++, count++) {
                targets[count] = (double)j;
                weights[count] = made->stored[i * n + j] + (double)((copy + j) % copies);
            }
        }
        offsets[i + 1] = (double)count;
    }
    const nf_dtype indices[] = {NF_INT32, NF_INT64};
    held->graph.offsets = hold_list(it, held, offsets, n + 1, RANDOM_OF(it->run, indices));
    held->graph.targets = hold_list(it, held, targets, count, RANDOM_OF(it->run, indices));
    if (!made->unweighted || made->dtype == NF_FLOAT32)
        held->graph.weights = hold_list(it, held, weights, count, made->dtype);
    free(offsets);
    free(targets);
    free(weights);
}

void hold_graph(const trial *it, const paths_case *made, nf_paths_options *options,
                held_graph *held) {
    *held = (held_graph){.graph = NF_GRAPH_INIT};
    if (one_in(it->run, 2))
        hold_dense(it, made, options, held);
    else
        hold_sparse(it, made, one_in(it->run, 3), held);
}

void release_graph(const held_graph *held) {
    for (int at = 0; at < held->buffer_count; at++) buffer_close(&held->buffers[at]);
}
