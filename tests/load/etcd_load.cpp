#include "etcd.hpp"

// The place is etcd's HOST:PORT.
int main(int argc, char** argv) try {
  namespace etcd = af::load::etcd;
  af::load::Work work({argv, argv + argc});
  grpc::GenericStub stub = etcd::connect(work.place);
  grpc::CompletionQueue queue;
  const auto send = [&](etcd::Call& call) {
    call.key = work.next_key();
    call.start(stub, queue, work.writes ? work.next_value(call.key) : "");
  };

  af::load::Tally tally(work.seconds);
  std::vector<etcd::Call> calls(work.lanes);
  for (etcd::Call& call : calls) send(call);
  void* tag = nullptr;
  for (bool ok = false; work.lanes > 0 && queue.Next(&tag, &ok);) {
    etcd::Call& call = *static_cast<etcd::Call*>(tag);
    const bool is_right = ok && call.status.ok() &&
                          (work.writes || etcd::text(call.answer).find('"' + call.key) != std::string::npos);
    tally.add(call.sent, is_right) ? send(call) : void(--work.lanes);
  }
  tally.print();
} catch (const std::exception& error) {
  std::cerr << "etcd_load: " << error.what() << '\n';
  return 1;
}
