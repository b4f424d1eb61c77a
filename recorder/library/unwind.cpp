#include "unwind.hpp"

#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <sys/syscall.h>
#include <unistd.h>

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

/// Goes on while `visit` returns true. Returns whether it came to the end of the stack, or as deep as stacks are taken.
template <class Visit>
bool for_each_frame(Visit visit) {
  readable_page = 0;
  unw_context_t context;
  unw_cursor_t cursor;
  if (unw_getcontext(&context) != 0 || unw_init_local(&cursor, &context) != 0) return false;
  for (std::size_t depth = 0; depth < deepest_stack && unw_step(&cursor) > 0; ++depth) {
    unw_word_t return_address = 0;
    if (unw_get_reg(&cursor, UNW_REG_IP, &return_address) != 0 || !visit(cursor, return_address)) return false;
  }
  return true;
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

std::span<Address> Unwinder::unwind(std::span<Address> addresses, From from) {
  check_for_unloads();
  if (is_fast_ && from == From::call) {
    readable_page = 0;
    const int depth = unw_backtrace(reinterpret_cast<void**>(addresses.data()), static_cast<int>(addresses.size()));
    const std::span found = addresses.first(static_cast<std::size_t>(std::max(depth, 0)));
    for (const Address address : found) see(address);
    return found;
  }
  std::size_t depth = 0;
  for_each_frame([&](unw_cursor_t&, Address return_address) {
    addresses[depth] = return_address;
    return ++depth < addresses.size();
  });
  return addresses.first(depth);
}

std::vector<const Address*> locate_return_addresses() {
  std::vector<const Address*> slots;
  const bool is_whole = for_each_frame([&](unw_cursor_t& cursor, Address return_address) {
    unw_save_loc_t saved{};
    if (unw_get_save_loc(&cursor, UNW_REG_IP, &saved) != 0 || saved.type != UNW_SLT_MEMORY) return false;
    slots.push_back(reinterpret_cast<const Address*>(saved.u.addr));  // NOLINT(performance-no-int-to-ptr)
    return *slots.back() == return_address && unw_is_signal_frame(&cursor) <= 0;
  });
  if (!is_whole) slots.clear();
  return slots;
}

}  // namespace scout::recorder
