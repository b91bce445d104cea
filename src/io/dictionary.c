#include "io/dictionary.h"

void nf_dictionary_free(nf_dictionary *dictionary) {
    nf_texts_free(&dictionary->names);
    nf_bytes_free(&dictionary->starts);
    nf_bytes_free(&dictionary->slots);
}

const char *nf_name_at(const nf_dictionary *dictionary, int64_t number) {
    return dictionary->names.chars.data + ((const int64_t *)dictionary->starts.data)[number];
}

/* A short name is its own key, so that finding it touches one place in memory. */
typedef struct slot {
    uint64_t key; /* 0 if the slot is free */
    int64_t number;
} slot;

static const uint64_t HASHED = (uint64_t)1 << 63, PACKED = (uint64_t)1 << 62;

static uint64_t key_of(const char *name, size_t length) {
    const bool is_short = length < sizeof(uint64_t);
    uint64_t key = is_short ? 0 : 0xCBF29CE484222325; /* FNV-1a */
    for (const unsigned char *at = (const unsigned char *)name; *at; at++)
        key = is_short ? key << 8 | *at : (key ^ *at) * 0x100000001B3;
    return key | (is_short ? PACKED : HASHED);
}

/* The slot that holds this name, or the free one where it belongs; always a free one without it. */
static slot *slot_of(const nf_dictionary *dictionary, uint64_t key, const char *name) {
    slot *slots = (slot *)dictionary->slots.data;
    const uint64_t mask = dictionary->slots.size / sizeof *slots - 1;
    for (uint64_t at = key * 0x9E3779B97F4A7C15 >> __builtin_clzll(mask);; at = (at + 1) & mask) {
        if (slots[at].key == 0) return &slots[at];
        if (name && slots[at].key == key &&
            (!(key & HASHED) || strcmp(nf_name_at(dictionary, slots[at].number), name) == 0))
            return &slots[at];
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
        if (held[at].key) *slot_of(dictionary, held[at].key, NULL) = held[at];
    nf_bytes_free(&before);
    return NF_OK;
}

nf_status nf_intern(nf_context *context, nf_dictionary *dictionary, nf_cell name, int64_t *number) {
    nf_texts *names = &dictionary->names;
    if (2 * (size_t)names->count >= dictionary->slots.size / sizeof(slot))
        NF_TRY(grow_slots(context, dictionary));
    /* It is added first, so that it compares without its quotes. */
    const size_t start = names->chars.size;
    NF_TRY(nf_texts_add_cell(context, names, name));
    const char *added = names->chars.data + start;
    const uint64_t key = key_of(added, names->chars.size - start - 1);
    slot *found = slot_of(dictionary, key, added);
    if (found->key) {
        names->chars.size = start;
        names->count--;
    } else {
        NF_TRY(nf_bytes_append_int64(context, &dictionary->starts, (int64_t)start));
        *found = (slot){key, names->count - 1};
    }
    *number = found->number;
    return NF_OK;
}
