#ifndef TMS_SHADERS_MASKS_PARAMS_H
#define TMS_SHADERS_MASKS_PARAMS_H

CONSTANT(0, SPEC_ELEMENT_BYTES) // of the prototypes

STRUCT(MasksParams)
{
    FloatInput prototypes;
    FloatInput coefficients;
    FloatInput boxes;
    FloatInput image;
    Divisor each;  // detections of an image that are bound
    Divisor rows;  // that the launch covers for a detection
    Divisor spans; // in a row
    uint span;     // columns that an invocation owns
    uint items;
    uint detections;
    uint first_detection;
    uint has_count;
    uint count_stride;
    uint channels;
    uint cells_down;
    uint cells_across;
    uint pixels_down;
    uint pixels_across;
    uint image_pitch; // in the masks
    float stride;
    float step;
};

#endif
