/* Preloaded into a replay's programs, so that they see the clock at an offset.
 *
 * A file written during the replay has the real time on disk, and is shown at the same offset. An older file is shown
 * as it is, so it has the age that it had at the pinned moment.
 *
 * No header is included, since each C library declares these functions differently. On 64-bit Linux they all use the
 * kernel's structures. */

#if defined(__x86_64__)
enum { SYS_CLOCK_GETTIME = 228, SYS_STATX = 332 };
#else
enum { SYS_CLOCK_GETTIME = 113, SYS_STATX = 291 };
#endif

enum { REALTIME = 0, REALTIME_COARSE = 5, TAI = 11, SECOND = 1000000000 };
/* Where the three times begin in `struct stat`, and the four in `struct statx`. */
enum { STAT_TIMES = 72, STATX_TIMES = 64 };

/* `struct timespec`, or `struct timeval` with microseconds as the fraction. */
typedef struct { long seconds, fraction; } moment;
typedef struct { long seconds; unsigned fraction; int unused; } statx_moment;

extern long syscall(long, ...);
extern void *dlsym(void *, const char *);
extern void *dlvsym(void *, const char *, const char *) __attribute__((weak));

/* skillrec finds the mark in the compiled library, and writes both numbers behind it, in nanoseconds. */
static volatile struct { char mark[16]; long offset, since; } pin = {"skillrec-clock:", 0, 0};

#define FOLLOWING ((void *)-1L)
#define DECLARE_NEXT(name) \
  static int (*next)(long, long, long, long, long); \
  if (!next) next = dlsym(FOLLOWING, #name)

/* Adds `shift` to a time that is at or after `from`. Times that nanoseconds cannot count are left alone. */
static void move(moment *time, long parts, long from, long shift) {
  if (time->seconds < 0 || time->seconds > 8L * SECOND || time->fraction < 0 || time->fraction >= parts) return;
  long nanoseconds = time->seconds * SECOND + time->fraction * (SECOND / parts);
  if (nanoseconds < from) return;
  nanoseconds += shift;
  time->seconds = nanoseconds / SECOND;
  time->fraction = nanoseconds % SECOND / (SECOND / parts);
}

static void to_pinned(moment *time) { move(time, SECOND, pin.since, pin.offset); }

/* The real time for each of `count` pinned ones, in `copy`. A time of a monotonic clock is too small to be moved. */
static long to_real(long times, int count, long parts, moment *copy) {
  if (!times) return 0;
  for (int index = 0; index < count; index++) {
    copy[index] = ((const moment *)times)[index];
    move(&copy[index], parts, pin.since + pin.offset, -pin.offset);
  }
  return (long)copy;
}

/* Allocators ask the time while they start, when `dlsym` cannot be called yet. */
int clock_gettime(int clock, moment *time) {
  int failed = syscall(SYS_CLOCK_GETTIME, (long)clock, time);
  if (!failed && (clock == REALTIME || clock == REALTIME_COARSE || clock == TAI)) move(time, SECOND, 0, pin.offset);
  return failed;
}

static moment now(void) {
  moment time = {0, 0};
  syscall(SYS_CLOCK_GETTIME, (long)REALTIME, &time);
  move(&time, SECOND, 0, pin.offset);
  return time;
}

int gettimeofday(moment *time, int *zone) {
  if (zone) zone[0] = zone[1] = 0;
  if (time) {
    *time = now();
    time->fraction /= 1000;
  }
  return 0;
}

long time(long *copy) {
  long seconds = now().seconds;
  if (copy) *copy = seconds;
  return seconds;
}

int timespec_get(moment *time, int base) {
  *time = now();
  return base;
}

#define READS_TIMES(name, result) \
  int name(long a, long b, long c, long d, long e) { \
    DECLARE_NEXT(name); \
    int failed = next(a, b, c, d, e); \
    for (int index = 0; !failed && index < 3; index++) to_pinned((moment *)(result + STAT_TIMES) + index); \
    return failed; \
  }
#define BOTH_WIDTHS(name, result) READS_TIMES(name, result) READS_TIMES(name##64, result)

BOTH_WIDTHS(stat, b)
BOTH_WIDTHS(lstat, b)
BOTH_WIDTHS(fstat, b)
BOTH_WIDTHS(fstatat, c)
BOTH_WIDTHS(__xstat, c)
BOTH_WIDTHS(__lxstat, c)
BOTH_WIDTHS(__fxstat, c)
BOTH_WIDTHS(__fxstatat, d)

static void statx_to_pinned(long result) {
  for (statx_moment *stored = (statx_moment *)(result + STATX_TIMES), *end = stored + 4; stored < end; stored++) {
    moment time = {stored->seconds, stored->fraction};
    to_pinned(&time);
    stored->seconds = time.seconds;
    stored->fraction = time.fraction;
  }
}

int statx(long a, long b, long c, long d, long result) {
  int failed = syscall(SYS_STATX, a, b, c, d, result);
  if (!failed) statx_to_pinned(result);
  return failed;
}

#define TAKES_TIMES(name, argument, count, parts) \
  int name(long a, long b, long c, long d, long e) { \
    DECLARE_NEXT(name); \
    moment copy[count]; \
    argument = to_real(argument, count, parts, copy); \
    return next(a, b, c, d, e); \
  }

TAKES_TIMES(utimensat, c, 2, SECOND)
TAKES_TIMES(futimens, b, 2, SECOND)
TAKES_TIMES(utimes, b, 2, 1000000)
TAKES_TIMES(lutimes, b, 2, 1000000)
TAKES_TIMES(futimes, b, 2, 1000000)

/* A wait until a pinned moment would otherwise end at once. */
TAKES_TIMES(clock_nanosleep, c, 1, SECOND)
TAKES_TIMES(sem_timedwait, b, 1, SECOND)
TAKES_TIMES(sem_clockwait, c, 1, SECOND)
TAKES_TIMES(pthread_mutex_timedlock, b, 1, SECOND)
TAKES_TIMES(pthread_cond_clockwait, d, 1, SECOND)

/* Older glibc's `dlsym` finds a version of this function that expects another structure. */
int pthread_cond_timedwait(long condition, long mutex, long deadline) {
  static int (*next)(long, long, long);
  if (!next && dlvsym) next = dlvsym(FOLLOWING, "pthread_cond_timedwait", "GLIBC_2.3.2");
  if (!next) next = dlsym(FOLLOWING, "pthread_cond_timedwait");
  moment copy[1];
  return next(condition, mutex, to_real(deadline, 1, SECOND, copy));
}
