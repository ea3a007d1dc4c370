# Each folder is one target, and its link line says what it may use.

add_library(af_options INTERFACE)
target_include_directories(af_options INTERFACE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(af_options INTERFACE AF_VERSION="${PROJECT_VERSION}" _GLIBCXX_ASSERTIONS)
# nlohmann's assertions guard against a missing member, so they stay where NDEBUG drops the other libraries'.
target_compile_options(af_options INTERFACE "-DJSON_ASSERT(holds)=((holds)?void():__builtin_trap())")
# Designated initialisers leave members out on purpose. GCC 12 reports overlaps in std::string that
# cannot happen (GCC bug 105329).
target_compile_options(af_options INTERFACE
  -Wall -Wextra -Wpedantic -Wno-missing-field-initializers
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
  $<$<BOOL:${AF_WERROR}>:-Werror>)
target_link_libraries(af_options INTERFACE Boost::headers nlohmann_json::nlohmann_json spdlog::spdlog Threads::Threads)

# One thread frees what another allocates, which is slow with glibc, and tcmalloc's size classes waste little.
# Sanitizers need their own malloc.
add_library(af_allocator INTERFACE)
if(AF_PROGRAMS AND NOT "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_RELEASE}" MATCHES "-fsanitize")
  find_library(AF_TCMALLOC tcmalloc_minimal REQUIRED)
  target_link_libraries(af_allocator INTERFACE ${AF_TCMALLOC})
endif()

# af_part(NAME [links...]) makes the library af_NAME of every source in the calling folder but main.cpp.
function(af_part name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(af_${name} STATIC ${sources})
  target_link_libraries(af_${name} PUBLIC af_options ${ARGN})
  if(NOT name STREQUAL "base")
    target_precompile_headers(af_${name} REUSE_FROM af_base)
  endif()
endfunction()

# af_proto(NAME FILE) makes the library af_NAME_proto, whose generated code is held to none of our rules.
add_custom_target(af_generated)
function(af_proto name file)
  protobuf_generate_cpp(source header ${file})
  add_library(af_${name}_proto STATIC ${source})
  target_include_directories(af_${name}_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(af_${name}_proto PUBLIC protobuf::libprotobuf)
  add_custom_target(af_${name}_header DEPENDS ${header})
  add_dependencies(af_${name}_proto af_${name}_header)
  add_dependencies(af_generated af_${name}_header)
endfunction()

set(parts base net il wire model client)
if(AF_PROGRAMS)
  list(APPEND parts storage etcd gateway spec input swarm reconcile operations backup service persistence sandbox
    scenario explorer afd afctl)
endif()
foreach(part IN LISTS parts)
  add_subdirectory(${part})
endforeach()
