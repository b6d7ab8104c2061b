// The start of the two kernels that hold a whole row's bins.
#include "common/params.h"
#include "sample/params.h"

STRUCT(Bins)
{
    uint words[TALLIES_WORDS];
    uint best; // inverted
    uint worst;
};

#define Shared Bins
#define BEST_WORD lds.best
#define WORST_WORD lds.worst
#include "sample/common.h"

#include "sample/rules.h"
#include "sample/tallies.h"

#include "sample/extent.h"
