// Turns the MPI records of a thread into rows, and counts them. Ids are as the records spell them.
#pragma once

#include <map>
#include <optional>

#include "analyzer/replay/replay_context.hpp"
#include "model/slot_map.hpp"

namespace scout {

struct MessageFields {
  std::uint32_t peer;
  std::uint32_t comm;
  std::uint32_t tag;
  std::uint64_t size;
};

struct CollectiveFields {
  std::uint8_t operation;
  std::uint32_t comm;
  std::uint32_t root;
  std::uint64_t sent;
  std::uint64_t received;
};

/// The count metric for a send or a receive of some size.
constexpr Metric send_count(std::int64_t size) { return size == 0 ? Metric::syncs_send : Metric::comms_send; }
constexpr Metric receive_count(std::int64_t size) { return size == 0 ? Metric::syncs_recv : Metric::comms_recv; }

/// Every function is for a record within an MPI call.
class MpiReplay {
 public:
  explicit MpiReplay(ReplayContext& context);

  void send(Ticks now, const MessageFields& message);
  void start_send(Ticks now, const MessageFields& message, std::uint64_t request);
  void complete_send(Ticks now, std::uint64_t request);
  void receive(Ticks now, const MessageFields& message);
  void start_receive(Ticks now, std::uint64_t request);
  void complete_receive(Ticks now, const MessageFields& message, std::uint64_t request);
  void test(Ticks now, std::uint64_t request);
  void cancel(Ticks now, std::uint64_t request);

  /// `message` is undefined unless the probe also matches what it finds.
  [[gnu::noinline]] void probe(Ticks now, const MessageFields& found, std::uint64_t message);
  [[gnu::noinline]] void receive_matched(Ticks now, std::uint64_t message, std::uint64_t size);
  [[gnu::noinline]] void start_matched_receive(Ticks now, std::uint64_t message, std::uint64_t request);
  [[gnu::noinline]] void complete_matched_receive(Ticks now, std::uint64_t request, std::uint64_t size);

  void begin_collective(Ticks now);
  void end_collective(Ticks now, const CollectiveFields& fields);
  void start_collective(Ticks now, std::uint64_t request);
  void complete_collective(Ticks now, const CollectiveFields& fields, std::uint64_t request);

  [[gnu::noinline]] void end_window_collective(Ticks now, std::uint8_t operation, std::uint32_t window);
  [[gnu::noinline]] void synchronise_group(Ticks now, std::uint32_t window, std::uint32_t group);
  [[gnu::noinline]] void access_window(Ticks now, WindowRecord::Kind kind, std::uint32_t window, std::uint32_t target,
                                       bool is_exclusive);
  [[gnu::noinline]] void transfer(Ticks now, std::uint32_t window, std::uint32_t target, std::uint64_t sent,
                                  std::uint64_t received);

  /// A record names the file that the innermost call works on.
  [[gnu::noinline]] void use_file(std::uint32_t handle, std::uint64_t bytes);
  /// One that belongs to the next receive.
  void add_probe(Position position) { unnamed_probes_.push_back(position); }

  /// For calls that mean something without holding a record.
  void entered(RegionKind kind);
  [[gnu::noinline]] void leaving(Ticks now, RegionKind kind);

  void finish(Replayed& out);

 private:
  using Type = UnpairedRequest::Type;

  struct Request {
    Ticks started;  ///< in the run's own time
    std::uint32_t row;
    LocalPath path;
    Type type;
  };
  struct Begin {
    Position position;
    Ticks time;
    Ticks call_enter;
    LocalPath call_path;
  };

  struct Window {
    [[nodiscard]] bool is(std::uint32_t named) const { return local == named && comm.valid(); }

    std::uint32_t local = 0;
    std::uint32_t id = 0;
    CommId comm;
  };
  /// Receives that a probe has matched, by message or by request.
  using Matched = boost::unordered_flat_map<std::uint64_t, Request>;

  CommId communicator(std::uint32_t comm);
  [[gnu::noinline]] std::uint32_t add_link(const MessageFields& message);
  void describe(const MessageFields& message, Envelope& envelope);
  void post_receive();
  void fill_receive(Ticks now, Receive& row, const MessageFields& message);
  void count_receive(std::int64_t size);
  [[gnu::noinline]] void attach_named_probes(const Posted& receive);
  std::optional<Request> take_matched(Ticks now, Matched& matched, std::uint64_t id);
  void complete_matched(Ticks now, const std::optional<Request>& probed, std::uint64_t size);
  Collective& post_collective(bool has_begin_record);
  void fill_collective(Ticks now, Collective& row, const CollectiveFields& fields, bool is_blocking);
  void start(Ticks now, std::uint64_t id, Type type, std::uint32_t row);
  [[gnu::noinline]] void keep_unpaired(Ticks time, std::uint64_t id, Type type, UnpairedRequest::Event event,
                                       std::uint32_t row);
  /// Null if it is undefined.
  const Window* window_of(Ticks now, std::uint32_t window);

  ReplayContext& context_;
  CallStack& stack_;
  ReplayColumns& columns_;
  bool has_other_threads_;
  SlotMap<Request> requests_{128};
  PairTable links_;  ///< by communicator and peer
  boost::unordered_flat_map<std::uint32_t, CommId> communicators_;
  Window window_;  ///< the last that a record named
  std::vector<Begin> begins_;
  std::vector<Position> unnamed_probes_;                                           ///< they belong to the next receive
  std::multimap<std::pair<std::uint32_t, std::uint32_t>, Position> named_probes_;  ///< by link and tag
  Matched matched_messages_;
  Matched matched_requests_;
  std::uint32_t setup_depth_ = 0;  ///< open calls of MPI_Init or MPI_Finalize
  std::uint64_t file_bytes_ = 0;   ///< of the collective file call that is open
  bool has_init_ = false;
  bool has_finalize_ = false;
};

}  // namespace scout
