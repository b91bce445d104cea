/* nearfar: what is near and what is far in data, exactly, on the CPU or the GPU.
 *
 * Every job has the form  nf_status nf_job(context, inputs, options, outputs).
 * - Indices start at 0, and ties go to the lowest index.
 * - A job returns when its outputs are complete. After a failure they hold nothing of use, the
 *   context holds the reason, and it can serve the next call.
 * - Start an option struct from its NF_..._INIT macro, or pass NULL for the defaults.
 * - The library never prints or exits, and keeps no mutable global state.
 */
#ifndef NEARFAR_H
#define NEARFAR_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define NF_VERSION "0.1.0"
#define NF_API __attribute__((visibility("default")))

/* The version of the library in use; NF_VERSION is that of the header. */
NF_API const char *nf_version(void);

typedef enum nf_status {
    NF_OK = 0,
    NF_ERROR_VALUE = 1,  /* a bad value, shape, option or file content */
    NF_ERROR_TYPE = 2,   /* an element type that the call cannot take */
    NF_ERROR_MEMORY = 3, /* too little memory; the message gives the size needed */
    NF_ERROR_DEVICE = 4, /* no usable GPU, or a fault on it */
    NF_ERROR_IO = 5,     /* a file could not be opened or read */
    NF_CANCELLED = 6     /* the progress callback asked to stop */
} nf_status;

/* ---- Context ---- */

/* Settings, scratch memory and messages. It serves one call at a time, so give each thread its
 * own. Reusing it saves the GPU's start-up. */
typedef struct nf_context nf_context;

/* Returns NULL when out of memory. Reads NEARFAR_ISA (baseline, avx2, avx512 or neon), which caps
 * the instruction set. */
NF_API nf_context *nf_context_create(void);
NF_API void nf_context_free(nf_context *context);

/* "auto" (the default), "cpu", "cuda" or "cuda:N". "auto" takes the GPU when the data is there, or
 * when the job repays start-up and upload. With "cuda", a job fails if no GPU is usable. */
NF_API nf_status nf_context_set_device(nf_context *context, const char *device);

/* 0, the default, means every CPU in the affinity mask. Threads live for one call. */
NF_API nf_status nf_context_set_threads(nf_context *context, int32_t threads);

/* The cudaStream_t on which GPU work is queued. NULL is CUDA's legacy default stream. */
NF_API void nf_context_set_stream(nf_context *context, void *stream);

/* Caps the working memory of a call, in bytes, on the device that computes; 0 means what is free.
 * nf_distances and nf_neighbors take larger data in blocks. */
NF_API nf_status nf_context_set_memory_limit(nf_context *context, int64_t bytes);

/* Runs on the calling thread, about 20 times a second, and never in a shorter call. `unit` names
 * what is counted, such as "pairs"; `total` is 0 when unknown. Return non-zero to cancel. */
typedef int (*nf_progress_callback)(void *user, const char *unit, double done, double total);
NF_API void nf_context_set_progress(nf_context *context, nf_progress_callback callback, void *user);

/* Texts about the latest call, valid until the next: why it failed, its warnings (one a line),
 * and where it ran ("cpu" or "cuda:N"). They may be empty, but are never NULL. */
NF_API const char *nf_context_error(const nf_context *context);
NF_API const char *nf_context_warning(const nf_context *context);
NF_API const char *nf_context_device_used(const nf_context *context);

/* Fails with NF_ERROR_MEMORY, naming `what` and both sizes, if the host cannot hold `bytes` more.
 * Ask before allocating a large output: the system grants memory that it cannot back. */
NF_API nf_status nf_require_memory(nf_context *context, double bytes, const char *what);

/* Texts are valid until the context's next call. */
typedef struct nf_system_info {
    uint64_t struct_size;
    const char *isa;         /* the instruction set in use */
    const char *gpu_problem; /* why there is no GPU; empty if there is one */
    int32_t threads;
    int32_t gpu_count;
} nf_system_info;
#define NF_SYSTEM_INFO_INIT                                                                        \
    { sizeof(nf_system_info), NULL, NULL, 0, 0 }

typedef struct nf_gpu_info {
    uint64_t struct_size;
    char name[256];
    int64_t memory;     /* bytes */
    int32_t capability; /* 90 for compute capability 9.0 */
    int32_t multiprocessors;
} nf_gpu_info;
#define NF_GPU_INFO_INIT                                                                           \
    { sizeof(nf_gpu_info), {0}, 0, 0, 0 }

/* What this machine offers. Having no GPU is no error for nf_info. */
NF_API nf_status nf_info(nf_context *context, nf_system_info *info);
NF_API nf_status nf_info_gpu(nf_context *context, int32_t index, nf_gpu_info *info);

/* ---- Arrays ---- */

/* A job computes in float32 if all its inputs are float32, and otherwise in float64. That is its
 * working type, and the type of the distances that it returns. */
typedef enum nf_dtype {
    NF_FLOAT32 = 1,
    NF_FLOAT64 = 2,
    NF_INT8 = 3,
    NF_INT16 = 4,
    NF_INT32 = 5,
    NF_INT64 = 6,
    NF_UINT8 = 7,
    NF_UINT16 = 8,
    NF_UINT32 = 9,
    NF_UINT64 = 10,
    NF_FLOAT16 = 11,
    NF_BFLOAT16 = 12
} nf_dtype;

/* Bytes an element; 0 for an unknown type. */
NF_API size_t nf_dtype_size(int32_t dtype);

typedef enum nf_device { NF_CPU = 0, NF_CUDA = 1 } nf_device;

#define NF_MAX_DIMS 4

/* A view of the caller's memory, aligned to its element size. Inputs may have any strides.
 * Outputs are C-contiguous, and lie on the host or on the GPU that computes. */
typedef struct nf_array {
    void *data;
    int32_t dtype; /* nf_dtype */
    int32_t ndim;
    int32_t device;       /* nf_device */
    int32_t device_index; /* which GPU */
    int64_t shape[NF_MAX_DIMS];
    int64_t strides[NF_MAX_DIMS]; /* bytes */
} nf_array;

/* Tells GCC that making a view does not read the memory, which may be a fresh output. */
#if __GNUC__ >= 11 && !defined(__clang__)
#define NF_VIEW_ONLY __attribute__((access(none, 1)))
#else
#define NF_VIEW_ONLY
#endif

/* C-contiguous views of host memory. */
NF_API nf_array nf_array_1d(const void *data, nf_dtype dtype, int64_t length) NF_VIEW_ONLY;
NF_API nf_array nf_array_2d(const void *data, nf_dtype dtype, int64_t rows,
                            int64_t columns) NF_VIEW_ONLY;
NF_API nf_array nf_array_3d(const void *data, nf_dtype dtype, int64_t count, int64_t length,
                            int64_t channels) NF_VIEW_ONLY;

/* A series is an array of shape (length) or (length, channels), with 1 to 2^30 finite samples.
 *
 * Without offsets, a collection's values have shape (n, length) or (n, length, channels), and
 * `count` is not read. With them, the values have shape (total) or (total, channels), and series
 * i is the samples from offsets[i] up to offsets[i + 1]. */
typedef struct nf_collection {
    nf_array values;
    const int64_t *offsets; /* count + 1 numbers in host memory, or NULL */
    int64_t count;
} nf_collection;

/* Outputs whose size is not known beforehand: named arrays and lists of texts, in host memory. */
typedef struct nf_result nf_result;

/* These return NULL if the result has no such part. Parts live as long as the result. */
NF_API const nf_array *nf_result_array(const nf_result *result, const char *name);
NF_API const char *const *nf_result_texts(const nf_result *result, const char *name,
                                          int64_t *count);
NF_API void nf_result_free(nf_result *result);

/* ---- Dynamic time warping ---- */

typedef enum nf_metric { NF_METRIC_DTW = 0, NF_METRIC_EUCLIDEAN = 1 } nf_metric;
typedef enum nf_cost { NF_COST_SQUARED = 0, NF_COST_ABSOLUTE = 1 } nf_cost;
typedef enum nf_normalize {
    NF_NORMALIZE_NONE = 0,
    NF_NORMALIZE_Z = 1,
    NF_NORMALIZE_MEAN = 2 /* for searches only */
} nf_normalize;

#define NF_NO_RADIUS (-1)

/* How two series x (n samples, index i) and y (m samples, index j) are compared. Each cell is
 *     best = min(diagonal, min(up, left) + penalty)
 * and then, for each channel in turn, best = fma(d, d, best) or best + |d|, with d = x[i] - y[j].
 * This order defines the bits, which are the same on every instruction set, thread count and GPU.
 * A distance that would be returned but overflows is an NF_ERROR_VALUE. */
typedef struct nf_measure {
    uint64_t struct_size;
    int64_t radius;    /* the band -r - max(0, n-m) <= j-i <= r + max(0, m-n), or NF_NO_RADIUS */
    double penalty;    /* not negative; added for each step off the diagonal */
    int32_t metric;    /* nf_metric; Euclidean takes only the diagonal, and needs equal lengths */
    int32_t cost;      /* nf_cost */
    int32_t root;      /* with squared cost, return the square root */
    int32_t normalize; /* nf_normalize; z: each series and channel to mean 0 and deviation 1 */
    int32_t open_ends; /* all of x matches any stretch of y; refused with a radius */
    int32_t reserved;  /* 0 */
} nf_measure;
#define NF_MEASURE_INIT                                                                            \
    { sizeof(nf_measure), NF_NO_RADIUS, 0.0, NF_METRIC_DTW, NF_COST_SQUARED, 1, 0, 0, 0 }

/* The distance between two series. Takes time in step with the cells in the band, and memory in
 * step with the lengths. (Sakoe and Chiba, 1978) */
NF_API nf_status nf_dtw(nf_context *context, const nf_array *x, const nf_array *y,
                        const nf_measure *measure, double *distance);

/* The best warping path, traced from its end. Of equal ways into a cell it takes the diagonal,
 * then (1,0), then (0,1); with open ends it stops at the first best place in y. The result holds
 * "path", int64 (steps, 2), and "distance", float64 (1). Runs on the CPU whatever the device, and
 * recomputes from checkpoints, so that memory stays in step with the lengths. */
NF_API nf_status nf_align(nf_context *context, const nf_array *x, const nf_array *y,
                          const nf_measure *measure, nf_result **result);

typedef struct nf_distances_options {
    uint64_t struct_size;
    const nf_measure *measure; /* NULL for the default */
    int64_t condensed;         /* only the pairs i < j, row by row; refused with Y or open ends */
} nf_distances_options;
#define NF_DISTANCES_OPTIONS_INIT                                                                  \
    { sizeof(nf_distances_options), NULL, 0 }

/* The distance from each series of X to each of Y, or of X itself if Y is NULL. `distances` has
 * the working type, and shape (len(X), len(Y)), or (n (n - 1) / 2) if condensed. */
NF_API nf_status nf_distances(nf_context *context, const nf_collection *X, const nf_collection *Y,
                              const nf_distances_options *options, const nf_array *distances);

typedef struct nf_neighbors_options {
    uint64_t struct_size;
    const nf_measure *measure; /* NULL for the default */
    int64_t k;
} nf_neighbors_options;
#define NF_NEIGHBORS_OPTIONS_INIT                                                                  \
    { sizeof(nf_neighbors_options), NULL, 1 }

/* For each series of X, its k nearest in Y, nearest first; if Y is NULL, in X without itself.
 * `indices` (int64) and `distances` (the working type) have shape (len(X), k). The whole matrix is
 * never held, and pruning never changes the answer. */
NF_API nf_status nf_neighbors(nf_context *context, const nf_collection *X, const nf_collection *Y,
                              const nf_neighbors_options *options, const nf_array *indices,
                              const nf_array *distances);

/* ---- Farthest-point selection ---- */

typedef enum nf_rule {
    NF_RULE_DEFAULT = 0, /* chain with a threshold, max-min without one */
    NF_RULE_CHAIN = 1,   /* of the candidates left, pick the farthest from the latest pick */
    NF_RULE_MAXMIN = 2   /* pick the farthest from its nearest pick (Gonzalez, 1985) */
} nf_rule;

/* Give a count, a threshold or both. */
typedef struct nf_sample_options {
    uint64_t struct_size;
    const nf_measure *measure; /* NULL for the default; open ends are refused */
    int64_t count;             /* the most picks, starting ones included; 0 for no limit */
    double threshold;          /* candidates nearer than this to a pick are dropped */
    const int64_t *start;      /* the first picks, the latest last; NULL starts from series 0 */
    int64_t start_count;
    int32_t has_threshold;
    int32_t rule; /* nf_rule */
} nf_sample_options;
#define NF_SAMPLE_OPTIONS_INIT                                                                     \
    { sizeof(nf_sample_options), NULL, 0, 0.0, NULL, 0, 0, NF_RULE_DEFAULT }

/* Selects well-separated series, until `count` is reached or no candidate is left. The result
 * holds "indices", int64 (picks), and "distances", working type (picks): the distance that won
 * each pick, and infinity for a starting one. All of X must fit on the device that computes. */
NF_API nf_status nf_sample(nf_context *context, const nf_collection *X,
                           const nf_sample_options *options, nf_result **result);

/* ---- Subsequence search ---- */

#define NF_DEFAULT_EXCLUSION (-1)
#define NF_NO_POSITION (-1)

/* A query of m samples is compared with each window of m samples in a series, in float64.
 * - Normalising subtracts a window's first value, then takes the mean and the population
 *   deviation in two passes, in index order. The query is treated alike.
 * - Under z, two constant windows are 0 apart, and a constant one is sqrt(m) from any other.
 * - A window that holds NaN or infinity is at infinity, and never matches.
 * - With several channels, the distance is the mean of each channel's.
 * Matches are taken greedily, best first. Each bars the positions at most `exclusion` from it.
 * Their bits are the same on every instruction set, thread count and GPU. */
typedef struct nf_search_options {
    uint64_t struct_size;
    int64_t k;            /* the most matches; 0 means 1, or all with a max_distance */
    double max_distance;  /* inclusive */
    int64_t exclusion;    /* NF_DEFAULT_EXCLUSION is ceil(m / 4) */
    int64_t radius;       /* of the band under DTW, or NF_NO_RADIUS */
    int64_t own_position; /* where the query lies in the series: barred like a match's place */
    int32_t has_max_distance;
    int32_t metric;    /* nf_metric; DTW has squared cost and the root, and warps each channel */
    int32_t normalize; /* nf_normalize */
    int32_t reserved;  /* 0 */
} nf_search_options;
#define NF_SEARCH_OPTIONS_INIT                                                                     \
    {                                                                                              \
        sizeof(nf_search_options), 0, 0.0, NF_DEFAULT_EXCLUSION, NF_NO_RADIUS, NF_NO_POSITION, 0,  \
            NF_METRIC_EUCLIDEAN, NF_NORMALIZE_Z, 0                                                 \
    }

/* The places in `series`, which may have any length, that look like `query`. The result holds
 * "positions", int64, and "distances", float64. Bounds from a float32 FFT rule out most windows,
 * and the rest are measured. Working memory does not grow with the series. */
NF_API nf_status nf_search(nf_context *context, const nf_array *query, const nf_array *series,
                           const nf_search_options *options, nf_result **result);

/* The same for each of several queries, in one pass over the series. Those of equal length also
 * share its transforms and statistics. The matches of query i are those from "offsets"[i] up to
 * "offsets"[i + 1]. */
NF_API nf_status nf_search_many(nf_context *context, const nf_collection *queries,
                                const nf_array *series, const nf_search_options *options,
                                nf_result **result);

/* A series that arrives in pieces, with as many channels as the queries. */
typedef struct nf_feed {
    uint64_t struct_size;
    /* Writes up to `room` samples, as (samples, channels), and sets `*count`: 0 at the end. Runs on
     * the calling thread, and may not use the search's context. A failure ends the search with that
     * status. */
    nf_status (*read)(void *user, double *samples, int64_t room, int64_t *count);
    void *user;
    int64_t expected_length; /* a guess for progress and for choosing the device; 0 if unknown */
} nf_feed;
#define NF_FEED_INIT                                                                               \
    { sizeof(nf_feed), NULL, NULL, 0 }

/* nf_search_many on a series that is never held whole. */
NF_API nf_status nf_search_feed(nf_context *context, const nf_collection *queries,
                                const nf_feed *series, const nf_search_options *options,
                                nf_result **result);

typedef struct nf_profile_options {
    uint64_t struct_size;
    int64_t normalize; /* nf_normalize */
} nf_profile_options;
#define NF_PROFILE_OPTIONS_INIT                                                                    \
    { sizeof(nf_profile_options), NF_NORMALIZE_Z }

/* The Euclidean distance from `query` to every window, each within 1e-6 max(1, d) of the d that
 * nf_search would give. `distances` is float64, of shape (len(series) - m + 1). */
NF_API nf_status nf_distance_profile(nf_context *context, const nf_array *query,
                                     const nf_array *series, const nf_profile_options *options,
                                     const nf_array *distances);

/* ---- Reading files ---- */

typedef enum nf_header { NF_HEADER_GUESS = 0, NF_HEADER_YES = 1, NF_HEADER_NO = 2 } nf_header;

typedef enum nf_layout {
    NF_LAYOUT_DEFAULT = 0, /* rows; but a file with a time column is refused */
    NF_LAYOUT_ROWS = 1,    /* a series is a row */
    NF_LAYOUT_COLUMNS = 2, /* a series is a column */
    NF_LAYOUT_LONG = 3     /* a series is the rows that share id_column, ordered by time_column */
} nf_layout;

typedef enum nf_content {
    NF_CONTENT_COLLECTION = 0,
    NF_CONTENT_SERIES = 1 /* one series: a single row, or a column for each channel */
} nf_content;

/* Columns are given by name or by number from 0 (-1 is the last); lists take commas and ranges,
 * as in "0,2-5". A NULL text leaves the option unset. */
typedef struct nf_load_options {
    uint64_t struct_size;
    const char *columns;
    const char *ignore_columns;
    const char *label_column; /* a column, or "none" */
    const char *id_column;
    const char *time_column;
    const char *names;       /* a file with a name a line, or FASTA, for the series */
    const char *file_prefix; /* of a folder, read only PREFIX_0.txt, PREFIX_1.txt, ... */
    int32_t dtype;           /* NF_FLOAT32 or NF_FLOAT64; 0 is float64, but for float32 files */
    int32_t header;          /* nf_header */
    int32_t layout;          /* nf_layout */
    int32_t content;         /* nf_content */
    int32_t drop_missing;    /* drop rows with a missing cell in a column in use */
    int32_t reserved;        /* 0 */
    const char *separator;   /* one character, "tab" or "blanks"; overrides the guess */
    const char *decimal;     /* "." or ","; overrides the guess */
} nf_load_options;
#define NF_LOAD_OPTIONS_INIT                                                                       \
    {                                                                                              \
        sizeof(nf_load_options), NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, NULL, \
            NULL                                                                                   \
    }

/* Reads .npy, delimited text, UCR .ts and .tsv, or a folder with one series a file; "-" is
 * standard input. The result holds the arrays
 *   "data"     the values of an nf_collection, or the series: float32 or float64, with any
 *              strides; a large .npy file is mapped, and must not change while the result lives
 *   "offsets"  int64 (n + 1), if lengths differ
 *   "rows"     int64 (n), the input's row numbers, with drop_missing
 * and the texts
 *   "summary"  one line that says what was read
 *   "labels", "names"  one for each series, where the input has them
 *   "carried_headings", "carried"  further columns that were set aside, and their cells, n for
 *              each column in turn
 * Texts from the file are UTF-8. Messages count lines from 1 and columns from 0, and put options
 * between backticks. */
NF_API nf_status nf_load(nf_context *context, const char *path, const nf_load_options *options,
                         nf_result **result);

/* A view of the collection that nf_load read. */
NF_API nf_collection nf_result_collection(const nf_result *result);

/* One series, read piece by piece in bounded memory: delimited text, .npy or raw numbers, any of
 * them gzipped. Missing cells are NaN, and keep their positions. To feed a search from it, give
 * its calls another context than the search's. After a failed call, only close it. */
typedef struct nf_stream nf_stream;

/* Whether the caller will go back. If so, a pipe is first copied to a file in TMPDIR. */
typedef enum nf_revisit {
    NF_REVISIT_NEVER = 0,
    NF_REVISIT_FOR_TIMES = 1, /* if the series has a time column */
    NF_REVISIT_ALWAYS = 2
} nf_revisit;

typedef struct nf_stream_options {
    uint64_t struct_size;
    /* NULL for the defaults. Only columns, ignore_columns, time_column, header, separator and
     * decimal are read. */
    const nf_load_options *reading;
    int64_t channels; /* that take turns in a raw file; 0 means 1 */
    int32_t raw;      /* NF_FLOAT32 or NF_FLOAT64; with 0, only *.f32 and *.f64 files are raw */
    int32_t revisit;  /* nf_revisit */
} nf_stream_options;
#define NF_STREAM_OPTIONS_INIT                                                                     \
    { sizeof(nf_stream_options), NULL, 0, 0, NF_REVISIT_NEVER }

typedef struct nf_stream_info {
    uint64_t struct_size;
    const char *summary; /* one line that says what has been read; valid until the next call */
    int64_t channels;
    int64_t length;          /* in samples; -1 until it is known */
    int64_t expected_length; /* a guess; 0 if there is none */
    int64_t has_times;
} nf_stream_info;
#define NF_STREAM_INFO_INIT                                                                        \
    { sizeof(nf_stream_info), NULL, 0, 0, 0, 0 }

/* "-" is standard input. A binary file of no known format is an NF_ERROR_TYPE. */
NF_API nf_status nf_stream_open(nf_context *context, const char *path,
                                const nf_stream_options *options, nf_stream **stream);
NF_API void nf_stream_close(nf_stream *stream);
NF_API nf_status nf_stream_describe(nf_context *context, nf_stream *stream, nf_stream_info *info);

/* Writes the next samples, as (samples, channels). `*count` is less than `room` only at the end.
 * The call that first meets the end of the file warns of uneven time steps. */
NF_API nf_status nf_stream_read(nf_context *context, nf_stream *stream, double *samples,
                                int64_t room, int64_t *count);

/* Makes `position` the next sample; past the end there is none. Going back in a gzip file unpacks
 * it again, so visit positions in rising order. */
NF_API nf_status nf_stream_seek(nf_context *context, nf_stream *stream, int64_t position);

/* The next sample's time as the file spells it, valid until the next call; NULL at the end. */
NF_API nf_status nf_stream_time(nf_context *context, nf_stream *stream, const char **time);

/* Seeks the first sample whose time has this spelling or value, and fails if there is none. */
NF_API nf_status nf_stream_find_time(nf_context *context, nf_stream *stream, const char *time,
                                     int64_t *position);

#ifdef __cplusplus
}
#endif

#endif
