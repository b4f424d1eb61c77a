#include "generator/generator.hpp"

#include <algorithm>

#include "generator/simulator.hpp"
#include "generator/solver.hpp"
#include "scout/error.hpp"

namespace scout::generator {
namespace {

constexpr std::uint64_t chunk_size = 1 << 20;  // as Score-P's
constexpr std::uint32_t most_open_streams = 256;

void require(bool condition, const std::string& message) {
  if (!condition) throw Error(message, ExitStatus::usage);
}

/// Fills in what the recipe leaves to its shape, and returns that shape.
const Shape& complete(Recipe& recipe) {
  const auto shape = std::ranges::find(shapes(), recipe.shape, &Shape::name);
  require(shape != shapes().end(), "there is no shape named " + recipe.shape);
  if (recipe.ranks == 0) recipe.ranks = shape->ranks > 0 ? shape->ranks : 2 + Random(recipe.seed).below(11);
  if (recipe.threads == 0) recipe.threads = shape->threads;
  require(recipe.ranks >= 2 || shape->ranks == 1, "that program needs at least 2 ranks");
  require(recipe.noise >= 0 && recipe.noise <= 1, "the noise must be from 0 to 1");
  require(recipe.drift >= 0 && recipe.drift < 1, "the drift must be at least 0 and below 1");
  require(!recipe.cause || recipe.cause->factor >= 0, "the factor of the slow function must not be negative");
  require(recipe.faults.empty() || shape->takes_faults, "no fault can be planted in the shape " + recipe.shape);
  require(recipe.devices >= 1 && recipe.streams >= 1, "a rank needs at least 1 device, and that at least 1 stream");
  if (shape->form == DeviceForm::none) recipe.devices = 0;
  for (const Fault& fault : recipe.faults) {
    require(fault.needs_devices() == (recipe.devices > 0), "that fault cannot be planted in the shape " + recipe.shape);
    require(is_solver_function(fault.function), "the solver has no function named " + fault.function);
    require(fault.factor >= 1 && fault.count >= 1, "the factor and the count of a fault must be at least 1");
    require(recipe.threads > 1 || !fault.needs_threads(), "a fault of threads needs at least 2 threads");
    for (const std::uint32_t rank : fault.ranks)
      require(rank < recipe.ranks, "there is no rank " + std::to_string(rank));
  }
  return *shape;
}

}  // namespace

Generated generate(Recipe recipe, const std::filesystem::path& directory) {
  const Shape& shape = complete(recipe);
  Definitions definitions(recipe.ranks);
  Simulator simulator(recipe, shape.form, definitions);
  // OTF2 clears a whole chunk for each stream, however short.
  const bool has_short_streams = recipe.events / definitions.location_count() < 50'000;
  Archive archive(directory, definitions, has_short_streams ? OTF2_CHUNK_SIZE_MIN : chunk_size);
  // Each open stream holds buffers and a file. Simulating is cheaper than writing, so it is repeated for each batch.
  const std::uint32_t batch = std::max(1U, most_open_streams / (recipe.threads + recipe.devices * recipe.streams));
  for (std::uint32_t first = 0; first < recipe.ranks; first += batch) {
    simulator.record(shape, archive, first, std::min(first + batch, recipe.ranks));
  }
  return {recipe.ranks, archive.finish(simulator.end())};
}

double run_time(Recipe recipe) {
  const Shape& shape = complete(recipe);
  Definitions definitions(recipe.ranks);
  return 1e-6 * static_cast<double>(Simulator(recipe, shape.form, definitions).run(shape)) / microsecond;
}

}  // namespace scout::generator
