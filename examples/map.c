/* Maps a collection and clusters the map: of the file given, or else of made-up recordings. */
#include <inttypes.h>
#include <math.h>
#include <nearfar/nearfar.h>
#include <stdio.h>

enum { KINDS = 3, COUNT = 90, LENGTH = 48 };

static nf_status print_clusters(nf_context *context, const nf_collection *recordings) {
    nf_measure measure = NF_MEASURE_INIT;
    measure.normalize = NF_NORMALIZE_Z;
    nf_embed_options options = NF_EMBED_OPTIONS_INIT;
    options.measure = &measure;
    options.clusters = KINDS;

    nf_result *map;
    const nf_status status = nf_embed(context, recordings, &options, &map);
    if (status != NF_OK) return status;
    if (*nf_context_warning(context)) fprintf(stderr, "%s\n", nf_context_warning(context));
    const nf_array *labels = nf_result_array(map, "labels");
    int64_t sizes[KINDS] = {0};
    for (int64_t at = 0; at < labels->shape[0]; at++) sizes[((const int64_t *)labels->data)[at]]++;
    for (int kind = 0; kind < KINDS; kind++)
        printf("cluster %d: %" PRId64 " series\n", kind, sizes[kind]);
    nf_result_free(map);
    return NF_OK;
}

static nf_status map_file(nf_context *context, const char *path) {
    nf_result *file;
    nf_status status = nf_load(context, path, NULL, &file);
    if (status != NF_OK) return status;
    const nf_collection recordings = nf_result_collection(file);
    status = print_clusters(context, &recordings);
    nf_result_free(file);
    return status;
}

/* One, two or three swings, each at its own uneven pace. */
static nf_status map_made_up(nf_context *context) {
    static double values[COUNT][LENGTH];
    for (int series = 0; series < COUNT; series++)
        for (int at = 0; at < LENGTH; at++) {
            const double time = pow(at / (LENGTH - 1.0), 0.8 + 0.4 * series / COUNT);
            values[series][at] = sin(2 * acos(-1) * (1 + series % KINDS) * time);
        }
    const nf_collection recordings = {.values = nf_array_2d(values, NF_FLOAT64, COUNT, LENGTH)};
    return print_clusters(context, &recordings);
}

int main(int count, char **arguments) {
    nf_context *context = nf_context_create();
    if (!context) return 1;
    const nf_status status = count > 1 ? map_file(context, arguments[1]) : map_made_up(context);
    if (status != NF_OK) fprintf(stderr, "%s\n", nf_context_error(context));
    nf_context_free(context);
    return status != NF_OK;
}
