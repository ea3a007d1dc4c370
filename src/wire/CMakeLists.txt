af_proto(wire ${PROJECT_SOURCE_DIR}/specs/il.proto)
af_part(wire af_base af_wire_proto)
