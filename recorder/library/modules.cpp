#include "modules.hpp"

#include <unistd.h>

#include <climits>
#include <cstring>

namespace scout::recorder {
namespace {

std::string_view absolute_path(std::string_view module, std::span<char> room) {
  if (module.empty()) {
    const auto length = readlink("/proc/self/exe", room.data(), room.size());
    return {room.data(), length > 0 ? static_cast<std::size_t>(length) : 0};
  }
  const bool is_relative = module.front() != '/' && module.find('/') != module.npos;
  if (!is_relative || module.size() + 1 >= room.size()) return module;
  if (getcwd(room.data(), room.size() - module.size() - 1) == nullptr) return module;
  char* end = room.data() + std::strlen(room.data());
  *end++ = '/';
  return {room.data(), std::ranges::copy(module, end).out};
}

}  // namespace

void Modules::update(Log& log) {
  std::uint64_t changes = 0;
  for_each_module([&](const dl_phdr_info& module) {
    changes = module.dlpi_adds + module.dlpi_subs;
    if (changes == changes_) return false;
    const auto [begin, end] = extent_of(module);
    const std::size_t name_hash = name_hash_of(module);
    const std::span known = std::span(known_).first(count_);
    if (const auto found = std::ranges::find(known, begin, &Known::begin); found != known.end()) {
      if (found->name_hash == name_hash) return true;
      found->name_hash = name_hash;
      ++generation_;
    } else if (count_ < known_.size()) {
      known_[count_++] = {begin, name_hash};
    }
    std::array<char, PATH_MAX> room;
    log.append(record::Module{module.dlpi_addr, begin, end}, std::span(absolute_path(module.dlpi_name, room)));
    return true;
  });
  changes_ = changes;
}

}  // namespace scout::recorder
