#include "base/quick_json.hpp"

#include <simdjson.h>

#include <algorithm>

namespace af {
namespace {

namespace dom = simdjson::dom;

/// Calls `use` with the document, and gives what that gives; or false.
template <class Use>
bool with_document(std::string_view text, Use use) {
  constexpr std::size_t reused_bytes = 64 << 10;
  constexpr std::size_t ordinary_nesting = max_nesting / 2;
  // simdjson takes some 30 bytes for each value, which an endless list of zeros must not multiply.
  constexpr std::ptrdiff_t most_values = 1'000'000;
  if (std::ssize(text) > 2 * most_values && std::ranges::count(text, ',') > most_values) return false;
  // A parser keeps its buffers, so only a small one is kept.
  thread_local dom::parser reused;
  dom::parser large;
  dom::parser& parser = text.size() <= reused_bytes ? reused : large;
  if (parser.capacity() == 0 &&
      parser.allocate(std::max(text.size(), reused_bytes), ordinary_nesting) != simdjson::SUCCESS) {
    return false;
  }
  // simdjson would let a NUL end a number or a word.
  if (text.empty() || text.find('\0') != std::string_view::npos) return false;
  dom::element document;
  return parser.parse(text.data(), text.size()).get(document) == simdjson::SUCCESS && use(document);
}

bool convert_element(dom::element element, Json& out) {
  switch (element.type()) {
    case dom::element_type::OBJECT: {
      auto& members = (out = Json::object()).get_ref<Json::object_t&>();
      for (const dom::key_value_pair member : dom::object(element)) {
        const auto [added, fresh] = members.try_emplace(std::string(member.key));
        if (!fresh || !convert_element(member.value, added->second)) return false;
      }
      break;
    }
    case dom::element_type::ARRAY: {
      auto& elements = (out = Json::array()).get_ref<Json::array_t&>();
      for (const dom::element each : dom::array(element)) {
        if (!convert_element(each, elements.emplace_back())) return false;
      }
      break;
    }
    case dom::element_type::STRING:
      out = std::string_view(element);
      break;
    case dom::element_type::INT64:
    case dom::element_type::UINT64:
      out = element.is_uint64() ? Json(std::uint64_t(element)) : Json(std::int64_t(element));
      break;
    case dom::element_type::DOUBLE:
      out = double(element);
      break;
    case dom::element_type::BOOL:
      out = bool(element);
      break;
    case dom::element_type::NULL_VALUE:
      break;
  }
  return true;
}

}  // namespace

bool is_ordinary_json(std::string_view text) {
  return with_document(text, [](dom::element) { return true; });
}

std::optional<Json> read_ordinary_json(std::string_view text) {
  Json value;
  const bool is_read =
      with_document(text, [&](dom::element document) { return convert_element(document, value); });
  return is_read ? std::optional(std::move(value)) : std::nullopt;
}

}  // namespace af
