#include "analyzer/hdf5_export.hpp"

#include <numeric>

namespace scout {

Hdf5Export::Hdf5Export(Exchange& exchange, const std::filesystem::path& file) : exchange_(exchange) {
  if (exchange.is_first()) file_.emplace(file);
}

/// The rows of each worker follow those of the one before.
template <class Row>
void Hdf5Export::write_table(std::uint64_t own_rows, auto for_each_row) {
  const auto counts = exchange_.all_reduce(std::vector{own_rows}, concatenate);
  if (file_) file_->create_table(Row::table, std::reduce(counts.begin(), counts.end()));

  // Workers take turns in groups, so that the writer never holds a piece from each of them.
  constexpr std::uint32_t group = 128;
  for (std::uint32_t turn = 0; turn * group < exchange_.size(); ++turn) {
    Mailbox<Hdf5Piece> mail(exchange_, [&](const Hdf5Piece& piece, const std::byte* bytes) {
      if (file_) file_->store(piece, bytes);
    });
    if (exchange_.self() / group == turn) {
      Hdf5Encoder<Row> encoder(std::reduce(counts.begin(), counts.begin() + exchange_.self()),
                               [&](const Hdf5Piece& piece, auto bytes) { mail.post(WorkerId{0}, piece, bytes); });
      for_each_row([&](const Row& row) { encoder.push_back(row); });
      encoder.flush();
    }
    mail.finish();
  }
}

void Hdf5Export::write_waits(const Context& context, const LocalTrace& trace, const Waits& waits) {
  context.begin_stage("export waits");
  std::uint64_t count = waits.listed.size();
  for (const auto& points : waits.points)
    count += static_cast<std::uint64_t>(std::ranges::count_if(points, tells_its_wait));

  const Definitions& definitions = context.definitions;
  write_table<Hdf5Wait>(count, [&](auto add_row) {
    const auto add = [&](const ListedWait& wait) {
      add_row({static_cast<std::uint32_t>(describe(wait.kind).metric.id), wait.path, wait.location, wait.cause,
               definitions.seconds(trace.focus.run_time(wait.enter)), definitions.seconds(wait.wait)});
    };
    for (const Thread& thread : trace.threads) {
      for (const SyncPoint& point : waits.points[thread.location]) {
        if (!tells_its_wait(point)) continue;
        const Call call = thread.call_at(point.position);
        add({point.sync.kind(), call.path, thread.location, point.cause.location, call.enter, point.wait});
      }
    }
    for (const ListedWait& wait : waits.listed) add(wait);
  });
}

void Hdf5Export::finish(const Analysis& analysis, Progress& progress) {
  progress.begin(exchange_, "export values");
  const Dimensions& dimensions = *analysis.dimensions;
  Values exclusive(analysis.values.size());
  std::vector<std::span<const Cell>> by_metric;
  std::uint64_t count = 0;
  for (std::size_t metric = 0; metric < exclusive.size(); ++metric) {
    const bool is_inclusive = dimensions.metrics[metric].is_inclusive;
    if (is_inclusive) exclusive[metric] = to_exclusive(analysis.values[metric], dimensions.tree);
    count += by_metric.emplace_back((is_inclusive ? exclusive : analysis.values)[metric].rows()).size();
  }
  write_table<Hdf5Value>(count, [&](auto add) {
    for (std::uint32_t metric = 0; metric < by_metric.size(); ++metric) {
      for (const Cell& cell : by_metric[metric]) add({metric, cell.path, cell.location, cell.value});
    }
  });
  if (file_) file_->finish(dimensions, analysis.summary);
}

}  // namespace scout
