/* nearfar matrix-profile, motifs and discords. */
#include <inttypes.h>

#include "input/windows.h"
#include "output/columns.h"
#include "output/measure.h"
#include "plot/plot.h"

static void start(session *job, int32_t normalize, windowed *held) {
    read_windowed(job, held);
    const nf_measure measure = measure_of_windows(normalize);
    tell_measure(&measure);
}

static nf_known_profile known_in(const nf_result *profile) {
    return (nf_known_profile){*nf_result_array(profile, "distances"),
                              *nf_result_array(profile, "indices")};
}

/* A plot shows the whole profile, from which the extremes then come. Returns NULL without one. */
static const nf_known_profile *profile_for_plot(session *job, const windowed *held,
                                                nf_matrix_profile_options options,
                                                nf_known_profile *known) {
    if (!job->given.plot) return NULL;
    check_job(job, nf_matrix_profile(job->context, held->series, held->length, NULL, &options,
                                     &job->plotted));
    *known = known_in(job->plotted);
    return known;
}

static column part_of(const nf_result *result, const char *name, const char *heading) {
    const nf_array *part = nf_result_array(result, name);
    return (column){.heading = heading, part->dtype, part->data};
}

static void check_reported(const session *job, windowed *held, const char *name) {
    const nf_array *positions = nf_result_array(job->result, name);
    for (int64_t at = 0; at < positions->shape[0]; at++)
        refuse_holes(job, held->files, ((const int64_t *)positions->data)[at], held->length,
                     NF_WHOLE_WINDOW);
}

static void add_times(session *job, report *result, recording *file, const char *heading,
                      const int64_t *positions) {
    if (file->info.has_times && job->form != FORMAT_NPY)
        add_column(
            job, result,
            (column){.heading = heading, TEXTS, times_at(job, file, positions, result->rows)});
}

static void finish(session *job, const report *result, int64_t count, const char *noun) {
    write_report(&job->out, job->form, result);
    tell("%" PRId64 " %s%s, %s", count, noun, plural(count), describe_effort(job).text);
}

/* The three closest pairs, if the profile holds them, and the three discords. */
static void plot_with_extremes(session *job, windowed *held) {
    const nf_matrix_profile_options *given = &job->given.matrix_profile;
    const nf_known_profile known = known_in(job->result);
    nf_motifs_options pairs = NF_MOTIFS_OPTIONS_INIT;
    pairs.matches = 2;
    pairs.exclusion = given->exclusion;
    pairs.normalize = given->normalize;
    nf_discords_options odd = NF_DISCORDS_OPTIONS_INIT;
    odd.side = given->side;
    nf_result *motifs = NULL;
    check_job(job,
              nf_discords(job->context, held->series, held->length, &known, &odd, &job->plotted));
    if (job->given.input_count == 1 && given->side == NF_SIDE_BOTH)
        check_job(job,
                  nf_motifs(job->context, held->series, held->length, &known, &pairs, &motifs));
    plot_matrix_profile(
        job, held->files,
        &(profile_findings){held->length, given->normalize, job->result, motifs, job->plotted});
    nf_result_free(motifs);
}

static void run_profile(session *job) {
    const nf_matrix_profile_options *options = &job->given.matrix_profile;
    const int last = job->given.input_count - 1;
    windowed held = {.length = 0};
    start(job, options->normalize, &held);
    for (int at = 0; at <= last; at++)
        refuse_holes(job, &held.files[at], 0, INT64_MAX, NF_WHOLE_WINDOW);
    check_job(job, nf_matrix_profile(job->context, held.series, held.length,
                                     last ? &held.series[1] : NULL, options, &job->result));
    const int64_t windows = nf_result_array(job->result, "indices")->shape[0], k = options->k;
    report result = {.rows = windows * k};
    int64_t *positions = allocate(job, (double)result.rows, sizeof *positions, "the positions");
    int64_t *ranks = allocate(job, k > 1 ? (double)result.rows : 0, sizeof *ranks, "the ranks");
    for (int64_t row = 0; row < result.rows; row++) positions[row] = row / k;
    for (int64_t row = 0; k > 1 && row < result.rows; row++) ranks[row] = row % k;
    const column neighbors = part_of(job->result, "indices", "neighbor");
    add_column(job, &result, (column){.heading = "position", NF_INT64, positions});
    if (k > 1) add_column(job, &result, (column){.heading = "rank", NF_INT64, ranks});
    add_column(job, &result, part_of(job->result, "distances", "distance"));
    add_column(job, &result, neighbors);
    add_times(job, &result, held.files, "time", positions);
    add_times(job, &result, &held.files[last], "neighbor_time", neighbors.items);
    finish(job, &result, windows, "window");
    if (job->given.plot) plot_with_extremes(job, &held);
    close_windowed(&held);
}

static void run_motifs(session *job) {
    const nf_motifs_options *options = &job->given.motifs;
    const nf_matrix_profile_options whole = {sizeof whole, 1, options->exclusion,
                                             options->normalize, NF_SIDE_BOTH};
    windowed held = {.length = 0};
    nf_known_profile known;
    start(job, options->normalize, &held);
    check_job(job, nf_motifs(job->context, held.series, held.length,
                             profile_for_plot(job, &held, whole, &known), options, &job->result));
    check_reported(job, &held, "positions");
    const nf_array *offsets = nf_result_array(job->result, "offsets");
    const int64_t count = offsets->shape[0] - 1, *starts = offsets->data;
    report result = {.rows = starts[count]};
    int64_t *motifs = allocate(job, (double)result.rows, sizeof *motifs, "the motifs");
    for (int64_t motif = 0; motif < count; motif++)
        for (int64_t row = starts[motif]; row < starts[motif + 1]; row++) motifs[row] = motif;
    const column positions = part_of(job->result, "positions", "position");
    add_column(job, &result, (column){.heading = "motif", NF_INT64, motifs});
    add_column(job, &result, positions);
    add_column(job, &result, part_of(job->result, "distances", "distance"));
    add_times(job, &result, held.files, "time", positions.items);
    finish(job, &result, count, "motif");
    if (job->given.plot)
        plot_matrix_profile(
            job, held.files,
            &(profile_findings){held.length, options->normalize, job->plotted, job->result, NULL});
    close_windowed(&held);
}

static void run_discords(session *job) {
    const nf_discords_options *options = &job->given.discords;
    const nf_matrix_profile_options whole = {sizeof whole, 1, options->exclusion,
                                             options->normalize, options->side};
    windowed held = {.length = 0};
    nf_known_profile known;
    start(job, options->normalize, &held);
    check_job(job, nf_discords(job->context, held.series, held.length,
                               profile_for_plot(job, &held, whole, &known), options, &job->result));
    check_reported(job, &held, "positions");
    check_reported(job, &held, "neighbors");
    const int64_t warmup = *(const int64_t *)nf_result_array(job->result, "warmup")->data;
    if (warmup > 0)
        tell("--warmup %" PRId64 ": so many windows at the %s are no discords", warmup,
             options->side == NF_SIDE_RIGHT ? "end" : "start");
    const column positions = part_of(job->result, "positions", "position"),
                 neighbors = part_of(job->result, "neighbors", "neighbor");
    report result = {.rows = nf_result_array(job->result, "positions")->shape[0]};
    add_column(job, &result, positions);
    add_column(job, &result, part_of(job->result, "distances", "distance"));
    add_column(job, &result, neighbors);
    add_times(job, &result, held.files, "time", positions.items);
    add_times(job, &result, held.files, "neighbor_time", neighbors.items);
    finish(job, &result, result.rows, "discord");
    if (job->given.plot)
        plot_matrix_profile(
            job, held.files,
            &(profile_findings){held.length, options->normalize, job->plotted, NULL, job->result});
    close_windowed(&held);
}

static void check_profile(const settings *given) {
    const nf_matrix_profile_options *options = &given->matrix_profile;
    check_windows(given);
    if (given->input_count > 1 &&
        (options->side != NF_SIDE_BOTH || options->exclusion != NF_DEFAULT_EXCLUSION))
        fail_usage("--side and --exclusion are for one series alone, and OTHER is given");
}

enum { COMMON_GROUPS = FOR_WINDOWS | FOR_READING | FOR_OUTPUT | FOR_ALL };

const command MATRIX_PROFILE_COMMAND = {
    .name = "matrix-profile",
    .operands = "SERIES [OTHER]",
    .least_inputs = 1,
    .most_inputs = 2,
    .groups = FOR_MATRIX_PROFILE | FOR_MATCHING | COMMON_GROUPS,
    .summary = "the nearest neighbour of each window of a long series",
    .details = "Writes position,distance,neighbor for each window of SERIES, and their times if "
               "there is a time column. "
               "Neighbours lie in OTHER, or else in SERIES itself. With -k, a window has a row for "
               "each rank. "
               "A window that holds a gap has none: inf and -1.",
    .check = check_profile,
    .run = run_profile,
};

const command MOTIFS_COMMAND = {
    .name = "motifs",
    .operands = "SERIES",
    .least_inputs = 1,
    .most_inputs = 1,
    .groups = FOR_MOTIFS | COMMON_GROUPS,
    .summary = "what repeats in a long series",
    .details = "Writes motif,position,distance, and the time if there is a time column. A motif "
               "starts with the closest "
               "pair of windows that is left. Further matches of the first follow, and distances "
               "are from the first.",
    .check = check_windows,
    .run = run_motifs,
};

const command DISCORDS_COMMAND = {
    .name = "discords",
    .operands = "SERIES",
    .least_inputs = 1,
    .most_inputs = 1,
    .groups = FOR_DISCORDS | COMMON_GROUPS,
    .summary = "what is odd in a long series",
    .details = "Writes position,distance,neighbor for the windows farthest from their nearest "
               "neighbours, and their "
               "times if there is a time column. Discords lie more than a window's length apart.",
    .check = check_windows,
    .run = run_discords,
};
