#include "output/unicode.h"

#include <string.h>

/* Controls drive a terminal, XML forbids some, and those of direction reorder the text round a
 * name. */
static bool is_printable(uint32_t code) {
    return code >= ' ' && !(code >= 0x7F && code < 0xA0) && !(code >= 0x2028 && code <= 0x202E) &&
           !(code >= 0x2066 && code <= 0x2069) && (code & 0xFFFE) != 0xFFFE;
}

character decode_character(const char *text) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    const size_t size = *bytes < 0xC0 ? 1 : *bytes < 0xE0 ? 2 : *bytes < 0xF0 ? 3 : 4;
    uint32_t code = size == 1 ? *bytes : *bytes & (0x7FU >> size);
    size_t read = 1;
    for (; read < size && (bytes[read] & 0xC0) == 0x80; read++)
        code = code << 6 | (bytes[read] & 0x3FU);
    const bool valid = read == size && code >= least[size] && *bytes < (size == 1 ? 0x80 : 0xF8) &&
                       !(code >= 0xD800 && code < 0xE000) && code <= 0x10FFFF;
    return (character){code, read, valid, valid && is_printable(code)};
}

static char *put_escape(char *to, char letter, int digits, uint32_t code) {
    *to++ = '\\';
    *to++ = letter;
    while (digits-- > 0) *to++ = "0123456789abcdef"[code >> 4 * digits & 15];
    return to;
}

char *show_character(char *to, const char **text) {
    const char *start = *text;
    const character next = decode_character(start);
    *text += next.size;
    if (next.is_printable) return mempcpy(to, start, next.size);
    if (next.is_valid && next.code > 0xFFFF) return put_escape(to, 'U', 8, next.code);
    if (next.is_valid && next.size > 1) return put_escape(to, 'u', 4, next.code);
    for (; start < *text; start++) to = put_escape(to, 'x', 2, (unsigned char)*start);
    return to;
}
