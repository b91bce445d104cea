/* What device "auto" decides for GPUs that are not here. A stand-in for the CUDA module reports
 * their published properties, and notes whether the library tries to open them. */
#include "unit.h"

#include "core/cuda_module.h"
#include "core/device.h"
#include "engines/linalg/ops.h"
#include "engines/pairs/job.h"

static const nf_gpu_properties T4 = {75, 40, 1590000, 5001000, 256, 32, true};
static const nf_gpu_properties RTX_3060 = {86, 28, 1777000, 7501000, 192, 64, true};
static const nf_gpu_properties RTX_4090 = {89, 128, 2520000, 10501000, 384, 64, true};
static const nf_gpu_properties A100 = {80, 108, 1410000, 1215000, 5120, 2, true};
static const nf_gpu_properties H100 = {90, 132, 1980000, 2619000, 5120, 2, true};

static struct machine {
    nf_gpu_properties gpu;
    int current;
    bool opens; /* and then has no memory to give */
    bool was_asked;
    int entered; /* the index, or NF_ANY_GPU */
} machine;

static int current_gpu(nf_context *context) {
    (void)context;
    return machine.current;
}

static int count_gpus(nf_context *context) {
    (void)context;
    machine.was_asked = true;
    return 4;
}

static bool read_properties(nf_context *context) {
    context->properties = machine.gpu;
    return true;
}

static bool enter(nf_context *context) {
    machine.entered = context->gpu_index;
    memcpy(context->gpu_problem, "no kernel image", sizeof "no kernel image");
    return machine.opens;
}

static void *alloc(nf_context *context, int64_t bytes) {
    (void)context, (void)bytes;
    return NULL;
}

static double memory_free(nf_context *context) {
    (void)context;
    return 8e9;
}

static bool find_nothing(nf_library_path *path) {
    (void)path;
    return false;
}

static int stop_on_cpu(void *context, const char *unit, double done, double total) {
    (void)unit, (void)done, (void)total;
    return strcmp(nf_context_device_used(context), "cpu") == 0;
}

static nf_context *beside(nf_gpu_properties gpu) {
    static const nf_linalg_ops linalg = {.find_direct = find_nothing};
    static const nf_cuda_module module = {.current_gpu = current_gpu,
                                          .count_gpus = count_gpus,
                                          .read_properties = read_properties,
                                          .enter = enter,
                                          .alloc = alloc,
                                          .memory_free = memory_free,
                                          .linalg = &linalg};
    machine = (struct machine){.gpu = gpu, .entered = NF_ANY_GPU};
    nf_context *context = nf_context_create();
    context->cuda = &module;
    return context;
}

/* Whether "auto" turns to the GPU for so many cells of DTW, beside 16 cores with AVX2. */
static bool takes(nf_gpu_properties gpu, nf_dtype dtype, double cells) {
    nf_context *context = beside(gpu);
    context->isa = NF_ISA_AVX2;
    ASSERT_OK(nf_context_set_threads(context, 16));
    const nf_pair_measure measure = {.dtype = dtype, .radius = NF_NO_RADIUS};
    const nf_job_size size = {.core_seconds = nf_pair_core_seconds(context, &measure, cells),
                              .gpu = nf_pair_gpu_work(&measure, cells, 0)};
    ASSERT_OK(nf_choose_device(context, NULL, 0, size));
    nf_context_free(context);
    return machine.entered != NF_ANY_GPU;
}

static void float32_goes_to_any_gpu(void **state) {
    (void)state;
    const nf_gpu_properties all[] = {T4, RTX_3060, RTX_4090, A100, H100};
    for (size_t at = 0; at < NF_COUNT_OF(all); at++) assert_true(takes(all[at], NF_FLOAT32, 3e11));
}

static void float64_needs_the_units_for_it(void **state) {
    (void)state;
    assert_false(takes(T4, NF_FLOAT64, 1e12));
    assert_false(takes(RTX_3060, NF_FLOAT64, 1e12));
    assert_true(takes(RTX_4090, NF_FLOAT64, 1e12));
    assert_false(takes(RTX_4090, NF_FLOAT64, 4e10));
    assert_true(takes(A100, NF_FLOAT64, 4e10));
    assert_true(takes(H100, NF_FLOAT64, 4e10));
}

static void only_a_long_job_repays_compiling(void **state) {
    (void)state;
    nf_gpu_properties without_code = H100;
    without_code.has_machine_code = false;
    assert_false(takes(without_code, NF_FLOAT32, 3e11));
    assert_true(takes(without_code, NF_FLOAT32, 1e13));
}

static void a_small_job_leaves_the_driver_alone(void **state) {
    (void)state;
    assert_false(takes(H100, NF_FLOAT32, 1e9));
    assert_false(machine.was_asked);
}

/* Whether "auto" computes beside an input on the GPU, which would take a second over the job. */
static bool stays_on_gpu(double core_seconds, bool returns_to_host) {
    nf_context *context = beside(H100);
    machine.opens = true;
    const nf_array input = {.device = NF_CUDA};
    const nf_job_size size = {core_seconds, .gpu.latency = 1, .returns_to_host = returns_to_host};
    ASSERT_OK(nf_context_set_threads(context, 1));
    ASSERT_OK(nf_choose_device(context, (const nf_array *[]){&input}, 1, size));
    const bool stays = context->device == NF_CUDA;
    nf_context_free(context);
    return stays;
}

static void a_job_that_is_slow_there_leaves_the_gpu(void **state) {
    (void)state;
    assert_false(stays_on_gpu(0.1, true));
    assert_true(stays_on_gpu(0.9, true));
    assert_true(stays_on_gpu(0.1, false));
}

/* At four instructions a cell, on the float64 units that the vendor lists. */
static void blocks_stay_short(void **state) {
    (void)state;
    const struct {
        nf_gpu_properties gpu;
        double most_cells_per_second;
    } cards[] = {{T4, 32e9}, {RTX_3060, 25e9}, {RTX_4090, 161e9}, {A100, 1218e9}, {H100, 4182e9}};
    const nf_pair_measure measure = {.dtype = NF_FLOAT64, .radius = NF_NO_RADIUS};
    for (size_t at = 0; at < NF_COUNT_OF(cards); at++) {
        nf_context *context = beside(cards[at].gpu);
        context->device = NF_CUDA;
        context->properties = cards[at].gpu;
        const double cells = 1e6 * (double)nf_pairs_per_block(context, &measure, 1e6);
        const double least_seconds = cells / cards[at].most_cells_per_second;
        assert_true(least_seconds > 0.1 && least_seconds < 0.5);
        const nf_gpu_work minute =
            nf_pair_gpu_work(&measure, 60 * cards[at].most_cells_per_second, 0);
        assert_in_range(nf_launches_for(context, minute), 30, 100);
        nf_context_free(context);
    }
}

enum { COUNT = 4096, LENGTH = 4096 };

/* A job that any GPU repays, on one series many times over. */
static nf_status run_large_job(nf_context *context) {
    static float values[LENGTH], distances[COUNT];
    static int64_t indices[COUNT];
    nf_collection X = {nf_array_2d(values, NF_FLOAT32, COUNT, LENGTH), NULL, 0};
    X.values.strides[0] = 0;
    const nf_array nearest = nf_array_2d(indices, NF_INT64, COUNT, 1);
    const nf_array how_far = nf_array_2d(distances, NF_FLOAT32, COUNT, 1);
    nf_context_set_progress(context, stop_on_cpu, context);
    return nf_neighbors(context, &X, NULL, NULL, &nearest, &how_far);
}

static void the_cpu_serves_if_the_gpu_does_not_open(void **state) {
    (void)state;
    nf_context *context = beside(T4);
    assert_int_equal(run_large_job(context), NF_CANCELLED);
    assert_int_equal(machine.entered, 0);
    assert_string_equal(nf_context_device_used(context), "cpu");
    nf_context_free(context);
}

static void info_tells_of_kernels_that_do_not_load(void **state) {
    (void)state;
    nf_system_info info = NF_SYSTEM_INFO_INIT;
    nf_context *context = beside(T4);
    machine.gpu.has_machine_code = false;
    ASSERT_OK(nf_info(context, &info));
    assert_string_equal(info.gpu_problem, "no kernel image");
    nf_context_free(context);
}

static void the_cpu_takes_over_from_a_gpu_that_fails(void **state) {
    (void)state;
    nf_context *context = beside(RTX_3060);
    machine.opens = true;
    assert_int_equal(run_large_job(context), NF_CANCELLED);
    assert_string_equal(nf_context_device_used(context), "cpu");
    assert_non_null(strstr(nf_context_warning(context), "the CPU took over"));

    ASSERT_OK(nf_context_set_device(context, "cuda"));
    assert_int_equal(run_large_job(context), NF_ERROR_MEMORY);
    nf_context_free(context);
}

static void cuda_means_the_current_gpu(void **state) {
    (void)state;
    nf_context *context = beside(A100);
    machine.current = 2;
    ASSERT_OK(nf_context_set_device(context, "cuda"));
    ASSERT_FAILS(context, run_large_job(context), NF_ERROR_DEVICE, "cannot use cuda:2");
    ASSERT_OK(nf_context_set_device(context, "cuda:1"));
    ASSERT_FAILS(context, run_large_job(context), NF_ERROR_DEVICE, "cannot use cuda:1");
    assert_int_equal(machine.entered, 1);
    nf_context_free(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(float32_goes_to_any_gpu),
        cmocka_unit_test(float64_needs_the_units_for_it),
        cmocka_unit_test(only_a_long_job_repays_compiling),
        cmocka_unit_test(a_small_job_leaves_the_driver_alone),
        cmocka_unit_test(a_job_that_is_slow_there_leaves_the_gpu),
        cmocka_unit_test(blocks_stay_short),
        cmocka_unit_test(the_cpu_serves_if_the_gpu_does_not_open),
        cmocka_unit_test(info_tells_of_kernels_that_do_not_load),
        cmocka_unit_test(the_cpu_takes_over_from_a_gpu_that_fails),
        cmocka_unit_test(cuda_means_the_current_gpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) > 0;
}
