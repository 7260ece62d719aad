add_library(weft_base INTERFACE)
target_compile_features(weft_base INTERFACE cxx_std_23)
target_include_directories(weft_base INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>"
                           "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/weft>")
target_link_libraries(weft_base INTERFACE absl::statusor absl::strings absl::flat_hash_map fmt::fmt
                                          PkgConfig::XXHASH Threads::Threads)
