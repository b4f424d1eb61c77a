// An analysis of your own: how long each rank waits for late senders.
#include <iostream>
#include <scout/analysis.hpp>
#include <scout/error.hpp>
#include <scout/text.hpp>
#include <vector>

int main(int argc, char** argv) try {
  if (argc != 2) throw scout::Error("usage: late-senders EXPERIMENT", scout::ExitStatus::usage);
  const scout::Analysis analysis = scout::analyze(argv[1]);
  const scout::System& system = analysis.dimensions->system;

  std::vector<double> by_rank(system.processes.size());
  for (const scout::Cell& cell : analysis.values[index(scout::Metric::mpi_latesender)]) {
    by_rank[system.locations[cell.location].rank] += cell.value;
  }
  for (std::size_t rank = 0; rank < by_rank.size(); ++rank) {
    std::cout << "rank " << rank << ": " << scout::format_seconds(by_rank[rank]) << '\n';
  }
} catch (const scout::Error& error) {
  std::cerr << error.what() << '\n';
  return static_cast<int>(error.status());
}
