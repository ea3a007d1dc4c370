#pragma once

#include <string>
#include <string_view>

#include "af/client.hpp"
#include "il.pb.h"

// The frames of specs/il.proto, and the client API's types in them. Both ends of a connection use this.
namespace af::wire {

inline constexpr std::uint32_t protocol = 1;
inline constexpr std::uint32_t slots = 1024;

void append_frame(const google::protobuf::MessageLite& message, std::string& out);
/// Takes a frame's content from the front of `input`; nothing if that does not hold a whole one yet.
Result<std::optional<std::string_view>, af::Error> take_frame(std::string_view& input, std::size_t longest);
/// Refuses a transaction of too many parts before it takes the memory for them.
Result<> parse_request(std::string_view frame, Request& request);

/// One message at a time, built without allocations while it is small.
class Scratch {
 public:
  /// Ends the life of the last one.
  template <class Message>
  Message& fresh() {
    arena_.Reset();
    return *google::protobuf::Arena::CreateMessage<Message>(&arena_);
  }

 private:
  alignas(8) std::array<char, 4096> block_{};
  google::protobuf::Arena arena_{block_.data(), block_.size()};
};

void encode(const af::Cursor& cursor, Cursor& out);
void encode(const af::Error& error, Error& out);
void encode(const af::Entry& entry, Entry& out);
void encode(const af::Event& event, Event& out);
void encode(const af::Commit& commit, Commit& out);
void encode(const af::WatchRequest& request, Watch& out);
/// Without its ticket.
void encode(const af::Transaction& transaction, Transaction& out);

// These leave their argument without its strings.
af::Cursor decode(const Cursor& cursor);
af::Error decode(Error& error);
EntryPtr decode(Entry& entry);
af::Event decode(Event& event);
af::Commit decode(Commit& commit);
af::WatchRequest decode(Watch& watch);
Result<af::Transaction> decode(Transaction& transaction);

}  // namespace af::wire
