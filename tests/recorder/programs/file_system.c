// Preloaded, it gives the answers of a network file system or of a quota. FILE_SYSTEM says which:
//
//   lost-replies  on rank FAULTY_RANK, links and the first folder are made, but reported to exist already
//   unreadable    that rank can create files among the logs, but read neither them nor their folder
//   cached        what that rank writes to a mapped log reaches the file only with msync
//   unreachable   the same, but msync fails
//   quota         the files below the working directory may have 12 MB in all
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static int equals(const char* variable, const char* value) {
  const char* found = getenv(variable);
  return found != NULL && value != NULL && strcmp(found, value) == 0;
}

static int fails(const char* way, const char* path) {
  const char *logs = getenv("SCOUT_LOGS"), *rank = getenv("FAULTY_RANK");
  return equals("FILE_SYSTEM", way) && (equals("OMPI_COMM_WORLD_RANK", rank) || equals("PMI_RANK", rank)) &&
         logs != NULL && strncmp(path, logs, strlen(logs)) == 0;
}

static int error(int number) { return errno = number, -1; }

int link(const char* from, const char* to) {
  const int result = NEXT(link)(from, to);
  return fails("lost-replies", to) ? error(EEXIST) : result;
}

int mkdir(const char* path, mode_t mode) {
  static int folders;
  const int result = NEXT(mkdir)(path, mode);
  return fails("lost-replies", path) && folders++ == 0 ? error(EEXIST) : result;
}

int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = va_arg(rest, mode_t);
  va_end(rest);
  return flags == (O_RDONLY | O_CLOEXEC) && fails("unreadable", path) ? error(ESTALE) : NEXT(open)(path, flags, mode);
}

DIR* opendir(const char* path) { return fails("unreadable", path) ? (error(ESTALE), NULL) : NEXT(opendir)(path); }

int statfs(const char* path, struct statfs* system) {
  const int result = NEXT(statfs)(path, system);
  if (fails("cached", path) || fails("unreachable", path)) system->f_type = NFS_SUPER_MAGIC;
  return result;
}

static struct Window {
  void* cached;
  void* stored;
  size_t size;
} windows[64];
static int window_count;

void* mmap(void* at, size_t size, int access, int flags, int file, off_t offset) {
  void* stored = NEXT(mmap)(at, size, access, flags, file, offset);
  if (flags != MAP_SHARED || size < 4096 || window_count == 64) return stored;
  char name[64], path[4096] = "";
  snprintf(name, sizeof name, "/proc/self/fd/%d", file);
  if (readlink(name, path, sizeof path - 1) < 0 || !(fails("cached", path) || fails("unreachable", path)))
    return stored;
  windows[window_count] = (struct Window){NEXT(mmap)(at, size, access, MAP_PRIVATE, file, offset), stored, size};
  return windows[window_count++].cached;
}

static void write_back(void* at) {
  for (struct Window* window = windows + window_count; window-- > windows;) {
    if (window->cached != at) continue;
    // The header of a log has a mapping of its own, and only zeros in this one.
    for (size_t i = 0; i < window->size; ++i) {
      if (((char*)at)[i] != 0) ((char*)window->stored)[i] = ((char*)at)[i];
    }
    return;
  }
}

int msync(void* at, size_t size, int flags) {
  if (window_count > 0 && equals("FILE_SYSTEM", "unreachable")) return error(EIO);
  write_back(at);
  return NEXT(msync)(at, size, flags);
}

static off_t used;
static int add_file(const char* path, const struct stat* file, int type) {
  if (path != NULL && type == FTW_F) used += file->st_size;
  return 0;
}

static int exceeds_quota(off_t more) {
  used = 0;
  return equals("FILE_SYSTEM", "quota") && (ftw(".", add_file, 8), used + more > 12 << 20);
}

int posix_fallocate(int file, off_t from, off_t size) {
  return exceeds_quota(size) ? EDQUOT : NEXT(posix_fallocate)(file, from, size);
}

int fallocate(int file, int mode, off_t from, off_t size) {
  return exceeds_quota(size) ? error(EDQUOT) : NEXT(fallocate)(file, mode, from, size);
}
