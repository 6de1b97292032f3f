// What SQLite needs and WASI lacks. It comes from `_wasm_skill/databases.py`, which asks the host.

#include <Python.h>
#include <stdarg.h>
#include <time.h>

#include "sqlite_os.h"

// Calls a function there, with the arguments that `format` describes. Gives its number, or `on_error`.
static long ask(const char *function, long on_error, const char *format, ...) {
    PyGILState_STATE lock = PyGILState_Ensure();
    // SQLite also cleans up while one of the script's exceptions is on its way.
    PyObject *pending = PyErr_GetRaisedException();
    va_list values;
    va_start(values, format);
    PyObject *arguments = Py_VaBuildValue(format, values);
    va_end(values);
    PyObject *callable = arguments ? PyImport_ImportModuleAttrString("_wasm_skill.databases", function) : NULL;
    PyObject *result = callable ? PyObject_CallObject(callable, arguments) : NULL;
    long number = result ? PyLong_AsLong(result) : on_error;
    Py_XDECREF(result);
    Py_XDECREF(callable);
    Py_XDECREF(arguments);
    PyErr_SetRaisedException(pending);
    PyGILState_Release(lock);
    return number;
}

static int status_of(long worked) {
    return worked < 0 ? SQLITE_IOERR_LOCK : worked ? SQLITE_OK : SQLITE_BUSY;
}

int lock_range(int fd, const char *mode, long long start, long long length) {
    return status_of(ask("lock", -1, "(isLL)", fd, mode, start, length));
}

int test_byte(int fd, const char *mode, long long offset) {
    return status_of(ask("is_free", -1, "(isL)", fd, mode, offset));
}

// Takes the place of localtime_r, which knows only UTC.
struct tm *local_time_of_python(const time_t *moment, struct tm *fields) {
    long offset = ask("utc_offset", LONG_MIN, "(L)", (long long)*moment);
    time_t shifted = *moment + offset;
    return offset == LONG_MIN ? NULL : gmtime_r(&shifted, fields);
}
