// The baseline and the rules. People edit both, so every key is checked, and every error names its line.
#include <fmt/format.h>
#include <toml++/toml.h>

#include <boost/algorithm/string/trim.hpp>
#include <sstream>

#include "io/output.hpp"
#include "io/text/formats.hpp"
#include "scout/error.hpp"

namespace scout {
namespace {

namespace fs = std::filesystem;

// A new key needs a new version, since an unknown key is an error.
constexpr std::int64_t baseline_version = 2;
constexpr std::int64_t rules_version = 2;

std::string origin_of(const toml::source_region& source) {
  return fmt::format("{}:{}", source.path ? *source.path : "", source.begin.line);
}

[[noreturn]] void refuse_at(const toml::source_region& source, std::string_view reason) {
  throw Error(fmt::format("{}: {}", origin_of(source), reason), ExitStatus::usage);
}

toml::table parse_toml(const fs::path& path) {
  const std::string text = read_text_file(path);
  try {
    return toml::parse(text, path.string());
  } catch (const toml::parse_error& error) {
    throw Error(fmt::format("{}:{}: this is not TOML in UTF-8. {}", path.string(), error.source().begin.line,
                            error.description()),
                ExitStatus::usage);
  }
}

/// A table with no keys but the given ones.
class Fields {
 public:
  Fields(const toml::node& node, std::initializer_list<std::string_view> keys) : table_(node.as_table()) {
    if (table_ == nullptr) refuse_at(node.source(), fmt::format("expected a table of {}", fmt::join(keys, ", ")));
    for (const auto& [key, value] : *table_) {
      if (std::ranges::count(keys, key.str()) > 0) continue;
      refuse_at(key.source(), fmt::format("unknown key `{}`. The keys here are {}", key.str(), fmt::join(keys, ", ")));
    }
  }

  [[nodiscard]] const toml::node* find(std::string_view key) const { return table_->get(key); }

  [[nodiscard]] const toml::node& at(std::string_view key) const {
    if (find(key) == nullptr) refuse_at(table_->source(), fmt::format("`{}` is missing", key));
    return *find(key);
  }

  [[nodiscard]] std::string text(std::string_view key, bool may_be_empty = false) const {
    const std::optional<std::string> value = at(key).value_exact<std::string>();
    if (!value || (value->empty() && !may_be_empty)) refuse(key, "a name in quotes");
    return printable(*value);
  }

  [[nodiscard]] std::size_t count(std::string_view key) const {
    const std::int64_t value = at(key).value_exact<std::int64_t>().value_or(0);
    if (value < 1) refuse(key, "a whole number above 0");
    return static_cast<std::size_t>(value);
  }

  /// False if it is missing.
  [[nodiscard]] bool flag(std::string_view key) const {
    if (find(key) != nullptr && !at(key).is_boolean()) refuse(key, "true or false");
    return find(key) != nullptr && at(key).value_or(false);
  }

  [[nodiscard]] Noisy<double> noisy(std::string_view key) const {
    const toml::array* pair = at(key).as_array();
    const auto seconds = [&](std::size_t i) {
      const double value = pair != nullptr && pair->size() == 2 ? (*pair)[i].value_or(-1.0) : -1.0;
      if (!(value >= 0 && std::isfinite(value))) refuse(key, "a mean and a deviation in seconds, such as [1.5, 0.02]");
      return value;
    };
    return {seconds(0), seconds(1)};
  }

  [[noreturn]] void refuse(std::string_view key, std::string_view wanted) const {
    refuse_at(at(key).source(), fmt::format("`{}` must be {}", key, wanted));
  }

 private:
  const toml::table* table_;
};

/// Comes before the keys are checked, since a later version has more of them.
void require_known_version(const toml::table& file, std::int64_t latest) {
  const toml::node* version = file.get("format_version");
  const std::int64_t number = version == nullptr ? 1 : version->value_exact<std::int64_t>().value_or(0);
  if (number >= 1 && number <= latest) return;
  refuse_at(version->source(), fmt::format("this scout reads only `format_version = {}`{}, without quotes", latest,
                                           latest > 1 ? " or lower" : ""));
}

std::optional<Budget::Bound> read_bound(const Fields& rule, std::string_view key) {
  const toml::node* node = rule.find(key);
  if (node == nullptr) return std::nullopt;
  const std::string text =
      node->is_number() ? fmt::format("{}", node->value_or(-1.0)) : boost::trim_copy(node->value_or(std::string()));
  const std::optional<Measure> measure = Measure::parse(text);
  if (!measure) {
    rule.refuse(key, R"(a number from 0 up, or one with a unit, such as 0.8, "5%", "2.5 s", "40 ms" or "10 MB")");
  }
  return Budget::Bound{*measure, text};
}

/// A table that has none of the keys keeps the `inherited` one.
Focus read_focus(const Fields& fields, const Focus& inherited = {}) {
  const auto moment = [&](std::string_view key) -> std::optional<Moment> {
    if (fields.find(key) == nullptr) return std::nullopt;
    const std::optional<Moment> parsed = Moment::parse(fields.at(key).value_or(std::string()));
    if (!parsed) fields.refuse(key, R"(a time or a share in quotes, such as "2.5 s" or "10%")");
    return parsed;
  };
  const Focus focus{moment("from"), moment("to"), fields.find("within") != nullptr ? fields.text("within") : ""};
  try {
    focus.check();
  } catch (const Error& error) {
    refuse_at(fields.at(focus.to ? "to" : "from").source(), error.what());
  }
  return focus.options().empty() ? inherited : focus;
}

Budget read_rule(const toml::node& node, const Focus& of_file) {
  const Fields rule(node, {"name", "metric", "under", "min", "max", "from", "to", "within"});
  Budget budget{.origin = origin_of(node.source()),
                .name = rule.find("name") != nullptr ? rule.text("name") : "",
                .metric = rule.text("metric"),
                .under = rule.find("under") != nullptr ? rule.text("under") : "",
                .min = read_bound(rule, "min"),
                .max = read_bound(rule, "max"),
                .focus = read_focus(rule, of_file)};
  if (!budget.min && !budget.max) refuse_at(node.source(), "the rule has neither `min` nor `max`");
  return budget;
}

std::string toml_string(const std::string& text) {
  std::ostringstream stream;
  stream << toml::toml_formatter(toml::value(text), toml::format_flags::allow_unicode_strings);
  return stream.str();
}

std::string toml_focus(const Focus& focus) {
  std::string lines;
  const auto add = [&](const char* key, const std::string& text) {
    lines += fmt::format("{} = {}\n", key, toml_string(text));
  };
  if (focus.from) add("from", focus.from->text());
  if (focus.to) add("to", focus.to->text());
  if (!focus.within.empty()) add("within", focus.within);
  if (!focus.ignores_switch) lines += "measurement_switch = true\n";
  return lines.empty() ? "" : "\n# The part of the runs that counts.\n" + lines;
}

std::string toml_provenance(const Provenance& provenance) {
  std::string lines;
  for (const auto& [key, part] : provenance_parts) {
    if (!(provenance.*part).empty()) lines += fmt::format("{} = {}\n", key, toml_string(provenance.*part));
  }
  return lines.empty()
             ? ""
             : "\n# How the first run was made. A check notes what differs, but does not fail for it.\n" + lines;
}

std::string toml_pair(double mean, double deviation) { return fmt::format("[{:.6g}, {:.2g}]", mean, deviation); }

}  // namespace

void write_baseline(const fs::path& file, const Baseline& baseline) {
  std::string text = fmt::format(
      R"(# Written by `scout baseline`, for `scout check`. Each pair is a mean and a standard deviation, in seconds.
format = "scout baseline"
format_version = {}
program = {}
ranks = {}
threads = {}
runs = {}
hidden_waits = {}
{}
# These two decide a check. The waiting is that of an average thread.
run_time = {}
waiting = {}

# These explain a failure: the time of a function on an average and on the slowest thread, without its callees and
# without waiting; the waiting in it; and the waiting that it causes.
[functions]
)",
      baseline_version, toml_string(baseline.program), baseline.ranks, baseline.threads, baseline.runs,
      baseline.has_hidden_waits, toml_focus(baseline.focus) + toml_provenance(baseline.provenance),
      toml_pair(baseline.run_time.mean, baseline.run_time.deviation),
      toml_pair(baseline.waiting.mean, baseline.waiting.deviation));
  for (const auto& [name, load] : baseline.functions) {
    std::vector<std::string> parts;
    for (const auto& [key, part] : load_parts) {
      if (load.mean.*part <= 0) continue;
      parts.push_back(fmt::format("{} = {}", key, toml_pair(load.mean.*part, load.deviation.*part)));
    }
    text += fmt::format("{} = {{ {} }}\n", toml_string(name), fmt::join(parts, ", "));
  }
  write_file(file, text, Format::baseline);
}

Baseline read_baseline(const fs::path& file) {
  const toml::table table = parse_toml(file);
  if (table["format"] != "scout baseline") {
    throw Error(fmt::format(R"({} is not a baseline: it lacks `format = "scout baseline"`)", file.string()),
                ExitStatus::usage);
  }
  require_known_version(table, baseline_version);
  const Fields fields(
      table, {"format", "format_version", "program", "ranks", "threads", "runs", "hidden_waits", "from", "to", "within",
              "measurement_switch", "command", "date", "hosts", "mpi", "run_time", "waiting", "functions"});
  Baseline baseline{.program = fields.text("program", true),
                    .ranks = fields.count("ranks"),
                    .threads = fields.count("threads"),
                    .runs = fields.count("runs"),
                    .has_hidden_waits = fields.flag("hidden_waits"),
                    .run_time = fields.noisy("run_time"),
                    .waiting = fields.noisy("waiting"),
                    .focus = read_focus(fields)};
  baseline.focus.ignores_switch = !fields.flag("measurement_switch");
  for (const auto& [key, part] : provenance_parts) {
    if (fields.find(key) != nullptr) baseline.provenance.*part = fields.text(key, true);
  }
  const toml::table* functions = fields.at("functions").as_table();
  if (functions == nullptr || functions->empty()) fields.refuse("functions", "a table of at least one function");
  for (const auto& [name, node] : *functions) {
    const Fields function(node, {"mean", "slowest", "waiting", "caused"});
    Noisy<Load>& load = baseline.functions[printable(name.str())];
    for (const auto& [key, part] : load_parts) {
      if (function.find(key) == nullptr) continue;
      const Noisy<double> value = function.noisy(key);
      load.mean.*part = value.mean;
      load.deviation.*part = value.deviation;
    }
  }
  return baseline;
}

std::vector<Budget> read_rules(const fs::path& file) {
  const toml::table table = parse_toml(file);
  require_known_version(table, rules_version);
  const Fields fields(table, {"format_version", "from", "to", "within", "rule"});
  const toml::array* rules = table.get_as<toml::array>("rule");
  if (rules == nullptr || rules->empty()) {
    throw Error(fmt::format("{} has no rules. Each starts with the line [[rule]]", file.string()), ExitStatus::usage);
  }
  std::vector<Budget> budgets;
  for (const toml::node& rule : *rules) budgets.push_back(read_rule(rule, read_focus(fields)));
  return budgets;
}

}  // namespace scout
