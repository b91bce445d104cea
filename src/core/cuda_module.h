/* What libnearfar_cuda.so offers the core. The two share private structs, so they must come from
 * one build: the entry point checks that. */
#ifndef NF_CORE_CUDA_MODULE_H
#define NF_CORE_CUDA_MODULE_H

#include "core/context.h"

NF_BEGIN_C

#define NF_CUDA_MODULE_FILE "libnearfar_cuda.so"
#define NF_CUDA_ENTRY_NAME "nf_cuda_entry"

typedef struct nf_cuda_module {
    int (*current_gpu)(nf_context *context); /* of the calling thread */

    /* These explain a failure in context->gpu_problem, and leave the call's status alone. The last
     * two are about context->gpu_index. */
    int (*count_gpus)(nf_context *context);
    bool (*read_properties)(nf_context *context);
    bool (*enter)(nf_context *context); /* opens context->gpu, and makes it current */

    nf_status (*leave)(nf_context *context); /* waits for the stream; restores the caller's GPU */
    void (*close)(nf_context *context);
    nf_status (*describe)(nf_context *context, int index, nf_gpu_info *info);

    void *(*alloc)(nf_context *context, int64_t bytes); /* NULL when short */
    void (*release)(nf_context *context, void *data, int64_t bytes);
    double (*memory_free)(nf_context *context);
    nf_status (*copy)(nf_context *context, nf_device to_device, void *to, nf_device from_device,
                      const void *from, int64_t bytes);
    nf_status (*fill)(nf_context *context, void *to, int64_t count, const void *item, size_t size);

    const struct nf_series_ops *series;
    const struct nf_topk_ops *topk;
    const struct nf_minima_ops *minima;
    const struct nf_pair_ops *pairs;
    const struct nf_sample_ops *sample;
    const struct nf_windows_ops *windows;
    const struct nf_kmeans_ops *kmeans;
    const struct nf_paths_ops *paths;
    const struct nf_linalg_ops *linalg;
    const struct nf_barycenter_ops *barycenter;
    const struct nf_join_ops *join;
    const struct nf_barcode_ops *barcodes;
    const struct nf_mp_ops *matrix_profile;
    const struct nf_soft_dtw_ops *soft_dtw;
    const struct nf_silhouette_ops *silhouette;
} nf_cuda_module;

/* Returns NULL unless `interface` is the module's own NF_CUDA_INTERFACE, a hash of the
 * headers that both sides see (cmake/cuda_interface.cmake). */
typedef const nf_cuda_module *(*nf_cuda_entry_point)(const char *interface);

NF_END_C

#endif
