#include "io/dictionary.h"

#include "io/text/standard.h"

void nf_dictionary_free(nf_dictionary *dictionary) {
    nf_texts_free(&dictionary->names);
    nf_bytes_free(&dictionary->starts);
    nf_bytes_free(&dictionary->slots);
    nf_bytes_free(&dictionary->by_whole);
}

const char *nf_name_at(const nf_dictionary *dictionary, int64_t number) {
    return dictionary->names.chars.data + ((const int64_t *)dictionary->starts.data)[number];
}

/* A short name is its own key, so that finding it touches one place in memory. */
typedef struct slot {
    uint64_t key; /* 0 if the slot is free */
    int64_t number;
} slot;

static const uint64_t HASHED = (uint64_t)1 << 63, PACKED = (uint64_t)1 << 62,
                      WHOLE = (uint64_t)1 << 61;

/* Most graphs number their nodes densely. A plain table of those stays in the cache. */
enum { SMALL_WHOLES = 1 << 21 };

static uint64_t key_of(const char *name, size_t length) {
    const bool is_short = length < sizeof(uint64_t);
    uint64_t key = is_short ? 0 : 0xCBF29CE484222325; /* FNV-1a */
    for (size_t at = 0; at < length; at++) {
        const unsigned char next = (unsigned char)name[at];
        key = is_short ? key << 8 | next : (key ^ next) * 0x100000001B3;
    }
    return key | (is_short ? PACKED : HASHED);
}

static uint64_t home_of(uint64_t key, uint64_t mask) {
    return key * 0x9E3779B97F4A7C15 >> __builtin_clzll(mask);
}

static void expect(const nf_dictionary *dictionary, uint64_t key) {
    if (dictionary->slots.size == 0) return;
    __builtin_prefetch((const slot *)dictionary->slots.data +
                       home_of(key, dictionary->slots.size / sizeof(slot) - 1));
}

void nf_expect_name(const nf_dictionary *dictionary, const nf_cell *name) {
    expect(dictionary, key_of(name->begin, (size_t)(name->end - name->begin)));
}

void nf_expect_whole(const nf_dictionary *dictionary, int64_t whole) {
    if ((uint64_t)whole >= SMALL_WHOLES) expect(dictionary, (uint64_t)whole | WHOLE);
}

/* The slot that holds this name, or the free one where it belongs; always a free one without it. */
static slot *slot_of(const nf_dictionary *dictionary, uint64_t key, const char *name,
                     size_t length) {
    slot *slots = (slot *)dictionary->slots.data;
    const uint64_t mask = dictionary->slots.size / sizeof *slots - 1;
    for (uint64_t at = home_of(key, mask);; at = (at + 1) & mask) {
        if (slots[at].key == 0) return &slots[at];
        if (!name || slots[at].key != key) continue;
        if (!(key & HASHED)) return &slots[at];
        const char *held = nf_name_at(dictionary, slots[at].number);
        if (strncmp(held, name, length) == 0 && !held[length]) return &slots[at];
    }
}

static nf_status grow_slots(nf_context *context, nf_dictionary *dictionary) {
    enum { FIRST_SIZE = 4096 };
    nf_bytes before = dictionary->slots, grown = {0};
    const size_t size = before.size ? 2 * before.size : FIRST_SIZE;
    NF_TRY(nf_bytes_reserve(context, &grown, (double)size));
    memset(grown.data, 0, grown.size = size);
    dictionary->slots = grown;
    const slot *held = (const slot *)before.data;
    for (size_t at = 0; at < before.size / sizeof *held; at++)
        if (held[at].key) *slot_of(dictionary, held[at].key, NULL, 0) = held[at];
    nf_bytes_free(&before);
    return NF_OK;
}

nf_status nf_intern(nf_context *context, nf_dictionary *dictionary, nf_cell name, int64_t *number) {
    nf_texts *names = &dictionary->names;
    if (2 * (size_t)(names->count + dictionary->aliases) >= dictionary->slots.size / sizeof(slot))
        NF_TRY(grow_slots(context, dictionary));
    /* A quoted name is added first, so that it compares without its quotes. */
    const size_t start = names->chars.size;
    if (name.quoted) NF_TRY(nf_texts_add_cell(context, names, name));
    const char *text = name.quoted ? names->chars.data + start : name.begin;
    const size_t length = name.quoted ? names->chars.size - start - 1 : (size_t)(name.end - text);
    const uint64_t key = key_of(text, length);
    slot *found = slot_of(dictionary, key, text, length);
    if (!found->key) {
        if (!name.quoted) NF_TRY(nf_texts_add_cell(context, names, name));
        NF_TRY(nf_bytes_append_int64(context, &dictionary->starts, (int64_t)start));
        *found = (slot){key, names->count - 1};
    } else if (name.quoted) {
        names->chars.size = start;
        names->count--;
    }
    *number = found->number;
    return NF_OK;
}

static nf_status intern_spelt(nf_context *context, nf_dictionary *dictionary, int64_t whole,
                              int64_t *number) {
    const nf_number_text name = nf_whole_as_text(whole);
    return nf_intern(context, dictionary, nf_cell_of(name.text), number);
}

static nf_status intern_small(nf_context *context, nf_dictionary *dictionary, size_t whole,
                              int64_t *number) {
    nf_bytes *table = &dictionary->by_whole;
    if (whole * sizeof(int32_t) >= table->size) {
        const size_t more = (whole + 1) * sizeof(int32_t) - table->size;
        NF_TRY(nf_bytes_reserve(context, table, (double)more));
        memset(table->data + table->size, 0, more);
        table->size += more;
    }
    int32_t *known = (int32_t *)table->data + whole;
    *number = *known - 1;
    if (*known) return NF_OK;
    NF_TRY(intern_spelt(context, dictionary, (int64_t)whole, number));
    if (*number < INT32_MAX) *known = (int32_t)*number + 1;
    return NF_OK;
}

nf_status nf_intern_whole(nf_context *context, nf_dictionary *dictionary, int64_t whole,
                          int64_t *number) {
    if ((uint64_t)whole < SMALL_WHOLES)
        return intern_small(context, dictionary, (size_t)whole, number);
    const uint64_t key = (uint64_t)whole | WHOLE;
    const bool has_key = (uint64_t)whole < WHOLE;
    const slot *known = has_key && dictionary->aliases ? slot_of(dictionary, key, "", 0) : NULL;
    if (known && known->key) {
        *number = known->number;
        return NF_OK;
    }
    NF_TRY(intern_spelt(context, dictionary, whole, number));
    if (has_key) *slot_of(dictionary, key, NULL, 0) = (slot){key, *number};
    dictionary->aliases += has_key;
    return NF_OK;
}
