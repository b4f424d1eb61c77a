// Finds the functions that this library interposes on, and interposes on those that a program looks up too.
#include <dlfcn.h>
#include <link.h>

#include <string_view>

#include "preload.hpp"

namespace scout::recorder {
namespace {

using LookUp = void* (*)(void*, const char*);

LookUp real_dlsym() {
#if __GLIBC_PREREQ(2, 34)
  constexpr const char* version = "GLIBC_2.34";
#elif defined(__x86_64__)
  constexpr const char* version = "GLIBC_2.2.5";
#else
  constexpr const char* version = "GLIBC_2.17";
#endif
  static std::atomic<void*> real;
  if (real == nullptr) real = dlvsym(RTLD_NEXT, "dlsym", version);
  return reinterpret_cast<LookUp>(real.load());
}

bool is_in_this_library(const void* address) { return library_of(address) == library_of(&loaded_recorder); }

/// This library's function, if it would pass the call on to the one that the program asks for.
[[gnu::noinline]] void* find_wrapper(void* handle, const char* name) {
  const std::string_view text = name;
  if (!text.starts_with("MPI") && !text.starts_with("PMPI") && !text.starts_with("sig")) return nullptr;
  void* ours = look_up(RTLD_DEFAULT, name);
  void* next = is_in_this_library(ours) ? find_next(name) : nullptr;
  return next != nullptr && next == look_up(handle, name) ? ours : nullptr;
}

}  // namespace

// What RTLD_NEXT means depends on the return address, which has to be in this library.
[[gnu::noinline]] void* look_up(void* handle, const char* name) {
  void* volatile found = real_dlsym()(handle, name);
  return found;
}

const char* library_of(const void* address) {
  Dl_info library{};
  dladdr(address, &library);
  return library.dli_fname;
}

void* find_next(const char* name) {
  if (void* next = look_up(RTLD_NEXT, name)) return next;
  // Python and other hosts of plug-ins load MPI outside the global scope.
  for (const link_map* object = _r_debug.r_map; object != nullptr; object = object->l_next) {
    void* handle = dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD);
    if (handle == nullptr) continue;
    void* next = look_up(handle, name);
    dlclose(handle);
    if (next != nullptr && !is_in_this_library(next)) return next;
  }
  return nullptr;
}

/// A program that opens MPI itself, as Julia and ctypes do, would get past a preloaded library. Here the return address
/// has to stay the program's, so the last call must be compiled as a jump.
extern "C" [[gnu::visibility("default")]] void* dlsym(void* handle, const char* name) noexcept {
  if (handle != RTLD_NEXT && handle != RTLD_DEFAULT) {
    if (void* ours = find_wrapper(handle, name)) return ours;
  }
  return real_dlsym()(handle, name);
}

}  // namespace scout::recorder
