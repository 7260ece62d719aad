find_package(benchmark REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(weft-bench ${sources})
target_link_libraries(weft-bench PRIVATE weft_test_support benchmark::benchmark_main)
add_dependencies(weft-bench weftd weft)
target_compile_options(weft-bench PRIVATE -fopenmp-simd)
