// What was run: how it is told without secrets, where it is stored, and what comparisons say of it.
#include <fmt/format.h>

#include <boost/algorithm/string/split.hpp>
#include <nlohmann/json.hpp>

#include "insight/regression/circumstances.hpp"
#include "io/text/command_line.hpp"
#include "runs.hpp"

namespace scout::test {
namespace {

using testing::ElementsAre;
using Words = std::vector<std::string>;

/// Spaces separate the words, and `~` is a space within one.
std::string shown(const std::string& command, const Words& environment = {}) {
  Words words;
  boost::split(words, command, [](char letter) { return letter == ' '; });
  for (std::string& word : words) std::ranges::replace(word, '~', ' ');
  return public_command_line(words, environment);
}

TEST(PublicCommandLine, KeepsWhatTellsRunsApart) {
  for (const char* command :
       {"mpiexec -np 2 --bind-to none --map-by ppr:2:node:PE=4 ./app -n 100 steps=5 --size=3 -DN=4 in.txt",
        "env OMP_NUM_THREADS=4 mpiexec -x UCX_TLS=sm -x PATH --mca btl self,vader ./keyword_search big",
        "mpiexec -genv OMP_PLACES cores -n 2 ./app https://example.org/mesh.h5",
        "srun --export=ALL,OMP_NUM_THREADS=2 --cpu-bind=map_cpu:0,1 ./app"}) {
    EXPECT_EQ(shown(command), command);
  }
  EXPECT_EQ(shown("sh -c mpiexec~./app~>~log it's "), R"(sh -c 'mpiexec ./app > log' 'it'\''s' '')");
}

TEST(PublicCommandLine, HidesWhatMayBeSecret) {
  const std::map<std::string, std::string> expected{
      {"env TOKEN=hush db=hush~hush mpiexec ./app n=1", "env TOKEN=*** db=*** mpiexec ./app n=1"},
      {"/usr/bin/env -u A db=hush ./app", "/usr/bin/env -u A db=*** ./app"},
      {"mpiexec -x KEY=hush -x db=hush ./app", "mpiexec -x KEY=*** -x db=*** ./app"},
      {"mpiexec -x OMPI_MCA_auth_key=hush ./app", "mpiexec -x OMPI_MCA_auth_key=*** ./app"},
      {"mpiexec -genv DB hush -env db=hush ./app", "mpiexec -genv DB *** -env db=*** ./app"},
      {"mpiexec --mca auth_key hush ./app", "mpiexec --mca auth_key *** ./app"},
      {"srun --export=ALL,db=hush,hush ./app", "srun --export=ALL,db=*** ./app"},
      {"./app --password=hush --Api-Key hush -n 1", "./app --password=*** --Api-Key *** -n 1"},
      {"./app db.passwd=hush DB=hush", "./app db.passwd=*** DB=***"},
      {R"(./app {"n":1,"token":"hush"})", R"(./app '{"n":1,"token":***')"},
      {"./app --in=s3://hush:hu/s@h@example.org/a", "./app --in=s3://***@example.org/a"},
      {"./app https://example.org/a?sig=hush", "./app 'https://example.org/a?***'"},
      {"./app -H Authorization:~Basic~hush", "./app -H Authorization:***"},
      {"sh -c A='hush~hush'~./app", "sh -c A=***"},
      {"sh -c cd~a;~export~db=hush;~./app", "sh -c 'cd a; export db=***'"},
      {"sh -c ./app~--token~'hush~hush'", "sh -c './app --token ***'"},
      {"python3 -c password~=~'hush'", "python3 -c 'password ***'"}};
  for (const auto& [command, line] : expected) EXPECT_EQ(shown(command), line);
}

TEST(PublicCommandLine, HidesTheSecretsOfTheEnvironmentAnywhere) {
  EXPECT_EQ(shown("/proc/app -phushhush hushhush2 normal",
                  {"DB_PASSWORD=hushhush", "CI_TOKEN=hushhush2", "PWD=/proc/", "USE_KEYS=p", "MODE=normal"}),
            "/proc/app -p*** *** normal");
}

TEST(PublicCommandLine, IsOneLineOfBoundedLength) {
  EXPECT_EQ(shown("a\nb\x1b"), R"('a\x0ab\x1b')");
  EXPECT_LT(public_command_line(Words(100'000, "input.dat"), {}).size(), 2100);
}

std::string hosts_of(const Words& names) {
  System system{.nodes = {{"machine"}}};
  for (const std::string& name : names) {
    system.processes.push_back({.node = NodeId{system.nodes.size()}});
    system.nodes.push_back({name});
  }
  return host_list(system);
}

TEST(HostList, JoinsConsecutiveNumbers) {
  EXPECT_EQ(hosts_of({"n10", "login", "n08", "n09", "n14", "n08"}), "login,n[08-10],n14");
  EXPECT_EQ(hosts_of({"n9.a", "n10.a", "n11.b", "7"}), "7,n[9-10].a,n11.b");
  Words scattered;
  for (int number = 0; number < 10'000; number += 2) scattered.push_back(fmt::format("n{}", number));
  EXPECT_THAT(hosts_of(scattered), testing::AllOf(testing::SizeIs(testing::Lt(600)), HasSubstr(",... (5,000 hosts)")));
}

TEST(Circumstances, DifferOnlyInWhatBothRunsKnow) {
  const std::string start = "mpiexec -np 2 --bind-to core ./solver --mesh a.h5 ";
  const std::vector<NamedProvenance> runs{{{.hosts = "n1"}, "A"},
                                          {{start + "--steps 5 -v -w -x", "1", "n2", "MPICH 4"}, "B"},
                                          {{start + "--steps 7 -v -w -x", "2", "n1", "MPICH 4"}, "C"}};
  EXPECT_THAT(differing_circumstances(runs),
              ElementsAre("The commands differ: B has `... a.h5 --steps 5 -v -w ...`, and C has "
                          "`... a.h5 --steps 7 -v -w ...`.",
                          "The hosts differ: A has `n1`, and B has `n2`."));
}

class WhatWasRun : public RegressionTest {
 protected:
  std::string run_of(const std::string& command, const std::string& mpi = "MPICH 4") {
    const std::filesystem::path run = record({});
    write_text(run / "scout.run",
               fmt::format("SCOUT::COMMAND={}\nSCOUT::DATE=2026-03-01T14:05:09Z\nSCOUT::MPI={}\n", command, mpi));
    return run;
  }

  const std::string baseline = directory / "baseline.toml";
};

TEST_F(WhatWasRun, IsInEveryReport) {
  const std::filesystem::path run = run_of("./app \"<1>\"");
  ASSERT_TRUE(ended_with(run_scout({run, "--hdf5"}), 0));
  ASSERT_TRUE(ended_with(run_scout({"examine", run / "scout.cubex", "--output", directory / "again"}), 0));
  for (const std::filesystem::path& folder : {run, directory / "again"}) {
    const nlohmann::json facts = nlohmann::json::parse(read_text(folder / "scout.json"))["run"];
    EXPECT_EQ(facts["command"], "./app \"<1>\"");
    EXPECT_EQ(facts["date"], "2026-03-01T14:05:09Z");
    EXPECT_EQ(facts["hosts"], "n0");
    EXPECT_EQ(facts["mpi"], "MPICH 4");
  }
  const std::string script = "import h5py, sys; print(h5py.File(sys.argv[1]).attrs['command'])";
  EXPECT_EQ(test::run({"/usr/bin/python3", "-c", script, run / "scout.h5"}).out, "./app \"<1>\"\n");
}

TEST_F(WhatWasRun, IsComparedByDiff) {
  const std::string first = run_of("./app 1");
  const std::string same = run_scout({"diff", first, run_of("./app 1")}).out;
  EXPECT_THAT(same, HasSubstr("A: " + first + ", recorded 2026-03-01T14:05:09Z\n"));
  EXPECT_THAT(same, Not(HasSubstr("differ")));
  const std::string other = run_of("./app 2");
  EXPECT_THAT(run_scout({"diff", first, other}).out, HasSubstr("The commands differ"));
  EXPECT_THAT(run_scout({"diff", first, record({}), other}).out, HasSubstr("The commands differ"));
  EXPECT_EQ(nlohmann::json::parse(run_scout({"diff", "--json", first, other}).out)["after"]["command"], "./app 2");
}

TEST_F(WhatWasRun, IsNotedByACheckThatStillPasses) {
  const Outcome learnt = run_scout({"baseline", run_of("./app \"1\""), run_of("./app 2"), "-o", baseline});
  EXPECT_THAT(learnt.out, HasSubstr("The commands differ"));
  EXPECT_THAT(run_scout({"check", run_of("./app \"1\""), "--baseline", baseline}).out, Not(HasSubstr("differ")));
  const Outcome checked = run_scout(
      {"check", run_of("./app \"1\"", "MPICH 5"), "--baseline", baseline, "--junit", directory / "junit.xml"});
  const std::string note = "The MPI libraries differ: the baseline of 2026-03-01 has `MPICH 4`, and this run has";
  EXPECT_EQ(checked.status, 0) << checked;
  EXPECT_THAT(checked.out, HasSubstr("note  " + note));
  EXPECT_THAT(read_text(directory / "junit.xml"), HasSubstr(note));
}

}  // namespace
}  // namespace scout::test
