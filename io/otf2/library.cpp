#include "io/otf2/library.hpp"

#include <array>
#include <boost/endian/conversion.hpp>

#include <string_view>
#include <utility>

#include "io/output.hpp"
#include "scout/column.hpp"

namespace scout::otf2 {
namespace {

// The library wraps one error in another as it returns. The first is the cause.
thread_local OTF2_ErrorCode first_error = OTF2_SUCCESS;

OTF2_ErrorCode remember_error(void*, const char*, std::uint64_t, const char*, OTF2_ErrorCode code, const char*,
                              va_list) {
  if (first_error == OTF2_SUCCESS && code > OTF2_SUCCESS) first_error = code;
  return code;
}

/// A chunk starts with a marker, its byte order, and the numbers of its first and last event.
std::optional<std::uint64_t> last_event_of_chunk(const File& file, std::uint64_t offset) {
  constexpr char marker = 0x03;
  constexpr char little_endian = 0x42;
  std::array<char, 18> header{};
  if (file.read_at(offset, header) < header.size() || header[0] != marker) return std::nullopt;
  const auto* number = reinterpret_cast<const unsigned char*>(&header[10]);
  return header[1] == little_endian ? boost::endian::load_little_u64(number) : boost::endian::load_big_u64(number);
}

}  // namespace

std::exception_ptr& Guard::caught() {
  thread_local std::exception_ptr exception;
  return exception;
}

OTF2_ErrorCode take_error() {
  [[maybe_unused]] static const auto printer = OTF2_Error_RegisterCallback(remember_error, nullptr);
  return std::exchange(first_error, OTF2_SUCCESS);
}

void check(OTF2_ErrorCode code) {
  const OTF2_ErrorCode cause = take_error();
  if (code == OTF2_SUCCESS) return;
  if (Guard::caught()) std::rethrow_exception(std::exchange(Guard::caught(), nullptr));
  // A damaged count can ask for any amount of memory. If even a chunk is not to be had, the file is not to blame.
  if (cause == OTF2_ERROR_MEM_FAULT || cause == OTF2_ERROR_MEM_ALLOC_FAILED || cause == OTF2_ERROR_ENOMEM) {
    Pages().grow(OTF2_CHUNK_SIZE_MAX);
  }
  if (cause == OTF2_ERROR_EMFILE || cause == OTF2_ERROR_ENFILE)
    throw Error("too many open files: use fewer --threads, or raise ulimit -n");
  throw Damage(std::string("libotf2 cannot read it: ") +
               OTF2_Error_GetDescription(cause == OTF2_SUCCESS ? code : cause));
}

Reader open_reader(const std::filesystem::path& anchor) {
  take_error();
  Reader reader(checked(OTF2_Reader_Open(anchor.c_str())));
  check(OTF2_Reader_SetSerialCollectiveCallbacks(reader.get()));
  return reader;
}

Framing Framing::of(const std::filesystem::path& path, std::uint64_t chunk_size) {
  const File file(path, File::Mode::read);
  Framing framing;
  framing.size = file.size();
  if (framing.size == 0) return framing;

  std::array<char, 3> buffer{};
  const std::uint64_t from = framing.size - std::min<std::uint64_t>(framing.size, buffer.size());
  std::string_view end(buffer.data(), file.read_at(from, buffer));
  const bool has_newline = end.ends_with("\x02\x01\n");
  framing.has_end_marker = has_newline || end.ends_with("\x02\x01");

  framing.last_chunk = (framing.size - (has_newline ? 2 : 1)) / chunk_size * chunk_size;
  framing.events = last_event_of_chunk(file, framing.last_chunk);
  framing.has_end_marker = framing.has_end_marker && framing.events;
  if (!framing.has_end_marker && framing.last_chunk > 0) {
    framing.events_before_last = last_event_of_chunk(file, framing.last_chunk - chunk_size).value_or(0);
  }
  return framing;
}

}  // namespace scout::otf2
