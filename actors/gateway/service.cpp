#include "actors/gateway/service.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <mutex>
#include <thread>

#include "actors/gateway/gateway_actor.hpp"
#include "actors/gateway/routes.hpp"
#include "actors/gateway/spool_book.hpp"
#include "actors/gateway/spool_sweep.hpp"
#include "net/site_certificate.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"
#include "runtime/system/worker_pool.hpp"

namespace troupe::actors::gateway {
namespace {

std::shared_ptr<const net::site_certificate> load_site_certificate(const config::settings& configured) {
  constexpr const char* chain = "GATEWAY_CERTIFICATE_FILE";
  constexpr const char* key = "GATEWAY_KEY_FILE";
  if (!configured.defined(chain) && !configured.defined(key)) return nullptr;
  if (!configured.defined(chain)) configured.reject(key, fmt::format("it needs {} too", chain));
  if (!configured.defined(key)) configured.reject(chain, fmt::format("it needs {} too", key));
  if (configured.personal()) configured.reject(chain, "a personal pool has no TLS");
  std::shared_ptr<const net::site_certificate> loaded;
  try {
    loaded = std::make_shared<net::site_certificate>(configured.string(chain), configured.string(key));
  } catch (const std::runtime_error& error) {
    configured.reject(chain, error.what());
  }
  return loaded;
}

/// Each of up to three listeners may have as many, and links may take half of the descriptors.
std::size_t most_connections(const config::settings& configured) {
  rlimit descriptors{};
  ::getrlimit(RLIMIT_NOFILE, &descriptors);
  return std::min<std::size_t>(configured.integer("GATEWAY_MAX_CONNECTIONS", 1), descriptors.rlim_cur / 8);
}

net::crowd_limits client_shares(const config::settings& configured) {
  return {.requests_a_second = configured.integer("GATEWAY_MAX_REQUEST_RATE", 1)};
}

net::server_options transport_options(const config::settings& configured, const listening& where,
                                      std::shared_ptr<const net::site_certificate> certificate) {
  const auto port = static_cast<std::uint16_t>(configured.integer("GATEWAY_PORT", 0, 65535));
  return {.socket = std::filesystem::path(configured.string("LOCAL_DIR")) / "gateway.sock",
          .port = port == 0 ? where.usual_port : port,
          .interface = where.interface,
          .tls = where.tls,
          .certificate = std::move(certificate),
          .max_connections = most_connections(configured),
          .shares = client_shares(configured)};
}

}  // namespace

void check_remote_settings(const config::settings& configured) {
  load_site_certificate(configured);
  most_connections(configured);
  client_shares(configured);
  const spool_book unused(configured, nullptr);
}

/// Shared with the requests under way, some of which end after the service.
class service::state : public backstage, public std::enable_shared_from_this<state> {
public:
  state(const config::settings& configured, const listening& where, process::host* helpers)
      : configured_(configured),
        certificate_(load_site_certificate(configured)),
        is_public_(where.tls && !where.interface.starts_with("127.")),
        server_(std::in_place, transport_options(configured, where, certificate_)),
        port_(server_->port()),
        rules_(configured),
        spools_(configured, helpers) {}

  void attach(mailbox actor, const node_facts& facts) {
    if (replace_actor(std::move(actor), facts)) return;
    server_->start(
        {.admit = [this](const net::request& head,
                         const net::peer& from) { return rules_.admit(head, from); },
         .handle =
             [this](net::call call) {
               std::make_shared<conversation>(shared_from_this(), std::move(call))->begin(follow_route);
             },
         .handshake_failed =
             [this](const net::peer& from, const std::string& cause) {
               tell_actor(gateway_note{
                   fmt::format("No TLS with the client or joining node at {}: {}", from.address, cause)});
             },
         .is_upload =
             [](const net::request& head) {
               return head.method == "PUT" && head.path.starts_with("/v1/spools/");
             },
         .user_of =
             [this](const std::string& token) {
               return rules_.tokens().holder(token, std::chrono::system_clock::now()).value_or("");
             }});
    sweeps_ = start_spool_sweeps(shared_from_this());
  }

  /// The workers go first, so that their last answers still find the transport.
  void shut_down() {
    sweeps_ = {};
    replace_actor([](const message&) {}, facts());
    bulk_.finish();
    quick_.finish();
    server_.reset();
  }

  duration quiet_for() const {
    const std::scoped_lock lock(mutex_);
    return busy_ > 0 ? duration::zero() : std::chrono::steady_clock::now() - last_busy_;
  }

  void run(lane where, std::function<void()> task) override {
    (where == lane::bulk ? bulk_ : quick_).post([this, task = std::move(task)] {
      try {
        task();
      } catch (const std::exception& error) {
        tell_actor(gateway_note{fmt::format("A request has failed: {}", one_line(error.what()))});
      }
    });
  }

  void tell_actor(message content) override {
    std::unique_lock lock(mutex_);
    const mailbox actor = actor_;
    lock.unlock();  // Dropping a message answers its request, which comes back here.
    actor(std::move(content));
  }

  std::shared_ptr<void> stay_busy() override {
    count_busy(+1);
    return {nullptr, [self = shared_from_this()](void*) { self->count_busy(-1); }};
  }

  const config::settings& configured() const override { return configured_; }
  const access& rules() const override { return rules_; }
  spool_book& spools() override { return spools_; }
  std::uint16_t port() const override { return port_; }

  std::string url() const override {
    if (const std::string host = certificate_ ? certificate_->host() : ""; !host.empty())
      return fmt::format("https://{}:{}", host, port_);
    if (!is_public_) return fmt::format("http://127.0.0.1:{}", port_);
    const std::string contact = facts().address;
    return fmt::format("https://{}:{}", contact.substr(1, contact.find(':') - 1), port_);
  }

  node_facts facts() const override {
    const std::scoped_lock lock(mutex_);
    return facts_;
  }

private:
  /// Returns the one before, to be dropped outside the lock.
  mailbox replace_actor(mailbox actor, const node_facts& facts) {
    const std::scoped_lock lock(mutex_);
    facts_ = facts;
    return std::exchange(actor_, std::move(actor));
  }

  void count_busy(int change) {
    const std::scoped_lock lock(mutex_);
    busy_ += change;
    last_busy_ = std::chrono::steady_clock::now();
  }

  config::settings configured_;
  std::shared_ptr<const net::site_certificate> certificate_;
  bool is_public_;
  /// Before the token key: of two nodes that start together, only the one that has the socket creates it.
  std::optional<net::server> server_;
  std::uint16_t port_;
  access rules_;
  spool_book spools_;
  std::jthread sweeps_;
  worker_pool quick_{2};
  worker_pool bulk_{2};

  mutable std::mutex mutex_;
  mailbox actor_;
  node_facts facts_;
  int busy_ = 0;
  time_point last_busy_ = std::chrono::steady_clock::now();
};

service::service(const config::settings& configured, const listening& where, process::host* helpers)
    : state_(std::make_shared<state>(configured, where, helpers)) {}

service::~service() {
  state_->shut_down();
}

std::uint16_t service::port() const {
  return state_->port();
}

std::shared_ptr<backstage> service::stage() const {
  return state_;
}

std::unique_ptr<actor> service::make_actor(node_facts facts) {
  const role_set roles = facts.roles;
  return std::make_unique<gateway_actor>(
      roles, gateway_actor::hooks{.started = [shared = state_, facts = std::move(facts)](
                                                 mailbox own) { shared->attach(std::move(own), facts); },
                                  .quiet_for = [shared = state_] { return shared->quiet_for(); },
                                  .stage = state_});
}

}  // namespace troupe::actors::gateway
