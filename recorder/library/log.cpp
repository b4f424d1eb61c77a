#include "log.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "basics.hpp"
#include "descriptors.hpp"
#include "space.hpp"
#include "status_files.hpp"

namespace scout::recorder {
namespace {

/// A multiple of every page size.
constexpr std::uint64_t block = 64 << 10;
constexpr std::uint64_t largest_window = 2 << 20;

/// A child gets no mapping, which would keep the log locked.
void* map(int file, std::uint64_t offset, std::size_t size) {
  void* mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, static_cast<off_t>(offset));
  if (mapped != MAP_FAILED) madvise(mapped, size, MADV_DONTFORK);
  return mapped;
}

/// Written zeros get large pages of the file's cache, which halves the cost of mapping them. Yet larger pieces would
/// get huge pages, which a virtual machine may first have to fetch from its host.
void write_zeros(int file, std::uint64_t from, std::uint64_t to) {
  static std::array<char, 4 * block> zeros;
  while (from < to &&
         pwrite(file, zeros.data(), std::min<std::uint64_t>(zeros.size(), to - from), static_cast<off_t>(from)) > 0)
    from += zeros.size();
}

/// Whoever reads a file of such a system does so through this kernel, which has what was written to a mapping.
bool is_on_local_system(const char* path) {
  constexpr std::array<std::uint32_t, 6> types{EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                               F2FS_SUPER_MAGIC, TMPFS_MAGIC,     OVERLAYFS_SUPER_MAGIC};
  struct statfs system {};
  return statfs(path, &system) == 0 && std::ranges::count(types, static_cast<std::uint32_t>(system.f_type)) > 0;
}

/// Returns the first errno. Network file systems report a full disk or quota only when the file is closed.
int close_after(int file, int error) { return close(file) != 0 && error == 0 ? errno : error; }

}  // namespace

void Log::open(std::string path, const LogHeader& header) {
  path_ = std::move(path);
  unmapped_header_ = header;
  const DescriptorTurn turn;
  const int file = ::open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  int error = file < 0 ? errno : map_window(file, sizeof header);
  void* mapped = error == 0 ? map(file, 0, sizeof header) : nullptr;
  if (mapped == MAP_FAILED) error = errno;
  if (file >= 0) {
    flock(file, LOCK_EX | LOCK_NB);  // lasts as long as the header is mapped
    error = close_after(file, error);
  }
  if (error == 0) {
    header_ = new (mapped) LogHeader(header);
    next_ += sizeof header / sizeof(Tag);
    return;
  }
  header_->error = error;
  limit_ = next_;
  write_status(recording::failure_file, std::strerror(error));
}

void Log::sync() const {
  if (header_ == &unmapped_header_ || is_on_local_system(path_.c_str())) return;
  const Nanoseconds start = now();
  const Unnoticed unnoticed;
  const DescriptorTurn turn;
  msync(window_.data(), window_.size(), MS_SYNC);
  if (const int file = ::open(path_.c_str(), O_RDWR | O_CLOEXEC); file >= 0) {
    fdatasync(file);  // the earlier windows
    close(file);
  }
  header_->overhead += now() - start;
  msync(header_, sizeof *header_, MS_SYNC);
}

void Log::remove() const { unlink(path_.c_str()); }

bool Log::grow(std::size_t bytes) {
  if (failed()) return false;
  const Unnoticed unnoticed;
  const DescriptorTurn turn;
  const int file = ::open(path_.c_str(), O_RDWR | O_CLOEXEC);
  header_->error = file < 0 ? errno : close_after(file, map_window(file, bytes));
  if (failed()) limit_ = next_;
  return !failed();
}

int Log::map_window(int file, std::size_t bytes) {
  const std::uint64_t position = file_size_ - static_cast<std::uint64_t>(limit_ - next_) * sizeof(Tag);
  const std::uint64_t begin = position / block * block;
  const std::uint64_t end = (position + bytes + std::min(position / 2, largest_window)) / block * block + block;
  if (const int error = reserve_space(file, path_, file_size_, end, header_->ranks)) return error;
  write_zeros(file, file_size_, end);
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
