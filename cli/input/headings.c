#include "input/headings.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "output/digits.h"

static int compare_headings(const void *a, const void *b) {
    const placed_heading *first = a, *second = b;
    const int order = strcmp(first->text, second->text);
    return order ? order : (first->place > second->place) - (first->place < second->place);
}

placed_heading *sort_headings(session *job, heading_list list) {
    placed_heading *sorted = allocate(job, (double)list.count, sizeof *sorted, "the headings");
    for (int64_t at = 0; at < list.count; at++)
        sorted[at] = (placed_heading){without_formula_guard(list.texts[at]), at};
    qsort(sorted, (size_t)list.count, sizeof *sorted, compare_headings);
    return sorted;
}

pairing pair_headings(session *job, heading_list wanted, heading_list among) {
    pairing pairs = {.is_identity = wanted.count == among.count};
    placed_heading *first = sort_headings(job, wanted);
    placed_heading *second = sort_headings(job, among);
    pairs.places = allocate(job, (double)wanted.count, sizeof(int64_t), "the headings");
    for (int64_t at = 0, next = 0; at < wanted.count; at++) {
        while (next < among.count && strcmp(second[next].text, first[at].text) < 0) next++;
        const bool found = next < among.count && strcmp(second[next].text, first[at].text) == 0;
        const int64_t place = found ? second[next++].place : -1;
        pairs.places[first[at].place] = place;
        pairs.found += found;
        pairs.is_identity &= place == first[at].place;
    }
    return pairs;
}

bool are_positions(heading_list list) {
    static const char stem[] = "channel";
    for (int64_t at = 0; at < list.count; at++) {
        const char *text = list.texts[at];
        char number[NUMBER_SIZE + 1];
        *put_whole(number, at) = '\0';
        if (strncmp(text, stem, strlen(stem)) == 0) text += strlen(stem);
        if (strcmp(text, number) != 0) return false;
    }
    return true;
}

static bool differ_only_in_numbers(const char *first, const char *second) {
    static const char numeric[] = "0123456789.,+-'";
    for (;; first++, second++) {
        first += strspn(first, numeric);
        second += strspn(second, numeric);
        if (*first != *second || !*first) return *first == *second;
    }
}

bool are_numbered(heading_list list) {
    for (int64_t at = 0; at < list.count; at++)
        if (!strpbrk(list.texts[at], "0123456789") ||
            !differ_only_in_numbers(list.texts[at], list.texts[at > 0 ? at - 1 : 0]))
            return false;
    return true;
}

/* Whether two different sets of headings are the times of samples, as t0..t9 and t0..t11 are. The
 * times that they share come in the same order. Of equal lengths, one must be the other shifted:
 * x1,x2,x3 against x1,x2,x4 are features. */
static bool are_sample_times(heading_list first, heading_list second, const pairing *pairs) {
    if (!are_numbered(first) || !are_numbered(second)) return false;
    int64_t latest = -1, shift = 0;
    for (int64_t at = 0; at < first.count; at++) {
        if (pairs->places[at] < 0) continue;
        if (pairs->places[at] < latest) return false;
        latest = pairs->places[at];
        shift = latest - at;
    }
    return first.count != second.count || pairs->found == 0 ||
           pairs->found == first.count - llabs(shift);
}

void take_places(session *job, nf_array *values, const int64_t *places, int64_t count) {
    const nf_array from = *values;
    const int last = from.ndim - 1;
    const int64_t outer = last > 0 ? from.shape[0] : 1, inner = last > 1 ? from.shape[1] : 1;
    const nf_dtype dtype = (nf_dtype)from.dtype;
    const nf_array to =
        allocate_matrix(job, from.dtype, outer * inner, count, "the columns in their new order");
    *values = last == 0   ? nf_array_1d(to.data, dtype, count)
              : last == 1 ? to
                          : nf_array_3d(to.data, dtype, outer, inner, count);
    for (int64_t row = 0; row < outer * inner; row++) {
        const char *start = cell_of(&from, row / inner, row % inner);
        for (int64_t at = 0; at < count; at++)
            if (places[at] >= 0)
                set_cell(&to, row, at,
                         real_at(start + places[at] * from.strides[last], from.dtype, 0));
    }
}

/* Such as "b.csv has no columns 'x', 'y', which a.csv has; "; empty if it lacks none. */
static const char *describe_lack(session *job, const input *having, const input *lacking) {
    enum { MOST_NAMED = 5 };
    pairing pairs = pair_headings(job, having->columns, lacking->columns);
    const int64_t lacked = having->columns.count - pairs.found;
    if (lacked == 0) return "";
    const char *list = "";
    for (int64_t at = 0, named = 0; at < having->columns.count && named < MOST_NAMED; at++)
        if (pairs.places[at] < 0)
            list =
                keep_text(job, "%s%s'%.60s'", list, named++ ? ", " : "", having->columns.texts[at]);
    if (lacked > MOST_NAMED)
        list = keep_text(job, "%s and %" PRId64 " more", list, lacked - MOST_NAMED);
    return keep_text(job, "%s has no column%s %s, which %s has; ", lacking->name, plural(lacked),
                     list, having->name);
}

_Noreturn void fail_on_mismatch(session *job, const input *first, const input *second) {
    fail("%s%schoose the same ones with --columns, or pair them in order with --by-position",
         describe_lack(job, first, second), describe_lack(job, second, first));
}

void match_columns(session *job, const input *fixed, input *moved) {
    const heading_list wanted = fixed->columns, own = moved->columns;
    if (job->given.by_position || !wanted.texts || !own.texts ||
        wanted.are_channels != own.are_channels || (wanted.count == 1 && own.count == 1))
        return;
    pairing pairs = pair_headings(job, wanted, own);
    if (pairs.is_identity) return;
    if (pairs.found < wanted.count || pairs.found < own.count) {
        const bool unnamed = pairs.found == 0 && (are_positions(wanted) || are_positions(own));
        const bool warps = !own.are_channels && !nf_metric_takes_vectors(job->given.measure.metric);
        if (unnamed || (warps && are_sample_times(wanted, own, &pairs))) return;
        fail_on_mismatch(job, fixed, moved);
    }
    nf_array *values = &moved->series.values;
    if (!own.are_channels &&
        (moved->series.offsets || values->shape[values->ndim - 1] != own.count))
        fail("%s has the columns of %s in another order, and rows that end early; put the "
             "columns in one order, or give --by-position",
             moved->name, fixed->name);
    take_places(job, values, pairs.places, own.count);
    moved->columns = wanted;
    tell("columns of %s matched by name to those of %s", moved->name, fixed->name);
}
