// Different call paths on one screen must read differently.
#include "insight/names.hpp"

#include <random>

#include "regression/runs.hpp"

namespace scout::test {
namespace {

using Names = std::vector<std::string>;
using testing::ElementsAre;

Names shown_together(const std::vector<Names>& paths) {
  NameTree tree;
  std::vector<PathId> ids;
  ids.reserve(paths.size());
  for (const Names& path : paths) ids.push_back(tree.add(path));
  Names texts;
  for (const PathId id : ids) texts.push_back(tree.format(id, ids));
  return texts;
}

TEST(PathNames, ShowEachCallerAtWhichPathsPart) {
  const auto through = [](const char* equation, const char* solver) {
    return Names{"main", equation, "solve", solver, "update_matrix_interfaces", "waitRequests", "MPI_Waitall"};
  };
  EXPECT_THAT(shown_together({through("p", "Amul"), through("U", "Amul"), through("p", "smooth")}),
              ElementsAre("p/.../Amul/.../waitRequests/MPI_Waitall", "U/.../Amul/.../waitRequests/MPI_Waitall",
                          "smooth/.../waitRequests/MPI_Waitall"));
  EXPECT_THAT(shown_together({through("p", "Amul")}), ElementsAre(".../waitRequests/MPI_Waitall"));
}

TEST(PathNames, ShowAsMuchOfANameAsItTakes) {
  EXPECT_THAT(shown_together({{"a::B::run()"}, {"c::B::run()"}, {"a::C::run()"}}),
              ElementsAre("a::B::run", "c::B::run", "C::run"));
  EXPECT_THAT(shown_together({{"_Z1fi"}, {"_Z1fd"}}), ElementsAre("f(int)", "f(double)"));
  EXPECT_THAT(shown_together({{"Foam::fvMatrix<double>::solve(Foam::dictionary const&)"},
                              {"Foam::fvMatrix<Foam::Vector<double> >::solve(Foam::dictionary const&)"}}),
              ElementsAre("fvMatrix::solve[double]", "fvMatrix::solve[Foam::Vector]"));
  EXPECT_THAT(shown_together({{"read/write"}, {"read", "write"}}), ElementsAre("\"read/write\"", "read/write"));
}

TEST(PathNames, DifferForAnyDifferentPaths) {
  Names names{"f",
              "g",
              "f/g",
              "...",
              "f(int)",
              "f(int, int)",
              "_Z1fi",
              "_Z1fi.constprop.0",
              "_Z1fi.isra.0",
              "_ZN4heat4step17h0123456789abcdefE",
              "_ZN4heat4step17h0123456789abcdeeE",
              std::string(70, 'x') + "a",
              std::string(70, 'x') + "b",
              std::string(70, 'x') + "é"};
  for (const std::string scope : {"", "a::", "b::", "a::b::", "(anonymous namespace)::"}) {
    for (const char* arguments : {"<int>", "<int*>", "<int, 2>", "<int, 21>", "<long, 2>", "<std::pair<int, int> >"}) {
      for (const char* rest : {"()", "() const", "(Foam::dictionary const&, Foam::word const&)"}) {
        names.push_back("void " + scope + "Matrix" + arguments + "::solve" + rest);
      }
    }
  }
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    const std::size_t choice = seed % 3 == 0 ? 14 : names.size();
    const auto any_name = [&] { return names[random() % choice]; };
    // Each path is an earlier one with one name changed, added or removed.
    std::vector<Names> paths{Names(1 + random() % 10)};
    std::ranges::generate(paths[0], any_name);
    while (paths.size() < 2 + seed % 30) {
      Names path = paths[random() % paths.size()];
      auto place = path.begin() + static_cast<std::ptrdiff_t>(random() % path.size());
      if (random() % 4 > 0) place = path.erase(place);
      if (random() % 4 > 0 || path.empty()) path.insert(place, any_name());
      paths.push_back(path);
    }
    const Names texts = shown_together(paths);
    for (std::size_t i = 0; i < paths.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        ASSERT_EQ(texts[i] == texts[j], paths[i] == paths[j])
            << "seed " << seed << ": " << texts[i] << ", " << texts[j];
      }
    }
  }
}

using PathsOnScreens = RegressionTest;

TEST_F(PathsOnScreens, DifferInADiffInACheckAndInItsJunitFile) {
  const auto record_waits = [&](Ticks wait) {
    TraceBuilder trace(2);
    for (Ticks time = 0; const char* equation : {"pressure", "velocity"}) {
      const Ticks end = time + 10 + wait;
      trace.rank(0).compute(time, end).send(end, end, {.to = 1});
      trace.rank(1).enter(time, equation).enter(time, "update_matrix_interfaces").enter(time, "waitRequests");
      trace.rank(1).receive(time + 10, end, {.from = 0}).leave(end).leave(end).leave(end);
      time = end;
    }
    return std::string(trace.write(directory / std::to_string(wait)));
  };
  const auto has_both = testing::AllOf(HasSubstr(" in pressure/.../waitRequests/MPI_Recv"),
                                       HasSubstr(" in velocity/.../waitRequests/MPI_Recv"));
  const std::string run = record_waits(9);
  EXPECT_THAT(run_scout({"diff", record_waits(1), run}).out, has_both);
  write_text(directory / "rules.toml", R"(rule = [{metric = "waiting", under = "pressure", max = 0},
                                                  {metric = "waiting", under = "velocity", max = 0}])");
  EXPECT_THAT(run_scout({"check", run, "--rules", directory / "rules.toml", "--junit", directory / "junit.xml"}).out,
              has_both);
  EXPECT_THAT(read_text(directory / "junit.xml"), has_both);
}

}  // namespace
}  // namespace scout::test
