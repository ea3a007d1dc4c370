af_part(input af_spec PRIVATE yaml-cpp)
