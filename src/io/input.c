#include "io/input.h"

#include <string.h>
#include <sys/mman.h>

#include "core/progress.h"

enum { WORTH_MAPPING = 256 << 10 };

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
static bool map_file(const nf_source *source, nf_bytes *bytes) {
    if (nf_source_size(source) == NF_UNKNOWN || source->start != 0) return false;
    const size_t size = (size_t)source->size;
    void *data =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, source->file, 0);
    if (data == MAP_FAILED) return false;
    *bytes = (nf_bytes){data, size, size, true};
    return true;
}

static nf_status read_all(nf_context *context, nf_source *source, nf_bytes *bytes) {
    if (source->head_is_all) {
        nf_bytes_move(bytes, &source->head);
    } else if (!map_file(source, bytes)) {
        nf_progress_start(context, "bytes", nf_source_expected_size(source));
        for (bool ended = false; !ended;) {
            NF_TRY(nf_source_append(context, source, (int64_t)bytes->size, WORTH_MAPPING, bytes,
                                    &ended));
            NF_TRY(nf_progress_reach(context, (double)bytes->size));
        }
    }
    return NF_OK;
}

nf_status nf_input_open(nf_context *context, const char *path, nf_input *input) {
    nf_source source;
    nf_bytes bytes = {0};
    nf_progress_start(context, "bytes", 0);
    nf_status status = nf_source_open(context, path, WORTH_MAPPING, &source);
    *input = (nf_input){.name = source.name};
    if (status == NF_OK) status = read_all(context, &source, &bytes);
    nf_source_close(&source);
    if (bytes.data) nf_input_replace(input, &bytes);
    return status;
}
