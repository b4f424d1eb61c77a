#include "unwind.hpp"

#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

namespace scout::recorder {
namespace {

/// The page that `access_memory` has last found readable, in this unwinding.
[[gnu::tls_model("initial-exec")]] thread_local Address readable_page = 0;

/// libunwind's own way to test an address reads and writes a pipe. If the program has closed all descriptors, those
/// numbers may be its files by now. This system call reads its second argument before it finds fault with the first.
int access_memory(unw_addr_space_t, unw_word_t address, unw_word_t* value, int is_write, void*) {
  constexpr Address page_size = 4096;
  auto* memory = reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
  // Its fast way writes to its own copy of the registers, and falls back on the slow way if it may not.
  if (is_write != 0) {
    std::memcpy(memory, value, sizeof *value);
    return 0;
  }
  if (address < page_size) return -UNW_EINVAL;
  if (address / page_size != readable_page || (address + sizeof *value - 1) / page_size != readable_page) {
    const int programs_errno = errno;
    const bool is_readable = syscall(SYS_rt_sigprocmask, -1, address, nullptr, sizeof *value) != 0 && errno != EFAULT;
    errno = programs_errno;
    if (!is_readable) return -UNW_EINVAL;
    readable_page = address / page_size;
  }
  std::memcpy(value, memory, sizeof *value);
  return 0;
}

[[maybe_unused]] const auto accessor = unw_get_accessors(unw_local_addr_space) -> access_mem = access_memory;

/// From where a signal interrupted the thread, or without that from here. Goes on while `visit(Slot)` returns true.
template <class Visit>
void for_each_frame(void* interruption, Visit visit) {
  readable_page = 0;
  unw_context_t own;
  unw_cursor_t cursor;
  if (interruption != nullptr) {
    if (unw_init_local2(&cursor, static_cast<unw_context_t*>(interruption), UNW_INIT_SIGNAL_FRAME) != 0) return;
  } else if (unw_getcontext(&own) != 0 || unw_init_local(&cursor, &own) != 0) {
    return;
  }
  for (std::size_t depth = 0; depth < deepest_stack && unw_step(&cursor) > 0; ++depth) {
    unw_word_t return_address = 0;
    unw_save_loc_t saved{};
    if (unw_get_reg(&cursor, UNW_REG_IP, &return_address) != 0) return;
    const bool is_plain = unw_get_save_loc(&cursor, UNW_REG_IP, &saved) == 0 && saved.type == UNW_SLT_MEMORY &&
                          unw_is_signal_frame(&cursor) <= 0;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const auto* place = reinterpret_cast<const Address*>(saved.u.addr);
    if (!visit(Slot{is_plain && *place == return_address ? place : nullptr, return_address})) return;
  }
}

}  // namespace

void Unwinder::check_for_unloads() {
  std::uint64_t unloads = 0;
  std::ptrdiff_t loaded = 0;
  for_each_module([&](const dl_phdr_info& module) {
    unloads = module.dlpi_subs;
    if (unloads == unloads_) return false;
    const Library present{extent_of(module), name_hash_of(module)};
    loaded += std::ranges::count_if(std::span(seen_).first(seen_count_), [&](const Library& library) {
      return library.extent.begin == present.extent.begin && library.name_hash == present.name_hash;
    });
    return true;
  });
  if (std::exchange(unloads_, unloads) == unloads) return;
  unw_flush_cache(unw_local_addr_space, 0, 0);  // that of the slow way
  last_depth_ = 0;
  is_fast_ = is_fast_ && static_cast<std::size_t>(loaded) == seen_count_;
}

void Unwinder::see(Address address) {
  const auto holds = [&](const Library& library) { return library.extent.contains(address); };
  if (std::ranges::any_of(std::span(seen_).first(seen_count_), holds)) return;
  for_each_module([&](const dl_phdr_info& module) {
    if (!extent_of(module).contains(address)) return true;
    is_fast_ = seen_count_ < seen_.size();
    if (is_fast_) seen_[seen_count_++] = {extent_of(module), name_hash_of(module)};
    return false;
  });
}

std::span<Address> Unwinder::unwind(std::span<Address> addresses, void* interruption) {
  check_for_unloads();
  if (!is_fast_ || interruption != nullptr) return step_through(addresses, interruption);
  readable_page = 0;
  const int depth = unw_backtrace(reinterpret_cast<void**>(addresses.data()), static_cast<int>(addresses.size()));
  const std::span found = addresses.first(static_cast<std::size_t>(std::max(depth, 0)));
  for (const Address address : found) see(address);
  return found;
}

// A step takes a microsecond. But the outer frames are mostly those of the last time, which a load for each can tell.
std::span<Address> Unwinder::step_through(std::span<Address> addresses, void* interruption) {
  std::array<Slot, deepest_stack> slots;
  auto end = slots.begin();
  std::span<const Slot> outer = std::span(last_).first(last_depth_);
  for_each_frame(interruption, [&](Slot slot) {
    while (!outer.empty() && outer.front().place < slot.place) outer = outer.subspan(1);
    if (!outer.empty() && outer.front() == slot) {
      const auto changed = std::ranges::find_if(outer, [](Slot each) { return *each.place != each.content; });
      if (changed == outer.end()) {
        end = std::copy_n(outer.begin(), std::min(std::ssize(outer), slots.end() - end), end);
        return false;
      }
      outer = {changed, outer.end()};
    }
    *end++ = slot;
    return true;
  });
  const std::span found(slots.begin(), end);
  last_depth_ = found.size() < deepest_stack && std::ranges::all_of(found, &Slot::place) ? found.size() : 0;
  std::ranges::copy(found, last_.begin());
  addresses = addresses.first(std::min(addresses.size(), found.size()));
  std::ranges::transform(found.first(addresses.size()), addresses.begin(), &Slot::content);
  return addresses;
}

std::vector<Slot> locate_return_addresses() {
  std::vector<Slot> slots;
  for_each_frame(nullptr, [&](Slot slot) { return slots.push_back(slot), slot.place != nullptr; });
  if (!slots.empty() && slots.back().place == nullptr) slots.clear();
  return slots;
}

}  // namespace scout::recorder
