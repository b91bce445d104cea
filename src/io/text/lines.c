#include "io/text/lines.h"

#include <stdarg.h>
#include <stdio.h>

const char *nf_line_start(const char *begin, const char *at) {
    while (at > begin && !nf_is_line_end(at[-1])) at--;
    return at;
}

const char *nf_line_end(const char *at, const char *end) {
    while (at < end && !nf_is_line_end(*at)) at++;
    return at;
}

const char *nf_next_line(const char *at, const char *end) {
    at = nf_line_end(at, end);
    if (end - at >= 2 && at[0] == '\r' && at[1] == '\n') return at + 2;
    return at < end ? at + 1 : end;
}

const char *nf_previous_line(const char *begin, const char *line) {
    line -= line > begin && line[-1] == '\n';
    return nf_line_start(begin, line - (line > begin && line[-1] == '\r'));
}

const char *nf_footer_start(const char *begin, const char *end, int64_t lines) {
    while (lines > 0 && end > begin && (nf_is_line_end(end[-1]) || nf_is_blank(end[-1]))) end--;
    for (; lines > 0 && end > begin; lines--) end = nf_previous_line(begin, end);
    return end;
}

int64_t nf_line_number(const nf_input *input, const char *at) {
    int64_t line = 1 + input->lines_before;
    for (const char *before = input->begin; before < at; before++)
        line +=
            *before == '\n' || (*before == '\r' && (before + 1 == input->end || before[1] != '\n'));
    return line;
}

void nf_record_fault(nf_context *context, const nf_input *input, const char *at, const char *format,
                     ...) {
    char fault[NF_MESSAGE_SIZE / 2];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(fault, sizeof fault, format, arguments);
    va_end(arguments);
    if (!at)
        nf_record_failure(context, NF_ERROR_VALUE, "%s%s%s", input->name, *format == ':' ? "" : " ",
                          fault);
    if (at)
        nf_record_failure(context, NF_ERROR_VALUE, "%s, line %" PRId64 "%s%s", input->name,
                          nf_line_number(input, at), *format == ',' ? "" : ": ", fault);
}

void nf_print_more(char *text, size_t size, const char *format, ...) {
    const size_t used = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    if ((size_t)vsnprintf(text + used, size - used, format, arguments) >= size - used)
        text[used] = '\0';
    va_end(arguments);
}

nf_excerpt nf_excerpt_of(const char *from, const char *to) {
    enum { LONGEST = 40 };
    const bool cut = to - from > LONGEST;
    size_t length = cut ? LONGEST : (size_t)(to - from);
    while (cut && length > LONGEST - 3 && (from[length] & 0xC0) == 0x80) length--;
    nf_excerpt excerpt = {""};
    for (const char *at = from; at < from + length; at++) {
        const unsigned char byte = (unsigned char)*at;
        if (byte == 0xC2 && at + 1 < to && (at[1] & 0xE0) == 0x80)
            nf_print(excerpt.text, "\\u%04x", (unsigned char)*++at);
        else
            nf_print(excerpt.text, (byte < ' ' && byte != '\t') || byte == 127 ? "\\x%02x" : "%c",
                     byte == '\t' ? ' ' : byte);
    }
    if (cut) nf_print(excerpt.text, "...");
    return excerpt;
}

nf_excerpt nf_excerpt_of_string(const char *text) {
    return nf_excerpt_of(text, text + strlen(text));
}

nf_excerpt nf_excerpt_of_line(const nf_input *input, const char *line) {
    return nf_excerpt_of(line, nf_line_end(line, input->end));
}
