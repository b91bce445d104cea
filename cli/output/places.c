#include "output/places.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

size_t folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

folder_path folder_of(const char *path) {
    folder_path folder;
    (void)snprintf(folder.path, sizeof folder.path, "%.*s.", (int)folder_length(path), path);
    return folder;
}

bool same_file(const char *path, const char *other) {
    struct stat first, second;
    return stat(path, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool lies_in(const char *path, const char *folder) {
    return same_file(folder_of(path).path, folder);
}

bool is_linked_from(const char *path, const char *folder) {
    struct stat facts;
    DIR *listing = stat(path, &facts) == 0 ? opendir(folder) : NULL;
    if (!listing) return false;
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(listing));) {
        const bool may_lead = entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN;
        if (entry->d_name[0] == '.' || !(may_lead || entry->d_ino == facts.st_ino)) continue;
        char link[PATH_MAX + NAME_MAX + 2];
        (void)snprintf(link, sizeof link, "%s/%s", folder, entry->d_name);
        found = same_file(link, path);
    }
    (void)closedir(listing);
    return found;
}
