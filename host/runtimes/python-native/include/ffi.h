// The interface of libffi, for cffi. WebAssembly cannot make a call whose signature is known only at run time.
// cffi's compiled ("API") mode, which cryptography uses, describes functions with this but calls them directly.
// Callbacks and calls through libffi raise a Python exception.
#pragma once

#include <stddef.h>

typedef struct ffi_type {
    size_t size;
    unsigned short alignment;
    unsigned short type;
    struct ffi_type **elements;
} ffi_type;

typedef enum { FFI_OK, FFI_BAD_TYPEDEF, FFI_BAD_ABI } ffi_status;
typedef enum { FFI_DEFAULT_ABI = 1 } ffi_abi;
typedef unsigned long ffi_arg;

typedef struct {
    ffi_abi abi;
    unsigned nargs;
    ffi_type **arg_types;
    ffi_type *rtype;
} ffi_cif;

typedef struct {
    ffi_cif *cif;
    void *fun;
    void *user_data;
} ffi_closure;

#define FFI_TYPE_STRUCT 13

#define SCALAR(name, bytes) static ffi_type ffi_type_##name = {.size = bytes, .alignment = bytes}
SCALAR(void, 1);
SCALAR(uint8, 1);
SCALAR(sint8, 1);
SCALAR(uint16, 2);
SCALAR(sint16, 2);
SCALAR(uint32, 4);
SCALAR(sint32, 4);
SCALAR(uint64, 8);
SCALAR(sint64, 8);
SCALAR(float, 4);
SCALAR(double, 8);
SCALAR(longdouble, 16);
SCALAR(pointer, 4);
#undef SCALAR

#define ffi_prep_cif(...) FFI_OK
#define ffi_prep_cif_var(...) FFI_BAD_ABI
#define ffi_prep_closure(...) FFI_BAD_ABI
#define ffi_prep_closure_loc(...) FFI_BAD_ABI
#define ffi_closure_alloc(...) NULL
#define ffi_closure_free(...) ((void)0)
