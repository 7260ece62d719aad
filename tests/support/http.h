// Requests to a test server's HTTP port.
#pragma once

#include <httplib.h>

#include "tests/support/process.h"

namespace weft::test {

inline httplib::Response ResponseOf(const httplib::Result& result) {
  if (!result) throw std::runtime_error(httplib::to_string(result.error()));
  return *result;
}

inline httplib::Response Get(const TestServer& server, const std::string& path,
                             const httplib::Headers& headers = {}) {
  return ResponseOf(httplib::Client(server.url()).Get(path, headers));
}

// The value of one line of the server's metrics.
inline double Metric(const TestServer& server, const std::string& name) {
  const std::string text = Get(server, "/metrics").body;
  const std::size_t at = text.find('\n' + name + ' ');
  return at == std::string::npos ? 0 : std::stod(text.substr(at + name.size() + 2));
}

}  // namespace weft::test
