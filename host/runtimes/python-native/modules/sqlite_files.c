// SQLite's files in the sandbox. It locks the same bytes as on Unix, so that guests and native programs take turns.
//
// The host's locks belong to an open file. So two connections of one script need no other care than two programs do.

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include "sqlite_os.h"

enum { PENDING_BYTE = 0x40000000, RESERVED_BYTE, FIRST_SHARED_BYTE, SHARED_BYTES = 510 };
enum { MAX_PATH_BYTES = 4096, SECTOR_BYTES = 4096 };
static const sqlite3_int64 JULIAN_MILLISECONDS_IN_1970 = 210866760000000;

long read_fully(int fd, void *bytes, long count, long long offset) {
    long done = 0, step = 1;
    while (done < count && (step = pread(fd, (char *)bytes + done, count - done, offset + done)) > 0) done += step;
    return step < 0 ? -1 : done;
}

long write_fully(int fd, const void *bytes, long count, long long offset) {
    long done = 0, step = 1;
    while (done < count && (step = pwrite(fd, (const char *)bytes + done, count - done, offset + done)) > 0) done += step;
    return step < 0 ? -1 : done;
}

static int fd_of(sqlite3_file *file) {
    return ((File *)file)->fd;
}

static int file_close(sqlite3_file *base) {
    File *file = (File *)base;
    index_unmap(base, false);
    close(file->fd);
    if (file->is_temporary) unlink(file->path);
    sqlite3_free(file->path);
    return SQLITE_OK;
}

static int file_read(sqlite3_file *file, void *bytes, int count, sqlite3_int64 offset) {
    long done = read_fully(fd_of(file), bytes, count, offset);
    if (done < 0) return SQLITE_IOERR_READ;
    memset((char *)bytes + done, 0, count - done);
    return done == count ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

static int file_write(sqlite3_file *file, const void *bytes, int count, sqlite3_int64 offset) {
    if (write_fully(fd_of(file), bytes, count, offset) == count) return SQLITE_OK;
    return errno == ENOSPC ? SQLITE_FULL : SQLITE_IOERR_WRITE;
}

static int file_truncate(sqlite3_file *file, sqlite3_int64 size) {
    return ftruncate(fd_of(file), size) == 0 ? SQLITE_OK : SQLITE_IOERR_TRUNCATE;
}

static int file_sync(sqlite3_file *file, int flags) {
    return fsync(fd_of(file)) == 0 ? SQLITE_OK : SQLITE_IOERR_FSYNC;
}

static int file_size(sqlite3_file *file, sqlite3_int64 *size) {
    struct stat about;
    if (fstat(fd_of(file), &about) != 0) return SQLITE_IOERR_FSTAT;
    *size = about.st_size;
    return SQLITE_OK;
}

static int file_lock(sqlite3_file *base, int wanted) {
    File *file = (File *)base;
    if (file->lock >= wanted) return SQLITE_OK;
    int status = SQLITE_OK;
    if (wanted == SQLITE_LOCK_SHARED) {
        // A writer that waits holds the pending byte, which keeps new readers out.
        if ((status = lock_range(file->fd, "SHARED", PENDING_BYTE, 1)) != SQLITE_OK) return status;
        status = lock_range(file->fd, "SHARED", FIRST_SHARED_BYTE, SHARED_BYTES);
        lock_range(file->fd, "UNLOCKED", PENDING_BYTE, 1);
    } else if (wanted == SQLITE_LOCK_RESERVED) {
        status = lock_range(file->fd, "EXCLUSIVE", RESERVED_BYTE, 1);
    } else {
        if (file->lock == SQLITE_LOCK_RESERVED) {
            if ((status = lock_range(file->fd, "EXCLUSIVE", PENDING_BYTE, 1)) != SQLITE_OK) return status;
            file->lock = SQLITE_LOCK_PENDING;
        }
        status = lock_range(file->fd, "EXCLUSIVE", FIRST_SHARED_BYTE, SHARED_BYTES);
    }
    if (status == SQLITE_OK) file->lock = wanted;
    return status;
}

static int file_unlock(sqlite3_file *base, int kept) {
    File *file = (File *)base;
    if (file->lock <= kept) return SQLITE_OK;
    bool still_reads = kept == SQLITE_LOCK_SHARED;
    if (still_reads && lock_range(file->fd, "SHARED", FIRST_SHARED_BYTE, SHARED_BYTES) != SQLITE_OK) {
        return SQLITE_IOERR_RDLOCK;
    }
    file->lock = kept;
    int status = lock_range(file->fd, "UNLOCKED", PENDING_BYTE, 2 + (still_reads ? 0 : SHARED_BYTES));
    return status == SQLITE_OK ? status : SQLITE_IOERR_UNLOCK;
}

static int file_is_reserved(sqlite3_file *base, int *result) {
    File *file = (File *)base;
    int status = file->lock > SQLITE_LOCK_SHARED ? SQLITE_BUSY : test_byte(file->fd, "SHARED", RESERVED_BYTE);
    *result = status == SQLITE_BUSY;
    return status == SQLITE_IOERR_LOCK ? SQLITE_IOERR_CHECKRESERVEDLOCK : SQLITE_OK;
}

static int file_control(sqlite3_file *file, int operation, void *argument) {
    return SQLITE_NOTFOUND;
}

static int file_sector_size(sqlite3_file *file) {
    return SECTOR_BYTES;
}

static int file_characteristics(sqlite3_file *file) {
    return SQLITE_IOCAP_POWERSAFE_OVERWRITE;
}

static const sqlite3_io_methods FILE_METHODS = {
    .iVersion = 2,
    .xClose = file_close,
    .xRead = file_read,
    .xWrite = file_write,
    .xTruncate = file_truncate,
    .xSync = file_sync,
    .xFileSize = file_size,
    .xLock = file_lock,
    .xUnlock = file_unlock,
    .xCheckReservedLock = file_is_reserved,
    .xFileControl = file_control,
    .xSectorSize = file_sector_size,
    .xDeviceCharacteristics = file_characteristics,
    .xShmMap = index_map,
    .xShmLock = index_lock,
    .xShmBarrier = index_barrier,
    .xShmUnmap = index_unmap,
};

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *base, int flags, int *flags_given) {
    sqlite3_uint64 random = 0;
    if (!name) sqlite3_randomness(sizeof random, &random);
    File *file = (File *)base;
    *file = (File){.is_temporary = flags & SQLITE_OPEN_DELETEONCLOSE};
    file->path = name ? sqlite3_mprintf("%s", name) : sqlite3_mprintf("/tmp/.sqlite-%llx", random);
    if (!file->path) return SQLITE_NOMEM;
    int creation = (flags & SQLITE_OPEN_CREATE ? O_CREAT : 0) | (flags & SQLITE_OPEN_EXCLUSIVE ? O_EXCL : 0);
    file->fd = open(file->path, (flags & SQLITE_OPEN_READWRITE ? O_RDWR : O_RDONLY) | creation, 0644);
    if (file->fd < 0 && errno != EISDIR && flags & SQLITE_OPEN_READWRITE) {
        flags = (flags & ~(SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE)) | SQLITE_OPEN_READONLY;
        file->fd = open(file->path, O_RDONLY);
    }
    if (file->fd < 0) {
        sqlite3_free(file->path);
        return SQLITE_CANTOPEN;
    }
    if (flags_given) *flags_given = flags;
    base->pMethods = &FILE_METHODS;
    return SQLITE_OK;
}

static int delete_file(sqlite3_vfs *vfs, const char *name, int syncs_folder) {
    return unlink(name) == 0 ? SQLITE_OK : errno == ENOENT ? SQLITE_IOERR_DELETE_NOENT : SQLITE_IOERR_DELETE;
}

static int check_access(sqlite3_vfs *vfs, const char *name, int kind, int *result) {
    struct stat about;
    // SQLite takes an empty journal for none.
    bool exists = stat(name, &about) == 0 && (!S_ISREG(about.st_mode) || about.st_size > 0);
    *result = exists && (kind == SQLITE_ACCESS_EXISTS || access(name, R_OK | W_OK) == 0);
    return SQLITE_OK;
}

// Journals must lie beside the real file, where other programs look for them.
static int full_path(sqlite3_vfs *vfs, const char *name, int size, char *result) {
    char *real = realpath(name, NULL), *folder = real || name[0] == '/' ? NULL : getcwd(NULL, 0);
    sqlite3_snprintf(size, result, "%s%s%s", folder ? folder : "", folder ? "/" : "", real ? real : name);
    free(real);
    free(folder);
    return strlen(result) < size - 1 ? SQLITE_OK : SQLITE_CANTOPEN;
}

static int fill_randomly(sqlite3_vfs *vfs, int count, char *bytes) {
    return getentropy(bytes, count) == 0 ? count : 0;
}

static int pause_for(sqlite3_vfs *vfs, int microseconds) {
    usleep(microseconds);
    return microseconds;
}

static int current_time(sqlite3_vfs *vfs, sqlite3_int64 *result) {
    struct timeval now;
    gettimeofday(&now, NULL);
    *result = JULIAN_MILLISECONDS_IN_1970 + now.tv_sec * 1000LL + now.tv_usec / 1000;
    return SQLITE_OK;
}

int sqlite3_os_init(void) {
    // Under the name that `?vfs=` would give on Linux.
    static sqlite3_vfs vfs = {
        .iVersion = 2,
        .szOsFile = sizeof(File),
        .mxPathname = MAX_PATH_BYTES,
        .zName = "unix",
        .xOpen = open_file,
        .xDelete = delete_file,
        .xAccess = check_access,
        .xFullPathname = full_path,
        .xRandomness = fill_randomly,
        .xSleep = pause_for,
        .xCurrentTimeInt64 = current_time,
    };
    return sqlite3_vfs_register(&vfs, true);
}

int sqlite3_os_end(void) {
    return SQLITE_OK;
}
