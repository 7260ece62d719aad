# Writes OUTPUT, a C++ source that defines FUNCTION as a map from each of FILES, under ROOT, to its
# text. Run it with `cmake -P`.

set(entries "")
foreach(name IN LISTS FILES)
  file(READ "${ROOT}/${name}" text)
  string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include <map>
#include <string_view>
namespace weft {
const std::map<std::string_view, std::string_view>& ${FUNCTION}() {
  static const std::map<std::string_view, std::string_view> kFiles{${entries}};
  return kFiles;
}
}
")
