#include "compat/signals.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "output/digits.h"
#include "output/measure.h"
#include "picks.h"

typedef struct signal_path {
    char text[PATH_MAX];
} signal_path;

static signal_path path_of(const char *folder, const char *root, int64_t index) {
    signal_path path;
    (void)snprintf(path.text, sizeof path.text, "%s/%s_%" PRId64 ".txt", folder, root, index);
    return path;
}

/* To within a fifth, and far sooner than a listing. */
static double estimate_count(const char *folder, const char *root) {
    int64_t count = 1;
    while (access(path_of(folder, root, count).text, F_OK) == 0) count += 1 + count / 4;
    return (double)count;
}

static double count_lines(const char *path) {
    FILE *file = fopen(path, "re");
    if (!file) return 0;
    int64_t lines = 0;
    for (int character; (character = getc(file)) != EOF;) lines += character == '\n';
    (void)fclose(file);
    return (double)lines;
}

static bool gpu_repays(const session *job, const char *root, pair_estimate pairs) {
    const settings *given = &job->given;
    const double cells_per_core_second = 15e9, gpu_start_seconds = 0.4;
    if (strcmp(given->device, "auto") != 0) return strcmp(given->device, "cpu") != 0;
    double counts[MOST_INPUTS] = {0};
    for (int at = 0; at < given->input_count; at++)
        counts[at] = estimate_count(given->inputs[at], root);
    const double cells = pairs(counts) * count_lines(path_of(given->inputs[0], root, 0).text) *
                         count_lines(path_of(given->inputs[given->input_count - 1], root, 0).text);
    return cells > gpu_start_seconds * cells_per_core_second * nf_context_threads(job->context);
}

/* A failure needs no report: the job then takes the CPU, or fails in the same way. */
static void *start_gpu(void *context) {
    const float sample = 0;
    const nf_array series = nf_array_1d(&sample, NF_FLOAT32, 1);
    double distance;
    (void)nf_dtw(context, &series, &series, NULL, &distance);
    return NULL;
}

/* The original's arithmetic, step for step, since the picks depend on every bit. Returns the
 * fault, or NULL. */
static const char *normalize(float *values, int64_t length) {
    double sum = 0;
    bool varies = false;
    for (int64_t at = 0; at < length; at++) {
        sum += values[at];
        varies |= values[at] != values[0];
    }
    if (!varies) return "is constant";
    const float mean = (float)sum / (float)length;
    float squares = 0;
    for (int64_t at = length - 1; at >= 0; at--)
        squares += (values[at] - mean) * (values[at] - mean);
    const float deviation = sqrtf(squares / (float)length);
    if (!(deviation > 0 && isfinite(deviation))) return "has a variance that float32 cannot hold";
    for (int64_t at = 0; at < length; at++) values[at] = (values[at] - mean) / deviation;
    return NULL;
}

static void read_folder(session *job, int index, const char *root) {
    nf_load_options options = NF_LOAD_OPTIONS_INIT;
    options.file_prefix = root;
    options.dtype = NF_FLOAT32;
    options.header = NF_HEADER_NO;
    options.missing_values = "none"; /* the original computes on any number */
    read_input(job, index, &options);
    const char *folder = job->given.inputs[index];
    const nf_collection *signals = &job->inputs[index].series;
    if (signals->values.ndim != (signals->offsets ? 1 : 2))
        fail("%s has several numbers a line, but must have one", path_of(folder, root, 0).text);
    for (int64_t at = 0; at < signals->count; at++) {
        const char *fault = normalize((float *)signals->values.data + series_start(signals, at),
                                      series_length(signals, at));
        if (fault) fail("%s %s, so it cannot be normalised", path_of(folder, root, at).text, fault);
    }
}

static void read_folders(session *job, const char *root) {
    for (int at = 0; at < job->given.input_count; at++) read_folder(job, at, root);
    nf_measure told = job->given.measure;
    told.normalize = NF_NORMALIZE_Z; /* by read_folder */
    tell_measure(&told);
}

void read_signals(session *job, const char *root, pair_estimate pairs) {
    if (!gpu_repays(job, root, pairs)) {
        read_folders(job, root);
        return;
    }
    settings on_gpu = job->given;
    if (strcmp(on_gpu.device, "auto") == 0) on_gpu.device = "cuda";
    nf_context *warm = create_context(&on_gpu);
    nf_context_set_progress(warm, NULL, NULL);
    pthread_t starter;
    const bool started = pthread_create(&starter, NULL, start_gpu, warm) == 0;
    read_folders(job, root);
    if (started) (void)pthread_join(starter, NULL);

    nf_context_free(job->context);
    job->context = warm;
    (void)nf_context_set_device(warm, job->given.device);
    nf_context_set_progress(warm, show_progress, NULL);
    job->job_started = seconds_now();
}

void write_values(sink *out, const float *values, int64_t count) {
    for (int64_t at = 0; at < count; at++) {
        char *end = put_six_places(sink_room(out, NUMBER_SIZE + 1), values[at]);
        *end++ = ' ';
        sink_advance(out, end);
    }
    sink_print(out, "\n");
}
