/* Contexts, arrays and results. Part of nearfar.h. */
#ifndef NEARFAR_CORE_H
#define NEARFAR_CORE_H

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
 * the instruction set, and OMP_NUM_THREADS. */
NF_API nf_context *nf_context_create(void);
NF_API void nf_context_free(nf_context *context);

/* "auto" (the default), "cpu", "cuda" or "cuda:N". "cuda" is the calling thread's current GPU, and
 * a job fails if that is not usable. "auto" takes it when the job repays start-up and upload, and
 * goes back to the CPU if it fails. Both take the GPU that holds the data, if one does. */
NF_API nf_status nf_context_set_device(nf_context *context, const char *device);

/* 0, the default, means one for each CPU in the affinity mask, but no more than the cgroup's CPU
 * quota or OMP_NUM_THREADS. Threads live for one call. */
NF_API nf_status nf_context_set_threads(nf_context *context, int32_t threads);

/* The most threads that a call would now use. */
NF_API int32_t nf_context_threads(nf_context *context);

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
    const char *gpu_problem; /* why no GPU is usable; empty if one is */
    int32_t threads;
    int32_t gpu_count;
    /* The files that NF_SOLVER_DIRECT would load; empty if there is none, or no GPU for it. */
    char lapack[512], cusolver[512];
    int32_t has_zlib, has_fast_float; /* always 1 */
} nf_system_info;
#define NF_SYSTEM_INFO_INIT                                                                        \
    { sizeof(nf_system_info), NULL, NULL, 0, 0, {0}, {0}, 0, 0 }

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
/* The same without the GPUs, whose driver is slow to start and does not survive a fork. */
NF_API nf_status nf_info_host(nf_context *context, nf_system_info *info);
NF_API nf_status nf_info_gpu(nf_context *context, int32_t index, nf_gpu_info *info);

/* ---- Arrays ---- */

/* A job computes in float32 if all its inputs are float32, and otherwise in float64. That is its
 * working type, and the type of the distances that it returns. Under the metrics Euclidean, cosine
 * and dot, and so in nf_kmeans and nf_assign, float16 and bfloat16 count as float32. */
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

/* Offers the caller an output once its shape is known. `array` is a C-contiguous view without data.
 * Set its `data`, `device` and `device_index`, or leave it alone to find the output in the result.
 * Runs on the calling thread, and may not use the call's context. A failure ends the call with
 * that status. */
typedef nf_status (*nf_place_callback)(void *user, const char *name, nf_array *array);

/* Outputs whose size is not known beforehand: named arrays and lists of texts, in host memory. */
typedef struct nf_result nf_result;

/* These return NULL if the result has no such part. Parts live as long as the result. */
NF_API const nf_array *nf_result_array(const nf_result *result, const char *name);
NF_API const char *const *nf_result_texts(const nf_result *result, const char *name,
                                          int64_t *count);
NF_API void nf_result_free(nf_result *result);

#ifdef __cplusplus
}
#endif

#endif
