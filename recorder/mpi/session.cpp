// The start and the end of a recording. Only then do the recorders of different ranks talk to each other.
#include <unistd.h>

#include <algorithm>
#include <string>

#include "agreement.hpp"
#include "handles.hpp"
#include "library/basics.hpp"
#include "mpi_name.hpp"
#include "status_files.hpp"

namespace scout::recorder {
namespace {

/// Compares each clock of the job with that of rank 0.
class Clocks {
 public:
  /// Equal for processes that share a kernel and its time namespace.
  static std::uint64_t identify(const char* host) {
    std::array<char, 128> text{};
    const bool has_boot_id = !read_file("/proc/sys/kernel/random/boot_id", std::span(text).first(64)).empty();
    [[maybe_unused]] const auto length = readlink("/proc/self/ns/time", &text[text.size() / 2], text.size() / 2);
    const std::hash<std::string_view> hash;
    return mix(hash({text.data(), text.size()}), has_boot_id ? 0 : hash(host));
  }

  explicit Clocks(LogHeader& header) : header_(header) {
    std::vector<std::uint64_t> clocks(header.ranks);
    PMPI_Allgather(&header.clock, 1, MPI_UINT64_T, clocks.data(), 1, MPI_UINT64_T, MPI_COMM_WORLD);
    const auto first_user = static_cast<std::uint32_t>(std::ranges::find(clocks, header.clock) - clocks.begin());
    are_several_ = std::ranges::count(clocks, header.clock) != std::ssize(clocks);
    if (are_several_) PMPI_Comm_split(MPI_COMM_WORLD, first_user == header.rank ? 0 : MPI_UNDEFINED, 0, &first_ranks_);
  }

  void measure(LogHeader::ClockOffset& result) const {
    if (!are_several_) return;
    if (first_ranks_ != MPI_COMM_NULL) header_.rank == 0 ? tell_time() : ask_time(result);
    PMPI_Barrier(MPI_COMM_WORLD);  // or the measurement would show as the program's first wait
  }

  /// MPI_Finalize deletes the attributes of MPI_COMM_SELF before anything else, the oldest last.
  void measure_again_at_finalize() {
    const auto at_finalize = [](MPI_Comm, int, void* state, void*) {
      const auto* clocks = static_cast<Clocks*>(state);
      clocks->measure(clocks->header_.offsets[1]);
      return MPI_SUCCESS;
    };
    int key = 0;
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, at_finalize, &key, nullptr);
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, this);
    PMPI_Comm_free_keyval(&key);
  }

 private:
  static constexpr int round_trips = 16;

  void tell_time() const {
    int clocks = 0;
    PMPI_Comm_size(first_ranks_, &clocks);
    for (int clock = 1; clock < clocks; ++clock) {
      for (int trip = 0; trip < round_trips; ++trip) {
        PMPI_Recv(nullptr, 0, MPI_BYTE, clock, 0, first_ranks_, MPI_STATUS_IGNORE);
        const Nanoseconds time = now();
        PMPI_Send(&time, 1, MPI_INT64_T, clock, 0, first_ranks_);
      }
    }
  }

  /// Rank 0 is taken to have read its clock in the middle of the fastest round trip.
  void ask_time(LogHeader::ClockOffset& result) const {
    for (int trip = 0; trip < round_trips; ++trip) {
      Nanoseconds answer = 0;
      const Nanoseconds asked = now();
      PMPI_Sendrecv(nullptr, 0, MPI_BYTE, 0, 0, &answer, 1, MPI_INT64_T, 0, 0, first_ranks_, MPI_STATUS_IGNORE);
      const Nanoseconds half = (now() - asked) / 2;
      if (trip == 0 || half < result.error)
        result = {.time = asked + half, .offset = answer - asked - half, .error = half};
    }
  }

  LogHeader& header_;
  bool are_several_ = false;
  MPI_Comm first_ranks_ = MPI_COMM_NULL;  ///< the first rank of each clock
};

}  // namespace

void initialize(Call& call) {
  LogHeader header;
  gethostname(header.host, sizeof header.host - 1);
  header.clock = Clocks::identify(header.host);
  const Agreement agreement(logs_path(), header.host);
  if (!call.forward()) return;

  int rank = 0;
  int ranks = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
  header.rank = static_cast<std::uint32_t>(rank);
  header.ranks = static_cast<std::uint32_t>(ranks);
  const std::optional<std::string> folder = agreement.agree(rank, ranks);
  if (!folder) return;
  if (rank == 0) write_mpi_name();

  int threading = 0;
  PMPI_Query_thread(&threading);
  MpiMutex::is_needed = threading == MPI_THREAD_MULTIPLE;
  define_builtin_communicators();
  Process::start_recording(*folder, header);
  call.enter();
  auto* clocks = new Clocks(call.header());
  clocks->measure(call.header().offsets[0]);
  clocks->measure_again_at_finalize();
}

void finalize(Call& call) {
  call.enter();
  release_freed_receives(call);
  call.forward();
  call.leave();
  Process::stop_recording();
}

void abort_job(Call& call, int code) {
  call.enter();
  call.log(record::Abort{code});
  call.thread().log.sync();
  call.forward();
}

// The standard leaves the levels above 2 to the tool, and level 2 asks for a flush, which a mapped log does not need.
void switch_measurement(Call& call, int level) {
  if (level == 0 || level == 1) call.log_switch(level == 1);
  call.forward();
}

}  // namespace scout::recorder
