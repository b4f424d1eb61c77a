#include "scout/column.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string>

#include "scout/error.hpp"

namespace scout {
namespace {

constexpr std::size_t granule = std::size_t{64} << 10;  // a multiple of every page size
constexpr std::size_t release_unit = std::size_t{256} << 10;
constexpr std::size_t smallest_file = std::size_t{256} << 10;

// ThreadSanitizer does not follow mremap, and would take the next user of an address for a rival of the last.
#ifdef __SANITIZE_THREAD__
constexpr bool can_remap = false;
#else
constexpr bool can_remap = true;
#endif

std::filesystem::path scratch_directory;

constexpr std::size_t round_up(std::size_t size, std::size_t unit) { return (size + unit - 1) / unit * unit; }

int create_scratch_file() {
  std::string name = scratch_directory / "scout-XXXXXX";
  const int file = mkostemp(name.data(), O_CLOEXEC);
  if (file < 0) throw_system_error("cannot create a scratch file in " + scratch_directory.string());
  unlink(name.c_str());
  return file;
}

/// Claims the blocks now: a full disk must be an error here, not a signal later.
void claim_blocks(int file, std::size_t begin, std::size_t end) {
  errno = posix_fallocate(file, static_cast<off_t>(begin), static_cast<off_t>(end - begin));
  if (errno != 0) throw_system_error("cannot extend a scratch file in " + scratch_directory.string());
}

std::byte* checked(void* mapping) {
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  return static_cast<std::byte*>(mapping);
}

}  // namespace

void Pages::use_scratch(const std::filesystem::path& directory) {
  scratch_directory = directory;
  if (!directory.empty()) close(create_scratch_file());
}

bool Pages::has_scratch() { return !scratch_directory.empty(); }

Pages::~Pages() {
  if (data_ != nullptr) munmap(data_, size_);
  if (file_ >= 0) close(file_);
}

std::size_t Pages::capacity_of_successor() const {
  constexpr std::size_t largest = 32 * huge_page;
  return std::min(size_ + std::min(size_, huge_page), largest) - slack;
}

void Pages::grow(std::size_t capacity) {
  std::size_t size = std::max(capacity + slack, size_ + std::max(size_ / 4, std::min(size_, release_unit)));
  const bool is_huge = size > huge_page;
  size = round_up(size, is_huge ? huge_page : granule);

  const bool moves_to_file = file_ < 0 && !scratch_directory.empty() && size >= smallest_file;
  if (moves_to_file) file_ = create_scratch_file();
  is_in_file_ = file_ >= 0;
  if (file_ >= 0) claim_blocks(file_, moves_to_file ? 0 : size_, size);

  if (data_ == nullptr || moves_to_file || !can_remap) {
    const int backing = file_ < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
    std::byte* mapping = checked(mmap(nullptr, size, PROT_READ | PROT_WRITE, backing, file_, 0));
    if (data_ != nullptr) {
      std::memcpy(mapping, data_, size_);
      munmap(data_, size_);
    }
    data_ = mapping;
  } else {
    data_ = checked(mremap(data_, size_, size, MREMAP_MAYMOVE));
  }
  const std::size_t old_size = std::exchange(size_, size);
  released_.resize(size / release_unit + 1);
  if (file_ >= 0) return;
  // One fault in place of hundreds.
  if (is_huge) madvise(data_, size_, MADV_HUGEPAGE);
#ifdef MADV_POPULATE_WRITE
  if (!is_huge && size_ > granule) madvise(data_ + old_size, size_ - old_size, MADV_POPULATE_WRITE);
#endif
}

void Pages::seal(std::size_t end) {
  release(end, size_);
  if (file_ >= 0) close(std::exchange(file_, -1));
}

void Pages::release(std::size_t begin, std::size_t end) {
  const auto empties = [&](std::size_t index) {
    const std::size_t bytes = std::min(end, (index + 1) * release_unit) - std::max(begin, index * release_unit);
    return (std::atomic_ref(released_[index]) += static_cast<std::uint32_t>(bytes)) == release_unit;
  };
  std::size_t first = begin / release_unit;
  std::size_t last = (end - 1) / release_unit + 1;
  if (!empties(first)) ++first;
  if (last - 1 > begin / release_unit && !empties(last - 1)) --last;
  if (first >= last) return;
  madvise(data_ + first * release_unit, (last - first) * release_unit, is_in_file_ ? MADV_REMOVE : MADV_DONTNEED);
}

}  // namespace scout
