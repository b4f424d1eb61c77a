// The tests of `Workers` run on threads, and once more on processes.
#include "analyzer/comm/exchange.hpp"

#include <gmock/gmock.h>
#include <mpi.h>

#include <numeric>

#include "analyzer/analysis.hpp"
#include "analyzer/comm/network.hpp"
#include "analyzer/progress.hpp"
#include "support/command.hpp"
#include "support/trace_builder.hpp"

namespace scout::test {
namespace {

class Workers : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    int provided = 0;
    if (is_launched()) MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  }
  static void TearDownTestSuite() {
    if (is_launched()) MPI_Finalize();
  }
  /// More than 16 workers make a reduction take two levels.
  static void on_all(const std::function<void(Exchange&)>& work) {
    Network network(is_launched());
    run_workers(network, is_launched() ? 2 : 19, work);
  }
};

TEST_F(Workers, ReduceInTheOrderOfTheirIds) {
  on_all([](Exchange& exchange) {
    const auto append = [](auto& all, const auto& more) { all.insert(all.end(), more.begin(), more.end()); };
    std::vector<std::uint32_t> expected(exchange.size());
    std::iota(expected.begin(), expected.end(), 0);
    EXPECT_EQ(exchange.all_reduce(std::vector{exchange.self().index()}, append), expected);
  });
}

TEST_F(Workers, GetTheMailOfEachSenderInOrder) {
  struct Letter {
    WorkerId from;
    std::uint32_t number;
  };
  static constexpr std::uint32_t letters = 20'000;  // enough for several rounds
  on_all([](Exchange& exchange) {
    std::vector<std::uint32_t> next(exchange.size());
    Mailbox<Letter> mail(exchange,
                         [&](const Letter& letter) { next[letter.from] += letter.number == next[letter.from]; });
    for (std::uint32_t number = 0; number < letters; ++number) {
      for (WorkerId to{0}; to < exchange.size(); ++to) mail.post(to, Letter{exchange.self(), number});
    }
    mail.finish();
    EXPECT_EQ(next, std::vector(exchange.size(), letters));
  });
}

TEST_F(Workers, DeliverRepliesBeforeTheyFinish) {
  on_all([](Exchange& exchange) {
    std::uint32_t seen = 0;
    const WorkerId neighbour{(exchange.self() + 1) % exchange.size()};
    Mailbox<int> mail(exchange, [&](int hops) { ++seen, hops > 1 ? mail.reply(neighbour, hops - 1) : void(); });
    mail.post(neighbour, 5);
    mail.finish();
    EXPECT_EQ(seen, 5);
  });
}

TEST_F(Workers, SpendNoRoundOnAHopOfAChain) {
  on_all([](Exchange& exchange) {
    const std::uint32_t laps = 50;
    std::uint32_t seen = 0;
    const WorkerId neighbour{(exchange.self() + 1) % exchange.size()};
    Mailbox<std::uint32_t> mail(
        exchange, [&](std::uint32_t hops) { ++seen, hops > 1 ? mail.reply(neighbour, hops - 1) : void(); });
    const std::uint64_t rounds = exchange.traffic().rounds;
    mail.run_until_quiescent([&, has_started = !exchange.is_first()]() mutable {
      if (!std::exchange(has_started, true)) mail.reply(neighbour, laps * exchange.size());
      return false;
    });
    EXPECT_EQ(seen, laps);
    EXPECT_LT(exchange.traffic().rounds - rounds, 5);
  });
}

TEST_F(Workers, AllEndWithTheErrorOfOneThatFailsInAChain) {
  const auto work = [](Exchange& exchange) {
    Mailbox<int> mail(exchange, [&](int) { throw Error("the disk is full"); });
    mail.run_until_quiescent([&, has_started = false]() mutable {
      if (!std::exchange(has_started, true)) mail.reply(WorkerId{3}, 0);
      return false;
    });
  };
  EXPECT_THAT([&] { on_all(work); }, testing::ThrowsMessage<Error>("the disk is full"));
}

TEST_F(Workers, AllEndWithTheErrorOfOne) {
  const auto work = [](Exchange& exchange) {
    if (exchange.self() == 3) throw Error("the disk is full", ExitStatus::partial);
    while (true) exchange.barrier();
  };
  EXPECT_THAT([&] { on_all(work); }, testing::ThrowsMessage<Error>("the disk is full"));
}

TEST_F(Workers, LeaveTheMessagesOfTheProgramAlone) {
  if (!is_launched()) GTEST_SKIP() << "it needs MPI";
  std::array<char, 256> buffer{};
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(buffer.data(), buffer.size(), MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
  on_all([](Exchange& exchange) { exchange.all_reduce(1, [](int& sum, int more) { sum += more; }); });
  int has_arrived = 0;
  MPI_Test(&request, &has_arrived, MPI_STATUS_IGNORE);
  ASSERT_EQ(has_arrived, 0);
  MPI_Cancel(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

TEST_F(Workers, SpendNoRoundOnEachCycleOfASpreadGraph) {
  static constexpr Ticks cycles = 1000;
  TraceBuilder trace(6);
  for (std::uint32_t rank = 0; rank < 6; ++rank) {
    for (Ticks at = 0; at < 40 * cycles; at += 40) {
      trace.rank(rank).compute(at, at + 10).receive(at + 10, at + 20, {.from = (rank + 5) % 6});
      trace.rank(rank).send(at + 30, at + 31, {.to = (rank + 1) % 6});
    }
  }
  const TemporaryDirectory directory;
  const std::filesystem::path anchor = trace.write(directory.path()) / "traces.otf2";
  const Options options{.time_correction = TimeCorrection::never, .sweep_placement = SweepPlacement::spread};
  const auto broken_cycles = [](const Analysis& analysis) { return analysis.summary.defects.back().count; };
  const std::uint64_t expected = broken_cycles(scout::analyze(anchor, options, 1));
  EXPECT_GE(expected, cycles);
  Progress progress;
  on_all([&](Exchange& exchange) {
    const Analysis analysis = scout::analyze(exchange, anchor, options, progress);
    EXPECT_LT(exchange.traffic().rounds, cycles);
    EXPECT_TRUE(!exchange.is_first() || broken_cycles(analysis) == expected);
  });
}

TEST(Processes, PassTheTestsOfWorkers) {
  const Outcome outcome =
      run({std::filesystem::read_symlink("/proc/self/exe"), "--gtest_filter=Workers.*"}, {.processes = 3});
  EXPECT_EQ(outcome.status, 0) << outcome;
}

}  // namespace
}  // namespace scout::test
