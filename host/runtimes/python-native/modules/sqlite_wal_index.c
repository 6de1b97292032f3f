// The index of a write-ahead log: the file DATABASE-shm, which native programs map into memory and share.
//
// A guest cannot map a file, so each connection works on a copy. SQLite only relies on what others have written after
// it takes a lock or passes a barrier, and others on its writes after it unlocks or passes one. At those points the
// copy's changed words go to the file, and the file comes back into the copy.

#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sqlite_os.h"

// The bytes that SQLite locks on Unix: one for each of its locks, and one that each user of the file holds.
enum { FIRST_LOCK = 120, IN_USE = FIRST_LOCK + SQLITE_SHM_NLOCK };

struct WalIndex {
    int fd;
    char *path;
    int region_bytes, regions;
    // Each holds the copy, and then the region as it was last read or written.
    uint32_t **copies;
    bool is_read_only, has_joined, has_failed;
};

static bool store_changes(WalIndex *index, int region) {
    int words = index->region_bytes / sizeof(uint32_t);
    uint32_t *copy = index->copies[region], *known = copy + words;
    if (memcmp(copy, known, index->region_bytes) == 0) return true;
    for (int start = 0; start < words; start++) {
        if (copy[start] == known[start]) continue;
        int end = start;
        while (end < words && copy[end] != known[end]) end++;
        long bytes = (end - start) * sizeof *copy;
        long long offset = (long long)region * index->region_bytes + start * sizeof *copy;
        if (write_fully(index->fd, copy + start, bytes, offset) != bytes) return false;
        memcpy(known + start, copy + start, bytes);
        start = end;
    }
    return true;
}

static bool load(WalIndex *index, int region) {
    char *copy = (char *)index->copies[region];
    int bytes = index->region_bytes;
    if (read_fully(index->fd, copy, bytes, (long long)region * bytes) != bytes) return false;
    memcpy(copy + bytes, copy, bytes);
    return true;
}

// The header, at the start, vouches for all the rest. So it is written last and read first.
static void store_all(WalIndex *index) {
    for (int region = index->regions; region-- > 0 && !index->has_failed;) {
        index->has_failed = !store_changes(index, region);
    }
}

static void load_all(WalIndex *index) {
    for (int region = 0; region < index->regions && !index->has_failed; region++) {
        index->has_failed = !load(index, region);
    }
}

static int open_index(File *file) {
    WalIndex *index = file->index = calloc(1, sizeof *index);
    if (!index) return SQLITE_NOMEM;
    index->path = sqlite3_mprintf("%s-shm", file->path);
    index->fd = index->path ? open(index->path, O_RDWR | O_CREAT | O_NOFOLLOW, 0644) : -1;
    index->is_read_only = index->path && index->fd < 0;
    if (index->is_read_only) index->fd = open(index->path, O_RDONLY | O_NOFOLLOW);
    return index->fd < 0 ? SQLITE_CANTOPEN : SQLITE_OK;
}

// The first user throws away what an earlier one left. One that cannot has SQLite read the log itself.
static int join_users(WalIndex *index) {
    if (index->is_read_only) {
        if (test_byte(index->fd, "EXCLUSIVE", IN_USE) == SQLITE_OK) return SQLITE_READONLY_CANTINIT;
    } else if (lock_range(index->fd, "EXCLUSIVE", IN_USE, 1) == SQLITE_OK && ftruncate(index->fd, 0) != 0) {
        return SQLITE_IOERR_SHMOPEN;
    }
    int status = lock_range(index->fd, "SHARED", IN_USE, 1);
    index->has_joined = status == SQLITE_OK;
    return status;
}

int index_map(sqlite3_file *base, int region, int size, int may_extend, void volatile **result) {
    File *file = (File *)base;
    *result = NULL;
    int status = file->index ? SQLITE_OK : open_index(file);
    if (status == SQLITE_OK && !file->index->has_joined) status = join_users(file->index);
    if (status != SQLITE_OK && status != SQLITE_READONLY_CANTINIT) index_unmap(base, false);
    if (status != SQLITE_OK) return status;
    WalIndex *index = file->index;
    int success = index->is_read_only ? SQLITE_READONLY : SQLITE_OK;
    index->region_bytes = size;
    if (region >= index->regions) {
        struct stat about;
        long long needed = (region + 1LL) * size;
        if (fstat(index->fd, &about) != 0) return SQLITE_IOERR_SHMSIZE;
        if (about.st_size < needed && !may_extend) return success;
        if (about.st_size < needed && ftruncate(index->fd, needed) != 0) return SQLITE_IOERR_SHMSIZE;
        uint32_t **copies = realloc(index->copies, (region + 1) * sizeof *copies);
        if (!copies) return SQLITE_NOMEM;
        index->copies = copies;
    }
    while (index->regions <= region) {
        if (!(index->copies[index->regions] = calloc(2, size))) return SQLITE_NOMEM;
        index->has_failed |= !load(index, index->regions++);
    }
    *result = index->copies[region];
    return index->has_failed ? SQLITE_IOERR_SHMMAP : success;
}

int index_lock(sqlite3_file *base, int first, int count, int flags) {
    WalIndex *index = ((File *)base)->index;
    if (!index) return SQLITE_IOERR_SHMLOCK;
    store_all(index);
    const char *mode = flags & SQLITE_SHM_UNLOCK ? "UNLOCKED" : flags & SQLITE_SHM_SHARED ? "SHARED" : "EXCLUSIVE";
    int status = lock_range(index->fd, mode, FIRST_LOCK + first, count);
    // Also after a lock that failed, since SQLite then looks again.
    if (flags & SQLITE_SHM_LOCK) load_all(index);
    if (index->has_failed && status == SQLITE_OK) lock_range(index->fd, "UNLOCKED", FIRST_LOCK + first, count);
    return index->has_failed ? SQLITE_IOERR_SHMLOCK : status;
}

void index_barrier(sqlite3_file *base) {
    WalIndex *index = ((File *)base)->index;
    if (!index) return;
    store_all(index);
    load_all(index);
}

int index_unmap(sqlite3_file *base, int remove) {
    File *file = (File *)base;
    WalIndex *index = file->index;
    if (!index) return SQLITE_OK;
    if (remove) unlink(index->path); else store_all(index);
    if (index->fd >= 0) close(index->fd);
    for (int region = 0; region < index->regions; region++) free(index->copies[region]);
    free(index->copies);
    sqlite3_free(index->path);
    free(index);
    file->index = NULL;
    return SQLITE_OK;
}
