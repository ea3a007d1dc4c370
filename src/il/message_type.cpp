#include "il/message_type.hpp"

#include <fmt/format.h>
#include <google/protobuf/any.pb.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/wire_format.h>

#include <algorithm>
#include <set>

#include "base/json.hpp"
#include "base/text.hpp"
#include "il/schema.hpp"

namespace af::il {
namespace {

namespace pb = google::protobuf;
using Field = pb::FieldDescriptor;
using Wire = pb::internal::WireFormatLite;

/// Protobuf's JSON printer goes no deeper.
constexpr int deepest_message = 32;
/// JSON spells out the fields that a message leaves out, so a small value could be huge as JSON.
constexpr std::size_t most_name_bytes = std::size_t{32} << 20;

const Field* field_named(const pb::Descriptor& message, const std::string& name) {
  const Field* field = message.FindFieldByName(name);
  return field != nullptr ? field : message.FindFieldByCamelcaseName(name);
}

std::string number_text(const Field& field, std::uint64_t raw) {
  if (field.type() == Field::TYPE_SINT32 || field.type() == Field::TYPE_SINT64) {
    return std::to_string(Wire::ZigZagDecode64(raw));
  }
  return field.cpp_type() == Field::CPPTYPE_INT32    ? std::to_string(static_cast<std::int32_t>(raw))
         : field.cpp_type() == Field::CPPTYPE_INT64  ? std::to_string(static_cast<std::int64_t>(raw))
         : field.cpp_type() == Field::CPPTYPE_UINT32 ? std::to_string(static_cast<std::uint32_t>(raw))
                                                     : std::to_string(raw);
}

/// Walks a value along its type. Parsing it instead would take memory many times its size, and would not
/// say which field is wrong.
class Walk {
 public:
  Walk(std::string_view bytes, const Field* key_field, const Breaks& breaks)
      : bytes_(bytes),
        input_(reinterpret_cast<const std::uint8_t*>(bytes.data()), static_cast<int>(bytes.size())),
        key_field_(key_field),
        breaks_(breaks) {
    input_.PushLimit(static_cast<int>(bytes.size()));
    if (key_field != nullptr && key_field->type() != Field::TYPE_STRING && !key_field->has_presence()) {
      key = "0";
    }
  }

  bool message(const pb::Descriptor& type, int depth) {
    if (depth > deepest_message) return fail(fmt::format("It is nested more than {} deep.", deepest_message));
    if (type.well_known_type() == pb::Descriptor::WELLKNOWNTYPE_ANY) {
      return packed_message(*type.file()->pool(), depth);
    }
    for (int i = 0; i < type.field_count(); ++i) {
      const Field& field = *type.field(i);
      const std::size_t zero = field.enum_type() != nullptr ? field.default_value_enum()->name().size()
                               : field.cpp_type() == Field::CPPTYPE_STRING
                                   ? field.default_value_string().size()
                                   : 0;
      if (!spend(field.name().size() + zero)) return false;
    }
    has_special |= type.well_known_type() != pb::Descriptor::WELLKNOWNTYPE_UNSPECIFIED;
    std::set<const Field*> required;
    while (input_.BytesUntilLimit() > 0) {
      const std::uint32_t tag = input_.ReadTag();
      if (Wire::GetTagFieldNumber(tag) == 0) return fail("The bytes are no " + type.full_name() + ".");
      const Field* field = type.FindFieldByNumber(Wire::GetTagFieldNumber(tag));
      if (field == nullptr) {
        return fail(fmt::format("The registered {} has no field with the number {}.", type.full_name(),
                                Wire::GetTagFieldNumber(tag)));
      }
      if (field->is_required()) required.insert(field);
      if (!occurrence(*field, Wire::GetTagWireType(tag), depth)) return within(*field);
    }
    for (int i = 0; i < type.field_count(); ++i) {
      if (type.field(i)->is_required() && !required.contains(type.field(i))) {
        fail("This required field is missing.");
        return within(*type.field(i));
      }
    }
    return true;
  }

  std::string key;
  Error error;
  /// It has a Timestamp or the like, of which not every value has a form in JSON.
  bool has_special = false;

 private:
  bool fail(std::string why) {
    error.message = std::move(why);
    return false;
  }
  bool spend(std::size_t name_bytes) {
    constexpr std::size_t punctuation = 8;
    name_bytes_ += name_bytes + punctuation;
    return name_bytes_ <= most_name_bytes ||
           fail(fmt::format("As JSON it would have more than {} bytes.", most_name_bytes));
  }

  /// What an Any holds counts against the same limits.
  bool packed_message(const pb::DescriptorPool& pool, int depth) {
    const int size = input_.BytesUntilLimit();
    pb::Any any;
    if (!any.ParseFromArray(bytes_.data() + input_.CurrentPosition(), size)) {
      return fail("The bytes are no Any.");
    }
    has_special = input_.Skip(size);
    if (size == 0) return true;
    const pb::Descriptor* type =
        pool.FindMessageTypeByName(any.type_url().substr(any.type_url().rfind('/') + 1));
    if (type == nullptr) {
      return fail("The type file neither defines nor imports " + quote(any.type_url()) + ".");
    }
    Walk inner(any.value(), nullptr, breaks_);
    inner.name_bytes_ = name_bytes_;
    const bool fits = inner.message(*type, depth + 1);
    name_bytes_ = inner.name_bytes_;
    error = inner.error;
    return fits;
  }

  bool misfit(const Field& field) { return fail(fmt::format("The bytes are no {}.", field.type_name())); }
  bool within(const Field& field) {
    error.pointer.insert(0, "/" + field.name());
    return false;
  }

  bool occurrence(const Field& field, Wire::WireType found, int depth) {
    if (const auto broken = breaks_.find(&field); broken != breaks_.end()) return fail(broken->second);
    if (field.type() == Field::TYPE_GROUP) return fail("Groups have no form in JSON. Use a message.");
    const Wire::WireType expected = pb::internal::WireFormat::WireTypeForFieldType(field.type());
    if (found != Wire::WIRETYPE_LENGTH_DELIMITED) {
      return found == expected ? number(field, found, depth) : misfit(field);
    }
    int size = 0;
    if ((found != expected && !field.is_packable()) || !input_.ReadVarintSizeAsInt(&size) ||
        size > input_.BytesUntilLimit()) {
      return misfit(field);
    }
    if (field.cpp_type() == Field::CPPTYPE_STRING) {
      const std::string_view text = bytes_.substr(input_.CurrentPosition(), size);
      if (field.type() == Field::TYPE_STRING && !is_utf8(text)) return fail("The text is not UTF-8.");
      if (&field == key_field_ && depth == 0) key = text;
      return input_.Skip(size);
    }
    const auto outer = input_.PushLimit(size);
    if (field.type() == Field::TYPE_MESSAGE && !message(*field.message_type(), depth + 1)) return false;
    while (input_.BytesUntilLimit() > 0) {
      if (!number(field, expected, depth)) return false;
    }
    input_.PopLimit(outer);
    return true;
  }

  bool number(const Field& field, Wire::WireType wire, int depth) {
    std::uint64_t raw = 0;
    std::uint32_t narrow = 0;
    const bool is_read = wire == Wire::WIRETYPE_VARINT    ? input_.ReadVarint64(&raw)
                         : wire == Wire::WIRETYPE_FIXED64 ? input_.ReadLittleEndian64(&raw)
                                                          : input_.ReadLittleEndian32(&narrow);
    if (&field == key_field_ && depth == 0) key = number_text(field, raw | narrow);
    const auto* named =
        field.enum_type() != nullptr ? field.enum_type()->FindValueByNumber(static_cast<int>(raw)) : nullptr;
    return is_read ? named == nullptr || spend(named->name().size()) : misfit(field);
  }

  std::string_view bytes_;
  pb::io::CodedInputStream input_;
  const Field* key_field_;
  const Breaks& breaks_;
  std::size_t name_bytes_ = 0;
};

std::string oneof_of(const Field& field) {
  return field.real_containing_oneof() != nullptr ? field.real_containing_oneof()->name() : "";
}

/// Empty if every value of `before` means the same as `after`.
std::string why_broken(const Field& before, const Field* after) {
  if (after == nullptr) return "The new type lacks this field.";
  const bool widens = (before.type() == Field::TYPE_INT32 && after->type() == Field::TYPE_INT64) ||
                      (before.type() == Field::TYPE_UINT32 && after->type() == Field::TYPE_UINT64);
  if (before.type() != after->type() && !widens) {
    return fmt::format("The field would change from {} to {}.", before.type_name(), after->type_name());
  }
  if (before.is_repeated() != after->is_repeated() || before.is_map() != after->is_map()) {
    return "The field would change between single, repeated and map.";
  }
  if (!oneof_of(*after).empty() && oneof_of(before) != oneof_of(*after)) {
    return "The field would move into a oneof.";
  }
  // Renaming is harmless, but two fields that trade numbers would trade their values.
  const Field* namesake = after->containing_type()->FindFieldByName(before.name());
  if (namesake != nullptr && namesake != after) return "The field would get another number.";
  for (int i = 0; before.enum_type() != nullptr && i < before.enum_type()->value_count(); ++i) {
    const pb::EnumValueDescriptor& value = *before.enum_type()->value(i);
    const pb::EnumValueDescriptor* named = after->enum_type()->FindValueByName(value.name());
    if (named != nullptr ? named->number() != value.number()
                         : after->enum_type()->FindValueByNumber(value.number()) == nullptr) {
      return "The enum would lose or renumber " + value.name() + ".";
    }
  }
  return {};
}

/// Protobuf's parser takes one value for a list, and a list for one value, of which it keeps the last.
Result<> check_lists(const pb::Descriptor& type, const Json& value) {
  if (!value.is_object() || type.well_known_type() != pb::Descriptor::WELLKNOWNTYPE_UNSPECIFIED) return {};
  for (const auto& [name, given] : value.items()) {
    const Field* field = field_named(type, name);
    const std::string pointer = child_pointer("", name);
    std::vector<std::string> known;
    for (int i = 0; field == nullptr && i < type.field_count(); ++i) {
      known.push_back(type.field(i)->name());
      if (type.field(i)->json_name() == name) field = type.field(i);
    }
    if (field == nullptr) {
      return Error{Code::invalid,
                   type.full_name() + " has no field " + quote(name) + "." + suggestion(name, known),
                   pointer};
    }
    if (given.is_null()) continue;
    if (field->is_repeated() && !(field->is_map() ? given.is_object() : given.is_array())) {
      return Error{Code::invalid, field->is_map() ? "Expected an object." : "Expected an array.", pointer};
    }
    const pb::Descriptor* inner =
        field->is_map() ? field->message_type()->map_value()->message_type() : field->message_type();
    const auto check_one = [inner](const Json& one) -> Result<> {
      const bool takes_list =
          inner != nullptr && (inner->well_known_type() == pb::Descriptor::WELLKNOWNTYPE_VALUE ||
                               inner->well_known_type() == pb::Descriptor::WELLKNOWNTYPE_LISTVALUE);
      if (one.is_array() && !takes_list) return Error{Code::invalid, "Expected one value, not an array."};
      return inner != nullptr ? check_lists(*inner, one) : Result<>{};
    };
    Result<> checked = field->is_repeated() ? Result<>{} : check_one(given);
    for (auto each = given.items().begin(); field->is_repeated() && checked && each != given.items().end();
         ++each) {
      checked = check_one(each.value());
      if (!checked) checked.error().pointer.insert(0, child_pointer("", each.key()));
    }
    if (!checked) return Error{Code::invalid, checked.error().message, pointer + checked.error().pointer};
  }
  return {};
}

/// Protobuf's message is `(PATH): why` or `PATH: why`, or quotes the JSON over several lines.
Error conversion_error(const std::string& type, std::string_view message) {
  message = message.substr(0, message.find('\n'));
  const std::size_t colon = message.find(": ");
  std::string path(message.substr(0, colon == std::string_view::npos ? 0 : colon));
  std::string pointer;
  if (!path.empty() && path.size() < 500) {
    message.remove_prefix(colon + 2);
    std::ranges::replace_if(
        path,
        [](char c) {
          return contains("()[]\" ", {&c, 1});
        },
        '.');
    for (const std::string& step : split(path, '.')) {
      if (!step.empty()) pointer = child_pointer(pointer, step);
    }
  }
  return {Code::invalid, fmt::format("The value is no {}: {}", type, printable(trim(message).substr(0, 200))),
          pointer};
}

}  // namespace

Result<MessageType> MessageType::find(SchemaPtr schema, const std::string& name) {
  MessageType type;
  type.descriptor_ = schema->pool.FindMessageTypeByName(name);
  if (type.descriptor_ == nullptr || type.descriptor_->file() != schema->file) {
    return Error{Code::invalid, fmt::format("The type file {} defines no message {}.",
                                            quote(schema->file->name()), quote(name))};
  }
  type.schema_ = std::move(schema);
  return type;
}

Result<std::string> MessageType::check(std::string_view bytes, const std::string& key_field,
                                       const Breaks& breaks) const {
  Walk walk(bytes, key_field.empty() ? nullptr : field_named(*descriptor_, key_field), breaks);
  if (!walk.message(*descriptor_, 0)) return walk.error;
  if (walk.has_special) {
    if (const auto text = to_json(bytes); !text) return text.error();
  }
  return std::move(walk.key);
}

Result<std::string> MessageType::from_json(std::string_view text) const {
  const auto tree = parse_json(text);
  if (auto shaped = tree ? check_lists(*descriptor_, *tree) : tree.error(); !shaped) return shaped.error();
  std::string bytes;
  const auto status = pb::util::JsonToBinaryString(
      schema_->resolver.get(), fmt::format("{}/{}", type_url_prefix, descriptor_->full_name()),
      {text.data(), text.size()}, &bytes);
  if (!status.ok()) return conversion_error(descriptor_->full_name(), std::string(status.message()));
  return bytes;
}

Result<std::string> MessageType::to_json(std::string_view bytes) const {
  pb::util::JsonPrintOptions options;
  options.always_print_primitive_fields = true;
  options.preserve_proto_field_names = true;
  std::string text;
  const auto status = pb::util::BinaryToJsonString(
      schema_->resolver.get(), fmt::format("{}/{}", type_url_prefix, descriptor_->full_name()),
      std::string(bytes), &text, options);
  if (!status.ok()) return conversion_error(descriptor_->full_name(), std::string(status.message()));
  return text;
}

bool MessageType::can_be_key(const std::string& field) const {
  const Field* found = field_named(*descriptor_, field);
  return found != nullptr && !found->is_repeated() &&
         (found->type() == Field::TYPE_STRING || found->cpp_type() <= Field::CPPTYPE_UINT64);
}

Breaks MessageType::breaks_under(const MessageType& next) const {
  Breaks breaks;
  std::vector pending = {std::pair(descriptor_, next.descriptor_)};
  std::set seen(pending.begin(), pending.end());
  while (!pending.empty()) {
    const auto [before, after] = pending.back();
    pending.pop_back();
    for (int i = 0; i < before->field_count(); ++i) {
      const Field& field = *before->field(i);
      const Field* successor = after->FindFieldByNumber(field.number());
      if (std::string why = why_broken(field, successor); !why.empty()) {
        breaks[&field] = std::move(why);
      } else if (field.message_type() != nullptr &&
                 seen.emplace(field.message_type(), successor->message_type()).second) {
        pending.emplace_back(field.message_type(), successor->message_type());
      }
    }
    for (int i = 0; i < after->field_count(); ++i) {
      const Field* earlier = before->FindFieldByNumber(after->field(i)->number());
      // No stored value has a field of the new type, so this only says that they need a look.
      if (after->field(i)->is_required() && (earlier == nullptr || !earlier->is_required())) {
        breaks[after->field(i)];
      }
    }
  }
  return breaks;
}

}  // namespace af::il
