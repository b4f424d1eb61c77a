#include "cursor.hpp"

namespace scout::recorder {

OTF2_RegionRef Cursor::reference_of(PathId path) {
  const RegionId id = paths_[path].region;
  if (id >= references_.size()) references_.resize(id + 1, OTF2_UNDEFINED_REGION);
  if (references_[id] == OTF2_UNDEFINED_REGION) references_[id] = definitions_.region(paths_.region(path));
  return references_[id];
}

void Cursor::write_move(PathId to) {
  for (PathId from = path_; from != to;) {
    if (paths_.depth(from) >= paths_.depth(to)) {
      write(OTF2_EvtWriter_Leave, reference_of(from));
      from = paths_[from].parent;
    } else {
      entered_.push_back(std::exchange(to, paths_[to].parent));
    }
  }
  for (; !entered_.empty(); entered_.pop_back()) {
    const PathId path = entered_.back();
    write(OTF2_EvtWriter_Enter, reference_of(path));
    if (path >= surplus_visits_.size()) surplus_visits_.resize(path + 1);
    ++surplus_visits_[path];
  }
}

void Cursor::count_calls(std::int64_t calls) {
  if (events_ == nullptr) return;
  std::int64_t& surplus = surplus_visits_[path_];
  add(otf2::Amount::calls, calls - surplus);
  surplus = std::max<std::int64_t>(0, surplus - calls);
}

void Cursor::write_switches(Nanoseconds until) {
  for (; !switches_.empty() && switches_.front().time <= until; switches_.pop_front()) {
    time_ = std::max(time_, Nanoseconds{switches_.front().time});
    write(OTF2_EvtWriter_MeasurementOnOff, switches_.front().is_on != 0 ? OTF2_MEASUREMENT_ON : OTF2_MEASUREMENT_OFF);
  }
}

}  // namespace scout::recorder
