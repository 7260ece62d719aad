// weftd: the Weft server.

#include <sys/stat.h>

#include <csignal>
#include <exception>
#include <filesystem>
#include <utility>

#include <absl/strings/str_split.h>
#include <grpc/support/log.h>
#include <spdlog/spdlog.h>
#include <opencv2/core/utility.hpp>

#include "server/flags.h"
#include "server/guard/descriptors.h"
#include "server/http/http_server.h"
#include "server/observe/log.h"
#include "server/rpc/grpc_server.h"
#include "server/rpc/service.h"
#include "server/scene/folder_spool.h"
#include "server/store/postgres/reconcile.h"
#include "server/store/postgres/set_up.h"
#include "server/store/postgres/spool.h"
#include "server/store/postgres/store.h"
#include "server/store/rocks/store.h"

// glibc's allocator fragments when large buffers come and go among small items that stay, and a
// scene then takes gigabytes. This keeps jemalloc from handing each such buffer back to the kernel
// at once.
const char* malloc_conf =
    "oversize_threshold:0,dirty_decay_ms:2000,background_thread:true";  // NOLINT

namespace weft {
namespace {

// The file system that `folder` is on, or will be on once it is made.
dev_t DeviceOf(const std::filesystem::path& folder) {
  struct stat status{};
  std::filesystem::path path = std::filesystem::absolute(folder);
  while (stat(path.c_str(), &status) != 0 && path.has_relative_path()) path = path.parent_path();
  return status.st_dev;
}

absl::Status OpenStore(const Flags& flags, rpc::Service& service) {
  const auto spool_bytes = static_cast<std::uint64_t>(flags.spool_gigabytes * 1e9);
  if (!flags.store.empty()) {
    const auto pool = std::make_shared<postgres::Pool>(flags.store);
    WEFT_ASSIGN_OR_RETURN(auto store, postgres::OpenStore(pool));
    return service.Open(std::move(store), postgres::MakeSpool(pool, spool_bytes));
  }
  const std::filesystem::path data = flags.data;
  WEFT_ASSIGN_OR_RETURN(auto store, OpenRocksStore(data / "store", {.backups = flags.backup_dir,
                                                                    .salvage = flags.salvage}));
  if (!flags.backup_dir.empty() && DeviceOf(flags.backup_dir) == DeviceOf(data))
    spdlog::warn("the backups are on the data's own disk, which they can fill and will fail with");
  WEFT_ASSIGN_OR_RETURN(auto spool, FolderSpool::Open(data / "spool", spool_bytes));
  return service.Open(std::move(store), std::move(spool));
}

// Null if there is to be none.
absl::StatusOr<std::unique_ptr<HttpServer>> StartHttp(const Flags& flags, rpc::Service& service) {
  if (flags.http == "off") return nullptr;
  auto server = HttpServer::Start(service, flags.http);
  // Many programs use the default port, and gRPC does not need it.
  if (flags.http_was_chosen || !absl::IsUnavailable(server.status())) return server;
  spdlog::warn("there is no console, as {} is taken; choose another address with --http",
               flags.http);
  return nullptr;
}

// Logs the server's health if it differs from `state`, which sums up the last that was logged.
void LogChange(const absl::StatusOr<std::vector<Trouble>>& health, std::string& state) {
  const std::vector<Trouble> troubles = health.value_or(std::vector<Trouble>());
  std::string now = health.ok() ? "" : "not ready";
  for (const Trouble& trouble : troubles) now += trouble.cause;
  if (std::exchange(state, now) == now) return;
  if (now.empty()) spdlog::info("all is well again");
  if (!health.ok()) spdlog::warn("not ready: {}", MessageOf(health.status()));
  for (const Trouble& trouble : troubles)
    spdlog::warn("{}{}", trouble.stops_writes ? "read-only: " : "", trouble.message);
}

absl::Status Serve(const Flags& flags, const sigset_t& stop_signals) {
  WEFT_ASSIGN_OR_RETURN(AccessControl access, AccessControl::Load(flags.access));
  rpc::Service service(std::move(access),
                       {.bytes_in_flight = flags.inflight_megabytes << 20, .queue = flags.queue});
  // Both listen while the store opens, so that a slow start is seen to be alive.
  WEFT_ASSIGN_OR_RETURN(const auto http, StartHttp(flags, service));
  WEFT_ASSIGN_OR_RETURN(const auto grpc, GrpcServer::Start(service, flags.listen));
  WEFT_RETURN_IF_ERROR(OpenStore(flags, service));
  grpc->SetHealth(service.CheckHealth());
  if (http != nullptr) spdlog::info("the console is at {}", http->url());
  spdlog::info("listening on {}", grpc->address());
  constexpr timespec kSecond{.tv_sec = 1};
  for (std::string state; sigtimedwait(&stop_signals, nullptr, &kSecond) < 0;) {
    const absl::StatusOr<std::vector<Trouble>> health = service.CheckHealth();
    grpc->SetHealth(health);
    LogChange(health, state);
  }
  spdlog::info("stopping");
  return absl::OkStatus();
}

absl::Status SetUp(const Flags& flags) {
  WEFT_RETURN_IF_ERROR(postgres::SetUp(
      flags.store, absl::StrSplit(flags.shards, absl::ByAnyChar(" \n"), absl::SkipEmpty())));
  spdlog::info("the store is set up");
  return absl::OkStatus();
}

absl::Status Adopt(const Flags& flags) {
  postgres::Pool pool(flags.store);
  WEFT_ASSIGN_OR_RETURN(const auto names, postgres::AdoptUnknown(pool, flags.adopt_like));
  for (const std::string& name : names) spdlog::info("took back collection '{}'", name);
  if (names.empty()) spdlog::info("took back no collection");
  return absl::OkStatus();
}

int Main(int argc, char** argv) {
  const std::variant<Flags, int> parsed = Flags::Parse(argc, argv);
  if (const int* exit_status = std::get_if<int>(&parsed)) return *exit_status;
  const auto& flags = std::get<Flags>(parsed);
  // Blocked before any thread starts, so that only Serve receives them.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
  // A lost client, or a file past the process's size limit, fails one call and not the server.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  RaiseDescriptorLimit();
  StartLogging(flags.log_format == "json", flags.log_level);
  gpr_set_log_function([](gpr_log_func_args* entry) { spdlog::warn("gRPC: {}", entry->message); });
  gpr_set_log_verbosity(GPR_LOG_SEVERITY_ERROR);  // Its traces would show tokens.
  cv::setNumThreads(0);  // Images are spread over the cores, so OpenCV need not spread each again.
  const absl::Status status = flags.set_up  ? SetUp(flags)
                              : flags.adopt ? Adopt(flags)
                                            : Serve(flags, stop_signals);
  if (!status.ok()) spdlog::error("{}", MessageOf(status));
  return status.ok() ? 0 : 1;
}

}  // namespace
}  // namespace weft

int main(int argc, char** argv) try {
  return weft::Main(argc, argv);
} catch (const std::exception& error) {
  spdlog::error("{}", error.what());
  return 1;
}
