#ifndef TMS_SHADERS_NMS_PARAMS_H
#define TMS_SHADERS_NMS_PARAMS_H

CONSTANT(0, SPEC_GROUPED) // it matters which group, or class, a box has
CONSTANT(1, SPEC_ROTATED)
CONSTANT(2, SPEC_SCORE_BYTES) // for the kernels that read every score
CONSTANT(3, SPEC_WIDE)        // the scores are f64; for nms_finish_boxes, the boxes
CONSTANT(4, SPEC_MERGES)      // the list of candidates is in several sorted runs
CONSTANT(5, SPEC_GAUSSIAN)    // rotated boxes overlap by ProbIoU

#define BOX_CORNERS 0u
#define BOX_CENTER 1u
#define BOX_XYWH 2u
#define BOX_ROTATED 3u

// What nms_carry writes.
#define CARRY_NUMBERS 0u
#define CARRY_POINTS 1u
#define CARRY_BOXES 2u

#define NUMBER_FLOAT 0u
#define NUMBER_BF16 1u
#define NUMBER_UNSIGNED 2u
#define NUMBER_SIGNED 3u

#define MAX_NMS_TILE(group_size) (8u * (group_size) + 1024u) // boxes that nms_settle takes
#define MAX_STRIP 128u                                       // the largest group of nms_overlap
#define MAX_WALK_KEPT 1024u // boxes that one launch of nms_walk may keep
#define COLLECT_QUADS 4u    // that an invocation of nms_collect has in flight
#define LEVELS_IN_LAUNCH 3u
#define MOST_SIDE_BINS 64u
#define CPU_COLLECT_BOXES 1024u // that nms_cpu_collect takes together

// See bins.h.
#define BIN_SLOTS 16u
#define MOST_PROBES 16u
#define CANDIDATES_PER_BIN 4u
#define BIN_SHARES 3u
#define LEAST_SHAPED_LIMIT 0x3e4ccccbu // an IoU just under 0.2

// The words of an image's header.
#define PASSING 0u      // candidates so far; it comes first, to serve as the length of their list
#define IOU_LIMIT 1u    // see aligned.h
#define LOWEST_SCORE 2u // that passes, as ordered() gives it
#define LOWEST_LOGIT 3u
#define VALID_BOXES 4u
#define LOOSE_BOXES 5u
// Two words each, for f64, as wide_ordered() gives them.
#define WIDE_LOWEST_SCORE 6u
#define WIDE_LOWEST_IOU 8u // that suppresses
#define FILED_LEVELS 10u   // three words, with a bit for each: see bins.h
#define HEADER_WORDS 13u

// A candidate's tally counts the kept boxes of its class, and gains this bit if one suppresses it.
#define STRUCK 0x80000000u

// Where an image's arrays start in its part of `work`, in words. Candidates are in order of score.
// In f64, `shown`, `turns` and `scores` have twice the words.
STRUCT(NmsArrays)
{
    uint header;
    uint corners; // a quad each: low x, low y, high x, high y; all 0 for a box that meets no other
    uint shown;   // a quad each, as the output has it
    uint turns;   // a quad for each rotated box: cosine, sine and angle
    uint groups;  // a pair each; a class is its first word
    uint indices; // of the box in the input
    uint scores;
    uint tallies;
    uint kept;        // the places of the candidates kept so far
    uint kept_before; // for each round, how many that is
    uint edge_counts; // for each round
    uint rest;        // a tile's edges, or the cpu family's grid
    uint bins;
    uint bin_counts;
    uint loose;
    uint doubts;       // a word for each MAX_STRIP candidates: see search.cl
    uint class_counts; // of kept boxes, where there is a cap
    uint run_counts;   // see sort.cl
    uint class_limits; // the input class_thresholds, as f64
    uint unused;
};

// An input that is absent has no bytes.
STRUCT(NmsInput)
{
    uint image_stride;
    uint box_stride;
    uint class_stride;
    uint number_stride; // within a box, or a pair of thresholds
    uint bytes;
    uint kind; // NUMBER_*
    float scale;
    int zero_point;
};

// The scores or the boxes of a level. A head with no levels is one, of one row.
STRUCT(NmsLevel)
{
    NmsInput form;
    Divisor width;
    uint first_box; // NO_INDEX if the launch has no such level
    uint row_stride;
    uint pack_stride; // between fours of classes, or of a box's numbers
    uint cell_size;   // 0 unless its cells are the anchors
};

STRUCT(NmsParams)
{
    NmsArrays at;
    NmsLevel levels[LEVELS_IN_LAUNCH];
    NmsInput boxes;
    NmsInput scores;
    NmsInput objectness;
    NmsInput groups;
    NmsInput anchors;
    NmsInput valid_count;
    NmsInput thresholds;
    NmsInput
        side; // what one launch alone reads: the class thresholds, the angles, or what is carried
    NmsInput letterbox;
    Divisor classes;
    Divisor numbers;  // that are carried for a detection
    Divisor in_point; // of those, for each keypoint
    uint images;
    uint image_pitch; // words of `work` for each image
    uint box_count;
    uint first_box; // of the levels that are bound
    uint end_box;
    uint list_pitch; // entries for each image
    uint list_at;    // where the list is within `work`
    uint most_candidates;
    uint groups_per_image;
    uint has_begun;    // nms_begin has written the headers
    uint has_holes;    // each box has a place in the list, whether it passes or not
    uint reads_scores; // nms_sort does, in place of the list
    uint run_span;     // entries from one sorted run of the list to the next

    uint iou_low; // the words of two f64, unless the thresholds are an input
    uint iou_high;
    uint score_low;
    uint score_high;
    uint iou_inclusive;
    uint score_inclusive;

    uint background_class;
    uint best_class_only;
    uint has_logits;
    uint has_softmax;
    uint has_class_limits;
    uint team;            // invocations that share the classes of a box; a power of two
    uint boxes_are_inner; // neighbouring boxes are closer in `scores` than neighbouring classes
    uint has_quads;       // `scores` is whole quads along that axis, if the first is aligned
    uint boxes_per_item;  // cpu family

    uint box_format;
    uint center_variance; // each that has a _high is read by SETTING()
    uint center_variance_high;
    uint size_variance;
    uint size_variance_high;
    uint clip_x; // negative for none
    uint clip_x_high;
    uint clip_y;
    uint clip_y_high;
    uint min_size;
    uint min_size_high;
    uint has_distances;
    uint side_bins;
    uint keeps_scores;
    uint shows_boxes;

    uint is_agnostic;
    uint is_gaussian;
    uint is_fast;
    uint starts_struck; // some candidates may be, before any is kept
    uint max_per_class; // STRUCK for none
    uint max_kept;
    uint is_soft;
    uint sigma; // 0 for linear soft-NMS
    uint sigma_high;

    // A round decides on some candidates, given the boxes that the rounds before it kept.
    uint round;
    uint round_first;
    uint round_size;  // for soft-NMS, how many it may keep
    uint tile_groups; // that share the earlier boxes of a tile between them; 0 unless it is one
    uint kept_groups; // likewise the list of kept boxes
    uint bin_groups;  // and the bins
    uint has_bins;
    uint has_bounds; // as HAS_BOUNDS, for a kernel that serves both precisions
    uint counts_classes;
    uint search_steps;
    uint writes_outputs;

    uint first_image; // of the outputs that a launch writes
    uint first_rank;
    uint ranks;
    uint max_output;
    uint index_words;
    uint carries;
};

#endif
