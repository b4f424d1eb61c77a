// Simulates a program. Each rank has a clock of its own, and the program names its steps in any order in which a
// message is sent before it is received. So the trace is causally consistent, and there is no scheduler.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "generator/definitions.hpp"
#include "generator/generator.hpp"
#include "generator/random.hpp"
#include "scout/ids.hpp"

namespace scout::generator {

using Function = OTF2_RegionRef;

inline constexpr Ticks microsecond = 1000;

inline Ticks scaled(Ticks time, double factor) { return static_cast<Ticks>(static_cast<double>(time) * factor); }

struct Communicator {
  OTF2_CommRef id = Definitions::world;
  std::vector<std::uint32_t> members;
};

struct Message {
  std::uint32_t from = 0;  ///< in the communicator
  std::uint32_t to = 0;
  std::uint32_t tag = 0;
  std::uint64_t bytes = 1024;
  const Communicator* communicator = nullptr;  ///< null: the world
  Ticks arrival = 0;                           ///< set when it is sent

  [[nodiscard]] std::uint32_t sender() const { return communicator ? communicator->members[from] : from; }
  [[nodiscard]] std::uint32_t receiver() const { return communicator ? communicator->members[to] : to; }
};

/// One member's part in a collective.
struct Contribution {
  OTF2_CollectiveOp operation = 0;
  OTF2_CommRef communicator = 0;
  std::uint32_t root = 0;
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
  Ticks ready = 0;  ///< when all that it depends on have come
};

struct Request {
  enum class Kind : std::uint8_t { send, receive, collective };

  Kind kind = Kind::send;
  std::uint64_t id = 0;
  Message message = {};  ///< a receive must be given the message that was sent before it is waited for
  Contribution contribution = {};
};

/// A kernel, and the functions on the host by which the compiler launches it.
struct Kernel {
  Function on_device = 0;
  Function on_host = 0;
  Function stub = 0;
};

struct ParallelLoop {
  Function region = 0;
  Function body = 0;
  Function barrier = 0;
  Ticks wake_up = 0;  ///< how long the threads take to start, and again to leave the barrier
};

class Simulator {
 public:
  Simulator(const Recipe& recipe, DeviceForm form, Definitions& definitions);

  /// Runs the whole program. Returns the time from the first exit of MPI_Init to the last entry of MPI_Finalize.
  Ticks run(const Shape& shape);
  /// Runs it, and writes the streams of the ranks from `first` up to `last`.
  void record(const Shape& shape, Archive& archive, std::uint32_t first, std::uint32_t last);

  [[nodiscard]] const Recipe& recipe() const { return recipe_; }
  [[nodiscard]] std::uint32_t size() const { return recipe_.ranks; }
  [[nodiscard]] const Communicator& world() const { return world_; }
  [[nodiscard]] const std::vector<std::uint32_t>& ranks() const { return world_.members; }
  /// Whether the program should do another iteration.
  [[nodiscard]] bool wants_more() const { return events_ < recipe_.events; }
  [[nodiscard]] Ticks now(std::uint32_t rank) const { return threads_[master(rank)].now; }
  /// How many tags, communicators or call paths the program should have.
  [[nodiscard]] std::uint32_t variety(std::uint32_t usual) const {
    return recipe_.variety > 0 ? recipe_.variety : usual;
  }
  /// Of the run so far, by the clocks as their offset records put them right.
  [[nodiscard]] OTF2_TimeStamp end() const;
  Random& random() { return random_; }
  Function function(const std::string& name) { return definitions_.region(name); }
  const Communicator& communicator(const std::vector<std::uint32_t>& members);

  void enter(std::uint32_t rank, Function function) { enter(threads_[master(rank)], function); }
  void leave(std::uint32_t rank, Function function) { leave(threads_[master(rank)], function); }
  /// Every rank runs `body` in a function.
  void within(const std::string& name, const auto& body) {
    const Function around = function(name);
    for (const std::uint32_t rank : ranks()) enter(rank, around);
    body();
    for (const std::uint32_t rank : ranks()) leave(rank, around);
  }
  /// A call on the master thread.
  void call(std::uint32_t rank, Function function, Ticks cost) { call(threads_[master(rank)], function, cost); }
  /// A call on each thread, in a parallel region if there are several.
  void work(std::uint32_t rank, Function function, Ticks cost);
  void everyone_works(const std::string& name, Ticks microseconds);
  /// The factor by which the recipe's `cause` lengthens a call. `call` and `work` apply it themselves.
  double slowdown(std::uint32_t rank, Function function);
  /// The master thread computes in its current function, without noise.
  void spend(std::uint32_t rank, Ticks time) { threads_[master(rank)].now += time; }
  /// A parallel region in which each thread computes for its time, without noise.
  void parallel_loop(std::uint32_t rank, const ParallelLoop& loop, std::span<const Ticks> times);

  /// These return the message with its arrival.
  Message send(Message message);
  Request isend(Message message);
  /// A send that waits for its receive, and that receive.
  void rendezvous(Message message);
  void probe(const Message& message);
  void receive(const Message& message);
  Request irecv(std::uint32_t rank);
  /// Each rank calls MPI_Sendrecv, and sends to the rank that is `distance` ahead.
  void shift(std::uint32_t distance, std::uint64_t bytes = Message{}.bytes);
  void wait(std::uint32_t rank, std::span<const Request> requests);
  void test(std::uint32_t rank, const Request& request);
  /// Calls MPI_Test until a receive is complete.
  void poll(std::uint32_t rank, const Request& request);

  /// Every member makes the call, such as "MPI_Bcast".
  void collective(const std::string& call, const Communicator& communicator, std::uint32_t root = 0);
  /// The same for a call such as "MPI_Ibcast". Returns the requests by member.
  std::vector<Request> icollective(const std::string& call, const Communicator& communicator, std::uint32_t root = 0);

  // One-sided MPI (simulated_windows.cpp).
  void fence();
  void put(std::uint32_t rank, std::uint32_t target);
  void put_under_lock(std::uint32_t rank, std::uint32_t target);

  // Accelerators (simulated_devices.cpp). A rank's streams are numbered device by device. A device runs one kernel and
  // one transfer at a time, in the order of their launches.
  Kernel kernel(const std::string& name);
  void launch(std::uint32_t rank, std::uint32_t stream, const Kernel& kernel, Ticks time);
  /// To the device.
  void copy(std::uint32_t rank, std::uint32_t stream, std::uint64_t bytes, bool blocks);
  void wait_for_stream(std::uint32_t rank, std::uint32_t stream);

 private:
  struct Thread {
    std::uint32_t rank = 0;
    Ticks now = 0;
    double drift = 0;
    double skew = 0;  ///< with `offset`, how the node's clock differs in a way that the trace records
    Ticks offset = 0;
    Ticks unlocked = 0;  ///< when its rank's part of the window was last released
    std::optional<Stream> stream = {};

    [[nodiscard]] Ticks corrected(Ticks time) const;
    [[nodiscard]] OTF2_TimeStamp stamp(Ticks time) const;
  };

  [[nodiscard]] std::size_t master(std::uint32_t rank) const { return std::size_t{rank} * recipe_.threads; }

  /// Counts a record, and returns its time.
  Ticks step(Thread& thread) { return ++events_, thread.now += 10; }
  template <class... Arguments>
  void emit(Thread& thread, RecordWriter<Arguments...> record, std::type_identity_t<Arguments>... arguments);
  static OTF2_CommRef local(Thread& thread, OTF2_CommRef communicator);
  void emit_message(auto record, std::uint32_t rank, std::uint32_t peer, const Message& message, auto... request);
  void emit_contribution(auto record, std::uint32_t rank, const Contribution& part, auto... request);

  void enter(Thread& thread, Function function);
  void leave(Thread& thread, Function function);
  void call(Thread& thread, Function function, Ticks cost);
  /// Lets a rank's time pass until `time`, and then for the overhead of a call.
  void block(std::uint32_t rank, Ticks time);
  void fork_and_join(std::uint32_t rank, const ParallelLoop& loop, auto run_body);
  /// Returns the last entry and the first exit.
  std::pair<Ticks, Ticks> synchronize(Function function);
  Message post(Message message);
  std::vector<Contribution> contributions(const std::string& call, const Communicator& communicator,
                                          std::uint32_t root);

  OTF2_RmaWinRef window();

  void add_devices();
  /// A rank's.
  std::span<Thread> streams_of(std::uint32_t rank) {
    const std::size_t each = std::size_t{recipe_.devices} * recipe_.streams;
    return std::span(streams_).subspan(rank * each, each);
  }
  /// An Enter or a Leave of the master thread, which names a stream if the form does.
  void emit_naming(std::uint32_t rank, RecordWriter<OTF2_RegionRef> record, Function call, std::uint32_t stream);
  /// Lets a stream's time pass until it can start what its host launches now. Returns when its engine is free.
  Ticks& start_on(std::uint32_t rank, std::uint32_t stream, bool is_transfer);

  const Recipe& recipe_;
  DeviceForm form_;
  Definitions& definitions_;
  Random random_;
  Ticks latency_ = recipe_.latency * microsecond;
  Communicator world_;
  std::map<std::vector<std::uint32_t>, Communicator> communicators_;
  std::vector<OTF2_CommRef> teams_;
  std::optional<OTF2_RmaWinRef> window_;
  std::vector<Thread> threads_;
  std::vector<Thread> streams_;
  std::vector<Ticks> engines_;  ///< two for each device
  std::uint64_t events_ = 0;
  std::uint64_t next_request_ = 0;
  Function slow_function_ = OTF2_UNDEFINED_REGION;
  bool is_cause_planted_ = false;

  Function send_ = function("MPI_Send");
  Function isend_ = function("MPI_Isend");
  Function recv_ = function("MPI_Recv");
  Function irecv_ = function("MPI_Irecv");
  Function wait_ = function("MPI_Wait");
  Function waitall_ = function("MPI_Waitall");

  struct DeviceApi {
    Function launch;
    Function copy;
    Function async_copy;
    Function synchronize;
    Function push_configuration;
    Function pop_configuration;
    OTF2_RmaWinRef window;
  } api_ = {};
};

template <class... Arguments>
void Simulator::emit(Thread& thread, RecordWriter<Arguments...> record, std::type_identity_t<Arguments>... arguments) {
  const Ticks time = step(thread);
  if (thread.stream) thread.stream->write(record, thread.stamp(time), arguments...);
}

}  // namespace scout::generator
