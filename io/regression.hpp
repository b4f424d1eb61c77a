// What `scout diff`, `baseline` and `check` read, write and print.
#pragma once

#include <filesystem>

#include "insight/regression/checks.hpp"

namespace scout {

std::string comparison_screen(const Comparison& comparison);
std::string comparison_json(const Comparison& comparison);

// The files, in TOML. docs/regression.md describes them.
Baseline read_baseline(const std::filesystem::path& file);
void write_baseline(const std::filesystem::path& file, const Baseline& baseline);
std::vector<Budget> read_rules(const std::filesystem::path& file);

std::string checks_screen(std::span<const Check> checks);
std::string checks_junit(const std::string& run, std::span<const Check> checks);
/// For a check that could not be made.
std::string error_junit(const std::string& run, const std::string& message);

}  // namespace scout
