// How a scene is cut into tiles, and read in bounded memory.
#pragma once

#include <cstddef>
#include <vector>

#include <opencv2/core/types.hpp>

namespace weft {

// A grid of equal tiles over a scene. A tile is named by its column and row in the grid.
class Tiling {
 public:
  // Lays tiles `stride` apart from the corner, and one more flush with each far edge if that is
  // needed to cover the scene. Along a side that is shorter than a tile, there is one tile of that
  // length.
  static Tiling Covering(cv::Size scene, int tile, int stride);
  // Lays one tile around each cell of a grid of `stride`, moved in where it would cross an edge.
  static Tiling AroundCells(cv::Size scene, int tile, int stride);

  cv::Size grid() const { return {static_cast<int>(xs_.size()), static_cast<int>(ys_.size())}; }
  std::size_t count() const { return xs_.size() * ys_.size(); }
  // Returns the i-th tile in raster order.
  cv::Point Tile(std::size_t i) const {
    return cv::Point(cv::Point2l(i % xs_.size(), i / xs_.size()));
  }
  cv::Rect Box(cv::Point tile) const { return {{xs_[tile.x], ys_[tile.y]}, tile_}; }

  // Returns the part of the scene that is nearer to this tile's middle than to any other's.
  cv::Rect Owned(cv::Point tile) const;

  // Divides the grid into rectangles one row high, from the top down. Each covers at most a few
  // million pixels, or else one tile, so that it can be read at once.
  std::vector<cv::Rect> Spans() const;
  // Returns the pixels that the tiles of `span` cover.
  cv::Rect Box(const cv::Rect& span) const {
    return Box(span.tl()) | Box(span.br() - cv::Point(1, 1));
  }

 private:
  cv::Size tile_;
  std::vector<int> xs_, ys_;
};

}  // namespace weft
