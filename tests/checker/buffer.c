#include <stdlib.h>
#include <string.h>

#include "checker.h"
#include "core/memory.h"

enum { POISON = 0xff };

static char *whole(void *contents, const buffer *memory) {
    return (char *)contents - memory->guard;
}

static int64_t whole_bytes(const buffer *memory) {
    return memory->bytes + 2 * memory->guard;
}

buffer buffer_open(checker *run, nf_device device, int64_t bytes) {
    /* No guard lets a sanitizer see stray reads. The odd one spoils vector alignment. */
    static const int64_t guards[] = {0, 256, 264};
    buffer memory = {.device = device, .bytes = bytes, .guard = RANDOM_OF(run, guards)};
    char *start = allocate(whole_bytes(&memory), 1);
    memset(start, POISON, (size_t)whole_bytes(&memory));
    memory.host = memory.data = start + memory.guard;
    if (device == NF_CUDA) {
        require(run->gpu_memory,
                nf_alloc(run->gpu_memory, NF_CUDA, whole_bytes(&memory), 1, "a buffer", &start));
        memory.data = start + memory.guard;
        buffer_send(run, &memory);
    }
    return memory;
}

void buffer_send(const checker *run, const buffer *memory) {
    if (memory->device == NF_CUDA)
        require(run->gpu_memory, nf_copy(run->gpu_memory, NF_CUDA, whole(memory->data, memory),
                                         NF_CPU, whole(memory->host, memory), whole_bytes(memory)));
}

bool buffer_fetch(const checker *run, const buffer *memory) {
    if (memory->device == NF_CUDA)
        require(run->gpu_memory,
                nf_copy(run->gpu_memory, NF_CPU, whole(memory->host, memory), NF_CUDA,
                        whole(memory->data, memory), whole_bytes(memory)));
    const unsigned char *contents = memory->host;
    for (int64_t at = 0; at < memory->guard; at++)
        if (contents[-1 - at] != POISON || contents[memory->bytes + at] != POISON) return false;
    return true;
}

void buffer_close(const buffer *memory) {
    free(whole(memory->host, memory));
}
