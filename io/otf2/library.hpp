// libotf2 with owners for its handles, and exceptions for its error codes.
#pragma once

#include <otf2/otf2.h>

#include <exception>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "scout/error.hpp"

namespace scout::otf2 {

/// A file of the archive cannot be read to its end. The message says why, and follows the name of the file.
class Damage : public Error {
 public:
  using Error::Error;
};

/// The first error that the library has reported on this thread since the last call. After the first, it prints none.
OTF2_ErrorCode take_error();
/// Throws `Damage`.
void check(OTF2_ErrorCode code);

template <class Handle>
Handle* checked(Handle* handle) {
  if (handle == nullptr) check(OTF2_ERROR_PROCESSED_WITH_FAULTS);
  return handle;
}

template <auto Release>
struct Releaser {
  void operator()(auto* handle) const { Release(handle); }
};
template <class Handle, auto Release>
using Owned = std::unique_ptr<Handle, Releaser<Release>>;

using Reader = Owned<OTF2_Reader, OTF2_Reader_Close>;
Reader open_reader(const std::filesystem::path& anchor);

/// Carries an exception from a callback past the library's C frames.
class Guard {
 public:
  static OTF2_CallbackCode run(auto action) noexcept {
    try {
      action();
      return OTF2_CALLBACK_SUCCESS;
    } catch (...) {
      caught() = std::current_exception();
      return OTF2_CALLBACK_INTERRUPT;
    }
  }
  static std::exception_ptr& caught();
};

/// What the chunk headers and the end of a file say. The library trusts that a file is whole: if it is cut, the library
/// reads stale bytes, and may never stop.
struct Framing {
  static Framing of(const std::filesystem::path& file, std::uint64_t chunk_size);

  std::uint64_t size = 0;
  std::uint64_t last_chunk = 0;          ///< its offset
  std::uint64_t events_before_last = 0;  ///< only known if the file is cut
  std::optional<std::uint64_t> events;   ///< to the end of the last chunk; none if that has no header
  bool has_end_marker = false;
};

}  // namespace scout::otf2
