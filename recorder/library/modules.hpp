// The executable and the shared libraries that are loaded.
#pragma once

#include <link.h>

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#include "log.hpp"

namespace scout::recorder {

struct Extent {
  Address begin = ~Address{0};
  Address end = 0;

  [[nodiscard]] bool contains(Address address) const { return begin <= address && address < end; }
};

inline Extent extent_of(const dl_phdr_info& module) {
  Extent extent;
  for (const auto& segment : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
    if (segment.p_type != PT_LOAD) continue;
    extent.begin = std::min(extent.begin, module.dlpi_addr + segment.p_vaddr);
    extent.end = std::max(extent.end, module.dlpi_addr + segment.p_vaddr + segment.p_memsz);
  }
  return extent;
}

inline std::size_t name_hash_of(const dl_phdr_info& module) { return std::hash<std::string_view>()(module.dlpi_name); }

/// Goes on while `visit` returns true.
template <class Visit>
void for_each_module(Visit visit) {
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void* data) { return (*static_cast<Visit*>(data))(*module) ? 0 : 1; },
      &visit);
}

/// Defines them in the log of one thread. It allocates nothing, so it is safe wherever an unwinder is.
class Modules {
 public:
  void update(Log& log);
  /// Changes when addresses come to mean something else.
  [[nodiscard]] std::uint64_t generation() const { return generation_; }

 private:
  struct Known {
    Address begin = 0;
    std::size_t name_hash = 0;
  };

  std::array<Known, 1024> known_;
  std::size_t count_ = 0;
  std::uint64_t changes_ = 0;
  std::uint64_t generation_ = 0;
};

}  // namespace scout::recorder
