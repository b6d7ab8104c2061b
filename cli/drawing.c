#include "cli/drawing.h"

#include "cases/io/files.h"
#include "cases/io/paths.h"
#include "cli/pictures/detections.h"

#include <stdlib.h>

Option *add_drawing_options(Drawing *drawing, Option *next)
{
    *next++ = (Option){"draw", "PHOTO OUT.png",
                       "show the boxes on a JPEG or PNG, and give them in its pixels",
                       &drawing->photo_path, .second_value = &drawing->out};
    *next++ = (Option){"input-size", "W,H", "the network's, into which the photograph was fitted",
                       &drawing->input_size};
    return next;
}

// One number is a square.
static bool parse_size(const char *text, double size[2], Failure *failure)
{
    char *end;
    size[0] = size[1] = strtod(text, &end);
    if (*end == ',' || *end == 'x')
        size[1] = strtod(end + 1, &end);
    return (!*end && isnormal(size[0]) && isnormal(size[1]) && size[0] > 0 && size[1] > 0) ||
           REJECT(failure,
                  "--input-size is \"%s\", but must be a width and a height, such as 640,480",
                  text);
}

static bool map_to_photo(const Drawing *drawing, const HeadKind *head, Case *c, Failure *failure)
{
    const double photo[] = {drawing->photo.width, drawing->photo.height};
    double size[2];
    if (c->inputs[TAMIS_HEAD_IMAGE].data.data || (!head && !drawing->input_size))
        return !drawing->input_size ||
               REJECT(failure, "--image is given, which excludes --input-size");
    if (drawing->input_size && !parse_size(drawing->input_size, size, failure))
        return false;
    if (!drawing->input_size && !find_input_size(head, c, photo, size))
        return REJECT(failure, "the number of boxes does not tell how large the network's input "
                               "was: give --input-size");
    printf("the network's input is taken to be %g by %g, with the photograph in its middle\n",
           size[0], size[1]);
    return undo_letterbox(c, &drawing->photo, size, failure);
}

bool prepare_drawing(Drawing *drawing, const HeadKind *head, Case *c, Failure *failure)
{
    if (!drawing->photo_path)
        return !drawing->input_size || REJECT(failure, "--input-size is for --draw");
    int64_t images = c->inputs[TAMIS_HEAD_SCORES].view.shape[0];
    if (images != 1)
        return REJECT(failure, "--draw takes one image, but there are %" PRId64, images);
    size_t length = strlen(drawing->out);
    if (length < 4 || strcmp(drawing->out + length - 4, ".png") != 0)
        return REJECT(failure, "--draw writes a PNG, so \"%s\" must end in .png", drawing->out);
    protect_input(drawing->photo_path);
    return picture_read(drawing->photo_path, &drawing->photo, failure) &&
           reserve_file("--draw", drawing->out, failure) && map_to_photo(drawing, head, c, failure);
}

bool finish_drawing(Drawing *drawing, const Outcome *outcome, Failure *failure)
{
    if (!drawing->photo_path)
        return true;
    draw_detections(&drawing->photo, outcome);
    if (!picture_write_png(drawing->out, &drawing->photo, failure))
        return false;
    print_line(stdout, "drew them in %s", drawing->out);
    return true;
}
