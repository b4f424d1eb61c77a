// Files that appear whole or not at all.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

namespace scout {

/// An open file. Every failure throws an `Error` that names it.
class File {
 public:
  enum class Mode : std::uint8_t { read, update, create };

  File(std::filesystem::path path, Mode mode);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  [[nodiscard]] std::uint64_t size() const;
  void resize(std::uint64_t size) const;
  /// Returns how many bytes there were.
  [[nodiscard]] std::size_t read_at(std::uint64_t offset, std::span<char> bytes) const;
  void write_at(std::uint64_t offset, std::string_view bytes) const;
  /// Network file systems report a full disk only here.
  void close();

 private:
  std::filesystem::path path_;
  int descriptor_;
};

/// A hidden file beside `destination` that takes its name on `publish`. Otherwise it is removed, also if a signal ends
/// the program.
class Draft {
 public:
  explicit Draft(std::filesystem::path destination);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  /// An empty file exists there.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] const std::filesystem::path& destination() const { return destination_; }
  void write(std::string_view content) const;
  void publish();

  /// Safe in a signal handler.
  static void remove_all();

 private:
  std::filesystem::path destination_;
  std::filesystem::path path_;
};

/// Writes a file through a draft.
void write_file(const std::filesystem::path& destination, std::string_view content);

}  // namespace scout
