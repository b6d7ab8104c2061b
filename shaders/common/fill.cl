// Sets params.count words to one value. An invocation owns four of them.
//
// Built ahead.
#include "prelude.h"

#include "common/params.h"

#define Params FillParams
#define BUFFERS(READ, WRITE) WRITE(0, y)
#include "bindings.h"

FUNCTION void run(ENV, uint group, uint lane)
{
    uint first = (group * GROUP_SIZE + lane) * 4u;
    for (uint i = first; i < min(first + 4u, params.count); i++)
        WORD(y, i) = params.word;
}

#include "main.h"
