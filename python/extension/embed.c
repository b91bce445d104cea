#include "binding.h"

PyMethodDef embed_functions[] = {{NULL, NULL, 0, NULL}};
