#include "space.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>

#include "status_files.hpp"

namespace scout::recorder {
namespace {

/// The next of the sizes, each half as large again as the last, at which the quota is checked.
std::uint64_t next_checkpoint(std::uint64_t size) {
  std::uint64_t checkpoint = 128 << 10;
  while (checkpoint < size) checkpoint += checkpoint / 2;
  return checkpoint;
}

/// No call tells what is left of a quota on all file systems. So the first rank at each checkpoint asks for `bytes`,
/// and gives them back. Unlike posix_fallocate, fallocate never falls back on writing them.
void check_quota(std::string_view log, std::uint64_t checkpoint, std::uint64_t bytes) {
  std::array<char, PATH_MAX> path{};
  std::snprintf(path.data(), path.size(), "%.*s/%s.%ju", static_cast<int>(log.rfind('/')), log.data(),
                recording::quota_file, checkpoint);
  const int file = open(path.data(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0) return;
  const bool is_refused = fallocate(file, 0, 0, static_cast<off_t>(bytes)) != 0 && errno == EDQUOT;
  [[maybe_unused]] const int result = ftruncate(file, 0);
  close(file);
  if (is_refused) write_status(recording::quota_file, "");
}

}  // namespace

int reserve_space(int file, std::string_view path, std::uint64_t from, std::uint64_t size, std::uint64_t ranks) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_FSIZE, &limit);
  if (size > limit.rlim_cur) return EFBIG;
  if (from > 0) {
    struct statvfs disk {};
    const bool is_known = fstatvfs(file, &disk) == 0 && disk.f_blocks > 0;
    const std::uint64_t free = is_known ? disk.f_bavail * disk.f_frsize : UINT64_MAX;
    if (free < (2 * size - from) * ranks) return ENOSPC;
    // Room to grow to the next checkpoint, and as much again as the logs then have.
    const std::uint64_t checkpoint = next_checkpoint(size);
    const std::uint64_t wanted = (2 * checkpoint - from) * ranks;
    if (checkpoint > next_checkpoint(from) && wanted < free / 2) {
      check_quota(path, checkpoint, std::min<std::uint64_t>(wanted, limit.rlim_cur));
    }
    if (access(status_path(recording::quota_file).data(), F_OK) == 0) return EDQUOT;
  }
  return posix_fallocate(file, static_cast<off_t>(from), static_cast<off_t>(size - from));
}

}  // namespace scout::recorder
