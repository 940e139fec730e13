// A large file to a job and back, direct and through the broker, beside a bare copy over TLS.
#include <fcntl.h>
#include <fmt/format.h>
#include <openssl/rand.h>
#include <openssl/ssl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <future>

#include "net/sockets.hpp"
#include "runtime/classad/json.hpp"
#include "runtime/system/text.hpp"
#include "tests/bench/bench.hpp"
#include "tests/system/pool.hpp"

namespace troupe::testing {

namespace {

namespace fs = std::filesystem;

constexpr int copy_bytes = 256 << 10;

void require_tls(bool succeeded) {
  if (!succeeded) throw std::runtime_error("the plain copy over TLS has failed");
}

void write_noise(const fs::path& path, std::int64_t mib) {
  const descriptor file = open_file(path, O_WRONLY | O_CREAT);
  std::string noise(1 << 20, '\0');
  for (std::int64_t written = 0; written < mib; ++written) {
    RAND_bytes(reinterpret_cast<unsigned char*>(noise.data()), static_cast<int>(noise.size()));
    write_all(file.get(), noise, path.native());
  }
  ::fsync(file.get());
  fs::permissions(path, fs::perms{0644});
}

/// From file to file, with a thread for each end and nothing but OpenSSL between them.
void copy_over_tls(const fs::path& identity, const fs::path& from, const descriptor& to) {
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_method()), SSL_CTX_free);
  require_tls(SSL_CTX_use_certificate_chain_file(context.get(), (identity / "node.pem").c_str()) == 1 &&
              SSL_CTX_use_PrivateKey_file(context.get(), (identity / "node.key").c_str(), SSL_FILETYPE_PEM) ==
                  1);
  SSL_CTX_set_num_tickets(context.get(), 0);
  const auto session_on = [&](const descriptor& socket, int (*shake_hands)(SSL*)) {
    std::unique_ptr<SSL, decltype(&SSL_free)> session(SSL_new(context.get()), SSL_free);
    require_tls(SSL_set_fd(session.get(), socket.get()) == 1 && shake_hands(session.get()) == 1);
    return session;
  };
  const descriptor port = net::listen_tcp("127.0.0.1", 0);
  descriptor caller = net::connect_tcp("127.0.0.1", net::local_port(port.get()), patience);
  auto sending = std::async(std::launch::async, [&] {
    const descriptor socket = std::move(caller);
    const auto session = session_on(socket, SSL_connect);
    const descriptor file = open_file(from, O_RDONLY);
    std::string piece(copy_bytes, '\0');
    for (ssize_t count = 0; (count = ::read(file.get(), piece.data(), piece.size())) > 0;)
      require_tls(SSL_write(session.get(), piece.data(), static_cast<int>(count)) == count);
  });
  const descriptor socket(::accept4(port.get(), nullptr, nullptr, SOCK_CLOEXEC));
  const auto session = session_on(socket, SSL_accept);
  std::string piece(copy_bytes, '\0');
  for (int count = 0; (count = SSL_read(session.get(), piece.data(), copy_bytes)) > 0;)
    write_all(to.get(), {piece.data(), static_cast<std::size_t>(count)}, "the copy");
  sending.get();
}

/// A manager, a submit node and an execute node. Two private networks make the broker relay.
class three_nodes {
public:
  explicit three_nodes(const std::string& route)
      : submit_(member("SCHEDD", route == "relay" ? "--network campus" : "")),
        worker_(member("STARTD", route == "relay" ? "--network lab" : "")) {
    run("executable = /bin/true");
    const std::string shown =
        manager_.output(fmt::format("troupe route {} {}", id_of(submit_), id_of(worker_)));
    if (shown.find("up; " + route) == std::string::npos)
      throw std::runtime_error("the link is not the one wanted:\n" + shown);
  }

  const pool& submit_node() const { return submit_; }

  void run(const std::string& description) {
    const std::string job =
        submit_.submit("should_transfer_files = YES\ntransfer_executable = false\n" + description);
    const job_event end = submit_.await_end(job);
    if (end.exit_code != 0)
      throw std::runtime_error(fmt::format("a job has failed: {}\n{}", end.reason, description));
  }

private:
  static std::string fact_of(const pool& node, const char* key) {
    return classad::parse_json_ad(node.request({.path = "/v1/node"}).body).string(key).value();
  }
  static std::string id_of(const pool& node) { return fact_of(node, "id"); }

  pool_options member(const char* role, const char* network) const {
    return {.knobs = fmt::format("DAEMON_LIST = {}\nCOLLECTOR_HOST = {}\nJOIN_CODE = {}", role,
                                 split_list(fact_of(manager_, "address"), "<>").at(0),
                                 manager_.output(fmt::format("troupe invite --roles {} {}", role, network)))};
  }

  pool manager_{{.knobs = "DAEMON_LIST = COLLECTOR NEGOTIATOR\nCOLLECTOR_HOST = 127.0.0.1:0"}};
  pool submit_;
  pool worker_;
};

struct copy_seconds {
  /// An input is not synced, and an output is.
  double in = 0;
  double out = 0;
};

copy_seconds time_plain_copy(const pool& site, const fs::path& original) {
  const descriptor copy = open_file(site / "plain", O_WRONLY | O_CREAT | O_EXCL);
  const double copied = seconds_for([&] { copy_over_tls(site.local_dir() / "identity", original, copy); });
  const double synced = seconds_for([&] { ::fsync(copy.get()); });
  site.output(fmt::format("cmp plain '{}' && rm -f plain", original.native()));
  return {copied, copied + synced};
}

/// Each time is a whole job's, from before its submission to its end.
copy_seconds time_jobs(three_nodes& nodes, const fs::path& original) {
  const std::string input = "transfer_input_files = " + original.native();
  const copy_seconds taken{
      seconds_for([&] { nodes.run("executable = /bin/true\n" + input); }), seconds_for([&] {
        nodes.run(fmt::format("executable = /bin/ln\narguments = -s {} back\ntransfer_output_files = back",
                              original.native()));
      })};
  nodes.submit_node().output(fmt::format("test ! -h back && cmp back '{}' && rm back", original.native()));
  nodes.run(fmt::format("executable = /usr/bin/cmp\narguments = noise {}\n{}", original.native(), input));
  return taken;
}

}  // namespace

void bench_transfer(const bench_sizes& size, results& found) {
  const std::int64_t mib = size.scaled(1024);
  fmt::print("A file of {} MiB\n", mib);
  const scratch_folder folder;
  fs::permissions(folder.path(), fs::perms{0755});
  write_noise(folder / "noise", mib);
  three_nodes near("direct");
  three_nodes far("relay");
  for (std::int64_t round = 0; round < size.rounds; ++round) {
    const copy_seconds plain = time_plain_copy(near.submit_node(), folder / "noise");
    const copy_seconds direct = time_jobs(near, folder / "noise");
    const copy_seconds relayed = time_jobs(far, folder / "noise");
    for (const auto& [name, way] :
         {std::pair{"Input", &copy_seconds::in}, {"Output, synced", &copy_seconds::out}}) {
      found.add(fmt::format("{}: plain TLS, MiB/s", name), static_cast<double>(mib) / (plain.*way));
      found.add(fmt::format("{}: direct, MiB/s", name), static_cast<double>(mib) / (direct.*way));
      found.add(fmt::format("{}: relayed, MiB/s", name), static_cast<double>(mib) / (relayed.*way));
      found.add(fmt::format("{}: direct / plain", name), plain.*way / (direct.*way));
      found.add(fmt::format("{}: relayed / direct", name), direct.*way / (relayed.*way));
    }
  }
}

}  // namespace troupe::testing
