// The reference is the judge of everything else, so what its tests expect is worked out from the
// manual's definitions, in the comments, and never taken from a run.
#ifndef TESTS_HOST_REF_HOST_H
#define TESTS_HOST_REF_HOST_H

#include "tests/support/support.h"

static Target host;

static void open_host(void)
{
    host = open_plain(ON_HOST);
}

static void close_host(void)
{
    target_close(&host);
}

#define ARRAY(...) (&(const tamis_array)TAMIS_ARRAY(__VA_ARGS__))

#endif
