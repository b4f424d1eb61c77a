#include <map>
#include <queue>

#include "analyzer/replay/assemble.hpp"
#include "analyzer/replay/mpi_replay.hpp"
#include "model/limits.hpp"

namespace scout {
namespace {

using Type = UnpairedRequest::Type;
using Event = UnpairedRequest::Event;

// Sends, receives and collectives alike.
auto& posting_of(auto& row) {
  if constexpr (requires { row.posted; }) {
    return row.posted.posting;
  } else {
    return row.posting;
  }
}

/// From a thread's own positions and links to those of its process.
void rebase(const MpiRecords& mpi, Position first_position, std::uint32_t first_link) {
  if (first_position == 0) return;
  const auto move = [&](auto& row) {
    posting_of(row) += first_position;
    row.completion += first_position;
  };
  const auto relink = [&](Envelope& envelope) { envelope.link += envelope.link == absent ? 0 : first_link; };
  for (Send& send : mpi.sends) relink(send.envelope);
  for (Receive& receive : mpi.receives) relink(receive.posted.envelope);
  std::ranges::for_each(mpi.sends, move);
  std::ranges::for_each(mpi.receives, move);
  std::ranges::for_each(mpi.collectives, move);
  for (Probe& probe : mpi.probes) probe = {probe.position + first_position, probe.receive_posting + first_position};
  for (Position& position : mpi.blind_receives) position += first_position;
  for (WindowRecord& record : mpi.window_records) record.position += first_position;
}

/// An end belongs to the open request of that id on the lowest thread.
class RequestJoiner {
 public:
  RequestJoiner(LocalReport& report, const TracedProcess& process, std::span<Replayed> replayed)
      : report_(report), process_(process), replayed_(replayed) {}

  void join() {
    std::vector<Unpaired> all;
    for (std::size_t thread = 0; thread < replayed_.size(); ++thread) {
      for (const UnpairedRequest& request : replayed_[thread].unpaired_requests) all.push_back({request, thread});
    }
    std::ranges::stable_sort(all, {}, [](const Unpaired& request) { return std::pair(request.time, request.event); });
    std::map<std::pair<std::uint64_t, std::size_t>, Unpaired> open;
    for (const Unpaired& request : all) {
      if (request.event == Event::start) {
        open.insert_or_assign({request.id, request.thread}, request);
      } else if (const auto start = open.lower_bound({request.id, 0});
                 start != open.end() && start->second.id == request.id) {
        request.event == Event::cancellation ? cancel(start->second) : complete(start->second, request);
        open.erase(start);
      } else {
        report_.defects.note(DefectKind::unknown_request, process_.threads[request.thread].location, request.time);
      }
    }
  }

 private:
  struct Unpaired : UnpairedRequest {
    std::size_t thread;
  };

  void cancel(const Unpaired& start) {
    if (start.type != Type::send) return;
    Send& send = replayed_[start.thread].mpi.sends[start.row];
    const PathId path = process_.call_at(send.posting).path;
    const LocationId location = process_.threads[start.thread].location;
    send.envelope.link = absent;
    if (!process_.is_in_focus(send.posting)) return;
    report_.add(send_count(send.envelope.size), path, location, -1);
    report_.add(Metric::bytes_sent, path, location, -send.envelope.size);
  }

  // The end of a receive or a collective has a row of its own, which takes the place of the start's.
  void complete(const Unpaired& start, const Unpaired& end) {
    const MpiRecords& from = replayed_[end.thread].mpi;
    const MpiRecords& to = replayed_[start.thread].mpi;
    const auto take_over = [](auto& row, auto completed) {
      posting_of(completed) = posting_of(row);
      row = completed;
    };
    if (start.type != end.type) {
      report_.defects.note(DefectKind::unknown_request, process_.threads[end.thread].location, end.time);
    } else if (start.type == Type::send) {
      to.sends[start.row].completion = end.row + process_.threads[end.thread].first_position;
    } else if (start.type == Type::receive) {
      take_over(to.receives[start.row], from.receives[end.row]);
      from.receives[end.row].posted.envelope.link = absent;
    } else {
      take_over(to.collectives[start.row], from.collectives[end.row]);
      from.collectives[end.row].sequence = Sequence::none;
    }
  }

  LocalReport& report_;
  const TracedProcess& process_;
  std::span<Replayed> replayed_;
};

/// Keeps the order of each thread's rows, and merges the threads by `time_of`.
template <class Row>
Slice<Row> merge(std::span<Replayed> replayed, Slice<Row> MpiRecords::*table, Column<Row>& merged, auto time_of) {
  using Head = std::tuple<Ticks, std::size_t, std::size_t>;  // time, thread, row
  std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
  const auto advance = [&](std::size_t thread, std::size_t row) {
    Slice<Row>& rows = replayed[thread].mpi.*table;
    rows.consumed(row);
    row < rows.size() ? heads.emplace(time_of(rows[row]), thread, row) : void(rows = {});
  };
  for (std::size_t thread = 0; thread < replayed.size(); ++thread) advance(thread, 0);
  if (heads.size() == 1) return std::move(replayed[std::get<1>(heads.top())].mpi.*table);
  while (!heads.empty()) {
    const auto [time, thread, row] = heads.top();
    heads.pop();
    merged.push_back((replayed[thread].mpi.*table)[row]);
    advance(thread, row + 1);
  }
  return merged.cut();
}

/// Only the first to complete counts.
void keep_one(const TracedProcess& process, const MpiRecords& mpi, Sequence sequence) {
  Collective* first = nullptr;
  for (Collective& row : mpi.collectives) {
    if (row.sequence != sequence) continue;
    const bool is_first =
        first == nullptr || process.call_at(row.completion).leave < process.call_at(first->completion).leave;
    if (Collective* other = is_first ? std::exchange(first, &row) : &row) other->sequence = Sequence::none;
  }
}

}  // namespace

MpiRecords join_threads(const TracedProcess& process, std::span<Replayed> replayed, ReplayColumns& columns,
                        LocalReport& report) {
  if (replayed.size() == 1) return std::move(replayed.front().mpi);
  std::uint64_t positions = 0;
  std::uint32_t links = 0;
  for (std::size_t i = 0; i < replayed.size(); ++i) {
    process.threads[i].first_position = static_cast<Position>(positions);
    limits::synchronisations.check(positions += process.threads[i].positions);
    rebase(replayed[i].mpi, process.threads[i].first_position, links);
    links += next_row(replayed[i].mpi.links);
  }
  RequestJoiner(report, process, replayed).join();

  const auto by_thread = [](const auto&) { return Ticks{0}; };
  const auto by_call = [&](Position position) { return process.call_at(position).enter; };
  const auto by_posting = [&](const auto& row) { return by_call(posting_of(row)); };
  const auto by_record = [&](const WindowRecord& row) { return by_call(row.position) + row.offset; };
  MpiRecords mpi{merge(replayed, &MpiRecords::links, columns.links, by_thread),
                 merge(replayed, &MpiRecords::sends, columns.sends, by_posting),
                 merge(replayed, &MpiRecords::receives, columns.receives, by_posting),
                 merge(replayed, &MpiRecords::collectives, columns.collectives, by_posting),
                 merge(replayed, &MpiRecords::probes, columns.probes, by_thread),
                 merge(replayed, &MpiRecords::blind_receives, columns.blind_receives, by_call),
                 merge(replayed, &MpiRecords::window_records, columns.window_records, by_record)};
  keep_one(process, mpi, Sequence::init);
  keep_one(process, mpi, Sequence::finalize);
  return mpi;
}

}  // namespace scout
