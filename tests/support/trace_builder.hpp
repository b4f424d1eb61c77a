// Writes a real OTF2 archive from a scenario that reads like a timeline:
//
//   TraceBuilder trace(2);
//   trace.rank(0).compute(0, 30).send(30, 31, {.to = 1});
//   trace.rank(1).receive(10, 32, {.from = 0});
//
// A tick is a second. Each rank's master thread runs `main` from 0 to its last record. A record that starts something
// lies at its call's Enter, and one that completes something at its Leave.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "generator/definitions.hpp"
#include "scout/ids.hpp"

namespace scout::test {

using generator::Definitions;
using Request = std::uint64_t;

struct Send {
  std::uint32_t to = 0;
  std::uint32_t tag = 0;
  std::uint64_t bytes = 8;
  OTF2_CommRef communicator = Definitions::world;
};

struct Receive {
  std::uint32_t from = 0;
  std::uint32_t tag = 0;
  std::uint64_t bytes = 8;
  OTF2_CommRef communicator = Definitions::world;
};

/// One member's part in a collective. Unless stated, it sends 8 bytes and receives 8, or none in a barrier.
struct Part {
  std::uint32_t root = OTF2_COLLECTIVE_ROOT_NONE;
  std::optional<std::uint64_t> sent;
  std::optional<std::uint64_t> received;
  OTF2_CommRef communicator = Definitions::world;
};

/// What a call of an accelerator's API names: a stream by its number as a thread of rank 0, and an event.
struct Named {
  std::optional<std::uint32_t> stream;
  std::optional<std::uint64_t> event;
};

/// The records of one location, in the order in which they are added.
class Timeline {
 public:
  explicit Timeline(Definitions& definitions) : definitions_(definitions) {}

  // Calls. A region's paradigm and role follow from its name, unless `Definitions::define_region` came first.
  Timeline& enter(Ticks time, const std::string& region);
  Timeline& leave(Ticks time);
  Timeline& call(const std::string& region, Ticks begin, Ticks end);
  Timeline& compute(Ticks begin, Ticks end) { return call("compute", begin, end); }
  Timeline& init(Ticks begin, Ticks end) { return call("MPI_Init", begin, end); }
  Timeline& finalize(Ticks begin, Ticks end) { return call("MPI_Finalize", begin, end); }

  // Messages.
  Timeline& send(Ticks begin, Ticks end, const Send& message, const std::string& region = "MPI_Send");
  Timeline& receive(Ticks begin, Ticks end, const Receive& message, const std::string& region = "MPI_Recv");
  Timeline& sendrecv(Ticks begin, Ticks end, const Send& out, const Receive& in);
  Timeline& isend(Ticks begin, Ticks end, Request request, const Send& message,
                  const std::string& region = "MPI_Isend");
  Timeline& irecv(Ticks begin, Ticks end, Request request, const Receive& message,
                  const std::string& region = "MPI_Irecv");
  /// Completes sends, receives and collectives in MPI_Wait or MPI_Waitall, or in another region.
  Timeline& wait(Ticks begin, Ticks end, const std::vector<Request>& requests, const std::string& region = "");
  /// Only the record that completes a request.
  Timeline& complete(Ticks time, Request request);
  /// An MPI_Test that finds the request unfinished.
  Timeline& test(Ticks begin, Ticks end, Request request);
  /// An MPI_Wait that finds it cancelled.
  Timeline& cancel(Ticks begin, Ticks end, Request request);

  // Collectives, by the name of their call, such as "MPI_Bcast" or "MPI_Ibcast".
  Timeline& collective(const std::string& region, Ticks begin, Ticks end, const Part& part = {});
  Timeline& barrier(Ticks begin, Ticks end, const Part& part = {}) {
    return collective("MPI_Barrier", begin, end, part);
  }
  Timeline& icollective(const std::string& region, Ticks begin, Ticks end, Request request, const Part& part = {});

  // One-sided communication, on the window that `Definitions::window` defined first.
  /// MPI_Win_create, MPI_Win_fence or MPI_Win_free.
  Timeline& window_collective(const std::string& region, Ticks begin, Ticks end);
  /// MPI_Win_post, MPI_Win_start, MPI_Win_complete, MPI_Win_wait or MPI_Win_test.
  Timeline& group_sync(const std::string& region, Ticks begin, Ticks end, const std::vector<std::uint32_t>& ranks);
  Timeline& lock(Ticks begin, Ticks end, std::uint32_t target, OTF2_LockType type = OTF2_LOCK_EXCLUSIVE);
  Timeline& unlock(Ticks begin, Ticks end, std::uint32_t target);
  Timeline& put(Ticks begin, Ticks end, std::uint32_t target, std::uint64_t bytes = 8);
  Timeline& get(Ticks begin, Ticks end, std::uint32_t target, std::uint64_t bytes = 8);
  Timeline& atomic(Ticks begin, Ticks end, std::uint32_t target, std::uint64_t sent, std::uint64_t received);

  // OpenMP, with teams from `Definitions::team`.
  Timeline& fork(Ticks time);
  Timeline& join(Ticks time);
  /// Joins the team, and enters its parallel region.
  Timeline& parallel(Ticks time, OTF2_CommRef team, const std::string& region = "!$omp parallel");
  /// The implicit barrier. At its end the thread leaves the parallel region and the team.
  Timeline& end_parallel(Ticks begin, Ticks end);
  /// Generation 0 is the thread's implicit task.
  Timeline& switch_task(Ticks time, std::uint32_t generation, std::uint32_t creator = 0);
  Timeline& complete_task(Ticks time, std::uint32_t generation, std::uint32_t creator = 0);

  // Locks, of the paradigm of their region, and POSIX threads.
  Timeline& acquire(const std::string& region, Ticks begin, Ticks end, std::uint32_t lock, std::uint32_t order);
  Timeline& release(const std::string& region, Ticks begin, Ticks end, std::uint32_t lock, std::uint32_t order);
  Timeline& begin_thread(Ticks time);
  Timeline& end_thread(Ticks time);

  // Accelerators: on a thread, and on a stream.
  Timeline& device_call(const std::string& region, Ticks begin, Ticks end, const Named& named);
  Timeline& launch(Ticks begin, Ticks end, const Named& named = {}) {
    return device_call("cuLaunchKernel", begin, end, named);
  }
  Timeline& kernel(const std::string& name, Ticks begin, Ticks end);
  Timeline& transfer(Ticks begin, Ticks end, std::uint64_t bytes = 8);

  // The measurement.
  /// The reading for the Enter or Leave that follows.
  Timeline& reading(Ticks time, OTF2_MetricRef counter, std::uint64_t value);
  /// Calling contexts are paths, such as "main/solve".
  Timeline& sample(Ticks time, const std::string& path, std::uint32_t unwind_distance);
  Timeline& enter_context(Ticks time, const std::string& path, std::uint32_t unwind_distance);
  Timeline& leave_context(Ticks time, const std::string& path);
  Timeline& begin_program(Ticks time, const std::string& name, const std::vector<std::string>& arguments = {});
  Timeline& end_program(Ticks time);
  Timeline& clock_offset(Ticks time, std::int64_t offset);
  /// Gives regions and communicators local ids, and a mapping.
  Timeline& map_ids();
  Timeline& without_main();

  /// Any other record: one of OTF2's writer functions, the time, and its other arguments.
  template <class... Arguments>
  Timeline& record(generator::RecordWriter<Arguments...> writer, Ticks time,
                   std::type_identity_t<Arguments>... arguments) {
    return add(time, [=](generator::Stream& stream, OTF2_TimeStamp at) { stream.write(writer, at, arguments...); });
  }

 private:
  friend class TraceBuilder;
  using Record = std::function<void(generator::Stream&, OTF2_TimeStamp)>;

  Timeline& add(Ticks time, Record record);
  void write(generator::Stream& stream) const;

  Definitions& definitions_;
  std::vector<std::pair<Ticks, Record>> records_;
  std::vector<OTF2_RegionRef> open_calls_;
  std::vector<OTF2_CommRef> open_teams_;
  std::map<Request, Record> completions_;
  std::map<OTF2_TimeStamp, generator::Stream::ClockOffset> clock_offsets_;
  std::optional<OTF2_RegionRef> main_;
  bool maps_ids_ = false;
};

class TraceBuilder {
 public:
  explicit TraceBuilder(std::uint32_t ranks);
  TraceBuilder(const TraceBuilder&) = delete;
  TraceBuilder& operator=(const TraceBuilder&) = delete;

  /// A rank's master thread.
  Timeline& rank(std::uint32_t rank) { return thread(rank, 0); }
  Timeline& thread(std::uint32_t rank, std::uint32_t thread, OTF2_LocationType type = OTF2_LOCATION_TYPE_CPU_THREAD);
  /// Its number counts among the threads of the rank.
  Timeline& stream(std::uint32_t rank, std::uint32_t thread, std::uint32_t device = 0, bool has_group = false);

  /// Writes `directory`/traces.otf2, and returns the directory.
  std::filesystem::path write(const std::filesystem::path& directory) const;

  /// Communicators, teams, windows, counters, and the timer.
  Definitions definitions;

 private:
  std::map<OTF2_LocationRef, Timeline> timelines_;
};

}  // namespace scout::test
