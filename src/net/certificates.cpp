#include "net/certificates.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <stdexcept>

#include "base/crypto.hpp"
#include "base/text.hpp"

namespace af::net {
namespace {

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

void succeed(bool done) {
  if (done) return;
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  throw std::runtime_error(std::string("OpenSSL: ") + (reason != nullptr ? reason : "no reason given"));
}

template <class T>
Owned<T> own(T* object, void (*release)(T*)) {
  succeed(object != nullptr);
  return {object, release};
}

Owned<BIO> reader_of(const std::string& text) {
  return own(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free_all);
}

template <class Write>
std::string pem_of(Write write) {
  const auto out = own(BIO_new(BIO_s_mem()), BIO_free_all);
  succeed(write(out.get()) == 1);
  char* text = nullptr;
  const long size = BIO_get_mem_data(out.get(), &text);
  return {text, static_cast<std::size_t>(size)};
}

std::string pem_of(X509* certificate) {
  return pem_of([&](BIO* out) { return PEM_write_bio_X509(out, certificate); });
}

Owned<EVP_PKEY> read_key(const std::string& text) {
  return own(PEM_read_bio_PrivateKey(reader_of(text).get(), nullptr, nullptr, nullptr), EVP_PKEY_free);
}

Owned<X509> read_certificate(const std::string& text) {
  return own(PEM_read_bio_X509(reader_of(text).get(), nullptr, nullptr, nullptr), X509_free);
}

/// Without an issuer, it signs itself.
std::string sign(const std::string& common_name, const std::string& key, const Authority* issuer, Time from,
                 Time until, const std::vector<std::pair<int, std::string>>& extensions) {
  const auto made = own(X509_new(), X509_free);
  const auto parent =
      issuer != nullptr ? read_certificate(issuer->certificate) : Owned<X509>(nullptr, X509_free);
  X509* const signer = parent ? parent.get() : made.get();
  const auto seconds = [](Time time) { return std::chrono::system_clock::to_time_t(time); };
  succeed(X509_set_version(made.get(), X509_VERSION_3) == 1 &&
          ASN1_INTEGER_set_uint64(X509_get_serialNumber(made.get()),
                                  std::stoull(random_hex(8), nullptr, 16) | 1U) == 1 &&
          ASN1_TIME_set(X509_getm_notBefore(made.get()), seconds(from)) != nullptr &&
          ASN1_TIME_set(X509_getm_notAfter(made.get()), seconds(until)) != nullptr &&
          X509_set_pubkey(made.get(), read_key(key).get()) == 1 &&
          X509_NAME_add_entry_by_txt(X509_get_subject_name(made.get()), "CN", MBSTRING_ASC,
                                     reinterpret_cast<const unsigned char*>(common_name.c_str()), -1, -1,
                                     0) == 1 &&
          X509_set_issuer_name(made.get(), X509_get_subject_name(signer)) == 1);
  X509V3_CTX context{};
  X509V3_set_ctx(&context, signer, made.get(), nullptr, nullptr, 0);
  for (const auto& [kind, value] : extensions) {
    const auto extension =
        own(X509V3_EXT_conf_nid(nullptr, &context, kind, value.c_str()), X509_EXTENSION_free);
    succeed(X509_add_ext(made.get(), extension.get(), -1) == 1);
  }
  succeed(X509_sign(made.get(), read_key(issuer != nullptr ? issuer->key : key).get(), EVP_sha256()) > 0);
  return pem_of(made.get());
}

bool is_ip_address(const std::string& name) {
  return Owned<ASN1_OCTET_STRING>(a2i_IPADDRESS(name.c_str()), ASN1_OCTET_STRING_free) != nullptr;
}

}  // namespace

std::string new_private_key() {
  const auto key = own(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
  return pem_of([&](BIO* out) {
    return PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  });
}

std::string authority_certificate(const std::string& key, Time from, Time until) {
  const std::string public_key =
      pem_of([&](BIO* out) { return PEM_write_bio_PUBKEY(out, read_key(key).get()); });
  return sign("AF authority " + fingerprint(public_key), key, nullptr, from, until,
              {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
               {NID_key_usage, "critical,keyCertSign,cRLSign"},
               {NID_subject_key_identifier, "hash"}});
}

std::string issue_certificate(const Authority& authority, const std::string& key,
                              const std::set<std::string>& names, Time from, Time until) {
  std::vector<std::string> alternatives;
  alternatives.reserve(names.size());
  for (const std::string& name : names) alternatives.push_back((is_ip_address(name) ? "IP:" : "DNS:") + name);
  return sign("afd", key, &authority, from, until,
              {{NID_basic_constraints, "critical,CA:FALSE"},
               {NID_key_usage, "critical,digitalSignature"},
               {NID_ext_key_usage, "serverAuth"},
               {NID_subject_key_identifier, "hash"},
               {NID_authority_key_identifier, "keyid"},
               {NID_subject_alt_name, join(alternatives, ",")}});
}

Time expiry_of(const std::string& certificate) {
  std::tm parts{};
  succeed(ASN1_TIME_to_tm(X509_get0_notAfter(read_certificate(certificate).get()), &parts) == 1);
  return Time(std::chrono::seconds(timegm(&parts)));
}

bool belongs_to(const std::string& certificate, const std::string& key) {
  return EVP_PKEY_eq(X509_get0_pubkey(read_certificate(certificate).get()), read_key(key).get()) == 1;
}

bool is_valid_for(const std::string& certificate, const std::string& name) {
  const auto read = read_certificate(certificate);
  return (is_ip_address(name) ? X509_check_ip_asc(read.get(), name.c_str(), 0)
                              : X509_check_host(read.get(), name.c_str(), name.size(), 0, nullptr)) == 1;
}

std::vector<std::string> certificates_in(const std::string& text) {
  const auto reader = reader_of(text);
  std::vector<std::string> found;
  while (X509* next = PEM_read_bio_X509(reader.get(), nullptr, nullptr, nullptr)) {
    found.push_back(pem_of(own(next, X509_free).get()));
  }
  ERR_clear_error();
  return found;
}

}  // namespace af::net
