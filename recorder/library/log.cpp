#include "log.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "basics.hpp"
#include "note.hpp"

namespace scout::recorder {
namespace {

/// A multiple of every page size.
constexpr std::uint64_t block = 64 << 10;
constexpr std::uint64_t largest_window = 2 << 20;

/// Takes the disk space now: a mapped page without any would end the program with SIGBUS. Returns an errno.
int reserve(int file, std::uint64_t from, std::uint64_t size, std::uint64_t ranks) {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) return EFBIG;
  // The logs take at most about half of the free space. The program's results and the trace need the rest.
  struct statvfs disk {};
  if (from > 0 && fstatvfs(file, &disk) == 0 && disk.f_blocks > 0 &&
      disk.f_bavail * disk.f_frsize < (2 * size - from) * ranks) {
    return ENOSPC;
  }
  return posix_fallocate(file, static_cast<off_t>(from), static_cast<off_t>(size - from));
}

void* map(int file, std::uint64_t offset, std::size_t size) {
  return mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, static_cast<off_t>(offset));
}

}  // namespace

void Log::open(std::string path, const LogHeader& header) {
  path_ = std::move(path);
  unmapped_header_ = header;
  const int file = ::open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  int error = file < 0 ? errno : map_window(file, sizeof header);
  if (error == 0) {
    if (void* mapped = map(file, 0, sizeof header); mapped != MAP_FAILED) {
      header_ = new (mapped) LogHeader(header);
      next_ += sizeof header / sizeof(Tag);
    } else {
      error = errno;
    }
  }
  if (file >= 0) close(file);
  if (error == 0) return;
  header_->error = error;
  limit_ = next_;
  leave_note(recording::failure_file, std::strerror(error));
}

bool Log::grow(std::size_t bytes) {
  if (failed()) return false;
  const int programs_errno = errno;
  const Nanoseconds start = now();
  // No descriptor stays open, since the program may close it and get its number for a file of its own.
  const int file = ::open(path_.c_str(), O_RDWR | O_CLOEXEC);
  header_->error = file < 0 ? errno : map_window(file, bytes);
  if (file >= 0) close(file);
  if (failed()) limit_ = next_;
  header_->overhead += now() - start;
  errno = programs_errno;
  return !failed();
}

int Log::map_window(int file, std::size_t bytes) {
  const std::uint64_t position = file_size_ - static_cast<std::uint64_t>(limit_ - next_) * sizeof(Tag);
  const std::uint64_t begin = position / block * block;
  const std::uint64_t end = (position + bytes + std::min(position / 2, largest_window)) / block * block + block;
  if (const int error = reserve(file, file_size_, end, header_->ranks)) return error;
  void* mapped = map(file, begin, end - begin);
  if (mapped == MAP_FAILED) return errno;
#ifdef MADV_POPULATE_WRITE
  madvise(mapped, end - begin, MADV_POPULATE_WRITE);  // cheaper than a fault per page
#endif
  if (!window_.empty()) munmap(window_.data(), window_.size());
  window_ = {static_cast<std::byte*>(mapped), end - begin};
  file_size_ = end;
  next_ = static_cast<Tag*>(mapped) + (position - begin) / sizeof(Tag);
  limit_ = static_cast<Tag*>(mapped) + window_.size() / sizeof(Tag);
  return 0;
}

}  // namespace scout::recorder
