/* Listing a folder. */
#include <errno.h>
#include <sys/stat.h>

#include "io/formats/formats.h"

static const char DIGITS[] = "0123456789";

/* Runs of digits compare as numbers, so that 2 comes before 10. */
static int compare_naturally(const void *first, const void *second) {
    const char *a = *(const char *const *)first, *b = *(const char *const *)second;
    while (*a && *b) {
        if (!nf_is_digit(*a) || !nf_is_digit(*b)) {
            if (*a != *b) break;
            a++, b++;
            continue;
        }
        while (*a == '0') a++;
        while (*b == '0') b++;
        const size_t length = strspn(a, DIGITS), other = strspn(b, DIGITS);
        const int order = length == other ? memcmp(a, b, length) : length < other ? -1 : 1;
        if (order != 0) return order;
        a += length;
        b += length;
    }
    if (*a != *b) return (unsigned char)*a - (unsigned char)*b;
    return strcmp(*(const char *const *)first, *(const char *const *)second);
}

/* The number in PREFIX_number.txt, or -1. */
static int64_t number_in(const char *name, const char *prefix) {
    const size_t length = strlen(prefix);
    if (strncmp(name, prefix, length) != 0 || name[length] != '_') return -1;
    const char *number = name + length + 1;
    const size_t digits = strspn(number, DIGITS);
    if (digits == 0 || digits > 18 || (digits > 1 && *number == '0')) return -1;
    return strcmp(number + digits, ".txt") == 0 ? strtoll(number, NULL, 10) : -1;
}

static bool is_hidden(const char *name) {
    return name[0] == '.' || strcmp(name, "Thumbs.db") == 0 || strcmp(name, "desktop.ini") == 0;
}

static bool is_folder(DIR *folder, const struct dirent *entry) {
    struct stat facts;
    if (entry->d_type != DT_UNKNOWN && entry->d_type != DT_LNK) return entry->d_type == DT_DIR;
    return fstatat(dirfd(folder), entry->d_name, &facts, 0) == 0 && S_ISDIR(facts.st_mode);
}

static nf_status read_entries(nf_context *context, const char *path, const char *prefix,
                              nf_listing *listing) {
    nf_progress_start(context, "files", 0);
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(listing->folder);
        if (!entry) return errno ? nf_fail_to_read(context, path, errno) : NF_OK;
        const char *name = entry->d_name;
        if (prefix ? number_in(name, prefix) < 0 : is_hidden(name)) continue;
        if (!prefix && is_folder(listing->folder, entry)) {
            listing->folders++;
            continue;
        }
        if (nf_find_non_text(name, name + strlen(name)))
            return nf_fail(context, NF_ERROR_VALUE, "%s: the name %s is not UTF-8; rename the file",
                           path, name);
        NF_TRY(nf_texts_add_string(context, &listing->raw, name));
        if (listing->raw.count % 1024 == 0) NF_TRY(nf_progress_add(context, 0, 1024));
    }
}

static nf_status order_by_number(nf_context *context, const char *path, const char *prefix,
                                 nf_listing *listing) {
    const int64_t count = listing->count;
    const char **ordered;
    NF_TRY(nf_alloc_zeros(context, count + 1, sizeof *ordered, "the file names", &ordered));
    for (int64_t at = 0; at < count; at++)
        ordered[nf_min(number_in(listing->names[at], prefix), count)] = listing->names[at];
    listing->names = ordered;
    for (int64_t at = 0; at < nf_max(count, 1); at++)
        if (!ordered[at])
            return nf_fail(context, NF_ERROR_VALUE, "%s has no %s_%" PRId64 ".txt%s%s", path,
                           prefix, at, count ? ", though it has " : "",
                           count ? ordered[count] : "");
    return NF_OK;
}

nf_status nf_list_folder(nf_context *context, const char *path, const char *prefix,
                         nf_listing *listing) {
    *listing = (nf_listing){.folder = opendir(path)};
    if (!listing->folder) return nf_fail_to_read(context, path, errno);
    NF_TRY(read_entries(context, path, prefix, listing));
    NF_TRY(nf_texts_index(context, &listing->raw, &listing->names));
    listing->count = listing->raw.count;
    if (prefix) return order_by_number(context, path, prefix, listing);
    if (listing->count == 0) return nf_fail(context, NF_ERROR_VALUE, "%s holds no files", path);
    qsort((void *)listing->names, (size_t)listing->count, sizeof *listing->names,
          compare_naturally);
    return NF_OK;
}

void nf_listing_close(nf_listing *listing) {
    if (listing->folder) (void)closedir(listing->folder);
    nf_texts_free(&listing->raw);
}
