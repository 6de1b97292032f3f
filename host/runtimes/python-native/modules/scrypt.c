// _scrypt: the memory-hard part of scrypt, which RFC 7914 calls ROMix. The rest of hashlib.scrypt is Python.

#include <Python.h>
#include <stdint.h>
#include <string.h>

enum { BLOCK_WORDS = 16, BLOCK_BYTES = 64 };

static inline uint32_t rotated(uint32_t word, int bits) {
    return word << bits | word >> (32 - bits);
}

static inline void quarter_round(uint32_t *x, int a, int b, int c, int d) {
    x[b] ^= rotated(x[a] + x[d], 7);
    x[c] ^= rotated(x[b] + x[a], 9);
    x[d] ^= rotated(x[c] + x[b], 13);
    x[a] ^= rotated(x[d] + x[c], 18);
}

static void salsa20_8(uint32_t *block) {
    uint32_t x[BLOCK_WORDS];
    memcpy(x, block, BLOCK_BYTES);
    for (int round = 0; round < 8; round += 2) {
        quarter_round(x, 0, 4, 8, 12);
        quarter_round(x, 5, 9, 13, 1);
        quarter_round(x, 10, 14, 2, 6);
        quarter_round(x, 15, 3, 7, 11);
        quarter_round(x, 0, 1, 2, 3);
        quarter_round(x, 5, 6, 7, 4);
        quarter_round(x, 10, 11, 8, 9);
        quarter_round(x, 15, 12, 13, 14);
    }
    for (int i = 0; i < BLOCK_WORDS; i++) block[i] += x[i];
}

// The results of even blocks go first, then those of odd ones.
static void mix_blocks(const uint32_t *from, uint32_t *to, size_t blocks) {
    uint32_t x[BLOCK_WORDS];
    memcpy(x, from + (blocks - 1) * BLOCK_WORDS, BLOCK_BYTES);
    for (size_t block = 0; block < blocks; block++) {
        for (int i = 0; i < BLOCK_WORDS; i++) x[i] ^= from[block * BLOCK_WORDS + i];
        salsa20_8(x);
        memcpy(to + (block / 2 + block % 2 * (blocks / 2)) * BLOCK_WORDS, x, BLOCK_BYTES);
    }
}

static PyObject *romix(PyObject *module, PyObject *args) {
    const char *input;
    Py_ssize_t bytes, cost;
    if (!PyArg_ParseTuple(args, "y#n", &input, &bytes, &cost)) return NULL;
    if (bytes == 0 || bytes % (2 * BLOCK_BYTES) || cost < 2 || cost & (cost - 1)) {
        return PyErr_Format(PyExc_ValueError, "the input must be pairs of blocks, and the cost a power of 2");
    }
    uint32_t *table = PyMem_Calloc((size_t)cost + 2, bytes);
    if (!table) return PyErr_NoMemory();
    size_t words = bytes / sizeof *table, blocks = bytes / BLOCK_BYTES;

    memcpy(table, input, bytes);
    for (Py_ssize_t row = 0; row < cost; row++) mix_blocks(table + row * words, table + (row + 1) * words, blocks);
    uint32_t *state = table + cost * words, *mixed = state + words;
    for (Py_ssize_t step = 0; step < cost; step++) {
        const uint32_t *row = table + (state[words - BLOCK_WORDS] & (cost - 1)) * words;
        for (size_t i = 0; i < words; i++) mixed[i] = state[i] ^ row[i];
        mix_blocks(mixed, state, blocks);
    }
    PyObject *result = PyBytes_FromStringAndSize((const char *)state, bytes);
    PyMem_Free(table);
    return result;
}

static PyMethodDef methods[] = {{"romix", romix, METH_VARARGS, NULL}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_scrypt", .m_methods = methods};

PyMODINIT_FUNC PyInit__scrypt(void) {
    return PyModuleDef_Init(&definition);
}
