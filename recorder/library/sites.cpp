#include "sites.hpp"

#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <climits>

#include "basics.hpp"
#include "modules.hpp"

namespace scout::recorder {
namespace {

/// The tables start afresh at this size, so that a program with ever new stacks does not fill the memory.
constexpr std::size_t largest_table = 1 << 17;

std::string absolute_path(const char* module) {
  std::array<char, PATH_MAX> path{};
  return realpath(*module == '\0' ? "/proc/self/exe" : module, path.data()) != nullptr ? path.data() : module;
}

}  // namespace

std::uint32_t KnownStacks::child_of(std::uint32_t parent, Address key) const {
  std::uint32_t child = nodes_[parent].child;
  while (child != 0 && nodes_[child].key != key) child = nodes_[child].sibling;
  return child;
}

std::optional<std::uint32_t> KnownStacks::recognise(const void* frame) const {
  std::uint32_t node = child_of(bucket_of(frame), reinterpret_cast<Address>(frame));
  while (node != 0 && nodes_[node].next != nullptr) node = child_of(node, *nodes_[node].next);
  return node != 0 ? std::optional(nodes_[node].site) : std::nullopt;
}

void KnownStacks::learn(const void* frame, std::uint32_t site) {
  std::vector<const Address*> slots = locate_return_addresses();
  std::erase_if(slots, [&](const void* slot) { return slot <= frame; });
  if (slots.empty()) return;
  slots.push_back(nullptr);

  if (nodes_.size() > largest_table) clear();
  std::uint32_t node = bucket_of(frame);
  auto key = reinterpret_cast<Address>(frame);
  for (const Address* slot : slots) {
    std::uint32_t child = child_of(node, key);
    if (child == 0) {
      child = static_cast<std::uint32_t>(nodes_.size());
      nodes_.push_back({.key = key, .next = slot, .sibling = nodes_[node].child});
      nodes_[node].child = child;
    } else if (nodes_[child].next != slot) {  // a frame of variable size
      nodes_[child].next = slot;
      nodes_[child].child = 0;
    }
    node = child;
    if (slot != nullptr) key = *slot;
  }
  nodes_[node].site = site;
}

void KnownStacks::clear() { nodes_.assign(buckets, {}); }

std::uint32_t Sites::current(Function function) {
  std::array<Address, deepest_stack> callers;
  const std::size_t script_depth = PythonStack::is_present() ? python_.walk(callers, log_) : 0;
  is_in_script_ = script_depth > 0;
  if (is_in_script_) return find(function, true, {callers.data(), script_depth}).site;

  // Each function has its own wrapper, so the stack implies the function.
  const void* frame = __builtin_frame_address(0);
  if (const auto site = stacks_.recognise(frame)) return *site;

  const std::lock_guard lock(unwinding);
  Known& known = find(function, false, unwinder_.unwind(callers));
  // Learning is slow, and may fail. It is for stacks that recur, and is tried ever less often.
  constexpr std::uint32_t recurring = 64;
  if (++known.visits >= recurring && std::has_single_bit(known.visits)) stacks_.learn(frame, known.site);
  return known.site;
}

Sites::Known& Sites::find(Function function, bool is_script, std::span<const Address> callers) {
  auto hash = static_cast<std::uint64_t>(function);
  for (const Address caller : callers) hash = mix(hash, caller);
  if (const auto known = by_hash_.find(hash); known != by_hash_.end()) return known->second;

  if (by_hash_.size() > largest_table) by_hash_.clear();
  update_modules();
  log_.append(record::Site{function, is_script}, callers);
  return by_hash_[hash] = {.site = count_++};
}

void Sites::update_modules() {
  std::uint64_t changes = 0;
  for_each_module([&](const dl_phdr_info& module) {
    changes = module.dlpi_adds + module.dlpi_subs;
    if (changes == module_changes_) return false;
    const auto [begin, end] = extent_of(module);
    const std::uint64_t name = name_hash_of(module);
    const auto [known, is_new] = modules_.try_emplace(begin, name);
    if (!is_new && known->second == name) return true;
    if (!is_new) forget();  // its addresses mean something else now
    known->second = name;
    const std::string path = absolute_path(module.dlpi_name);
    log_.append(record::Module{module.dlpi_addr, begin, end}, std::span(path));
    return true;
  });
  module_changes_ = changes;
}

void Sites::forget() {
  stacks_.clear();
  by_hash_.clear();
}

}  // namespace scout::recorder
