// The bindings of a kernel that decodes any head, and reading a box's four sides there.

// `extra` holds any anchors or groups, and `third` any angles.
#define BUFFERS(READ, WRITE) READ(0, first) READ(1, extra) READ(2, third) WRITE(3, work)
#include "nms/work.h"

#include "nms/aligned.h"
#include "nms/corners.h"
#include "nms/levels.h"
#include "nms/softmax.h"

#define list work

// That number of each of the four sides, or of a box with no bins its four numbers.
FUNCTION real4 read_sides(ENV, Cell cell, uint bin)
{
    uint each = max(params.side_bins, 1u), second = bin + each, third_side = second + each;
    return read_numbers(env, cell, UINT4(bin, second, third_side, third_side + each),
                        params.levels[cell.level].form.number_stride);
}
