#include <fmt/core.h>

#include <new>

#include "cli/commands.hpp"
#include "model/memory.hpp"
#include "scout/text.hpp"

scout::ExitStatus scout::cli::report_failure(const Error& error) {
  // A message can quote a file or a path, and spans lines only if it means to.
  for (std::string_view rest = error.what(), prefix = "scout: ";; prefix = "") {
    const std::size_t end = rest.find('\n');
    std::fputs(fmt::format("{}{}\n", prefix, printable(rest.substr(0, end))).c_str(), stderr);
    if (end == std::string_view::npos) return error.status();
    rest.remove_prefix(end + 1);
  }
}

int main(int argc, char** argv) {
  using namespace scout;
  try {
    return static_cast<int>(cli::run_command_line(argc, argv));
  } catch (const Error& error) {
    return static_cast<int>(cli::report_failure(error));
  } catch (const std::bad_alloc&) {
    return static_cast<int>(cli::report_failure(out_of_memory()));
  } catch (const std::exception& error) {
    return static_cast<int>(cli::report_failure(Error(error.what())));
  }
}
