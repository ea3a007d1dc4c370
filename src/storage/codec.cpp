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
constexpr std::size_t usual_change_bytes = 512;
constexpr std::size_t piece_bytes = std::size_t{256} << 10;

/// CRC-32, low byte first. SQLite does not notice a changed byte inside a value.
std::string checksum(std::string_view bytes) {
  const uLong sum = crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  return {static_cast<char>(sum), static_cast<char>(sum >> 8), static_cast<char>(sum >> 16),
          static_cast<char>(sum >> 24)};
}

/// Adds one element of a repeated field to an encoded message. So one `element` can serve for all.
void append_element(int field, const google::protobuf::MessageLite& element, std::string& out) {
  using google::protobuf::io::CodedOutputStream;
  constexpr std::uint32_t length_delimited = 2;
  const auto size = static_cast<std::uint32_t>(element.ByteSizeLong());
  out += static_cast<char>(static_cast<std::uint32_t>(field) << 3 | length_delimited);
  const std::size_t start = out.size();
  out.resize(start + CodedOutputStream::VarintSize32(size) + size);
  element.SerializeWithCachedSizesToArray(
      CodedOutputStream::WriteVarint32ToArray(size, reinterpret_cast<std::uint8_t*>(out.data() + start)));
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

std::string sealed(std::string content) {
  content += checksum(content);
  return content;
}

std::string encode_unsealed(const il::Batch& batch) {
  stored::Batch head;
  head.set_head(batch.head);
  head.set_reserved(batch.reserved);
  head.set_checkpoints(batch.checkpoints);
  std::string out = head.SerializeAsString();
  out.reserve(usual_change_bytes * batch.changes.size());
  stored::Event element;
  for (const il::Change& change : batch.changes) {
    for (const Event& event : change.events) {
      element.set_kind(static_cast<stored::Event::Kind>(event.kind));
      element.set_topic(event.topic);
      element.set_requester(event.requester);
      store_entry(*event.entry, *element.mutable_entry());
      append_element(stored::Batch::kEventsFieldNumber, element, out);
    }
  }
  return out;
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
  stored::CheckpointPart head;
  head.set_topic(topic);
  std::string out = head.SerializeAsString();
  stored::Entry element;
  for (const EntryPtr& entry : entries) {
    store_entry(*entry, element);
    append_element(stored::CheckpointPart::kEntriesFieldNumber, element, out);
  }
  return sealed(std::move(out));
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
