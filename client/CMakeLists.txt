find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(weft_client ${sources})
add_library(weft::client ALIAS weft_client)
target_link_libraries(weft_client PUBLIC weft_base weft_proto
  PRIVATE absl::flat_hash_set absl::random_random $<BUILD_INTERFACE:weft_health_proto>)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cc)
list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
add_library(weft_cli ${sources})
target_link_libraries(weft_cli PUBLIC weft_client nlohmann_json::nlohmann_json PRIVATE "${CSV_LIBRARY}")
weft_precompile(weft_cli <nlohmann/json.hpp> <weft/v1/service.pb.h>)
# Mostly glue, which the optimiser would take twice as long to build.
target_compile_options(weft_cli PUBLIC -O1)

add_executable(weft cli/main.cc)
target_compile_definitions(weft PRIVATE WEFT_VERSION="${PROJECT_VERSION}")
weft_link_grpc_statically(weft weft_cli weft_client weft_proto)
target_link_libraries(weft PRIVATE weft_cli CLI11::CLI11)
