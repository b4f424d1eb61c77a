// The regions of a recorded trace that are no function of the program. model/region.cpp says what they mean.
#pragma once

#include <string>
#include <string_view>

#include "io/otf2/writer.hpp"
#include "log_records.hpp"
#include "symbols.hpp"

namespace scout::recorder {

using Region = otf2::RegionDefinition;

namespace regions {

/// One that is known only by its library is a detail of its caller.
Region of_function(const Frame& frame);
/// A part of its caller's own time: a line, or a library that it calls.
Region of_detail(std::string name);
/// The time between two calls in which no sample fell.
Region of_gap(std::string name);
Region of_call(Function function);
/// `host` is the function that has the construct at that line. It may have no name.
Region of_construct(Construct construct, const Frame& host, std::uint32_t line);
Region of_release(Construct construct);
Region of_task(const Frame& host, std::uint32_t line);
Region of_routine(Routine routine, std::string_view file);
Region implicit_barrier();
Region openmp_runtime();
Region device_runtime();
Region yielding();
Region preempted();
Region blocked();
Region recorder();

inline bool is_detail(const Region& region) { return region.role == OTF2_REGION_ROLE_WRAPPER; }

/// Its base name, with a star for each number, so that the files of all ranks and steps are one.
std::string file_pattern(std::string_view path);

}  // namespace regions
}  // namespace scout::recorder
