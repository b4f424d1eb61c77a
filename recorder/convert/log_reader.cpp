#include "log_reader.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

#include "io/output.hpp"
#include "recording.hpp"

namespace scout::recorder {

std::vector<LogFile> find_logs(const std::filesystem::path& folder) {
  std::vector<LogFile> logs;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (!entry.is_regular_file() || !recording::is_log(entry.path().filename().native())) continue;
    const File file(entry.path(), File::Mode::read);
    LogFile log{entry.path(), {}, file.size()};
    LogHeader& header = log.header;
    if (file.read_at(0, {reinterpret_cast<char*>(&header), sizeof header}) < sizeof header || header.version == 0)
      continue;
    const bool is_known = header.version == LogHeader::current_version || header.version == LogHeader::second_version ||
                          header.version == LogHeader::first_version;
    if (!is_known || header.rank >= header.ranks) {
      throw Error(entry.path().string() + " is no log of this release of scout");
    }
    header.host[sizeof header.host - 1] = '\0';
    logs.push_back(log);
  }
  std::ranges::sort(logs, {}, [](const LogFile& log) { return std::pair(log.header.rank, log.header.thread); });
  return logs;
}

LogReader::LogReader(const LogFile& log) {
  const int file = open(log.path.c_str(), O_RDONLY | O_CLOEXEC);
  void* mapped = file < 0 ? MAP_FAILED : mmap(nullptr, log.size, PROT_READ, MAP_SHARED, file, 0);
  if (mapped == MAP_FAILED) throw_system_error("cannot read " + log.path.string());
  close(file);
  file_ = {static_cast<char*>(mapped), log.size};
}

LogReader::~LogReader() { munmap(file_.data(), file_.size()); }

RawRecord LogReader::next() {
  constexpr std::size_t stride = 16 << 20;
  if (position_ - released_ > 2 * stride) {
    madvise(&file_[released_], stride, MADV_DONTNEED);  // what is touched again is read again
    released_ += stride;
  }
  Tag tag = 0;
  if (position_ + sizeof tag <= file_.size()) std::memcpy(&tag, &file_[position_], sizeof tag);
  if (const auto abridged = std::bit_cast<AbridgedTag>(tag); abridged.is_abridged != 0) return restore(abridged);
  const std::size_t size = (tag >> tag_kind_bits) * sizeof tag;
  if (size == 0 || position_ + size > file_.size()) return {};
  const RawRecord record{static_cast<Kind>(tag), size - sizeof tag, file_.data() + position_ + sizeof tag};
  position_ += size;
  return record;
}

RawRecord LogReader::restore(AbridgedTag tag) {
  Tag changed = tag.changed & ((1U << tag.words) - 1);
  if (position_ + (1 + static_cast<std::size_t>(std::popcount(changed))) * sizeof tag > file_.size()) return {};
  AbridgedTag::Words& words = history_[tag.kind];
  for (position_ += sizeof tag; changed != 0; changed &= changed - 1, position_ += sizeof tag)
    std::memcpy(&words[static_cast<std::size_t>(std::countr_zero(changed))], &file_[position_], sizeof tag);
  return {static_cast<Kind>(tag.kind), tag.words * sizeof tag, nullptr, words};
}

}  // namespace scout::recorder
