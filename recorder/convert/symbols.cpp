#include "symbols.hpp"

#include <dwarf.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <span>
#include <string_view>
#include <utility>

#include "names.hpp"

namespace scout::recorder {
namespace {

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

Owner owner_of(std::string_view file) {
  if (starts_with_any(file, {"libgomp", "libomp.", "libomp-", "libiomp"})) return Owner::openmp;
  if (starts_with_any(file, {"libcuda.", "libcudart", "libamdhip", "libhsa-runtime", "libOpenCL", "libnvidia-opencl",
                             "libze_", "libomptarget", "libaccdevice"}))
    return Owner::device_runtime;
  const bool is_library =
      starts_with_any(file, {"libscout-",  "libmpi.",  "libmpi_",   "libmpich", "libmpifort",  "libopen-pal", "mca_",
                             "libc.",      "libc-",    "libm.",     "libm-",    "libmvec",     "libpthread",  "ld-",
                             "linux-vdso", "libgcc_s", "libstdc++", "libc++",   "libgfortran", "libunwind"});
  return is_library ? Owner::library : Owner::program;
}

bool is_outlined(std::string_view symbol) {
  return std::ranges::any_of(std::array{"._omp_fn.", "omp_outlined", "omp_task_entry"},
                             [&](const char* mark) { return symbol.find(mark) != symbol.npos; });
}

bool is_standard_library(const Frame& frame) {
  return starts_with_any(frame.name, {"std::", "__gnu_cxx::"}) ||
         frame.file.find("/include/c++/") != std::string::npos || frame.file.starts_with("/usr/lib/gcc/");
}

const char* text_attribute(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
}

/// dwarf_decl_file takes the number 0 for none, though DWARF 5 gives it to the unit's own file.
const char* file_of(Dwarf_Die& function) {
  if (const char* file = dwarf_decl_file(&function)) return file;
  Dwarf_Die unit;
  const bool has_file = dwarf_hasattr_integrate(&function, DW_AT_decl_file) != 0;
  return has_file && dwarf_diecu(&function, &unit, nullptr, nullptr) != nullptr ? dwarf_diename(&unit) : nullptr;
}

Frame frame_of(Dwarf_Die& function) {
  // Only a C++ symbol says more than the name: its classes and namespaces.
  const char* symbol = text_attribute(function, DW_AT_linkage_name);
  const char* plain = text_attribute(function, DW_AT_name);
  Frame frame;
  if (symbol != nullptr && std::string_view(symbol).starts_with("_Z")) {
    frame.name = function_name(symbol, false);
  } else if (plain != nullptr) {
    frame.name = plain;
    if (!frame.name.starts_with("operator"))
      frame.name.resize(std::min(frame.name.find_first_of("<."), frame.name.size()));
  }
  frame.is_outlined = plain != nullptr && is_outlined(plain);
  if (const char* file = file_of(function)) frame.file = file;
  if (int line = 0; dwarf_decl_line(&function, &line) == 0) frame.line = static_cast<std::uint32_t>(line);
  return frame;
}

/// Replaces a scope by the one inside it that holds the address, if there is one.
bool descend(Dwarf_Die& scope, Address address) {
  Dwarf_Die child;
  for (int ended = dwarf_child(&scope, &child); ended == 0; ended = dwarf_siblingof(&child, &child)) {
    if (dwarf_haspc(&child, address) != 1) continue;
    scope = child;
    return true;
  }
  return false;
}

/// Of a map by first address.
template <class Ranges>
auto* range_at(Ranges& ranges, Address address) {
  auto after = ranges.upper_bound(address);
  return after != ranges.begin() && address < (--after)->second.end ? &after->second : nullptr;
}

std::uint64_t build_of(Dwfl_Module* module) {
  const unsigned char* bits = nullptr;
  GElf_Addr address = 0;
  const int size = dwfl_module_build_id(module, &bits, &address);
  return record::Module::build({bits, static_cast<std::size_t>(std::max(size, 0))});
}

const Dwfl_Callbacks local_files{dwfl_build_id_find_elf, dwfl_standard_find_debuginfo, nullptr, nullptr};

}  // namespace

Symbols::Symbols(const std::string& path, std::uint64_t build)
    : path_(path),
      name_(std::filesystem::path(path).filename()),
      build_(build),
      owner_(owner_of(name_)),
      session_(nullptr, dwfl_end) {}

// Most libraries of a process are never asked about.
void Symbols::open() {
  if (session_) return;
  session_.reset(dwfl_begin(&local_files));
  module_ = dwfl_report_elf(session_.get(), name_.c_str(), path_.c_str(), -1, 0, true);
  dwfl_report_end(session_.get(), nullptr, nullptr);
  is_replaced_ = module_ != nullptr && build_ != 0 && build_of(module_) != build_;
  if (is_replaced_) module_ = nullptr;
  if (module_ == nullptr) return;
  read_symbol_table();
  read_function_starts();
}

std::uint32_t Symbols::line_at(Address address) {
  const std::lock_guard lock(mutex_);
  open();
  int number = 0;
  const Range* unit = module_ != nullptr ? unit_at(address) : nullptr;
  if (unit == nullptr) return 0;
  Dwarf_Die entry = unit->entry;
  if (Dwarf_Line* line = dwarf_getsrc_die(&entry, address - bias_)) dwarf_lineno(line, &number);
  return static_cast<std::uint32_t>(number);
}

const std::vector<Frame>& Symbols::frames_at(Address address) {
  const std::lock_guard lock(mutex_);
  std::vector<Frame>& frames = frames_[address];
  if (!frames.empty()) return frames;
  open();
  if (module_ != nullptr && owner_ == Owner::program) frames = frames_from_debug_information(address);
  const Frame by_symbol = frame_from_symbol(address);
  if (frames.empty()) frames.push_back(by_symbol);
  // A C++ function that is local to its file has its full name only in the symbol table.
  if (frames[0].name.empty() || by_symbol.name.ends_with("::" + frames[0].name)) frames[0].name = by_symbol.name;
  frames[0].is_outlined = by_symbol.is_outlined;
  for (Frame& frame : frames) {
    const bool is_foreign = !frame.is_outlined && (frame.name.empty() || is_standard_library(frame));
    frame.owner = is_foreign ? Owner::library : owner_;
  }
  return frames;
}

/// libdw would search the whole table for each address.
void Symbols::read_symbol_table() {
  for (int index = dwfl_module_getsymtab(module_) - 1; index > 0; --index) {
    GElf_Sym symbol;
    GElf_Addr address = 0;
    const char* name = dwfl_module_getsym_info(module_, index, &symbol, &address, nullptr, nullptr, nullptr);
    if (name == nullptr) continue;
    has_fortran_ = has_fortran_ || starts_with_any(name, {"_gfortran_", "MAIN__"});
    if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size > 0) {
      symbols_.try_emplace(address, Symbol{address + symbol.st_size, name});
    }
  }
}

// The index of the unwinding tables has the start of every function, as pairs of offsets from itself.
void Symbols::read_function_starts() {
  constexpr std::array<unsigned char, 4> usual_encoding{1, 0x1b, 0x03, 0x3b};
  GElf_Addr bias = 0;
  Elf* elf = dwfl_module_getelf(module_, &bias);
  bool is_executable = false;
  GElf_Phdr segment;
  for (int i = 0; elf != nullptr && gelf_getphdr(elf, i, &segment) != nullptr; ++i) {
    is_executable |= segment.p_type == PT_INTERP;  // it comes first
    if (segment.p_type != PT_GNU_EH_FRAME || !is_executable || owner_ != Owner::program) continue;
    const Elf_Data* data =
        elf_getdata_rawchunk(elf, static_cast<std::int64_t>(segment.p_offset), segment.p_filesz, ELF_T_BYTE);
    if (data == nullptr || data->d_size < 12 || std::memcmp(data->d_buf, usual_encoding.data(), 4) != 0) return;
    const std::span words(static_cast<const std::int32_t*>(data->d_buf), data->d_size / 4);
    for (std::size_t word = 3; word < words.size(); word += 2)
      starts_.push_back(segment.p_vaddr + static_cast<Address>(words[word]));
  }
}

// A stripped program would be a single function otherwise. A library is known by what it exports.
std::string Symbols::name_without_symbol(Address address) const {
  const auto next = std::ranges::upper_bound(starts_, address);
  return next == starts_.begin() ? '[' + name_ + ']' : fmt::format("[{}+{:#x}]", name_, next[-1]);
}

Frame Symbols::frame_from_symbol(Address address) const {
  const Symbol* symbol = range_at(symbols_, address);
  Frame frame;
  frame.is_named = symbol != nullptr;
  frame.is_outlined = frame.is_named && is_outlined(symbol->name);
  frame.name = frame.is_named ? function_name(symbol->name, has_fortran_) : name_without_symbol(address);
  return frame;
}

// libdw's own search needs an index that Clang does not write.
const Symbols::Range* Symbols::unit_at(Address address) {
  if (!std::exchange(has_read_units_, true)) {
    for (Dwarf_Die* unit = nullptr; (unit = dwfl_module_nextcu(module_, unit, &bias_)) != nullptr;)
      add_ranges(unit, &unit_ranges_);
  }
  return range_at(unit_ranges_, address - bias_);
}

int Symbols::add_ranges(Dwarf_Die* entry, void* ranges) {
  Dwarf_Addr base = 0;
  Dwarf_Addr begin = 0;
  Dwarf_Addr end = 0;
  for (std::ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &begin, &end)) > 0;)
    (*static_cast<std::map<Address, Range>*>(ranges))[begin] = {end, *entry};
  return DWARF_CB_OK;
}

std::vector<Frame> Symbols::frames_from_debug_information(Address address) {
  const Range* unit = unit_at(address);
  const Range* range = unit != nullptr ? range_at(functions_of(unit->entry), address - bias_) : nullptr;
  if (range == nullptr) return {};
  Dwarf_Die scope = range->entry;
  std::vector<Frame> frames{frame_of(scope)};
  while (descend(scope, address - bias_)) {
    if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine) frames.push_back(frame_of(scope));
  }
  return frames;
}

const std::map<Address, Symbols::Range>& Symbols::functions_of(Dwarf_Die unit) {
  const auto [known, is_new] = units_.try_emplace(dwarf_dieoffset(&unit));
  if (is_new) dwarf_getfuncs(&unit, add_ranges, &known->second, 0);
  return known->second;
}

std::vector<std::string> SymbolFiles::replaced() const {
  std::vector<std::string> paths;
  for (const auto& [file, symbols] : files_) {
    if (symbols.is_replaced()) paths.push_back(file.first);
  }
  return paths;
}

}  // namespace scout::recorder
