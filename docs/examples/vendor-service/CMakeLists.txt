cmake_minimum_required(VERSION 3.22)
project(delay_monitor LANGUAGES CXX)

if(NOT TARGET af::il)
  find_package(af REQUIRED)
endif()
find_package(nlohmann_json REQUIRED)
find_package(Protobuf REQUIRED)

protobuf_generate_cpp(trip_source trip_header trip.proto)
add_library(monitor_proto STATIC ${trip_source})
target_include_directories(monitor_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(monitor_proto PUBLIC protobuf::libprotobuf)

add_library(monitor STATIC monitor.cpp)
target_link_libraries(monitor PUBLIC af::il monitor_proto nlohmann_json::nlohmann_json)

add_executable(delay-monitor main.cpp)
target_link_libraries(delay-monitor PRIVATE monitor)

enable_testing()
add_executable(monitor_test monitor_test.cpp)
target_link_libraries(monitor_test PRIVATE monitor)
add_test(NAME in_process COMMAND monitor_test in-process)
add_test(NAME remote COMMAND monitor_test remote)
