#include "scout/output.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <boost/algorithm/string/replace.hpp>
#include <cerrno>
#include <cstdio>
#include <utility>

#include "scout/error.hpp"

namespace scout {
namespace {

std::array<std::atomic<const char*>, 32> live_drafts;

void replace_draft(const char* before, const char* after) {
  for (auto& slot : live_drafts) {
    if (const char* expected = before; slot.compare_exchange_strong(expected, after)) return;
  }
}

int flags_for(File::Mode mode) {
  // Opening a named pipe by mistake must not block.
  if (mode == File::Mode::read) return O_RDONLY | O_NONBLOCK;
  return mode == File::Mode::update ? O_WRONLY : O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW;
}

void require_replaceable(const std::filesystem::path& file, Format format,
                         std::span<const std::filesystem::path> inputs = {}) {
  const std::string reason = why_kept(file, format, inputs);
  if (!reason.empty()) throw Error(reason + ", so it stays. Choose another output");
}

}  // namespace

File::File(std::filesystem::path path, Mode mode)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), flags_for(mode) | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) throw_system_error((mode == Mode::read ? "cannot read " : "cannot write ") + path_.string());
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

std::uint64_t File::size() const {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0) throw_system_error("cannot read " + path_.string());
  return static_cast<std::uint64_t>(status.st_size);
}

void File::resize(std::uint64_t size) const {
  if (ftruncate(descriptor_, static_cast<off_t>(size)) != 0) throw_system_error("cannot write " + path_.string());
}

std::size_t File::read_at(std::uint64_t offset, std::span<char> bytes) const {
  const ssize_t count = pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
  if (count < 0) throw_system_error("cannot read " + path_.string());
  return static_cast<std::size_t>(count);
}

std::string File::read_all(std::size_t most) const {
  fcntl(descriptor_, F_SETFL, 0);  // wait for the writer of a pipe
  std::string bytes;
  std::array<char, 1 << 16> block{};
  while (bytes.size() <= most) {
    const ssize_t count = read(descriptor_, block.data(), block.size());
    if (count < 0) throw_system_error("cannot read " + path_.string());
    if (count == 0) break;
    bytes.append(block.data(), static_cast<std::size_t>(count));
  }
  return bytes;
}

void File::write_at(std::uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0) throw_system_error("cannot write " + path_.string());
    bytes.remove_prefix(static_cast<std::size_t>(count));
    offset += static_cast<std::uint64_t>(count);
  }
}

void File::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0) throw_system_error("cannot write " + path_.string());
}

std::string read_text_file(const std::filesystem::path& path) {
  constexpr std::size_t largest = 64 << 20;
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  std::string text = File(path, File::Mode::read).read_all(largest);
  if (text.size() > largest || text.find('\0') != std::string::npos) {
    throw Error(fmt::format("cannot read {}: it is not text in UTF-8 of at most 64 MiB", path.string()));
  }
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  boost::replace_all(text, "\r\n", "\n");
  boost::replace_all(text, "\r", "\n");
  return text;
}

Draft::Draft(std::filesystem::path destination, Format format, std::span<const std::filesystem::path> inputs)
    : destination_(std::move(destination)),
      format_(format),
      path_(destination_.parent_path() / fmt::format(".{}.{}.draft", destination_.filename().string(), getpid())) {
  require_replaceable(destination_, format_, inputs);
  const int descriptor = open(path_.c_str(), flags_for(File::Mode::create) | O_CLOEXEC, 0666);
  if (descriptor < 0) throw_system_error("cannot write " + destination_.string());
  close(descriptor);
  replace_draft(nullptr, path_.c_str());
}

Draft::~Draft() {
  unlink(path_.c_str());
  replace_draft(path_.c_str(), nullptr);
}

void Draft::write(std::string_view content) const {
  File file(path_, File::Mode::create);
  file.write_at(0, content);
  file.close();
}

void Draft::publish() {
  require_replaceable(destination_, format_);
  if (std::rename(path_.c_str(), destination_.c_str()) != 0)
    throw_system_error("cannot write " + destination_.string());
}

void Draft::remove_all() {
  for (const auto& slot : live_drafts) {
    if (const char* path = slot.load()) unlink(path);
  }
}

void write_file(const std::filesystem::path& destination, std::string_view content, Format format,
                std::span<const std::filesystem::path> inputs) {
  Draft draft(destination, format, inputs);
  draft.write(content);
  draft.publish();
}

}  // namespace scout
