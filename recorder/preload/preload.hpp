// What the files of the preloaded library share.
#pragma once

#include <atomic>
#include <csignal>

namespace scout::recorder {

/// The C library's dlsym, and not the one that this library exports.
void* look_up(void* handle, const char* name);
/// The definition that the program would have called without this library.
void* find_next(const char* name);
/// The path of the library that holds an address.
const char* library_of(const void* address);

/// Once the recorder is loaded, it makes its sampler leave these signals to the program.
inline std::atomic<void (*)(const sigset_t*)> yield_signals = nullptr;

}  // namespace scout::recorder
