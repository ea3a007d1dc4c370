#include "afd/node_note.hpp"

#include "base/crypto.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace af::afd {

constexpr std::int64_t note_format = 1;

NodeNote NodeNote::read(const DataFolder& folder) {
  const std::filesystem::path path = folder.path() / file;
  if (!std::filesystem::exists(path)) return {random_hex(8)};
  const Json note = json_of(without_bom(read_file(path).value()));
  if (integer_of(dig(note, "Format")) > note_format) {
    throw std::runtime_error(quote(path.string()) + " has a newer format. Use a newer afd");
  }
  const auto position = etcd::parse_position(text_of(dig(note, "Position")));
  const std::string& node = text_of(dig(note, "Node"));
  if (!position || node.empty() || !is_word(node, "")) {
    throw std::runtime_error(quote(path.string()) +
                             " is damaged. Delete it, and this node joins as a new one");
  }
  return {node, text_of(dig(note, "Il")), *position, text_of(dig(note, "Token"))};
}

void NodeNote::write(const DataFolder& folder) const {
  folder.write(file, dump({{"Format", note_format},
                           {"Node", node},
                           {"Il", il_id},
                           {"Position", to_text(position)},
                           {"Token", token_digest}}) +
                         '\n');
}

}  // namespace af::afd
