#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "io/otf2/archive.hpp"
#include "scout/error.hpp"

namespace scout {
namespace {

namespace fs = std::filesystem;

/// Refuses the traces of older tools, with a way forward.
void refuse_older_format(const fs::path& file) {
  const std::string name = file.filename();
  if (name.ends_with(".elg") || name.ends_with(".elg.gz") || name.ends_with(".esd") || name == "ELG") {
    throw Error(
        fmt::format("{} is a trace in the older EPILOG format: analyse it with Scalasca 1, or record an OTF2 trace "
                    "with `scout run`",
                    file.string()));
  }
  if (name.ends_with(".otf")) {
    throw Error(fmt::format("{} is a trace in the older OTF format: record an OTF2 trace with `scout run` or Score-P",
                            file.string()));
  }
}

std::string listed(const std::vector<fs::path>& entries) {
  constexpr std::size_t most = 6;
  std::string text;
  for (std::size_t i = 0; i < std::min(entries.size(), most); ++i) {
    text += (i == 0 ? "" : ", ") + entries[i].filename().string();
  }
  return entries.size() > most ? fmt::format("{} and {} more", text, entries.size() - most) : text;
}

[[noreturn]] void explain_missing_anchor(const fs::path& directory, const std::vector<fs::path>& entries) {
  const auto holds = [&](const char* name) { return std::ranges::count(entries, directory / name) > 0; };
  for (const fs::path& entry : entries) refuse_older_format(entry);
  if (holds("traces") || holds("traces.def")) {
    throw Error(fmt::format("{} is missing: the measurement was probably killed before MPI_Finalize could write it",
                            (directory / "traces.otf2").string()));
  }
  if (holds("profile.cubex")) {
    throw Error(fmt::format(
        "{} holds a profile but no trace: run the program again with SCOREP_ENABLE_TRACING=true, or under `scout run`",
        directory.string()));
  }
  throw Error(fmt::format("{} holds no OTF2 anchor file (*.otf2): {}", directory.string(),
                          entries.empty() ? "it is empty" : "found " + listed(entries)));
}

fs::path anchor_in(const fs::path& directory) {
  std::error_code failure;
  std::vector<fs::path> entries(fs::directory_iterator(directory, failure), {});
  if (failure) throw Error(fmt::format("cannot read {}: {}", directory.string(), failure.message()));
  std::erase_if(entries, [](const fs::path& entry) { return entry.filename().string().starts_with('.'); });
  std::sort(entries.begin(), entries.end());

  std::vector<fs::path> anchors = entries;
  std::erase_if(
      anchors, [&](const fs::path& entry) { return entry.extension() != ".otf2" || fs::is_directory(entry, failure); });
  if (anchors.empty()) explain_missing_anchor(directory, entries);
  if (anchors.size() > 1) {
    throw Error(fmt::format("{} holds several anchor files ({}): name one", directory.string(), listed(anchors)));
  }
  return anchors.front();
}

}  // namespace

bool has_trace(const fs::path& experiment) {
  const auto is_part = [](const fs::path& file) { return file.extension() == ".otf2" || file.filename() == "traces"; };
  std::error_code unreadable;
  return experiment.extension() == ".otf2" || std::any_of(fs::directory_iterator(experiment, unreadable), {}, is_part);
}

fs::path find_anchor(const fs::path& experiment) {
  std::error_code failure;
  const fs::path anchor = fs::is_directory(experiment, failure) ? anchor_in(experiment) : experiment;
  // The other files of an archive lie beside its anchor; or, if they do not, beside the target of a link to it.
  const fs::path target = fs::canonical(anchor, failure);
  if (failure) throw Error(fmt::format("cannot read {}: {}", anchor.string(), failure.message()));
  const bool follows_link =
      fs::is_symlink(anchor, failure) && !fs::exists(fs::path(anchor).replace_extension(".def"), failure);
  const fs::path& found = follows_link ? target : anchor;

  refuse_older_format(found);
  if (found.extension() == ".cubex") {
    throw Error(fmt::format("{} is a report, not a trace: open it with `scout examine`", found.string()));
  }
  if (found.extension() != ".otf2" || !fs::is_regular_file(target, failure)) {
    throw Error(fmt::format("{} is not an OTF2 anchor file (*.otf2) or an experiment directory", found.string()));
  }
  return found;
}

fs::path event_file(const fs::path& anchor, const Stream& stream) {
  const std::string_view name = anchor.native();
  return fmt::format("{}/{}.evt", name.substr(0, name.rfind('.')), stream.otf2_id);
}

}  // namespace scout
