find_package(absl REQUIRED)
find_package(fmt REQUIRED)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET GLOBAL libxxhash)

add_library(weft_base INTERFACE)
target_include_directories(weft_base INTERFACE "${PROJECT_SOURCE_DIR}")
target_link_libraries(weft_base INTERFACE absl::statusor absl::strings absl::flat_hash_map fmt::fmt
                                          PkgConfig::XXHASH)
