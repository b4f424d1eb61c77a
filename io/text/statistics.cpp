#include <fmt/core.h>

#include "io/text/formats.hpp"

namespace scout {

std::string trace_stat(std::span<const PatternStatistics> patterns) {
  std::string text =
      "PatternName               Count      Mean    Median      Minimum      Maximum      Sum     Variance    "
      "Quartil25    Quartil75\n";
  for (const PatternStatistics& p : patterns) {
    text += fmt::format("{:<26} {:>9} {:.7f} {:.7f} {:.10f} {:.10f} {:.10f}", describe(p.metric).name, p.count,
                        p.sum / static_cast<double>(p.count), p.median, p.minimum, p.maximum, p.sum);
    if (p.count >= 2) text += fmt::format(" {:.10f}", p.variance);
    if (p.count >= 5) text += fmt::format(" {:.10f} {:.10f}", p.lower_quartile, p.upper_quartile);
    text += '\n';
    for (const PatternStatistics::Instance& instance : p.worst) {
      text += fmt::format("- cnode {} enter: {:.10f} exit: {:.10f} duration: {:.10f} rank: {}\n", instance.path.index(),
                          instance.enter, instance.exit, instance.duration, instance.rank.index());
    }
    text += '\n';
  }
  return text;
}

}  // namespace scout
