/* Reading the caller's structs, which may be of another release, and checking them by tables. */
#include "core/options.h"

#include <inttypes.h>
#include <string.h>

#include "core/context.h"

enum { LARGEST_PLAUSIBLE = 4096 }; /* of a struct */

static uint64_t size_of(const void *sized) {
    uint64_t size;
    memcpy(&size, sized, sizeof size);
    return size;
}

nf_status nf_check_struct(nf_context *context, const char *name, const void *given,
                          size_t first_size) {
    if (!given || (size_of(given) >= first_size && size_of(given) <= LARGEST_PLAUSIBLE))
        return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "%s has struct_size %" PRIu64 "; start it from its INIT macro", name,
                   size_of(given));
}

void nf_copy_struct(void *to, const void *from) {
    if (!to) return;
    const uint64_t own = size_of(to);
    memcpy(to, from, own < size_of(from) ? own : size_of(from));
    memcpy(to, &own, sizeof own);
}

nf_status nf_read_struct(nf_context *context, const char *name, const void *given,
                         size_t first_size, void *options) {
    if (!given) return NF_OK;
    NF_TRY(nf_check_struct(context, name, given, first_size));
    for (uint64_t at = size_of(options); at < size_of(given); at++)
        if (((const char *)given)[at] != 0)
            return nf_fail(context, NF_ERROR_VALUE, "%s sets an option newer than nearfar %s", name,
                           NF_VERSION);
    nf_copy_struct(options, given);
    return NF_OK;
}

nf_status nf_check_least(nf_context *context, const char *name, int64_t value, int64_t least) {
    if (value >= least) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE, "%s must be %" PRId64 " or more, not %" PRId64, name,
                   least, value);
}

nf_option_value nf_option_get(const nf_option *option, const void *options) {
    const void *field = (const char *)options + option->offset;
    nf_option_value value = {0};
    if (option->size == sizeof(int32_t))
        value.whole = *(const int32_t *)field;
    else
        memcpy(&value, field, sizeof value);
    return value;
}

void nf_option_set(const nf_option *option, void *options, nf_option_value value) {
    void *field = (char *)options + option->offset;
    if (option->size == sizeof(int32_t))
        *(int32_t *)field = (int32_t)nf_min(value.whole, INT32_MAX);
    else
        memcpy(field, &value, sizeof value);
    if (option->has_offset) *(int32_t *)((char *)options + option->has_offset) = 1;
}

static double as_real(const nf_option *option, nf_option_value value) {
    return option->kind == NF_OPTION_REAL ? value.real : (double)value.whole;
}

bool nf_option_allows(const nf_option *option, nf_option_value value) {
    if (option->kind == NF_OPTION_TEXT) return value.text != NULL;
    if (option->kind == NF_OPTION_CHOICE) {
        for (int64_t at = 0; option->choices[at]; at++)
            if (at == value.whole) return option->choices[at][0] != '\0';
        return false;
    }
    const double number = as_real(option, value);
    return !option->range.text || (number >= option->range.least && number <= option->range.most);
}

bool nf_option_has_value(const nf_option *option, const void *options) {
    if (option->has_offset) return *(const int32_t *)((const char *)options + option->has_offset);
    return nf_option_allows(option, nf_option_get(option, options));
}

static nf_status check_option(nf_context *context, const nf_option *option, const void *options,
                              const void *defaults) {
    const nf_option_value value = nf_option_get(option, options);
    const bool left_out = option->has_offset ? !nf_option_has_value(option, options)
                                             : as_real(option, value) ==
                                                   as_real(option, nf_option_get(option, defaults));
    if (left_out || option->kind == NF_OPTION_TEXT || nf_option_allows(option, value)) return NF_OK;
    if (option->kind == NF_OPTION_CHOICE)
        return nf_fail(context, NF_ERROR_VALUE, "`%s` has the unknown value %" PRId64,
                       option->member, value.whole);
    return nf_fail(context, NF_ERROR_VALUE, "`%s` must be %s, not %.15g", option->member,
                   option->range.text, as_real(option, value));
}

nf_status nf_read_options(nf_context *context, const nf_option_table *table, const void *given,
                          void *options) {
    memcpy(options, table->defaults, table->size);
    NF_TRY(nf_read_struct(context, table->name, given, table->first_size, options));
    for (size_t at = 0; given && at < table->count; at++)
        NF_TRY(check_option(context, &table->rows[at], options, table->defaults));
    return table->check ? table->check(context, options) : NF_OK;
}

nf_status nf_check_options(nf_context *context, const nf_option_table *table, const void *given) {
    max_align_t options[LARGEST_PLAUSIBLE / sizeof(max_align_t)];
    NF_TRY(nf_call_begin(context));
    return nf_call_end(context, nf_read_options(context, table, given, options));
}
