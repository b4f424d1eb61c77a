#include "modules.hpp"

#include <unistd.h>

#include <bit>
#include <charconv>
#include <climits>
#include <cstring>

namespace scout::recorder {
namespace {

/// Makes it absolute, and returns its length.
std::size_t write_path(std::string_view module, std::span<char> room) {
  if (module.empty())
    return static_cast<std::size_t>(std::max<ssize_t>(readlink("/proc/self/exe", room.data(), room.size()), 0));
  std::size_t length = 0;
  const bool is_relative = module.front() != '/' && module.find('/') != module.npos;
  if (is_relative && module.size() + 1 < room.size() &&
      getcwd(room.data(), room.size() - module.size() - 1) != nullptr) {
    length = std::strlen(room.data());
    room[length++] = '/';
  }
  return length + module.copy(&room[length], room.size() - length);
}

std::span<const unsigned char> build_id_of(const dl_phdr_info& module) {
  const std::span segments(module.dlpi_phdr, module.dlpi_phnum);
  for (const auto& notes : segments) {
    const auto maps_them = [&](const auto& segment) {
      return segment.p_type == PT_LOAD && (segment.p_flags & PF_R) != 0 && segment.p_vaddr <= notes.p_vaddr &&
             notes.p_vaddr + notes.p_memsz <= segment.p_vaddr + segment.p_memsz;
    };
    if (notes.p_type != PT_NOTE || !std::ranges::any_of(segments, maps_them)) continue;
    const auto padded = [unit = notes.p_align == 8 ? 8U : 4U](std::size_t size) {
      return (size + unit - 1) / unit * unit;
    };
    std::span rest(std::bit_cast<const unsigned char*>(module.dlpi_addr + notes.p_vaddr), notes.p_memsz);
    for (ElfW(Nhdr) note; rest.size() > sizeof note;) {
      std::memcpy(&note, rest.data(), sizeof note);
      const std::size_t content = padded(sizeof note + note.n_namesz);
      if (content + note.n_descsz > rest.size()) break;
      const bool is_of_gnu = note.n_namesz == 4 && std::memcmp(&rest[sizeof note], ELF_NOTE_GNU, 4) == 0;
      if (is_of_gnu && note.n_type == NT_GNU_BUILD_ID) return rest.subspan(content, note.n_descsz);
      rest = rest.subspan(std::min(padded(content + note.n_descsz), rest.size()));
    }
  }
  return {};
}

void define(const dl_phdr_info& module, Extent extent, Log& log) {
  std::array<char, PATH_MAX + 24> tail;
  char* end = tail.data() + write_path(module.dlpi_name, std::span(tail).first(PATH_MAX));
  *end++ = '\0';
  end = std::to_chars(end, tail.data() + tail.size(), record::Module::build(build_id_of(module))).ptr;
  log.append(record::Module{module.dlpi_addr, extent.begin, extent.end}, std::span<const char>(tail.data(), end));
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
    define(module, {begin, end}, log);
    return true;
  });
  changes_ = changes;
}

}  // namespace scout::recorder
