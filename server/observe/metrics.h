// What the server tells Prometheus.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"

namespace weft {

// Thread-safe.
class Metrics {
 public:
  // A value as it is at the moment of a scrape.
  struct Gauge {
    std::string name, help;
    std::string label, label_value;  // May be empty.
    double value = 0;
  };

  Metrics();
  ~Metrics();

  void CountCall(std::string_view method, absl::StatusCode code, double seconds);
  void CountIngested(std::string_view outcome);

  // In Prometheus's text format.
  std::string Text(const std::vector<Gauge>& gauges) const;

 private:
  struct Families;

  std::unique_ptr<Families> families_;
};

}  // namespace weft
