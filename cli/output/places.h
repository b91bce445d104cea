/* Where paths lead, so that an output never takes the place of an input. */
#ifndef CLI_OUTPUT_PLACES_H
#define CLI_OUTPUT_PLACES_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

/* Of a path up to its last slash, with that. */
size_t folder_length(const char *path);

typedef struct folder_path {
    char path[PATH_MAX + 2];
} folder_path;
folder_path folder_of(const char *path);

/* Whether the two paths name one existing file or folder, and whether a path lies in a folder. */
bool same_file(const char *path, const char *other);
bool lies_in(const char *path, const char *folder);

/* Whether a name in the folder, other than a hidden one, leads to the file. */
bool is_linked_from(const char *path, const char *folder);

#endif
