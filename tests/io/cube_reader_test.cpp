#include "scout/cube_reader.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <zlib.h>

#include <boost/algorithm/string/replace.hpp>
#include <random>

#include "insight/hierarchy.hpp"
#include "io/cube/stored_summary.hpp"
#include "io/cube/tar.hpp"
#include "io/cube/writer.hpp"
#include "io/text/formats.hpp"
#include "scout/error.hpp"
#include "support/files.hpp"
#include "support/result.hpp"

namespace scout::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// The members of a report, by name, spelled out byte by byte.
using Members = std::map<std::string, std::string>;

/// The call tree is a(b(d), c). Rank 1 comes first in the file, and has the first column.
constexpr std::string_view foreign_anchor = R"(<cube version="4.4">
<attr key="Creator" value="a &amp; b"/><attr key="scout.cause_links" value="3 0 2 0 1.5 "/>
<metrics>
  <metric id="7" type="INCLUSIVE"><uniq_name>time</uniq_name><dtype>DOUBLE</dtype><uom>sec</uom></metric>
  <metric id="1" type="EXCLUSIVE"><uniq_name>min_time</uniq_name><dtype>MINDOUBLE</dtype>
    <metric id="2" type="EXCLUSIVE"><uniq_name>visits</uniq_name><dtype>UINT64</dtype><uom>occ</uom></metric>
  </metric>
</metrics>
<program>
  <region id="0" mod="a.c" begin="3" end="-1"><name>a</name></region><region id="1"><name>b&#27;[2J</name></region>
  <region id="2"><name>MPI_Recv</name><paradigm>mpi</paradigm></region><region id="3"><name>d</name></region>
  <cnode id="0" calleeId="0"><cnode id="1" calleeId="1"><cnode id="3" calleeId="3"/></cnode><cnode id="2" calleeId="2"/></cnode>
</program>
<system><systemtreenode Id="0"><name>node n</name><class>node</class>
  <locationgroup Id="0"><rank>1</rank><location Id="0"><rank>0</rank><type>thread</type></location></locationgroup>
  <locationgroup Id="1"><rank>0</rank><location Id="1"><rank>0</rank><type>thread</type></location></locationgroup>
</systemtreenode>
<topologies><cart name="line" ndims="1"><dim size="2" periodic="true"/><coord locId="0">1</coord></cart></topologies>
</system></cube>)";

struct Dialect {
  bool is_swapped = false;
  bool is_compressed = false;

  template <class Number>
  [[nodiscard]] std::string bytes(std::initializer_list<Number> numbers) const {
    std::string all;
    for (const Number& number : numbers) {
      std::string one(reinterpret_cast<const char*>(&number), sizeof number);
      all += is_swapped ? std::string(one.rbegin(), one.rend()) : one;
    }
    return all;
  }

  /// Dense without rows.
  [[nodiscard]] std::string index(std::initializer_list<std::uint32_t> rows) const {
    const std::string head = "CUBEX.INDEX" + bytes({1}) + std::string(2, 0);
    return rows.size() == 0 ? head + '\3' : head + '\1' + bytes({static_cast<int>(rows.size())}) + bytes(rows);
  }

  template <class Number>
  [[nodiscard]] std::string data(std::initializer_list<std::initializer_list<Number>> rows) const {
    std::string table;
    std::string content;
    for (std::size_t offset = 0; const auto row : rows) {
      const std::string stored = is_compressed ? deflated(bytes(row), MAX_WBITS) : bytes(row);
      table += bytes({std::exchange(offset, offset + 8 * row.size()), content.size(), stored.size()});
      content += stored;
    }
    return is_compressed ? "ZCUBEX.DATA" + bytes({rows.size()}) + table + content : "CUBEX.DATA" + content;
  }

  static std::string deflated(std::string text, int window_bits) {
    std::string out(text.size() + 100, 0);
    z_stream stream{.next_in = reinterpret_cast<Bytef*>(text.data()),
                    .avail_in = static_cast<uInt>(text.size()),
                    .next_out = reinterpret_cast<Bytef*>(out.data()),
                    .avail_out = static_cast<uInt>(out.size())};
    deflateInit2(&stream, 1, Z_DEFLATED, window_bits, 8, Z_DEFAULT_STRATEGY);
    deflate(&stream, Z_FINISH);
    deflateEnd(&stream);
    return out.substr(0, stream.total_out);
  }

  [[nodiscard]] Members report() const {
    const std::string xml(foreign_anchor);
    return {{"anchor.xml", is_compressed ? deflated(xml, 16 + MAX_WBITS) : xml},
            {"7.index", index({})},
            {"7.data", data<double>({{10, 20}, {4, 0}, {1, 2}, {3, 0}})},
            {"2.index", index({2, 3})},
            {"2.data", data<std::uint64_t>({{5, 0}, {6, 7}})},
            {"remapping.spec", "not ours"}};
  }
};

std::string tar_of(const Members& members) {
  std::string tar;
  for (const auto& [name, content] : members) {
    tar += cube::tar_header(name, content.size()) + content;
    tar.resize(cube::tar_padded(tar.size()));
  }
  return tar + std::string(cube::tar_trailer, 0);
}

class CubeReader : public testing::Test {
 protected:
  Report read(const std::string& tar, const MetricFilter& wanted = {}) {
    write_text(file, tar);
    return read_cube(file, wanted);
  }

  void expect_error(const std::string& tar, const std::string& cause) {
    EXPECT_THAT([&] { read(tar); }, ThrowsMessage<Error>(AllOf(HasSubstr(file.string()), HasSubstr(cause))));
  }

  void expect_error_with(const std::string& member, const std::string& content, const std::string& cause) {
    Members members = Dialect().report();
    members[member] = content;
    if (content.empty()) members.erase(member);
    expect_error(tar_of(members), cause);
  }

  TemporaryDirectory directory;
  std::filesystem::path file = directory / "report.cubex";
};

TEST_F(CubeReader, ReadsEveryDialect) {
  for (const Dialect dialect : {Dialect{false, false}, {true, false}, {false, true}, {true, true}}) {
    const Result report(read(tar_of(dialect.report())));
    const std::string b = "a/b\\x1b[2J";
    EXPECT_EQ(
        report.table("time"),
        (Table{{"a@0", 20}, {"a@1", 10}, {b + "@1", 4}, {"a/MPI_Recv@0", 2}, {"a/MPI_Recv@1", 1}, {b + "/d@1", 3}}));
    EXPECT_EQ(report.table("visits"), (Table{{b + "/d@1", 5}, {"a/MPI_Recv@0", 7}, {"a/MPI_Recv@1", 6}}));
  }
}

TEST_F(CubeReader, KeepsTheDefinitions) {
  const Dimensions dimensions = read(tar_of(Dialect().report())).dimensions;
  EXPECT_EQ(dimensions.attributes.at("Creator"), "a & b");
  ASSERT_EQ(dimensions.metrics.size(), 2);  // a minimum cannot be added up
  EXPECT_FALSE(dimensions.metrics[1].parent);
  EXPECT_THAT(dimensions.names_of(PathId{2}), ElementsAre("a", "MPI_Recv"));
  EXPECT_EQ(dimensions.region_of(PathId{2}).region_class, RegionClass::mpi);
  EXPECT_EQ(dimensions.regions[0].first_line, 3);
  EXPECT_EQ(dimensions.regions[0].last_line, 0);
  EXPECT_EQ(dimensions.system.topologies.at(0).coordinates.at(0).location, 1);
}

TEST_F(CubeReader, LoadsOnlyTheWantedMetrics) {
  const Report report = read(tar_of(Dialect().report()), [](const auto& metric) { return metric.name == "visits"; });
  EXPECT_EQ(report.values[0].size(), 0);
  EXPECT_EQ(report.values[1].size(), 3);
}

TEST_F(CubeReader, ReadsBackAVeryDeepTreeAndItsSummary) {
  Report report = read(tar_of(Dialect().report()));
  while (report.dimensions.tree.size() < 100'000) {
    report.dimensions.tree.push_back({PathId{report.dimensions.tree.size() - 1}, RegionId{3}});
  }
  report.values[1].push_back({PathId{99'999}, LocationId{1}, 42});
  store_summary({.events = 9,
                 .damaged_files = {"0.evt", "1.evt"},
                 .correction = Correction{.violations = 3, .largest_shift = 1e-7},
                 .efficiency_times = {.window = 0.1, .max_outside_mpi = 1.0 / 3},
                 .cause_links = {{PathId{3}, true, PathId{2}, WaitKind::scan, 1.5}}},
                report.dimensions);
  write_cube(file, report.dimensions, report.values);

  const Report again = read_cube(file);
  EXPECT_EQ(again.dimensions.tree.size(), 100'000);
  EXPECT_TRUE(std::ranges::any_of(again.values[1], [](const Cell& c) { return c.path == 99'999 && c.value == 42; }));
  const Summary summary = stored_summary(again.dimensions);
  EXPECT_EQ(summary.events, 9);
  EXPECT_THAT(summary.damaged_files, ElementsAre("0.evt", "1.evt"));
  EXPECT_EQ(summary.correction.value_or(Correction()).largest_shift, 1e-7);
  EXPECT_EQ(summary.efficiency_times.max_outside_mpi, 1.0 / 3);
  EXPECT_THAT(summary.cause_links, ElementsAre(testing::FieldsAre(3, true, 2, WaitKind::scan, 1.5)));
}

TEST_F(CubeReader, ForgivesOnlyTheChecksumsOfCubeW48) {
  Members members = Dialect().report();
  members["1.skipped"] = std::string(200'000, 'x');
  const auto with_checksums_less = [&](int error) {
    std::string tar = tar_of(members);
    for (std::size_t magic = tar.find("ustar"); magic != tar.npos; magic = tar.find("ustar", magic + 1)) {
      const std::size_t field = magic - 257 + 148;
      tar.replace(field, 6, fmt::format("{:06o}", std::stoi(tar.substr(field, 6), nullptr, 8) - error));
    }
    return tar;
  };
  EXPECT_EQ(Result(read(with_checksums_less(32))).total("visits"), 18);
  expect_error(with_checksums_less(31), "not a tar archive");
}

TEST_F(CubeReader, KnowsTimeAndVisitsByTheirTitles) {
  Members members = Dialect().report();
  boost::replace_first(members["anchor.xml"], "<uniq_name>time", "<disp_name>Time</disp_name><uniq_name>met_time");
  boost::replace_first(members["anchor.xml"], "<uniq_name>visits",
                       "<disp_name>Visits</disp_name><uniq_name>met_visits");
  const Dimensions dimensions = read(tar_of(members)).dimensions;
  EXPECT_EQ(dimensions.find_metric("time"), 0);
  EXPECT_EQ(dimensions.find_metric("visits"), 1);
}

TEST_F(CubeReader, TakesNoAcceleratorForARank) {
  const auto ranks_with = [&](const std::string& attribute) {
    std::string xml(foreign_anchor);
    boost::replace_first(xml, "<rank>1</rank>", "<name>second</name><rank>1</rank>");
    boost::replace_first(
        xml, "</systemtreenode>",
        R"(<systemtreenode Id="1"><name>GPU</name><locationgroup Id="2"><rank>0</rank><type>accelerator</type>)" +
            attribute +
            R"(<location Id="2"><rank>0</rank><type>accelerator stream</type></location></locationgroup></systemtreenode></systemtreenode>)");
    const System system = read(tar_of({{"anchor.xml", xml}})).dimensions.system;
    EXPECT_EQ(system.processes.size(), 2);
    std::string ranks;
    for (const Location& location : system.locations)
      ranks += std::to_string(location.rank) + (location.is_accelerator ? "a " : " ");
    return ranks;
  };
  EXPECT_EQ(ranks_with(""), "0 0a 1 ");
  EXPECT_EQ(ranks_with(R"(<attr key="creator" value="second"/>)"), "0 1 1a ");
}

TEST_F(CubeReader, NamesTheDamage) {
  const Dialect plain;
  expect_error("", "empty");
  expect_error(std::string(2000, 'x'), "not a tar archive");
  expect_error(tar_of(plain.report()).substr(0, 5000), "cut short");
  expect_error_with("anchor.xml", "", "no anchor.xml");
  expect_error_with("anchor.xml", "<cube><metrics>", "not well-formed");
  expect_error_with("anchor.xml", "\x1f\x8b nonsense", "cannot be decompressed");
  expect_error_with("2.index", "", "2.index is missing");
  expect_error_with("2.data", "", "2.data is missing");
  expect_error_with("2.index", plain.index({2, 2}), "2.index is not an index");
  expect_error_with("2.index", plain.index({2, 4}), "2.data has a row for no call path");
  expect_error_with("2.index", plain.index({1, 2, 3}), "2.data does not fit its index");
  expect_error_with("7.data", plain.data<double>({{NAN, 0}, {0, 0}, {0, 0}, {0, 0}}), "7.data holds an absurd value");
  expect_error(cube::tar_header("anchor.xml", std::uint64_t{1} << 32) + std::string(2000, ' '),
               "larger than the limit");
}

TEST_F(CubeReader, DoesNotWaitForAPipe) {
  ASSERT_EQ(mkfifo(file.c_str(), 0600), 0);
  EXPECT_THAT([&] { read_cube(file); }, ThrowsMessage<Error>(HasSubstr("not a regular file")));
}

TEST_F(CubeReader, FindsTheReportOfAnExperiment) {
  EXPECT_THAT([&] { find_report(directory.path()); }, ThrowsMessage<Error>(HasSubstr("To analyse its trace")));
  for (const char* better : {"profile.cubex", "scout.partial.cubex", "scout.cubex"}) {
    write_text(directory / better, "");
    EXPECT_EQ(find_report(directory.path()), directory / better);
  }
  write_text(directory / "traces.otf2", "");
  EXPECT_EQ(find_report(directory / "traces.otf2"), directory / "scout.cubex");
}

/// A report that opens goes through all that `scout examine` does with it. Anything but an `Error` fails the test.
TEST_F(CubeReader, SurvivesRandomDamage) {
  constexpr int trials = 400;
  std::mt19937 random(1);
  int refused = 0;
  for (int trial = 0; trial < trials; ++trial) {
    Members members = Dialect{trial % 2 == 0, trial % 3 == 0}.report();
    std::string& victim = trial % 4 == 1 ? members["anchor.xml"] : std::next(members.begin(), trial % 5)->second;
    const std::size_t place = random() % victim.size();
    const std::size_t digit = victim.find_first_of("0123456789", place);
    switch (random() % 4) {
      case 0: victim.erase(place, 1 + random() % 40); break;
      case 1: victim[place] = static_cast<char>(random()); break;
      default: victim[digit == std::string::npos ? place : digit] = static_cast<char>('0' + random() % 10);
    }
    std::string tar = tar_of(members);
    if (trial % 50 == 0) tar.resize(random() % tar.size());
    try {
      Report report = read(tar);
      normalise(report);
      const Summary summary = stored_summary(report.dimensions);
      const Assessment assessment = assess(report.dimensions, report.values, summary);
      EXPECT_THAT(terminal_screen(report.dimensions, summary, assessment), Not(HasSubstr("\x1b")));
      EXPECT_THAT(result_json(report.dimensions, summary, assessment), HasSubstr("format_version"));
      derive_hierarchy(report.dimensions, report.values);
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, trials / 4);
  EXPECT_LT(refused, trials * 3 / 4);
}

}  // namespace
}  // namespace scout::test
