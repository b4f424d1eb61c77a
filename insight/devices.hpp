// What a report tells of accelerators: their efficiencies, and the findings about them.
#pragma once

#include "insight/candidates.hpp"

namespace scout {

/// A kernel is small if it takes no longer than so many of its launches, on average.
inline constexpr int small_kernel = 3;

/// The location that stands for all streams of a stream's device; a thread stands for itself.
LocationId place_of_device(const System& system, LocationId location);

/// Copies can only hide behind kernels. Where they take far longer than those, the fix is to copy less.
inline bool can_overlap_copies(double copying, double computing) { return copying <= 3 * computing; }

namespace insight {

/// Adds the time of the streams in `values` to the sums.
void add_devices(ReportSums& sums, const Dimensions& dimensions, const Values& values);

/// Adds the efficiencies of the devices and the offload factor, if the run has devices.
void add_device_efficiency(Efficiency& efficiency, const Accounting& run);

/// In the place of `explain_fault` and `find_candidates`. Their seconds are summed over the devices.
void explain_device_fault(Candidate& candidate, const Accounting& run);
std::vector<Candidate> find_device_candidates(const Accounting& run);

/// For a kernel whose ranks the analysis has not told: the streams of the devices that have most of its `time`, which
/// is by location.
CausingLocations find_late_devices(const System& system, const std::vector<double>& time);

/// Gives a finding the loss of its devices, and drops the symptoms that are small beside that.
void count_device_time(Finding& finding, const Candidate& candidate, const Accounting& run);

/// The parts of `put_in_words` and `verdict_on` for devices (device_wording.cpp). `subject` names the cause.
Words device_words(const Finding& finding, const Accounting& run, const std::string& subject);
/// Such as "keeps its devices computing for 71% of the time".
std::string device_use(const Accounting& run);
/// A sentence on the kernels that dominate the critical path; may be empty.
std::string main_kernels(const Accounting& run);

}  // namespace insight
}  // namespace scout
