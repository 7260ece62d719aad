find_package(CLI11 REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(RocksDB REQUIRED)
find_package(spdlog REQUIRED)
pkg_check_modules(JEMALLOC REQUIRED IMPORTED_TARGET jemalloc)

weft_add_protos(weft_records ROOT "${PROJECT_SOURCE_DIR}" FILES server/store/records.proto)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
add_library(weft_server ${sources})
target_link_libraries(weft_server
  PUBLIC weft_core weft_proto weft_records RocksDB::rocksdb-shared spdlog::spdlog
  PRIVATE absl::flat_hash_set absl::random_random OpenSSL::Crypto "${GRPC_REFLECTION_LIBRARY}")

add_executable(weftd main.cc)
target_compile_definitions(weftd PRIVATE WEFT_VERSION="${PROJECT_VERSION}")
target_compile_options(weftd PRIVATE -O1)
target_link_libraries(weftd PRIVATE weft_server weft_health_proto CLI11::CLI11 PkgConfig::JEMALLOC)
