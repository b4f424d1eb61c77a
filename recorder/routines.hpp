// What is recorded besides MPI calls: OpenMP's constructs, and some routines of the C library. Logs name them by their
// numbers, so new ones go at the ends.
#pragma once

#include <cstdint>

namespace scout::recorder {

enum class Construct : std::uint32_t { parallel, barrier, taskwait, taskgroup, critical, lock };

/// X(name, what it does). A row also serves the routine's forms for large files and for fortified programs.
// clang-format off
#define SCOUT_ROUTINES(X) \
  X(open, opens) X(fopen, opens) X(close, closes) X(fclose, closes) \
  X(read, reads) X(pread, reads) X(readv, reads) X(fread, reads) X(fgets, reads) X(fscanf, reads) \
  X(write, writes) X(pwrite, writes) X(writev, writes) X(fwrite, writes) X(fputs, writes) X(puts, writes) \
  X(fprintf, writes) X(printf, writes) X(fflush, writes) X(fsync, syncs) X(fdatasync, syncs) \
  X(sleep, sleeps) X(usleep, sleeps) X(nanosleep, sleeps) X(clock_nanosleep, sleeps) X(pthread_join, joins)
// clang-format on

enum class Routine : std::uint32_t {
#define SCOUT_ENUMERATOR(name, action) name,
  SCOUT_ROUTINES(SCOUT_ENUMERATOR)
#undef SCOUT_ENUMERATOR
      count
};

enum class Action : std::uint8_t { opens, closes, reads, writes, syncs, sleeps, joins };

constexpr Action action_of(Routine routine) {
#define SCOUT_ACTION(name, action) Action::action,
  constexpr Action actions[] = {SCOUT_ROUTINES(SCOUT_ACTION)};
#undef SCOUT_ACTION
  return actions[static_cast<std::uint32_t>(routine)];
}

constexpr bool uses_a_file(Routine routine) { return action_of(routine) < Action::sleeps; }

}  // namespace scout::recorder
