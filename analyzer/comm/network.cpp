#include "analyzer/comm/network.hpp"

#include <mpi.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <climits>
#include <deque>
#include <thread>

namespace scout {
namespace {

// A process can be one round ahead of another, so rounds take turns on two tags.
enum Tag : int { even_round, odd_round, async, failure_notice };

/// Gives the core to whoever has work, and stops asking for it when the wait gets long.
class Backoff {
 public:
  void wait() {
    if (waited() < std::chrono::milliseconds(20)) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
  }
  [[nodiscard]] std::chrono::nanoseconds waited() const { return std::chrono::steady_clock::now() - since_; }

 private:
  std::chrono::steady_clock::time_point since_ = std::chrono::steady_clock::now();
};

int checked_count(const Bytes& bytes) {
  if (bytes.size() > INT_MAX) throw Error("a message between two processes exceeds 2 GB");
  return static_cast<int>(bytes.size());
}

bool is_done(MPI_Request& request) {
  int done = 0;
  MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  return done != 0;
}

std::optional<Network::Message> receive(MPI_Comm world, int tag) {
  int found = 0;
  MPI_Message handle = MPI_MESSAGE_NULL;
  MPI_Status status;
  MPI_Improbe(MPI_ANY_SOURCE, tag, world, &found, &handle, &status);
  if (found == 0) return std::nullopt;
  int count = 0;
  MPI_Get_count(&status, MPI_BYTE, &count);
  Network::Message message{static_cast<std::uint32_t>(status.MPI_SOURCE), Bytes(static_cast<std::size_t>(count))};
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Imrecv(message.bytes.data(), count, MPI_BYTE, &handle, &request);
  while (!is_done(request)) std::this_thread::yield();
  return message;
}

cpu_set_t usable_cores() {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  sched_getaffinity(0, sizeof cores, &cores);
  return cores;
}

}  // namespace

struct Network::State {
  struct Sending {
    MPI_Request request = MPI_REQUEST_NULL;
    Bytes bytes;
  };
  using Counts = std::array<std::uint64_t, 2>;  // messages sent, and received

  void start_sending(Message message, int tag) {
    Sending& sending = under_way.emplace_back(Sending{MPI_REQUEST_NULL, std::move(message.bytes)});
    MPI_Isend(sending.bytes.data(), checked_count(sending.bytes), MPI_BYTE, static_cast<int>(message.process), tag,
              world, &sending.request);
  }
  void forget_sent() {
    while (!under_way.empty() && is_done(under_way.front().request)) under_way.pop_front();
  }

  MPI_Comm world = MPI_COMM_NULL;  ///< a duplicate: the program around the library has messages of its own
  bool owns_mpi = false;
  std::uint64_t rounds = 0;
  bool has_sent_notice = false;
  int notices_received = 0;
  std::deque<Sending> under_way;
  Backoff backoff;
  Counts async_counts{};
  MPI_Request counting = MPI_REQUEST_NULL;
  Counts counted{};
  std::optional<Counts> counted_before;
  int count_delay = 0;  ///< in steps of 100 microseconds
};

Network::Network(bool use_mpi) {
  cpu_set_t cores = usable_cores();
  cores_ = static_cast<unsigned>(std::max(1, CPU_COUNT(&cores)));
  if (!use_mpi) return;

  state_ = std::make_unique<State>();
  int number = 0;
  MPI_Initialized(&number);
  state_->owns_mpi = number == 0;
  if (state_->owns_mpi) MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &number);
  MPI_Comm_dup(MPI_COMM_WORLD, &state_->world);
  MPI_Comm_rank(state_->world, &number);
  process_ = static_cast<std::uint32_t>(number);
  MPI_Comm_size(state_->world, &number);
  processes_ = static_cast<std::uint32_t>(number);

  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(state_->world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_size(node, &number);
  processes_on_node_ = static_cast<std::uint32_t>(number);
  MPI_Allreduce(MPI_IN_PLACE, &cores, sizeof cores, MPI_BYTE, MPI_BOR, node);
  MPI_Comm_free(&node);
  cores_ = std::clamp(static_cast<unsigned>(CPU_COUNT(&cores)) / processes_on_node_, 1U, cores_);
}

Network::~Network() {
  if (!state_) return;
  MPI_Comm_free(&state_->world);
  if (state_->owns_mpi) MPI_Finalize();
}

unsigned Network::agree_on_threads(unsigned wanted) const {
  unsigned threads = wanted > 0 ? wanted : cores_;
  if (processes_ > 1) MPI_Allreduce(MPI_IN_PLACE, &threads, 1, MPI_UNSIGNED, MPI_MIN, state_->world);
  return threads;
}

// Each process enters a reduction once its synchronous sends have been received. When that ends, so has the round.
Network::Flags Network::round(std::vector<Message>& messages, Flags flags) {
  if (processes_ == 1) return flags;
  const int tag = state_->rounds++ % 2 == 0 ? even_round : odd_round;
  std::vector<MPI_Request> sends(messages.size());
  for (std::size_t i = 0; i < messages.size(); ++i) {
    MPI_Issend(messages[i].bytes.data(), checked_count(messages[i].bytes), MPI_BYTE,
               static_cast<int>(messages[i].process), tag, state_->world, &sends[i]);
  }

  std::vector<Message> received;
  std::array<int, 2> votes{flags.has_more, flags.has_failed};
  MPI_Request reduction = MPI_REQUEST_NULL;
  for (Backoff backoff;; backoff.wait()) {
    for (; auto message = receive(state_->world, tag); backoff = {}) received.push_back(std::move(*message));
    while (!sends.empty() && is_done(sends.back())) sends.pop_back();
    if (sends.empty() && reduction == MPI_REQUEST_NULL) {
      MPI_Iallreduce(MPI_IN_PLACE, votes.data(), 2, MPI_INT, MPI_MAX, state_->world, &reduction);
    }
    if (sends.empty() && is_done(reduction)) break;
    // The others may be deep in work that is now in vain.
    if (flags.has_failed && state_->notices_received == 0 && backoff.waited() > std::chrono::seconds(1) &&
        !std::exchange(state_->has_sent_notice, true)) {
      for (std::uint32_t process = 0; process < processes_; ++process)
        state_->start_sending({process, {}}, failure_notice);
    }
  }
  messages = std::move(received);
  return {votes[0] != 0, votes[1] != 0};
}

bool Network::has_failure_notice() {
  if (processes_ == 1) return false;
  while (receive(state_->world, failure_notice)) ++state_->notices_received;
  return state_->notices_received > 0;
}

Error Network::agree_on_error(const std::optional<Error>& own) {
  if (processes_ == 1) return own.value();
  int notices = state_->has_sent_notice ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &notices, 1, MPI_INT, MPI_SUM, state_->world);
  for (; state_->notices_received < notices || !state_->under_way.empty(); state_->forget_sent()) has_failure_notice();
  state_->has_sent_notice = false;
  state_->notices_received = 0;

  int speaker = own ? static_cast<int>(process_) : INT_MAX;
  MPI_Allreduce(MPI_IN_PLACE, &speaker, 1, MPI_INT, MPI_MIN, state_->world);
  std::string text = own ? own->what() : "";
  std::array<int, 2> head{own ? static_cast<int>(own->status()) : 0, static_cast<int>(text.size())};
  MPI_Bcast(head.data(), 2, MPI_INT, speaker, state_->world);
  text.resize(static_cast<std::size_t>(head[1]));
  MPI_Bcast(text.data(), head[1], MPI_CHAR, speaker, state_->world);
  return Error(text, static_cast<ExitStatus>(head[0]));
}

void Network::send_async(Message message) {
  state_->start_sending(std::move(message), async);
  ++state_->async_counts[0];
}

std::optional<Network::Message> Network::try_receive() {
  if (processes_ == 1) return std::nullopt;
  state_->forget_sent();
  std::optional<Message> message = receive(state_->world, async);
  if (message) {
    ++state_->async_counts[1];
    state_->backoff = {};
  }
  return message;
}

// Quiescence is certain when two counts in a row find the same number of messages, all of them received.
bool Network::is_quiescent() {
  if (processes_ == 1) return true;
  State& state = *state_;
  if (state.counting == MPI_REQUEST_NULL) {
    // Most pauses end with the next message, and a count would only compete with it.
    if (state.backoff.waited() < std::chrono::microseconds(100) * state.count_delay) return state.backoff.wait(), false;
    state.counted = state.async_counts;
    MPI_Iallreduce(MPI_IN_PLACE, state.counted.data(), 2, MPI_UINT64_T, MPI_SUM, state_->world, &state.counting);
  }
  if (!is_done(state.counting)) {
    state.backoff.wait();
    return false;
  }
  const bool is_quiescent = state.counted[0] == state.counted[1] && state.counted == state.counted_before;
  state.count_delay = is_quiescent ? 0 : std::min(2 * state.count_delay + 1, 255);
  state.counted_before = is_quiescent ? std::nullopt : std::optional(state.counted);
  if (is_quiescent) state.backoff = {};
  while (is_quiescent && !state.under_way.empty()) state.forget_sent();
  return is_quiescent;
}

}  // namespace scout
