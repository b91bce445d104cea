#include "picks.h"

#include <math.h>
#include <string.h>

int64_t series_start(const nf_collection *series, int64_t index) {
    return series->offsets ? series->offsets[index] : index * series->values.shape[1];
}

int64_t series_length(const nf_collection *series, int64_t index) {
    return series_start(series, index + 1) - series_start(series, index);
}

nf_array with_channels(nf_array series) {
    if (series.ndim == 1) series.shape[1] = 1;
    series.ndim = 2;
    return series;
}

nf_array series_view(const nf_collection *series, int64_t index) {
    const nf_array *values = &series->values;
    const int axis = series->offsets ? 0 : 1;
    return with_channels(
        (nf_array){.data = cell_of(values, series->offsets ? series->offsets[index] : index, 0),
                   .dtype = values->dtype,
                   .ndim = values->ndim - axis,
                   .shape = {series_length(series, index), values->shape[axis + 1]},
                   .strides = {values->strides[axis], values->strides[axis + 1]}});
}

static nf_collection gather(session *job, const nf_array *picks) {
    const nf_collection *all = &job->inputs[0].series;
    const int64_t *indices = picks->data, count = picks->shape[0];
    const int64_t channels = series_view(all, 0).shape[1];
    const size_t size = nf_dtype_size(all->values.dtype);

    int64_t *offsets = allocate(job, (double)count + 1, sizeof *offsets, "the picks");
    for (int64_t at = 0; at < count; at++)
        offsets[at + 1] = offsets[at] + series_length(all, indices[at]);
    char *to = allocate(job, (double)(offsets[count] * channels), size, "the picks");
    const nf_collection picked = {
        nf_array_2d(to, (nf_dtype)all->values.dtype, offsets[count], channels), offsets, count};
    for (int64_t at = 0; at < count; at++) {
        const nf_array from = series_view(all, indices[at]);
        for (int64_t sample = 0; sample < from.shape[0]; sample++)
            for (int64_t channel = 0; channel < channels; channel++)
                to = mempcpy(to, cell_of(&from, sample, channel), size);
    }
    return picked;
}

double least_distance(session *job, const nf_array *picks) {
    const int64_t count = picks->shape[0];
    if (count < 2) return INFINITY;
    nf_collection picked = gather(job, picks);
    const nf_array nearest = allocate_matrix(job, NF_INT64, count, 1, "the picks");
    const nf_array distances = allocate_matrix(job, picked.values.dtype, count, 1, "the picks");
    nf_neighbors_options options = NF_NEIGHBORS_OPTIONS_INIT;
    options.measure = &job->given.measure;
    check_job(job, nf_neighbors(job->context, &picked, NULL, &options, &nearest, &distances));
    double least = INFINITY;
    for (int64_t at = 0; at < count; at++) least = fmin(least, cell_at(&distances, at, 0));
    return least;
}
