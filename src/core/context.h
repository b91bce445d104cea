/* The context, the frame round every public call, and errors. */
#ifndef NF_CORE_CONTEXT_H
#define NF_CORE_CONTEXT_H

#include "core/base.h"
#include "core/isa.h"
#include "core/message.h"
#include "core/rates.h"

NF_BEGIN_C

enum { NF_DEVICE_AUTO = -1, NF_ANY_GPU = -1 };

/* Whether Floyd-Warshall prunes pivots. */
typedef enum nf_pruning { NF_PRUNE_IF_FASTER, NF_PRUNE_ALWAYS, NF_PRUNE_NEVER } nf_pruning;

/* How work that is counted now maps to the progress that the caller sees. */
typedef struct nf_progress_span {
    double origin, scale; /* a count of n shows as origin + n * scale */
    double end;           /* where a nested span stops */
    bool is_nested;
} nf_progress_span;

typedef struct nf_progress {
    const char *unit;
    double done; /* atomic */
    double total;
    double due; /* when the callback runs next */
    nf_progress_span span;
} nf_progress;

struct nf_context {
    /* Settings. */
    int wanted_device; /* nf_device or NF_DEVICE_AUTO */
    int wanted_gpu;    /* an index or NF_ANY_GPU */
    int wanted_threads;
    int most_threads; /* unless some are wanted */
    int64_t memory_limit;
    void *stream;
    nf_progress_callback callback;
    void *callback_user;
    nf_isa isa;
    bool adds_by_fma; /* in min-plus products; the bits are the same */
    /* These let tests reach, with small jobs, the code of large or extreme ones. */
    bool plan_for_large_job;
    bool avoids_wgmma, avoids_pools; /* as older and virtual GPUs must */
    double longest_launch;           /* seconds; work that would take longer is cut up */
    bool spares_no_thread;
    bool allows_underflow; /* tiny values reach the DTW kernels unscaled */
    nf_pruning pruning;
    int64_t longest_chunk; /* windows of a search, or bytes of a text stream; 0 for no limit */
    char unknown_isa[32];  /* NEARFAR_ISA, if it names none */

    /* The call in progress. */
    int depth;
    nf_device device; /* where it computes */
    int threads;      /* 0 until first asked for */
    struct nf_team *team;
    struct nf_allocation *allocations;
    int64_t allocated[2]; /* bytes, by nf_device */
    int failure;          /* the first nf_status other than NF_OK; atomic */
    nf_progress progress;
    bool may_retry;  /* "auto" chose the GPU, and the caller has seen nothing of the work */
    bool is_retried; /* on the CPU */

    /* The GPU, kept between calls. */
    const struct nf_cuda_module *cuda;
    struct nf_gpu *gpu;
    int gpu_index;
    nf_gpu_properties properties; /* of that GPU, open or not; zeros until it is asked */
    char gpu_problem[NF_MESSAGE_SIZE / 2];

    char device_used[24];
    nf_message error, warning;
};

/* A public function lies between these. Calls nest. The outermost end joins the threads and frees
 * all memory from nf_alloc. */
nf_status nf_call_begin(nf_context *context);
nf_status nf_call_end(nf_context *context, nf_status status);

/* Whether to do the work again, as "auto" chose a GPU that failed or ran short. The CPU is next. */
bool nf_retry_on_cpu(nf_context *context, nf_status status);

/* The whole body of a job. `work` may run twice. */
#define NF_RETURN_JOB(context, work)                                                               \
    NF_TRY(nf_call_begin(context));                                                                \
    nf_status nf_done;                                                                             \
    do nf_done = (work);                                                                           \
    while (nf_retry_on_cpu(context, nf_done));                                                     \
    return nf_call_end(context, nf_done)

/* Any thread may fail; the first message stays. The macro lets analysers see what it returns. */
void nf_record_failure(nf_context *context, nf_status status, const char *format, ...) NF_PRINTF(3);
#define nf_fail(context, status, ...) (nf_record_failure(context, status, __VA_ARGS__), (status))

/* Adds plain text to the error of a call that has failed. Calling thread only. */
void nf_extend_error(nf_context *context, const char *format, ...) NF_PRINTF(2);

static inline void nf_clear_message(nf_message *message) {
    message->text[0] = '\0';
    message->mention_count = 0;
}

/* Adds a line to the warnings. Calling thread only. */
void nf_warn(nf_context *context, const char *format, ...) NF_PRINTF(2);

/* The caller's structs start with their size, and may be NULL or from another release. `first_size`
 * is that in the release that brought the struct. */
nf_status nf_check_struct(nf_context *context, const char *name, const void *given,
                          size_t first_size);

/* Copies as much as both know. `to` may be NULL. */
void nf_copy_struct(void *to, const void *from);

/* Both of those, for `options` that hold the defaults. Structs with a table use nf_read_options. */
nf_status nf_read_struct(nf_context *context, const char *name, const void *given,
                         size_t first_size, void *options);

nf_status nf_check_least(nf_context *context, const char *name, int64_t value, int64_t least);

/* The size of a struct that ends with `member`. */
#define NF_SIZE_THROUGH(type, member) (offsetof(type, member) + sizeof(((type *)0)->member))

NF_END_C

#endif
