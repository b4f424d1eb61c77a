#include "io/trace_events/writer.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "io/output.hpp"
#include "model/purpose.hpp"
#include "model/symbols.hpp"
#include "patterns/registry.hpp"
#include "scout/version.hpp"

namespace scout {
namespace {

std::string json_string(std::string_view text) { return nlohmann::json(text).dump(); }

std::string microseconds(std::int64_t nanoseconds) {
  return fmt::format(FMT_COMPILE("{}{}.{:03}"), nanoseconds < 0 ? "-" : "", std::abs(nanoseconds) / 1000,
                     std::abs(nanoseconds) % 1000);
}

/// Viewers take a thread for the main one of its process if their ids are equal, and give 0 a meaning of its own.
struct ThreadIds {
  std::size_t process;
  std::size_t thread;
};

/// A stream of events. Times become whole nanoseconds first, so that slices which meet do so exactly.
class EventFile {
 public:
  EventFile(const std::filesystem::path& path, double ticks_per_second)
      : file_(path, File::Mode::update), nanoseconds_per_tick_(1e9L / ticks_per_second) {
    fmt::format_to(out(),
                   R"({{"otherData":{{"writer":"scout export","version":"{}"}},"displayTimeUnit":"ns","traceEvents":[)",
                   version());
  }

  [[nodiscard]] std::int64_t nanoseconds(Ticks time) const { return std::llround(time * nanoseconds_per_tick_); }

  /// `fields` are further members, each after a comma.
  void add(char phase, ThreadIds ids, std::int64_t time, std::string_view fields) {
    fmt::format_to(out(), FMT_COMPILE(R"({}{{"ph":"{}","pid":{},"tid":{},"ts":{}{}}})"),
                   std::exchange(separator_, ",\n"), phase, ids.process, ids.thread, microseconds(time), fields);
    if (text_.size() > 1 << 20) flush();
  }
  void add_slice(ThreadIds ids, Ticks begin, Ticks end, std::string_view fields) {
    ++slices_;
    add('X', ids, nanoseconds(begin),
        fmt::format(FMT_COMPILE(R"(,"dur":{}{})"), microseconds(nanoseconds(end) - nanoseconds(begin)), fields));
  }
  /// `what` is "process" or "thread". They are listed in the order of their ids.
  void name(std::string_view what, ThreadIds ids, std::string_view name) {
    add('M', ids, 0, fmt::format(R"(,"name":"{}_name","args":{{"name":{}}})", what, json_string(name)));
    add('M', ids, 0, fmt::format(R"(,"name":"{}_sort_index","args":{{"sort_index":{}}})", what, ids.thread));
  }

  std::uint64_t finish() {
    fmt::format_to(out(), "\n]}}\n");
    flush();
    file_.close();
    return slices_;
  }

 private:
  fmt::appender out() { return fmt::appender(text_); }
  void flush() {
    file_.write_at(std::exchange(written_, written_ + text_.size()), {text_.data(), text_.size()});
    text_.clear();
  }

  File file_;
  long double nanoseconds_per_tick_;
  fmt::memory_buffer text_;
  std::string_view separator_ = "\n";
  std::uint64_t written_ = 0;
  std::uint64_t slices_ = 0;
};

class TraceEventWriter {
 public:
  TraceEventWriter(const std::filesystem::path& file, const Dimensions& dimensions, const Views& views)
      : dimensions_(dimensions), views_(views), events_(file, views.ticks_per_second) {}

  std::uint64_t write() && {
    const auto for_each_track = [&](auto visit) {
      for (const PackedTracks& part : views_.tracks) part.for_each(visit);
    };
    for_each_track([&](const Track& track) { note_messages(track); });
    for_each_track([&](Track& track) { write_track(track); });
    write_critical_path();
    return events_.finish();
  }

 private:
  struct Call {
    PathId path;
    std::uint32_t first_bar;
    Ticks end;
  };
  /// An arrow needs both of its ends.
  struct Message {
    std::uint64_t id = 0;
    std::uint32_t tag = 0;
    std::int64_t size = -1;
    bool has_send = false;
    bool has_receive = false;
  };

  [[nodiscard]] ThreadIds ids_of(LocationId location) const {
    return {system_.processes[system_.locations[location].rank].first_location + 2U, location + 2U};
  }
  [[nodiscard]] std::string name_of(LocationId location) const {
    const Location& own = system_.locations[location];
    return fmt::format("rank {}{}", own.rank.index(), own.thread == 0 ? "" : ", " + own.name);
  }

  void note_messages(const Track& track) {
    for (const Track::Send& send : track.sends) {
      Message& message = messages_[Ref{track.location, send.position}.key()];
      message = {++last_message_, send.tag, send.size, !track.bars.empty(), message.has_receive};
    }
    for (const Track::Receive& receive : track.receives) messages_[receive.send.key()].has_receive = true;
  }

  void write_track(Track& track) {
    if (track.bars.empty()) return;
    ids_ = ids_of(track.location);
    if (std::exchange(named_rank_, track.rank) != track.rank)
      events_.name("process", {ids_.process, ids_.process}, fmt::format("rank {}", track.rank.index()));
    events_.name("thread", ids_, system_.locations[track.location].name);
    for (const Track::Critical& part : track.critical) critical_.emplace_back(part, track.location);

    const auto by_bar = [](auto& table) {
      std::ranges::stable_sort(table, {}, [](const auto& row) { return row.bar; });
      return table.rows();
    };
    std::span waits = by_bar(track.waits);
    std::span sends = by_bar(track.sends);
    std::span receives = by_bar(track.receives);
    const std::vector<Call> calls = calls_of(track);
    auto call = calls.begin();
    for (std::uint32_t bar = 0; bar < track.bars.size(); ++bar) {
      const auto is_own = [&](const auto& row) { return row.bar == bar; };
      const Ticks begin = track.begin_of(bar);
      const auto sent = take_while(sends, is_own);
      const auto received = take_while(receives, is_own);
      for (; call != calls.end() && call->first_bar == bar; ++call) {
        const bool is_innermost = call->path == track.bars[bar].path;
        events_.add_slice(ids_, begin, call->end,
                          fields_of(call->path) + (is_innermost ? arguments_of(track.location, sent, received) : ""));
      }
      write_waits(take_while(waits, is_own), begin);
      // At the very edge of its call, an arrow might be bound to the neighbour.
      const std::int64_t first = events_.nanoseconds(begin);
      const std::int64_t last = events_.nanoseconds(track.bars[bar].end);
      for (const Track::Send& send : sent) write_arrow('s', {track.location, send.position}, std::min(first + 1, last));
      for (const Track::Receive& receive : received) write_arrow('f', receive.send, std::max(last - 1, first));
    }
  }

  /// By their start, callers first. A bar lies within a call of each of its callers. Two bars of one MPI call path in
  /// a row are two calls.
  [[nodiscard]] std::vector<Call> calls_of(const Track& track) const {
    std::vector<Call> calls;
    std::vector<std::size_t> open;
    std::vector<PathId> lineage;
    for (std::uint32_t i = 0; i < track.bars.size(); ++i) {
      const Track::Bar& bar = track.bars[i];
      lineage.clear();
      for (PathId path = bar.path; path.valid(); path = dimensions_.tree[path].parent) lineage.push_back(path);
      std::size_t depth = 0;
      while (depth < std::min(open.size(), lineage.size()) &&
             calls[open[depth]].path == lineage[lineage.size() - 1 - depth])
        ++depth;
      const bool is_new_call = bar.state == Track::State::mpi && i > 0 && track.bars[i - 1].path == bar.path;
      open.resize(depth - (is_new_call ? 1 : 0));
      while (open.size() < lineage.size()) {
        calls.push_back({lineage[lineage.size() - 1 - open.size()], i, 0});
        open.push_back(calls.size() - 1);
      }
      for (const std::size_t call : open) calls[call].end = bar.end;
    }
    return calls;
  }

  const std::string& fields_of(PathId path) {
    std::string& fields = fields_[path];
    if (!fields.empty()) return fields;
    const Region& region = dimensions_.region_of(path);
    const char* category = region.region_class == RegionClass::mpi             ? "mpi"
                           : purposes_[path].category == Category::computation ? "computation"
                                                                               : "runtime";
    return fields = fmt::format(R"(,"cat":"{}","name":{})", category, json_string(demangled(region.name)));
  }

  void write_waits(std::span<const Track::Wait> waits, Ticks time) {
    for (const Track::Wait& wait : waits) {
      events_.add_slice(ids_, time, time + wait.ticks,
                        fmt::format(R"(,"cat":"wait","name":"{}","args":{{"cause":{}}})", describe(wait.kind).name,
                                    json_string(name_of(wait.cause))));
      time += wait.ticks;
    }
  }

  std::string arguments_of(LocationId location, std::span<const Track::Send> sends,
                           std::span<const Track::Receive> receives) {
    nlohmann::json arguments;
    const auto add = [&](const char* list, const char* role, Rank partner, Ref send) {
      const Message& message = messages_[send.key()];
      nlohmann::json& json = arguments[list].emplace_back(nlohmann::json{{role, partner.index()}});
      if (message.size >= 0) json.update({{"tag", message.tag}, {"bytes", message.size}});
    };
    for (const Track::Send& send : sends) add("sends", "to", send.receiver, {location, send.position});
    for (const Track::Receive& receive : receives)
      add("receives", "from", system_.locations[receive.send.location].rank, receive.send);
    return arguments.is_null() ? "" : R"(,"args":)" + arguments.dump();
  }

  void write_arrow(char phase, Ref send, std::int64_t time) {
    const Message& message = messages_[send.key()];
    if (!message.has_send || !message.has_receive) return;
    events_.add(phase, ids_, time, fmt::format(R"(,"cat":"message","name":"message","bp":"e","id":{})", message.id));
  }

  /// As a process of its own, above the ranks. Where clocks disagree, its parts overlap, and take further rows.
  void write_critical_path() {
    if (critical_.empty()) return;
    events_.name("process", {1, 1}, "critical path");
    std::ranges::stable_sort(critical_, {}, [](const auto& part) { return part.first.begin; });
    std::vector<Ticks> row_ends;
    for (const auto& [part, location] : critical_) {
      const auto is_free = [begin = part.begin](Ticks end) { return end <= begin; };
      const auto row = static_cast<std::size_t>(std::ranges::find_if(row_ends, is_free) - row_ends.begin());
      const ThreadIds ids{1, row == 0 ? 1 : system_.locations.size() + 1 + row};
      if (row == row_ends.size()) {
        events_.name("thread", ids, "critical path");
        row_ends.emplace_back();
      }
      row_ends[row] = part.end;
      events_.add_slice(ids, part.begin, part.end,
                        R"(,"cat":"critical_path","name":)" + json_string(name_of(location)));
    }
  }

  const Dimensions& dimensions_;
  const System& system_ = dimensions_.system;
  const Views& views_;
  EventFile events_;
  std::vector<Purpose> purposes_ = purposes(dimensions_);
  std::vector<std::string> fields_ = std::vector<std::string>(dimensions_.tree.size());  ///< by path
  std::unordered_map<std::uint64_t, Message> messages_;                                  ///< by their send
  std::uint64_t last_message_ = 0;
  std::vector<std::pair<Track::Critical, LocationId>> critical_;
  Rank named_rank_;
  ThreadIds ids_{};  ///< of the current track
};

}  // namespace

std::uint64_t write_trace_events(const std::filesystem::path& file, const Dimensions& dimensions, const Views& views) {
  return TraceEventWriter(file, dimensions, views).write();
}

}  // namespace scout
