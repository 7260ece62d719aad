// Serves the web console's files.
#pragma once

namespace httplib {
class Server;
}

namespace weft {

void AddConsole(httplib::Server& server);

}  // namespace weft
