# find_package(weft [COMPONENTS client core]) gives weft::client and weft::core.

include("${CMAKE_CURRENT_LIST_DIR}/Dependencies.cmake")
if(NOT weft_FIND_COMPONENTS)
  set(weft_FIND_COMPONENTS client core)
endif()

weft_find_base_dependencies()
include("${CMAKE_CURRENT_LIST_DIR}/weft-base.cmake")
foreach(weft_part IN LISTS weft_FIND_COMPONENTS)
  if(NOT EXISTS "${CMAKE_CURRENT_LIST_DIR}/weft-${weft_part}.cmake")
    set(weft_FOUND FALSE)
    set(weft_NOT_FOUND_MESSAGE "this installation of Weft has no component ${weft_part}")
    return()
  endif()
  cmake_language(CALL weft_find_${weft_part}_dependencies)
  include("${CMAKE_CURRENT_LIST_DIR}/weft-${weft_part}.cmake")
endforeach()
