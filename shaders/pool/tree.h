// What comes before a kernel's part of reduce.h. It has defined Pooled.
STRUCT(Tree)
{
    Pooled pooled[GROUP_SIZE];
};

#define Shared Tree
#include "pool/geometry.h"
