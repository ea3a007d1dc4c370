af_part(sandbox af_model af_il af_service)
add_executable(af-sandbox main.cpp)
target_link_libraries(af-sandbox PRIVATE af_sandbox af::il af_allocator)
