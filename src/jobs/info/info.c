/* Public questions about the machine. */
#include <string.h>

#include "core/cuda_module.h"
#include "core/device.h"
#include "core/memory.h"
#include "core/threads.h"
#include "engines/linalg/ops.h"

static nf_status hand_over(nf_context *context, void *to, const void *from, size_t first_size) {
    if (!to) return nf_fail(context, NF_ERROR_VALUE, "info is NULL");
    NF_TRY(nf_check_struct(context, "info", to, first_size));
    nf_copy_struct(to, from);
    return NF_OK;
}

static void name_direct_solver(const nf_context *context, nf_device device, char *name) {
    nf_library_path path;
    if (nf_linalg_on(context, device)->find_direct(&path))
        memcpy(name, path.text, strlen(path.text) + 1);
}

static nf_status describe_system(nf_context *context, bool with_gpus, nf_system_info *info) {
    nf_system_info found = NF_SYSTEM_INFO_INIT;
    found.isa = nf_isa_name(context->isa);
    found.threads = nf_thread_count(context);
    found.gpu_count = with_gpus ? nf_gpu_count(context) : 0;
    const bool has_problem = with_gpus && !(found.gpu_count > 0 && nf_gpu_is_usable(context));
    found.gpu_problem = has_problem ? context->gpu_problem : "";
    found.has_zlib = found.has_fast_float = 1;
    name_direct_solver(context, NF_CPU, found.lapack);
    if (found.gpu_count > 0) name_direct_solver(context, NF_CUDA, found.cusolver);
    return hand_over(context, info, &found, NF_SIZE_THROUGH(nf_system_info, has_fast_float));
}

nf_status nf_info(nf_context *context, nf_system_info *info) {
    NF_TRY(nf_call_begin(context));
    return nf_call_end(context, describe_system(context, true, info));
}

nf_status nf_info_host(nf_context *context, nf_system_info *info) {
    NF_TRY(nf_call_begin(context));
    return nf_call_end(context, describe_system(context, false, info));
}

static nf_status describe_gpu(nf_context *context, int32_t index, nf_gpu_info *info) {
    const int count = nf_gpu_count(context);
    if (count == 0) return nf_fail(context, NF_ERROR_DEVICE, "no GPU: %s", context->gpu_problem);
    if (index < 0 || index >= count)
        return nf_fail(context, NF_ERROR_VALUE, "index must be from 0 to %d, not %d", count - 1,
                       index);
    nf_gpu_info found = NF_GPU_INFO_INIT;
    NF_TRY(context->cuda->describe(context, index, &found));
    return hand_over(context, info, &found, NF_SIZE_THROUGH(nf_gpu_info, multiprocessors));
}

nf_status nf_info_gpu(nf_context *context, int32_t index, nf_gpu_info *info) {
    NF_TRY(nf_call_begin(context));
    return nf_call_end(context, describe_gpu(context, index, info));
}

nf_status nf_require_memory(nf_context *context, double bytes, const char *what) {
    NF_TRY(nf_call_begin(context));
    return nf_call_end(context, nf_check_host_memory(context, bytes, what ? what : "the result"));
}
