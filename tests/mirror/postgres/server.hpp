#pragma once

#include <memory>
#include <string>

#include "tests/scratch_folder.hpp"
#include "tests/system/processes.hpp"

struct pg_conn;

namespace troupe::testing {

/// A real PostgreSQL in a scratch folder, as `account::unprivileged()`. It listens on a Unix socket alone.
class postgres_server {
public:
  static constexpr const char* password = "open-sesame";

  /// The test program's one server, which starts at the first call.
  static postgres_server& shared();

  postgres_server();
  ~postgres_server();

  /// Does nothing if it runs.
  void start();
  /// It stops at once, and must recover from its log.
  void crash();

  std::string url(const std::string& database, const std::string& given_password = password) const;

private:
  invocation command(const std::string& line) const;

  scratch_folder root_;
  std::unique_ptr<child_process> process_;
};

/// A new database on the shared server. Failures throw std::runtime_error.
class test_database {
public:
  explicit test_database(const std::string& options = "");

  std::string url() const { return postgres_server::shared().url(name_); }
  std::string knob() const { return "MIRROR_DATABASE_URL = " + url() + "\n"; }

  /// The last statement's rows as `psql -At` prints them, without the last newline.
  std::string ask(const std::string& statements);
  /// Asks after each commit of a mirror, until the answer is `wanted`.
  void await(const std::string& query, const std::string& wanted);
  void await_counts(long jobs, long history);

  /// `lines` are in COPY's text format.
  std::string copy_out(const std::string& table);
  void copy_in(const std::string& table, const std::string& lines);

  /// After a crash of the server.
  void reconnect();

private:
  void connect(const std::string& database);

  std::string name_;
  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
};

}  // namespace troupe::testing
