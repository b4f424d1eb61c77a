// One-sided MPI, on a window of the whole world.
#include <algorithm>

#include "generator/simulator.hpp"

namespace scout::generator {

OTF2_RmaWinRef Simulator::window() {
  if (!window_) window_ = definitions_.window();
  return *window_;
}

void Simulator::fence() {
  const Function fence = function("MPI_Win_fence");
  Ticks last = 0;
  for (const std::uint32_t rank : ranks()) {
    enter(rank, fence);
    emit(threads_[master(rank)], OTF2_EvtWriter_RmaCollectiveBegin);
    last = std::max(last, now(rank));
  }
  for (const std::uint32_t rank : ranks()) {
    block(rank, last + latency_);
    emit(threads_[master(rank)], OTF2_EvtWriter_RmaCollectiveEnd, OTF2_COLLECTIVE_OP_BARRIER,
         OTF2_RMA_SYNC_LEVEL_PROCESS, window(), OTF2_COLLECTIVE_ROOT_NONE, 0, 0);
    leave(rank, fence);
  }
}

void Simulator::put(std::uint32_t rank, std::uint32_t target) {
  const Function put = function("MPI_Put");
  enter(rank, put);
  emit(threads_[master(rank)], OTF2_EvtWriter_RmaPut, window(), target, Message{}.bytes, 0);
  block(rank, 0);
  leave(rank, put);
}

void Simulator::put_under_lock(std::uint32_t rank, std::uint32_t target) {
  const Function lock = function("MPI_Win_lock");
  const Function unlock = function("MPI_Win_unlock");
  enter(rank, lock);
  emit(threads_[master(rank)], OTF2_EvtWriter_RmaRequestLock, window(), target, 0, OTF2_LOCK_EXCLUSIVE);
  block(rank, threads_[master(target)].unlocked + latency_);
  leave(rank, lock);
  put(rank, target);
  enter(rank, unlock);
  block(rank, now(rank) + latency_);
  emit(threads_[master(rank)], OTF2_EvtWriter_RmaReleaseLock, window(), target, 0);
  leave(rank, unlock);
  threads_[master(target)].unlocked = now(rank);
}

}  // namespace scout::generator
