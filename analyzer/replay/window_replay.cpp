// The one-sided part of `MpiReplay`.
#include "analyzer/replay/mpi_replay.hpp"

namespace scout {

const MpiReplay::Window* MpiReplay::window_of(Ticks now, std::uint32_t window) {
  if (!window_.is(window)) {
    const std::uint32_t id = context_.local.windows(window);
    const auto found = context_.definitions.windows.find(id);
    if (found == context_.definitions.windows.end())
      return context_.note(DefectKind::undefined_reference, now), nullptr;
    window_ = {window, id, found->second};
  }
  return &window_;
}

void MpiReplay::end_window_collective(Ticks now, std::uint8_t operation, std::uint32_t window) {
  Collective& row = post_collective(true);
  const Window* known = window_of(now, window);
  if (known == nullptr) return;
  row.completion = stack_.mark();
  row.end_offset = context_.offset(now);
  row.operands.scope = known->id;
  row.sequence = Sequence::window;
  row.operation = operation;
  columns_.window_records.push_back(
      {row.completion, row.end_offset, known->id, absent, WindowRecord::Kind::collective, false});
}

void MpiReplay::synchronise_group(Ticks now, std::uint32_t window, std::uint32_t group) {
  const Window* known = window_of(now, window);
  if (known == nullptr) return;
  const auto& groups = context_.definitions.group_ids;
  const auto members = groups.find(context_.local.groups(group));
  if (members == groups.end()) context_.note(DefectKind::undefined_reference, now);
  const auto add = [&](WindowRecord::Kind kind) {
    columns_.window_records.push_back({stack_.mark(), context_.offset(now), known->id,
                                       members == groups.end() ? absent : members->second, kind, false});
  };
  switch (stack_.node(stack_.top().path).kind) {
    case RegionKind::window_start: return add(WindowRecord::Kind::start);
    case RegionKind::window_complete: return add(WindowRecord::Kind::complete);
    case RegionKind::window_post: return add(WindowRecord::Kind::post);
    case RegionKind::window_wait: return add(WindowRecord::Kind::wait);
    case RegionKind::window_test: return add(WindowRecord::Kind::test);
    default: context_.note(DefectKind::stray_record, now);
  }
}

void MpiReplay::access_window(Ticks now, WindowRecord::Kind kind, std::uint32_t window, std::uint32_t target,
                              bool is_exclusive) {
  const Window* known = window_of(now, window);
  if (known == nullptr) return;
  const Rank rank = context_.definitions.resolve_peer(known->comm, context_.rank, target);
  const bool means_all = target == OTF2_UNDEFINED_UINT32 && kind != WindowRecord::Kind::transfer;
  if (!rank.valid() && !means_all) return;  // MPI_PROC_NULL
  columns_.window_records.push_back({stack_.mark(), context_.offset(now), known->id, rank, kind, is_exclusive});
}

void MpiReplay::transfer(Ticks now, std::uint32_t window, std::uint32_t target, std::uint64_t sent,
                         std::uint64_t received) {
  access_window(now, WindowRecord::Kind::transfer, window, target, false);
  if (!window_.is(window)) return;
  if (columns_.calls.back().enter == stack_.top().enter) stack_.add_volume(sent + received);
  stack_.count(stack_.top().path, Metric::bytes_put, static_cast<double>(sent));
  stack_.count(stack_.top().path, Metric::bytes_get, static_cast<double>(received));
}

}  // namespace scout
