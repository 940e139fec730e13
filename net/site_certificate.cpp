#include "net/site_certificate.hpp"

#include <fmt/format.h>
#include <openssl/err.h>

#include "net/certificate.hpp"
#include "net/openssl.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"

namespace troupe::net {
namespace {

int switch_by_name(SSL* session, int* /*alert*/, void* given) {
  auto* context = static_cast<SSL_CTX*>(given);
  const char* wanted = SSL_get_servername(session, TLSEXT_NAMETYPE_host_name);
  if (wanted != nullptr && X509_check_host(SSL_CTX_get0_certificate(context), wanted, 0, 0, nullptr) == 1)
    SSL_set_SSL_CTX(session, context);
  return SSL_TLSEXT_ERR_OK;
}

}  // namespace

site_certificate::site_certificate(const std::filesystem::path& chain, const std::filesystem::path& key)
    : context_(make_tls_context()) {
  const auto require = [](bool succeeded, const std::string& fault) {
    ERR_clear_error();
    if (!succeeded) throw input_error(fault);
  };
  const key_handle secret = parse_private_key(read_file(key));
  require(SSL_CTX_use_certificate_chain_file(context_.get(), chain.c_str()) == 1,
          fmt::format("{} cannot be read, or holds no certificate in PEM form", chain.native()));
  require(X509_check_private_key(SSL_CTX_get0_certificate(context_.get()), secret.get()) == 1 &&
              SSL_CTX_use_PrivateKey(context_.get(), secret.get()) == 1,
          fmt::format("{} is not the key of {}", key.native(), chain.native()));
}

std::string site_certificate::host() const {
  const std::unique_ptr<GENERAL_NAMES, freed_by<GENERAL_NAMES_free>> names(static_cast<GENERAL_NAMES*>(
      X509_get_ext_d2i(SSL_CTX_get0_certificate(context_.get()), NID_subject_alt_name, nullptr, nullptr)));
  for (int at = 0; at < sk_GENERAL_NAME_num(names.get()); ++at) {
    const GENERAL_NAME* each = sk_GENERAL_NAME_value(names.get(), at);
    if (each->type != GEN_DNS) continue;
    std::string name(reinterpret_cast<const char*>(ASN1_STRING_get0_data(each->d.dNSName)),
                     static_cast<std::size_t>(ASN1_STRING_length(each->d.dNSName)));
    if (is_host(name)) return name;
  }
  return {};
}

void site_certificate::offer_beside(SSL_CTX* usual) const {
  SSL_CTX_set_tlsext_servername_callback(usual, switch_by_name);
  SSL_CTX_set_tlsext_servername_arg(usual, context_.get());
}

}  // namespace troupe::net
