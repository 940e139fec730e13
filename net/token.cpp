#include "net/token.hpp"

#include <fmt/format.h>
#include <openssl/crypto.h>
#include <sys/random.h>

#include <jwt/jwt.hpp>

#include "net/certificate.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"

namespace troupe::net {
namespace {

constexpr std::size_t key_bytes = 32;

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  if (::getentropy(bytes.data(), count) != 0) throw_errno("cannot draw random bytes");
  return bytes;
}

std::string base64_url(std::string_view bytes) {
  std::string text = jwt::base64_encode(bytes.data(), bytes.size());
  text.resize(jwt::base64_uri_encode(text.data(), text.size()));
  return text;
}

std::string signature_of(std::string_view signed_part, std::string_view key) {
  const auto [digest, error] = jwt::HMACSign<jwt::algo::HS256>::sign(key, signed_part);
  if (error) throw std::system_error(error, "cannot sign a token");
  return base64_url(digest);
}

std::int64_t epoch_seconds(token_authority::time_point time) {
  return std::chrono::floor<std::chrono::seconds>(time.time_since_epoch()).count();
}

}  // namespace

token_authority::token_authority(const std::filesystem::path& key_file) {
  namespace fs = std::filesystem;
  if (!fs::exists(key_file)) replace_file(key_file, random_bytes(key_bytes), 0600);
  key_ = read_file(key_file);
  const bool exposed = (fs::status(key_file).permissions() &
                        (fs::perms::group_all | fs::perms::others_all)) != fs::perms::none;
  if (exposed || key_.size() != key_bytes) {
    throw input_error(
        fmt::format("the token key {} is {}. Remove it to get a new one, which revokes every token.",
                    key_file.native(), exposed ? "open to other users" : "damaged"));
  }
}

std::string token_authority::issue(std::string_view subject, time_point expires) const {
  jwt::jwt_payload claims;
  claims.add_claim("sub", std::string(subject));
  claims.add_claim("exp", epoch_seconds(expires));
  claims.add_claim("jti", random_hex(8));
  const auto signed_part =
      jwt::jwt_header(jwt::algorithm::HS256).base64_encode() + '.' + claims.base64_encode();
  return signed_part + '.' + signature_of(signed_part, key_);
}

// jwt::decode parses a token before it checks the signature, and compares in variable time. Checking first
// also pins the algorithm, since the token's own header is never read.
token_claims token_authority::verify(std::string_view token, time_point now) const {
  const auto signed_part = token.substr(0, token.rfind('.'));
  const auto expected = '.' + signature_of(signed_part, key_);
  const auto given = token.substr(signed_part.size());
  if (given.size() != expected.size() || CRYPTO_memcmp(given.data(), expected.data(), given.size()) != 0) {
    throw input_error("the token was not issued by this pool");
  }
  const jwt::jwt_payload claims(signed_part.substr(signed_part.find('.') + 1));
  token_claims found{claims.get_claim_value<std::string>("jti"), claims.get_claim_value<std::string>("sub"),
                     claims.get_claim_value<std::int64_t>("exp")};
  if (found.has_expired(now)) throw input_error("the token has expired");
  return found;
}

}  // namespace troupe::net
