/* Each thread takes the next block of cells, fills its own buffer, and writes when its turn comes.
 */
#include "output/blocks.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "output/terminal.h"

enum {
    BLOCK_CELLS = 16384, /* as numbers, they fit a sink's buffer */
    MOST_THREADS = 8     /* more would wait for the file */
};

typedef struct team {
    sink *out; /* belongs to the thread whose turn it is */
    cell_writer *put;
    const void *what;
    int64_t count;
    bool shows_progress;
    _Atomic int64_t next; /* the first cell that nobody has taken */
    int64_t turn;         /* the first that is not written */
    pthread_mutex_t lock;
    pthread_cond_t turned;
} team;

typedef struct member {
    sink part; /* first, so that it leads to the member */
    team *shared;
    int64_t first;
    pthread_t thread;
} member;

static sink *await_turn(sink *part) {
    const member *own = (const member *)part;
    team *shared = own->shared;
    pthread_mutex_lock(&shared->lock);
    while (shared->turn != own->first) pthread_cond_wait(&shared->turned, &shared->lock);
    pthread_mutex_unlock(&shared->lock);
    return shared->out;
}

static void *write_blocks(void *argument) {
    member *own = argument;
    team *shared = own->shared;
    while ((own->first = atomic_fetch_add(&shared->next, BLOCK_CELLS)) < shared->count) {
        const int64_t end =
            shared->count - own->first < BLOCK_CELLS ? shared->count : own->first + BLOCK_CELLS;
        shared->put(&own->part, shared->what, own->first, end);
        sink_drain(&own->part);
        if (shared->out->error) atomic_store(&shared->next, shared->count);
        if (shared->shows_progress)
            (void)show_progress(NULL, "values written", (double)end, (double)shared->count);
        pthread_mutex_lock(&shared->lock);
        shared->turn = end;
        pthread_cond_broadcast(&shared->turned);
        pthread_mutex_unlock(&shared->lock);
    }
    return NULL;
}

void write_cells(sink *out, cell_writer *put, const void *what, int64_t count,
                 bool shows_progress) {
    int64_t threads = count / BLOCK_CELLS;
    member *members = threads > 0 ? calloc(MOST_THREADS, sizeof *members) : NULL;
    if (!members) {
        put(out, what, 0, count);
        return;
    }
    threads = threads < out->threads ? threads : out->threads;
    team shared = {out,
                   put,
                   what,
                   count,
                   shows_progress && out->target[0],
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .turned = PTHREAD_COND_INITIALIZER};
    sink_drain(out);
    int started = 0;
    do {
        member *own = &members[started];
        own->part.is_terminal = out->is_terminal;
        own->part.await_turn = await_turn;
        own->shared = &shared;
        if (started > 0 && pthread_create(&own->thread, NULL, write_blocks, own) != 0) break;
    } while (++started < threads && started < MOST_THREADS);
    write_blocks(members);
    while (--started > 0) (void)pthread_join(members[started].thread, NULL);
    free(members);
}
