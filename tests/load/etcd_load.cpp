#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>

#include "load.hpp"

namespace {

struct Lane {
  std::unique_ptr<grpc::ClientContext> context;
  std::unique_ptr<grpc::GenericClientAsyncResponseReader> call;
  grpc::ByteBuffer answer;
  grpc::Status status;
  af::load::Clock::time_point sent;
};

/// A PutRequest and a RangeRequest begin alike: the key is field 1, and a put's value field 2.
std::string field(char number, const std::string& bytes) {
  std::string out(1, static_cast<char>(number * 8 + 2));
  std::size_t size = bytes.size();
  for (; size >= 128; size /= 128) out += static_cast<char>(size % 128 + 128);
  return out + static_cast<char>(size) + bytes;
}

}  // namespace

// The place is etcd's HOST:PORT.
int main(int argc, char** argv) try {
  af::load::Work work({argv, argv + argc});
  grpc::GenericStub stub(grpc::CreateChannel(work.place, grpc::InsecureChannelCredentials()));
  grpc::CompletionQueue queue;
  const std::string method = work.writes ? "/etcdserverpb.KV/Put" : "/etcdserverpb.KV/Range";
  const auto send = [&](Lane& lane) {
    const grpc::Slice request(field(1, work.next_key()) + (work.writes ? field(2, work.value) : ""));
    lane.call = nullptr;
    lane.context = std::make_unique<grpc::ClientContext>();
    lane.sent = af::load::Clock::now();
    lane.call = stub.PrepareUnaryCall(lane.context.get(), method, grpc::ByteBuffer(&request, 1), &queue);
    lane.call->StartCall();
    lane.call->Finish(&lane.answer, &lane.status, &lane);
  };

  af::load::Tally tally(work.seconds);
  std::vector<Lane> lanes(work.lanes);
  for (Lane& lane : lanes) send(lane);
  void* tag = nullptr;
  for (bool ok = false; work.lanes > 0 && queue.Next(&tag, &ok);) {
    Lane& lane = *static_cast<Lane*>(tag);
    const bool is_right = ok && lane.status.ok() && (work.writes || lane.answer.Length() > work.value.size());
    tally.add(lane.sent, is_right) ? send(lane) : void(--work.lanes);
  }
  tally.print();
} catch (const std::exception& error) {
  std::cerr << "etcd_load: " << error.what() << '\n';
  return 1;
}
