#ifndef TMS_BASE_COUNT_OF_H
#define TMS_BASE_COUNT_OF_H

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

#endif
