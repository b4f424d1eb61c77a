// The files that tests read and write.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace scout::test {

inline const std::filesystem::path source_directory = SCOUT_SOURCE_DIR;
inline const std::filesystem::path build_directory = SCOUT_BUILD_DIR;
/// Read it, or analyse it with --output; never write there.
inline const std::filesystem::path data_directory = source_directory / "data";
/// More traces with their expected reports, beside the checkout. Tests skip what needs it if it does not exist.
inline const std::filesystem::path shared_directory = source_directory.parent_path() / "shared";

/// A new, empty directory that is removed with all that it holds.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

/// Throws if there is no such file.
std::string read_text(const std::filesystem::path& file);
void write_text(const std::filesystem::path& file, std::string_view content);

/// The sorted names in a directory, hidden ones too.
std::vector<std::string> list_directory(const std::filesystem::path& directory);

/// Copies the trace data/`name` to the new directory `destination`, and returns that.
std::filesystem::path copy_data(const std::string& name, const std::filesystem::path& destination);

}  // namespace scout::test
