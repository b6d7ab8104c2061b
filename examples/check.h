// How the examples that own a device give up.
#ifndef EXAMPLES_CHECK_H
#define EXAMPLES_CHECK_H

#include <stdio.h>
#include <stdlib.h>
#include <tamis/tamis.h>

static void require(int holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "%s failed. The last error from tamis: %s\n", what, tamis_last_error());
        exit(EXIT_FAILURE);
    }
}

// Success is 0 in tamis, OpenCL and Vulkan alike.
#define CHECK(call) require((call) == 0, #call)

#endif
