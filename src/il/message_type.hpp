#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>

#include "af/client.hpp"

namespace google::protobuf {
class Descriptor;
class FieldDescriptor;
}  // namespace google::protobuf

// Protobuf types that are known only at run time. Protobuf's headers stay in the files that implement this.
namespace af::il {

/// A registered file, compiled together with those that it imports.
struct Schema;
using SchemaPtr = std::shared_ptr<const Schema>;

/// Fields whose stored values another type would lose or misread, each with the reason.
using Breaks = std::map<const google::protobuf::FieldDescriptor*, std::string>;

class MessageType {
 public:
  /// Fails if the schema's own file defines no such message.
  static Result<MessageType> find(SchemaPtr schema, const std::string& name);

  /// Checks that `bytes` are this message and nothing more, and use none of `breaks`. Gives the key in
  /// `key_field`, if one is named.
  Result<std::string> check(std::string_view bytes, const std::string& key_field = {},
                            const Breaks& breaks = {}) const;
  /// The result is still to be checked.
  Result<std::string> from_json(std::string_view text) const;
  Result<std::string> to_json(std::string_view bytes) const;

  bool can_be_key(const std::string& field) const;
  Breaks breaks_under(const MessageType& next) const;

 private:
  SchemaPtr schema_;
  const google::protobuf::Descriptor* descriptor_ = nullptr;
};

/// Gives the entry of `internalTypes` that has this key, or null.
using FileSource = std::function<EntryPtr(const std::string& file)>;

/// Compiles a file again only when it or one of its imports has changed.
class Schemas {
 public:
  Result<SchemaPtr> compiled(const std::string& file, const FileSource& source);
  Result<MessageType> type(const std::string& file, const std::string& name, const FileSource& source);
  /// True if the file was last compiled from the very entries that `source` gives.
  bool is_compiled_from(const std::string& file, const FileSource& source) const;

 private:
  std::unordered_map<std::string, SchemaPtr> cache_;
};

std::vector<std::string> imports_of(const std::string& text);
/// True if the text `stored` has every message, field and enum value of the text `given`.
bool has_all_of(const std::string& stored, const std::string& given);

}  // namespace af::il
