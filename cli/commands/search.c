/* nearfar search. */
#include "commands/search.h"
#include "output/columns.h"
#include "output/measure.h"
#include "picks.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void write_matches(searching *search) {
    session *job = search->job;
    const nf_array *positions = nf_result_array(job->result, "positions");
    report result = {.rows = positions->shape[0]};
    int64_t *queries = NULL;
    if (job->given.many) {
        const int64_t *offsets = nf_result_array(job->result, "offsets")->data;
        queries = allocate(job, (double)result.rows, sizeof *queries, "the matches");
        for (int64_t row = 0, query = 0; row < result.rows; queries[row++] = query)
            while (row >= offsets[query + 1]) query++;
        add_column(job, &result, (column){.heading = "query", NF_INT64, queries});
    }
    check_query_times(search);
    if (job->given.query_at)
        refuse_holes(job, &search->series, search->options.own_position, job->given.length,
                     NF_QUERY_WINDOW);
    const nf_collection *asked = &job->inputs[0].series;
    for (int64_t row = 0; row < result.rows; row++)
        refuse_holes(job, &search->series, ((const int64_t *)positions->data)[row],
                     series_length(asked, queries ? queries[row] : 0), NF_MATCH_WINDOW);
    const nf_array *distances = nf_result_array(job->result, "distances");
    add_column(job, &result, (column){.heading = "position", NF_INT64, positions->data});
    add_column(job, &result, (column){.heading = "distance", NF_FLOAT64, distances->data});
    if (search->series.info.has_times)
        add_column(job, &result,
                   (column){.heading = "time",
                            TEXTS,
                            times_at(job, &search->series, positions->data, result.rows)});
    if (queries) add_input_columns(job, &result, &job->inputs[0], "", queries);
    write_report(&job->out, job->form, &result);
    if (result.rows == 0 && !search->options.has_max_distance && !job->given.query_at)
        tell_warning("every window of %s holds a gap or infinity", search->series.name);
    tell("%" PRId64 " match%s, %s", result.rows, result.rows == 1 ? "" : "es",
         describe_effort(job).text);
}

static void find_matches(searching *search) {
    search_recording(search->job, &search->series, 0, &search->options);
    tell("%s", search->series.info.summary);
    write_matches(search);
}

static void search_file(searching *search) {
    session *job = search->job;
    const settings *given = &job->given;
    if (given->reading.dtype == NF_FLOAT32)
        tell_warning("--precision single has no effect: a search decides in float64");
    nf_stream_options options = stream_options(given);
    options.revisit = given->query_at || given->plot ? NF_REVISIT_ALWAYS
                      : given->profile               ? NF_REVISIT_NEVER
                                                     : NF_REVISIT_FOR_TIMES;
    open_recording(job, given->inputs[given->input_count - 1], &options, &search->series);
    job->inputs[given->input_count - 1].name = search->series.name;
    read_queries(search);
    const nf_measure measure = measure_of_search(&search->options);
    tell_measure(&measure);
    if (given->plot) search->series.shape = create_outline(job, search->series.info.channels);
    if (given->plot && given->profile) search->distances = create_outline(job, 1);
    if (given->profile)
        write_profile(search);
    else
        find_matches(search);
    if (!given->plot) return;
    const outline *shape = search->series.shape;
    const int64_t own = search->options.own_position;
    search->series.shape = NULL;
    if (given->profile)
        plot_profile(job, &search->series, shape, search->distances, own);
    else
        plot_matches(job, &search->series, shape, own);
}

static void run(session *job) {
    searching search = {.job = job, .options = job->given.search};
    search_file(&search);
    close_recording(&search.series);
    close_recording(&search.query_file);
    free(search.query.data);
}

static void check(const settings *given) {
    const nf_search_options *search = &given->search;
    const nf_load_options *reading = &given->reading;
    if (!given->query_at != !given->length) fail_usage("--query-at and --length go together");
    if (given->query_at && (given->input_count == 2 || given->many))
        fail_usage("--query-at takes the query from the series, so give only SERIES");
    if (!given->query_at && given->input_count == 1)
        fail_usage("the query is missing: give QUERY SERIES, or --query-at and --length");
    refuse_dropping(given);
    if (!given->many &&
        (reading->layout || reading->names || reading->label_column || reading->id_column))
        fail_usage("--layout, --names, --label-column and --id-column describe the "
                   "queries of --many; choose channels with --columns");
    if (given->profile && (given->many || search->k || search->has_max_distance ||
                           search->exclusion >= 0 || search->metric == NF_METRIC_DTW))
        fail_usage("--profile gives all Euclidean distances of one query, so it takes no "
                   "-k, --max-distance, --exclusion, --many or --metric dtw");
}

const command SEARCH_COMMAND = {
    .name = "search",
    .operands = "[QUERY] SERIES",
    .least_inputs = 1,
    .most_inputs = 2,
    .groups = FOR_SEARCH | FOR_READING | FOR_MATCHING | FOR_OUTPUT | FOR_ALL,
    .summary = "the places in a long series that look like a query",
    .details = "Writes position,distance, best first, and the time if SERIES has a time column. "
               "SERIES is streamed, so it may have any length. Missing cells are gaps, which keep "
               "their positions and never match.",
    .check = check,
    .run = run,
};
