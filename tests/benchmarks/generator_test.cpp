#include "generator/generator.hpp"

#include "scout/error.hpp"
#include "support/files.hpp"
#include "support/result.hpp"

namespace scout::test {
namespace {

using generator::generate;

TEST(Generator, WritesTheSameRecordsForTheSameSeed) {
  const TemporaryDirectory directory;
  generate({.ranks = 3, .seed = 5}, directory / "first");
  generate({.ranks = 3, .seed = 5}, directory / "again");
  generate({.ranks = 3, .seed = 6}, directory / "other");
  EXPECT_EQ(read_text(directory / "first/traces/2.evt"), read_text(directory / "again/traces/2.evt"));
  EXPECT_NE(read_text(directory / "first/traces/2.evt"), read_text(directory / "other/traces/2.evt"));
}

TEST(Generator, KeepsTheProgramUnderOffsetsAndMappings) {
  const TemporaryDirectory directory;
  generate({.ranks = 9}, directory / "plain");
  generate({.ranks = 9, .clock_offsets = true, .id_mappings = true}, directory / "real");
  const Result plain(scout::analyze(directory / "plain"));
  const Result real(scout::analyze(directory / "real"));
  EXPECT_NE(read_text(directory / "plain/traces/8.evt"), read_text(directory / "real/traces/8.evt"));
  EXPECT_EQ(real.table("bytes_rcvd"), plain.table("bytes_rcvd"));
  EXPECT_NEAR(real.total("mpi_latesender"), plain.total("mpi_latesender"), 1e-6);
}

TEST(Generator, WritesManyRanksInBatchesThatFitTogether) {
  const TemporaryDirectory directory;
  generate({.shape = "ring", .ranks = 300, .events = 10'000}, directory.path());
  const Result result(scout::analyze(directory.path()));
  EXPECT_TRUE(result.defects().empty());
  EXPECT_EQ(result.table("comms_recv").size(), 300);
}

TEST(Generator, RefusesWhatItCannotDo) {
  const TemporaryDirectory directory;
  EXPECT_THROW(generate({.shape = "torus"}, directory / "a"), Error);
  EXPECT_THROW(generate({.ranks = 1}, directory / "b"), Error);
  EXPECT_THROW(generate({.cause = generator::PlantedCause{"nowhere"}}, directory / "c"), Error);
  generate({}, directory / "d");
  EXPECT_THROW(generate({}, directory / "d"), Error);
}

}  // namespace
}  // namespace scout::test
