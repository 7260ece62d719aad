// Text files that are built into the program. cmake/Embed.cmake writes the definitions.
#pragma once

#include <map>
#include <string_view>

namespace weft {

// By path under server/console, and under server/store/postgres.
const std::map<std::string_view, std::string_view>& ConsoleFiles();
const std::map<std::string_view, std::string_view>& SqlFiles();

}  // namespace weft
