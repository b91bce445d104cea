#include "io/text/encoding.h"

#include <errno.h>

const char *nf_find_encoding(const nf_input *head, const char *wanted) {
    const size_t size = (size_t)(head->end - head->begin);
    if (nf_starts_with(head->begin, head->end, "\xEF\xBB\xBF")) return NULL;
    if (size >= 4 &&
        (!memcmp(head->begin, "\xFF\xFE\0", 4) || !memcmp(head->begin, "\0\0\xFE\xFF", 4)))
        return "UTF-32";
    if (size >= 2 && (!memcmp(head->begin, "\xFF\xFE", 2) || !memcmp(head->begin, "\xFE\xFF", 2)))
        return "UTF-16";
    return wanted;
}

nf_status nf_decoder_open(nf_context *context, nf_decoder *decoder) {
    decoder->state = iconv_open("UTF-8", decoder->encoding);
    if (decoder->state != (iconv_t)-1) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "`encoding`: '%s' is not among those that iconv -l lists",
                   nf_excerpt_of_string(decoder->encoding).text);
}

nf_status nf_decode(nf_context *context, nf_decoder *decoder, bool last, nf_bytes *from,
                    nf_bytes *to) {
    enum { MOST_GROWTH = 4 };
    NF_TRY(nf_bytes_reserve(context, to, MOST_GROWTH * ((double)from->size + 4)));
    char *in = from->data, *out = to->data + to->size;
    size_t room = to->capacity - to->size;
    const int error =
        iconv(decoder->state, &in, &from->size, &out, &room) == (size_t)-1 ? errno : 0;
    if (last) (void)iconv(decoder->state, NULL, NULL, &out, &room);
    for (; to->data + to->size < out; to->size++) decoder->lines += to->data[to->size] == '\n';
    memmove(from->data, in, from->size);
    if (error == 0 || (error == EINVAL && !last)) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE, "%s, line %" PRId64 ": the text is not %s; %s",
                   decoder->name, decoder->lines + 1, decoder->encoding,
                   error == EINVAL ? "it is cut off within a character" : "give its `encoding`");
}

const char *nf_find_non_text(const char *at, const char *end) {
    uint8_t top = 0; /* less 1, a byte that is NUL or not ASCII is 127 or more */
    for (const char *byte = at; byte < end; byte++)
        top = (uint8_t)(*byte - 1) > top ? (uint8_t)(*byte - 1) : top;
    if (top < 127) return NULL;
    const char *nul = memchr(at, 0, (size_t)(end - at));
    iconv_t check = iconv_open("UTF-8", "UTF-8");
    if (check == (iconv_t)-1) return at;
    char *in = (char *)at, waste[16 << 10];
    size_t left = (size_t)((nul ? nul : end) - at);
    for (bool more = true; more;)
        more = iconv(check, &in, &left, &(char *){waste}, &(size_t){sizeof waste}) == (size_t)-1 &&
               errno == E2BIG;
    (void)iconv_close(check);
    return left > 0 ? in : nul;
}

nf_status nf_check_text(nf_context *context, const nf_input *input, const char *at,
                        const char *end) {
    enum { PIECE = 4 << 20 };
    for (const char *next; at < end; at = next) {
        next = nf_line_end(at + nf_min(end - at, PIECE), end);
        const char *fault = nf_find_non_text(at, next);
        if (fault)
            return nf_fail_in(context, input, fault, "%s",
                              *fault ? "the text is not UTF-8; give its `encoding`, such as cp1252"
                                     : "a NUL byte is no text; if this is UTF-16, give `encoding`");
        if (next == end) break;
        nf_bytes_done_with(&input->bytes, at, next);
        NF_TRY(nf_progress_add(context, 0, 0));
    }
    return NF_OK;
}
