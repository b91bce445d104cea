#include "io/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/progress.h"

nf_status nf_fail_to_read(nf_context *context, const char *name, int error) {
    char reason[128];
    return nf_fail(context, NF_ERROR_IO, "cannot read %s: %s", name,
                   strerror_r(error, reason, sizeof reason));
}

void nf_input_replace(nf_input *input, nf_bytes *bytes) {
    nf_bytes_move(&input->bytes, bytes);
    input->begin = input->bytes.data;
    input->end = input->begin + input->bytes.size;
}

bool nf_input_starts_with(const nf_input *input, const char *prefix) {
    const size_t length = strlen(prefix);
    return (size_t)(input->end - input->begin) >= length &&
           memcmp(input->begin, prefix, length) == 0;
}

/* The mapping is writable, since the arrays in a result are; writes never reach the file. */
static bool map_file(int file, nf_bytes *bytes) {
    enum { WORTH_MAPPING = 256 << 10 };
    struct stat facts;
    if (fstat(file, &facts) != 0 || !S_ISREG(facts.st_mode) || facts.st_size < WORTH_MAPPING ||
        lseek(file, 0, SEEK_CUR) != 0)
        return false;
    const size_t size = (size_t)facts.st_size;
    void *data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file, 0);
    if (data == MAP_FAILED) return false;
    *bytes = (nf_bytes){data, size, size, true};
    return true;
}

static nf_status read_stream(nf_context *context, const char *name, int file, nf_bytes *bytes) {
    enum { PIECE = 64 << 10, POLL_MILLISECONDS = 50 };
    nf_progress_start(context, "bytes", 0);
    for (;;) {
        NF_TRY(nf_bytes_reserve(context, bytes, PIECE));
        NF_TRY(nf_progress_reach(context, (double)bytes->size));
        /* A silent pipe must not keep the call from being cancelled. */
        struct pollfd waited = {.fd = file, .events = POLLIN};
        const int ready = poll(&waited, 1, POLL_MILLISECONDS);
        if (ready == 0 || (ready < 0 && errno == EINTR)) continue;
        const ssize_t got = read(file, bytes->data + bytes->size, PIECE);
        if (got == 0) return NF_OK;
        if (got > 0)
            bytes->size += (size_t)got;
        else if (errno != EINTR && errno != EAGAIN)
            return nf_fail_to_read(context, name, errno);
    }
}

nf_status nf_input_open(nf_context *context, const char *path, nf_input *input) {
    const bool standard = strcmp(path, "-") == 0;
    *input = (nf_input){.name = standard ? "standard input" : path};
    const int file = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return nf_fail_to_read(context, path, errno);
    nf_bytes bytes = {0};
    nf_status status = NF_OK;
    if (!map_file(file, &bytes)) status = read_stream(context, input->name, file, &bytes);
    if (!standard) (void)close(file);
    if (bytes.data) nf_input_replace(input, &bytes);
    if (status != NF_OK || !nf_input_starts_with(input, "\x1F\x8B")) return status;

    status = nf_gunzip(context, input, &bytes);
    if (bytes.data) nf_input_replace(input, &bytes);
    return status;
}
