cmake_minimum_required(VERSION 4.4)
project(weft_examples C CXX)

# With -DWEFT_GIT=URL, Weft is fetched and built. Otherwise an installed one is found.
if(WEFT_GIT)
  include(FetchContent)
  FetchContent_Declare(weft GIT_REPOSITORY "${WEFT_GIT}" GIT_TAG main)
  FetchContent_MakeAvailable(weft)
elseif(NOT TARGET weft::client)
  find_package(weft REQUIRED)
endif()

add_executable(search search.cc)
target_link_libraries(search PRIVATE weft::client)

add_executable(compare compare.cc)
target_link_libraries(compare PRIVATE weft::core)
