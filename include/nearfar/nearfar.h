/* nearfar: what is near and what is far in data, exactly, on the CPU or the GPU.
 *
 * Every job has the form  nf_status nf_job(context, inputs, options, outputs).
 * - Indices start at 0, and ties go to the lowest index.
 * - A job returns when its outputs are complete. After a failure they hold nothing of use, the
 *   context holds the reason, and it can serve the next call.
 * - Start an option struct from its NF_..._INIT macro, or pass NULL for the defaults.
 * - The library never prints or exits, and keeps no mutable global state.
 */
#ifndef NEARFAR_H
#define NEARFAR_H

#include "barcodes.h"
#include "core.h"
#include "dtw.h"
#include "embed.h"
#include "files.h"
#include "kmeans.h"
#include "linalg.h"
#include "matrix_profile.h"
#include "medoids.h"
#include "paths.h"
#include "search.h"

#endif
