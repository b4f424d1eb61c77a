#include <atomic>
#include <functional>

#include "analyzer/replay/assemble.hpp"
#include "analyzer/replay/location_replay.hpp"
#include "analyzer/views/limits.hpp"
#include "model/memory.hpp"
#include "scout/text.hpp"

namespace scout {
namespace {

/// Locations that one reader opens.
struct Batch {
  std::vector<LocationId> locations;
  std::uint64_t bytes = 0;
};

/// The locations of all workers of a process.
struct ReadQueue {
  explicit ReadQueue(const Context& context)
      : first(context.partition.first_locations[context.exchange.self()]),
        count(context.partition.first_locations[context.exchange.self() + context.exchange.threads()] - first),
        forecast({context.exchange.processes(), context.exchange.processes_on_node(),
                  context.partition.first_ranks[context.exchange.self() + context.exchange.threads()] -
                      context.partition.first_ranks[context.exchange.self()]}) {
    const System& system = context.definitions.system;
    for (LocationId location = first; location < first + count; ++location) {
      bytes += context.partition.file_sizes[location];
      if (system.locations[location].thread == 1) fork_logs[context.rank_of(location)];
    }
    // A worker thread may wait for the replay of its master, so all masters are taken first.
    add_batches(context, true);
    add_batches(context, false);
  }

  void add_batches(const Context& context, bool of_masters) {
    constexpr std::size_t most_locations = 64;
    const std::uint64_t most_bytes = bytes / context.exchange.threads() / 64;
    std::vector<Batch> added;
    for (LocationId location = first; location < first + count; ++location) {
      if ((context.definitions.system.locations[location].thread == 0) != of_masters) continue;
      const std::uint64_t size = context.partition.file_sizes[location];
      if (added.empty() || added.back().locations.size() == most_locations || added.back().bytes + size > most_bytes) {
        added.emplace_back();
      }
      added.back().locations.push_back(location);
      added.back().bytes += size;
    }
    // Those that stand out go first, so that none is left for the end.
    std::ranges::stable_sort(added, std::greater(),
                             [&](const Batch& batch) { return std::max(batch.bytes, most_bytes); });
    std::ranges::move(added, std::back_inserter(batches));
  }

  LocationId first;
  std::size_t count;
  ByLocation<Replayed> replayed{first, std::vector<Replayed>(count)};
  ByLocation<std::span<CorrectionPoint>> corrections{first, std::vector<std::span<CorrectionPoint>>(count)};
  ByLocation<std::string> damages{first, std::vector<std::string>(count)};
  std::unordered_map<Rank, ForkLog> fork_logs;
  std::vector<Batch> batches;
  std::atomic<std::size_t> next_batch = 0;
  std::uint64_t bytes = 0;
  std::atomic<std::uint64_t> bytes_read = 0;
  MemoryForecast forecast;
};

class Reader {
 public:
  Reader(const Context& context, const Reading& reading, LocalReport& report, ReadQueue& queue)
      : context_(context), reading_(reading), report_(report), queue_(queue) {}

  void work() try {
    for (std::size_t next = 0; (next = queue_.next_batch++) < queue_.batches.size();) {
      const std::vector<LocationId>& locations = queue_.batches[next].locations;
      otf2::EventReader reader(context_.anchor, context_.definitions, locations);
      for (const LocationId location : locations) read(reader, location);
      report_.events += reader.events();
    }
  } catch (...) {
    for (auto& [rank, log] : queue_.fork_logs) log.close();  // nobody must wait for a master that never comes
    throw;
  }

 private:
  void read(otf2::EventReader& reader, LocationId location) {
    const auto survives = [&](auto step) {
      try {
        return step(), true;
      } catch (const otf2::Damage& damage) {
        queue_.damages[location] = printable(damage.what());
        return false;
      }
    };
    const Location& place = context_.definitions.system.locations[location];
    const auto log = queue_.fork_logs.find(place.rank);
    ForkLog* forks = log == queue_.fork_logs.end() ? nullptr : &log->second;

    otf2::LocalDefinitions local;
    const bool is_defined = survives([&] { local = reader.read_local_definitions(location); });
    report_.defects.note(DefectKind::unknown_record, location, std::nullopt, local.unknown_records);
    columns_.bars.begin(views::bar_limits(context_, reading_.focus, place.rank), place.is_accelerator);
    ReplayContext own(context_.definitions, local, location, columns_, report_.defects, context_.mask(),
                      reading_.watched);
    const bool follows_devices = context_.follows_devices();
    own.stack.drives_devices = follows_devices && !place.is_accelerator;
    // A stream has the clock of its host.
    const LocationId master = context_.definitions.system.processes[place.rank].first_location;
    const LocationId clock = follows_devices && place.is_accelerator ? master : location;
    LocationReplay replay(own, queue_.corrections[clock], reading_.focus, forks);
    std::uint64_t reported = 0;
    const auto on_progress = [&](double fraction) {
      const auto done =
          static_cast<std::uint64_t>(fraction * static_cast<double>(context_.partition.file_sizes[location]));
      advance(done - std::exchange(reported, done));
    };
    if (is_defined) {
      survives([&] {
        reader.read_events(location, {LocationReplay::callbacks(place.is_accelerator, follows_devices), &replay,
                                      std::ref(on_progress)});
      });
    }

    Replayed& replayed = queue_.replayed[location];
    replay.finish(replayed);
    replayed.thread.location = location;
    replayed.thread.is_accelerator = place.is_accelerator;
    if (forks != nullptr && place.thread == 0) forks->close();
  }

  void advance(std::uint64_t bytes) {
    constexpr std::uint64_t stride = 2 << 20;
    if ((unreported_ += bytes) < stride) return;
    context_.progress.advance(unreported_);
    const std::uint64_t read = queue_.bytes_read += std::exchange(unreported_, 0);
    queue_.forecast.check(static_cast<double>(read) / static_cast<double>(queue_.bytes));
    context_.exchange.check();
  }

  const Context& context_;
  const Reading& reading_;
  LocalReport& report_;
  ReadQueue& queue_;
  ReplayColumns columns_;
  std::uint64_t unreported_ = 0;
};

}  // namespace

std::shared_ptr<ByLocation<Replayed>> read_locations(const Context& context, const Reading& reading,
                                                     LocalReport& report) {
  Exchange& exchange = context.exchange;
  const auto queue = exchange.broadcast_in_process<ReadQueue>([&] { return std::make_shared<ReadQueue>(context); });
  const LocationId first = context.partition.first_locations[exchange.self()];
  const std::size_t count = context.partition.first_locations[exchange.self() + 1] - first;
  std::ranges::transform(reading.correction, queue->corrections.range(first, count).begin(),
                         &Slice<CorrectionPoint>::rows);
  if (exchange.is_leader()) context.progress.expect(queue->bytes);
  exchange.barrier();
  Reader(context, reading, report, *queue).work();
  exchange.barrier();

  for (const std::string& damage : queue->damages.range(first, count)) {
    if (damage.empty()) continue;
    report.defects.note(DefectKind::damaged_file, damage);
    report.damaged_files.push_back(damage.substr(0, damage.find(": ", damage.find('/'))));
  }
  return {queue, &queue->replayed};
}

}  // namespace scout
