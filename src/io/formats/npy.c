#include "io/formats/npy.h"

#include <float.h>

#include "core/array.h"
#include "core/threads.h"
#include "io/table/table.h"

enum { MAGIC_SIZE = 6, LONG_DOUBLE = -1 };

bool nf_is_npy(const nf_input *input) {
    return nf_starts_with(input->begin, input->end, "\x93NUMPY");
}

static nf_status fail_header(nf_context *context, const nf_input *input, const char *fault) {
    return nf_fail_in(context, input, NULL, "has a damaged .npy header: %s", fault);
}

static const char *skip_any(const char *at, const char *end, const char *characters) {
    while (at < end && *at && strchr(characters, *at)) at++;
    return at;
}

/* The header is a Python dictionary. Returns where the value of `key` starts, or `end`. */
static const char *find_value(const char *at, const char *end, const char *key) {
    at = memmem(at, (size_t)(end - at), key, strlen(key));
    if (at) at = memchr(at, ':', (size_t)(end - at));
    return at ? skip_any(at + 1, end, " ") : end;
}

static nf_status parse_type(nf_context *context, const nf_input *input, const char *at,
                            const char *end, nf_npy_header *parsed) {
    static const struct {
        const char *code;
        int dtype;
    } types[] = {{"f4", NF_FLOAT32},  {"f8", NF_FLOAT64}, {"f2", NF_FLOAT16}, {"i1", NF_INT8},
                 {"i2", NF_INT16},    {"i4", NF_INT32},   {"i8", NF_INT64},   {"u1", NF_UINT8},
                 {"u2", NF_UINT16},   {"u4", NF_UINT32},  {"u8", NF_UINT64},  {"b1", NF_UINT8},
                 {"f16", LONG_DOUBLE}};
    if (at < end && *at == '[')
        return nf_fail(context, NF_ERROR_TYPE, "%s holds records; save a plain array of numbers",
                       input->name);
    const char *close = at < end && (*at == '\'' || *at == '"')
                            ? memchr(at + 1, *at, (size_t)(end - at - 1))
                            : NULL;
    if (!close) return fail_header(context, input, "no element type");
    const char *code = skip_any(at + 1, close, "<>|=");
    parsed->swapped = at[1] == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '>' : '<');
    for (size_t row = 0; row < NF_COUNT_OF(types); row++) {
        const size_t length = strlen(types[row].code);
        if ((size_t)(close - code) != length || memcmp(code, types[row].code, length) != 0)
            continue;
        parsed->dtype = types[row].dtype;
        parsed->item_size = parsed->dtype == LONG_DOUBLE ? 16 : nf_dtype_size(parsed->dtype);
        if (parsed->dtype != LONG_DOUBLE || sizeof(long double) == 16) return NF_OK;
    }
    return nf_fail(context, NF_ERROR_TYPE, "%s holds %s ('%s'), not real numbers", input->name,
                   *code == 'O'   ? "pickled Python objects"
                   : *code == 'c' ? "complex numbers"
                                  : "another type",
                   nf_excerpt_of(at + 1, close).text);
}

static nf_status parse_shape(nf_context *context, const nf_input *input, const char *at,
                             const char *end, nf_npy_header *parsed) {
    if (at == end || *at != '(') return fail_header(context, input, "no shape");
    for (at = skip_any(at + 1, end, " "); at < end && *at >= '0' && *at <= '9';
         at = skip_any(at, end, "L, ")) {
        int64_t size = 0;
        for (; at < end && *at >= '0' && *at <= '9'; at++) {
            if (size > INT64_MAX / 100) return fail_header(context, input, "an impossible shape");
            size = 10 * size + (*at - '0');
        }
        if (size == 0) return nf_fail_in(context, input, NULL, "is empty");
        if (parsed->ndim < NF_NPY_MOST_AXES) parsed->shape[parsed->ndim] = size;
        parsed->ndim++;
    }
    if (at == end || *at != ')') return fail_header(context, input, "no shape");
    if (parsed->ndim >= 1 && parsed->ndim <= NF_NPY_MOST_AXES) return NF_OK;
    return nf_fail_in(context, input, NULL, "has %d dimensions; it needs 1 to %d", parsed->ndim,
                      NF_NPY_MOST_AXES);
}

nf_status nf_read_npy_header(nf_context *context, const nf_input *input, nf_npy_header *parsed) {
    const unsigned char *bytes = (const unsigned char *)input->begin;
    const int64_t size = input->end - input->begin;
    if (size < MAGIC_SIZE + 6) return fail_header(context, input, "it is cut off");
    const int version = bytes[MAGIC_SIZE];
    if (version < 1 || version > 3)
        return nf_fail_in(context, input, NULL, "has .npy version %d; nearfar reads 1 to 3",
                          version);
    const int length_at = MAGIC_SIZE + 2, text_at = length_at + (version == 1 ? 2 : 4);
    int64_t length = 0;
    for (int at = text_at - 1; at >= length_at; at--) length = length << 8 | bytes[at];
    if (length > size - text_at) return fail_header(context, input, "it is cut off");

    const char *text = input->begin + text_at, *end = text + length;
    parsed->values = end;
    NF_TRY(parse_type(context, input, find_value(text, end, "descr"), end, parsed));
    const char *order = find_value(text, end, "fortran_order");
    if (order == end || (*order != 'T' && *order != 'F'))
        return fail_header(context, input, "no order");
    parsed->fortran = *order == 'T';
    return parse_shape(context, input, find_value(text, end, "shape"), end, parsed);
}

enum { PIECE = 1 << 19 };

typedef struct conversion {
    nf_context *context;
    const nf_input *input;
    const nf_npy_header *from;
    nf_dtype dtype;
    void *to;
    int64_t count;
} conversion;

static bool is_native_at(const nf_npy_header *from, const char *at) {
    return !from->swapped && from->dtype != LONG_DOUBLE &&
           ((uintptr_t)at & (from->item_size - 1)) == 0;
}

double nf_npy_item(const nf_npy_header *from, int64_t index) {
    const size_t size = from->item_size;
    const char *at = from->values + (size_t)index * size;
    if (is_native_at(from, at)) return nf_element(at, (nf_dtype)from->dtype);
    /* nf_element reads through a pointer of the item's type, so that type must be a member. */
    union {
        uint8_t bytes[16];
        uint16_t two;
        uint32_t four;
        uint64_t eight;
        float single;
        double twice;
        long double extended;
    } item;
    char ordered[sizeof item] = {0};
    for (size_t byte = 0; byte < size; byte++)
        ordered[byte] = at[from->swapped ? size - 1 - byte : byte];
    memcpy(&item, ordered, sizeof item);
    if (from->dtype == LONG_DOUBLE) return (double)item.extended;
    return nf_element(&item, (nf_dtype)from->dtype);
}

static nf_status convert_piece(void *argument, int64_t piece, int worker) {
    const conversion *job = argument;
    const int64_t first = piece * PIECE, end = nf_min(job->count, first + PIECE);
    const size_t size = job->from->item_size;
    const char *from = job->from->values + (size_t)first * size,
               *to = job->from->values + (size_t)end * size;
    char *values = (char *)job->to + (size_t)first * nf_real_size(job->dtype);
    const bool is_native = is_native_at(job->from, from);
    if (is_native)
        nf_convert_elements(from, (nf_dtype)job->from->dtype, end - first, values, job->dtype);
    const bool is_done = is_native && (size <= nf_real_size(job->dtype) ||
                                       !nf_has_gaps(values, job->dtype, end - first));
    for (int64_t at = first; !is_done && at < end; at++) {
        const double value = nf_npy_item(job->from, at);
        if (job->dtype == NF_FLOAT32 && fabs(value) > FLT_MAX && isfinite(value))
            return nf_refuse(job, ": value %" PRId64 " is too large for float32", at);
        nf_set_real(job->to, job->dtype, at, value);
    }
    nf_bytes_done_with(&job->input->bytes, from, to);
    return nf_progress_add(job->context, worker, (double)(end - first));
}

static nf_status convert(nf_context *context, conversion job, nf_bytes *storage) {
    NF_TRY(nf_bytes_reserve(context, storage, (double)job.count * (double)nf_real_size(job.dtype)));
    storage->size = (size_t)job.count * nf_real_size(job.dtype);
    job.to = storage->data;
    const int64_t pieces = nf_ceil_div(job.count, PIECE);
    nf_progress_start(context, "values", (double)job.count);
    return nf_parallel_for(context, nf_workers_for(context, pieces, 2e-9 * (double)job.count),
                           pieces, convert_piece, &job);
}

static double count_items(const nf_npy_header *header) {
    double count = 1;
    for (int axis = 0; axis < header->ndim; axis++) count *= (double)header->shape[axis];
    return count;
}

nf_status nf_check_npy_size(nf_context *context, const char *name, const nf_npy_header *header,
                            int64_t held) {
    const double needed = count_items(header) * (double)header->item_size;
    if (needed == (double)held) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "%s %s: its header promises %.0f bytes of values, and it holds %" PRId64, name,
                   needed > (double)held ? "is cut off" : "has more than one array", needed, held);
}

nf_status nf_read_npy(nf_context *context, nf_input *input, int32_t dtype, bool map,
                      nf_array *array, nf_bytes *storage) {
    nf_npy_header parsed = {0};
    NF_TRY(nf_read_npy_header(context, input, &parsed));
    /* The command's files of centres and components end in a line of notes. */
    const double needed = count_items(&parsed) * (double)parsed.item_size;
    if (needed < (double)(input->end - parsed.values) &&
        nf_starts_with(parsed.values + (int64_t)needed, input->end, "\n# {\"nearfar\""))
        input->end = parsed.values + (int64_t)needed;
    NF_TRY(nf_check_npy_size(context, input->name, &parsed, input->end - parsed.values));

    if (dtype == NF_AS_VECTORS && parsed.dtype == NF_FLOAT16) dtype = NF_FLOAT32;
    if (dtype <= 0) dtype = parsed.dtype == NF_FLOAT32 ? NF_FLOAT32 : NF_FLOAT64;
    const char *values = parsed.values;
    if (dtype == parsed.dtype && !parsed.swapped && (map || !input->bytes.mapped) &&
        ((uintptr_t)values & (parsed.item_size - 1)) == 0) {
        nf_bytes_move(storage, &input->bytes);
    } else {
        const conversion job = {context,         input, &parsed,
                                (nf_dtype)dtype, NULL,  (int64_t)count_items(&parsed)};
        NF_TRY(convert(context, job, storage));
        values = storage->data;
    }
    *array = nf_array_of(values, (nf_dtype)dtype, parsed.ndim, parsed.shape);
    int64_t stride = (int64_t)nf_dtype_size(dtype);
    for (int axis = 0; parsed.fortran && axis < parsed.ndim; stride *= parsed.shape[axis++])
        array->strides[axis] = stride;
    return NF_OK;
}
