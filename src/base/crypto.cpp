#include "base/crypto.hpp"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <array>
#include <span>
#include <stdexcept>
#include <vector>

#include "base/text.hpp"

namespace af {
namespace {

const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

unsigned char* room_of(std::string& text) {
  return reinterpret_cast<unsigned char*>(text.data());
}

std::string hex(std::span<const unsigned char> bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  text.reserve(2 * bytes.size());
  for (const unsigned char byte : bytes) text.append({digits[byte >> 4U], digits[byte & 15U]});
  return text;
}

}  // namespace

std::string fingerprint(std::string_view data) {
  return digest_of(data).substr(0, 16);
}

std::string digest_of(std::string_view data) {
  // Looking the algorithm up takes longer than hashing a token.
  static EVP_MD* const sha256 = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  if (EVP_Digest(data.data(), data.size(), digest.data(), nullptr, sha256, nullptr) != 1) {
    throw std::runtime_error("no SHA-256");
  }
  return hex(digest);
}

std::string keyed_fingerprint(std::string_view key, std::string_view data) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), bytes_of(data), data.size(), digest.data(),
       nullptr);
  return hex(digest);
}

std::string random_hex(std::size_t bytes) {
  std::vector<unsigned char> random(bytes);
  if (RAND_bytes(random.data(), static_cast<int>(bytes)) != 1) throw std::runtime_error("no randomness");
  return hex(random);
}

bool equal_secrets(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

std::string base64_encode(std::string_view data) {
  std::string text((data.size() + 2) / 3 * 4 + 1, '\0');
  text.resize(EVP_EncodeBlock(room_of(text), bytes_of(data), static_cast<int>(data.size())));
  return text;
}

std::optional<std::string> base64_decode(std::string_view text) {
  // OpenSSL reads `=` anywhere as zero bits, and counts padding as data.
  const std::size_t padding = text.size() - (text.find_last_not_of('=') + 1);
  if (text.size() % 4 != 0 || padding > 2 || !is_word(text.substr(0, text.size() - padding), "+/")) {
    return std::nullopt;
  }
  std::string data(text.size() / 4 * 3, '\0');
  EVP_DecodeBlock(room_of(data), bytes_of(text), static_cast<int>(text.size()));
  data.resize(data.size() - padding);
  return data;
}

}  // namespace af
