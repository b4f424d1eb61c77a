#include "insight/score.hpp"

#include <cmath>

#include "insight/sums.hpp"
#include "scout/error.hpp"

namespace scout {
namespace {

using Filtering = RegionScore::Filtering;

/// The bytes of OTF2 records. Each is a type, mostly a length, and fields that take a byte more than their value needs.
/// A timestamp comes before it. Fields are taken to be on the large side.
namespace record_bytes {
constexpr double timestamp = 9;
constexpr double head = timestamp + 2;
constexpr double enter_or_leave = timestamp + 4;
constexpr double request = head + 4;
constexpr double message = head + 14;  // peer, communicator, tag and length
constexpr double non_blocking_message = message + 4 + request;
constexpr double collective = head + head + 19;
constexpr double handle = head + 2;
constexpr double one_sided = head + 20 + request;
constexpr double file_operation = 2 * head + 40;
constexpr double team = 2 * (head + 2) + 16;  // with the id of the thread
constexpr double fork_and_join = 2 * (head + 3);
constexpr double lock = 2 * (head + 9);
constexpr double task = 4 * (head + 9);  // created, switched to, completed, switched from
constexpr double counters = 5;           // at each Enter and Leave, if there are any
constexpr double counter = 2;            // without its value
constexpr double location = 80;          // the head of its file, and the start and end of the program
}  // namespace record_bytes

/// A call that completes a request is charged to the call that started it.
double mpi_bytes(const Region& region) {
  using namespace record_bytes;
  const std::string_view key = region.key;
  const std::string_view role = region.role;
  if (region.kind == RegionKind::test) return 2 * request;
  if (region.kind == RegionKind::init || region.kind == RegionKind::finalize) return collective + 2 * handle;
  if (key == "start") return non_blocking_message;
  if (key == "startall") return 8 * non_blocking_message;  // a profile does not tell how many
  if (role == "point2point") {
    if (key.ends_with("_init") || key == "probe" || key == "iprobe") return 0;
    return (key.starts_with('i') ? non_blocking_message : message) * (key.find("sendrecv") != key.npos ? 2 : 1);
  }
  if (role == "barrier" || role == "one2all" || role == "all2one" || role == "all2all" || role == "other collective") {
    return collective + (key.starts_with('i') ? 8 : 0);
  }
  if (role == "rma" || role == "atomic") return one_sided;
  if (role.starts_with("file io")) return file_operation;
  if (key.starts_with("win_")) return collective + handle;
  const auto has = [&](std::string_view word) { return key.find(word) != key.npos; };
  const bool is_of_communicator = has("comm_") || has("cart_") || has("graph_");
  const bool makes_or_frees = has("create") || has("dup") || has("split") || has("merge") || has("sub") || has("free");
  return is_of_communicator && makes_or_frees ? collective + handle : 0;
}

double threading_bytes(const Region& region, bool is_master) {
  using namespace record_bytes;
  if (region.kind == RegionKind::parallel_region) return team + (is_master ? fork_and_join : 0);
  if (region.role == "task" || region.role == "untied task") return task;
  const bool locks =
      region.role == "critical" || region.role == "ordered" || region.key.find("lock") != std::string::npos;
  return locks || region.region_class == RegionClass::pthread ? lock : 0;
}

/// Of Score-P's own metrics, only the time is inclusive.
bool is_counter(const MetricDefinition& metric) { return metric.is_inclusive && metric.name != "time"; }

/// Of the record that comes with each Enter and Leave if there are counters. None reads much more than its total.
double reading_bytes(const Report& profile) {
  double bytes = 0;
  for (std::size_t metric = 0; metric < profile.values.size(); ++metric) {
    if (!is_counter(profile.dimensions.metrics[metric])) continue;
    double largest = 256;
    for (const Cell& cell : profile.values[metric]) largest = std::fmax(largest, cell.value);
    const double digits = profile.dimensions.metrics[metric].is_integer ? std::ceil(std::log2(largest) / 8) : 8;
    bytes += record_bytes::counter + std::min(digits, 8.0);
  }
  return bytes > 0 ? record_bytes::counters + bytes : 0;
}

/// Of the records within one visit.
double inner_bytes(const Region& region, bool is_master) {
  if (region.region_class == RegionClass::mpi) return mpi_bytes(region);
  return region.region_class == RegionClass::user ? 0 : threading_bytes(region, is_master);
}

void decide_filtering(std::vector<RegionScore>& regions, const Dimensions& dimensions, const Filter& filter) {
  constexpr double short_visit = 10e-6;  // seconds: recording takes 1% of that
  constexpr double least_share = 0.005;
  constexpr double least_visits = 1000;
  double total = 0;
  for (RegionScore& scored : regions) {
    if (scored.visits > 0 && filter.excludes(dimensions.regions[scored.region])) scored.filtering = Filtering::filtered;
    total += scored.filtering == Filtering::kept ? scored.bytes : 0;
  }
  for (RegionScore& scored : regions) {
    const bool is_large = scored.filtering == Filtering::kept && scored.bytes >= least_share * total;
    if (is_large && scored.is_short_and_frequent(short_visit, least_visits)) scored.filtering = Filtering::proposed;
  }
}

TraceSize size_of_trace(const System& system, const std::vector<double>& bytes_by_location) {
  constexpr double mebibyte = 1 << 20;
  constexpr double for_definitions = 4;
  TraceSize size;
  for (const Process& process : system.processes) {
    double bytes = 0;
    double memory = for_definitions;
    for (const double events : std::span(bytes_by_location).subspan(process.first_location, process.location_count)) {
      bytes += events + record_bytes::location;
      memory += std::ceil(events / mebibyte) + 1;  // whole chunks, and room for the profile
    }
    size.bytes += bytes;
    size.largest_process = std::max(size.largest_process, bytes);
    size.memory_mebibytes = std::max(size.memory_mebibytes, static_cast<std::uint64_t>(std::min(memory, 1e15)));
  }
  return size;
}

}  // namespace

std::vector<RegionCalls> calls_by_region(const Dimensions& dimensions, const std::vector<double>& seconds) {
  const CallTree& tree = dimensions.tree;
  std::vector<RegionCalls> calls;
  for (const Region& region : dimensions.regions)
    calls.push_back({RegionId{calls.size()}, 0, 0, can_be_filtered(region)});
  std::vector<double> parallel_calls;
  for (const CallPath& path : tree) {
    const RegionClass region_class = dimensions.regions[path.region].region_class;
    parallel_calls.push_back(region_class == RegionClass::user || region_class == RegionClass::internal ? 0 : 1);
  }
  parallel_calls = with_callees(std::move(parallel_calls), tree);

  std::vector<std::size_t> open_calls(calls.size());  // a recursive call is in its outermost one already
  PathId innermost;
  for (const PathId path : depth_first(tree)) {
    const auto [caller, region] = tree[path];
    for (; innermost != caller; innermost = tree[innermost].parent) --open_calls[tree[innermost].region];
    if (open_calls[region]++ == 0) calls[region].seconds += seconds[path];
    if (parallel_calls[path] > 0) calls[region].is_optional = false;
    innermost = path;
  }
  return calls;
}

bool is_needed_for_score(const MetricDefinition& metric) {
  return metric.name == "visits" || metric.name == "time" || is_counter(metric);
}

Score score(const Report& profile, const Filter& filter) {
  const Dimensions& dimensions = profile.dimensions;
  const auto visits = dimensions.find_metric("visits");
  const auto time = dimensions.find_metric("time");
  if (!visits || !time) throw Error("it has no metrics named visits and time");
  const double call = 2 * (record_bytes::enter_or_leave + reading_bytes(profile));
  std::vector<std::pair<double, double>> visit_bytes;  // by region: on a master, and on another thread
  for (const Region& region : dimensions.regions) {
    visit_bytes.emplace_back(call + inner_bytes(region, true), call + inner_bytes(region, false));
  }
  const auto bytes_of = [&](const Cell& cell) {
    const auto [on_master, on_other] = visit_bytes[dimensions.tree[cell.path].region];
    return std::fmax(cell.value, 0) * (dimensions.system.locations[cell.location].thread == 0 ? on_master : on_other);
  };

  std::vector<double> seconds(dimensions.tree.size());
  for (const Cell& cell : profile.values[*time]) seconds[cell.path] += cell.value;
  if (!dimensions.metrics[*time].is_inclusive) seconds = with_callees(std::move(seconds), dimensions.tree);
  Score result;
  std::vector<RegionScore>& regions = result.regions;
  for (const RegionCalls& calls : calls_by_region(dimensions, seconds)) regions.push_back({calls});
  for (const Cell& cell : profile.values[*visits]) {
    RegionScore& scored = regions[dimensions.tree[cell.path].region];
    scored.visits += cell.value;
    scored.bytes += bytes_of(cell);
  }
  decide_filtering(regions, dimensions, filter);

  const auto size_with = [&](auto is_recorded) {
    std::vector<double> bytes(dimensions.system.locations.size());
    for (const Cell& cell : profile.values[*visits]) {
      if (is_recorded(regions[dimensions.tree[cell.path].region].filtering)) bytes[cell.location] += bytes_of(cell);
    }
    return size_of_trace(dimensions.system, bytes);
  };
  result.unfiltered = size_with([](Filtering) { return true; });
  result.filtered = size_with([](Filtering filtering) { return filtering != Filtering::filtered; });
  result.proposed = size_with([](Filtering filtering) { return filtering == Filtering::kept; });
  std::erase_if(regions, [](const RegionScore& scored) { return !(scored.visits > 0); });
  std::ranges::stable_sort(regions, std::greater(), &RegionScore::bytes);
  std::vector<RegionId> proposed;
  for (const RegionScore& scored : regions) {
    if (scored.filtering == Filtering::proposed) proposed.push_back(scored.region);
  }
  result.proposal = filter_excluding(dimensions.regions, proposed);
  return result;
}

}  // namespace scout
