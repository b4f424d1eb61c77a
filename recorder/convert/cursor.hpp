// Where a thread is, in time and in its call tree. Moving it writes the Enters and Leaves.
#pragma once

#include <algorithm>
#include <deque>
#include <vector>

#include "call_paths.hpp"
#include "definitions.hpp"
#include "io/otf2/amounts.hpp"

namespace scout::recorder {

class Cursor {
 public:
  /// Without `events`, it only keeps track.
  Cursor(const CallPaths& paths, JobDefinitions& definitions, otf2::EventWriter* events)
      : paths_(paths), definitions_(definitions), events_(events) {}

  [[nodiscard]] otf2::EventWriter* events() const { return events_; }
  [[nodiscard]] Nanoseconds time() const { return time_; }
  [[nodiscard]] OTF2_TimeStamp timestamp() const { return static_cast<OTF2_TimeStamp>(time_); }

  /// Time never goes back.
  void advance(Nanoseconds time) {
    if (!switches_.empty()) write_switches(time);
    time_ = std::max(time_, time);
  }
  void move_to(PathId path) {
    if (events_ != nullptr && path != path_) write_move(path);
    path_ = path;
  }
  void spend(PathId path, Nanoseconds length) {
    move_to(path);
    advance(time_ + length);
  }
  /// Paths start afresh below the current one, until `ascend` returns there.
  void descend() { bases_.push_back(std::exchange(path_, {})); }
  void ascend() {
    move_to({});
    path_ = bases_.back();
    bases_.pop_back();
  }

  template <class... Arguments>
  void write(otf2::RecordWriter<Arguments...> record, std::type_identity_t<Arguments>... arguments) {
    if (events_ != nullptr) events_->write(record, timestamp(), arguments...);
  }
  /// To the innermost call.
  void add(otf2::Amount amount, std::int64_t value) {
    if (value > 0)
      write(OTF2_EvtWriter_ParameterUnsignedInt, JobDefinitions::amount(amount), static_cast<std::uint64_t>(value));
  }
  /// Of calls on a file. Slices of sampled time enter such a region too, so the Enters alone may be too few or too
  /// many.
  void count_calls(std::int64_t calls);
  /// It is written when its time has come.
  void add_switch(const record::Switch& change) { switches_.push_back(change); }
  void write_switches(Nanoseconds until);

 private:
  void write_move(PathId to);
  OTF2_RegionRef reference_of(PathId path);

  const CallPaths& paths_;
  JobDefinitions& definitions_;
  otf2::EventWriter* events_;
  Nanoseconds time_ = 0;
  PathId path_;
  std::vector<PathId> bases_;
  std::vector<PathId> entered_;
  std::vector<OTF2_RegionRef> references_;    ///< by region
  std::vector<std::int64_t> surplus_visits_;  ///< by path: its Enters, less its calls
  std::deque<record::Switch> switches_;
};

}  // namespace scout::recorder
