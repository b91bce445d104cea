/* The linker sends the library's requests to the system through these. */
#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "core/cuda_module.h"
#include "faults.h"

static _Atomic fault armed;
static atomic_llong left_to_pass, held, held_on_gpu;
static const nf_cuda_module *real_module;

void arm(fault kind, int64_t passed) {
    left_to_pass = passed;
    armed = kind;
}

bool disarm(void) {
    armed = NO_FAULT;
    return left_to_pass < 0;
}

static bool is_refused(void) {
    if (armed != ONE_REQUEST && armed != LATER_REQUESTS) return false;
    const int64_t left = left_to_pass--;
    if (left > 0 || (left < 0 && armed == ONE_REQUEST)) return false;
    errno = ENOMEM;
    return true;
}

/* Without an order, so that counting hides no race from ThreadSanitizer. */
static void count_held(int change) {
    atomic_fetch_add_explicit(&held, change, memory_order_relaxed);
}

static void *counted(void *granted) {
    if (granted) count_held(1);
    return granted;
}

int64_t things_held(void) {
    int64_t files = 0;
    DIR *open_files = opendir("/proc/self/fd");
    if (!open_files) abort();
    while (readdir(open_files)) files++;
    closedir(open_files);
    /* The CUDA module has its own copy of the core, whose requests to the host pass unseen. */
    return (real_module ? held_on_gpu : held) + files;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *data, size_t size);
int __real_posix_memalign(void **data, size_t alignment, size_t size);
char *__real_strdup(const char *text);
void __real_free(void *data);
void *__real_mmap(void *at, size_t size, int protection, int flags, int file, off_t offset);
int __real_munmap(void *at, size_t size);
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument);
int __real_pthread_join(pthread_t thread, void **result);
int __real_clock_gettime(clockid_t clock, struct timespec *now);

void *__wrap_malloc(size_t size) {
    return is_refused() ? NULL : counted(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size) {
    return is_refused() ? NULL : counted(__real_calloc(count, size));
}

void *__wrap_realloc(void *data, size_t size) {
    if (!data) return __wrap_malloc(size);
    return is_refused() ? NULL : __real_realloc(data, size);
}

int __wrap_posix_memalign(void **data, size_t alignment, size_t size) {
    const int error = is_refused() ? ENOMEM : __real_posix_memalign(data, alignment, size);
    if (!error) count_held(1);
    return error;
}

char *__wrap_strdup(const char *text) {
    return is_refused() ? NULL : counted(__real_strdup(text));
}

void __wrap_free(void *data) {
    if (data) count_held(-1);
    __real_free(data);
}

void *__wrap_mmap(void *at, size_t size, int protection, int flags, int file, off_t offset) {
    void *mapped =
        is_refused() ? MAP_FAILED : __real_mmap(at, size, protection, flags, file, offset);
    if (mapped != MAP_FAILED && !(flags & MAP_FIXED)) count_held(1);
    return mapped;
}

int __wrap_munmap(void *at, size_t size) {
    count_held(-1);
    return __real_munmap(at, size);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument) {
    const int error =
        is_refused() ? EAGAIN : __real_pthread_create(thread, attributes, run, argument);
    if (!error) count_held(1);
    return error;
}

int __wrap_pthread_join(pthread_t thread, void **result) {
    count_held(-1);
    return __real_pthread_join(thread, result);
}

/* While a cancel is awaited, time flies, so that every poll runs the callback. */
int __wrap_clock_gettime(clockid_t clock, struct timespec *now) {
    static atomic_llong seconds_gained;
    const int status = __real_clock_gettime(clock, now);
    if (armed == CANCEL) now->tv_sec += ++seconds_gained;
    return status;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static int cancel_in_turn(void *user, const char *unit, double done, double total) {
    (void)user, (void)unit, (void)done, (void)total;
    return armed == CANCEL && left_to_pass-- <= 0;
}

static void *allocate_on_gpu(nf_context *context, int64_t bytes) {
    void *granted = is_refused() ? NULL : real_module->alloc(context, bytes);
    held_on_gpu += granted != NULL;
    return granted;
}

static void release_on_gpu(nf_context *context, void *data, int64_t bytes) {
    held_on_gpu--;
    real_module->release(context, data, bytes);
}

void expose(nf_context *context) {
    static nf_cuda_module module;
    nf_context_set_progress(context, cancel_in_turn, NULL);
    if (!context->cuda || context->cuda == &module) return;
    real_module = context->cuda;
    module = *real_module;
    module.alloc = allocate_on_gpu;
    module.release = release_on_gpu;
    context->cuda = &module;
}
