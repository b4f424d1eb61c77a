// The routines of the C library that are recorded. Its own calls among them pass no interposer, so each counts once.
#include <dlfcn.h>

#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "preload.hpp"

namespace scout::recorder {
namespace {

// NOLINTBEGIN(performance-no-int-to-ptr)
int descriptor_of(Word stream) { return stream != 0 ? reinterpret_cast<FILE*>(stream)->_fileno : -1; }
int standard_output() { return stdout->_fileno; }
std::int64_t length_of(Word text) { return static_cast<std::int64_t>(std::strlen(reinterpret_cast<char*>(text))); }
// NOLINTEND(performance-no-int-to-ptr)

int as_int(Word word) { return static_cast<int>(word); }
std::int64_t as_long(Word word) { return static_cast<std::int64_t>(word); }

/// `describe` completes the call from its result.
template <class Forward, class Describe>
Word record_call(Routine routine, int descriptor, const void* caller, Forward forward, Describe describe) {
  Hooks* hooks = recorder();
  RoutineCall call{routine, descriptor, reinterpret_cast<Address>(caller)};
  if (hooks == nullptr || !hooks->before(call)) return forward();
  const Word result = forward();
  describe(call, result);
  hooks->after(call);
  return result;
}

}  // namespace

/// The arguments are `a` to `e`. The last column may use `call` and `result`.
#define SCOUT_RECORD(symbol, routine, descriptor, ...)                                            \
  SCOUT_NEXT(symbol);                                                                             \
  [[gnu::visibility("default")]] Word record_##symbol(Word, Word, Word, Word, Word) asm(#symbol); \
  Word record_##symbol(Word a, Word b, Word c, Word d, Word e) {                                  \
    return record_call(                                                                           \
        Routine::routine, descriptor, __builtin_return_address(0),                                \
        [&] { return call_next(next_##symbol, #symbol, a, b, c, d, e); },                         \
        [&]([[maybe_unused]] RoutineCall& call, [[maybe_unused]] Word result) { __VA_ARGS__; });  \
  }
#define SCOUT_OPENS(symbol) SCOUT_RECORD(symbol, open, -1, call.descriptor = as_int(result))
#define SCOUT_MOVES(symbol, routine) SCOUT_RECORD(symbol, routine, as_int(a), call.bytes = as_long(result))
#define SCOUT_PRINTS(symbol, routine, descriptor) SCOUT_RECORD(symbol, routine, descriptor, call.bytes = as_int(result))

SCOUT_OPENS(open)
SCOUT_OPENS(open64)
SCOUT_OPENS(openat)
SCOUT_OPENS(openat64)
SCOUT_OPENS(creat)
SCOUT_OPENS(creat64)
SCOUT_RECORD(fopen, fopen, -1, call.descriptor = descriptor_of(result))
SCOUT_RECORD(fopen64, fopen, -1, call.descriptor = descriptor_of(result))
SCOUT_RECORD(close, close, as_int(a = static_cast<Word>(descriptor_to_close(as_int(a)))))
SCOUT_RECORD(fclose, fclose, descriptor_of(a))
SCOUT_MOVES(read, read)
SCOUT_MOVES(__read_chk, read)
SCOUT_MOVES(pread, pread)
SCOUT_MOVES(pread64, pread)
SCOUT_MOVES(readv, readv)
SCOUT_MOVES(write, write)
SCOUT_MOVES(pwrite, pwrite)
SCOUT_MOVES(pwrite64, pwrite)
SCOUT_MOVES(writev, writev)
SCOUT_RECORD(fread, fread, descriptor_of(d), call.bytes = as_long(result * b))
SCOUT_RECORD(__fread_chk, fread, descriptor_of(e), call.bytes = as_long(result * c))
SCOUT_RECORD(fwrite, fwrite, descriptor_of(d), call.bytes = as_long(result * b))
SCOUT_RECORD(fgets, fgets, descriptor_of(c), call.bytes = result != 0 ? length_of(result) : 0)
SCOUT_RECORD(fputs, fputs, descriptor_of(b), call.bytes = length_of(a))
SCOUT_RECORD(puts, puts, standard_output(), call.bytes = length_of(a) + 1)
SCOUT_PRINTS(vfprintf, fprintf, descriptor_of(a))
SCOUT_PRINTS(__vfprintf_chk, fprintf, descriptor_of(a))
SCOUT_RECORD(__isoc99_vfscanf, fscanf, descriptor_of(a))
SCOUT_RECORD(fflush, fflush, descriptor_of(a))
SCOUT_RECORD(fsync, fsync, as_int(a))
SCOUT_RECORD(fdatasync, fdatasync, as_int(a))
SCOUT_RECORD(sleep, sleep, -1)
SCOUT_RECORD(usleep, usleep, -1)
SCOUT_RECORD(nanosleep, nanosleep, -1)
SCOUT_RECORD(clock_nanosleep, clock_nanosleep, -1)
SCOUT_RECORD(pthread_join, pthread_join, -1)

/// A routine with variable arguments goes on as its form that takes a list of them, with the arguments in the last
/// column.
#define SCOUT_FORMATS(symbol, parameters, routine, stream, with_list, ...)                                            \
  [[gnu::visibility("default")]] int record_##symbol parameters asm(#symbol);                                         \
  int record_##symbol parameters {                                                                                    \
    va_list list;                                                                                                     \
    va_start(list, format);                                                                                           \
    const Word result = record_call(                                                                                  \
        Routine::routine, (stream)->_fileno, __builtin_return_address(0),                                             \
        [&] { return call_next(next_##with_list, #with_list, __VA_ARGS__, list); },                                   \
        [](RoutineCall& call, Word count) { call.bytes = Routine::routine == Routine::fscanf ? 0 : as_int(count); }); \
    va_end(list);                                                                                                     \
    return as_int(result);                                                                                            \
  }
SCOUT_FORMATS(fprintf, (FILE * file, const char* format, ...), fprintf, file, vfprintf, file, format)
SCOUT_FORMATS(printf, (const char* format, ...), printf, stdout, vfprintf, stdout, format)
SCOUT_FORMATS(__fprintf_chk, (FILE * file, int flag, const char* format, ...), fprintf, file, __vfprintf_chk, file,
              flag, format)
SCOUT_FORMATS(__printf_chk, (int flag, const char* format, ...), printf, stdout, __vfprintf_chk, stdout, flag, format)
SCOUT_FORMATS(__isoc99_fscanf, (FILE * file, const char* format, ...), fscanf, file, __isoc99_vfscanf, file, format)

}  // namespace scout::recorder
