/* nearfar paths. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "output/columns.h"
#include "output/digits.h"
#include "plot/plot.h"

typedef struct search {
    session *job;
    nf_graph graph;
    int64_t nodes;
    const char *const *names;   /* NULL if the nodes are just 0, 1, ... */
    int64_t *sources, *targets; /* NULL for all */
    int64_t rows, columns;
    nf_array distances;
    nf_paths_summary summary;
} search;

static void check(const settings *given) {
    if (!given->from != !given->to)
        fail_usage("--from and --to go together; --sources gives a node's whole row");
    if (given->from && (given->sources || given->targets))
        fail_usage("--%s cannot be combined with --from and --to",
                   given->sources ? "sources" : "targets");
}

static void read_graph(search *paths) {
    session *job = paths->job;
    nf_load_options options = job->given.reading;
    options.content = NF_CONTENT_GRAPH;
    /* --undirected is left to the job, which applies it to a matrix too. */
    job->given.paths.directed = options.directed != NF_NO;
    if (options.directed == NF_NO) options.directed = NF_UNSET;
    /* The third column need not hold numbers then. */
    if (job->given.paths.unweighted && !options.weight_column) options.weight_column = "none";
    read_input(job, 0, &options);
    const nf_result *loaded = job->inputs[0].loaded;
    const nf_graph graph = paths->graph = nf_result_graph(loaded);
    paths->nodes = graph.offsets ? graph.offsets->shape[0] - 1 : graph.weights->shape[0];
    paths->rows = paths->columns = paths->nodes;
    paths->names = nf_result_texts(loaded, "names", NULL);
    tell("measure: %s", job->given.paths.unweighted || !graph.weights ? "the number of edges"
                                                                      : "the sum of weights");
}

static const char *name_of(const search *paths, int64_t node) {
    return paths->names ? paths->names[node] : keep_text(paths->job, "%" PRId64, node);
}

/* Negative if there is none. */
static int64_t look_up(const search *paths, const char *name) {
    if (paths->names) return find_text(paths->job->inputs[0].loaded, "names", name);
    char *end;
    const int64_t node = strtoll(name, &end, 10);
    return end != name && !*end && node < paths->nodes ? node : -1;
}

static int64_t find_node(const search *paths, const char *flag, const char *name) {
    const int64_t node = look_up(paths, name);
    if (node >= 0) return node;
    fail("%s: %s has no node '%s'; its first is '%s', and its last '%s'", flag,
         paths->job->inputs[0].name, name, name_of(paths, 0), name_of(paths, paths->nodes - 1));
}

static int64_t find_nodes(const search *paths, const char *flag, const char *list,
                          int64_t **nodes) {
    char *rest = keep_text(paths->job, "%s", list);
    *nodes = allocate(paths->job, (double)strlen(list), sizeof **nodes, "the nodes");
    const char *marks = look_up(paths, list) < 0 ? "," : ""; /* a name may hold a comma */
    int64_t count = 0;
    while (rest) (*nodes)[count++] = find_node(paths, flag, strsep(&rest, marks));
    return count;
}

static _Noreturn void fail_on_cycle(const search *paths) {
    fail("%s has a negative cycle through node %s%s", paths->job->inputs[0].name,
         name_of(paths, paths->summary.cycle_node),
         paths->job->given.paths.directed ? "" : "; under --undirected, any negative edge is one");
}

static void solve(search *paths, const nf_array *predecessors) {
    session *job = paths->job;
    nf_paths_options options = job->given.paths;
    const int64_t rows = paths->rows, columns = paths->columns;
    const nf_array sources = nf_array_1d(paths->sources, NF_INT64, rows);
    const nf_array targets = nf_array_1d(paths->targets, NF_INT64, columns);
    options.sources = paths->sources ? &sources : NULL;
    options.targets = paths->targets ? &targets : NULL;
    const nf_array *weights = paths->graph.weights;
    const int32_t dtype = weights ? weights->dtype : NF_FLOAT64;
    if (dtype == NF_FLOAT32) options.max_distance = (float)options.max_distance; /* as printed */
    const double bytes = (double)rows * (double)columns * (double)nf_dtype_size(dtype);
    if (nf_require_memory(job->context, bytes, "the distances") != NF_OK)
        fail("%s; --sources, --targets, or --from and --to, need less",
             nf_context_error(job->context));
    paths->distances = allocate_matrix(job, dtype, rows, columns, "the distances");
    const nf_status status = nf_shortest_paths(job->context, &paths->graph, &options,
                                               &paths->distances, predecessors, &paths->summary);
    if (paths->summary.cycle_node != NF_NO_NODE) fail_on_cycle(paths);
    check_job(job, status);
}

static void tell_work(const search *paths) {
    const int64_t edges = paths->summary.edges;
    tell("%" PRId64 " node%s, %" PRId64 " edge%s%s; by %s, %s", paths->nodes, plural(paths->nodes),
         edges, plural(edges), paths->job->given.paths.directed ? "" : ", undirected",
         nf_paths_method_name((int32_t)paths->summary.method), describe_effort(paths->job).text);
}

static void write_route(search *paths, const nf_array *route) {
    session *job = paths->job;
    const int64_t *nodes = route->data;
    report result = {.rows = route->shape[0]};
    const column named = {.heading = "node", TEXTS, paths->names, nodes};
    const column numbered = {.heading = "node", NF_INT64, nodes};
    add_column(job, &result, paths->names ? named : numbered);
    add_column(
        job, &result,
        (column){.heading = "distance", paths->distances.dtype, paths->distances.data, nodes});
    write_report(&job->out, job->form, &result);
}

static void run_route(search *paths) {
    session *job = paths->job;
    const char *from = job->given.from, *to = job->given.to;
    paths->sources = allocate(job, 1, sizeof *paths->sources, "the source");
    *paths->sources = find_node(paths, "--from", from);
    int64_t target = find_node(paths, "--to", to);
    nf_array predecessors = allocate_matrix(job, NF_INT32, 1, paths->nodes, "the route");
    paths->rows = 1;
    solve(paths, &predecessors);
    const nf_array row = nf_array_1d(predecessors.data, NF_INT32, paths->nodes);
    check_job(job, nf_route(job->context, &row, *paths->sources, target, &job->result));
    const nf_array *route = nf_result_array(job->result, "nodes");
    if (route->shape[0] == 0)
        fail("there is no route from %s to %s%s", from, to,
             job->given.paths.has_max_distance ? " within --max-distance" : "");
    write_route(paths, route);
    tell_work(paths);
    tell("from %s to %s: %s, over %" PRId64 " edge%s", from, to,
         shortest_text(cell_at(&paths->distances, 0, target), paths->distances.dtype).text,
         route->shape[0] - 1, plural(route->shape[0] - 1));
    if (job->given.plot) plot_route(job, route, &paths->distances);
}

/* Of the ordered pairs of different nodes. */
static void tell_reach(const search *paths) {
    const nf_array *distances = &paths->distances;
    int64_t pairs = 0, reached = 0;
    double longest = -INFINITY, total = 0;
    for (int64_t row = 0; row < distances->shape[0]; row++) {
        const int64_t own = paths->sources ? paths->sources[row] : row;
        double sum = 0;
        for (int64_t at = 0; at < paths->columns; at++) {
            const double distance = cell_at(distances, row, at);
            if ((paths->targets ? paths->targets[at] : at) == own) continue;
            pairs++;
            if (isinf(distance)) continue;
            reached++;
            sum += distance;
            longest = distance > longest ? distance : longest;
        }
        total += sum;
    }
    tell("reachable pairs: %" PRId64 " of %" PRId64, reached, pairs);
    if (reached == 0) return;
    const bool is_part =
        paths->sources || paths->targets || paths->job->given.paths.has_max_distance;
    tell("%s: %s", is_part ? "longest distance" : "diameter",
         shortest_text(longest, distances->dtype).text);
    tell("mean distance: %.10g", total / (double)reached);
}

static const char *const *headings_of(const search *paths) {
    if (!paths->targets) return paths->names;
    const char **names = allocate(paths->job, (double)paths->columns, sizeof *names, "the targets");
    for (int64_t at = 0; at < paths->columns; at++) names[at] = name_of(paths, paths->targets[at]);
    return names;
}

static void run_matrix(search *paths) {
    session *job = paths->job;
    const settings *given = &job->given;
    if (given->sources)
        paths->rows = find_nodes(paths, "--sources", given->sources, &paths->sources);
    if (given->targets)
        paths->columns = find_nodes(paths, "--targets", given->targets, &paths->targets);
    solve(paths, NULL);
    report result = {.rows = paths->rows, "distances", &paths->distances, headings_of(paths)};
    add_input_columns(job, &result, &job->inputs[0], "", paths->sources);
    write_report(&job->out, job->form, &result);
    tell_work(paths);
    if (!job->given.quiet) tell_reach(paths);
    if (job->given.plot) plot_paths(job, &paths->distances, paths->sources, paths->targets);
}

static void run(session *job) {
    search paths = {.job = job, .summary = NF_PATHS_SUMMARY_INIT};
    read_graph(&paths);
    if (job->given.from)
        run_route(&paths);
    else
        run_matrix(&paths);
}

const command PATHS_COMMAND = {
    .name = "paths",
    .operands = "GRAPH [--from A --to B]",
    .least_inputs = 1,
    .most_inputs = 1,
    .groups = FOR_PATHS | FOR_GRAPH_READING | FOR_OUTPUT | FOR_ALL,
    .summary = "the shortest paths in a graph",
    .details = "Writes the distance from each node (a row) to each node (a column), with inf where "
               "there is no path; or one route, as node,distance. GRAPH is an edge list, a square "
               "matrix, Matrix Market or DIMACS, and its nodes keep their names or numbers.",
    .check = check,
    .run = run,
};
