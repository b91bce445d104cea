/* Numbers as text. Each function writes at most NUMBER_SIZE bytes, and returns their end. */
#ifndef CLI_OUTPUT_DIGITS_H
#define CLI_OUTPUT_DIGITS_H

#include "nearfar/core.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { NUMBER_SIZE = 64 };

char *put_whole(char *to, int64_t value);

/* The fewest digits that read back as the same float32 or float64. */
char *put_shortest(char *to, double value, int32_t dtype);

/* As printf's %f. */
char *put_six_places(char *to, float value);

/* put_shortest, for a message. */
typedef struct number_text {
    char text[NUMBER_SIZE + 1];
} number_text;
number_text shortest_text(double value, int32_t dtype);

#ifdef __cplusplus
}
#endif

#endif
