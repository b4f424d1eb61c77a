#include "sites.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "basics.hpp"
#include "modules.hpp"

namespace scout::recorder {
namespace {

/// The tables start afresh at this size, so that a program with ever new stacks does not fill the memory.
constexpr std::size_t largest_table = 1 << 17;

}  // namespace

std::uint32_t KnownStacks::child_of(std::uint32_t parent, Address key) const {
  std::uint32_t child = nodes_[parent].child;
  while (child != 0 && nodes_[child].key != key) child = nodes_[child].sibling;
  return child;
}

// It stops at the first change, since the slots beyond may lie on a stack that is gone.
inline bool KnownStacks::holds(const Stack& stack) const {
  const auto* words = static_cast<const Address*>(stack.frame);
  return std::all_of(marks_.data() + stack.first_mark, marks_.data() + stack.end_mark,
                     [words](Mark mark) { return static_cast<std::uint32_t>(words[mark.distance]) == mark.content; });
}

[[gnu::always_inline]] inline const std::uint32_t* KnownStacks::recognise(const void* frame) {
  const Address history = Address{last_} * 31 + reinterpret_cast<Address>(frame) / 16;
  std::uint16_t& expected = successors_[history % successors_.size()];
  const Stack& stack = stacks_[expected];
  if (stack.frame == frame && holds(stack)) {
    last_ = expected;
    return &stack.site;
  }
  std::uint32_t node = child_of(bucket_of(frame), reinterpret_cast<Address>(frame));
  while (node != 0 && nodes_[node].next != nullptr) node = child_of(node, *nodes_[node].next);
  if (node == 0) return nullptr;
  last_ = expected = nodes_[node].stack;
  return &stacks_[last_].site;
}

void KnownStacks::learn(const void* frame, std::uint32_t site) {
  std::vector<Slot> slots = locate_return_addresses();
  std::erase_if(slots, [&](Slot slot) { return slot.place <= frame; });
  const auto distance_of = [frame](Slot slot) { return slot.place - static_cast<const Address*>(frame); };
  if (slots.empty() || std::ranges::any_of(slots, [&](Slot slot) { return distance_of(slot) > INT32_MAX; })) return;
  if (nodes_.size() > largest_table || stacks_.size() > largest_table / 16) clear();
  const auto first_mark = static_cast<std::uint32_t>(marks_.size());
  for (const Slot slot : slots)
    marks_.push_back({static_cast<std::uint32_t>(distance_of(slot)), static_cast<std::uint32_t>(slot.content)});
  stacks_.push_back({frame, first_mark, static_cast<std::uint32_t>(marks_.size()), site});
  slots.push_back({});

  std::uint32_t node = bucket_of(frame);
  auto key = reinterpret_cast<Address>(frame);
  for (const auto [slot, content] : slots) {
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
    key = content;
  }
  nodes_[node].stack = static_cast<std::uint16_t>(stacks_.size() - 1);
}

void KnownStacks::clear() {
  nodes_.assign(buckets, {});
  stacks_.assign(1, {});
  marks_.clear();
  successors_ = {};
  last_ = 0;
}

std::uint32_t Sites::current(Function function) {
  // The regions of a library that Python has called are the library's.
  if (PythonStack::is_present() && !is_construct(function)) {
    if (const Known* known = find_in_script(function)) return known->site;
  }
  if (std::exchange(modules_generation_, modules_.generation()) != modules_.generation()) forget();

  // Each function has its own wrapper, so the stack implies the function.
  const void* frame = __builtin_frame_address(0);
  if (const std::uint32_t* site = stacks_.recognise(frame)) return *site;
  return unwind(function, frame).site;
}

const Sites::Known* Sites::find_in_script(Function function) {
  std::array<Address, deepest_stack> callers;
  const std::span functions = python_.walk(callers, log_);
  return functions.empty() ? nullptr : &find(function, true, functions);
}

const Sites::Known& Sites::unwind(Function function, const void* frame) {
  std::array<Address, deepest_stack> callers;
  const std::lock_guard lock(unwinding);
  Known& known = find(function, false, unwinder_.unwind(callers));
  // Learning is slow, and may fail. It is for stacks that recur, and is tried ever less often.
  constexpr std::uint32_t recurring = 16;
  if (++known.visits >= recurring && std::has_single_bit(known.visits)) stacks_.learn(frame, known.site);
  return known;
}

Sites::Known& Sites::find(Function function, bool is_script, std::span<const Address> callers) {
  auto hash = static_cast<std::uint64_t>(function);
  for (const Address caller : callers) hash = mix(hash, caller);
  if (const auto known = by_hash_.find(hash); known != by_hash_.end()) return known->second;

  if (by_hash_.size() > largest_table) by_hash_.clear();
  modules_.update(log_);
  log_.append(record::Site{function, is_script}, callers);
  return by_hash_[hash] = {.site = count_++};
}

void Sites::forget() {
  stacks_.clear();
  by_hash_.clear();
}

}  // namespace scout::recorder
