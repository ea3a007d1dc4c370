#include <deque>

#include "audience.hpp"
#include "etcd.hpp"

namespace {

namespace etcd = af::load::etcd;
using af::load::require;

/// Takes a varint off the front.
std::size_t take_number(std::string_view& bytes) {
  std::size_t number = 0;
  for (unsigned shift = 0;; shift += 7) {
    const auto byte = static_cast<unsigned char>(bytes.at(0));
    bytes.remove_prefix(1);
    number |= std::size_t{byte & 127U} << shift;
    if (byte < 128) return number;
  }
}

/// In a WatchResponse it follows the header, unless it is 0.
std::size_t watch_id(std::string_view response) {
  take_number(response);
  const std::size_t header = take_number(response);
  response.remove_prefix(header);
  return take_number(response) == 2 * std::size_t{8} ? take_number(response) : 0;
}

/// One connection with its share of the watches, and a thread that reads it.
class Stream {
 public:
  Stream(af::load::Audience& audience, std::size_t first) : stub_(etcd::connect(audience.place)) {
    call_ = stub_.PrepareCall(&context_, "/etcdserverpb.Watch/Watch", &queue_);
    call_->StartCall(this);
    require(await(), "etcd does not answer");
    for (std::size_t number = first; number < audience.watchers; number += audience.connections) {
      call_->Write(etcd::buffer(etcd::field(1, etcd::field(1, "watched"))), this);
      require(await() && read(), "a watch did not begin");
    }
    reader_ = std::jthread([this, &audience, first] {
      while (read()) {
        const std::string response = etcd::text(answer_);
        audience.hear(first + watch_id(response) * audience.connections, response);
      }
    });
  }
  ~Stream() { context_.TryCancel(); }

 private:
  bool await() {
    void* tag = nullptr;
    bool ok = false;
    return queue_.Next(&tag, &ok) && ok;
  }

  bool read() {
    call_->Read(&answer_, this);
    return await();
  }

  grpc::GenericStub stub_;
  grpc::CompletionQueue queue_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> call_;
  grpc::ByteBuffer answer_;
  std::jthread reader_;
};

}  // namespace

// The place is etcd's HOST:PORT.
int main(int argc, char** argv) try {
  af::load::Audience audience({argv, argv + argc});
  std::deque<Stream> streams;
  while (streams.size() < audience.connections) streams.emplace_back(audience, streams.size());

  grpc::GenericStub stub = etcd::connect(audience.place);
  grpc::CompletionQueue queue;
  const std::jthread answers([&](const std::stop_token& stop) {
    const std::stop_callback end(stop, [&] { queue.Shutdown(); });
    void* tag = nullptr;
    for (bool ok = false; queue.Next(&tag, &ok);) {
      const std::unique_ptr<etcd::Call> call(static_cast<etcd::Call*>(tag));
      if (!ok || !call->status.ok()) audience.fail();
    }
  });
  audience.perform([&](const std::string& value) { (new etcd::Call{"watched"})->start(stub, queue, value); });
} catch (const std::exception& error) {
  std::cerr << "etcd_watch: " << error.what() << '\n';
  return 1;
}
