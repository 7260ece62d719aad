#include "core/synthesis/field_options.h"

#include <cmath>

#include "core/simd/density.h"

namespace weft {

FieldOptions FieldOptions::Read(Settings& settings) {
  FieldOptions options;
  options.relaxation = settings.Choice<Relaxation>("relaxation", "icm",
                                                   {{"icm", Relaxation::kIcm},
                                                    {"metropolis", Relaxation::kMetropolis},
                                                    {"annealing", Relaxation::kAnnealing}});
  options.raster = settings.Choice<bool>("scan", "random", {{"random", false}, {"raster", true}});
  options.grow = settings.Choice<bool>("start", "grow", {{"grow", true}, {"noise", false}});
  options.shape = settings.Choice<Shape>("neighbourhood", options.raster ? "half-square" : "square",
                                         {{"couple", Shape::kCouple},
                                          {"half-cross", Shape::kHalfCross},
                                          {"cross", Shape::kCross},
                                          {"half-square", Shape::kHalfSquare},
                                          {"square", Shape::kSquare}});
  options.size = settings.IntegerOrAuto("neighbourhood_size", std::nullopt, 3, 21);
  options.spacing = settings.Integer("spacing", options.spacing, 1, 16);
  options.levels = settings.IntegerOrAuto("levels", std::nullopt, 1, 8);
  options.biscale = settings.Flag("biscale", options.biscale);
  options.smoothing = settings.Real("smoothing", options.smoothing, 0, 8);
  options.components = settings.IntegerOrAuto("components", std::nullopt, 1, simd::kMaxComponents);
  options.states = settings.Integer("states", options.states, 2, 4096);
  const bool icm = options.relaxation == Relaxation::kIcm;
  const int from_noise = icm ? 10 : 60, from_growth = icm ? options.sweeps : 20;
  options.sweeps = settings.Integer("sweeps", options.grow ? from_growth : from_noise, 0, 2000);
  if (options.relaxation == Relaxation::kAnnealing) {
    constexpr double kFinalTemperature = 0.05;
    options.cooling = settings.Real(
        "cooling", std::pow(kFinalTemperature, 1.0 / std::max(options.sweeps, 1)), 0.01, 1);
  }
  if (options.size && *options.size % 2 == 0)
    settings.Fail(InvalidArgument("neighbourhood_size must be odd"));
  constexpr std::size_t kMaxNeighbours = 64;
  if (const std::size_t count = Neighbours(options.shape, options.size.value_or(3), 1).size();
      count > kMaxNeighbours) {
    settings.Fail(InvalidArgument(
        "that neighbourhood has {} sites, and the limit is {}; use more levels or a wider spacing",
        count, kMaxNeighbours));
  }
  return options;
}

}  // namespace weft
