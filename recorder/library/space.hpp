// How much disk space the logs may take: about half of what is free. The program's results and the trace need the rest.
#pragma once

#include <cstdint>
#include <string_view>

namespace scout::recorder {

/// Lets the log at `path` grow from one size to another, if all ranks' logs could. It takes the space now, since a
/// mapped page without any would end the program with SIGBUS. Returns an errno. Safe in a signal handler.
int reserve_space(int file, std::string_view path, std::uint64_t from, std::uint64_t size, std::uint64_t ranks);

}  // namespace scout::recorder
