find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PostgreSQL REQUIRED)
find_package(RocksDB REQUIRED)
find_package(spdlog REQUIRED)
pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET GLOBAL cpp-httplib)
pkg_check_modules(JEMALLOC REQUIRED IMPORTED_TARGET jemalloc)
weft_import_library(gRPC::reflection grpc++_reflection grpcpp/grpcpp.h)
weft_import_library(prometheus::core prometheus-cpp-core prometheus/registry.h)

weft_add_protos(weft_records ROOT "${PROJECT_SOURCE_DIR}" FILES server/store/records.proto)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX "/server/(main|flags)\\.cc$")
add_library(weft_server ${sources})
target_link_libraries(weft_server
  PUBLIC weft_core weft_proto weft_records RocksDB::rocksdb-shared spdlog::spdlog
  PRIVATE absl::flat_hash_set absl::random_random gRPC::reflection nlohmann_json::nlohmann_json
          OpenSSL::SSL PkgConfig::HTTPLIB PostgreSQL::PostgreSQL prometheus::core)
weft_precompile(weft_server <absl/container/flat_hash_map.h> <opencv2/core.hpp> <rocksdb/db.h>
                <spdlog/spdlog.h> <weft/v1/service.pb.h>)

function(weft_embed function folder)
  set(root "${CMAKE_CURRENT_SOURCE_DIR}/${folder}")
  list(TRANSFORM ARGN PREPEND "${root}/" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE paths CONFIGURE_DEPENDS ${patterns})
  string(REPLACE "${root}/" "" names "${paths}")
  set(script "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake")
  add_custom_command(OUTPUT ${function}.cc DEPENDS ${paths} "${script}" DEPENDS_EXPLICIT_ONLY VERBATIM
    COMMAND "${CMAKE_COMMAND}" -DOUTPUT=${function}.cc -DFUNCTION=${function} "-DROOT=${root}"
            "-DFILES=${names}" -P "${script}")
  target_sources(weft_server PRIVATE ${function}.cc)
endfunction()

weft_embed(ConsoleFiles console *.css *.html *.js *.svg)
weft_embed(SqlFiles store/postgres *.sql)

add_executable(weftd main.cc flags.cc)
target_compile_definitions(weftd PRIVATE WEFT_VERSION="${PROJECT_VERSION}")
target_compile_options(weftd PRIVATE -O1)
weft_link_grpc_statically(weftd weft_server weft_core weft_proto weft_records grpc++_reflection)
target_link_libraries(weftd PRIVATE weft_server weft_health_proto CLI11::CLI11)
# Only reflection uses the service's descriptor, so the linker would leave it out.
target_link_options(weftd PRIVATE LINKER:--undefined=descriptor_table_weft_2fv1_2fservice_2eproto)
if(NOT WEFT_SANITIZE)
  target_link_libraries(weftd PRIVATE PkgConfig::JEMALLOC)
endif()
