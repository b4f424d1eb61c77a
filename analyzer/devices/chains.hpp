// A host that waits for its device stands for the chain of kernels and transfers that ends the wait. So the critical
// path runs through them, and they are the delay if their rank is late.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "analyzer/causes/causes.hpp"

namespace scout {

/// Takes the critical path's time on the threads, and adds that on their devices. The time that a kernel takes to start
/// goes to its launch, and so does a transfer.
void add_chains(const LocalTrace& trace, const Waits& waits, const CriticalPath& critical_path,
                Column<TimeOnPath>& times);

class KernelBlame {
 public:
  /// Rewrites the timelines of the hosts: each wait for a device, and the work that its chain hides, becomes time in
  /// that chain. Delays are then found in kernels as in any function. It uses up the tables of the devices.
  KernelBlame(LocalTrace& trace, Waits& waits);

  /// Moves the delay costs of each kernel from its host to the stream that runs most of it.
  void move_to_streams(const Context& context, Values& values) const;

 private:
  boost::unordered_flat_map<std::pair<Rank, PathId>, DeviceAmount> kernels_;
};

}  // namespace scout
