// The part of a run that an analysis reports on. docs/focus.md describes it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace scout {

/// A point in a run.
struct Moment {
  /// Takes a time, such as "2.5s" or "300 ms", or a share up to "100%".
  static std::optional<Moment> parse(std::string_view text);
  /// As `parse` takes it.
  [[nodiscard]] std::string text() const;

  double value = 0;  ///< seconds since the trace began, or a share of 1
  bool is_share = false;
};

/// What all of its conditions leave of a run. By default, that is the time in which the measurement is switched on.
struct Focus {
  /// Such as "--from 10% --within solve", and empty if none of the three is set.
  [[nodiscard]] std::string options() const;
  /// Throws `Error` if no run can have such a part.
  void check() const;

  std::optional<Moment> from = {};
  std::optional<Moment> to = {};
  std::string within = {};      ///< a function, or a path such as "main/solve"
  bool ignores_switch = false;  ///< MPI_Pcontrol, and Score-P's measurement switch
};

/// What a focus has selected. Times are the run's own, in seconds.
struct FocusedPart {
  double begin = 0;
  double end = 0;
  double seconds = 0;  ///< without the time between its intervals
  std::uint64_t intervals = 0;
  bool is_switched = false;      ///< whether the program's measurement switch has a share in it
  bool leaves_mpi_open = false;  ///< whether a rank never reached MPI_Finalize, which the part alone cannot show
};

/// Where the same calls repeat, in a run that also has a long start-up or ending.
struct MainPart {
  /// With `from` only if there is a start-up, and `to` only if there is an ending.
  [[nodiscard]] Focus focus() const;

  double begin = 0;
  double end = 0;
  double start_up = 0;  ///< its length; 0 if it is short
  double ending = 0;    ///< likewise
};

/// "the whole run", or such as "the part with --within solve". Analyses compare only if this is the same.
std::string part_name(const Focus& focus, bool is_switched);

}  // namespace scout
