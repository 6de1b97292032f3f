// What the parts of SQLite's operating-system layer share.

#include <sqlite3.h>
#include <stdbool.h>

// A connection's copy of the index of a write-ahead log.
typedef struct WalIndex WalIndex;

typedef struct {
    sqlite3_file base;
    int fd;
    int lock;
    char *path;
    bool is_temporary;
    WalIndex *index;
} File;

// Never waits. `mode` is UNLOCKED, SHARED or EXCLUSIVE. Gives SQLITE_OK, SQLITE_BUSY or SQLITE_IOERR_LOCK.
int lock_range(int fd, const char *mode, long long start, long long length);
// Gives SQLITE_BUSY if someone else's lock on the byte would keep us from taking one in `mode`.
int test_byte(int fd, const char *mode, long long offset);

// Both give how many bytes they moved, or -1.
long read_fully(int fd, void *bytes, long count, long long offset);
long write_fully(int fd, const void *bytes, long count, long long offset);

int index_map(sqlite3_file *file, int region, int size, int may_extend, void volatile **result);
int index_lock(sqlite3_file *file, int first, int count, int flags);
void index_barrier(sqlite3_file *file);
int index_unmap(sqlite3_file *file, int remove);
