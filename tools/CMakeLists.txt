add_executable(weft-samples samples.cc)
target_link_libraries(weft-samples PRIVATE weft_core)
