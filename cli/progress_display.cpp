#include "cli/progress_display.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <condition_variable>
#include <cstdio>

#include "scout/text.hpp"

namespace scout::cli {
namespace {

using namespace std::chrono_literals;

std::string bar(double fraction) {
  constexpr int width = 30;
  return fmt::format(" [{:<{}}] {:3.0f}%", std::string(static_cast<std::size_t>(fraction * width), '#'), width,
                     100 * fraction);
}

void show(const std::stop_token& stop, const Progress& progress) {
  const bool is_terminal = isatty(STDERR_FILENO) != 0;
  const auto started = std::chrono::steady_clock::now();
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any wake;
  bool has_shown = false;
  for (std::chrono::milliseconds pause = is_terminal ? 500ms : 2s;; has_shown = true) {
    if (wake.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); })) break;
    const auto [stage, fraction] = progress.state();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - started;
    const std::string line =
        is_terminal ? fmt::format("\r{}{}  {:.0f} s\x1b[K", stage, fraction ? bar(*fraction) : "", elapsed.count())
                    : fmt::format("scout: {}{} after {:.0f} s\n", stage,
                                  fraction ? fmt::format(" {:.0f}%", 100 * *fraction) : "", elapsed.count());
    std::fputs(line.c_str(), stderr);
    pause = is_terminal ? 100ms : std::min<std::chrono::milliseconds>(2 * pause, 60s);
  }
  if (is_terminal && has_shown) std::fputs("\r\x1b[K", stderr);
}

}  // namespace

ProgressDisplay::ProgressDisplay(const Progress& progress) : thread_(show, std::cref(progress)) {}

std::string stage_table(std::span<const StageCost> costs, unsigned processes, unsigned threads) {
  const auto row = [&](std::string_view name, auto... cells) {
    return processes == 1 ? fmt::format("{:<16}{:>9}{:>13}{:>8}{:>12}{:>9}", name, cells...)
                          : fmt::format("{:<16}{:>9}{:>13}{:>8}{:>12}{:>9}{:>22}", name, cells...);
  };
  const auto over_mean = [&](PerProcess amount) { return amount.sum > 0 ? amount.most * processes / amount.sum : 1; };
  std::string table = fmt::format("{} {} of {}. Memory, bytes sent and CPU time are the most of any process.\n",
                                  processes, processes == 1 ? "process" : "processes", format_count(threads, "thread"));
  table += row("stage", "time", "peak memory", "rounds", "bytes sent", "CPU", "those over the mean") + '\n';
  const auto add_row = [&](const StageCost& cost) {
    table += row(
        cost.name, format_seconds(cost.seconds), format_bytes(cost.peak_memory.most), cost.rounds,
        format_bytes(cost.bytes.most), format_seconds(cost.work.most),
        fmt::format("{:6.2f}{:6.2f}{:6.2f}", over_mean(cost.peak_memory), over_mean(cost.bytes), over_mean(cost.work)));
    table += cost.note.empty() ? "\n" : "  " + cost.note + "\n";
  };
  StageCost total{.name = "total"};
  for (const StageCost& cost : costs) {
    add_row(cost);
    total.seconds += cost.seconds;
    total.rounds += cost.rounds;
    total.peak_memory = cost.peak_memory;
    total.bytes = {total.bytes.most + cost.bytes.most, total.bytes.sum + cost.bytes.sum};
    total.work = {total.work.most + cost.work.most, total.work.sum + cost.work.sum};
  }
  add_row(total);
  return table;
}

}  // namespace scout::cli
