// Has QuickJS take its offset from UTC from src/zone.rs. It reads no other field of a local time.

#define _GNU_SOURCE 1
#include <time.h>

int sandbox_utc_offset(long long seconds);

#define localtime_r(time, fields) ((fields)->tm_gmtoff = sandbox_utc_offset(*(time)), (fields))
