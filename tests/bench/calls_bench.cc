// Every call with every preset, through every interface, at one size and at ten times that.

#include "core/signature/family.h"
#include "tests/bench/calls.h"

namespace weft::bench {
namespace {

// The least of a few runs, or one run if that is long.
double LeastMilliseconds(const std::vector<Work>& before, const Work& work) {
  double least = std::numeric_limits<double>::infinity(), spent = 0;
  for (int run = 0; run < 9 && spent < 40; ++run) {
    spent += Milliseconds([&] {
      for (const Work& step : before) {
        try {
          step();
        } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): it was done already.
        }
      }
      least = std::min(least, Milliseconds(work));
    });
  }
  return least;
}

void EveryCall(benchmark::State& state, const std::string& preset) {
  const int scale = static_cast<int>(state.range(0));
  const test::TempDir folder;
  const Calls calls =
      Calls::Of(preset, scale * (preset == PresetNames().front() ? 700 : 30), scale, folder);
  const Interfaces interfaces;
  for (const Request& request : calls.set_up) {
    interfaces.Library(request)();
    interfaces.Grpc(request)();
  }
  while (state.KeepRunning()) {
    for (const TimedCall& call : calls.timed) {
      std::vector<Work> here, there;
      for (const Request& request : call.before) {
        here.push_back(interfaces.Library(request));
        there.push_back(interfaces.Grpc(request));
      }
      const auto time = [&](const char* way, const std::vector<Work>& before, const Work& work) {
        state.counters[fmt::format("{}/{}", call.name, way)] = LeastMilliseconds(before, work);
      };
      time("library", here, interfaces.Library(call.request));
      time("grpc", there, interfaces.Grpc(call.request));
      time("gateway", there, interfaces.Gateway(call.request));
      if (!call.command.empty()) time("command", there, interfaces.Command(call.command));
    }
  }
}

const bool kRegistered = [] {  // NOLINT(bugprone-throwing-static-initialization)
  for (const std::string_view preset : PresetNames()) {
    benchmark::RegisterBenchmark(fmt::format("EveryCall/{}", preset).c_str(), EveryCall,
                                 std::string(preset))
        ->Arg(1)
        ->Arg(10)
        ->Iterations(1);
  }
  return true;
}();

}  // namespace
}  // namespace weft::bench
