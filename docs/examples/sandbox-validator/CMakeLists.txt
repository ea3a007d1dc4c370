cmake_minimum_required(VERSION 3.22)
project(sandbox_validator LANGUAGES CXX)

if(NOT TARGET af::il)
  find_package(af REQUIRED)
endif()
find_package(nlohmann_json REQUIRED)

add_executable(sandbox-validator validator.cpp)
target_link_libraries(sandbox-validator PRIVATE af::il nlohmann_json::nlohmann_json)
