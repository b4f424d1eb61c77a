#include "last_states.hpp"

#include <algorithm>

#include "io/otf2/last_state.hpp"
#include "io/otf2/library.hpp"

namespace scout::recorder {
namespace {

namespace names = otf2::last_state;

using AttributeList = otf2::Owned<OTF2_AttributeList, OTF2_AttributeList_Delete>;

bool is_test_of_requests(Function function) {
  using enum Function;
  constexpr std::array tests{Test,
                             Testany,
                             Testall,
                             Testsome,
                             Request_get_status,
                             Request_get_status_any,
                             Request_get_status_all,
                             Request_get_status_some};
  return std::ranges::count(tests, function) > 0;
}

std::set<std::uint64_t> handles_of(const RawRecord& raw) {
  const std::size_t size = raw.as<record::AwaitedRequests>().handle_size;
  if (size == 0 || size > sizeof(std::uint64_t)) throw Error("a request has an impossible size");
  std::set<std::uint64_t> handles;
  for (std::size_t at = sizeof(record::AwaitedRequests); at + size <= raw.size; at += size) {
    std::uint64_t handle = 0;
    std::memcpy(&handle, &raw.bytes()[at], size);
    handles.insert(handle);
  }
  return handles;
}

}  // namespace

void LastStates::read(const LogFile& log) {
  constexpr Nanoseconds least_polled = 250'000'000;
  constexpr Nanoseconds longest_since_poll = 100'000'000;
  Thread& thread = threads_[log.header.thread];
  LogReader reader(log);
  for (RawRecord raw = reader.next(); raw.kind != Kind::end; raw = reader.next()) read(raw, thread);
  thread.is_polling =
      !thread.is_in_call && thread.polled >= least_polled && log.header.last_seen - thread.time <= longest_since_poll;
  if (!thread.is_in_call && !thread.is_polling) thread.needs.clear();
}

void LastStates::read(const RawRecord& raw, Thread& thread) {
  const auto function_at = [&](std::uint32_t site) {
    if (site >= thread.sites.size()) throw Error("a call is out of place");
    return thread.sites[site];
  };
  switch (raw.kind) {
    case Kind::site: return thread.sites.push_back(Function{raw.as<record::Site>().function});
    case Kind::enter:
      thread.function = function_at(raw.as<record::Enter>().site);
      thread.is_in_call = !is_construct(thread.function);
      thread.polled = 0;
      thread.tests_requests = false;
      thread.needs.clear();
      return thread.handles.clear();
    case Kind::leave:
      thread.is_in_call = false;
      thread.time = raw.as<record::Leave>().time;
      return;
    case Kind::split_polls: {
      const auto [site, work, idle, inside] = raw.as<record::SplitPolls>();
      thread.time += work + idle + inside;
      thread.polled = std::max<Nanoseconds>(0, thread.polled + idle + inside - work);
      thread.tests_requests |= is_test_of_requests(function_at(site));
      return;
    }
    case Kind::awaited: thread.needs = raw.tail<record::Awaited, record::Need>(); return;
    case Kind::awaited_requests: thread.handles = handles_of(raw); return;
    case Kind::message: {
      const auto message = raw.as<record::Message>();
      if (message.direction == Direction::receive) return end(message.request);
      const record::Need need{record::Need::Type::send, message.peer, message.tag, message.communicator};
      for (const std::uint64_t handle : raw.tail<record::Message, std::uint64_t>())
        start(message.request, {{need, handle}, thread.function});
      return;
    }
    case Kind::request: {
      using enum record::Request::Step;
      const auto [step, request] = raw.as<record::Request>();
      if (step == send_completed || step == cancelled) return end(request);
      for (const record::Posting& posting : raw.tail<record::Request, record::Posting>())
        start(request, {posting, thread.function});
      return;
    }
    case Kind::collective: return end(raw.as<record::Collective>().request);
    default: return;
  }
}

void LastStates::start(std::uint64_t request, const Pending& pending) {
  if (ended_early_.erase(request) == 0) pending_[request] = pending;
}

void LastStates::end(std::uint64_t request) {
  if (pending_.erase(request) == 0 && request >> request_thread_shift > threads_.rbegin()->first)
    ended_early_.insert(request);
}

void LastStates::write(otf2::EventWriter& events, std::uint32_t thread_number, OTF2_TimeStamp time) {
  if (threads_.empty()) {
    for (const LogFile& log : logs_) read(log);
  }
  const Thread& thread = threads_[thread_number];
  // A test does not log its requests, so a loop of tests may be for any of them.
  for (const auto& [request, pending] : pending_) {
    const bool is_awaited = thread.is_in_call ? thread.handles.contains(std::uint64_t{pending.posting.handle})
                                              : thread.is_polling && thread.tests_requests;
    write(events, time, pending.posting.need, is_awaited, pending.started_by);
  }
  for (const record::Need& need : thread.needs) write(events, time, need, true, std::nullopt);

  const AttributeList attributes(otf2::checked(OTF2_AttributeList_New()));
  if (has_run_failed_)
    OTF2_AttributeList_AddUint8(attributes.get(), definitions_.attribute(names::failed, OTF2_TYPE_UINT8), 1);
  const char* state = thread.is_in_call ? names::in_call : thread.is_polling ? names::polling : names::computing;
  events.write(attributes.get(), OTF2_EvtWriter_ParameterString, time, definitions_.parameter(names::state),
               definitions_.text(state));
}

void LastStates::write(otf2::EventWriter& events, OTF2_TimeStamp time, const record::Need& need, bool is_awaited,
                       std::optional<Function> started_by) {
  using Type = record::Need::Type;
  const AttributeList attributes(otf2::checked(OTF2_AttributeList_New()));
  const auto add = [&](auto add_typed, const char* name, OTF2_Type type, auto value) {
    otf2::check_written(add_typed(attributes.get(), definitions_.attribute(name, type), value));
  };
  if (need.scope != 0) {
    add(OTF2_AttributeList_AddCommRef, names::communicator, OTF2_TYPE_COMM,
        need.type == Type::window_collective ? definitions_.communicator_of_window(need.scope)
                                             : definitions_.communicator(need.scope));
  }
  if (need.peer != no_rank) add(OTF2_AttributeList_AddUint32, names::peer, OTF2_TYPE_UINT32, need.peer);
  if (need.tag != any_tag) add(OTF2_AttributeList_AddUint32, names::tag, OTF2_TYPE_UINT32, need.tag);
  if (is_awaited) add(OTF2_AttributeList_AddUint8, names::awaited, OTF2_TYPE_UINT8, std::uint8_t{1});
  if (started_by) {
    add(OTF2_AttributeList_AddRegionRef, names::started_by, OTF2_TYPE_REGION,
        definitions_.region(regions::of_call(*started_by)));
  }
  const char* operation = names::operations.at(static_cast<std::size_t>(std::min(Type{need.type}, Type::collective)));
  events.write(attributes.get(), OTF2_EvtWriter_ParameterString, time, definitions_.parameter(names::pending),
               definitions_.text(operation));
}

}  // namespace scout::recorder
