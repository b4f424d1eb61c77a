// What each folder may include, by the compiler's own options for it.
#include <gtest/gtest.h>
#include <regex>

#include "support/command.hpp"

namespace scout::test {
namespace {

bool finds(std::vector<std::string> options, const std::string& header) {
  options.insert(options.begin(), SCOUT_CXX);
  options.insert(options.end(), {"-std=c++20", "-MM", "-include", header, "-x", "c++", "/dev/null"});
  const TemporaryDirectory elsewhere;
  return run(options, {.directory = elsewhere.path()}).status == 0;
}

bool may_include(const std::string& layer, const std::string& header) {
  const std::string commands = read_text(std::filesystem::path(SCOUT_BUILD_DIR) / "compile_commands.json");
  const std::size_t end = commands.find(" -o CMakeFiles/scout-" + layer + ".dir/");
  const std::size_t begin = commands.rfind('\n', end);
  const std::string command = commands.substr(begin, end - begin);
  const std::regex option(" (-I[^ ]+)");
  return finds({std::sregex_token_iterator(command.begin(), command.end(), option, 1), {}}, header);
}

TEST(Layers, SeeThoseBelowAndNoneAbove) {
  const std::vector<std::pair<std::string, std::string>> layers{
      {"model", "model/tables.hpp"}, {"patterns", "patterns/registry.hpp"}, {"insight", "insight/findings.hpp"},
      {"io", "io/output.hpp"},       {"analyzer", "scout/analysis.hpp"},    {"cli", "cli/signals.hpp"}};
  for (std::size_t user = 0; user + 1 < layers.size(); ++user) {
    EXPECT_TRUE(may_include(layers[user + 1].first, layers[user].second)) << layers[user].first;
    EXPECT_FALSE(may_include(layers[user].first, layers[user + 1].second)) << layers[user].first;
  }
}

TEST(Layers, PublicHeadersNeedNoPrivateOnes) {
  for (const std::string& header : list_directory(source_directory / "include/scout")) {
    EXPECT_TRUE(finds({"-I" + (source_directory / "include").string()}, "scout/" + header)) << header;
  }
}

}  // namespace
}  // namespace scout::test
