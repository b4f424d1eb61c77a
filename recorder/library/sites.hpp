// Finds out where a thread calls MPI or OpenMP from.
#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <span>
#include <vector>

#include "log.hpp"
#include "python.hpp"
#include "unwind.hpp"

namespace scout::recorder {

/// Recognises a stack that it has learnt, ten times faster than it can be unwound.
///
/// Given the stack pointer, the return addresses found so far determine where the next one lies. So the learnt stacks
/// form a tree, and recognising one takes a load per frame. Those loads wait for each other. But programs repeat
/// themselves, so it first tries the stack that followed the last one before at this depth, whose loads are all known.
class KnownStacks {
 public:
  /// `frame` is the address of the innermost frame. Returns the site, or null.
  [[nodiscard]] inline const std::uint32_t* recognise(const void* frame);
  /// Learns the stack of the calling thread from `frame` outward.
  void learn(const void* frame, std::uint32_t site);
  void clear();

 private:
  struct Node {
    Address key = 0;                ///< the frame for a root, else the return address
    const Address* next = nullptr;  ///< where the next return address lies; null at the end of the stack
    std::uint32_t child = 0;
    std::uint32_t sibling = 0;
    std::uint16_t stack = 0;
  };
  /// A slot in half the room. After some computation none is in the cache, so their size is most of the cost.
  struct Mark {
    std::uint32_t distance;  ///< from the frame, in words
    std::uint32_t content;   ///< enough of it to tell two calls apart
  };
  struct Stack {
    const void* frame = nullptr;
    std::uint32_t first_mark = 0;
    std::uint32_t end_mark = 0;
    std::uint32_t site = 0;
  };
  static constexpr std::size_t buckets = 256;

  /// The first nodes are not part of any stack. Their children are the roots.
  static std::uint32_t bucket_of(const void* frame) { return reinterpret_cast<Address>(frame) / 16 % buckets; }
  [[nodiscard]] std::uint32_t child_of(std::uint32_t parent, Address key) const;

  [[nodiscard]] bool holds(const Stack& stack) const;

  std::vector<Mark> marks_;
  std::vector<Node> nodes_{buckets};
  std::vector<Stack> stacks_{1};                  ///< the first is none
  std::array<std::uint16_t, 1024> successors_{};  ///< by a hash of the stack before, and of their frame
  std::uint16_t last_ = 0;
};

/// Numbers the sites of one thread, and defines them in its log.
class Sites {
 public:
  Sites(Log& log, Unwinder& unwinder, Modules& modules, PythonStack& python)
      : log_(log), unwinder_(unwinder), modules_(modules), python_(python) {}

  std::uint32_t current(Function function);
  void forget();

 private:
  struct Known {
    std::uint32_t site = 0;
    std::uint32_t visits = 0;
  };
  [[gnu::noinline]] const Known* find_in_script(Function function);
  [[gnu::noinline]] const Known& unwind(Function function, const void* frame);
  Known& find(Function function, bool is_script, std::span<const Address> callers);

  Log& log_;
  Unwinder& unwinder_;
  Modules& modules_;
  PythonStack& python_;
  KnownStacks stacks_;
  boost::unordered_flat_map<std::uint64_t, Known> by_hash_;
  std::uint32_t count_ = 0;
  std::uint64_t modules_generation_ = 0;
};

}  // namespace scout::recorder
