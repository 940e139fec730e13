#include "net/certificate.hpp"

#include <fmt/format.h>
#include <openssl/rand.h>

#include <array>
#include <ctime>
#include <span>

#include "net/openssl.hpp"
#include "runtime/system/text.hpp"

namespace troupe::net {
namespace {

std::string hex_digits(std::span<const unsigned char> bytes) {
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

std::string text_of(const ASN1_STRING* text) {
  return {reinterpret_cast<const char*>(ASN1_STRING_get0_data(text)),
          static_cast<std::size_t>(ASN1_STRING_length(text))};
}

std::vector<std::string> hosts_in(X509* certificate) {
  const std::unique_ptr<GENERAL_NAMES, freed_by<GENERAL_NAMES_free>> names(
      static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(certificate, NID_subject_alt_name, nullptr, nullptr)));
  std::vector<std::string> hosts;
  for (int index = 0; index < sk_GENERAL_NAME_num(names.get()); ++index) {
    const GENERAL_NAME* name = sk_GENERAL_NAME_value(names.get(), index);
    if (name->type == GEN_DNS) hosts.push_back(text_of(name->d.dNSName));
    if (name->type == GEN_IPADD) {
      const std::span bytes(ASN1_STRING_get0_data(name->d.iPAddress),
                            static_cast<std::size_t>(ASN1_STRING_length(name->d.iPAddress)));
      hosts.push_back(fmt::format("{:d}", fmt::join(bytes, ".")));
    }
  }
  return hosts;
}

}  // namespace

bool is_host(std::string_view text) {
  return !text.empty() && text.size() <= 255 &&
         to_lower(text).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") == std::string::npos;
}

std::string make_private_key() {
  const key_handle key(EVP_EC_gen("P-256"));
  require_openssl(key != nullptr);
  return private_pem(key.get());
}

std::string public_key_of(std::string_view private_key) {
  return public_pem(parse_private_key(private_key).get());
}

std::string public_key_in(std::string_view certificate) {
  return public_pem(X509_get0_pubkey(parse_certificate(certificate).get()));
}

member member_in(std::string_view certificate) {
  return member_in(parse_certificate(certificate).get());
}

member member_in(X509* certificate) {
  member found;
  const X509_NAME* subject = X509_get_subject_name(certificate);
  for (int index = 0; index < X509_NAME_entry_count(subject); ++index) {
    const X509_NAME_ENTRY* entry = X509_NAME_get_entry(subject, index);
    const int field = OBJ_obj2nid(X509_NAME_ENTRY_get_object(entry));
    const std::string value = text_of(X509_NAME_ENTRY_get_data(entry));
    if (field == NID_commonName) found.id = value;
    if (field == NID_name) found.name = value;
    if (field == NID_organizationalUnitName) found.roles.insert(value);
  }
  found.hosts = hosts_in(certificate);
  std::tm end{};
  if (ASN1_TIME_to_tm(X509_get0_notAfter(certificate), &end) == 1) found.expires = ::timegm(&end);
  return found;
}

std::string fingerprint_of(std::string_view certificate) {
  return fingerprint_of(parse_certificate(certificate).get());
}

std::string fingerprint_of(X509* certificate) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  require_openssl(X509_digest(certificate, EVP_sha256(), digest.data(), nullptr) == 1);
  return hex_digits(digest);
}

std::string sha256_hex(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  require_openssl(EVP_Digest(bytes.data(), bytes.size(), digest.data(), nullptr, EVP_sha256(), nullptr) == 1);
  return hex_digits(digest);
}

std::string random_hex(std::size_t bytes) {
  std::vector<unsigned char> drawn(bytes);
  require_openssl(RAND_bytes(drawn.data(), static_cast<int>(bytes)) == 1);
  return hex_digits(drawn);
}

}  // namespace troupe::net
