# Each folder's *_test.cpp files make one executable, such as patterns-tests. A folder that needs more can set up
# ${target} in a setup.cmake of its own.
find_package(GTest CONFIG QUIET)
if(NOT TARGET GTest::gmock)
  message(STATUS "GoogleTest and GoogleMock were not found, so the tests are left out")
  return()
endif()
include(GoogleTest)

# The tests spend their time in the library, so optimising them would only slow down the build.
add_compile_options(-O0 -Wno-missing-field-initializers)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test-support STATIC ${support_sources})
target_include_directories(test-support PUBLIC . ${PROJECT_SOURCE_DIR})
use_layers(test-support analyzer)
target_link_libraries(test-support PUBLIC scout scout-generator GTest::gmock GTest::gtest_main)
target_precompile_headers(test-support PRIVATE <gmock/gmock.h> <gtest/gtest.h> <algorithm> <filesystem> <fstream>)
target_compile_definitions(test-support PUBLIC
  SCOUT_PROGRAM="$<TARGET_FILE:scout-cli>"
  SCOUT_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  SCOUT_BUILD_DIR="${PROJECT_BINARY_DIR}"
  SCOUT_MPIEXEC="${MPIEXEC_EXECUTABLE}"
  SCOUT_SANITIZE="${SCOUT_SANITIZE}")

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(TRANSFORM test_sources REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  set(target ${folder}-tests)
  set(sources ${test_sources})
  list(FILTER sources INCLUDE REGEX "^${folder}/")
  list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  add_executable(${target} ${sources})
  compile_by_folder(${target})
  target_link_libraries(${target} PRIVATE test-support)
  target_precompile_headers(${target} REUSE_FROM test-support)
  add_dependencies(${target} scout-cli)
  include(${folder}/setup.cmake OPTIONAL)
  gtest_discover_tests(${target} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 300)
endforeach()
