# The generated textures are for samples and tests, so they are not part of the installed library.
add_library(weft_patterns patterns.cc)
target_link_libraries(weft_patterns PUBLIC weft_core)

add_executable(weft-samples samples.cc)
target_link_libraries(weft-samples PRIVATE weft_patterns)
