#pragma once

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>

#include "load.hpp"

// As much of etcd's gRPC as the loads need. Encoding by hand costs the client less than generated code.
namespace af::load::etcd {

inline std::string field(char number, const std::string& bytes) {
  std::string out(1, static_cast<char>(number * 8 + 2));
  std::size_t size = bytes.size();
  for (; size >= 128; size /= 128) out += static_cast<char>(size % 128 + 128);
  return out + static_cast<char>(size) + bytes;
}

inline grpc::ByteBuffer buffer(const std::string& bytes) {
  const grpc::Slice slice(bytes);
  return {&slice, 1};
}

inline std::string text(const grpc::ByteBuffer& bytes) {
  grpc::Slice slice;
  return bytes.DumpToSingleSlice(&slice).ok() ? std::string(slice.begin(), slice.end()) : "";
}

/// Each has a connection of its own.
inline grpc::GenericStub connect(const std::string& address) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  return grpc::GenericStub(grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments));
}

/// One put or get. The queue gives its address when it is answered.
struct Call {
  /// A get if there is no value. A PutRequest and a RangeRequest begin alike.
  void start(grpc::GenericStub& stub, grpc::CompletionQueue& queue, const std::string& value) {
    reader = nullptr;
    context = std::make_unique<grpc::ClientContext>();
    sent = Clock::now();
    reader = stub.PrepareUnaryCall(context.get(),
                                   value.empty() ? "/etcdserverpb.KV/Range" : "/etcdserverpb.KV/Put",
                                   buffer(field(1, key) + (value.empty() ? "" : field(2, value))), &queue);
    reader->StartCall();
    reader->Finish(&answer, &status, this);
  }

  std::string key;
  std::unique_ptr<grpc::ClientContext> context;
  std::unique_ptr<grpc::GenericClientAsyncResponseReader> reader;
  grpc::ByteBuffer answer;
  grpc::Status status;
  Clock::time_point sent;
};

}  // namespace af::load::etcd
