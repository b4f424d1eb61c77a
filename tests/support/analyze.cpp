#include "support/files.hpp"
#include "support/result.hpp"
#include "support/trace_builder.hpp"

namespace scout::test {

Result analyze(const TraceBuilder& trace, const Options& options, unsigned threads) {
  const TemporaryDirectory directory;
  return Result(analyze_on_threads(trace.write(directory.path()), options, threads));
}

}  // namespace scout::test
