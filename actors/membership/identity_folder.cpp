#include "actors/membership/identity_folder.hpp"

#include <fmt/format.h>

#include "runtime/config/joined.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::membership {
namespace {

namespace fs = std::filesystem;

constexpr const char* node_key_file = "node.key";
constexpr const char* node_certificate_file = "node.pem";
constexpr const char* authority_key_file = "authority.key";
constexpr const char* authority_certificate_file = "authority.pem";
constexpr const char* revoked_file = "revoked";
constexpr const char* port_file = "gateway.port";

}  // namespace

identity_folder::identity_folder(const fs::path& local_dir)
    : path_(config::joined_file(local_dir).parent_path()) {}

bool identity_folder::has_identity() const {
  return fs::exists(path_ / node_certificate_file);
}

bool identity_folder::has_authority() const {
  return fs::exists(path_ / authority_key_file);
}

std::string identity_folder::private_key() const {
  if (!has_identity() && !fs::exists(path_ / node_key_file))
    write(node_key_file, net::make_private_key(), 0600);
  return read_key(node_key_file);
}

net::authority identity_folder::authority(std::int64_t now) const {
  if (!has_authority()) {
    const net::authority founded(now);
    keep_authority_certificate(founded.certificate());
    write(authority_key_file, founded.private_key(), 0600);
  }
  std::string key = read_key(authority_key_file);
  try {
    return {std::move(key), read_file(path_ / authority_certificate_file)};
  } catch (const input_error& error) {
    throw input_error(fmt::format("{}: {}. Restore the folder from a backup.", path_.native(), error.what()));
  }
}

std::shared_ptr<net::credentials> identity_folder::load() const {
  std::string key = private_key();
  try {
    auto loaded = std::make_shared<net::credentials>(std::move(key), read_file(path_ / node_certificate_file),
                                                     read_file(path_ / authority_certificate_file));
    for (std::string& id : revoked()) loaded->revoke(std::move(id));
    return loaded;
  } catch (const input_error& error) {
    throw input_error(fmt::format("{}: {}. Restore the folder from a backup, or remove it and join again.",
                                  path_.native(), error.what()));
  }
}

void identity_folder::keep_authority_certificate(const std::string& certificate) const {
  write(authority_certificate_file, certificate);
}

void identity_folder::keep_certificate(const std::string& certificate) const {
  write(node_certificate_file, certificate);
}

void identity_folder::keep_revoked(std::set<std::string> ids) const {
  for (std::string& id : revoked()) ids.insert(std::move(id));
  write(revoked_file, fmt::format("{}\n", fmt::join(ids, "\n")));
}

std::optional<std::uint16_t> identity_folder::gateway_port() const {
  if (!fs::exists(path_ / port_file)) return std::nullopt;
  const auto port = to_integer(trim(read_file(path_ / port_file)));
  if (port < 1 || port > 65535) throw input_error((path_ / port_file).native() + " does not hold a port");
  return static_cast<std::uint16_t>(*port);
}

void identity_folder::keep_gateway_port(std::uint16_t port) const {
  write(port_file, fmt::format("{}\n", port));
}

std::vector<std::string> identity_folder::revoked() const {
  return split_list(fs::exists(path_ / revoked_file) ? read_file(path_ / revoked_file) : "");
}

std::string identity_folder::read_key(const char* name) const {
  const fs::path file = path_ / name;
  std::string key = read_file(file);
  if ((fs::status(file).permissions() & (fs::perms::group_all | fs::perms::others_all)) != fs::perms::none)
    throw input_error(fmt::format("the key {} is open to other users; its mode must be 0600", file.native()));
  return key;
}

void identity_folder::write(const char* name, std::string_view text, mode_t mode) const {
  if (fs::create_directories(path_)) sync_folder(path_.parent_path());
  replace_file(path_ / name, text, mode);
}

}  // namespace troupe::actors::membership
