// weftd: the Weft server.

#include <jemalloc/jemalloc.h>

#include <csignal>
#include <exception>
#include <filesystem>
#include <string>

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <CLI/CLI.hpp>
#include <opencv2/core/utility.hpp>

#include "base/limits.h"
#include "server/rpc/grpc_server.h"
#include "server/store/rocks_store.h"

// glibc's allocator fragments when large buffers come and go among small items that stay, and a
// scene then takes gigabytes. This keeps jemalloc from handing each such buffer back to the kernel
// at once.
const char* malloc_conf =
    "oversize_threshold:0,dirty_decay_ms:2000,background_thread:true";  // NOLINT

namespace weft {
namespace {

struct Flags {
  std::string data;
  std::string listen = kDefaultAddress;
  std::string http = "off";
  double spool_gigabytes = 64;
};

absl::Status Serve(const Flags& flags) {
  // Blocked before any thread starts, so that only the wait below receives them.
  sigset_t stop;
  sigemptyset(&stop);
  sigaddset(&stop, SIGINT);
  sigaddset(&stop, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop, nullptr);

  cv::setNumThreads(0);  // Images are spread over the cores, so OpenCV need not spread each again.

  WEFT_ASSIGN_OR_RETURN(const auto store,
                        OpenRocksStore(std::filesystem::path(flags.data) / "store"));
  WEFT_ASSIGN_OR_RETURN(const auto spool,
                        Spool::Open(std::filesystem::path(flags.data) / "spool",
                                    static_cast<std::uint64_t>(flags.spool_gigabytes * 1e9)));
  WEFT_ASSIGN_OR_RETURN(const auto server, GrpcServer::Start(*store, *spool, flags.listen));
  spdlog::info("listening on {}", server->address());
  int signal = 0;
  sigwait(&stop, &signal);
  spdlog::info("stopping");
  return absl::OkStatus();
}

int Main(int argc, char** argv) {
  Flags flags;
  CLI::App app("The Weft server: finds, classifies, segments and synthesises images by texture.",
               "weftd");
  app.set_version_flag("--version", "weftd " WEFT_VERSION);
  app.add_option("--data", flags.data, "The folder to keep collections in; made if missing")
      ->envname("WEFT_DATA")
      ->required();
  app.add_option("--listen", flags.listen, "HOST:PORT for gRPC; port 0 takes a free one")
      ->envname("WEFT_LISTEN")
      ->capture_default_str();
  app.add_option("--spool-limit", flags.spool_gigabytes,
                 "Gigabytes of uploaded scenes to hold at most")
      ->envname("WEFT_SPOOL_LIMIT")
      ->check(CLI::Range(0.0, 1e6))
      ->capture_default_str();
  app.add_option("--http", flags.http, "This version serves no HTTP, so the only value is off")
      ->envname("WEFT_HTTP")
      ->check(CLI::IsMember({"off"}));
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  spdlog::set_default_logger(spdlog::stderr_color_mt("weftd"));
  const absl::Status status = Serve(flags);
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
