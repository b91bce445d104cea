#include "engines/linalg/library.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if defined(__aarch64__)
#define DEBIAN_FOLDER "/usr/lib/aarch64-linux-gnu"
#else
#define DEBIAN_FOLDER "/usr/lib/x86_64-linux-gnu"
#endif

/* The file `name` after the first `length` characters of `folder`. */
static bool try_file(const char *folder, size_t length, const char *name, nf_library_path *path) {
    const int written = snprintf(path->text, sizeof path->text, "%.*s%s%s", (int)length, folder,
                                 length ? "/" : "", name);
    if (written < (int)sizeof path->text && path->text[0] == '/' && access(path->text, R_OK) == 0)
        return true;
    path->text[0] = '\0';
    return false;
}

bool nf_library_is_named(const char *variable, nf_library_path *path) {
    const char *named = secure_getenv(variable);
    if (!named || !*named) return false;
    (void)try_file("", 0, named, path);
    return true;
}

typedef struct loaded_search {
    const char *start;
    nf_library_path *path;
} loaded_search;

static int match_loaded(struct dl_phdr_info *object, size_t size, void *argument) {
    (void)size;
    const loaded_search *search = argument;
    const char *slash = strrchr(object->dlpi_name, '/');
    return slash && strncmp(slash + 1, search->start, strlen(search->start)) == 0 &&
           try_file("", 0, object->dlpi_name, search->path);
}

bool nf_library_loaded(const char *start, nf_library_path *path) {
    loaded_search search = {start, path};
    path->text[0] = '\0';
    return dl_iterate_phdr(match_loaded, &search) != 0;
}

bool nf_library_in(const char *folders, const char *name, nf_library_path *path) {
    while (folders && *folders) {
        const size_t length = strcspn(folders, ":");
        if (try_file(folders, length, name, path)) return true;
        folders += length + (folders[length] == ':');
    }
    return false;
}

bool nf_library_beside(const char *start, const char *name, nf_library_path *path) {
    nf_library_path known;
    if (!nf_library_loaded(start, &known)) return false;
    return try_file(known.text, (size_t)(strrchr(known.text, '/') - known.text), name, path);
}

bool nf_library_installed(const char *name, nf_library_path *path) {
    return nf_library_in(secure_getenv("LD_LIBRARY_PATH"), name, path) ||
           nf_library_in("/usr/local/lib:" DEBIAN_FOLDER ":/usr/lib64:/usr/lib", name, path);
}

bool nf_library_function(void *library, const char *symbol, void *address) {
    void *function = dlsym(library, symbol);
    memcpy(address, &function, sizeof function);
    return function != NULL;
}
