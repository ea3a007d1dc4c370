#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "il/storage.hpp"

// The bytes of log.proto, behind a checksum. Decoding throws if they are damaged.
namespace af::storage {

/// The two steps of `encode_batch`, which different threads may take.
std::string encode_unsealed(const il::Batch& batch);
std::string sealed(std::string content);
inline std::string encode_batch(const il::Batch& batch) {
  return sealed(encode_unsealed(batch));
}
il::Batch decode_batch(std::string_view bytes);

std::string encode_part(const std::string& topic, std::span<const EntryPtr> entries);
il::Checkpoint::Part decode_part(std::string_view bytes);

/// Encodes a checkpoint in small parts, so that no append waits long behind one.
class Pieces {
 public:
  /// Nothing at the end.
  std::optional<std::string> next(const il::Checkpoint& checkpoint);
  std::uint64_t count() const { return count_; }

 private:
  std::size_t part_ = 0;
  std::size_t entry_ = 0;
  std::uint64_t count_ = 0;
};

}  // namespace af::storage
