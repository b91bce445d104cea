#include "input/raw_reads.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "output/report.h"
#include "output/terminal.h"

const char *raw_format_of(const char *path) {
    static const char *const formats[] = {"POD5", "BLOW5", "SLOW5", "FAST5"};
    const char *extension = extension_of(path);
    for (size_t at = 0; extension && at < COUNT_OF(formats); at++)
        if (strcasecmp(extension + 1, formats[at]) == 0) return formats[at];
    return NULL;
}

static void require_converter(const char *path) {
    const char *form = raw_format_of(path);
    if (!can_convert())
        fail("%s is %s, which needs the command of `pip install 'nearfar[nanopore]'`", path,
             form ? form : "a folder of POD5, BLOW5 or SLOW5 files");
}

static void open_pipe(FILE **from, FILE **to) {
    enum { PIPE_SIZE = 1 << 20 };
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) fail("cannot open a pipe: %s", strerror(errno));
    (void)fcntl(ends[0], F_SETPIPE_SZ, PIPE_SIZE);
    *from = fdopen(ends[0], "r");
    *to = fdopen(ends[1], "w");
    if (!*from || !*to) fail("out of memory");
}

read_pipe start_reading_raw(const char *const *paths, int count) {
    require_converter(paths[0]);
    FILE *names = temporary_file(), *to;
    for (int at = 0; at < count; at++) (void)fwrite(paths[at], strlen(paths[at]) + 1, 1, names);
    rewind_written(names);
    read_pipe reads = {.file = NULL};
    open_pipe(&reads.frames, &to);
    reads.child = start_converter(names, to, "read-raw", NULL, NULL);
    (void)fclose(names);
    (void)fclose(to);
    return reads;
}

/* A converter that has failed stops listening, and its reason is still to be told. */
static void hold_broken_pipe(bool holds) {
    sigset_t broken;
    (void)sigemptyset(&broken);
    (void)sigaddset(&broken, SIGPIPE);
    if (!holds) (void)sigtimedwait(&broken, NULL, &(struct timespec){0});
    (void)pthread_sigmask(holds ? SIG_BLOCK : SIG_UNBLOCK, &broken, NULL);
}

read_pipe start_writing_raw(const char *path) {
    require_converter(path);
    FILE *from;
    read_pipe reads = {.file = temporary_file()};
    open_pipe(&from, &reads.frames);
    reads.child = start_converter(from, reads.file, "write-raw", extension_of(path), NULL);
    (void)fclose(from);
    hold_broken_pipe(true);
    return reads;
}

static void receive(read_pipe *reads, void *to, size_t size) {
    if (fread(to, 1, size, reads->frames) == size) return;
    finish_raw(reads);
    fail("the converter stopped in mid-read");
}

bool receive_frame(read_pipe *reads, frame_header *header, char *text) {
    if (fread(header, sizeof *header, 1, reads->frames) != 1) return false;
    if (header->kind < FRAME_READ || header->kind > FRAME_DAMAGE || header->text_size < 0 ||
        header->text_size >= LONGEST_FRAME_TEXT || header->count < 0 ||
        header->count > 2 * (int64_t)NF_DEMUX_REACH)
        fail("the converter is not of this release of nearfar");
    receive(reads, text, (size_t)header->text_size);
    text[header->text_size] = '\0';
    return true;
}

void receive_samples(read_pipe *reads, float *samples, int64_t count) {
    receive(reads, samples, (size_t)count * sizeof *samples);
}

bool send_read(read_pipe *reads, const char *id, const float *samples, int64_t count) {
    const frame_header header = {FRAME_READ, (int32_t)strlen(id), count, count};
    (void)fwrite(&header, sizeof header, 1, reads->frames);
    (void)fputs(id, reads->frames);
    (void)fwrite(samples, sizeof *samples, (size_t)count, reads->frames);
    return !ferror(reads->frames);
}

void finish_raw(read_pipe *reads) {
    (void)fclose(reads->frames);
    if (reads->file) hold_broken_pipe(false);
    finish_converter(&reads->child);
    if (reads->file) rewind(reads->file);
}
