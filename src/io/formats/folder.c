/* A folder with one series a file. Threads read batches of files, which are then joined. */
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <unistd.h>

#include "core/threads.h"
#include "io/formats/formats.h"
#include "io/table/doubts.h"
#include "io/text/scan.h"

enum { MOST_IN_BATCH = 128, PLAIN_FILE_BYTES = 256 << 10 };

/* The one file's shape, and the type in which its batch holds it. */
typedef struct member {
    int64_t length, channels;
    nf_dtype dtype;
} member;

typedef struct batch {
    nf_bytes values;
    /* A file that is not plain numbers is read by a call of its own, in this context. */
    nf_context *inner;
    nf_status status;
} batch;

typedef struct reading {
    nf_context *context;
    const char *path;
    nf_load_options options; /* for each file */
    bool may_be_plain;
    nf_listing listing;
    member *members;
    nf_bytes *pauses; /* for each member, if they are queries */
    batch *batches;
    int64_t batch_size, batch_count;
    char *texts; /* PLAIN_FILE_BYTES for each worker */
    atomic_llong first_failed;
    nf_loaded *loaded;
    nf_dtype dtype;
} reading;

/* The size of a small file read into `text`, or 0 to leave it to the general reader. */
static size_t read_small_file(const reading *job, const char *name, char *text) {
    const int file = openat(dirfd(job->listing.folder), name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return 0;
    size_t size = 0;
    ssize_t got;
    while ((got = read(file, text + size, PLAIN_FILE_BYTES - size)) > 0) size += (size_t)got;
    (void)close(file);
    return got == 0 && size < PLAIN_FILE_BYTES ? size : 0;
}

/* The usual file, a plain number a line, needs no guesses. Returns 0 for any other. */
static int64_t parse_plain(const char *at, const char *end, nf_dtype dtype, char *to) {
    const size_t size = nf_real_size(dtype);
    for (int64_t count = 0;; count++) {
        while (at < end && (nf_is_line_end(*at) || *at == ' ')) at++;
        if (at == end) return count;
        at = nf_scan_number(at, end, '.', dtype, to + (size_t)count * size);
        while (at && at < end && *at == ' ') at++;
        if (!at || (at < end && !nf_is_line_end(*at))) return 0;
    }
}

static nf_status append_series(nf_context *context, const nf_array *series, nf_bytes *values,
                               member *file) {
    *file = (member){series->shape[0], series->ndim > 1 ? series->shape[1] : 1,
                     (nf_dtype)series->dtype};
    const size_t size = nf_real_size(file->dtype);
    NF_TRY(
        nf_bytes_reserve(context, values, (double)(file->length * file->channels) * (double)size));
    for (int64_t at = 0; at < file->length; at++)
        for (int64_t channel = 0; channel < file->channels; channel++, values->size += size)
            memcpy(values->data + values->size,
                   (const char *)series->data + at * series->strides[0] +
                       (series->ndim > 1 ? channel * series->strides[1] : 0),
                   size);
    return NF_OK;
}

/* Passes a cancel on to the inner call. */
typedef struct relay {
    nf_context *context;
    int worker;
} relay;

static int relay_progress(void *user, const char *unit, double done, double total) {
    (void)unit, (void)done, (void)total;
    const relay *to = user;
    return nf_progress_add(to->context, to->worker, 0) != NF_OK;
}

static nf_status read_any_file(const reading *job, int64_t index, batch *part, int worker) {
    char path[PATH_MAX + NAME_MAX + 2] = "";
    const bool slash = job->path[strlen(job->path) - 1] == '/';
    nf_print(path, "%s%s%s", job->path, slash ? "" : "/", job->listing.names[index]);
    if (!part->inner) part->inner = nf_context_create();
    nf_context *inner = part->inner;
    if (!inner) return nf_fail(job->context, NF_ERROR_MEMORY, "out of memory for reading %s", path);
    relay to = {job->context, worker};
    nf_context_set_progress(inner, relay_progress, &to);
    inner->wanted_threads = 1;
    part->status = nf_call_begin(inner);
    if (part->status != NF_OK) return NF_OK;
    nf_loaded loaded = {0};
    nf_status status = nf_read_file(inner, path, NULL, &job->options, &loaded);
    if (job->pauses) nf_bytes_move(&job->pauses[index], &loaded.steps.judged);
    if (status == NF_OK)
        status = append_series(inner, &loaded.data, &part->values, &job->members[index]);
    nf_loaded_free(&loaded);
    part->status = nf_call_end(inner, status);
    return NF_OK;
}

static nf_status read_member(const reading *job, int64_t index, batch *part, int worker) {
    char *text = job->texts + (size_t)worker * PLAIN_FILE_BYTES;
    const size_t size =
        job->may_be_plain ? read_small_file(job, job->listing.names[index], text) : 0;
    const nf_dtype dtype = nf_text_dtype(&job->options);
    /* A number and its line end take two bytes or more. */
    NF_TRY(nf_bytes_reserve(job->context, &part->values,
                            (0.5 * (double)size + 2) * (double)nf_real_size(dtype)));
    char *values = part->values.data + part->values.size;
    const int64_t length = parse_plain(text, text + size, dtype, values);
    /* pandas heads a lone column with 0. */
    const bool may_be_headed = job->options.header == NF_HEADER_GUESS && size > 1 &&
                               text[0] == '0' && nf_is_line_end(text[1]);
    if (length == 0 || may_be_headed ||
        (!job->options.missing_values && nf_has_fill(values, dtype, length, 1)))
        return read_any_file(job, index, part, worker);
    job->members[index] = (member){length, 1, dtype};
    part->values.size += (size_t)length * nf_real_size(dtype);
    return NF_OK;
}

static nf_status read_batch(void *argument, int64_t index, int worker) {
    reading *job = argument;
    /* Earlier batches still run, so that the fault reported is the first in order. */
    if (index > atomic_load(&job->first_failed)) return NF_OK;
    batch *part = &job->batches[index];
    const int64_t first = index * job->batch_size;
    const int64_t end = nf_min(job->listing.count, first + job->batch_size);
    for (int64_t at = first; at < end && part->status == NF_OK; at++) {
        /* Files of both types may share a batch. */
        part->values.size = (size_t)nf_round_up((int64_t)part->values.size, sizeof(double));
        NF_TRY(read_member(job, at, part, worker));
    }
    if (part->status != NF_OK) {
        atomic_store(&job->first_failed, index);
        return NF_OK;
    }
    nf_context_free(part->inner);
    part->inner = NULL;
    nf_bytes_shrink(&part->values, part->values.size);
    return nf_progress_add(job->context, worker, (double)(end - first));
}

static nf_status copy_batch(void *argument, int64_t index, int worker) {
    (void)worker;
    const reading *job = argument;
    const int64_t *offsets = (const int64_t *)job->loaded->offsets.data;
    const size_t size = nf_real_size(job->dtype);
    const char *from = job->batches[index].values.data;
    const int64_t end = nf_min(job->listing.count, (index + 1) * job->batch_size);
    for (int64_t at = index * job->batch_size; at < end; at++) {
        const member file = job->members[at];
        const int64_t count = file.length * file.channels;
        char *to = job->loaded->storage.data + (size_t)(offsets[at] * file.channels) * size;
        if (file.dtype == job->dtype) memcpy(to, from, (size_t)count * size);
        for (int64_t item = 0; file.dtype != job->dtype && item < count; item++)
            nf_set_real(to, job->dtype, item, nf_get_real(from, file.dtype, item));
        from += nf_round_up(count * (int64_t)nf_real_size(file.dtype), sizeof(double));
    }
    nf_bytes_free(&job->batches[index].values);
    return NF_OK;
}

static nf_status join_batches(reading *job) {
    nf_context *context = job->context;
    nf_loaded *loaded = job->loaded;
    const char **names = job->listing.names;
    const int64_t channels = job->members[0].channels;
    int64_t total = 0;
    job->dtype = NF_FLOAT32;
    NF_TRY(nf_bytes_append_int64(context, &loaded->offsets, total));
    for (int64_t at = 0; at < job->listing.count; at++) {
        const member file = job->members[at];
        if (file.channels != channels)
            return nf_fail(context, NF_ERROR_VALUE,
                           "%s: the channels differ: %s has %" PRId64 " and %s has %" PRId64,
                           job->path, names[0], channels, names[at], file.channels);
        if (file.dtype == NF_FLOAT64) job->dtype = NF_FLOAT64;
        total += file.length;
        NF_TRY(nf_bytes_append_int64(context, &loaded->offsets, total));
        NF_TRY(nf_texts_add_string(context, &loaded->names, names[at]));
        if (job->pauses) NF_TRY(nf_add_query_pauses(context, &job->pauses[at], loaded));
    }
    const double bytes = (double)(total * channels) * (double)nf_real_size(job->dtype);
    NF_TRY(nf_bytes_reserve(context, &loaded->storage, bytes));
    NF_TRY(nf_parallel_for(context, nf_workers_for(context, job->batch_count, bytes / 2e9),
                           job->batch_count, copy_batch, job));
    nf_shape_collection(loaded, job->dtype, channels);
    nf_remark(loaded, "; one a file");
    if (job->listing.folders > 0)
        nf_remark(loaded, "; folders skipped: %" PRId64, job->listing.folders);
    return NF_OK;
}

static nf_status read_files(reading *job) {
    const double seconds_per_file = 20e-6;
    nf_context *context = job->context;
    const int64_t count = job->listing.count;
    job->batch_size =
        nf_min(MOST_IN_BATCH, nf_ceil_div(count, 8 * (int64_t)nf_thread_count(context)));
    const int64_t batches = nf_ceil_div(count, job->batch_size);
    const int workers = nf_workers_for(context, batches, seconds_per_file * (double)count);
    NF_TRY(nf_alloc(context, NF_CPU, count, sizeof *job->members, "the files", &job->members));
    NF_TRY(nf_alloc(context, NF_CPU, workers, PLAIN_FILE_BYTES, "the files", &job->texts));
    NF_TRY(nf_alloc_zeros(context, batches, sizeof *job->batches, "the files", &job->batches));
    job->batch_count = batches;
    if (job->options.as_queries)
        NF_TRY(nf_alloc_zeros(context, count, sizeof *job->pauses, "the files", &job->pauses));
    atomic_store(&job->first_failed, batches);
    nf_progress_start(context, "files", (double)count);
    NF_TRY(nf_parallel_for(context, workers, batches, read_batch, job));

    for (const batch *part = job->batches; part < job->batches + batches; part++)
        if (part->status != NF_OK)
            return nf_fail(context, part->status, "%s", part->inner->error.text);
    return join_batches(job);
}

nf_status nf_read_folder(nf_context *context, const char *path, const nf_load_options *options,
                         nf_loaded *loaded) {
    if (options->content == NF_CONTENT_SERIES)
        return nf_fail(context, NF_ERROR_VALUE, "%s is a folder, but one series is needed", path);
    if (options->content == NF_CONTENT_GRAPH)
        return nf_fail(context, NF_ERROR_VALUE, "%s is a folder, but a graph is one file", path);
    if (nf_names_column(options->weight_column))
        return nf_fail(context, NF_ERROR_VALUE, "`weight_column` does not apply to a folder");
    reading job = {.context = context, .path = path, .options = *options, .loaded = loaded};
    job.options.content = NF_CONTENT_SERIES;
    job.options.map = false;
    job.options.keep_gaps = false;
    job.may_be_plain = !options->columns && !options->ignore_columns && !options->time_column &&
                       !options->id_column && !options->label_column && !options->decimal &&
                       !options->encoding && !nf_names_column(options->missing_values) &&
                       !options->comment && options->skip_rows <= 0 && options->skip_footer <= 0 &&
                       options->header != NF_HEADER_YES && options->layout == NF_LAYOUT_DEFAULT;
    nf_status status = nf_list_folder(context, path, options->file_prefix, &job.listing);
    if (status == NF_OK) status = read_files(&job);
    for (int64_t at = 0; at < job.batch_count; at++) {
        nf_bytes_free(&job.batches[at].values);
        nf_context_free(job.batches[at].inner);
    }
    for (int64_t at = 0; job.pauses && at < job.listing.count; at++) nf_bytes_free(&job.pauses[at]);
    nf_listing_close(&job.listing);
    return status;
}
