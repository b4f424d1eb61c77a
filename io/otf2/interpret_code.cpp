#include <fmt/core.h>
#include <otf2/OTF2_GeneralDefinitions.h>

#include <array>

#include "io/otf2/raw_definitions.hpp"
#include "model/limits.hpp"

namespace scout::otf2 {
namespace {

using Raw = RawDefinitions;

// By their OTF2 values, as CUBE spells them.
// clang-format off
constexpr std::array paradigm_names{
    "unknown", "user", "compiler", "openmp", "mpi", "cuda", "measurement", "pthread", "hmpp", "ompss", "hardware",
    "gaspi", "upc", "shmem", "winthread", "qtthread", "acethread", "tbbthread", "openacc", "opencl", "mtapi",
    "sampling", "none", "hip", "kokkos", "openmp-target"};
constexpr std::array role_names{
    "unknown", "function", "wrapper", "loop", "code", "parallel", "sections", "section", "workshare", "single",
    "single sblock", "master", "critical", "critical sblock", "atomic", "barrier", "implicit barrier", "flush",
    "ordered", "ordered sblock", "task", "task create", "taskwait", "one2all", "all2one", "all2all",
    "other collective", "file io", "point2point", "rma", "data transfer", "artificial", "thread create", "thread wait",
    "untied task", "allocate", "deallocate", "reallocate", "file io metadata", "cancel", "kernel"};
// clang-format on

const char* name_of(const auto& names, std::uint8_t value) { return names[value < names.size() ? value : 0]; }

Region region_of(Raw& raw, const Raw::Region& defined) {
  Region region;
  region.name = raw.text(defined.name);
  region.canonical_name = raw.text(defined.canonical_name);
  if (region.canonical_name.empty()) region.canonical_name = region.name;
  region.description = raw.text(defined.description);
  region.file = raw.text(defined.file);
  region.first_line = defined.first_line;
  region.last_line = defined.last_line;
  region.paradigm = name_of(paradigm_names, defined.paradigm);
  region.role = name_of(role_names, defined.role);
  return region;
}

/// Some writers define each region once for every process.
void add_regions(Raw& raw, Definitions& definitions) {
  std::unordered_map<std::string, RegionId> known;
  for (const auto& [id, defined] : raw.regions) {
    Region region = region_of(raw, defined);
    std::string identity = std::to_string(region.first_line) + '-' + std::to_string(region.last_line);
    for (const std::string* part :
         {&region.name, &region.canonical_name, &region.description, &region.file, &region.paradigm, &region.role}) {
      identity.append(1, '\n').append(*part);
    }
    const auto [entry, is_new] = known.try_emplace(std::move(identity), definitions.regions.size());
    definitions.region_ids[id] = entry->second;
    if (!is_new) continue;
    if (region.role == "artificial") definitions.artificial_regions.emplace(artificial_key(region), entry->second);
    definitions.regions.push_back(std::move(region));
  }
  classify(definitions.regions);
}

RegionId require_artificial(Definitions& definitions, const char* name, const char* paradigm) {
  Region region = artificial_region(name, name, paradigm);
  const auto [entry, is_new] =
      definitions.artificial_regions.try_emplace(artificial_key(region), definitions.regions.size());
  if (is_new) definitions.regions.push_back(std::move(region));
  return entry->second;
}

void add_defined_paths(Raw& raw, Definitions& definitions) {
  std::unordered_map<Raw::Ref, PathId> ids{{~Raw::Ref{0}, PathId()}};
  std::unordered_map<std::uint64_t, PathId> known;
  for (const auto& [id, path] : raw.call_paths) {
    const auto parent = ids.find(path.parent);
    const RegionId region = value_or_none(definitions.region_ids, path.region);
    if (parent == ids.end() || !region.valid()) {
      raw.defects.note(DefectKind::undefined_reference, fmt::format("call path {}", id));
      continue;
    }
    const auto [entry, is_new] = known.try_emplace(std::uint64_t{parent->second} << 32 | region, known.size());
    if (is_new) definitions.defined_paths.push_back({parent->second, region});
    ids.emplace(id, entry->second);
  }
  limits::call_paths.check(definitions.defined_paths.size());
}

}  // namespace

void interpret_code(RawDefinitions& raw, Definitions& definitions) {
  add_regions(raw, definitions);
  definitions.measurement_off = require_artificial(definitions, "MEASUREMENT OFF", "user");
  definitions.buffer_flush = require_artificial(definitions, "TRACE BUFFER FLUSH", "measurement");
  definitions.tasks = require_artificial(definitions, "TASKS", "openmp");
  definitions.threads = require_artificial(definitions, "THREADS", "pthread");
  add_defined_paths(raw, definitions);
  definitions.context_ids = number_forest(raw.contexts, [&](Raw::Frame frame, std::optional<std::uint32_t> parent) {
    if (!parent && frame.parent != OTF2_UNDEFINED_CALLING_CONTEXT) {
      raw.defects.note(DefectKind::undefined_reference, fmt::format("calling context {}", frame.parent));
    }
    const std::uint32_t depth = parent ? definitions.contexts[*parent].depth + 1 : 1;
    definitions.contexts.push_back({value_or_none(definitions.region_ids, frame.region), parent.value_or(0), depth});
  });
}

}  // namespace scout::otf2
