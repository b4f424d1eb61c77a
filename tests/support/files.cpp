#include "support/files.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "scout/error.hpp"

namespace scout::test {

namespace fs = std::filesystem;

TemporaryDirectory::TemporaryDirectory() {
  std::string pattern = fs::temp_directory_path() / "scout-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw_system_error(pattern);
  path_ = pattern;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string read_text(const fs::path& file) {
  const std::ifstream stream(file, std::ios::binary);
  if (!stream) throw_system_error(file.string());
  std::ostringstream text;
  text << stream.rdbuf();
  return text.str();
}

void write_text(const fs::path& file, std::string_view content) {
  std::ofstream stream(file, std::ios::binary);
  if (!(stream << content << std::flush)) throw_system_error(file.string());
}

std::vector<std::string> list_directory(const fs::path& directory) {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory)) names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

fs::path copy_data(const std::string& name, const fs::path& destination) {
  // Only the trace: somebody may have analysed it in place.
  fs::create_directories(destination);
  for (const char* part : {"traces.otf2", "traces.def", "traces"}) {
    fs::copy(data_directory / name / part, destination / part, fs::copy_options::recursive);
  }
  return destination;
}

}  // namespace scout::test
