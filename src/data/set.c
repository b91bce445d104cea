#include "data/set.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/memory.h"
#include "data/ops.h"

static bool needs_gathering(const nf_source *source, nf_set_form form) {
    return form.normalize || nf_maps_rows(&source->map) || source->exponent != 0 ||
           source->dtype != form.dtype ||
           !nf_source_is_contiguous(source, (int64_t)nf_real_size(form.dtype));
}

int64_t nf_set_bytes_per_sample(const nf_source *source, nf_set_form form) {
    if (source->device == form.device && !needs_gathering(source, form)) return 0;
    const int64_t copies = form.normalize & NF_FRAME_MAPS ? 2 : 1;
    return copies * source->channels * (int64_t)nf_real_size(form.dtype);
}

static int64_t gathered_bytes(const nf_gather *gather, int64_t first, int64_t end) {
    const nf_source *source = gather->source;
    return (nf_source_start(source, end) - nf_source_start(source, first)) * source->channels *
           (int64_t)nf_real_size(gather->dtype);
}

static nf_status gather_beside(nf_context *context, nf_gather gather) {
    const nf_source *source = gather.source;
    int64_t zero = -1;
    gather.first_bad = &zero;
    NF_TRY(nf_series_ops_on(context, source->device)->gather(context, &gather));
    if (zero < 0) return NF_OK;
    nf_source checked = *source;
    NF_TRY(nf_source_check_values(context, &checked));
    char place[48] = "";
    if (!source->is_series)
        (void)snprintf(place, sizeof place, ": %s " NF_INDEX, source->is_table ? "row" : "series",
                       zero);
    return nf_fail(context, NF_ERROR_VALUE,
                   "%s%s is all zeros, so it has no direction for the cosine metric", source->name,
                   place);
}

/* Gathers beside the source, a piece at a time, so that no second whole copy is held. */
static nf_status gather_across(nf_context *context, const nf_gather *whole, nf_device device) {
    enum { PIECE_BYTES = 32 << 20 };
    const nf_source *source = whole->source;
    const int64_t series_bytes =
        source->longest * source->channels * (int64_t)nf_real_size(whole->dtype);
    const int64_t step = nf_min(whole->count, nf_max(1, PIECE_BYTES / series_bytes));
    const int64_t end = whole->first + whole->count;
    const nf_scope scope = nf_scope_open(context);
    nf_gather piece = *whole;
    NF_TRY(nf_alloc(context, source->device, step, (size_t)series_bytes, "a transfer buffer",
                    &piece.values));
    for (; piece.first < end; piece.first += step) {
        piece.count = nf_min(step, end - piece.first);
        NF_TRY(gather_beside(context, piece));
        NF_TRY(nf_copy(context, device,
                       (char *)whole->values + gathered_bytes(whole, whole->first, piece.first),
                       source->device, piece.values,
                       gathered_bytes(whole, piece.first, piece.first + piece.count)));
    }
    nf_scope_close(context, scope);
    return NF_OK;
}

static nf_status prepare_values(nf_context *context, const nf_source *source, int64_t first,
                                nf_set_form form, nf_series_set *set) {
    nf_gather gather = {
        source, first, set->count, form.dtype, form.normalize == NF_Z_SCORES, .map = source->map};
    gather.map.to_unit_norm |= form.normalize == NF_UNIT_NORM;
    const char *in_place = nf_source_sample(source, nf_source_start(source, first));
    set->values = in_place;
    if (nf_set_bytes_per_sample(source, form) == 0) return NF_OK;

    const int64_t bytes = gathered_bytes(&gather, first, first + set->count);
    NF_TRY(nf_alloc(context, form.device, bytes, 1, source->name, &gather.values));
    set->values = gather.values;
    if (!needs_gathering(source, form))
        return nf_copy(context, form.device, gather.values, source->device, in_place, bytes);
    if (source->device != form.device) return gather_across(context, &gather, form.device);
    return gather_beside(context, gather);
}

/* A map rounds to the source's own working type, whatever the form's. */
static nf_status map_and_convert(nf_context *context, const nf_source *source, int64_t first,
                                 nf_set_form form, nf_series_set *set) {
    const nf_set_form own = {form.device, nf_vector_type(source->dtype), NF_AS_GIVEN};
    NF_TRY(prepare_values(context, source, first, own, set));
    nf_array mapped = nf_array_2d(set->values, own.dtype, set->count, set->longest);
    mapped.device = (int32_t)form.device;
    nf_source rounded;
    NF_TRY(nf_source_of_table(context, source->name, &mapped, &rounded));
    return prepare_values(context, &rounded, 0, form, set);
}

/* A counting sort, which keeps equal lengths in the order of their indices. */
static nf_status sort_by_length(nf_context *context, const nf_source *source, int64_t first,
                                int64_t count, nf_slot *slots) {
    const int64_t *offsets = source->offsets + first;
    const int64_t kinds = source->longest - source->shortest + 1;
    const nf_scope scope = nf_scope_open(context);
    int64_t *next;
    NF_TRY(nf_alloc_zeros(context, kinds + 1, sizeof *next, "sorting by length", &next));
    for (int64_t at = 0; at < count; at++)
        next[offsets[at + 1] - offsets[at] - source->shortest + 1]++;
    for (int64_t kind = 1; kind < kinds; kind++) next[kind] += next[kind - 1];
    for (int64_t at = 0; at < count; at++) {
        const int64_t length = offsets[at + 1] - offsets[at];
        slots[next[length - source->shortest]++] =
            (nf_slot){offsets[at] - offsets[0], length, first + at};
    }
    nf_scope_close(context, scope);
    return NF_OK;
}

static nf_status prepare_slots(nf_context *context, const nf_source *source, int64_t first,
                               nf_device device, nf_series_set *set) {
    const int64_t lost = set->samples_lost;
    nf_slot *slots, *on_device;
    NF_TRY(nf_alloc(context, NF_CPU, set->count, sizeof *slots, "the lengths", &slots));
    NF_TRY(sort_by_length(context, source, first, set->count, slots));
    for (int64_t at = 0; lost > 0 && at < set->count; at++) {
        slots[at].start -= lost * (slots[at].index - first);
        slots[at].length -= lost;
    }
    set->slots = set->host_slots = slots;
    *set = nf_set_slice(set, 0, set->count);
    if (device == NF_CPU) return NF_OK;
    NF_TRY(nf_alloc(context, device, set->count, sizeof *slots, "the lengths", &on_device));
    set->slots = on_device;
    return nf_copy(context, device, on_device, NF_CPU, slots, set->count * (int64_t)sizeof *slots);
}

static nf_status prepare_frames(nf_context *context, const nf_source *source, int64_t first,
                                nf_set_form form, nf_series_set *set) {
    const nf_gather all = {.source = source, .dtype = form.dtype};
    void *values;
    NF_TRY(nf_alloc(context, form.device, gathered_bytes(&all, first, first + set->count), 1,
                    source->name, &values));
    const nf_scope scope = nf_scope_open(context);
    const nf_set_form before = {form.device, form.dtype, form.normalize & NF_Z_SCORES};
    NF_TRY(prepare_values(context, source, first, before, set));
    nf_frame_map map = {.from = set->values, .steps = form.normalize};
    set->values = values;
    map.to = *set;
    int64_t zero;
    NF_TRY(nf_series_ops_on(context, form.device)->map_frames(context, &map, &zero));
    nf_scope_close(context, scope);
    if (zero == INT64_MAX) return NF_OK;
    char place[48] = "";
    if (!source->is_series)
        (void)snprintf(place, sizeof place, ": series " NF_INDEX, first + zero / NF_MAX_LENGTH);
    return nf_fail(context, NF_ERROR_VALUE,
                   "%s%s has only zeros %sat sample %" PRId64
                   ", so that frame has no direction for the cosine cost",
                   source->name, place, form.normalize & NF_SLOPES ? "in its derivative " : "",
                   zero % NF_MAX_LENGTH);
}

nf_status nf_set_prepare(nf_context *context, const nf_source *source, int64_t first, int64_t count,
                         nf_set_form form, nf_series_set *set) {
    *set = (nf_series_set){.count = count,
                           .shortest = source->shortest - nf_samples_lost(form.normalize),
                           .longest = source->longest - nf_samples_lost(form.normalize),
                           .channels = source->channels,
                           .first_index = first,
                           .dtype = form.dtype,
                           .samples_lost = (int32_t)nf_samples_lost(form.normalize)};
    if (source->offsets) NF_TRY(prepare_slots(context, source, first, form.device, set));
    if (form.normalize & NF_FRAME_MAPS) return prepare_frames(context, source, first, form, set);
    if (nf_maps_rows(&source->map) && form.dtype != nf_vector_type(source->dtype))
        return map_and_convert(context, source, first, form, set);
    return prepare_values(context, source, first, form, set);
}
