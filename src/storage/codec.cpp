#include "storage/codec.hpp"

#include <zlib.h>

#include <stdexcept>

#include "log.pb.h"

namespace af::storage {
namespace {

static_assert(static_cast<int>(Event::Kind::put) == stored::Event::PUT &&
              static_cast<int>(Event::Kind::erase) == stored::Event::ERASE &&
              static_cast<int>(Event::Kind::refuse) == stored::Event::REFUSE &&
              static_cast<int>(Event::Kind::drop) == stored::Event::DROP);

constexpr std::size_t checksum_size = 4;
constexpr std::size_t piece_bytes = std::size_t{256} << 10;

/// CRC-32, low byte first. SQLite does not notice a changed byte inside a value.
std::string checksum(std::string_view bytes) {
  const uLong sum = crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  return {static_cast<char>(sum), static_cast<char>(sum >> 8), static_cast<char>(sum >> 16),
          static_cast<char>(sum >> 24)};
}

std::string seal(const google::protobuf::MessageLite& message) {
  std::string bytes = message.SerializeAsString();
  return bytes.append(checksum(bytes));
}

void unseal(std::string_view bytes, google::protobuf::MessageLite& message) {
  const std::string_view content = bytes.substr(0, bytes.size() - checksum_size);
  if (bytes.size() < checksum_size || !bytes.ends_with(checksum(content)) ||
      !message.ParseFromArray(content.data(), static_cast<int>(content.size()))) {
    throw std::runtime_error("a record is damaged");
  }
}

void store_entry(const Entry& entry, stored::Entry& out) {
  out.set_key(entry.key);
  out.set_value(entry.value);
  out.set_revision(entry.revision);
  out.set_unix_milliseconds(entry.time.time_since_epoch().count());
  out.set_writer(entry.writer);
  out.set_protobuf(entry.protobuf);
}

EntryPtr take_entry(stored::Entry& in) {
  return std::make_shared<const Entry>(Entry{std::move(*in.mutable_key()), std::move(*in.mutable_value()),
                                             in.revision(), Time(Time::duration(in.unix_milliseconds())),
                                             std::move(*in.mutable_writer()), in.protobuf()});
}

}  // namespace

std::string encode_batch(const il::Batch& batch) {
  google::protobuf::Arena arena;
  auto& out = *google::protobuf::Arena::CreateMessage<stored::Batch>(&arena);
  out.set_head(batch.head);
  out.set_reserved(batch.reserved);
  out.set_checkpoints(batch.checkpoints);
  for (const il::Change& change : batch.changes) {
    for (const Event& event : change.events) {
      stored::Event& added = *out.add_events();
      added.set_kind(static_cast<stored::Event::Kind>(event.kind));
      added.set_topic(event.topic);
      if (!event.requester.empty()) added.set_requester(event.requester);
      store_entry(*event.entry, *added.mutable_entry());
    }
  }
  return seal(out);
}

il::Batch decode_batch(std::string_view bytes) {
  google::protobuf::Arena arena;
  auto& in = *google::protobuf::Arena::CreateMessage<stored::Batch>(&arena);
  unseal(bytes, in);
  il::Batch batch{in.head(), in.reserved(), {}, in.checkpoints()};
  for (stored::Event& event : *in.mutable_events()) {
    EntryPtr entry = take_entry(*event.mutable_entry());
    if (batch.changes.empty() || batch.changes.back().revision != entry->revision) {
      batch.changes.push_back({entry->revision});
    }
    batch.changes.back().events.push_back(
        {static_cast<Event::Kind>(event.kind()), event.topic(), std::move(entry), event.requester()});
  }
  return batch;
}

std::string encode_part(const std::string& topic, std::span<const EntryPtr> entries) {
  google::protobuf::Arena arena;
  auto& out = *google::protobuf::Arena::CreateMessage<stored::CheckpointPart>(&arena);
  out.set_topic(topic);
  for (const EntryPtr& entry : entries) store_entry(*entry, *out.add_entries());
  return seal(out);
}

std::optional<std::string> Pieces::next(const il::Checkpoint& checkpoint) {
  for (; part_ < checkpoint.parts.size(); ++part_, entry_ = 0) {
    const il::Checkpoint::Part& part = checkpoint.parts[part_];
    const std::size_t first = entry_;
    for (std::size_t bytes = 0; entry_ < part.entries.size() && bytes < piece_bytes; ++entry_) {
      bytes += sizeof(Entry) + part.entries[entry_]->key.size() + part.entries[entry_]->value.size();
    }
    if (entry_ == first) continue;
    ++count_;
    return encode_part(part.topic, std::span(part.entries).subspan(first, entry_ - first));
  }
  return std::nullopt;
}

il::Checkpoint::Part decode_part(std::string_view bytes) {
  google::protobuf::Arena arena;
  auto& in = *google::protobuf::Arena::CreateMessage<stored::CheckpointPart>(&arena);
  unseal(bytes, in);
  il::Checkpoint::Part part{in.topic()};
  for (stored::Entry& entry : *in.mutable_entries()) part.entries.push_back(take_entry(entry));
  return part;
}

}  // namespace af::storage
