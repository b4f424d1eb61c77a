#include "operations.hpp"

namespace scout::recorder {

static_assert(static_cast<int>(Op::allreduce) == OTF2_COLLECTIVE_OP_ALLREDUCE);
static_assert(static_cast<int>(Op::destroy_handle) == OTF2_COLLECTIVE_OP_DESTROY_HANDLE);
static_assert(no_rank == OTF2_COLLECTIVE_ROOT_NONE && root_is_self == OTF2_COLLECTIVE_ROOT_SELF &&
              root_in_this_group == OTF2_COLLECTIVE_ROOT_THIS_GROUP);

void OperationWriter::write(OTF2_EvtWriter* writer, std::span<const RawRecord> records, OTF2_TimeStamp enter,
                            OTF2_TimeStamp leave) {
  writer_ = writer;
  time_ = enter;
  leave_ = leave;
  for (const RawRecord& record : records) write(record);
}

void OperationWriter::write(const RawRecord& raw) {
  switch (raw.kind) {
    case Kind::communicator:
      return archive_.define(raw.as<record::Communicator>(), raw.tail<record::Communicator, std::uint32_t>());
    case Kind::window: return archive_.define(raw.as<record::Window>());
    case Kind::message: return write(raw.as<record::Message>());
    case Kind::request: return write(raw.as<record::Request>());
    case Kind::collective: return write(raw.as<record::Collective>());
    case Kind::window_collective: return write(raw.as<record::WindowCollective>());
    case Kind::epoch: return write(raw.as<record::EpochBound>(), raw.tail<record::EpochBound, std::uint32_t>());
    case Kind::lock: return write(raw.as<record::Lock>());
    case Kind::transfer: return write(raw.as<record::Transfer>());
    default: throw Error("a record is of no known kind");
  }
}

void OperationWriter::write(const record::Message& message) {
  const auto [direction, peer, tag, identity, bytes, request] = message;
  const OTF2_CommRef comm = archive_.communicator(identity);
  if (direction == Direction::send) {
    check(request == 0 ? OTF2_EvtWriter_MpiSend(writer_, nullptr, time_, peer, comm, tag, bytes)
                       : OTF2_EvtWriter_MpiIsend(writer_, nullptr, time_, peer, comm, tag, bytes, request));
  } else {
    check(request == 0 ? OTF2_EvtWriter_MpiRecv(writer_, nullptr, at_leave(), peer, comm, tag, bytes)
                       : OTF2_EvtWriter_MpiIrecv(writer_, nullptr, at_leave(), peer, comm, tag, bytes, request));
  }
}

void OperationWriter::write(const record::Request& request) {
  using enum record::Request::Step;
  const auto [step, id] = request;
  switch (step) {
    case receive_posted: return check(OTF2_EvtWriter_MpiIrecvRequest(writer_, nullptr, time_, id));
    case collective_posted: return check(OTF2_EvtWriter_NonBlockingCollectiveRequest(writer_, nullptr, time_, id));
    case send_completed: return check(OTF2_EvtWriter_MpiIsendComplete(writer_, nullptr, at_leave(), id));
    case cancelled: return check(OTF2_EvtWriter_MpiRequestCancelled(writer_, nullptr, at_leave(), id));
  }
}

void OperationWriter::write(const record::Collective& collective) {
  const auto [op, root, identity, sent, received, request] = collective;
  const auto operation = static_cast<OTF2_CollectiveOp>(op);
  const OTF2_CommRef comm = archive_.communicator(identity);
  if (request != 0) {
    return check(OTF2_EvtWriter_NonBlockingCollectiveComplete(writer_, nullptr, at_leave(), operation, comm, root, sent,
                                                              received, request));
  }
  check(OTF2_EvtWriter_MpiCollectiveBegin(writer_, nullptr, time_));
  check(OTF2_EvtWriter_MpiCollectiveEnd(writer_, nullptr, at_leave(), operation, comm, root, sent, received));
}

void OperationWriter::write(const record::WindowCollective& collective) {
  const OTF2_RmaSyncLevel level =
      OTF2_RMA_SYNC_LEVEL_PROCESS | (collective.op == Op::barrier ? OTF2_RMA_SYNC_LEVEL_MEMORY : 0);
  check(OTF2_EvtWriter_RmaCollectiveBegin(writer_, nullptr, time_));
  check(OTF2_EvtWriter_RmaCollectiveEnd(writer_, nullptr, at_leave(), static_cast<OTF2_CollectiveOp>(collective.op),
                                        level, archive_.window(collective.window), no_rank, 0, 0));
}

void OperationWriter::write(const record::EpochBound& bound, const std::vector<std::uint32_t>& group) {
  const OTF2_RmaWinRef window = archive_.window(bound.window);
  const auto [epoch, is_new] = epoch_groups_.try_emplace({window, bound.epoch});
  const bool opens = bound.opens != 0;
  if (opens || is_new) epoch->second = archive_.group(group);
  const OTF2_RmaSyncLevel level = OTF2_RMA_SYNC_LEVEL_PROCESS | (opens ? 0 : OTF2_RMA_SYNC_LEVEL_MEMORY);
  check(OTF2_EvtWriter_RmaGroupSync(writer_, nullptr, opens ? time_ : at_leave(), level, window, epoch->second));
}

void OperationWriter::write(const record::Lock& lock) {
  const OTF2_RmaWinRef window = archive_.window(lock.window);
  if (lock.step == record::Lock::Step::release) {
    return check(OTF2_EvtWriter_RmaReleaseLock(writer_, nullptr, at_leave(), window, lock.target, 0));
  }
  const OTF2_LockType type = lock.step == record::Lock::Step::shared ? OTF2_LOCK_SHARED : OTF2_LOCK_EXCLUSIVE;
  check(OTF2_EvtWriter_RmaRequestLock(writer_, nullptr, time_, window, lock.target, 0, type));
}

void OperationWriter::write(const record::Transfer& transfer) {
  const auto [access, target, identity, sent, received] = transfer;
  const OTF2_RmaWinRef window = archive_.window(identity);
  const std::uint64_t id = ++transfers_;
  if (access == Access::put) return check(OTF2_EvtWriter_RmaPut(writer_, nullptr, time_, window, target, sent, id));
  if (access == Access::get) return check(OTF2_EvtWriter_RmaGet(writer_, nullptr, time_, window, target, received, id));
  const OTF2_RmaAtomicType type = access == Access::accumulate ? OTF2_RMA_ATOMIC_TYPE_ACCUMULATE
                                  : access == Access::fetch    ? OTF2_RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE
                                                               : OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP;
  check(OTF2_EvtWriter_RmaAtomic(writer_, nullptr, time_, window, target, type, sent, received, id));
}

}  // namespace scout::recorder
