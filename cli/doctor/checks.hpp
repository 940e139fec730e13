#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "actors/protocol/role.hpp"
#include "net/client.hpp"
#include "runtime/classad/ad.hpp"
#include "runtime/config/settings.hpp"

// The checks of `troupe doctor`. None of them changes anything or starts a node.
namespace troupe::cli::doctor {

struct finding {
  enum class level : std::uint8_t { ok, warning, problem };
  level gravity = level::ok;
  std::string text;
  std::string remedy;
};

class findings {
public:
  void ok(std::string text) { all_.push_back({finding::level::ok, std::move(text), ""}); }
  /// The node works, but worse than it could.
  void warning(std::string text, std::string remedy) {
    all_.push_back({finding::level::warning, std::move(text), std::move(remedy)});
  }
  /// The node will not start, or not do its work.
  void problem(std::string text, std::string remedy) {
    all_.push_back({finding::level::problem, std::move(text), std::move(remedy)});
  }

  const std::vector<finding>& all() const { return all_; }

private:
  std::vector<finding> all_;
};

/// Throws if the gateway refuses, is gone or hangs.
classad::ad ask_gateway(const net::server_place& place, const std::string& path);

/// This machine's node.
struct patient {
  /// Throws what a start would throw for a configuration that cannot be read.
  patient();

  classad::ad ask(const std::string& path) const { return ask_gateway(local_dir / "gateway.sock", path); }

  config::settings knobs;
  std::filesystem::path local_dir;
  actors::role_set roles;
  /// It runs, or would run, under the caller's account, so the caller's rights and limits are its own.
  bool is_ours = true;
  bool is_running = false;
};

std::string utc_text(std::int64_t seconds);
/// No other account may read it, if it exists.
void check_secret(const std::filesystem::path& file, findings& found);

void check_knobs(const patient& node, findings& found);
void check_folders(const patient& node, findings& found);
void check_node(const patient& node, findings& found);
void check_ports(const patient& node, findings& found);
void check_certificates(const patient& node, findings& found);
void check_clocks(const patient& node, findings& found);
void check_limits(const patient& node, findings& found);
void check_gateway_certificate(const patient& node, findings& found);
void check_mirror(const patient& node, findings& found);
void check_login(const patient& node, findings& found);

}  // namespace troupe::cli::doctor
