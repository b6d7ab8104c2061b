// Text that is put together in memory, in time that grows with its length. It starts as {0}.
#ifndef CASES_IO_DRAFT_H
#define CASES_IO_DRAFT_H

#include "cases/io/failure.h"

typedef struct {
    char *text; // NULL, or ended by a zero
    size_t size, room;
} Draft;

void draft_add(Draft *draft, const char *text);
void draft_add_bytes(Draft *draft, const char *bytes, size_t count);
void draft_print(Draft *draft, const char *format, ...) PRINTF_LIKE(2);
// Gives the text, to free.
char *draft_end(Draft *draft);

#endif
