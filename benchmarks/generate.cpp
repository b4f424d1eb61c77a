// scout-generate: writes the trace of a simulated program.
#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "generator/generator.hpp"
#include "scout/error.hpp"

namespace {

using namespace scout::generator;

const std::map<std::string, Fault::Kind> fault_kinds{
    {"slow-function", Fault::Kind::slow_function},
    {"uneven-decomposition", Fault::Kind::uneven_decomposition},
    {"moving-load", Fault::Kind::moving_load},
    {"slow-node", Fault::Kind::slow_node},
    {"needless-barrier", Fault::Kind::needless_barrier},
    {"chain", Fault::Kind::chain},
    {"small-messages", Fault::Kind::small_messages},
    {"late-threads", Fault::Kind::late_threads},
    {"serial-code", Fault::Kind::serial_code},
    {"tiny-regions", Fault::Kind::tiny_regions},
    {"late-host", Fault::Kind::late_host},
    {"blocking-copies", Fault::Kind::blocking_copies},
    {"uneven-devices", Fault::Kind::uneven_devices},
    {"tiny-kernels", Fault::Kind::tiny_kernels},
    {"slow-kernel", Fault::Kind::slow_kernel},
};

Fault parse_fault(const std::string& text) {
  Fault fault;
  std::string kind;
  CLI::App parser;
  parser.add_option("kind", kind)->required()->check(CLI::IsMember(fault_kinds));
  parser.add_option("--function", fault.function);
  parser.add_option("--ranks", fault.ranks);
  parser.add_option("--factor", fault.factor);
  parser.add_option("--count", fault.count);
  parser.add_flag("--fixed", fault.is_fixed);
  parser.parse(text);
  fault.kind = fault_kinds.at(kind);
  return fault;
}

}  // namespace

int main(int argc, char** argv) try {
  Recipe recipe;
  PlantedCause cause;
  std::string directory;

  CLI::App app("Writes the OTF2 trace of a simulated MPI program.", "scout-generate");
  app.add_option("shape", recipe.shape, "The program")->required();
  app.add_option("directory", directory, "Where to write the trace. Without it, the run time is printed");
  app.add_option("--ranks", recipe.ranks, "By default, the shape's own number");
  app.add_option("--threads", recipe.threads, "OpenMP threads per rank");
  app.add_option("--variety", recipe.variety, "How many tags, communicators or call paths, in the shapes named so");
  app.option_defaults()->always_capture_default();
  app.add_option("--events", recipe.events, "About how many events to write, such as 20M")
      ->transform(CLI::AsNumberWithUnit(std::map<std::string, std::uint64_t>{{"k", 1000}, {"M", 1'000'000}}));
  app.add_option("--seed", recipe.seed, "The same seed gives the same records");
  app.add_option("--noise", recipe.noise, "Computations are longer or shorter by up to this share");
  app.add_option("--drift", recipe.drift, "Clocks are fast or slow by up to this share, such as 0.001");
  app.add_flag("--clock-offsets", recipe.clock_offsets, "Give each node its own clock, and offset records");
  app.add_flag("--id-mappings", recipe.id_mappings, "Give each stream its own ids, and mapping tables");
  CLI::Option* slow = app.add_option("--slow-rank", cause.rank, "Plant a cause: a function is slower on this rank");
  app.add_option("--slow-function", cause.function, "That function")->needs(slow);
  app.add_option("--slow-factor", cause.factor, "How many times as long it takes")->needs(slow);
  app.add_option("--latency", recipe.latency, "Of the network, in microseconds");
  app.add_option("--steps", recipe.steps, "Of a solver, which ignores --events");
  app.add_option("--devices", recipe.devices, "Of each rank, in a solver on devices");
  app.add_option("--streams", recipe.streams, "Of each device");
  app.add_flag("--filtered", recipe.is_filtered, "Leave out the calls that the compiler puts around each launch");
  app.add_option("--fault",
                 "Plant in a solver: 'KIND [--function F] [--ranks R...] [--factor X] [--count N] [--fixed]'")
      ->take_all()
      ->each([&](const std::string& text) { recipe.faults.push_back(parse_fault(text)); });
  std::string footer = "Kinds of faults:";
  for (const auto& [name, kind] : fault_kinds) footer += "\n  " + name;
  footer += "\nShapes:";
  for (const Shape& shape : shapes()) footer += fmt::format("\n  {:<17}{}", shape.name, shape.description);
  app.footer(footer);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return static_cast<int>(app.exit(error) == 0 ? scout::ExitStatus::success : scout::ExitStatus::usage);
  }
  if (*slow) recipe.cause = cause;
  if (directory.empty()) {
    fmt::print("{:.9f} s\n", run_time(recipe));
    return 0;
  }
  const Generated generated = generate(recipe, directory);
  fmt::print("{}: {} ranks, {} events\n", directory, generated.ranks, generated.events);
} catch (const std::exception& error) {
  std::fprintf(stderr, "scout-generate: %s\n", error.what());
  const auto* known = dynamic_cast<const scout::Error*>(&error);
  return static_cast<int>(known != nullptr ? known->status() : scout::ExitStatus::input_output);
}
