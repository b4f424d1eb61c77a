// Finds how long each call waits for devices, and which operations it cannot return without.
#include "analyzer/devices/detection.hpp"

namespace scout {
namespace {

/// Goes through the operations of a process in the order of their ends.
class EndedOperations {
 public:
  explicit EndedOperations(std::span<const std::pair<Ticks, std::uint32_t>> ends) : ends_(ends) {}

  /// Calls `visit(operation)` for those that have ended by a time, and had not by the last.
  void pass(Ticks time, auto visit) {
    for (; next_ < ends_.size() && ends_[next_].first <= time; ++next_) visit(ends_[next_].second);
  }
  [[nodiscard]] Ticks last_end() const {
    return next_ == 0 ? std::numeric_limits<Ticks>::min() : ends_[next_ - 1].first;
  }
  [[nodiscard]] std::uint32_t last() const { return ends_[next_ - 1].second; }

 private:
  std::span<const std::pair<Ticks, std::uint32_t>> ends_;
  std::size_t next_ = 0;
};

/// What the calls of one thread need. Each needs only what those before it have not seen to be done.
class Needs {
 public:
  Needs(const Offload& offload, std::span<const std::pair<Ticks, std::uint32_t>> ends, const TracedProcess& process)
      : offload_(offload), ended_(ends), first_(process.master().location), done_(process.threads.size(), absent) {}

  void add(std::uint32_t index, Column<Awaited>& awaited) {
    const DeviceCall& call = offload_.calls[index];
    ended_.pass(call.leave(), [&](std::uint32_t operation) {
      const std::uint32_t stream = offload_.operations[operation].stream - first_;
      if (std::exchange(done_[stream], operation) == absent) streams_.push_back(stream);
    });
    // Where the clock of a device is ahead, an operation can seem to end before its launch.
    const auto is_launched_later = [&](std::uint32_t operation) {
      const std::uint32_t launch = offload_.operations[operation].launch;
      return launch != absent && launch > index && offload_.calls[launch].thread == call.thread;
    };
    const auto need = [&](std::uint32_t operation) {
      const bool is_sure = !is_launched_later(operation);
      for (int tries = 0; tries < 8 && operation != absent; ++tries) {
        if (!is_launched_later(operation)) return awaited.push_back({index, operation}), is_sure;
        operation = offload_.operations[operation].after[DeviceOperation::in_stream];
      }
      return false;
    };

    if (!call.drains) {
      if (ended_.last_end() > call.enter) need(ended_.last());
    } else if (call.event != absent && offload_.operations[call.event].end() <= call.leave()) {
      need(call.event);
    } else {
      std::erase_if(streams_, [&](std::uint32_t stream) {
        if ((call.stream.valid() && call.stream != first_ + stream) || !need(done_[stream])) return false;
        done_[stream] = absent;
        return true;
      });
    }
  }

 private:
  const Offload& offload_;
  EndedOperations ended_;
  LocationId first_;
  std::vector<std::uint32_t> done_;     ///< by stream, its last operation that has ended
  std::vector<std::uint32_t> streams_;  ///< that have one
};

}  // namespace

void DeviceDetection::find_waits() {
  origins_.clear();
  for (const DeviceOperation& operation : offload_.operations) {
    const std::uint32_t gate = offload_.gate_of(operation);
    origins_.push_back(gate == absent || origins_[gate] == absent ? operation.launch : origins_[gate]);
  }
  for (std::span<DeviceCall> rest = offload_.calls.rows(); !rest.empty();) {
    const LocationId thread = rest.front().thread;
    find_waits_of(take_while(rest, [&](const DeviceCall& call) { return call.thread == thread; }));
  }
  offload_.awaited = awaited_.cut();
  offload_.waits = waits_.cut();
}

/// The outermost call decides how long they all wait. Each part of that goes to the call path that has its time.
void DeviceDetection::find_waits_of(std::span<DeviceCall> calls) {
  const Thread& thread = threads_[calls.front().thread];
  Needs needs(offload_, ends_, *process_);
  EndedOperations ended(ends_);
  Occupancy& any_busy = busy_.back();
  ListedWait rest{WaitKind::device, {}, thread.location, thread.location, 0, 0};  // between the calls within it
  for (const DeviceCall& call : calls) {
    if (!may_block(call.kind)) continue;
    if (call.is_outermost) {
      if (rest.wait > 0) detection_.add(rest);
      const Call whole = thread.call_at(call.position);
      ended.pass(whole.leave, [](std::uint32_t) {});
      rest.path = whole.path;
      rest.enter = whole.enter;
      rest.wait = any_busy.between(whole.enter, ended.last_end());
    }
    const std::size_t first = awaited_.size();
    needs.add(index_of(call), awaited_);
    const bool is_whole = call.is_outermost && !call.is_cut;
    const Ticks wait = is_whole ? rest.wait : any_busy.between(call.enter, std::min(call.leave(), ended.last_end()));
    rest.wait -= wait;
    if (wait > 0) add_wait(call, wait, awaited_.rows().subspan(first));
  }
  if (rest.wait > 0) detection_.add(rest);
}

void DeviceDetection::add_wait(const DeviceCall& call, Ticks wait, std::span<const Awaited> awaited) {
  DeviceWait found{index_of(call), absent, index_of(call)};
  for (Ticks latest = call.enter; const Awaited& each : awaited) {
    if (const Ticks end = offload_.operations[each.operation].end(); end > latest) {
      latest = end;
      found.operation = each.operation;
    }
  }
  if (const std::uint32_t origin = found.operation == absent ? absent : origins_[found.operation]; origin != absent) {
    const DeviceCall& launch = offload_.calls[origin];
    const bool is_before =
        launch.thread == call.thread ? origin < found.call : launch.enter <= offload_.operations[found.operation].end();
    if (is_before) found.origin = origin;
    while (is_before && follows_directly(offload_.calls[found.origin]) &&
           offload_.calls[found.origin - 1].position == launch.position)
      --found.origin;
  }
  waits_.push_back(found);

  const PathId path = path_of(call);
  const DeviceCall& origin = offload_.calls[found.origin];
  const LocationId cause = found.operation == absent ? call.thread : offload_.operations[found.operation].stream;
  detection_.add({WaitKind::device, path, call.thread, cause, call.enter, wait});
  points_[index_of(call.thread)].push_back({call.position,
                                            {WaitKind::device, Partners::rank, process_->rank},
                                            {origin.thread, origin.position},
                                            wait,
                                            call.duration,
                                            call.path});
  for_each_link(offload_, found, call.enter, [&](const DeviceOperation& operation, Ticks work, Ticks) {
    const LocationId location = operation.is_transfer ? call.thread : operation.stream;
    detection_.report.add(Metric::delay_device, operation.path.valid() ? operation.path : path, location, work);
  });
}

}  // namespace scout
