#include "operations.hpp"

namespace scout::recorder {

static_assert(static_cast<int>(Op::allreduce) == OTF2_COLLECTIVE_OP_ALLREDUCE);
static_assert(static_cast<int>(Op::destroy_handle) == OTF2_COLLECTIVE_OP_DESTROY_HANDLE);
static_assert(no_rank == OTF2_COLLECTIVE_ROOT_NONE && root_is_self == OTF2_COLLECTIVE_ROOT_SELF &&
              root_in_this_group == OTF2_COLLECTIVE_ROOT_THIS_GROUP);

void OperationWriter::write(otf2::EventWriter& events, std::span<const RawRecord> records, OTF2_TimeStamp enter,
                            OTF2_TimeStamp leave) {
  events_ = &events;
  time_ = enter;
  leave_ = leave;
  for (const RawRecord& record : records) write(record);
}

OTF2_CommRef OperationWriter::communicator(Identity identity) {
  const auto [known, is_new] = communicators_.try_emplace(identity);
  if (is_new) known->second = definitions_.communicator(identity);
  return known->second;
}

void OperationWriter::write(const RawRecord& raw) {
  switch (raw.kind) {
    case Kind::communicator:
      return definitions_.describe(raw.as<record::Communicator>(), raw.tail<record::Communicator, std::uint32_t>());
    case Kind::window: return definitions_.describe(raw.as<record::Window>());
    case Kind::message: return write(raw.as<record::Message>());
    case Kind::request: return write(raw.as<record::Request>());
    case Kind::collective: return write(raw.as<record::Collective>());
    case Kind::window_collective: return write(raw.as<record::WindowCollective>());
    case Kind::epoch: return write(raw.as<record::EpochBound>(), raw.tail<record::EpochBound, std::uint32_t>());
    case Kind::lock: return write(raw.as<record::Lock>());
    case Kind::transfer: return write(raw.as<record::Transfer>());
    case Kind::file_collective: return write(raw.as<record::FileCollective>());
    default: throw Error("a record is of no known kind");
  }
}

void OperationWriter::write(const record::Message& message) {
  const auto [direction, peer, tag, identity, bytes, request] = message;
  const OTF2_CommRef comm = communicator(identity);
  if (direction == Direction::send) {
    request == 0 ? starts(OTF2_EvtWriter_MpiSend, peer, comm, tag, bytes)
                 : starts(OTF2_EvtWriter_MpiIsend, peer, comm, tag, bytes, request);
  } else {
    request == 0 ? ends(OTF2_EvtWriter_MpiRecv, peer, comm, tag, bytes)
                 : ends(OTF2_EvtWriter_MpiIrecv, peer, comm, tag, bytes, request);
  }
}

void OperationWriter::write(const record::Request& request) {
  using enum record::Request::Step;
  const auto [step, id] = request;
  switch (step) {
    case receive_posted: return starts(OTF2_EvtWriter_MpiIrecvRequest, id);
    case collective_posted: return starts(OTF2_EvtWriter_NonBlockingCollectiveRequest, id);
    case send_completed: return ends(OTF2_EvtWriter_MpiIsendComplete, id);
    case cancelled: return ends(OTF2_EvtWriter_MpiRequestCancelled, id);
    case read_posted:
    case write_posted:
      starts(OTF2_EvtWriter_IoOperationBegin, definitions_.file(),
             step == read_posted ? OTF2_IO_OPERATION_MODE_READ : OTF2_IO_OPERATION_MODE_WRITE,
             OTF2_IO_OPERATION_FLAG_NON_BLOCKING, OTF2_UNDEFINED_UINT64, id);
      return ends(OTF2_EvtWriter_IoOperationIssued, definitions_.file(), id);
    case file_tested: return ends(OTF2_EvtWriter_IoOperationTest, definitions_.file(), id);
    case file_completed:
      return ends(OTF2_EvtWriter_IoOperationComplete, definitions_.file(), OTF2_UNDEFINED_UINT64, id);
  }
}

void OperationWriter::write(const record::Collective& collective) {
  const auto [op, root, identity, sent, received, request] = collective;
  const auto operation = static_cast<OTF2_CollectiveOp>(op);
  const OTF2_CommRef comm = communicator(identity);
  if (request != 0) {
    return ends(OTF2_EvtWriter_NonBlockingCollectiveComplete, operation, comm, root, sent, received, request);
  }
  starts(OTF2_EvtWriter_MpiCollectiveBegin);
  ends(OTF2_EvtWriter_MpiCollectiveEnd, operation, comm, root, sent, received);
}

void OperationWriter::write(const record::WindowCollective& collective) {
  const OTF2_RmaSyncLevel level =
      OTF2_RMA_SYNC_LEVEL_PROCESS | (collective.op == Op::barrier ? OTF2_RMA_SYNC_LEVEL_MEMORY : 0);
  starts(OTF2_EvtWriter_RmaCollectiveBegin);
  ends(OTF2_EvtWriter_RmaCollectiveEnd, static_cast<OTF2_CollectiveOp>(collective.op), level,
       definitions_.window(collective.window), no_rank, 0, 0);
}

void OperationWriter::write(const record::EpochBound& bound, const std::vector<std::uint32_t>& group) {
  const OTF2_RmaWinRef window = definitions_.window(bound.window);
  const auto [epoch, is_new] = epoch_groups_.try_emplace({window, bound.epoch});
  const bool opens = bound.opens != 0;
  if (opens || is_new) epoch->second = definitions_.group(group);
  const OTF2_RmaSyncLevel level = OTF2_RMA_SYNC_LEVEL_PROCESS | (opens ? 0 : OTF2_RMA_SYNC_LEVEL_MEMORY);
  if (!opens) time_ = leave_;
  events_->write(OTF2_EvtWriter_RmaGroupSync, time_, level, window, epoch->second);
}

void OperationWriter::write(const record::Lock& lock) {
  const OTF2_RmaWinRef window = definitions_.window(lock.window);
  if (lock.step == record::Lock::Step::release) {
    return ends(OTF2_EvtWriter_RmaReleaseLock, window, lock.target, 0);
  }
  const OTF2_LockType type = lock.step == record::Lock::Step::shared ? OTF2_LOCK_SHARED : OTF2_LOCK_EXCLUSIVE;
  starts(OTF2_EvtWriter_RmaRequestLock, window, lock.target, 0, type);
}

void OperationWriter::write(const record::Transfer& transfer) {
  const auto [access, target, identity, sent, received] = transfer;
  const OTF2_RmaWinRef window = definitions_.window(identity);
  const std::uint64_t id = ++transfers_;
  if (access == Access::put) return starts(OTF2_EvtWriter_RmaPut, window, target, sent, id);
  if (access == Access::get) return starts(OTF2_EvtWriter_RmaGet, window, target, received, id);
  const OTF2_RmaAtomicType type = access == Access::accumulate ? OTF2_RMA_ATOMIC_TYPE_ACCUMULATE
                                  : access == Access::fetch    ? OTF2_RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE
                                                               : OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP;
  starts(OTF2_EvtWriter_RmaAtomic, window, target, type, sent, received, id);
}

void OperationWriter::write(const record::FileCollective& collective) {
  const OTF2_IoHandleRef file = definitions_.file(communicator(collective.communicator));
  const auto open = [&](OTF2_IoAccessMode mode) {
    ends(OTF2_EvtWriter_IoCreateHandle, file, mode, OTF2_IO_CREATION_FLAG_NONE, OTF2_IO_STATUS_FLAG_NONE);
  };
  const auto operate = [&](OTF2_IoOperationMode mode, std::uint64_t bytes_done) {
    starts(OTF2_EvtWriter_IoOperationBegin, file, mode, OTF2_IO_OPERATION_FLAG_COLLECTIVE, collective.bytes,
           ++transfers_);
    ends(OTF2_EvtWriter_IoOperationComplete, file, bytes_done, transfers_);
  };
  switch (collective.op) {
    case FileOp::open_to_read: return open(OTF2_IO_ACCESS_MODE_READ_ONLY);
    case FileOp::open_to_write: return open(OTF2_IO_ACCESS_MODE_WRITE_ONLY);
    case FileOp::open_for_both: return open(OTF2_IO_ACCESS_MODE_READ_WRITE);
    case FileOp::close: return ends(OTF2_EvtWriter_IoDestroyHandle, file);
    case FileOp::read: return operate(OTF2_IO_OPERATION_MODE_READ, OTF2_UNDEFINED_UINT64);
    case FileOp::write: return operate(OTF2_IO_OPERATION_MODE_WRITE, OTF2_UNDEFINED_UINT64);
    case FileOp::other: return operate(OTF2_IO_OPERATION_MODE_FLUSH, 0);
  }
}

}  // namespace scout::recorder
