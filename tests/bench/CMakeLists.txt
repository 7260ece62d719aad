find_package(benchmark REQUIRED)
find_package(BLAS REQUIRED)
find_package(OpenMP REQUIRED)
find_library(FAISS_LIBRARY faiss REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(weft-bench ${sources})
target_link_libraries(weft-bench PRIVATE weft_client weft_server weft_test_support benchmark::benchmark_main
                      "${FAISS_LIBRARY}" BLAS::BLAS ${OpenMP_CXX_LIBRARIES})
target_compile_options(weft-bench PRIVATE -fopenmp-simd)
weft_precompile(weft-bench <benchmark/benchmark.h> <gmock/gmock.h> <nlohmann/json.hpp>
                <opencv2/core.hpp> <weft/v1/service.pb.h>)
