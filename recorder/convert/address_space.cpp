#include "address_space.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

namespace scout::recorder {
namespace {

using Frames = std::span<const Frame* const>;

bool is_own(const Frame* frame) { return frame->is_own(); }

/// A function of a language's library that turns numbers into text, or back.
bool formats(const Frame* frame) {
  constexpr std::array marks{"printf",
                             "scanf",
                             "strto",
                             "num_put",
                             "num_get",
                             "ostream",
                             "istream",
                             "_M_insert",
                             "_M_extract",
                             "to_chars",
                             "_gfortran_transfer",
                             "_gfortran_st_"};
  return std::ranges::any_of(marks, [&](const char* mark) { return frame->name.find(mark) != std::string::npos; });
}

/// For the frames beyond the program's own.
std::optional<Region> region_of_library(Frames frames, bool has_callers) {
  const auto has = [&](Owner owner) { return std::ranges::count(frames, owner, &Frame::owner) > 0; };
  if (has(Owner::device_runtime)) return regions::device_runtime();
  if (has(Owner::openmp)) return regions::openmp_runtime();
  if (!frames.empty() && frames.back()->name.ends_with("sched_yield")) return regions::yielding();
  if (std::ranges::any_of(frames, formats)) return regions::of_detail("[formatting]");
  if (has_callers || frames.empty()) return std::nullopt;
  return regions::of_detail(frames.front()->name);
}

/// Those that the runtime has called. None if the body has left no frame.
Frames within_construct(Frames frames) {
  std::size_t end = frames.size();
  while (end > 0 && !frames[end - 1]->is_own()) --end;
  std::size_t begin = end;
  while (begin > 0 && frames[begin - 1]->owner != Owner::openmp) --begin;
  if (begin == 0) return {};
  while (!frames[begin]->is_own()) ++begin;
  return frames.subspan(frames[begin]->is_named ? begin : begin + 1);
}

}  // namespace

void AddressSpace::define(const record::Module& module, std::string_view path, std::string_view build) {
  const Address end = module.end;
  auto overlapped = modules_.upper_bound(Address{module.begin});
  while (overlapped != modules_.end() && overlapped->second.extent.begin < end) overlapped = modules_.erase(overlapped);
  const std::string file(path);
  if (executable_.empty()) executable_ = file;  // it comes first
  std::uint64_t digest = 0;
  std::from_chars(build.data(), build.data() + build.size(), digest);
  modules_.insert_or_assign(end, Module{module, &files_.of(file, digest)});
  frames_.clear();
  tasks_.clear();
}

void AddressSpace::define(const record::ScriptFunction& function, std::string_view name, std::string_view file) {
  Frame& frame = script_functions_[Address{function.address}];
  frame = {std::string(name), std::string(file), function.line};
  if (name == "<module>") frame.name = std::filesystem::path(file).filename();
  if (file.starts_with("<frozen ")) frame.owner = Owner::library;  // the machinery of `import`
  regions_.erase(&frame);
}

std::string AddressSpace::program() const {
  return std::filesystem::path(script_.valid() ? paths_.region(script_).file : executable_).filename();
}

const AddressSpace::Module* AddressSpace::module_at(Address address) const {
  const auto module = modules_.upper_bound(address);
  return module != modules_.end() && address >= module->second.extent.begin ? &module->second : nullptr;
}

const std::vector<Frame>& AddressSpace::frames_at(Address address) {
  static const std::vector<Frame> unknown{{"[unknown]", "", 0, false, Owner::library}};
  const auto [known, is_new] = frames_.try_emplace(address, &unknown);
  if (const Module* module = is_new ? module_at(address) : nullptr)
    known->second = &module->symbols->frames_at(address - module->extent.bias);
  return *known->second;
}

std::uint32_t AddressSpace::line_at(Address address) {
  const Module* module = module_at(address);
  return module != nullptr ? module->symbols->line_at(address - module->extent.bias) : 0;
}

std::vector<const Frame*> AddressSpace::frames_of(std::span<const Address> stack, bool is_interrupted) {
  std::vector<const Frame*> frames;
  for (std::size_t i = stack.size(); i-- > 0;) {
    // A return address lies behind its call, and so perhaps in the next function.
    for (const Frame& frame : frames_at(stack[i] - (i == 0 && is_interrupted ? 0 : 1))) frames.push_back(&frame);
  }
  return frames;
}

PathId AddressSpace::child(PathId parent, const Frame& frame) {
  if (!frame.is_own() || (frame.is_outlined && is_in_team) || frame.name.empty()) return parent;
  const auto [known, is_new] = regions_.try_emplace(&frame);
  if (is_new) known->second = paths_.add(regions::of_function(frame));
  return paths_.child(parent, known->second);
}

Place AddressSpace::native(std::span<const Address> stack, bool is_interrupted) {
  static const Frame stripped_main{"main", ""};
  // An unwinder that has lost its way goes on with addresses that are none.
  const auto is_lost = [&](Address address) { return module_at(address) == nullptr; };
  if (stack.size() > 1) stack = {stack.begin(), std::find_if(stack.begin() + 1, stack.end(), is_lost)};
  const std::vector<const Frame*> all = frames_of(stack, is_interrupted);
  Frames frames = all;
  // The first thread begins in the executable, which has libc call `main`. The others begin in libc.
  const bool is_first_thread = stack.size() > 2 && frames[0]->is_own() && frames[1]->owner == Owner::library;
  const bool is_whole = is_first_thread || (stack.size() > 2 && frames[0]->owner == Owner::library);
  if (is_first_thread) frames = frames.subspan(1);
  if (is_in_team && is_whole) frames = within_construct(frames);

  Place place{{}, !is_whole, all.empty() || !all.back()->is_own()};
  for (const Frame* frame : frames) {
    const bool is_main = is_first_thread && !is_in_team && !place.path.valid() && frame->is_own() && !frame->is_named;
    place.path = child(place.path, is_main ? stripped_main : *frame);
  }
  if (!is_interrupted) return place;
  const Frames library(std::find_if(frames.rbegin(), frames.rend(), is_own).base(), frames.end());
  if (auto region = region_of_library(library, is_whole || place.path.valid()))
    place.path = paths_.child(place.path, std::move(*region));
  return place;
}

PathId AddressSpace::script(std::span<const Address> functions, std::uint32_t line) {
  PathId path;
  bool is_innermost = false;
  for (std::size_t depth = functions.size(); depth-- > 0;) {
    const auto function = script_functions_.find(functions[depth]);
    is_innermost = function != script_functions_.end() && function->second.is_own();
    if (is_innermost) path = child(path, function->second);
  }
  if (line == 0 || !is_innermost || !path.valid()) return path;
  const std::string file = std::filesystem::path(paths_.region(path).file).filename();
  return paths_.child(path, regions::of_detail(fmt::format("{}:{}", file, line)));
}

PathId AddressSpace::construct(Construct construct, std::span<const Address> callers) {
  const Frame none;
  const Frame* host = &none;
  std::uint32_t line = 0;
  for (const Address caller : callers) {
    const std::vector<Frame>& frames = frames_at(caller - 1);
    if (!frames[0].is_own()) continue;
    if (host == &none) line = line_at(caller - 1);
    host = &*std::find_if(frames.rbegin(), frames.rend(), std::mem_fn(&Frame::is_own));
    if (host->is_named || is_in_team) break;  // only the master has the callers of a team
  }
  return paths_.child(native(callers, false).path, regions::of_construct(construct, *host, line));
}

PathId AddressSpace::task(Address function) {
  const auto [known, is_new] = tasks_.try_emplace(function);
  if (is_new) known->second = paths_.child({}, regions::of_task(frames_at(function).front(), line_at(function)));
  return known->second;
}

PathId AddressSpace::site(const record::Site& site, std::span<const Address> callers) {
  const Function function = site.function;
  if (is_construct(function))
    return construct(Construct{static_cast<std::uint32_t>(function) - first_construct}, callers);
  PathId path = site.is_script != 0 ? script(callers) : native(callers, false).path;
  const bool starts = function == Function::Init || function == Function::Init_thread;
  if (starts && site.is_script != 0) script_ = paths_.at_depth(path, 1);
  // mpi4py ends MPI when the script is over.
  if (function == Function::Finalize && site.is_script == 0 && script_.valid()) path = script_;
  return paths_.child(path, regions::of_call(function));
}

}  // namespace scout::recorder
