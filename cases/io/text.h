// Users and drivers may give any bytes as text. These keep it text, wherever it is written.
#ifndef CASES_IO_TEXT_H
#define CASES_IO_TEXT_H

#include "cases/io/draft.h"

#include <jansson.h>
#include <stdio.h>

// Whether it is UTF-8 with no control character.
bool is_printable(const char *text);
// A copy to free, with \xNN for each byte that is not.
char *printable(const char *text);
// Prints one line, whatever the arguments hold.
void print_line(FILE *out, const char *format, ...) PRINTF_LIKE(2);

// As text in XML, HTML or a dEQP log, in an attribute too. What XML cannot hold becomes '?'.
void print_escaped(Draft *out, const char *text);
// The only conversion is %s, and each string is escaped so.
void print_markup(Draft *out, const char *format, ...);

// A byte that is not UTF-8 becomes '?'.
json_t *text_as_json(const char *text);

// A copy to free that is one word of ASCII, with %NN for any byte that could end or split it.
char *percent_encoded(const char *text);
void percent_decode(char *text);

#endif
