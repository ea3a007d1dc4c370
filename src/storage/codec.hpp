#pragma once

#include <span>
#include <string>
#include <string_view>

#include "il/storage.hpp"

// The bytes of log.proto, behind a checksum. Decoding throws if they are damaged.
namespace af::storage {

std::string encode_batch(const il::Batch& batch);
il::Batch decode_batch(std::string_view bytes);

std::string encode_part(const std::string& topic, std::span<const EntryPtr> entries);
il::Checkpoint::Part decode_part(std::string_view bytes);

}  // namespace af::storage
