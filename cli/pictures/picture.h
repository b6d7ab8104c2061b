// A photograph in memory, upright.
#ifndef CLI_PICTURES_PICTURE_H
#define CLI_PICTURES_PICTURE_H

#include "cases/io/failure.h"

typedef struct {
    unsigned char red, green, blue;
} Colour;

typedef struct {
    int width, height;
    Colour *pixels; // to free
} Picture;

// Of a JPEG or a PNG.
bool picture_read(const char *path, Picture *picture, Failure *failure);
bool picture_write_png(const char *path, const Picture *picture, Failure *failure);

#endif
