#include "client/cli/progress.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include <fmt/core.h>

#include "client/cli/output.h"

namespace weft::cli {

Progress::Progress()
    : terminal_(isatty(STDERR_FILENO) != 0), started_(Clock::now()), shown_(started_) {}

void Progress::Show(std::string_view stage, std::size_t done, std::size_t total) {
  using std::chrono_literals::operator""ms;
  const Clock::time_point now = Clock::now();
  if (stage != stage_) {
    stage_ = stage;
    started_ = now;
  }
  if (now - shown_ < (terminal_ ? 100ms : 10000ms)) return;
  shown_ = now;
  Clear();
  std::fflush(stdout);
  fmt::print(stderr, "{} {}{}", Printable(stage),
             DescribeProgress(done, total, std::chrono::duration<double>(now - started_).count()),
             terminal_ ? "" : "\n");
  drawn_ = terminal_;
}

void Progress::Clear() {
  if (drawn_) std::fputs("\r\x1B[K", stderr);
  drawn_ = false;
}

OnProgress ProgressBar() {
  return [bar = std::make_shared<Progress>()](const v1::Progress& progress) {
    bar->Show(progress.stage(), progress.done(), progress.total());
    return true;
  };
}

std::string DescribeProgress(std::size_t done, std::size_t total, double seconds) {
  constexpr std::size_t kCells = 20;
  const std::size_t filled = total == 0 ? 0 : kCells * std::min(done, total) / total;
  std::string text = fmt::format("[{:-<{}}] {}/{}", std::string(filled, '#'), kCells, done, total);
  if (done == 0 || done > total || seconds <= 0) return text;
  const double rate = static_cast<double>(done) / seconds;
  const auto left = std::lround(static_cast<double>(total - done) / rate);
  return fmt::format("{}  {:.1f}/s  {}:{:02} left", text, rate, left / 60, left % 60);
}

}  // namespace weft::cli
