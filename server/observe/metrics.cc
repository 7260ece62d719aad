#include "server/observe/metrics.h"

#include <unistd.h>

#include <ctime>
#include <fstream>

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

namespace weft {
namespace {

double ResidentBytes() {
  double size = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * getpagesize();
}

}  // namespace

struct Metrics::Families {
  prometheus::Registry registry;
  prometheus::Family<prometheus::Counter>& calls = prometheus::BuildCounter()
                                                       .Name("weft_calls_total")
                                                       .Help("Calls that have ended.")
                                                       .Register(registry);
  prometheus::Family<prometheus::Histogram>& seconds =
      prometheus::BuildHistogram()
          .Name("weft_call_seconds")
          .Help("How long calls took, with their wait.")
          .Register(registry);
  prometheus::Family<prometheus::Counter>& ingested =
      prometheus::BuildCounter()
          .Name("weft_ingested_items_total")
          .Help("Items that ingests have answered for.")
          .Register(registry);
};

Metrics::Metrics() : families_(std::make_unique<Families>()) {}
Metrics::~Metrics() = default;

void Metrics::CountCall(std::string_view method, absl::StatusCode code, double seconds) {
  static const prometheus::Histogram::BucketBoundaries kBuckets{
      0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30, 300};
  prometheus::Labels labels{{"method", std::string(method)}};
  families_->seconds.Add(labels, kBuckets).Observe(seconds);
  labels["code"] = absl::StatusCodeToString(code);
  families_->calls.Add(labels).Increment();
}

void Metrics::CountIngested(std::string_view outcome) {
  families_->ingested.Add({{"status", std::string(outcome)}}).Increment();
}

std::string Metrics::Text(const std::vector<Gauge>& gauges) const {
  // A registry of their own, so that a collection that was dropped is gone from the next scrape.
  prometheus::Registry now;
  for (const Gauge& gauge : gauges) {
    const prometheus::Labels labels = gauge.label.empty()
                                          ? prometheus::Labels()
                                          : prometheus::Labels{{gauge.label, gauge.label_value}};
    prometheus::BuildGauge()
        .Name(gauge.name)
        .Help(gauge.help)
        .Register(now)
        .Add(labels)
        .Set(gauge.value);
  }
  prometheus::BuildGauge()
      .Name("process_resident_memory_bytes")
      .Help("With mapped files.")
      .Register(now)
      .Add({})
      .Set(ResidentBytes());
  prometheus::BuildCounter()
      .Name("process_cpu_seconds_total")
      .Help("User and system time.")
      .Register(now)
      .Add({})
      .Increment(static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  const prometheus::TextSerializer serializer;
  return serializer.Serialize(families_->registry.Collect()) + serializer.Serialize(now.Collect());
}

}  // namespace weft
