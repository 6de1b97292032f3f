// Lets modules of Python 3.13 call the argument parser of 3.14, which also asks whether a function takes *args.

#include <Python.h>
#include <pycore_modsupport.h>

#undef _PyArg_UnpackKeywords
#define _PyArg_UnpackKeywords(args, count, keywords, names, parser, least, most, least_named, buffer) \
    (_PyArg_UnpackKeywords)(args, count, keywords, names, parser, least, most, least_named, 0, buffer)
