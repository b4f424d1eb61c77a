#include "analyzer/stuck/process_end.hpp"

#include "analyzer/replay/clock.hpp"
#include "io/otf2/last_state.hpp"
#include "patterns/waiting.hpp"

namespace scout::stuck {
namespace {

namespace names = otf2::last_state;
using Ref = std::uint32_t;
using State = LastState::Kind;

/// What the threads of a process share.
struct Traffic {
  ProcessEnd end;
  std::map<std::uint64_t, Operation> requests;  ///< that have not ended
};

class ThreadReader {
 public:
  ThreadReader(const Context& context, const otf2::LocalDefinitions& local, Rank rank, Traffic& traffic)
      : context_(context),
        local_(local),
        rank_(rank),
        traffic_(traffic),
        clock_(definitions_.global_offset, local.clock_offsets, {}) {}

  void read(otf2::EventReader& reader, LocationId location) {
    reader.read_events(location, {callbacks(), this, [this](double) { context_.exchange.check(); }});
  }

  /// Of no known kind if the thread has ended.
  LastState finish(const CallPaths& paths, const Thread& thread, double end) && {
    if (state_.kind == State::unknown && !definitions_.parameters.contains(names::state)) {
      if (!frames_.empty()) freeze(is_in_mpi() ? State::in_call : State::computing);
      state_.last_seen = end;
    }
    if (has_finalized_) state_.kind = State::finished;
    if (state_.kind == State::in_call && state_.operations.empty()) infer_operations();
    state_.path = place(has_finalized_ || state_.kind == State::polling ? last_call_ : last_node_, paths, thread);
    return std::move(state_);
  }

  [[nodiscard]] bool calls_mpi() const { return last_call_ != absent; }

 private:
  struct Node {
    std::uint32_t parent;
    RegionId region;
  };
  struct Frame {
    std::uint32_t node;
    double enter;
  };

  /// Makes a callback of a lambda that takes the reader and the fields of a record.
  template <class Handler>
  static constexpr auto on(Handler) {
    return [](auto, OTF2_TimeStamp time, auto, void* data, OTF2_AttributeList* attributes, auto... fields) {
      auto& reader = *static_cast<ThreadReader*>(data);
      return otf2::Guard::run([&] {
        if (reader.state_.kind != State::unknown) return;  // the Leaves that follow were made up
        reader.now_ = reader.definitions_.seconds(reader.clock_.uncorrected(time));
        reader.attributes_ = attributes;
        Handler()(reader, fields...);
      });
    };
  }

  static const OTF2_EvtReaderCallbacks* callbacks() {
    static const otf2::Owned<OTF2_EvtReaderCallbacks, OTF2_EvtReaderCallbacks_Delete> table([] {
      OTF2_EvtReaderCallbacks* c = otf2::checked(OTF2_EvtReaderCallbacks_New());
      OTF2_EvtReaderCallbacks_SetEnterCallback(c, on([](ThreadReader& r, Ref region) { r.enter(region); }));
      OTF2_EvtReaderCallbacks_SetLeaveCallback(c, on([](ThreadReader& r, Ref) { r.leave(); }));
      OTF2_EvtReaderCallbacks_SetParameterStringCallback(
          c, on([](ThreadReader& r, Ref parameter, Ref value) { r.read_parameter(parameter, value); }));
      add_messages(c);
      add_collectives(c);
      return c;
    }());
    return table.get();
  }

  static void add_messages(OTF2_EvtReaderCallbacks* c) {
    using R = ThreadReader;
    using Size = std::uint64_t;
    OTF2_EvtReaderCallbacks_SetMpiSendCallback(c, on([](R& r, auto... message) { r.sending_ = r.send(message...); }));
    OTF2_EvtReaderCallbacks_SetMpiIsendCallback(c, on([](R& r, Ref peer, Ref comm, Ref tag, Size size, Size id) {
                                                  r.start(id, r.send(peer, comm, tag, size));
                                                }));
    OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(
        c, on([](R& r, Size id) { r.start(id, {Operation::Kind::receive}); }));
    OTF2_EvtReaderCallbacks_SetMpiRecvCallback(
        c, on([](R& r, Ref peer, Ref comm, Ref tag, Size) { r.receive(peer, comm, tag); }));
    OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(c, on([](R& r, Ref peer, Ref comm, Ref tag, Size, Size id) {
                                                  r.receive(peer, comm, tag);
                                                  r.complete(id);
                                                }));
    OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(c, on([](R& r, Size id) { r.complete(id); }));
    OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback(c, on([](R& r, Size id) { r.cancel(id); }));
  }

  // The collectives on a window or a file count among those of its communicator.
  static void add_collectives(OTF2_EvtReaderCallbacks* c) {
    using R = ThreadReader;
    OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(
        c, on([](R& r, auto, Ref comm, auto...) { r.count_collective(r.communicator(comm)); }));
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(
        c, on([](R& r, auto id) { r.start(id, {Operation::Kind::collective}); }));
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(
        c, on([](R& r, auto, Ref comm, auto, auto, auto, auto id) {
          r.count_collective(r.communicator(comm));
          r.complete(id);
        }));
    OTF2_EvtReaderCallbacks_SetRmaCollectiveEndCallback(
        c, on([](R& r, auto, auto, Ref window, auto...) {
          r.count_collective(value_or_none(r.definitions_.windows, r.local_.windows(window)));
        }));
    const auto on_file = on([](R& r, Ref file, auto...) {
      if (r.innermost().kind == RegionKind::file_collective)
        r.count_collective(value_or_none(r.definitions_.files, r.local_.files(file)));
    });
    OTF2_EvtReaderCallbacks_SetIoCreateHandleCallback(c, on_file);
    OTF2_EvtReaderCallbacks_SetIoDestroyHandleCallback(c, on_file);
    OTF2_EvtReaderCallbacks_SetIoOperationCompleteCallback(c, on_file);
  }

  // Calls

  [[nodiscard]] RegionId region_of(Ref region) const {
    return value_or_none(definitions_.region_ids, local_.regions(region));
  }
  [[nodiscard]] const Region& region_at(std::uint32_t node) const {
    static const Region none;
    return node != absent && nodes_[node].region.valid() ? definitions_.regions[nodes_[node].region] : none;
  }
  [[nodiscard]] std::uint32_t top() const { return frames_.empty() ? absent : frames_.back().node; }
  [[nodiscard]] const Region& innermost() const { return region_at(top()); }
  [[nodiscard]] bool is_in_mpi() const { return innermost().region_class == RegionClass::mpi; }

  void enter(Ref region) {
    const auto [child, is_new] = children_.try_emplace(std::uint64_t{top()} << 32 | region, nodes_.size());
    if (is_new) nodes_.push_back({top(), region_of(region)});
    frames_.push_back({child->second, now_});
    if (is_in_mpi()) last_call_ = top();
    has_completed_ = false;
  }

  /// A poll that finds nothing is no progress, and adds to the wait of the call that follows.
  void leave() {
    if (frames_.empty()) return;
    const Region& region = innermost();
    if (is_in_mpi() || region.kind == RegionKind::idle) waited_ += now_ - frames_.back().enter;
    const bool is_failed_poll =
        (is_poll(region.kind) || region.key.starts_with("request_get_status")) && !has_completed_;
    if (is_in_mpi() && !is_failed_poll) {
      if (region.kind != RegionKind::init && region.kind != RegionKind::finalize)
        state_.longest_wait = std::max(state_.longest_wait, waited_);
      has_finalized_ |= region.kind == RegionKind::finalize;
      state_.since = now_;
      waited_ = 0;
      sending_.reset();
    }
    frames_.pop_back();
  }

  void freeze(State kind) {
    const Region& call = innermost();
    last_node_ = top();
    state_.last_seen = now_;
    state_.kind = kind;
    state_.awaits_any = kind == State::polling || call.key == "waitany" || call.key == "waitsome";
    if (kind == State::polling) {
      state_.since = now_ - waited_;
      state_.is_certain = false;  // the loop may give up
    }
    if (kind != State::in_call || frames_.empty()) return;
    if (call.key == "abort") {
      state_.kind = State::aborting;
      state_.last_seen = frames_.back().enter;
      traffic_.end.has_run_failed = true;
      return;
    }
    state_.since = frames_.back().enter;
    if (call.kind == RegionKind::finalize) state_.kind = State::finalizing;
  }

  /// The replay may have put further regions into the thread's call paths, so it is the one that ends most alike.
  [[nodiscard]] PathId place(std::uint32_t node, const CallPaths& paths, const Thread& thread) const {
    PathId best;
    std::pair<std::size_t, bool> best_fit;
    for (const PathInfo& info : thread.paths) {
      std::size_t alike = 0;
      PathId path = info.path;
      for (std::uint32_t own = node; own != absent && path.valid() && paths.tree[path].region == nodes_[own].region;
           ++alike) {
        own = nodes_[own].parent;
        path = paths.tree[path].parent;
      }
      const std::pair fit(alike, alike > 0 && !path.valid());
      if (fit > best_fit) std::tie(best, best_fit) = std::tie(info.path, fit);
    }
    return best;
  }

  // Operations

  [[nodiscard]] CommId communicator(Ref comm) const {
    return value_or_none(definitions_.communicator_ids, local_.comms(comm));
  }

  void count_send(const Operation& send, std::int64_t messages, std::uint64_t bytes) {
    if (!send.peer.valid()) return;
    Backlog& backlog = traffic_.end.messages[{send.peer, rank_, send.comm, send.tag}];
    backlog = {backlog.messages + messages, bytes};
  }

  Operation send(Ref peer, Ref comm, Ref tag, std::uint64_t bytes) {
    const CommId id = communicator(comm);
    const Operation send{Operation::Kind::send, true, id, definitions_.resolve_peer(id, rank_, peer), tag};
    count_send(send, 1, innermost().is_synchronous_send ? Backlog::blocks : bytes);
    return send;
  }

  void receive(Ref peer, Ref comm, Ref tag) {
    const CommId id = communicator(comm);
    --traffic_.end.messages[{rank_, definitions_.resolve_peer(id, rank_, peer), id, tag}].messages;
  }

  void start(std::uint64_t request, Operation operation) {
    if (top() != absent) operation.started_by = nodes_[top()].region;
    traffic_.requests[request] = operation;
  }

  void complete(std::uint64_t request) {
    traffic_.requests.erase(request);
    has_completed_ = true;
  }

  void cancel(std::uint64_t request) {
    const auto found = traffic_.requests.find(request);
    if (found != traffic_.requests.end()) count_send(found->second, -1, 0);
    complete(request);
  }

  void count_collective(CommId comm) {
    if (comm.valid()) ++traffic_.end.state.collectives[comm];
  }

  // The records of `scout run`

  [[nodiscard]] std::optional<Ref> attribute(const char* name, OTF2_Type expected) const {
    const auto id = definitions_.attributes.find(name);
    if (id == definitions_.attributes.end() || !OTF2_AttributeList_TestAttributeByID(attributes_, id->second))
      return std::nullopt;
    OTF2_Type type = OTF2_TYPE_NONE;
    OTF2_AttributeValue value{};
    otf2::check(OTF2_AttributeList_GetAttributeByID(attributes_, id->second, &type, &value));
    if (type != expected) return std::nullopt;
    return type == OTF2_TYPE_UINT8 ? value.uint8 : value.uint32;
  }

  void read_parameter(Ref parameter, Ref value) {
    const auto is = [&](const char* name) {
      const auto id = definitions_.parameters.find(name);
      return id != definitions_.parameters.end() && id->second == parameter;
    };
    const std::string text = value_or_none(definitions_.strings, local_.strings(value));
    if (is(names::pending)) {
      const auto kind = std::ranges::find(names::operations, text) - names::operations.begin();
      if (kind < std::ssize(names::operations)) read_pending(static_cast<Operation::Kind>(kind));
    } else if (is(names::state)) {
      traffic_.end.has_run_failed |= attribute(names::failed, OTF2_TYPE_UINT8).has_value();
      freeze(text == names::in_call ? State::in_call : text == names::polling ? State::polling : State::computing);
    }
  }

  void read_pending(Operation::Kind kind) {
    Operation operation{kind, attribute(names::awaited, OTF2_TYPE_UINT8).has_value()};
    if (const auto comm = attribute(names::communicator, OTF2_TYPE_COMM)) operation.comm = communicator(*comm);
    // The two sides of an inter-communicator name a root differently.
    const bool has_own_name = kind != Operation::Kind::collective ||
                              (operation.comm.valid() && !definitions_.communicators[operation.comm].is_inter);
    if (const auto peer = attribute(names::peer, OTF2_TYPE_UINT32); peer && has_own_name) {
      operation.peer = definitions_.resolve_peer(operation.comm, rank_, *peer);
      if (!operation.peer.valid()) return;
    }
    operation.tag = attribute(names::tag, OTF2_TYPE_UINT32).value_or(any_tag);
    if (const auto call = attribute(names::started_by, OTF2_TYPE_REGION)) operation.started_by = region_of(*call);
    if (kind == Operation::Kind::send && !operation.started_by.valid()) count_send(operation, 1, Backlog::blocks);
    state_.operations.push_back(operation);
  }

  // Other writers

  /// Their records name the peer of a send at its start, but that of a receive and the communicator of a collective
  /// only at the end. Nor do they name the requests of a wait.
  void infer_operations() {
    const Region& call = region_at(last_node_);
    for (const auto& [id, request] : traffic_.requests)
      state_.operations.emplace_back(request).is_awaited = is_wait(call.kind);
    state_.awaits_any = is_wait(call.kind);
    state_.is_certain = !definitions_.parameters.contains(names::state);  // `scout run` could not tell
    if (sending_) state_.operations.push_back(*sending_);
    if (call.key == "recv" || call.kind == RegionKind::send_receive)
      state_.operations.push_back({Operation::Kind::receive});
    if (call.kind == RegionKind::probe) state_.operations.push_back({Operation::Kind::probe});
    constexpr std::array<std::string_view, 4> collective_roles{"barrier", "one2all", "all2one", "all2all"};
    if (std::ranges::count(collective_roles, call.role) > 0 && !call.key.starts_with('i'))
      state_.operations.push_back({Operation::Kind::collective, true, only_communicator()});
  }

  /// Not valid unless the trace defines just one that has other members.
  [[nodiscard]] CommId only_communicator() const {
    CommId only;
    for (CommId comm{0}; comm < definitions_.communicators.size(); ++comm) {
      if (definitions_.communicators[comm].group && std::exchange(only, comm).valid()) return {};
    }
    return only;
  }

  const Context& context_;
  const Definitions& definitions_ = context_.definitions;
  const otf2::LocalDefinitions& local_;
  Rank rank_;
  Traffic& traffic_;
  LocationClock clock_;
  double now_ = 0;
  const OTF2_AttributeList* attributes_ = nullptr;  ///< of the current record
  std::vector<Node> nodes_;
  boost::unordered_flat_map<std::uint64_t, std::uint32_t> children_;
  std::vector<Frame> frames_;
  std::uint32_t last_call_ = absent;
  std::uint32_t last_node_ = absent;  ///< in which the records end
  double waited_ = 0;                 ///< since the last progress
  bool has_completed_ = false;        ///< in the innermost call
  bool has_finalized_ = false;
  std::optional<Operation> sending_;  ///< in the innermost call
  LastState state_;
};

/// The thread that moved last stands for the process. The blocking calls of the others can still take messages.
LastState state_of_process(std::vector<LastState> threads) {
  double longest_wait = 0;
  for (const LastState& thread : threads) longest_wait = std::max(longest_wait, thread.longest_wait);
  std::erase_if(threads, [](const LastState& thread) { return thread.kind == State::unknown || !thread.path.valid(); });
  if (threads.empty()) return {};
  std::ranges::stable_sort(
      threads, {}, [](const LastState& thread) { return std::pair(thread.kind >= State::aborting, thread.since); });
  LastState state = std::move(threads.back());
  threads.pop_back();
  state.longest_wait = longest_wait;
  state.is_certain &= threads.empty();
  for (const LastState& other : threads) {
    for (const Operation& operation : other.operations) {
      if (!operation.started_by.valid()) state.operations.emplace_back(operation).is_awaited = false;
    }
  }
  return state;
}

}  // namespace

ProcessEnd read_process_end(const Context& context, const CallPaths& paths, const TracedProcess& process, double end) {
  Traffic traffic;
  std::vector<LastState> threads;
  for (const Thread& thread : process.threads) {
    if (thread.is_accelerator || !thread.has_calls) continue;
    otf2::EventReader reader(context.anchor, context.definitions, {&thread.location, 1});
    const otf2::LocalDefinitions local = reader.read_local_definitions(thread.location);
    ThreadReader own(context, local, process.rank, traffic);
    own.read(reader, thread.location);
    if (own.calls_mpi()) threads.push_back(std::move(own).finish(paths, thread, end));
  }
  auto collectives = std::move(traffic.end.state.collectives);
  traffic.end.state = state_of_process(std::move(threads));
  traffic.end.state.collectives = std::move(collectives);
  return std::move(traffic.end);
}

}  // namespace scout::stuck
