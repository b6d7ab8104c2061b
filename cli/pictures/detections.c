#include "cli/pictures/detections.h"

#include <stb_easy_font.h>

enum { COUNT = 1, SCORES, CLASSES, BOXES, KEYPOINTS = 7 };

bool undo_letterbox(Case *c, const Picture *photo, const double size[2], Failure *failure)
{
    const double sides[] = {photo->width, photo->height};
    double scale = fmax(sides[0] / size[0], sides[1] / size[1]);
    tamis_array image;
    if (!array_create(&image, &(tamis_layout)TAMIS_LAYOUT(TAMIS_F32, 1, 6), failure))
        return false;
    for (int axis = 0; axis < 2; axis++) {
        store_number(TAMIS_F32, nth_element(&image, axis), scale);
        store_number(TAMIS_F32, nth_element(&image, 2 + axis),
                     (sides[axis] - size[axis] * scale) / 2);
        store_number(TAMIS_F32, nth_element(&image, 4 + axis), sides[axis]);
    }
    case_set_input(c, TAMIS_HEAD_IMAGE, image);
    return true;
}

typedef struct {
    Picture *picture;
    Colour colour;
    double width;
} Pen;

typedef struct {
    double x, y;
} Spot;

// A NaN goes to 0.
static int within(double position, int size)
{
    return (int)fmin(fmax(round(position), 0), size);
}

static void fill(const Pen *pen, Spot low, Spot high)
{
    const Picture *picture = pen->picture;
    for (int y = within(low.y, picture->height); y < within(high.y, picture->height); y++) {
        for (int x = within(low.x, picture->width); x < within(high.x, picture->width); x++)
            picture->pixels[y * picture->width + x] = pen->colour;
    }
}

static void draw_dot(const Pen *pen, Spot at, double side)
{
    fill(pen, (Spot){at.x - side / 2, at.y - side / 2}, (Spot){at.x + side / 2, at.y + side / 2});
}

static void draw_line(const Pen *pen, Spot from, Spot to)
{
    int steps = 1 + within(hypot(to.x - from.x, to.y - from.y),
                           4 * (pen->picture->width + pen->picture->height));
    for (int step = 0; step <= steps; step++)
        draw_dot(pen,
                 (Spot){from.x + (to.x - from.x) * step / steps,
                        from.y + (to.y - from.y) * step / steps},
                 pen->width);
}

static void draw_label(Pen pen, Spot corner, char *text)
{
    enum { LINE_HEIGHT = 11, MOST_STROKES = 512 };
    double zoom = pen.width;
    corner = (Spot){fmax(corner.x - zoom / 2, 0), fmax(corner.y - zoom * LINE_HEIGHT, 0)};
    fill(&pen, corner,
         (Spot){corner.x + zoom * (stb_easy_font_width(text) + 3), corner.y + zoom * LINE_HEIGHT});
    pen.colour = (Colour){0, 0, 0};
    float strokes[MOST_STROKES][4][4]; // four corners each, which start with x and y
    int count = stb_easy_font_print(2, 2, text, NULL, strokes, sizeof strokes);
    for (int i = 0; i < count; i++)
        fill(&pen, (Spot){corner.x + zoom * strokes[i][0][0], corner.y + zoom * strokes[i][0][1]},
             (Spot){corner.x + zoom * strokes[i][2][0], corner.y + zoom * strokes[i][2][1]});
}

// Returns its top left corner, before any turn.
static Spot draw_box(const Pen *pen, const tamis_array *boxes, int64_t rank)
{
    int64_t count = boxes->layout.shape[2];
    double box[5] = {0};
    for (int64_t i = 0; i < count; i++)
        box[i] = nth_number(boxes, rank * count + i);
    Spot centre = {box[0], box[1]}, reach = {box[2] / 2, box[3] / 2}, corners[4];
    if (count == 4) {
        centre = (Spot){(box[0] + box[2]) / 2, (box[1] + box[3]) / 2};
        reach = (Spot){(box[2] - box[0]) / 2, (box[3] - box[1]) / 2};
    }
    for (int i = 0; i < 4; i++) {
        double along = i == 1 || i == 2 ? reach.x : -reach.x, across = i >= 2 ? reach.y : -reach.y;
        corners[i] = (Spot){centre.x + along * cos(box[4]) - across * sin(box[4]),
                            centre.y + along * sin(box[4]) + across * cos(box[4])};
    }
    for (int i = 0; i < 4; i++)
        draw_line(pen, corners[i], corners[(i + 1) % 4]);
    return corners[0];
}

static void draw_keypoints(const Pen *pen, const tamis_array *keypoints, int64_t rank)
{
    int64_t points = keypoints->layout.shape[2], numbers = keypoints->layout.shape[3];
    for (int64_t at = rank * points * numbers; at < (rank + 1) * points * numbers; at += numbers) {
        if (numbers < 3 || nth_number(keypoints, at + 2) >= 0.5)
            draw_dot(pen, (Spot){nth_number(keypoints, at), nth_number(keypoints, at + 1)},
                     3 * pen->width);
    }
}

void draw_detections(Picture *photo, const Outcome *outcome)
{
    static const Colour colours[] = {{0, 255, 80},    {255, 210, 0},  {0, 210, 255},
                                     {255, 110, 200}, {255, 140, 40}, {190, 150, 255},
                                     {255, 255, 255}};
    const tamis_array *outputs = outcome->outputs;
    // The best come last, and so lie on top.
    for (int64_t rank = (int64_t)nth_number(&outputs[COUNT], 0) - 1; rank >= 0; rank--) {
        int64_t class_number = (int64_t)nth_number(&outputs[CLASSES], rank);
        const Pen pen = {photo, colours[class_number % COUNT_OF(colours)],
                         ceil(fmax(photo->width, photo->height) / 600)};
        char label[64];
        snprintf(label, sizeof label, "%" PRId64 ": %.2g", class_number,
                 nth_number(&outputs[SCORES], rank));
        draw_label(pen, draw_box(&pen, &outputs[BOXES], rank), label);
        if (outputs[KEYPOINTS].data)
            draw_keypoints(&pen, &outputs[KEYPOINTS], rank);
    }
}
