#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "net/authority.hpp"

namespace troupe::actors::membership {

/// $(LOCAL_DIR)/identity, where a node keeps who it is. The certificate is written last, so a start that was
/// cut short can be repeated. Every call blocks.
class identity_folder {
public:
  explicit identity_folder(const std::filesystem::path& local_dir);

  const std::filesystem::path& path() const { return path_; }
  bool has_identity() const;
  bool has_authority() const;

  /// Each is created if there is none.
  std::string private_key() const;
  net::authority authority(std::int64_t now) const;

  /// With the revocations that it has kept. Throws input_error, naming the folder, for damage.
  std::shared_ptr<net::credentials> load() const;

  void keep_authority_certificate(const std::string& certificate) const;
  void keep_certificate(const std::string& certificate) const;
  std::vector<std::string> revoked() const;
  /// Adds to those that it has.
  void keep_revoked(std::set<std::string> ids) const;

  /// The manager's gateway port, which its invitations name.
  std::optional<std::uint16_t> gateway_port() const;
  void keep_gateway_port(std::uint16_t port) const;

private:
  std::string read_key(const char* name) const;
  void write(const char* name, std::string_view text, mode_t mode = 0644) const;

  std::filesystem::path path_;
};

}  // namespace troupe::actors::membership
