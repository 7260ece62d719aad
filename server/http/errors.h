// Statuses as HTTP responses.
#pragma once

#include <string>

#include <httplib.h>

#include "base/status.h"

namespace weft {

// With its charset, httplib does not compress it, which would take longer than a search does.
inline constexpr const char* kJsonType = "application/json; charset=utf-8";

// {"error": {"code": ..., "status": ..., "message": ...}}, with the gRPC code and its name.
std::string ErrorJson(const absl::Status& status);

void SetError(const absl::Status& status, httplib::Response& response);

// For every response that is an error. A refused request's body is unread, and httplib would take
// it for the next request, which a foreign page could forge. So this ends the connection.
httplib::Server::HandlerResponse CloseAfterError(const httplib::Request& request,
                                                 httplib::Response& response);

}  // namespace weft
