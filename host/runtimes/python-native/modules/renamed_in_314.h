// Lets modules of Python 3.13 compile for 3.14.

#include <Python.h>
#include <pycore_modsupport.h>
#include <pycore_unicodeobject.h>

#define _PyImport_GetModuleAttrString PyImport_ImportModuleAttrString

// It now also asks whether the function takes *args.
#undef _PyArg_UnpackKeywords
#define _PyArg_UnpackKeywords(args, count, keywords, names, parser, least, most, least_named, buffer) \
    (_PyArg_UnpackKeywords)(args, count, keywords, names, parser, least, most, least_named, 0, buffer)
