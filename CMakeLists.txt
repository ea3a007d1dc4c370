cmake_minimum_required(VERSION 3.22)
project(af VERSION 0.1.0 LANGUAGES CXX)

option(AF_WERROR "Treat compiler warnings as errors" OFF)
option(AF_FUZZ "Build the libFuzzer targets, which need Clang" OFF)
option(AF_PROGRAMS "Build afd, afctl and the services, and not only libaf-il" ${PROJECT_IS_TOP_LEVEL})
include(CMakeDependentOption)
cmake_dependent_option(AF_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL} AF_PROGRAMS OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
# The parts also go into libaf-il.so, which shows only what include/af marks. The flag is the same for
# programs, so that they can share precompiled headers.
add_compile_options(-fPIC -fvisibility=hidden -fvisibility-inlines-hidden)
add_link_options(LINKER:--as-needed)

include(GNUInstallDirs)

find_package(Boost 1.74 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(Protobuf REQUIRED)
find_package(simdjson REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
if(AF_PROGRAMS)
  find_package(CLI11 REQUIRED)
  find_package(cpprestsdk REQUIRED)
  find_package(prometheus-cpp REQUIRED)
  find_package(SQLite3 REQUIRED)
  find_package(yaml-cpp REQUIRED)
  find_package(ZLIB REQUIRED)
endif()

add_subdirectory(src)
include(cmake/install.cmake)

if(AF_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
