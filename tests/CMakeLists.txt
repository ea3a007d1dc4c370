find_package(Catch2 2.13 REQUIRED)

# The simulation spends much of its time in these, so they are built like the product.
file(GLOB fakes CONFIGURE_DEPENDS fakes/*.cpp)
add_library(af_fakes STATIC ${fakes})
target_include_directories(af_fakes PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(af_fakes PUBLIC af_reconcile)
target_precompile_headers(af_fakes REUSE_FROM af_base)

# Tests spend their time in the product, so they are not optimised themselves.
add_compile_options(-O0)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(af_test_support STATIC ${support})
target_include_directories(af_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(af_test_support PUBLIC AF_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  AF_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
target_link_libraries(af_test_support PUBLIC af_base Catch2::Catch2)
target_precompile_headers(af_test_support PRIVATE <catch2/catch.hpp> <fmt/format.h> <nlohmann/json.hpp>)

add_library(af_test_main OBJECT main.cpp)
target_link_libraries(af_test_main PRIVATE Catch2::Catch2)

# af_test(FOLDER links...) makes one test program of every source in the folder.
function(af_test folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_test ${sources})
  set_target_properties(${folder}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${folder}_test PRIVATE af_test_support af_test_main ${ARGN})
  target_precompile_headers(${folder}_test REUSE_FROM af_test_support)
  # Cases tagged [engine] need a swarm; the end-to-end tests start one and run them.
  add_test(NAME ${folder} COMMAND ${folder}_test "~[engine]")
endfunction()

af_test(base)
af_test(il af_il)
af_test(storage af_storage af_net)
af_test(etcd af_etcd)
af_test(scenario af_scenario)
af_test(gateway af_gateway)
af_test(spec af_spec)
af_test(input af_input)
af_test(swarm af_fakes)
af_test(reconcile af_fakes)
af_test(simulation af_fakes)
af_proto(trip client/trip.proto)
af_test(client af_client af_trip_proto)
add_dependencies(client_test afd)
af_test(backup af_backup)
af_test(sandbox af_sandbox af_client)
add_dependencies(sandbox_test afd)
add_subdirectory(${PROJECT_SOURCE_DIR}/docs/examples/sandbox-validator validator)
set_target_properties(sandbox-validator PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_subdirectory(fuzz)
add_subdirectory(load)
# For the linter alone; the end-to-end tests build it as a vendor would.
if(CMAKE_UNITY_BUILD)
  add_subdirectory(${PROJECT_SOURCE_DIR}/docs/examples/vendor-service example)
  add_dependencies(af_generated monitor_proto)
endif()

# Debian's own Python has Debian's pytest. The tests mostly wait for swarms, so three run side by side.
add_test(NAME e2e COMMAND /usr/bin/python3 -B -m pytest --numprocesses 3 WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/e2e)
# CI has no time for all of them twice; docs/cluster.md says how to run the rest.
add_test(NAME e2e_etcd COMMAND /usr/bin/python3 -B -m pytest --numprocesses 3 test_swarm_guarantees.py test_rollouts.py
  sandboxes test_persistence.py test_il_guarantees.py WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/e2e)
set_tests_properties(e2e PROPERTIES ENVIRONMENT AF_BUILD_DIR=${PROJECT_BINARY_DIR} TIMEOUT 1500)
set_tests_properties(e2e_etcd PROPERTIES ENVIRONMENT "AF_BUILD_DIR=${PROJECT_BINARY_DIR};AF_TEST_STORE=etcd" TIMEOUT 900)
