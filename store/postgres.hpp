#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct pg_conn;

// PostgreSQL through libpq, which is loaded at its first use: with its LDAP and Kerberos it would add
// milliseconds to every command.
namespace troupe::store {

/// Where a database is. No error that comes of it quotes its password.
class postgres_url {
public:
  /// Takes whatever libpq does. Throws input_error, which starts with `name`.
  postgres_url(std::string text, std::string_view name);

  const std::string& text() const { return text_; }
  std::string without_password(std::string message) const;

private:
  std::string text_;
  std::vector<std::string> passwords_;
};

/// One session, for one thread. Calls block, and throw std::runtime_error, after which it is of no more use.
class postgres {
public:
  /// Columns as text; a null is empty.
  using row = std::vector<std::string>;

  /// A call fails when the database has been silent for `patience`, or as soon as `interrupt` is readable.
  postgres(postgres_url url, std::chrono::seconds patience, int interrupt = -1);

  /// One statement, with the values of $1, $2 and so on.
  std::vector<row> query(const std::string& statement, const std::vector<std::string>& values = {});
  void run_script(const std::string& statements);
  /// `lines` are in COPY's text format.
  void copy_into(std::string_view table, std::string_view lines);

private:
  void await(int events, std::chrono::seconds patience) const;
  void flush();
  std::vector<row> finish();
  [[noreturn]] void fail(const char* cause = nullptr) const;

  postgres_url url_;
  std::chrono::seconds patience_;
  int interrupt_;
  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
};

}  // namespace troupe::store
