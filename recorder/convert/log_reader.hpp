// Reads the logs that the recorder leaves.
#pragma once

#include <cstddef>
#include <cstring>
#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

#include "log_records.hpp"
#include "scout/error.hpp"

namespace scout::recorder {

struct LogFile {
  std::filesystem::path path;
  LogHeader header;
  std::uint64_t size = 0;
};

/// The logs of one MPI job, by rank and thread. One that its process had no time to begin is left out.
std::vector<LogFile> find_logs(const std::filesystem::path& folder);

/// A record whose type is not known yet.
struct RawRecord {
  Kind kind = Kind::end;
  std::size_t size = 0;
  const char* in_log = nullptr;  ///< null if it was abridged
  AbridgedTag::Words restored = {};

  [[nodiscard]] std::span<const char> bytes() const {
    return {in_log != nullptr ? in_log : reinterpret_cast<const char*>(restored.data()), size};
  }

  template <class Record>
  [[nodiscard]] Record as() const {
    if (size < sizeof(Record)) throw Error("a record is too short");
    Record record;
    std::memcpy(&record, bytes().data(), sizeof record);
    return record;
  }

  template <class Record, class Item>
  [[nodiscard]] std::vector<Item> tail() const {
    if (size < sizeof(Record) + sizeof(Item)) return {};
    std::vector<Item> items((size - sizeof(Record)) / sizeof(Item));
    std::memcpy(items.data(), bytes().data() + sizeof(Record), items.size() * sizeof(Item));
    return items;
  }

  /// The tail's first text, or the one after `skipped` zeros.
  template <class Record>
  [[nodiscard]] std::string_view text(int skipped = 0) const {
    std::string_view rest(bytes().data(), size);
    rest.remove_prefix(std::min(sizeof(Record), rest.size()));
    for (; skipped > 0; --skipped) rest.remove_prefix(rest.find('\0') + 1);
    return rest.substr(0, rest.find('\0'));
  }
};

/// Its records stay valid as long as it lives.
class LogReader {
 public:
  explicit LogReader(const LogFile& log);
  LogReader(const LogReader&) = delete;
  LogReader& operator=(const LogReader&) = delete;
  ~LogReader();

  /// Of kind `end` after the last.
  RawRecord next();

 private:
  RawRecord restore(AbridgedTag tag);

  std::span<char> file_;
  AbridgedTag::History history_{};
  std::size_t position_ = sizeof(LogHeader);
  std::size_t released_ = 0;
};

}  // namespace scout::recorder
