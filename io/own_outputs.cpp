// Tells scout's outputs from other files by their content, since a name proves nothing.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "io/output.hpp"
#include "scout/error.hpp"

namespace scout {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

/// What all releases write at the start of a file, and somewhere near it.
struct Signature {
  std::string_view noun;
  std::string_view start;
  std::array<std::string_view, 2> marks;
};

// By format.
constexpr auto signatures = std::to_array<Signature>({
    {"an output", "", {}},
    // The mode and the owner in our tar headers, and their lack of an owner's name.
    {"a report",
     "",
     {"0000644\0"
      "0000000\0"
      "0000000\0"sv,
      "ustar\0"
      "00\0"sv}},
    {"a table of statistics", "PatternName ", {}},
    {"a result", "{", {R"("scout_version":)", R"("damaged_files":)"}},
    {"a page", "<!doctype html>", {"<title>scout</title>"}},
    {"an export", "\x89HDF", {"cause_location"}},
    {"a file of samples", "scout-samples\t", {}},
    {"a baseline", "", {R"(format = "scout baseline")"}},
    {"a filter", filter_heading, {}},
    {"a JUnit file", "<?xml", {R"(<testsuite name="scout check )"}},
    {"a timeline", R"({"otherData":{"writer":"scout export")", {}},
});

const Signature& signature_of(Format format) { return signatures.at(static_cast<std::size_t>(format)); }

bool has_signature(const fs::path& file, Format format) {
  if (std::error_code unknown; format == Format::other || !is_regular_file(symlink_status(file, unknown))) return false;
  std::string head(format == Format::report ? 512 : 1 << 16, '\0');
  try {
    head.resize(File(file, File::Mode::read).read_at(0, head));
  } catch (const Error&) {
    return false;
  }
  const Signature& signature = signature_of(format);
  const auto is_there = [&](std::string_view mark) { return head.find(mark) != std::string::npos; };
  return head.starts_with(signature.start) && std::ranges::all_of(signature.marks, is_there);
}

}  // namespace

bool is_own_output(const fs::path& file, Format format) {
  if (!has_signature(file, format)) return false;
  // Scalasca's statistics look the same, so ours are known by the results beside them.
  const auto has = [&](const char* name, Format other) { return has_signature(file.parent_path() / name, other); };
  return format != Format::statistics || has("scout.cubex", Format::report) ||
         has("scout.partial.cubex", Format::report) || has("scout.json", Format::json);
}

std::string why_kept(const fs::path& file, Format format, std::span<const fs::path> inputs) {
  std::error_code unknown;
  const fs::file_status status = symlink_status(file, unknown);
  if (!exists(status)) return {};
  if (is_symlink(status)) return file.string() + " is a symbolic link";
  if (std::ranges::any_of(inputs, [&](const fs::path& input) { return equivalent(input, file, unknown); })) {
    return file.string() + " is an input of this command";
  }
  if (is_own_output(file, format) || (is_regular_file(status) && file_size(file, unknown) == 0)) return {};
  return fmt::format("{} exists, and is not {} that scout wrote", file.string(), signature_of(format).noun);
}

}  // namespace scout
