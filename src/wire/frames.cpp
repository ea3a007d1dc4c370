#include "wire/frames.hpp"

#include <fmt/format.h>
#include <google/protobuf/wire_format_lite.h>

#include "base/text.hpp"

namespace af::wire {
namespace {

using google::protobuf::internal::WireFormatLite;
using google::protobuf::io::CodedInputStream;
using google::protobuf::io::CodedOutputStream;

static_assert(static_cast<int>(Code::invalid) == Error::INVALID &&
              static_cast<int>(Code::conflict) == Error::CONFLICT &&
              static_cast<int>(Code::in_doubt) == Error::IN_DOUBT);
static_assert(static_cast<int>(af::Event::Kind::drop) == Event::DROP &&
              static_cast<int>(af::Operation::Kind::refuse) == Operation::REFUSE);

CodedInputStream input_of(std::string_view bytes) {
  return CodedInputStream(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                          static_cast<int>(bytes.size()));
}

/// Of the messages directly inside a frame.
std::size_t count_inner_fields(std::string_view frame) {
  CodedInputStream input = input_of(frame);
  std::size_t count = 0;
  for (std::uint32_t tag = 0; (tag = input.ReadTag()) != 0;) {
    int size = 0;
    if (WireFormatLite::GetTagWireType(tag) != WireFormatLite::WIRETYPE_LENGTH_DELIMITED) {
      if (!WireFormatLite::SkipField(&input, tag)) break;
    } else if (input.ReadVarintSizeAsInt(&size)) {
      const auto outer = input.PushLimit(size);
      while ((tag = input.ReadTag()) != 0 && WireFormatLite::SkipField(&input, tag)) ++count;
      input.Skip(input.BytesUntilLimit());
      input.PopLimit(outer);
    }
  }
  return count;
}

std::string taken(std::string* text) {
  return std::move(*text);
}

}  // namespace

void append_frame(const google::protobuf::MessageLite& message, std::string& out) {
  const auto size = static_cast<std::uint32_t>(message.ByteSizeLong());
  const std::size_t start = out.size();
  out.resize(start + CodedOutputStream::VarintSize32(size) + size);
  message.SerializeWithCachedSizesToArray(
      CodedOutputStream::WriteVarint32ToArray(size, reinterpret_cast<std::uint8_t*>(out.data() + start)));
}

Result<std::optional<std::string_view>, af::Error> take_frame(std::string_view& input, std::size_t longest) {
  constexpr std::size_t longest_length = 10;
  CodedInputStream length = input_of(input.substr(0, longest_length));
  std::uint64_t size = 0;
  const bool has_length = length.ReadVarint64(&size);
  if (has_length ? size > longest : input.size() >= longest_length) {
    return af::Error{Code::too_large, fmt::format("A frame may have up to {} bytes.", longest)};
  }
  const auto start = static_cast<std::size_t>(length.CurrentPosition());
  if (!has_length || input.size() - start < size) return std::optional<std::string_view>();
  const std::string_view frame = input.substr(start, size);
  input.remove_prefix(start + size);
  return std::optional(frame);
}

Result<> parse_request(std::string_view frame, Request& request) {
  // A field takes two bytes at least. A transaction with a few too many is refused by the IL, under its id.
  if (frame.size() > 4 * limit::operations && count_inner_fields(frame) > 2 * limit::operations) {
    return af::Error{
        Code::too_large,
        fmt::format("A transaction may have up to {} operations and conditions.", limit::operations)};
  }
  static const google::protobuf::LogSilencer about_text_that_is_no_utf8;
  if (request.ParseFromArray(frame.data(), static_cast<int>(frame.size())) && request.id() != 0) return {};
  return af::Error{Code::invalid,
                   "The frame is no Request of il.proto, with an id and with strings in UTF-8."};
}

void encode(const af::Cursor& cursor, Cursor& out) {
  out.set_epoch(cursor.epoch);
  out.set_revision(cursor.revision);
}

void encode(const af::Error& error, Error& out) {
  // They may repeat a part of a value, which need not be UTF-8.
  const auto text = [](const std::string& given) { return is_utf8(given) ? given : printable(given); };
  out.set_code(static_cast<Error::Code>(error.code));
  out.set_message(text(error.message));
  out.set_pointer(text(error.pointer));
  out.set_key(text(error.key.substr(0, limit::key_bytes)));
  if (error.index) out.set_index(*error.index);
}

void encode(const af::Entry& entry, Entry& out) {
  out.set_key(entry.key);
  out.set_value(entry.value);
  out.set_revision(entry.revision);
  out.set_unix_milliseconds(entry.time.time_since_epoch().count());
  out.set_writer(entry.writer);
  out.set_protobuf(entry.protobuf);
}

void encode(const af::Event& event, Event& out) {
  out.set_kind(static_cast<Event::Kind>(event.kind));
  out.set_topic(event.topic);
  encode(*event.entry, *out.mutable_entry());
  if (!event.requester.empty()) out.set_requester(event.requester);
}

void encode(const af::Commit& commit, Commit& out) {
  encode(commit.cursor, *out.mutable_cursor());
  for (const af::Commit::Outcome& outcome : commit.outcomes) {
    Commit::Outcome& added = *out.add_outcomes();
    added.set_key(outcome.key);
    added.set_revision(outcome.revision);
    added.set_request(outcome.request);
    added.set_changed(outcome.changed);
  }
  out.set_repeated(commit.repeated);
  if (!commit.memo.empty()) out.set_memo(commit.memo);
  for (const af::Event& event : commit.events) encode(event, *out.add_events());
}

void encode(const af::WatchRequest& request, Watch& out) {
  for (const std::string& topic : request.topics) out.add_topics(topic);
  out.set_key(request.key);
  out.set_persistent_only(request.persistent_only);
  if (request.after) encode(*request.after, *out.mutable_after());
}

void encode(const af::Transaction& transaction, Transaction& out) {
  for (const af::Condition& condition : transaction.conditions) {
    Condition& added = *out.add_conditions();
    added.set_topic(condition.topic);
    added.set_key(condition.key);
    added.set_revision(condition.revision);
  }
  for (const af::Operation& operation : transaction.operations) {
    Operation& added = *out.add_operations();
    added.set_kind(static_cast<Operation::Kind>(operation.kind));
    added.set_topic(operation.topic);
    added.set_key(operation.key);
    added.set_value(operation.value);
    if (!operation.type.empty()) added.set_type(operation.type);
  }
  out.set_dry_run(transaction.dry_run);
  if (transaction.idempotency.key.empty()) return;
  out.set_idempotency_key(transaction.idempotency.key);
  out.set_idempotency_request(transaction.idempotency.request);
  out.set_memo(transaction.idempotency.memo);
}

af::Cursor decode(const Cursor& cursor) {
  return {cursor.epoch(), cursor.revision()};
}

af::Error decode(Error& error) {
  // A code from a later afd must not promise that nothing was applied.
  return {Error::Code_IsValid(error.code()) ? static_cast<Code>(error.code()) : Code::in_doubt,
          taken(error.mutable_message()), taken(error.mutable_pointer()), taken(error.mutable_key()),
          error.has_index() ? std::optional<std::size_t>(error.index()) : std::nullopt};
}

EntryPtr decode(Entry& entry) {
  return std::make_shared<const af::Entry>(af::Entry{
      taken(entry.mutable_key()), taken(entry.mutable_value()), entry.revision(),
      Time(Time::duration(entry.unix_milliseconds())), taken(entry.mutable_writer()), entry.protobuf()});
}

af::Event decode(Event& event) {
  return {static_cast<af::Event::Kind>(event.kind()), taken(event.mutable_topic()),
          decode(*event.mutable_entry()), event.requester()};
}

af::Commit decode(Commit& commit) {
  af::Commit result{.cursor = decode(commit.cursor()), .repeated = commit.repeated(), .memo = commit.memo()};
  for (Commit::Outcome& each : *commit.mutable_outcomes()) {
    result.outcomes.push_back({taken(each.mutable_key()), each.revision(), each.request(), each.changed()});
  }
  for (Event& event : *commit.mutable_events()) result.events.push_back(decode(event));
  return result;
}

af::WatchRequest decode(Watch& watch) {
  return {{watch.topics().begin(), watch.topics().end()},
          watch.key(),
          watch.has_after() ? std::optional(decode(watch.after())) : std::nullopt,
          watch.persistent_only()};
}

Result<af::Transaction> decode(Transaction& transaction) {
  af::Transaction result{
      .idempotency = {transaction.idempotency_key(), transaction.idempotency_request(), transaction.memo()},
      .dry_run = transaction.dry_run()};
  for (Condition& each : *transaction.mutable_conditions()) {
    result.require(taken(each.mutable_topic()), taken(each.mutable_key()), each.revision());
  }
  for (Operation& each : *transaction.mutable_operations()) {
    if (!Operation::Kind_IsValid(each.kind())) {
      return af::Error{Code::invalid, "An operation is PUT, ERASE or REFUSE."};
    }
    result.operations.push_back({static_cast<af::Operation::Kind>(each.kind()), taken(each.mutable_topic()),
                                 taken(each.mutable_key()), taken(each.mutable_value()), each.type()});
  }
  return result;
}

}  // namespace af::wire
