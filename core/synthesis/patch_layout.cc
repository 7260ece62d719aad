#include "core/synthesis/patch_layout.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include <oneapi/tbb/parallel_for.h>

namespace weft {
namespace {

std::vector<int> Centres(int extent, int step) {
  const int count = (extent + step - 1) / step;
  std::vector<int> centres;
  for (std::int64_t i = -1; i <= count; ++i)
    centres.push_back(static_cast<int>((i + count) * extent / count) - extent);
  return centres;
}

// Returns the grid index of the centre nearest to `position`.
int Nearest(const std::vector<int>& centres, int position) {
  const auto after = std::ranges::upper_bound(centres, position);
  return static_cast<int>(after - centres.begin()) -
         (*after - position < position - after[-1] ? 1 : 2);
}

float Fade(int offset, int length) {
  const float x = (static_cast<float>(offset) + 0.5F) / static_cast<float>(length);
  return x * x * (3 - (2 * x));
}

// Fills the pixels between four centres, which have these shifts.
void FillCell(const cv::Rect& cell, const std::array<cv::Point, 4>& shifts, const cv::Mat& exemplar,
              cv::Mat& picture) {
  const int channels = exemplar.channels();
  const bool seamless = std::ranges::count(shifts, shifts[0]) == 4;
  for (int y = cell.y; y < cell.br().y; ++y) {
    const auto from = [&](int corner, int x) {
      return exemplar.ptr<float>(y + shifts[corner].y, x + shifts[corner].x);
    };
    std::copy_n(from(0, cell.x), cell.width * channels, picture.ptr<float>(y, cell.x));
    for (int x = cell.x; !seamless && x < cell.br().x; ++x) {
      const float right = Fade(x - cell.x, cell.width), down = Fade(y - cell.y, cell.height);
      const std::array shares{(1 - right) * (1 - down), right * (1 - down), (1 - right) * down,
                              right * down};
      for (int c = 0; c < channels; ++c) {
        float sum = 0;
        for (int corner = 0; corner < 4; ++corner) sum += shares[corner] * from(corner, x)[c];
        picture.ptr<float>(y, x)[c] = sum;
      }
    }
  }
}

}  // namespace

PatchLayout::PatchLayout(cv::Size output, int step)
    : output_(output),
      step_(step),
      xs_(Centres(output.width, step)),
      ys_(Centres(output.height, step)),
      sources_(static_cast<int>(ys_.size()) - 2, static_cast<int>(xs_.size()) - 2,
               cv::Point(-1, -1)) {}

PatchLayout PatchLayout::Refined(int step) const {
  PatchLayout finer(output_, step);
  for (int y = 0; y < finer.grid().height; ++y) {
    for (int x = 0; x < finer.grid().width; ++x) {
      const cv::Point centre = finer.Centre({x, y});
      finer.Source({x, y}) = centre + Shift({Nearest(xs_, centre.x), Nearest(ys_, centre.y)});
    }
  }
  return finer;
}

cv::Mat PatchLayout::Compose(const cv::Mat& exemplar) const {
  cv::Mat picture(output_, exemplar.type());
  tbb::parallel_for(0, grid().height, [&](int row) {
    for (int column = 0; column < grid().width; ++column) {
      FillCell({Centre({column, row}), Centre({column + 1, row + 1})},
               {Shift({column, row}), Shift({column + 1, row}), Shift({column, row + 1}),
                Shift({column + 1, row + 1})},
               exemplar, picture);
    }
  });
  return picture;
}

}  // namespace weft
