// Files of text in UTF-8, from any system's editor.
#ifndef TMS_BASE_TEXT_FILE_H
#define TMS_BASE_TEXT_FILE_H

#include <tamis/tamis.h>

// The whole file, to free, without its byte order mark. A longer one is invalid.
tamis_status tms_text_read(const char *path, size_t most_bytes, char **text);

// Cuts the next line off in place, without the space at its end. NULL after the last.
char *tms_text_next_line(char **rest);

#endif
