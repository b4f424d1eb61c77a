#include "support/trace_builder.hpp"

#include <stdexcept>

namespace scout::test {
namespace {

using generator::Stream;

constexpr OTF2_RmaWinRef window = 0;

struct Transfer {
  OTF2_CollectiveOp operation;
  std::uint64_t sent;
  std::uint64_t received;
};

Transfer transfer_of(const std::string& region, const Part& part) {
  const generator::Collective* collective = generator::find_collective(region);
  if (collective == nullptr) throw std::invalid_argument("no such collective: " + region);
  const std::uint64_t bytes = collective->carries_data() ? 8 : 0;
  return {collective->operation, part.sent.value_or(bytes), part.received.value_or(bytes)};
}

OTF2_Paradigm lock_paradigm(const std::string& region) {
  return region.starts_with("pthread_") ? OTF2_PARADIGM_PTHREAD : OTF2_PARADIGM_OPENMP;
}

auto region_record(generator::RecordWriter<OTF2_RegionRef> writer, OTF2_RegionRef region) {
  return [=](Stream& stream, OTF2_TimeStamp at) { stream.write(writer, at, stream.region(region)); };
}

/// MpiSend and MpiRecv, or with a request MpiIsend and MpiIrecv.
auto message_record(auto writer, std::uint32_t peer, const auto& message, auto... request) {
  return [=](Stream& stream, OTF2_TimeStamp at) {
    stream.write(writer, at, peer, stream.communicator(message.communicator), message.tag, message.bytes, request...);
  };
}

auto collective_record(auto writer, const std::string& region, const Part& part, auto... request) {
  return [=, transfer = transfer_of(region, part)](Stream& stream, OTF2_TimeStamp at) {
    stream.write(writer, at, transfer.operation, stream.communicator(part.communicator), part.root, transfer.sent,
                 transfer.received, request...);
  };
}

auto team_record(auto writer, OTF2_CommRef team, auto... task) {
  return [=](Stream& stream, OTF2_TimeStamp at) { stream.write(writer, at, stream.communicator(team), task...); };
}

}  // namespace

Timeline& Timeline::add(Ticks time, Record record) {
  records_.emplace_back(time, std::move(record));
  return *this;
}

Timeline& Timeline::enter(Ticks time, const std::string& region) {
  open_calls_.push_back(definitions_.region(region));
  return add(time, region_record(OTF2_EvtWriter_Enter, open_calls_.back()));
}

Timeline& Timeline::leave(Ticks time) {
  if (open_calls_.empty()) open_calls_.push_back(definitions_.region("main"));
  add(time, region_record(OTF2_EvtWriter_Leave, open_calls_.back()));
  open_calls_.pop_back();
  return *this;
}

Timeline& Timeline::call(const std::string& region, Ticks begin, Ticks end) { return enter(begin, region).leave(end); }

Timeline& Timeline::send(Ticks begin, Ticks end, const Send& message, const std::string& region) {
  return enter(begin, region).add(begin, message_record(OTF2_EvtWriter_MpiSend, message.to, message)).leave(end);
}

Timeline& Timeline::receive(Ticks begin, Ticks end, const Receive& message, const std::string& region) {
  return enter(begin, region).add(end, message_record(OTF2_EvtWriter_MpiRecv, message.from, message)).leave(end);
}

Timeline& Timeline::sendrecv(Ticks begin, Ticks end, const Send& out, const Receive& in) {
  enter(begin, "MPI_Sendrecv").add(begin, message_record(OTF2_EvtWriter_MpiSend, out.to, out));
  return add(end, message_record(OTF2_EvtWriter_MpiRecv, in.from, in)).leave(end);
}

Timeline& Timeline::isend(Ticks begin, Ticks end, Request request, const Send& message, const std::string& region) {
  completions_[request] = [=](Stream& stream, OTF2_TimeStamp at) {
    stream.write(OTF2_EvtWriter_MpiIsendComplete, at, request);
  };
  enter(begin, region).add(begin, message_record(OTF2_EvtWriter_MpiIsend, message.to, message, request));
  return leave(end);
}

Timeline& Timeline::irecv(Ticks begin, Ticks end, Request request, const Receive& message, const std::string& region) {
  completions_[request] = message_record(OTF2_EvtWriter_MpiIrecv, message.from, message, request);
  return enter(begin, region).record(OTF2_EvtWriter_MpiIrecvRequest, begin, request).leave(end);
}

Timeline& Timeline::wait(Ticks begin, Ticks end, const std::vector<Request>& requests, const std::string& region) {
  enter(begin, !region.empty() ? region : requests.size() == 1 ? "MPI_Wait" : "MPI_Waitall");
  for (const Request request : requests) complete(end, request);
  return leave(end);
}

Timeline& Timeline::complete(Ticks time, Request request) { return add(time, completions_.at(request)); }

Timeline& Timeline::test(Ticks begin, Ticks end, Request request) {
  return enter(begin, "MPI_Test").record(OTF2_EvtWriter_MpiRequestTest, end, request).leave(end);
}

Timeline& Timeline::cancel(Ticks begin, Ticks end, Request request) {
  return enter(begin, "MPI_Wait").record(OTF2_EvtWriter_MpiRequestCancelled, end, request).leave(end);
}

Timeline& Timeline::collective(const std::string& region, Ticks begin, Ticks end, const Part& part) {
  enter(begin, region).record(OTF2_EvtWriter_MpiCollectiveBegin, begin);
  return add(end, collective_record(OTF2_EvtWriter_MpiCollectiveEnd, region, part)).leave(end);
}

Timeline& Timeline::icollective(const std::string& region, Ticks begin, Ticks end, Request request, const Part& part) {
  completions_[request] = collective_record(OTF2_EvtWriter_NonBlockingCollectiveComplete, region, part, request);
  return enter(begin, region).record(OTF2_EvtWriter_NonBlockingCollectiveRequest, begin, request).leave(end);
}

Timeline& Timeline::window_collective(const std::string& region, Ticks begin, Ticks end) {
  const OTF2_CollectiveOp operation = region == "MPI_Win_fence"  ? OTF2_COLLECTIVE_OP_BARRIER
                                      : region == "MPI_Win_free" ? OTF2_COLLECTIVE_OP_DESTROY_HANDLE
                                                                 : OTF2_COLLECTIVE_OP_CREATE_HANDLE;
  enter(begin, region).record(OTF2_EvtWriter_RmaCollectiveBegin, begin);
  record(OTF2_EvtWriter_RmaCollectiveEnd, end, operation, OTF2_RMA_SYNC_LEVEL_PROCESS, window,
         OTF2_COLLECTIVE_ROOT_NONE, 0, 0);
  return leave(end);
}

Timeline& Timeline::group_sync(const std::string& region, Ticks begin, Ticks end,
                               const std::vector<std::uint32_t>& ranks) {
  enter(begin, region);
  record(OTF2_EvtWriter_RmaGroupSync, end, OTF2_RMA_SYNC_LEVEL_PROCESS, window, definitions_.group(ranks));
  return leave(end);
}

Timeline& Timeline::lock(Ticks begin, Ticks end, std::uint32_t target, OTF2_LockType type) {
  enter(begin, target == OTF2_UNDEFINED_UINT32 ? "MPI_Win_lock_all" : "MPI_Win_lock");
  return record(OTF2_EvtWriter_RmaRequestLock, begin, window, target, 0, type).leave(end);
}

Timeline& Timeline::unlock(Ticks begin, Ticks end, std::uint32_t target) {
  enter(begin, target == OTF2_UNDEFINED_UINT32 ? "MPI_Win_unlock_all" : "MPI_Win_unlock");
  return record(OTF2_EvtWriter_RmaReleaseLock, end, window, target, 0).leave(end);
}

Timeline& Timeline::put(Ticks begin, Ticks end, std::uint32_t target, std::uint64_t bytes) {
  return enter(begin, "MPI_Put").record(OTF2_EvtWriter_RmaPut, begin, window, target, bytes, 0).leave(end);
}

Timeline& Timeline::get(Ticks begin, Ticks end, std::uint32_t target, std::uint64_t bytes) {
  return enter(begin, "MPI_Get").record(OTF2_EvtWriter_RmaGet, begin, window, target, bytes, 0).leave(end);
}

Timeline& Timeline::atomic(Ticks begin, Ticks end, std::uint32_t target, std::uint64_t sent, std::uint64_t received) {
  enter(begin, "MPI_Accumulate");
  record(OTF2_EvtWriter_RmaAtomic, begin, window, target, OTF2_RMA_ATOMIC_TYPE_ACCUMULATE, sent, received, 0);
  return leave(end);
}

Timeline& Timeline::fork(Ticks time) { return record(OTF2_EvtWriter_ThreadFork, time, OTF2_PARADIGM_OPENMP, 0); }

Timeline& Timeline::join(Ticks time) { return record(OTF2_EvtWriter_ThreadJoin, time, OTF2_PARADIGM_OPENMP); }

Timeline& Timeline::parallel(Ticks time, OTF2_CommRef team, const std::string& region) {
  open_teams_.push_back(team);
  return add(time, team_record(OTF2_EvtWriter_ThreadTeamBegin, team)).enter(time, region);
}

Timeline& Timeline::end_parallel(Ticks begin, Ticks end) {
  call("!$omp implicit barrier", begin, end).leave(end);
  add(end, team_record(OTF2_EvtWriter_ThreadTeamEnd, open_teams_.back()));
  open_teams_.pop_back();
  return *this;
}

Timeline& Timeline::switch_task(Ticks time, std::uint32_t generation, std::uint32_t creator) {
  return add(time, team_record(OTF2_EvtWriter_ThreadTaskSwitch, open_teams_.back(), creator, generation));
}

Timeline& Timeline::complete_task(Ticks time, std::uint32_t generation, std::uint32_t creator) {
  return add(time, team_record(OTF2_EvtWriter_ThreadTaskComplete, open_teams_.back(), creator, generation));
}

Timeline& Timeline::acquire(const std::string& region, Ticks begin, Ticks end, std::uint32_t lock,
                            std::uint32_t order) {
  return enter(begin, region)
      .record(OTF2_EvtWriter_ThreadAcquireLock, end, lock_paradigm(region), lock, order)
      .leave(end);
}

Timeline& Timeline::release(const std::string& region, Ticks begin, Ticks end, std::uint32_t lock,
                            std::uint32_t order) {
  return enter(begin, region)
      .record(OTF2_EvtWriter_ThreadReleaseLock, begin, lock_paradigm(region), lock, order)
      .leave(end);
}

Timeline& Timeline::begin_thread(Ticks time) {
  return record(OTF2_EvtWriter_ThreadBegin, time, OTF2_UNDEFINED_COMM, 1);
}

Timeline& Timeline::end_thread(Ticks time) { return record(OTF2_EvtWriter_ThreadEnd, time, OTF2_UNDEFINED_COMM, 1); }

Timeline& Timeline::reading(Ticks time, OTF2_MetricRef counter, std::uint64_t value) {
  return add(time, [=](Stream& stream, OTF2_TimeStamp at) {
    const OTF2_Type type = OTF2_TYPE_UINT64;
    const OTF2_MetricValue reading{.unsigned_int = value};
    stream.write(OTF2_EvtWriter_Metric, at, counter, 1, &type, &reading);
  });
}

Timeline& Timeline::sample(Ticks time, const std::string& path, std::uint32_t unwind_distance) {
  return record(OTF2_EvtWriter_CallingContextSample, time, definitions_.context(path), unwind_distance,
                OTF2_UNDEFINED_INTERRUPT_GENERATOR);
}

Timeline& Timeline::enter_context(Ticks time, const std::string& path, std::uint32_t unwind_distance) {
  return record(OTF2_EvtWriter_CallingContextEnter, time, definitions_.context(path), unwind_distance);
}

Timeline& Timeline::leave_context(Ticks time, const std::string& path) {
  return record(OTF2_EvtWriter_CallingContextLeave, time, definitions_.context(path));
}

Timeline& Timeline::begin_program(Ticks time, const std::string& name, const std::vector<std::string>& arguments) {
  std::vector<OTF2_StringRef> words{definitions_.string(name)};
  for (const std::string& argument : arguments) words.push_back(definitions_.string(argument));
  return without_main().add(time, [words](Stream& stream, OTF2_TimeStamp at) {
    stream.write(OTF2_EvtWriter_ProgramBegin, at, words[0], static_cast<std::uint32_t>(words.size() - 1),
                 words.data() + 1);
  });
}

Timeline& Timeline::end_program(Ticks time) { return record(OTF2_EvtWriter_ProgramEnd, time, 0); }

Timeline& Timeline::clock_offset(Ticks time, std::int64_t offset) {
  clock_offsets_[static_cast<OTF2_TimeStamp>(time)].offset = offset;
  return *this;
}

Timeline& Timeline::map_ids() {
  maps_ids_ = true;
  return *this;
}

Timeline& Timeline::without_main() {
  main_.reset();
  return *this;
}

Timeline& Timeline::device_call(const std::string& region, Ticks begin, Ticks end, const Named& named) {
  enter(begin, region);
  const OTF2_RegionRef id = open_calls_.back();
  open_calls_.pop_back();
  return add(end, [=, of_stream = definitions_.stream_attribute(), of_event = definitions_.event_attribute()](
                      Stream& stream, OTF2_TimeStamp at) {
    OTF2_AttributeList* list = OTF2_AttributeList_New();
    if (named.stream) OTF2_AttributeList_AddLocationRef(list, of_stream, Definitions::location_id(0, *named.stream));
    if (named.event) OTF2_AttributeList_AddUint64(list, of_event, *named.event);
    stream.write(list, OTF2_EvtWriter_Leave, at, stream.region(id));
    OTF2_AttributeList_Delete(list);
  });
}

Timeline& Timeline::kernel(const std::string& name, Ticks begin, Ticks end) {
  definitions_.kernel(name, false);
  return call(name, begin, end);
}

Timeline& Timeline::transfer(Ticks begin, Ticks end, std::uint64_t bytes) {
  return record(OTF2_EvtWriter_RmaGet, begin, 0, 0, bytes, 42).record(OTF2_EvtWriter_RmaOpCompleteBlocking, end, 0, 42);
}

void Timeline::write(Stream& stream) const {
  stream.maps_ids = maps_ids_;
  stream.clock_offsets = clock_offsets_;
  OTF2_TimeStamp now = 0;
  if (main_) region_record(OTF2_EvtWriter_Enter, *main_)(stream, now);
  for (const auto& [time, record] : records_) record(stream, now = static_cast<OTF2_TimeStamp>(time));
  if (main_) region_record(OTF2_EvtWriter_Leave, *main_)(stream, now);
}

TraceBuilder::TraceBuilder(std::uint32_t ranks) : definitions(ranks) {
  for (std::uint32_t number = 0; number < ranks; ++number) rank(number).main_ = definitions.region("main");
}

Timeline& TraceBuilder::thread(std::uint32_t rank, std::uint32_t thread, OTF2_LocationType type) {
  return timelines_.try_emplace(definitions.location(rank, thread, type), definitions).first->second;
}

Timeline& TraceBuilder::stream(std::uint32_t rank, std::uint32_t thread, std::uint32_t device, bool has_group) {
  return timelines_.try_emplace(definitions.stream(rank, thread, device, has_group), definitions).first->second;
}

std::filesystem::path TraceBuilder::write(const std::filesystem::path& directory) const {
  generator::Archive archive(directory, definitions);
  for (const auto& [location, timeline] : timelines_) {
    Stream stream = archive.open(location);
    timeline.write(stream);
    archive.close(stream);
  }
  archive.finish();
  return directory;
}

}  // namespace scout::test
