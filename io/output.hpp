// Files, and the one way to write an output: it appears whole or not at all, and only in place of an earlier one.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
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
  /// For a pipe too. Stops once it has more than `most` bytes.
  [[nodiscard]] std::string read_all(std::size_t most) const;
  void write_at(std::uint64_t offset, std::string_view bytes) const;
  /// Network file systems report a full disk only here.
  void close();

 private:
  std::filesystem::path path_;
  int descriptor_;
};

/// A file that people edit, or a pipe, without a byte order mark and with "\n" for the ends of its lines.
std::string read_text_file(const std::filesystem::path& path);

/// The formats of outputs that scout knows again by their content.
enum class Format : std::uint8_t {
  other,
  report,
  statistics,
  json,
  page,
  hdf5,
  samples,
  baseline,
  filter,
  junit,
  trace_events
};

/// The first line of a filter that scout writes.
inline constexpr std::string_view filter_heading = "# Written by `scout score`.\n";

/// Whether this is a regular file, and some release of scout wrote it in that format.
bool is_own_output(const std::filesystem::path& file, Format format);

/// Why no output of that format may take this name. Empty if the name is free, or is that of an empty file or of an
/// earlier such output that is not among the `inputs`.
std::string why_kept(const std::filesystem::path& file, Format format,
                     std::span<const std::filesystem::path> inputs = {});

/// A hidden file beside `destination` that takes its name on `publish`. Otherwise it is removed, also if a signal ends
/// the program. Both steps throw if `why_kept` has a reason.
class Draft {
 public:
  explicit Draft(std::filesystem::path destination, Format format = Format::other,
                 std::span<const std::filesystem::path> inputs = {});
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
  Format format_;
  std::filesystem::path path_;
};

/// Writes a file through a draft.
void write_file(const std::filesystem::path& destination, std::string_view content, Format format = Format::other,
                std::span<const std::filesystem::path> inputs = {});

}  // namespace scout
