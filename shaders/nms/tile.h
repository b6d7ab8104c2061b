// The tile of boxes that a launch works on. Its bit matrix has a row for each 32 boxes and a word
// in that row for each box: which of those 32, if kept, would suppress this later one.

#define MATRIX_WORD(image, row, box) WORK_WORD(image, rest, (row)*params.tile_size + (box))

STRUCT(NmsTile)
{
    uint first;
    uint count; // 0 if no box is left, or the output is full
    uint kept_before;
};

FUNCTION NmsTile find_tile(ENV, uint image)
{
    NmsTile tile;
    tile.first = params.tile * params.tile_size;
    tile.kept_before = WORK_WORD(image, kept_before, params.tile);
    uint end = min(WORK_WORD(image, taking_part, 0u), tile.first + params.tile_size);
    tile.count = end > tile.first && tile.kept_before < params.max_kept ? end - tile.first : 0u;
    return tile;
}
