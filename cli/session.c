#include "session.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "convert.h"
#include "input/headings.h"
#include "input/watch.h"
#include "output/places.h"

typedef struct block {
    struct block *earlier;
    void *data;
} block;

nf_context *create_context(const settings *given) {
    nf_context *context = nf_context_create();
    if (!context) fail("out of memory");
    const int32_t threads = given->threads > INT32_MAX ? INT32_MAX : (int32_t)given->threads;
    if (nf_context_set_device(context, given->device) != NF_OK ||
        nf_context_set_threads(context, threads) != NF_OK)
        fail_usage("--%s", nf_context_error(context));
    nf_context_set_progress(context, show_progress, NULL);
    return context;
}

static void protect_input(const char *flag, const sink *out, const char *path) {
    const char *file = file_behind(out);
    if (!path || !file) return;
    if (out->path && (lies_in(file, path) || lies_in(out->path, path)))
        fail_usage("--%s %s lies in %s, all of whose files are input", flag, out->path, path);
    if (!same_file(file, strcmp(path, "-") == 0 ? "/dev/stdin" : path) &&
        !is_linked_from(file, path))
        return;
    if (!out->path) fail_usage("standard output would write into the input %s", path);
    fail_usage("--%s %s would overwrite an input", flag, out->path);
}

static void prepare_output(const settings *given, const char *flag, const char *path, sink *out) {
    sink_prepare(out, path);
    sink_probe(out);
    for (int at = 0; at < given->input_count; at++) protect_input(flag, out, given->inputs[at]);
    protect_input(flag, out, init_file(given));
    protect_input(flag, out, given->reading.names);
}

static void keep_apart(const char *flag, const sink *out, const char *other_flag,
                       const sink *other) {
    if (same_sink(out, other))
        fail_usage("--%s and --%s must be different files", flag, other_flag);
}

void open_session(session *job, const command *chosen) {
    const settings *given = &job->given;
    const char *flag = chosen->groups & FOR_PCA ? "components" : "centers";
    set_quiet(given->quiet);
    job->context = create_context(given);
    settle_options(job->context, chosen->groups, &job->given);
    job->form = choose_format("output", given->output);
    if (job->form == FORMAT_PARQUET) check_parquet("output");
    prepare_output(given, "output", given->output, &job->out);
    job->out.threads = nf_context_threads(job->context);
    if (given->model_output) {
        job->model_form = choose_format(flag, given->model_output);
        if (job->model_form == FORMAT_PARQUET)
            fail_usage("--%s must end in .csv, .tsv, .json or .npy, which hold its notes", flag);
        prepare_output(given, flag, given->model_output, &job->model_out);
        keep_apart(flag, &job->model_out, "output", &job->out);
    }
    if (!given->plot) return;
    const char *extension = extension_of(given->plot);
    if (extension && strcasecmp(extension, ".svg") != 0)
        fail_usage("--plot must end in .svg, not %s", extension);
    prepare_output(given, "plot", given->plot, &job->plot_out);
    keep_apart("plot", &job->plot_out, "output", &job->out);
    if (given->model_output) keep_apart("plot", &job->plot_out, flag, &job->model_out);
}

void close_session(session *job) {
    clear_progress();
    while (job->blocks) {
        block *gone = job->blocks;
        job->blocks = gone->earlier;
        free(gone->data);
        free(gone);
    }
    for (int at = 0; at < MOST_INPUTS; at++) nf_result_free(job->inputs[at].loaded);
    nf_result_free(job->result);
    nf_result_free(job->plotted);
    nf_result_free(job->kit);
    nf_result_free(job->pore_model);
    free(job->given.run);
    nf_context_free(job->context);
}

void require_memory(const session *job, double bytes, const char *what) {
    if (nf_require_memory(job->context, bytes, what) != NF_OK)
        fail("%s", nf_context_error(job->context));
}

static void *own(session *job, void *data, double bytes, const char *what) {
    block *added = data ? malloc(sizeof *added) : NULL;
    if (!added)
        fail("%.1f GB of memory is needed for %s, and the system refuses it", bytes / 1e9, what);
    *added = (block){job->blocks, data};
    job->blocks = added;
    return data;
}

void *allocate(session *job, double count, size_t size, const char *what) {
    const double bytes = count * (double)size;
    require_memory(job, bytes, what);
    return own(job, bytes < 0x1p52 ? calloc((size_t)bytes + 1, 1) : NULL, bytes, what);
}

nf_array allocate_matrix(session *job, int32_t dtype, int64_t rows, int64_t columns,
                         const char *what) {
    void *data = allocate(job, (double)rows * (double)columns, nf_dtype_size(dtype), what);
    return nf_array_2d(data, (nf_dtype)dtype, rows, columns);
}

char *keep_text(session *job, const char *form, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, form);
    const int length = vasprintf(&text, form, arguments);
    va_end(arguments);
    return own(job, length < 0 ? NULL : text, 0, "a text");
}

void print_warnings(const char *lines) {
    while (*lines) {
        const size_t length = strcspn(lines, "\n");
        tell_warning("%.*s", (int)length, lines);
        lines += length + (lines[length] == '\n');
    }
}

input *name_input(session *job, int index) {
    input *source = &job->inputs[index];
    source->path = job->given.inputs[index];
    source->name = strcmp(source->path, "-") == 0 ? "standard input" : source->path;
    watch_input(source->path);
    source->path = converted_input(source->path, job->given.part);
    return source;
}

/* The library knows a copy only by its path. */
static message name_in(const input *source, const char *text) {
    return replace_text(text, strcmp(source->path, "-") ? source->path : source->name,
                        source->name);
}

message spell_input(const input *source, bool flags) {
    return name_in(source, spell_reading(&source->said, flags).text);
}

static heading_list columns_of(const input *source, const nf_load_options *options) {
    heading_list list = {.are_channels = options->layout == NF_LAYOUT_LONG};
    list.texts = nf_result_texts(source->loaded, "columns", &list.count);
    /* One series has a column for each channel, unless it is a single row. */
    if (options->content == NF_CONTENT_SERIES)
        list.are_channels = source->series.values.ndim > 1 || list.count == 1;
    return list;
}

nf_status try_input(session *job, int index, const nf_load_options *options) {
    input *source = &job->inputs[index];
    if (options->names) watch_input(options->names);
    nf_load_options mapped = *options;
    mapped.map = 1; /* so that an array may be larger than memory */
    mapped.as_vectors = job->given.takes_vectors;
    nf_result_free(source->loaded);
    source->loaded = NULL;
    const nf_status status = nf_load(job->context, source->path, &mapped, &source->loaded);
    source->said = *nf_context_message(job->context, status);
    if (status != NF_OK) return status;
    source->series = nf_result_collection(source->loaded);
    source->columns = columns_of(source, options);
    return NF_OK;
}

void accept_input(session *job, int index, nf_status status) {
    const input *source = &job->inputs[index];
    const message said = spell_input(source, !job->is_drop_in);
    if (status != NF_OK) fail("%s", said.text);
    for (int64_t at = 0; source->columns.texts && at < source->columns.count; at++)
        if (is_text_column(source->path, source->columns.texts[at]))
            fail("%s: column '%s' holds numbers as text or as categories; convert it to numbers, "
                 "or leave it out with "
                 "--ignore-columns or --label-column",
                 source->name, source->columns.texts[at]);
    tell("%s", name_in(source, *nf_result_texts(source->loaded, "summary", NULL)).text);
    print_warnings(said.text);
    job->job_started = seconds_now();
}

void read_input(session *job, int index, const nf_load_options *options) {
    (void)name_input(job, index);
    accept_input(job, index, try_input(job, index, options));
}

void read_inputs(session *job, nf_content content) {
    nf_load_options options = job->given.reading;
    options.content = (int32_t)content;
    for (int at = 0; at < job->given.input_count; at++) {
        read_input(job, at, &options);
        options.names = NULL;
    }
    if (job->given.input_count == 2) match_columns(job, &job->inputs[0], &job->inputs[1]);
}

int64_t find_text(const nf_result *loaded, const char *name, const char *text) {
    int64_t count;
    const char *const *texts = nf_result_texts(loaded, name, &count);
    for (int64_t at = 0; at < count; at++)
        if (strcmp(texts[at], text) == 0) return at;
    return -1;
}

const input *last_input(const session *job) {
    return &job->inputs[job->given.input_count - 1];
}

int32_t working_type(const session *job) {
    return job->inputs[0].series.values.dtype == NF_FLOAT32 ? last_input(job)->series.values.dtype
                                                            : NF_FLOAT64;
}

double as_printed(const session *job, double limit) {
    return working_type(job) == NF_FLOAT32 && fabs(limit) <= FLT_MAX ? (float)limit : limit;
}

/* The library counts the rows that it was given. Returns the input's number for the first that an
 * error names, if rows before it were dropped; or else -1. */
static int64_t row_before_dropping(const session *job, const nf_message *said) {
    const input *source = NULL;
    int64_t index = -1;
    for (const nf_mention *at = said->mentions; at < said->mentions + said->mention_count; at++) {
        if (index < 0 && at->name[0] >= '0' && at->name[0] <= '9')
            index = strtoll(at->name, NULL, 10);
        if (!source && strcmp(at->name, "X") == 0) source = &job->inputs[0];
        if (!source && strcmp(at->name, "Y") == 0) source = last_input(job);
    }
    const nf_array *rows = source ? nf_result_array(source->loaded, "rows") : NULL;
    if (!rows || index < 0 || index >= rows->shape[0]) return -1;
    const int64_t row = ((const int64_t *)rows->data)[index];
    return row == index ? -1 : row;
}

void check_job(session *job, nf_status status) {
    const message said = spell_job(nf_context_message(job->context, status), job->inputs[0].name,
                                   last_input(job)->name);
    clear_progress();
    const int64_t row =
        status == NF_OK ? -1 : row_before_dropping(job, nf_context_message(job->context, status));
    if (row >= 0) fail("%s (that was row %" PRId64 " before --drop-missing)", said.text, row);
    if (status != NF_OK) fail("%s", said.text);
    print_warnings(said.text);
    if (job->device_used[0]) return; /* later calls only serve the summary */
    job->job_seconds = seconds_now() - job->job_started;
    (void)snprintf(job->device_used, sizeof job->device_used, "%s",
                   nf_context_device_used(job->context));
}

effort_text describe_effort(const session *job) {
    effort_text effort;
    (void)snprintf(effort.text, sizeof effort.text, "on %s in %.*f s", job->device_used,
                   job->job_seconds < 1 ? 3 : 1, job->job_seconds);
    return effort;
}
