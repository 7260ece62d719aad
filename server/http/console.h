// The web console's files, which are built into the program.
#pragma once

#include <map>
#include <string_view>

namespace httplib {
class Server;
}

namespace weft {

// By path under server/console. cmake/Embed.cmake writes its definition.
const std::map<std::string_view, std::string_view>& ConsoleFiles();

void AddConsole(httplib::Server& server);

}  // namespace weft
