/* CalDTWDistMatrixMN and CalDTWDistMatrixMNSigroot: distances between two folders of signals. */
#include <inttypes.h>

#include "compat/compat.h"
#include "compat/signals.h"

enum { ROWS, COLUMNS, ROOT };

static double count_pairs(const double *counts) {
    return counts[ROWS] * counts[COLUMNS];
}

static void run(session *job, const char *const *values) {
    read_signals(job, values[ROOT] ? values[ROOT] : SIGNAL_ROOT, count_pairs);
    const nf_collection *rows = &job->inputs[ROWS].series, *columns = &job->inputs[COLUMNS].series;
    float *distances = allocate(job, (double)rows->count * (double)columns->count,
                                sizeof *distances, "the distances");
    const nf_array matrix = nf_array_2d(distances, NF_FLOAT32, rows->count, columns->count);
    nf_distances_options options = NF_DISTANCES_OPTIONS_INIT;
    options.measure = &job->given.measure;
    check_job(job, nf_distances(job->context, rows, columns, &options, &matrix));

    sink_open(&job->out);
    for (int64_t row = 0; row < rows->count && !job->out.error; row++)
        write_values(&job->out, distances + row * columns->count, columns->count);
    sink_finish(&job->out);
    tell("%" PRId64 " x %" PRId64 " distances, %s", rows->count, columns->count,
         describe_effort(job).text);
}

const drop_in DISTANCE_MATRIX = {
    .name = "CalDTWDistMatrixMN",
    .usage = "-i_M DIR -i_N DIR -o OUT",
    .flags = {[ROWS] = "-i_M", [COLUMNS] = "-i_N"},
    .folders = 2,
    .run = run,
};

const drop_in DISTANCE_MATRIX_SIGROOT = {
    .name = "CalDTWDistMatrixMNSigroot",
    .usage = "-i_M DIR -i_N DIR -o OUT -sig_root ROOT",
    .flags = {[ROWS] = "-i_M", [COLUMNS] = "-i_N", [ROOT] = "-sig_root"},
    .folders = 2,
    .run = run,
};
