#include "dialect/opencl/bindings.h"
