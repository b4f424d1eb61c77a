// The sentences about accelerators. Each states only what was measured.
#include <fmt/format.h>

#include "insight/devices.hpp"

namespace scout::insight {
namespace {

class DeviceWords {
 public:
  DeviceWords(const Finding& finding, const Accounting& run, const std::string& subject)
      : finding_(finding), run_(run), subject_(subject) {}

  [[nodiscard]] Words words() const {
    if (finding_.kind == FindingKind::device_transfers) return for_transfers();
    if (finding_.kind == FindingKind::uneven_devices) return for_uneven_devices();
    if (finding_.kind == FindingKind::small_kernels) return for_small_kernels();
    if (finding_.work.late > 0) return for_turns();
    return is_mpi(run_.purposes[place_].category) ? for_mpi() : for_host_work();
  }

 private:
  [[nodiscard]] double sum(auto value_of) const {
    double total = 0;
    for (const PathId path : finding_.paths) total += value_of(path);
    return total;
  }
  [[nodiscard]] double sum(Metric metric) const {
    return sum([&](PathId path) { return run_.at(metric, path); });
  }
  [[nodiscard]] std::string count(double number, std::string_view noun) const {
    return format_count(static_cast<std::uint64_t>(std::llround(std::max(number, 0.0))), noun);
  }
  /// The ranks, unless there is only one.
  [[nodiscard]] std::string ranks_after(std::string_view word) const {
    return run_.ranks > 1 ? fmt::format(" {} {}", word, format_ranks(run_.dimensions, finding_.cause)) : "";
  }

  [[nodiscard]] std::string idle_title() const {
    const char* who = times_.devices.count > 1 ? "The devices" : "The device";
    const char* verb = !is_measured_ ? "may idle" : times_.devices.count > 1 ? "idle" : "idles";
    return fmt::format("{} {} during {}", who, verb, subject_);
  }

  [[nodiscard]] Words for_host_work() const {
    constexpr double nearly_all = 0.8;
    const double calls = run_.at(Metric::visits, place_);
    const auto devices = static_cast<double>(times_.devices.count);
    const double time = sum([&](PathId path) { return run_.activity[path] / run_.hosts_of(path); });
    const double idle_share = finding_.seconds / devices / time;
    const bool overlaps = is_measured_ && idle_share < nearly_all;
    const bool is_runtime = run_.purposes[place_].category == Category::accelerator;
    std::string detail =
        calls == 1 ? "It is called once." : fmt::format("It is called {} in all.", count(calls, "time"));
    if (overlaps) detail += fmt::format(" Kernels or copies run beside {} of it.", format_percent(1 - idle_share));
    if (!is_measured_) detail += " A profile does not tell how much of it overlaps kernels.";
    return {idle_title() + ranks_after("on"), detail,
            calls <= (is_runtime ? devices : run_.ranks)
                ? "It does not recur, so it weighs less in a longer run. Do it beside other work, or look at the steps "
                  "alone with --from or --within."
            : is_runtime ? "Make this call less often: create and allocate once, outside the loop, and copy from "
                           "pinned memory."
            : overlaps   ? "It outlasts the kernels beside it. Give more of this work to the device, or make it faster."
                         : "Launch the kernels first and do this work while they run, or move it to the device.",
            "no device had to wait for it", true};
  }

  [[nodiscard]] Words for_turns() const {
    return {fmt::format("The devices work one after the other, as their host waits for each in {}", subject_),
            "The next device gets its work only after this call has returned.",
            "Launch the work of all devices first and wait for them afterwards, or give each a rank of its own.",
            "the host did not wait for one device before it starts the next", true};
  }

  [[nodiscard]] Words for_mpi() const {
    std::map<PathId, double> by_cause;
    for (const CauseLink& link : run_.summary.cause_links) {
      if (!link.from_is_wait && link.from.valid() && std::ranges::binary_search(finding_.paths, link.to))
        by_cause[link.from] += link.seconds;
    }
    const auto main = std::ranges::max_element(by_cause, {}, [](const auto& cause) { return cause.second; });
    std::string detail;
    if (main != by_cause.end()) {
      detail = fmt::format("The largest cause of the waiting there is {} on other ranks.",
                           quoted_name(run_.dimensions.region_of(main->first).name));
    }
    return {idle_title(), detail,
            "Launch the kernels that do not need this data before the call, and even out the work of each step.",
            "no rank had to wait there", true};
  }

  [[nodiscard]] Words for_transfers() const {
    const bool overlaps = can_overlap_copies(finding_.work.late, finding_.work.others);
    Words words{fmt::format("The copies of {} overlap no kernel", subject_), "",
                overlaps ? "Copy asynchronously from pinned memory, on another stream than the kernels; or keep the "
                           "data on the device."
                         : "The copies take far longer than the kernels. Keep the data on the device, or copy less.",
                overlaps ? "the copies ran beside the kernels" : "the copies took no time", !overlaps};
    if (!is_measured_) {
      words.title = fmt::format("Copying in {} takes longer than the kernels", subject_);
      words.detail = fmt::format("It is called {} in all.", count(sum(Metric::visits), "time"));
    } else if (const double copies = sum(Metric::device_copies); copies > 0) {
      words.detail = fmt::format("In all, {} of {} on average.", count(copies, "transfer"),
                                 format_bytes(sum(Metric::device_copy_bytes) / copies));
    }
    return words;
  }

  [[nodiscard]] Words for_uneven_devices() const {
    const auto [late, others] = finding_.work;
    const bool are_several = finding_.paths.size() > 1;
    std::string detail;
    if (late > 0) {
      detail = fmt::format("{} {} there, and {} on the other devices on average.",
                           are_several ? "With the other kernels that differ, it takes" : "It takes",
                           format_seconds(late), format_seconds(others));
    }
    if (finding_.stream.valid() && static_cast<double>(times_.devices.count) > run_.ranks) {
      const Location& stream = run_.dimensions.system.locations[finding_.stream];
      detail += fmt::format(" The slowest is that of `{}` on rank {}.", stream.name, stream.rank.index());
    }
    const std::vector<RankRange>& ranks = finding_.cause.ranks;
    const bool is_one_rank = ranks.size() == 1 && ranks[0].first == ranks[0].last;
    const bool is_one_each = static_cast<double>(times_.devices.count) <= run_.ranks;
    return {fmt::format("{} takes longer on {}{}", subject_,
                        !is_one_each  ? "some devices"
                        : is_one_rank ? "the device"
                                      : "the devices",
                        ranks_after("of")),
            detail,
            "Share this work evenly among the devices. If it is even, look for a device that is slower or shared.",
            "all devices had an equal share of this work"};
  }

  [[nodiscard]] Words for_small_kernels() const {
    const double launches = sum(Metric::visits);
    const double time = sum([&](PathId path) { return run_.kernel_time(path); });
    const std::size_t others = finding_.paths.size() - 1;
    return {fmt::format("Launching {}{} takes about as long as computing", subject_,
                        others > 0 ? " and " + format_count(others, "other kernel") : ""),
            fmt::format("{} {}, for {} on average.", others > 0 ? "They run" : "It runs", count(launches, "time"),
                        format_seconds(time / std::max(launches, 1.0))),
            "Fuse these kernels, give each more work, or launch them as a graph. Do not wait after each.",
            "each run of small kernels were one"};
  }

  const Finding& finding_;
  const Accounting& run_;
  const std::string& subject_;
  PathId place_ = finding_.cause.path;
  EfficiencyTimes times_ = run_.efficiency.value_or(Efficiency()).times;
  bool is_measured_ = run_.summary.efficiency_times.devices.count > 0;
};

}  // namespace

Words device_words(const Finding& finding, const Accounting& run, const std::string& subject) {
  return DeviceWords(finding, run, subject).words();
}

std::string device_use(const Accounting& run) {
  const EfficiencyTimes times = run.efficiency.value_or(Efficiency()).times;
  return fmt::format("keeps its {} computing for {}{} of the time", times.devices.count > 1 ? "devices" : "device",
                     run.summary.efficiency_times.devices.count > 0 ? "" : "about ",
                     format_percent(times.devices.mean_computing / times.window));
}

std::string main_kernels(const Accounting& run) {
  constexpr std::size_t most = 3;
  constexpr double notable = 0.05;
  const double length = run.total(Metric::critical_path);
  std::vector<PathValue> kernels;
  std::ranges::copy_if(run.by_path(Metric::critical_path), std::back_inserter(kernels),
                       [&](const PathValue& entry) { return run.is_kernel(entry.path); });
  keep_largest(kernels, most, &PathValue::value);
  std::vector<std::string> names;
  for (const auto [path, seconds] : kernels) {
    if (!names.empty() && seconds < notable * length) break;
    names.push_back(
        fmt::format("{} ({})", quoted_name(run.dimensions.region_of(path).name), format_percent(seconds / length)));
  }
  if (names.empty()) return {};
  return fmt::format(" The main {} on its critical path: {}.", names.size() > 1 ? "kernels" : "kernel",
                     fmt::join(names, ", "));
}

}  // namespace scout::insight
