#include "analyzer/predict/device_steps.hpp"

namespace scout {
namespace {

constexpr RemedySet set_with(RemedyTables::Bit bit) { return static_cast<RemedySet>(bit == 0 ? 0 : 1U << bit); }

}  // namespace

DeviceSteps::DeviceSteps(const RecordedRun& run, const RemedyTables& tables, const Thread& thread, Savings& savings,
                         DependencyGraph& graph)
    : run_(run), tables_(tables), savings_(savings), graph_(graph), thread_(thread.location) {
  // The ideal network leaves all time outside MPI as it was.
  if (run.waits.offloads.items.empty() || tables.remedies.empty()) return;
  offload_ = &run.waits.offloads[run.context.rank_of(thread_)];
  calls_ = rows_with(offload_->calls.rows(), thread_, &DeviceCall::thread);
  if (calls_.empty()) return;
  awaited_ = rows_with(offload_->awaited.rows(), thread_,
                       [&](const Awaited& awaited) { return offload_->calls[awaited.call].thread; });
  ends_.resize(offload_->operations.size());
  launches_.resize(offload_->calls.size());
  for (const Awaited& awaited : awaited_) ++ends_[awaited.operation].readers;
  for (const DeviceOperation& operation : offload_->operations) {
    if (!is_own(operation)) continue;
    ++launches_[operation.launch].readers;
    for (const std::uint32_t earlier : operation.after) {
      if (earlier != absent) ++ends_[earlier].readers;
    }
  }
}

std::uint32_t DeviceSteps::allocate(Kept& kept) {
  if (kept.readers == 0) return own_slot;  // which no command reads
  if (free_slots_.empty()) return kept.slot = slots_++;
  kept.slot = free_slots_.back();
  free_slots_.pop_back();
  return kept.slot;
}

std::uint32_t DeviceSteps::read(Kept& kept) {
  if (--kept.readers == 0 && kept.slot != absent) free_slots_.push_back(kept.slot);
  return kept.slot;
}

void DeviceSteps::add(DeviceCommand command, std::uint32_t slot, auto describe) {
  const Advance* advance = std::exchange(advance_, nullptr);
  graph_.add({0, 0, Step::Action::none, {Dependency::Kind::device, 0, 0}}, advance != nullptr, [&](std::byte*& out) {
    if (advance != nullptr) advance->write(out);
    *out++ = static_cast<std::byte>(command);
    varint::put(out, slot);
    describe(out);
  });
}

[[gnu::flatten]] void DeviceSteps::add_calls(const Advance& advance) {
  advance_ = &advance;
  for (const Position here = position();; advance_ = &savings_.advance_within(calls_.front().enter)) {
    add_call(std::exchange(calls_, calls_.subspan(1)).front());
    if (position() != here) return;
  }
}

// Operations are replayed in the order in which they began. One that others have overtaken keeps the time of its
// launch.
void DeviceSteps::add_call(const DeviceCall& call) {
  const auto index = static_cast<std::uint32_t>(&call - offload_->calls.data());
  for (; next_operation_ < offload_->operations.size(); ++next_operation_) {
    const DeviceOperation& operation = offload_->operations[next_operation_];
    if (!is_own(operation)) continue;
    if (operation.launch > index) break;
    add_run(next_operation_, index);
  }
  if (launches_[index].readers > 0) add(DeviceCommand::mark, allocate(launches_[index]), [](std::byte*&) {});
  add_awaits(call, index);
  if (advance_ != nullptr) add(DeviceCommand::mark, own_slot, [](std::byte*&) {});
  if (call.can_be_fused && tables_.small_kernels != 0) savings_.add(tables_.small_kernels, call.duration);
}

void DeviceSteps::add_run(std::uint32_t index, std::uint32_t call) {
  const DeviceOperation& operation = offload_->operations[index];
  const std::uint32_t launch = read(launches_[operation.launch]);
  std::array<std::uint32_t, 4> after{operation.launch == call ? own_slot : launch};
  std::uint8_t count = 1;
  Ticks ready = offload_->calls[operation.launch].enter;
  for (const std::uint32_t earlier : operation.after) {
    const std::uint32_t slot = earlier == absent ? absent : read(ends_[earlier]);
    if (slot == absent || slot == after[count - 1U]) continue;
    after[count++] = slot;
    ready = std::max(ready, offload_->operations[earlier].end());
  }
  run_to_end_.elapsed = operation.end() - savings_.now();
  run_to_end_.remedies = 0;
  if (operation.begin >= begin_ && operation.begin <= end_) add_savings(operation, ready);
  add(DeviceCommand::run, allocate(ends_[index]), [&](std::byte*& out) {
    *out++ = std::byte{count};
    for (const std::uint32_t slot : std::span(after).first(count)) varint::put(out, slot);
    run_to_end_.write(out);
  });
}

void DeviceSteps::add_savings(const DeviceOperation& operation, Ticks ready) {
  const auto save = [&](RemedyTables::Bit bit, Ticks ticks) {
    run_to_end_.saved[bit] = ticks;
    if (ticks != 0) run_to_end_.remedies |= set_with(bit);
  };
  if (const RemedyTables::Bit bit = operation.is_transfer ? tables_.device_transfers : tables_.uneven_devices;
      bit != 0) {
    const Location& stream = run_.context.definitions.system.locations[operation.stream];
    const Relief relief = tables_.remedies[bit - 1U].of_devices.reliefs[stream.rank][stream.device];
    const bool is_changed = operation.is_transfer || tables_.paths[operation.path].is_balanced_kernel;
    save(bit,
         std::llrint(static_cast<double>(operation.duration) * (relief.of_time + (is_changed ? relief.of_work : 0))));
  }
  if (tables_.small_kernels != 0 && offload_->calls[operation.launch].can_be_fused)
    save(tables_.small_kernels, std::max<Ticks>(0, operation.begin - ready));
}

void DeviceSteps::add_awaits(const DeviceCall& call, std::uint32_t index) {
  if (awaited_.empty() || awaited_.front().call != index) return;
  const RemedySet fusing = call.can_be_fused ? set_with(tables_.small_kernels) : 0;
  const RemedySet putting_off = call.takes_turns ? set_with(tables_.device_turns) : 0;
  Awaiting awaiting = savings_.awaiting({Dependency::Kind::device, 0, 0});
  awaiting.longest = std::max<Ticks>(0, call.leave() - savings_.now());
  awaiting.ignored_by |= fusing | putting_off;
  awaiting.removed_by |= fusing;
  const auto await = [&](std::uint32_t slot) {
    if (slot != absent) add(DeviceCommand::await, slot, [&](std::byte*& out) { awaiting.write(out); });
  };
  if (putting_off == 0) {
    for (const std::uint32_t operation : put_off_) await(read(ends_[operation]));
    put_off_.clear();
  }
  for (; !awaited_.empty() && awaited_.front().call == index; awaited_ = awaited_.subspan(1)) {
    const std::uint32_t operation = awaited_.front().operation;
    if (putting_off == 0) {
      await(read(ends_[operation]));
      continue;
    }
    await(ends_[operation].slot);
    const auto stream_of = [&](std::uint32_t of) { return offload_->operations[of].stream; };
    const auto earlier = std::ranges::find(put_off_, stream_of(operation), stream_of);
    earlier == put_off_.end() ? put_off_.push_back(operation) : void(read(ends_[std::exchange(*earlier, operation)]));
  }
}

}  // namespace scout
