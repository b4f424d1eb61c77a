// The files and screens that are text. docs/formats.md and docs/regression.md describe them.
#pragma once

#include <filesystem>

#include "insight/regression/checks.hpp"
#include "insight/score.hpp"

namespace scout {

/// The screen that ends an analysis, in lines of at most 100 columns unless a name is longer.
/// `functions` is how many of the hottest to list.
std::string terminal_screen(const Dimensions& dimensions, const Summary& summary, const Assessment& assessment,
                            std::optional<std::size_t> functions = {});
/// scout.json: the same results, for scripts.
std::string result_json(const Dimensions& dimensions, const Summary& summary, const Assessment& assessment);
/// trace.stat: the distribution and the worst instances of each pattern, in the format that Cube reads.
std::string trace_stat(std::span<const PatternStatistics> patterns);

inline constexpr const char* samples_file = "samples.tsv";
void write_samples(const std::filesystem::path& experiment, const Samples& samples);
/// Empty unless `scout run` recorded the experiment. Throws an `Error` that names any damage.
Samples read_samples(const std::filesystem::path& experiment);

/// `filter` is the text of the one that was given, if any.
std::string score_screen(const Score& score, const Dimensions& dimensions, const std::optional<std::string>& filter);

/// Of two runs.
std::string comparison_screen(const Comparison& comparison);
/// Of more, in lines of at most 100 columns.
std::string series_screen(const Comparison& comparison);
/// The part of both on predicted gains, which are those of run A. `later` is the letter of the other run.
std::string realisation_text(const Realisation& realisation, std::string_view later);
std::string comparison_json(const Comparison& comparison);

Baseline read_baseline(const std::filesystem::path& file);
void write_baseline(const std::filesystem::path& file, const Baseline& baseline);
std::vector<Budget> read_rules(const std::filesystem::path& file);

std::string checks_screen(std::span<const Check> checks);
std::string checks_junit(const std::string& run, std::span<const Check> checks);
/// For a check that could not be made.
std::string error_junit(const std::string& run, const std::string& message);

}  // namespace scout
