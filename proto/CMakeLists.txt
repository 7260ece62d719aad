file(GLOB protos CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" weft/v1/*.proto)
weft_add_protos(weft_proto ROOT "${CMAKE_CURRENT_SOURCE_DIR}" FILES ${protos}
                SERVICES weft/v1/service.proto)
target_link_libraries(weft_proto PUBLIC PkgConfig::GRPC)

# An object library, so that the server keeps the descriptors that only reflection uses.
find_path(GRPC_PROTO_DIR grpc/health/v1/health.proto PATHS /usr/share/grpc-proto REQUIRED)
weft_add_protos(weft_health_proto OBJECT ROOT "${GRPC_PROTO_DIR}"
                FILES grpc/health/v1/health.proto SERVICES grpc/health/v1/health.proto)
