#include "scout/region.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace scout {
namespace {

using std::string_view;

struct KindRule {
  RegionClass region_class;
  RegionKind kind;
  string_view keys;
};

constexpr std::array<KindRule, 13> kind_rules{{
    {RegionClass::mpi, RegionKind::init, "init,init_thread"},
    {RegionClass::mpi, RegionKind::finalize, "finalize"},
    {RegionClass::mpi, RegionKind::blocking_send, "send,ssend"},
    {RegionClass::mpi, RegionKind::single_wait, "wait,waitany"},
    {RegionClass::mpi, RegionKind::multi_wait, "waitall,waitsome"},
    {RegionClass::mpi, RegionKind::test, "test,testany,testall,testsome"},
    {RegionClass::mpi, RegionKind::probe, "probe,mprobe"},
    {RegionClass::mpi, RegionKind::matched_receive, "mrecv,imrecv"},
    {RegionClass::openmp, RegionKind::parallel_region, "!$omp parallel"},
    {RegionClass::openmp, RegionKind::explicit_barrier, "!$omp barrier"},
    {RegionClass::openmp, RegionKind::implicit_barrier, "!$omp implicit barrier,!$omp ibarrier"},
    {RegionClass::pthread, RegionKind::mutex_acquisition, "mutex_lock,mutex_trylock"},
    {RegionClass::pthread, RegionKind::condition_wait, "cond_wait,cond_timedwait"},
}};

struct RoleRepair {
  string_view recorded;
  string_view right;
  string_view keys;
};

constexpr std::array<RoleRepair, 6> role_repairs{{
    {"function", "point2point", "irecv,probe,iprobe,recv_init,send_init,bsend_init,rsend_init,ssend_init"},
    {"function", "rma", "put,get"},
    {"function", "atomic", "accumulate"},
    {"function", "allocate", "alloc_mem"},
    {"function", "deallocate", "free_mem"},
    {"point2point", "function", "test,testall,testany,testsome,wait,waitall,waitany,waitsome"},
}};

bool lists(string_view keys, string_view key) {
  for (std::size_t begin = 0, end = 0; end != string_view::npos; begin = end + 1) {
    end = keys.find(',', begin);
    if (keys.substr(begin, end - begin) == key) return true;
  }
  return false;
}

std::string lower_case(std::string text) {
  for (char& c : text) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return text;
}

RegionClass class_of(const Region& region, string_view name, bool prefixes_count) {
  const auto is = [&](string_view paradigm, string_view file, string_view prefix) {
    return region.paradigm == paradigm || region.file == file || (prefixes_count && name.starts_with(prefix));
  };
  if (region.paradigm == "measurement" || region.file == "EPIK") return RegionClass::internal;
  if (is("mpi", "MPI", "mpi_")) return RegionClass::mpi;
  if (is("openmp", "OMP", "omp_") || name.starts_with("!$omp")) return RegionClass::openmp;
  return is("pthread", "PTHREAD", "pthread_") ? RegionClass::pthread : RegionClass::user;
}

string_view key_of(string_view name) {
  name = name.substr(0, name.find('@'));
  name = name.substr(0, name.find_last_not_of(" _") + 1);
  for (const string_view prefix : {"mpi_", "pthread_"}) {
    if (name.starts_with(prefix)) return name.substr(prefix.size());
  }
  return name;
}

RegionKind kind_of(const Region& region) {
  const RegionClass region_class = region.region_class;
  const string_view key = region.key;
  const string_view role = region.role;
  if (region_class == RegionClass::mpi && (key.starts_with("neighbor_") || key.starts_with("ineighbor_"))) {
    return RegionKind::neighbourhood_collective;
  }
  for (const KindRule& rule : kind_rules) {
    if (rule.region_class == region_class && lists(rule.keys, key)) return rule.kind;
  }
  // The names of OpenMP constructs change from one writer and version to the next.
  if (region.paradigm != "openmp") return RegionKind::other;
  if (role == "barrier") return RegionKind::explicit_barrier;
  if (role == "implicit barrier") return RegionKind::implicit_barrier;
  return role == "parallel" ? RegionKind::parallel_region : RegionKind::other;
}

}  // namespace

void classify(std::span<Region> regions) {
  // Where the writer tells MPI from user code, a user's `mpi_setup` stays user code.
  const bool prefixes_count = std::ranges::none_of(
      regions, [](const Region& region) { return region.paradigm == "mpi" || region.paradigm == "compiler"; });
  for (Region& region : regions) {
    const std::string name = lower_case(region.canonical_name.empty() ? region.name : region.canonical_name);
    region.region_class = class_of(region, name, prefixes_count);
    region.key = key_of(name);
    region.kind = kind_of(region);
    if (region.region_class != RegionClass::mpi) continue;
    for (const RoleRepair& repair : role_repairs) {
      if (region.role == repair.recorded && lists(repair.keys, region.key)) region.role = repair.right;
    }
  }
}

}  // namespace scout
