#include "server/http/console.h"

#include <filesystem>

#include <httplib.h>
#include <nlohmann/json.hpp>

#include "core/signature/family.h"
#include "server/embedded_files.h"
#include "server/http/errors.h"

namespace weft {
namespace {

// Nothing runs or loads but these files, and no string can become markup.
constexpr const char* kPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'";

}  // namespace

void AddConsole(httplib::Server& server) {
  server.Get("/presets.json", [](const httplib::Request&, httplib::Response& response) {
    response.set_content(nlohmann::json(PresetNames()).dump(), kJsonType);
  });
  server.Get("/(.{0,100})", [](const httplib::Request& request, httplib::Response& response) {
    static const std::map<std::string, std::string> kTypes{{".html", "text/html"},
                                                           {".css", "text/css"},
                                                           {".js", "text/javascript"},
                                                           {".svg", "image/svg+xml"}};
    const auto file =
        ConsoleFiles().find(request.path == "/" ? "index.html" : request.matches.str(1));
    if (file == ConsoleFiles().end()) {
      response.status = 404;
      return;
    }
    response.set_header("Content-Security-Policy", kPolicy);
    response.set_content(
        file->second.data(), file->second.size(),
        kTypes.at(std::filesystem::path(file->first).extension()) + "; charset=utf-8");
  });
}

}  // namespace weft
