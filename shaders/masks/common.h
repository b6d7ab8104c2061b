// What the kernels of instance masks share. They define BUFFERS first.
#include "common/float_input.h"
#include "common/params.h"
#include "masks/params.h"

#define Params MasksParams
#include "bindings.h"

#include "common/arithmetic.h"
#include "common/floats.h"
#include "common/halves.h"
#include "common/wide.h"

// A detection's region is three quads. Two are ranges, as first column, first row, end column and
// end row. The last is two floats for each axis, as place_of() takes them.
#define PIXELS(detection) QUAD(regions, 3u * (detection))
#define CELLS(detection) QUAD(regions, 3u * (detection) + 1u)
#define MAPPING(detection) QUAD(regions, 3u * (detection) + 2u)

// The centre of a pixel, among so many cells.
FUNCTION float place_of(uint pixel, float2 mapping, uint cells)
{
    EXACT float centre = to_float(pixel) + 0.5f;
    int place = ordered(as_uint(horner(centre, mapping.x, mapping.y)));
    return as_float(from_ordered(clamp(place, 0, ordered(as_uint(to_float(cells - 1u))))));
}

STRUCT(Span)
{
    uint detection;
    uint image;
    uint row;
    uint first;
};

FUNCTION Span find_span(ENV, uint item)
{
    uint line = divide(item, params.spans);
    Span span;
    span.first = (item - line * params.spans.value) * params.span;
    span.detection = divide(line, params.rows);
    span.row = line - span.detection * params.rows.value;
    span.image = divide(span.detection, params.each);
    return span;
}
