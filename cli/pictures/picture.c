#include "cli/pictures/picture.h"

#include "api/base/platform.h"
#include "cases/io/files.h"
#include "cases/io/text.h"

#include <errno.h>
#include <stb_image.h>
#include <stb_image_write.h>
#include <stdlib.h>
#include <string.h>

enum { UPRIGHT = 1, BYTES_WITH_EXIF = 1 << 18 };

static size_t number_at(const unsigned char *bytes, size_t size, bool is_big_endian)
{
    size_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | bytes[is_big_endian ? i : size - 1 - i];
    return number;
}

static size_t orientation_in_tiff(const unsigned char *tiff, size_t size)
{
    enum { ORIENTATION = 0x112, ENTRY_BYTES = 12 };
    bool is_big_endian = tiff[0] == 'M';
    size_t at = number_at(tiff + 4, 4, is_big_endian);
    if (at > size - 2)
        return UPRIGHT;
    size_t left = number_at(tiff + at, 2, is_big_endian);
    for (at += 2; left > 0 && at + ENTRY_BYTES <= size; left--, at += ENTRY_BYTES) {
        if (number_at(tiff + at, 2, is_big_endian) == ORIENTATION)
            return number_at(tiff + at + 8, 2, is_big_endian);
    }
    return UPRIGHT;
}

// A phone stores the picture as its sensor lay, and says in a JPEG's Exif segment how to turn it.
static size_t find_orientation(const unsigned char *start, size_t size)
{
    enum { MARKER = 0xff, EXIF = 0xe1, BEFORE_TIFF = 10, TIFF_HEADER = 8 };
    for (size_t at = 2; at + BEFORE_TIFF + TIFF_HEADER <= size && start[at] == MARKER;
         at += 2 + number_at(start + at + 2, 2, true)) {
        if (start[at + 1] == EXIF && memcmp(start + at + 4, "Exif", 5) == 0)
            return orientation_in_tiff(start + at + BEFORE_TIFF, size - at - BEFORE_TIFF);
    }
    return UPRIGHT;
}

static Picture turned_upright(const Picture *stored, size_t orientation)
{
    bool swaps = orientation >= 5 && orientation <= 8;
    bool flips_x = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
    bool flips_y = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    Picture upright = {swaps ? stored->height : stored->width,
                       swaps ? stored->width : stored->height,
                       allocate((size_t)stored->width * (size_t)stored->height * sizeof(Colour))};
    for (int y = 0; y < stored->height; y++) {
        for (int x = 0; x < stored->width; x++) {
            int across = flips_x ? stored->width - 1 - x : x,
                down = flips_y ? stored->height - 1 - y : y;
            upright.pixels[swaps ? across * upright.width + down : down * upright.width + across] =
                stored->pixels[y * stored->width + x];
        }
    }
    return upright;
}

bool picture_read(const char *path, Picture *picture, Failure *failure)
{
    FILE *file = tms_file_open(path, false);
    if (!file)
        return REJECT(failure, "cannot read %s: %s", path, strerror(errno));
    unsigned char *start = allocate(BYTES_WITH_EXIF);
    size_t orientation = find_orientation(start, fread(start, 1, BYTES_WITH_EXIF, file));
    Picture stored = {0};
    if (fseek(file, 0, SEEK_SET) == 0)
        stored.pixels = (Colour *)stbi_load_from_file(file, &stored.width, &stored.height, NULL, 3);
    bool is_read = stored.pixels != NULL;
    if (is_read)
        *picture = turned_upright(&stored, orientation);
    stbi_image_free(stored.pixels);
    free(start);
    fclose(file);
    return is_read || REJECT(failure, "%s is not a whole JPEG or PNG file", path);
}

typedef struct {
    const char *path;
    Failure *failure;
    bool is_written;
} Destination;

// stb gives a PNG in one piece.
static void write_png(void *context, void *bytes, int size)
{
    Destination *to = context;
    to->is_written = write_whole_file(to->path, bytes, (size_t)size, "", 0, to->failure);
}

bool picture_write_png(const char *path, const Picture *picture, Failure *failure)
{
    Destination to = {path, failure, false};
    if (!stbi_write_png_to_func(write_png, &to, picture->width, picture->height, 3, picture->pixels,
                                0))
        return REJECT(failure, "there is no memory to write %s", path);
    return to.is_written;
}
