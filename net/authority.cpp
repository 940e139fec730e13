#include "net/authority.hpp"

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/rand.h>

#include "net/interfaces.hpp"
#include "net/openssl.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::net {
namespace {

constexpr std::chrono::seconds authority_lifetime = std::chrono::years(50);
constexpr std::size_t longest_subject_field = 255;

certificate_handle start_certificate(EVP_PKEY* key, std::int64_t now, std::chrono::seconds lifetime) {
  certificate_handle draft(X509_new());
  std::uint64_t serial = 0;
  require_openssl(draft && RAND_bytes(reinterpret_cast<unsigned char*>(&serial), sizeof serial) == 1 &&
                  X509_set_version(draft.get(), X509_VERSION_3) == 1 &&
                  ASN1_INTEGER_set_uint64(X509_get_serialNumber(draft.get()), serial) == 1 &&
                  ASN1_TIME_set(X509_getm_notBefore(draft.get()), now - clock_tolerance.count()) &&
                  ASN1_TIME_set(X509_getm_notAfter(draft.get()), now + lifetime.count()) &&
                  X509_set_pubkey(draft.get(), key) == 1);
  return draft;
}

void add_to_subject(X509* draft, int field, const std::string& value) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(value.c_str());
  if (value.size() <= longest_subject_field && value == one_line(value) &&
      X509_NAME_add_entry_by_NID(X509_get_subject_name(draft), field, MBSTRING_UTF8, bytes, -1, -1, 0) == 1) {
    return;
  }
  ERR_clear_error();
  throw input_error(fmt::format("a certificate cannot hold the name \"{:.80}\"", one_line(value)));
}

void add_extension(X509* draft, X509* issuer, int kind, const char* value) {
  X509V3_CTX where{};
  X509V3_set_ctx(&where, issuer, draft, nullptr, nullptr, 0);
  const std::unique_ptr<X509_EXTENSION, freed_by<X509_EXTENSION_free>> extension(
      X509V3_EXT_conf_nid(nullptr, &where, kind, value));
  require_openssl(extension && X509_add_ext(draft, extension.get(), -1) == 1);
}

/// In the syntax of OpenSSL's extensions, where a comma or a colon in a name would begin another.
std::string alternative_name(const std::string& host) {
  if (!is_host(host))
    throw input_error(fmt::format("\"{:.80}\" is neither a host's name nor an address", one_line(host)));
  return (is_ipv4(host) ? "IP:" : "DNS:") + host;
}

std::string sign_certificate(X509* draft, X509* issuer, EVP_PKEY* issuer_key) {
  require_openssl(X509_set_issuer_name(draft, X509_get_subject_name(issuer)) == 1);
  add_extension(draft, issuer, NID_subject_key_identifier, "hash");
  add_extension(draft, issuer, NID_authority_key_identifier, "keyid");
  require_openssl(X509_sign(draft, issuer_key, EVP_sha256()) > 0);
  return certificate_pem(draft);
}

bool is_p256(const EVP_PKEY* key) {
  std::array<char, 64> curve{};
  return EVP_PKEY_get_group_name(key, curve.data(), curve.size(), nullptr) == 1 &&
         std::string_view(curve.data()) == SN_X9_62_prime256v1;
}

}  // namespace

authority::authority(std::int64_t now) : private_key_(make_private_key()) {
  const key_handle key = parse_private_key(private_key_);
  const certificate_handle draft = start_certificate(key.get(), now, authority_lifetime);
  add_to_subject(draft.get(), NID_commonName, "Troupe pool " + random_hex(8));
  add_extension(draft.get(), draft.get(), NID_basic_constraints, "critical,CA:TRUE,pathlen:0");
  add_extension(draft.get(), draft.get(), NID_key_usage, "critical,keyCertSign");
  certificate_ = sign_certificate(draft.get(), draft.get(), key.get());
}

authority::authority(std::string private_key, std::string certificate)
    : private_key_(std::move(private_key)), certificate_(std::move(certificate)) {
  if (public_key_of(private_key_) != public_key_in(certificate_)) {
    throw input_error("the authority's key does not belong to its certificate");
  }
}

std::string authority::issue(const member& node, std::string_view public_key, std::int64_t now) const {
  const key_handle key = parse_public_key(public_key);
  if (!is_p256(key.get())) throw input_error("a node's key must be on the curve P-256");
  const certificate_handle issuer = parse_certificate(certificate_);
  const certificate_handle draft = start_certificate(key.get(), now, certificate_lifetime);
  add_to_subject(draft.get(), NID_commonName, node.id);
  add_to_subject(draft.get(), NID_name, node.name);
  for (const std::string& role : node.roles) add_to_subject(draft.get(), NID_organizationalUnitName, role);
  add_extension(draft.get(), issuer.get(), NID_basic_constraints, "critical,CA:FALSE");
  add_extension(draft.get(), issuer.get(), NID_key_usage, "critical,digitalSignature");
  add_extension(draft.get(), issuer.get(), NID_ext_key_usage, "serverAuth,clientAuth");
  std::string names;
  for (const std::string& host : node.hosts) names += (names.empty() ? "" : ",") + alternative_name(host);
  if (!names.empty()) add_extension(draft.get(), issuer.get(), NID_subject_alt_name, names.c_str());
  return sign_certificate(draft.get(), issuer.get(), parse_private_key(private_key_).get());
}

bool authority::has_issued(std::string_view certificate) const {
  const certificate_handle issuer = parse_certificate(certificate_);
  const bool verified =
      X509_verify(parse_certificate(certificate).get(), X509_get0_pubkey(issuer.get())) == 1;
  ERR_clear_error();
  return verified;
}

std::shared_ptr<credentials> authority::enrol(const member& node, const wall_clock& clock) const {
  const std::string key = make_private_key();
  return std::make_shared<credentials>(key, issue(node, public_key_of(key), clock()), certificate_, clock);
}

}  // namespace troupe::net
