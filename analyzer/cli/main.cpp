#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "scout/version.hpp"

int main(int argc, char** argv) {
  CLI::App app("Finds the wait states of an MPI program, and their root causes, in its OTF2 trace.", "scout");
  app.set_version_flag("--version", fmt::format("scout {}", scout::version()));
  CLI11_PARSE(app, argc, argv);
}
