find_package(GTest REQUIRED)
include(GoogleTest)

# The code under test is optimised in its own libraries. This would only slow the build.
add_compile_options(-O0)

set(test_headers <gmock/gmock.h> <nlohmann/json.hpp> <opencv2/core.hpp> <weft/v1/service.pb.h>)

file(GLOB sources CONFIGURE_DEPENDS support/*.cc)
add_library(weft_test_support ${sources})
target_link_libraries(weft_test_support PUBLIC weft_client weft_patterns GDAL::GDAL GTest::gmock
                      nlohmann_json::nlohmann_json PkgConfig::HTTPLIB)
string(COMPARE NOTEQUAL "${WEFT_SANITIZE}" "" sanitized)
target_compile_definitions(weft_test_support PUBLIC WEFT_SANITIZED=${sanitized})
target_compile_definitions(weft_test_support PRIVATE
  WEFT_SOURCE_DIR="${PROJECT_SOURCE_DIR}" WEFT_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

# The sanitizers slow vector code up to twentyfold.
math(EXPR timeout "600 + 6600 * ${sanitized}")

add_custom_target(weft-tests)

function(weft_add_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE weft_test_support GTest::gtest_main ${ARGN})
  weft_precompile(${folder}_tests ${test_headers})
  gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       NO_PRETTY_VALUES PROPERTIES TIMEOUT ${timeout})
  add_dependencies(weft-tests ${folder}_tests)
endfunction()

weft_add_tests(core hwy::hwy)
weft_add_tests(server weft_server)
weft_add_tests(client weft_cli)
weft_add_tests(end_to_end)
add_dependencies(weft-tests weftd weft)

add_subdirectory(fuzz)
# Here they are only compiled, for the linter. A test builds them against an installed Weft.
file(GLOB sources CONFIGURE_DEPENDS ../examples/cpp/*.cc)
add_library(weft_examples OBJECT ${sources})
target_link_libraries(weft_examples PRIVATE weft_client weft_core)
