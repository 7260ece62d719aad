#include "server/rpc/service.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
#include <utility>

#include <absl/random/random.h>
#include <absl/strings/ascii.h>
#include <oneapi/tbb/info.h>
#include <spdlog/spdlog.h>

#include "server/compute.h"
#include "server/observe/log.h"

namespace weft::rpc {
namespace {

constexpr std::array kLaneNames{"light", "query", "batch", "long", "bulk", "stream"};

std::size_t Cores() { return tbb::info::default_concurrency(); }

// Thousands of quick reads a second would drown the rest.
spdlog::level::level_enum LevelOf(const Method& method, const absl::Status& status,
                                  double seconds) {
  if (absl::IsInternal(status) || absl::IsDataLoss(status)) return spdlog::level::err;
  return !status.ok() || method.access == Access::kWrite || seconds > 1 ? spdlog::level::info
                                                                        : spdlog::level::debug;
}

}  // namespace

std::string Caller::RequestId(std::string_view given) {
  const auto plain = [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.';
  };
  if (!given.empty() && given.size() <= 64 && std::ranges::all_of(given, plain))
    return std::string(given);
  thread_local absl::InsecureBitGen random;
  return fmt::format("{:016x}", absl::Uniform<std::uint64_t>(random));
}

Service::Service(AccessControl access, const Limits& limits)
    : access_(std::move(access)),
      limits_(limits),
      lanes_{Gate("calls", 128, limits.queue),
             Gate("searches", 2 * Cores(), limits.queue),
             Gate("batches", 4 * Cores(), limits.queue),
             Gate("long jobs", std::max<std::size_t>(2, Cores() / 4), limits.queue),
             Gate("bulk jobs", std::max<std::size_t>(4, Cores() / 2), limits.queue),
             Gate("streams", 256, 0)},
      request_bytes_("bytes in flight", limits.bytes_in_flight, 0),
      ingest_bytes_("images queued", limits.bytes_in_flight,
                    std::numeric_limits<std::size_t>::max()) {}

absl::Status Service::Open(std::unique_ptr<Store> store, std::unique_ptr<Spool> spool) {
  WEFT_ASSIGN_OR_RETURN(collections_, Collections::Load(std::move(store)));
  spool_ = std::move(spool);
  open_ = true;
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Trouble>> Service::CheckHealth() const {
  if (!open_) return Unavailable("the server is still opening its store");
  WEFT_ASSIGN_OR_RETURN(std::vector<Trouble> troubles, collections_->store().CheckHealth());
  std::ranges::copy(ListenerTroubles(), std::back_inserter(troubles));
  return troubles;
}

std::vector<Trouble> Service::ListenerTroubles() const {
  const MutexLock lock(listeners_mutex_);
  std::vector<Trouble> troubles;
  for (const auto& watched : listeners_) {
    const auto listener = watched.lock();
    if (const auto trouble = listener ? listener->trouble() : std::nullopt)
      troubles.push_back(*trouble);
  }
  return troubles;
}

void Service::Watch(const std::shared_ptr<const Listener>& listener) {
  const MutexLock lock(listeners_mutex_);
  listeners_.push_back(listener);
}

// PostgreSQL counts row by row, so a count that was slow is used for a hundred times as long.
std::map<std::string, std::size_t> Service::ItemCounts() const {
  const MutexLock lock(counts_mutex_);
  const auto start = std::chrono::steady_clock::now();
  if (!open_ || start < counts_good_until_) return counts_;
  counts_.clear();
  for (const auto& collection :
       collections_->List().value_or(std::vector<std::shared_ptr<Collection>>())) {
    if (const auto count = collection->Count(); count.ok()) counts_[collection->name()] = *count;
  }
  const auto taken = std::chrono::steady_clock::now() - start;
  if (taken > std::chrono::milliseconds(200)) counts_good_until_ = start + (100 * taken);
  return counts_;
}

std::string Service::MetricsText() const {
  const absl::StatusOr<std::vector<Trouble>> health = CheckHealth();
  const std::vector<Trouble> troubles = health.value_or(ListenerTroubles());
  std::vector<Metrics::Gauge> gauges{{.name = "weft_ready",
                                      .help = "1 if searches can be answered.",
                                      .value = health.ok() ? 1.0 : 0.0},
                                     {.name = "weft_read_only",
                                      .help = "1 while writes are refused.",
                                      .value = StopsWrites(troubles) ? 1.0 : 0.0}};
  const auto add = [&](const char* name, const char* help, const char* label,
                       const std::string& which, std::size_t value) {
    gauges.push_back({name, help, label, which, static_cast<double>(value)});
  };
  for (const Trouble& trouble : troubles)
    add("weft_trouble", "1 for each thing that is wrong.", "cause", trouble.cause, 1);
  for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
    add("weft_calls_running", "Calls being worked on.", "lane", kLaneNames.at(lane),
        lanes_[lane].used());
    add("weft_calls_waiting", "Calls waiting their turn.", "lane", kLaneNames.at(lane),
        lanes_[lane].waiting());
  }
  add("weft_bytes_in_flight", "Bytes held for work under way.", "of", "requests",
      request_bytes_.used());
  add("weft_bytes_in_flight", "Bytes held for work under way.", "of", "ingests",
      ingest_bytes_.used());
  for (const auto& [name, count] : ItemCounts())
    add("weft_items", "Items in each collection.", "collection", name, count);
  return metrics_.Text(gauges);
}

absl::Status Service::Screen(const Method& method, const Caller& caller) {
  absl::Status status = access_.Check(caller.authorization, method.access);
  return status.ok() ? status : Run(method, caller, [&] { return status; });
}

absl::Status Service::Run(const Method& method, const Caller& caller,
                          const std::function<absl::Status()>& work) {
  const LogField request_id("request_id", caller.request_id);
  const auto start = std::chrono::steady_clock::now();
  absl::Status status = access_.Check(caller.authorization, method.access);
  if (status.ok()) status = open_ ? Guarded(work) : CheckHealth().status();
  const double seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  metrics_.CountCall(method.name, status.code(), seconds);
  // Messages quote users' text, and gRPC's clients drop a status whose encoded form is over 8 KB.
  if (!status.ok()) status = Reworded(status, std::string(MessageOf(status).substr(0, 2000)));
  if (const auto level = LevelOf(method, status, seconds); spdlog::should_log(level)) {
    const LogField name("method", std::string(method.name)),
        code("code", absl::StatusCodeToString(status.code())),
        time("ms", std::round(seconds * 1e4) / 10), peer("peer", caller.peer);
    spdlog::log(level, "{}", status.ok() ? "done" : MessageOf(status));
  }
  return status;
}

absl::Status Service::Admit(
    const Method& method, const Caller& caller, std::size_t bytes,
    const std::function<absl::Status(const Call&, Gate::Permit& turn)>& handle) {
  WEFT_ASSIGN_OR_RETURN(
      const Gate::Permit room,
      bytes <= kSmallRequest ? Gate::Permit() : request_bytes_.Enter(bytes, caller.cancelled));
  WEFT_ASSIGN_OR_RETURN(Gate::Permit turn,
                        lanes_.at(static_cast<int>(method.lane)).Enter(1, caller.cancelled));
  const Call call{
      .collections = *collections_,
      .spool = *spool_,
      .ingest = {.bytes = ingest_bytes_, .metrics = metrics_, .cancelled = caller.cancelled},
      .cancelled = caller.cancelled,
      .idempotency_key = caller.idempotency_key,
      .check_health = [this] { return CheckHealth(); }};
  if (method.lane == Lane::kLight || method.lane == Lane::kQuery) return handle(call, turn);
  return RunAsBackground([&] { return handle(call, turn); });
}

}  // namespace weft::rpc
