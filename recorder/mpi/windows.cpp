// One-sided calls.
#include "handles.hpp"

namespace scout::recorder {
namespace {

auto& windows = *new HandleTable<MPI_Win, Identity>;

/// Makes the call. Returns the window if there is something to log.
std::optional<Identity> proceed_on(Call& call, MPI_Win win, std::optional<int> target = std::nullopt) {
  return call.proceed() && target != MPI_PROC_NULL ? windows.find(win) : std::nullopt;
}

void log_lock(Call& call, record::Lock::Step step, std::optional<int> target, MPI_Win win) {
  const auto window = proceed_on(call, win, target);
  if (window) call.log(record::Lock{step, target ? static_cast<std::uint32_t>(*target) : no_rank, *window});
}

void synchronise_window(Call& call, Op op, std::optional<Identity> window) {
  if (window) call.await({record::Need::Type::window_collective, no_rank, any_tag, *window});
  if (call.proceed() && window) call.log(record::WindowCollective{op, *window});
}

}  // namespace

void create_window(Call& call, MPI_Comm comm, const MPI_Win* win) {
  const auto communicator = find_communicator(call, comm);
  if (communicator) await_members(call, communicator->identity);
  if (!call.proceed()) return;
  const auto window = next_child(comm);
  if (!communicator || !window) return;
  windows.put(*win, *window);
  call.log(record::Window{*window, communicator->identity});
  call.log(record::WindowCollective{Op::create_handle, *window});
}

void free_window(Call& call, const MPI_Win* win) { synchronise_window(call, Op::destroy_handle, windows.take(win)); }

void fence(Call& call, MPI_Win win) { synchronise_window(call, Op::barrier, windows.find(win)); }

void open_epoch(Call& call, Epoch epoch, MPI_Group group, MPI_Win win) {
  const auto window = proceed_on(call, win);
  if (!window) return;
  const std::vector<int> ranks = world_ranks(group);
  call.log(record::EpochBound{epoch, 1, *window}, std::span(ranks));
}

void close_epoch(Call& call, Epoch epoch, MPI_Win win, const int* flag) {
  if (!call.poll(flag)) return;
  if (const auto window = windows.find(win)) call.log(record::EpochBound{epoch, 0, *window});
}

void lock(Call& call, int type, std::optional<int> target, MPI_Win win) {
  log_lock(call, type == MPI_LOCK_SHARED ? record::Lock::Step::shared : record::Lock::Step::exclusive, target, win);
}

void unlock(Call& call, std::optional<int> target, MPI_Win win) {
  log_lock(call, record::Lock::Step::release, target, win);
}

void transfer(Call& call, Access access, const Amount& out, const Amount& in, int target, MPI_Win win) {
  const auto window = proceed_on(call, win, target);
  if (window) call.log(record::Transfer{access, static_cast<std::uint32_t>(target), *window, out.bytes(), in.bytes()});
}

}  // namespace scout::recorder
