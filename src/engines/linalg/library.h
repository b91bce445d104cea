/* Finding an optional shared library without loading it. Paths are absolute, so the working
 * directory plays no part. */
#ifndef NF_ENGINES_LINALG_LIBRARY_H
#define NF_ENGINES_LINALG_LIBRARY_H

#include "core/context.h"

NF_BEGIN_C

typedef struct nf_library_path {
    char text[sizeof(((nf_system_info *)0)->lapack)];
} nf_library_path;

/* Whether the environment variable settles the matter. It then gives `path`, which is empty unless
 * the variable holds the absolute path of a file. */
bool nf_library_is_named(const char *variable, nf_library_path *path);

/* A library of this process whose file name starts with `start`. */
bool nf_library_loaded(const char *start, nf_library_path *path);

/* In one of `folders`, which colons separate, and which may be NULL. */
bool nf_library_in(const char *folders, const char *name, nf_library_path *path);

/* `name`, which may hold folders, from the folder of the loaded library that `start` finds. */
bool nf_library_beside(const char *start, const char *name, nf_library_path *path);

/* In the folders of LD_LIBRARY_PATH, and then in the system's. */
bool nf_library_installed(const char *name, nf_library_path *path);

/* Sets the function pointer at `address`, to NULL if there is no such symbol. */
bool nf_library_function(void *library, const char *symbol, void *address);

NF_END_C

#endif
