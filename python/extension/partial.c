#include "binding.h"

PyMethodDef partial_functions[] = {{NULL, NULL, 0, NULL}};
