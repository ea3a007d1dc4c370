find_package(Catch2 2.13 REQUIRED)

# Tests spend their time in the product, so they are not optimised themselves.
add_compile_options(-O0)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(af_test_support STATIC ${support})
target_include_directories(af_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(af_test_support PUBLIC AF_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(af_test_support PUBLIC af_base Catch2::Catch2)
target_precompile_headers(af_test_support PRIVATE <catch2/catch.hpp> <fmt/format.h> <nlohmann/json.hpp>)

add_library(af_test_main OBJECT main.cpp)
target_link_libraries(af_test_main PRIVATE Catch2::Catch2)

# af_test(PART [links...]) makes one test program of every source in the folder PART.
function(af_test part)
  file(GLOB sources CONFIGURE_DEPENDS ${part}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(${part}_test ${sources})
  set_target_properties(${part}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${part}_test PRIVATE af_${part} af_test_support af_test_main ${ARGN})
  target_precompile_headers(${part}_test REUSE_FROM af_test_support)
  # Cases tagged [engine] need a swarm; tests/e2e starts one and runs them.
  add_test(NAME ${part} COMMAND ${part}_test "~[engine]")
endfunction()

af_test(base)
af_test(spec)
af_test(input)
