// Lines of fields between tabs. Paths are numbered from 0, in the order of their lines.
//
//   scout-samples  VERSION  PERIOD
//   path           PARENT or -  NAME  SOURCE
//   count          GAP  RANK  FUNCTION  SAMPLES  EXCESS, which release 1.0.0 did not write
//   time           GAP  RANK  SECONDS
#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <fstream>

#include "io/output.hpp"
#include "io/text/formats.hpp"
#include "scout/error.hpp"
#include "scout/text.hpp"

namespace scout {
namespace {

constexpr std::string_view samples_signature = "scout-samples";
constexpr unsigned samples_version = 1;

class SampleFields {
 public:
  explicit SampleFields(std::string_view line) : rest_(line.substr(0, line.find('\r'))) {}

  std::string_view text() {
    const std::string_view field = rest_.substr(0, rest_.find('\t'));
    rest_.remove_prefix(std::min(field.size() + 1, rest_.size()));
    return field;
  }

  [[nodiscard]] bool at_end() const { return rest_.empty(); }

  template <class Number>
  Number number() {
    const std::string_view field = text();
    Number value{};
    const auto [end, error] = std::from_chars(field.begin(), field.end(), value);
    if (error != std::errc() || end != field.end() || !std::isfinite(value) ||
        value == std::numeric_limits<Number>::max())
      throw Error("a number is missing");
    return value;
  }

  PathId path(const Samples& samples) {
    const PathId id(number<std::uint32_t>());
    if (id >= samples.paths.size()) throw Error("a call path is not defined");
    return id;
  }

  PathId parent(const Samples& samples) { return rest_.starts_with('-') ? (text(), PathId()) : path(samples); }

 private:
  std::string_view rest_;
};

void read_sample_line(SampleFields fields, bool is_first, Samples& samples) {
  const std::string_view kind = fields.text();
  if (is_first) {
    if (kind != samples_signature) throw Error("this is no file of samples");
    if (fields.number<unsigned>() > samples_version) throw Error("a later release of scout wrote it");
    samples.period = fields.number<double>();
  } else if (kind == "path") {
    samples.paths.push_back({fields.parent(samples), printable(fields.text()), printable(fields.text())});
  } else if (kind == "count") {
    samples.counts.push_back({fields.path(samples), Rank(fields.number<std::uint32_t>()), fields.path(samples),
                              fields.number<std::uint64_t>(), fields.at_end() ? 0 : fields.number<double>()});
  } else if (kind == "time") {
    samples.times.push_back({fields.path(samples), Rank(fields.number<std::uint32_t>()), fields.number<double>()});
  }
}

}  // namespace

void write_samples(const std::filesystem::path& experiment, const Samples& samples) {
  std::string text = fmt::format("{}\t{}\t{}\n", samples_signature, samples_version, samples.period);
  for (const auto& [parent, name, source] : samples.paths) {
    text += fmt::format("path\t{}\t{}\t{}\n", parent.valid() ? std::to_string(parent) : "-", printable(name),
                        printable(source));
  }
  for (const auto& [gap, rank, function, count, excess] : samples.counts) {
    text += fmt::format("count\t{}\t{}\t{}\t{}\t{:.6f}\n", gap.index(), rank.index(), function.index(), count, excess);
  }
  for (const auto& [gap, rank, seconds] : samples.times) {
    text += fmt::format("time\t{}\t{}\t{:.6f}\n", gap.index(), rank.index(), seconds);
  }
  write_file(experiment / samples_file, text, Format::samples);
}

Samples read_samples(const std::filesystem::path& experiment) {
  const std::filesystem::path file = experiment / samples_file;
  if (std::error_code ignored; !is_regular_file(file, ignored)) return {};
  std::ifstream stream(file);
  if (!stream) throw_system_error("cannot read " + file.string());
  Samples samples;
  std::string line;
  for (std::size_t number = 1; std::getline(stream, line); ++number) {
    try {
      read_sample_line(SampleFields(line), number == 1, samples);
    } catch (const Error& error) {
      throw Error(fmt::format("cannot use line {} of {}: {}", number, file.string(), error.what()));
    }
  }
  return samples;
}

}  // namespace scout
