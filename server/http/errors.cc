#include "server/http/errors.h"

#include <array>
#include <utility>

#include <nlohmann/json.hpp>

#include "base/remedy.h"

namespace weft {

std::string ErrorJson(const absl::Status& status) {
  nlohmann::json error{{"code", status.raw_code()},
                       {"status", absl::StatusCodeToString(status.code())},
                       {"message", MessageOf(status)}};
  if (const std::optional<Advice> advice = Advice::Of(status))
    error["remedy"] = {{"name", advice->name}, {"text", advice->text}};
  return nlohmann::json{{"error", error}}.dump(-1, ' ', false,
                                               nlohmann::json::error_handler_t::replace) +
         '\n';
}

void SetError(const absl::Status& status, httplib::Response& response) {
  // By gRPC code, as google.rpc.Code maps them.
  constexpr std::array kHttpCodes{200, 499, 500, 400, 504, 404, 409, 403, 429,
                                  400, 409, 400, 501, 500, 503, 500, 401};
  response.status = kHttpCodes.at(status.raw_code());
  if (absl::IsUnauthenticated(status)) response.set_header("WWW-Authenticate", "Bearer");
  response.body = ErrorJson(status);
}

httplib::Server::HandlerResponse CloseAfterError(const httplib::Request& request,
                                                 httplib::Response& response) {
  std::string body = std::exchange(response.body, {});
  if (body.empty()) {
    body =
        ErrorJson(response.status == 404
                      ? NotFound("there is nothing at {} {:.200}; a call is a POST to /v1/METHOD",
                                 request.method, request.path)
                      : InvalidArgument("the request is malformed or too large"));
  }
  response.set_header("Connection", "close");
  const std::size_t size = body.size();
  response.set_content_provider(
      size, kJsonType, [body = std::move(body)](std::size_t, std::size_t, httplib::DataSink& sink) {
        sink.write(body.data(), body.size());
        return false;
      });
  return httplib::Server::HandlerResponse::Handled;
}

}  // namespace weft
