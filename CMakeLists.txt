cmake_minimum_required(VERSION 3.25)
project(weft VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Finds, classifies, segments and synthesises images by texture")

option(WEFT_BUILD_TESTS "Build the tests" OFF)
option(WEFT_BUILD_BENCHMARKS "Build the benchmarks as well as the tests" OFF)
option(WEFT_WARNINGS_AS_ERRORS "Fail on any compiler warning" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Protos.cmake)

add_subdirectory(base)
add_subdirectory(core)
add_subdirectory(proto)
add_subdirectory(server)
add_subdirectory(client)
add_subdirectory(tools)

if(WEFT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  if(WEFT_BUILD_BENCHMARKS)
    add_subdirectory(tests/bench)
  endif()
endif()
