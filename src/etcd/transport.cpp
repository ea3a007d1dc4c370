#include "etcd/transport.hpp"

#include <fmt/format.h>
#include <grpc/support/log.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <spdlog/spdlog.h>

#include <set>
#include <thread>

#include "base/files.hpp"
#include "base/text.hpp"
#include "net/endpoint.hpp"

namespace af::etcd {
namespace {

Failure failure_of(const grpc::Status& status) {
  using Kind = Failure::Kind;
  std::string message = printable(status.error_message());
  const auto says = [&](std::string_view part) { return contains(message, part); };
  if (says("Endpoint read failed")) message += "; if it wants a client certificate, give --etcd-cert";
  if (says("database space exceeded")) return {Kind::full, message};
  if (says("no leader") || says("failed to connect") || says("too many requests") || says("DNS resolution")) {
    return {Kind::not_taken, message};
  }
  if (says("invalid auth token") || says("revision of auth store is old")) return {Kind::logged_out, message};
  switch (status.error_code()) {
    case grpc::OUT_OF_RANGE:
      return {Kind::compacted, message};
    case grpc::INVALID_ARGUMENT:
    case grpc::PERMISSION_DENIED:
    case grpc::FAILED_PRECONDITION:
    case grpc::RESOURCE_EXHAUSTED:
    case grpc::UNIMPLEMENTED:
      return {Kind::refused, message};
    default:
      return {Kind::unknown, message};
  }
}

grpc::ByteBuffer buffer_of(const std::string& bytes) {
  const grpc::Slice slice(bytes);
  return {&slice, 1};
}

std::string bytes_of(const grpc::ByteBuffer& buffer) {
  std::vector<grpc::Slice> slices;
  std::string bytes;
  bytes.reserve(buffer.Length());
  if (!buffer.Dump(&slices).ok()) return bytes;
  for (const grpc::Slice& slice : slices) {
    bytes.append(reinterpret_cast<const char*>(slice.begin()), slice.size());
  }
  return bytes;
}

std::shared_ptr<grpc::ChannelCredentials> credentials_for(const Access& access, bool secure) {
  if (!secure) return grpc::InsecureChannelCredentials();
  // gRPC would say nothing of a file that it cannot use.
  net::load_tls({access.certificate, access.key, access.authority}).value();
  const auto content = [](const std::string& file) { return file.empty() ? "" : read_file(file).value(); };
  return grpc::SslCredentials({content(access.authority), content(access.key), content(access.certificate)});
}

class Grpc final : public Transport {
 public:
  Grpc(Loop& loop, const Access& access) : loop_(loop) {
    gpr_set_log_function([](gpr_log_func_args* line) {
      // It is the only place where a failed handshake names its cause.
      static std::atomic<bool> has_told = false;
      const bool is_news = contains(line->message, "Handshake failed") && !has_told.exchange(true);
      spdlog::log(is_news ? spdlog::level::warn : spdlog::level::debug, "etcd: {}", printable(line->message));
    });
    for (const std::string& text : access.urls) {
      const auto url = net::parse_url(text);
      if (!url || !contains(text, "://") || contains(text, "@") || !url->path.empty()) {
        throw std::runtime_error(
            "--etcd takes URLs such as https://10.0.0.1:2379, with commas between and no login");
      }
      if (!url->secure && !(access.authority + access.certificate).empty()) {
        throw std::runtime_error("--etcd-ca and --etcd-cert need https:// URLs, but one is " +
                                 quote(url->text));
      }
      urls_.push_back(url->text);
      members_.push_back({net::to_text(url->address), credentials_for(access, url->secure)});
    }
    poller_ = std::thread([this] { poll(); });
  }

  ~Grpc() override {
    for (const CallPtr& call : calls_) call->context.TryCancel();
    queue_.Shutdown();
    poller_.join();
  }

  const std::vector<std::string>& urls() const override { return urls_; }

  void call(const Target& target, const std::string& request, Duration patience,
            Done<std::string, Failure> done) override {
    const CallPtr call = begin(target);
    call->context.set_deadline(gpr_time_from_nanos(patience.count(), GPR_TIMESPAN));
    call->unary = grpc::GenericStub(call->channel)
                      .PrepareUnaryCall(&call->context, target.method, buffer_of(request), &queue_);
    call->unary->StartCall();
    call->unary->Finish(&call->answer, &call->status,
                        then([this, call, member = target.member, done = std::move(done)](bool) {
                          calls_.erase(call);
                          if (call->status.ok()) return done(bytes_of(call->answer));
                          // A connection into a void stays open for many minutes.
                          const bool is_mute = call->status.error_code() == grpc::DEADLINE_EXCEEDED;
                          if (is_mute && members_[member].channel == call->channel) {
                            members_[member].channel = nullptr;
                          }
                          done(failure_of(call->status));
                        }));
  }

  Handle stream(const Target& target, const std::string& request,
                Done<std::string, Failure> on_answer) override {
    const CallPtr call = begin(target);
    call->on_answer = std::move(on_answer);
    call->stream = grpc::GenericStub(call->channel).PrepareCall(&call->context, target.method, &queue_);
    call->stream->StartCall(then([this, call, request](bool is_started) {
      if (!is_started) return end(call);
      call->stream->Write(buffer_of(request),
                          then([this, call](bool is_sent) { is_sent ? read(call) : end(call); }));
    }));
    return on_release([call] {
      call->is_dropped = true;
      call->context.TryCancel();
    });
  }

 private:
  struct Member {
    std::string address;
    std::shared_ptr<grpc::ChannelCredentials> credentials;
    std::shared_ptr<grpc::Channel> channel;
  };
  struct Call {
    std::shared_ptr<grpc::Channel> channel;
    grpc::ClientContext context;
    std::unique_ptr<grpc::GenericClientAsyncResponseReader> unary;
    std::unique_ptr<grpc::GenericClientAsyncReaderWriter> stream;
    grpc::ByteBuffer answer;
    grpc::Status status;
    Done<std::string, Failure> on_answer;
    bool is_dropped = false;
  };
  using CallPtr = std::shared_ptr<Call>;
  using Tag = std::function<void(bool)>;

  CallPtr begin(const Target& target) {
    Member& member = members_[target.member];
    if (!member.channel) {
      grpc::ChannelArguments arguments;
      arguments.SetMaxReceiveMessageSize(-1);
      arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
      arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
      arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
      arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
      arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 500);
      member.channel = grpc::CreateCustomChannel("dns:///" + member.address, member.credentials, arguments);
    }
    auto call = std::make_shared<Call>();
    call->channel = member.channel;
    // Without it, a member that is cut off just stays silent.
    call->context.AddMetadata("hasleader", "true");
    if (!target.token.empty()) call->context.AddMetadata("token", target.token);
    calls_.insert(call);
    return call;
  }

  /// Everything but waiting happens on the loop, so nothing is started once the queue has shut down.
  void* then(Tag work) { return std::make_unique<Tag>(lifetime_.guard(std::move(work))).release(); }

  void poll() {
    void* tag = nullptr;
    for (bool is_ok = false; queue_.Next(&tag, &is_ok);) {
      loop_.post([work = std::shared_ptr<Tag>(static_cast<Tag*>(tag)), is_ok] { (*work)(is_ok); });
    }
  }

  void read(const CallPtr& call) {
    call->stream->Read(&call->answer, then([this, call](bool has_read) {
      if (!has_read || call->is_dropped) return end(call);
      std::string bytes = bytes_of(call->answer);
      read(call);
      call->on_answer(std::move(bytes));
    }));
  }

  void end(const CallPtr& call) {
    call->stream->Finish(&call->status, then([this, call](bool) {
      calls_.erase(call);
      if (!call->is_dropped) call->on_answer(failure_of(call->status));
    }));
  }

  Loop& loop_;
  grpc::CompletionQueue queue_;
  std::vector<std::string> urls_;
  std::vector<Member> members_;
  std::set<CallPtr> calls_;
  std::thread poller_;
  Lifetime lifetime_;
};

}  // namespace

std::unique_ptr<Transport> make_transport(Loop& loop, const Access& access) {
  return std::make_unique<Grpc>(loop, access);
}

}  // namespace af::etcd
