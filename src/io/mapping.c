/* Guarded mappings. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "io/input.h"

struct nf_guard {
    char *_Atomic begin; /* NULL while the guard is free */
    atomic_size_t size;
    atomic_bool lost;
};

enum { MOST_GUARDS = 64, ACCESS = PROT_READ | PROT_WRITE, PRIVATE = MAP_PRIVATE | MAP_NORESERVE };
static nf_guard guards[MOST_GUARDS];
static struct sigaction earlier_action;
static size_t page_size;

static void on_bus_error(int number, siginfo_t *fault, void *unused) {
    (void)unused;
    for (nf_guard *guard = guards; fault->si_code > 0 && guard < guards + MOST_GUARDS; guard++) {
        char *begin = guard->begin;
        const size_t offset = ((uintptr_t)fault->si_addr - (uintptr_t)begin) & ~(page_size - 1);
        if (!begin || offset >= guard->size) continue;
        guard->lost = true;
        if (mmap(begin + offset, guard->size - offset, ACCESS, PRIVATE | MAP_FIXED | MAP_ANONYMOUS,
                 -1, 0) != MAP_FAILED)
            return;
    }
    /* Any other fault happens again on return, and goes to the program's own action. */
    (void)sigaction(number, &earlier_action, NULL);
    if (fault->si_code <= 0) (void)raise(number);
}

static void install_handler(void) {
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    const struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO};
    (void)sigaction(SIGBUS, &action, &earlier_action);
}

nf_guard *nf_map_guarded(int file, size_t size, nf_bytes *bytes) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, install_handler);
    char *data = mmap(NULL, size, ACCESS, PRIVATE, file, 0);
    if (data == MAP_FAILED) return NULL;
    for (nf_guard *guard = guards; guard < guards + MOST_GUARDS; guard++) {
        if (!atomic_compare_exchange_strong(&guard->begin, &(char *){NULL}, data)) continue;
        guard->size = size;
        *bytes = (nf_bytes){data, size, size, true};
        return guard;
    }
    (void)munmap(data, size);
    return NULL;
}

bool nf_end_guard(nf_guard *guard) {
    const bool lost = atomic_exchange(&guard->lost, false);
    guard->size = 0;
    guard->begin = NULL;
    return lost;
}
