// The calls with which a program can close a descriptor that it never opened. They spare those of the recorder.
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "preload.hpp"

namespace scout::recorder {
namespace {

template <class Function>
void without_descriptors(Function function) {
  Hooks* hooks = recorder();
  if (hooks == nullptr) return function();
  hooks->without_descriptors([](void* data) { (*static_cast<Function*>(data))(); }, &function);
}

}  // namespace

int descriptor_to_close(int descriptor) {
  const int programs_errno = errno;
  if (recorder() != nullptr)
    without_descriptors([&] { descriptor = fcntl(descriptor, F_GETFD) < 0 && errno == EBADF ? -1 : descriptor; });
  errno = programs_errno;
  return descriptor;
}

#define SCOUT_CLOSES(name)                                                          \
  SCOUT_NEXT(name);                                                                 \
  [[gnu::visibility("default")]] Word close_by_##name(Word, Word, Word) asm(#name); \
  Word close_by_##name(Word a, Word b, Word c) {                                    \
    Word result = 0;                                                                \
    without_descriptors([&] { result = call_next(next_##name, #name, a, b, c); });  \
    return result;                                                                  \
  }
SCOUT_CLOSES(dup2)
SCOUT_CLOSES(dup3)
#if __GLIBC_PREREQ(2, 34)
SCOUT_CLOSES(close_range)
SCOUT_CLOSES(closefrom)
#endif

}  // namespace scout::recorder
