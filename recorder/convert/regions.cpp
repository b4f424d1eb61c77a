#include "regions.hpp"

#include <array>
#include <span>

#include "scout/error.hpp"

namespace scout::recorder::regions {
namespace {

constexpr const char* estimate = "Its time is an estimate from samples, and its visits mean nothing.";
constexpr const char* system = "SYSTEM";  ///< in place of a file

struct Named {
  const char* name;
  OTF2_RegionRole role;
};

template <class Id>
Named row_of(std::span<const Named> table, Id id) {
  if (static_cast<std::size_t>(id) >= table.size()) throw Error("a call is of no known function");
  return table[static_cast<std::size_t>(id)];
}

Region in_host(Named construct, const Frame& host, std::uint32_t line) {
  // Clang does not name a body for its function.
  const std::string name =
      host.name.empty() || host.name.starts_with('.') ? host.file.substr(host.file.rfind('/') + 1) : host.name;
  const std::string place = name.empty() ? "" : " @" + name;
  return {construct.name + place, OTF2_PARADIGM_OPENMP, construct.role, host.file, host.file.empty() ? 0 : line};
}

Region off_cpu(const char* name, const char* description) {
  return {name, OTF2_PARADIGM_NONE, OTF2_REGION_ROLE_CODE, system, 0, description};
}

}  // namespace

Region of_function(const Frame& frame) {
  if (!frame.is_named && frame.name.find("+0x") == std::string::npos) return of_detail(frame.name);
  return {frame.name, OTF2_PARADIGM_SAMPLING, OTF2_REGION_ROLE_FUNCTION, frame.file, frame.line, estimate};
}

Region of_detail(std::string name) {
  return {std::move(name), OTF2_PARADIGM_SAMPLING, OTF2_REGION_ROLE_WRAPPER, "", 0, estimate};
}

Region of_gap(std::string name) { return {std::move(name), OTF2_PARADIGM_SAMPLING, OTF2_REGION_ROLE_CODE}; }

Region of_call(Function function) {
#define SCOUT_DESCRIBE(name, role, parameters, handler) \
  Named{std::string_view(#handler).starts_with("extension") ? "MPIX_" #name : "MPI_" #name, OTF2_REGION_ROLE_##role},
  static constexpr std::array calls{SCOUT_MPI_CALLS(SCOUT_DESCRIBE)};
  const auto [name, role] = row_of(calls, function);
  return {name, OTF2_PARADIGM_MPI, role, "MPI"};
}

Region of_construct(Construct construct, const Frame& host, std::uint32_t line) {
  static constexpr auto constructs = std::to_array<Named>({{"!$omp parallel", OTF2_REGION_ROLE_PARALLEL},
                                                           {"!$omp barrier", OTF2_REGION_ROLE_BARRIER},
                                                           {"!$omp taskwait", OTF2_REGION_ROLE_TASK_WAIT},
                                                           {"!$omp taskgroup", OTF2_REGION_ROLE_TASK_WAIT},
                                                           {"!$omp critical", OTF2_REGION_ROLE_CRITICAL},
                                                           {"omp_set_lock", OTF2_REGION_ROLE_WRAPPER}});
  return in_host(row_of(constructs, construct), host, line);
}

Region of_release(Construct construct) {
  return construct == Construct::lock ? Region{"omp_unset_lock", OTF2_PARADIGM_OPENMP, OTF2_REGION_ROLE_WRAPPER}
                                      : Region{"!$omp end critical", OTF2_PARADIGM_OPENMP, OTF2_REGION_ROLE_CRITICAL};
}

Region of_task(const Frame& host, std::uint32_t line) {
  return in_host({"!$omp task", OTF2_REGION_ROLE_TASK}, host, line);
}

Region of_routine(Routine routine, std::string_view file) {
#define SCOUT_NAME(name, action) Named{#name, OTF2_REGION_ROLE_FUNCTION},
  static constexpr std::array routines{SCOUT_ROUTINES(SCOUT_NAME)};
  const std::string name = row_of(routines, routine).name;
  if (!uses_a_file(routine)) return {name, OTF2_PARADIGM_NONE, OTF2_REGION_ROLE_FUNCTION, system};
  const OTF2_RegionRole role =
      action_of(routine) > Action::closes ? OTF2_REGION_ROLE_FILE_IO : OTF2_REGION_ROLE_FILE_IO_METADATA;
  return {name + " @" + std::string(file), OTF2_PARADIGM_NONE, role, system};
}

Region implicit_barrier() {
  return {"!$omp implicit barrier", OTF2_PARADIGM_OPENMP, OTF2_REGION_ROLE_IMPLICIT_BARRIER};
}
Region openmp_runtime() { return {"!$omp runtime", OTF2_PARADIGM_OPENMP, OTF2_REGION_ROLE_WRAPPER, "", 0, estimate}; }
Region device_runtime() { return of_detail("[GPU runtime]"); }
Region yielding() { return {"sched_yield", OTF2_PARADIGM_NONE, OTF2_REGION_ROLE_WRAPPER, system, 0, estimate}; }
Region preempted() { return off_cpu("[preempted]", "The thread could have run, but had no core."); }
Region blocked() { return off_cpu("[blocked]", "The thread waited in the kernel: for a thread, a device or a pipe."); }
Region recorder() {
  return {"[recorder]", OTF2_PARADIGM_MEASUREMENT_SYSTEM, OTF2_REGION_ROLE_FUNCTION, "", 0, estimate};
}

std::string file_pattern(std::string_view path) {
  std::string pattern;
  std::string_view name = path.substr(path.rfind('/') + 1);
  const std::size_t dot = name.rfind('.');
  const bool has_type = dot != name.npos && dot + 1 < name.size() && std::isalpha(name[dot + 1]) != 0;
  for (const char letter : name.substr(0, has_type ? dot : name.npos)) {
    const bool is_digit = letter >= '0' && letter <= '9';
    if (!is_digit || !pattern.ends_with('*')) pattern += is_digit ? '*' : letter;
  }
  return pattern.append(has_type ? name.substr(dot) : "");
}

}  // namespace scout::recorder::regions
