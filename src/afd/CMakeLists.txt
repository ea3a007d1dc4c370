af_part(afd af_operations af_backup af_input PRIVATE CLI11::CLI11 prometheus-cpp::core)
add_executable(afd main.cpp)
target_link_libraries(afd PRIVATE af_afd)
# The disk's thread frees what the loop's allocates, which is slow with glibc. Sanitizers need their own malloc.
if(NOT CMAKE_CXX_FLAGS_RELEASE MATCHES "-fsanitize")
  find_library(AF_MIMALLOC mimalloc REQUIRED)
  target_link_libraries(afd PRIVATE ${AF_MIMALLOC})
endif()
install(TARGETS afd)
