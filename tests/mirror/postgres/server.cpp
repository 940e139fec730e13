#include "tests/mirror/postgres/server.hpp"

#include <fmt/format.h>
#include <libpq-fe.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

namespace troupe::testing {

namespace {

using owned_result = std::unique_ptr<PGresult, void (*)(PGresult*)>;

owned_result checked(PGconn* connection, PGresult* given) {
  owned_result result(given, PQclear);
  if (PQresultStatus(given) == PGRES_FATAL_ERROR) throw std::runtime_error(PQerrorMessage(connection));
  return result;
}

}  // namespace

postgres_server& postgres_server::shared() {
  static postgres_server server;
  return server;
}

postgres_server::postgres_server() {
  if (!std::filesystem::exists(INITDB)) throw std::runtime_error("install PostgreSQL, and run CMake again");
  const account user = account::unprivileged();
  if (::chown(root_.path().c_str(), user.uid, user.gid) != 0) throw_errno("cannot hand over the folder");
  const outcome made = child_process(command(fmt::format("echo {} > password && initdb --no-sync -U troupe "
                                                         "-A scram-sha-256 --pwfile password -E UTF8 data",
                                                         password)))
                           .finish();
  if (made.status != 0) throw std::runtime_error("initdb failed: " + made.err);
}

postgres_server::~postgres_server() {
  try {
    if (process_) crash();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cannot end PostgreSQL: %s\n", error.what());
  }
}

invocation postgres_server::command(const std::string& line) const {
  const std::string programs = std::filesystem::canonical(INITDB).parent_path();
  return {line, root_.path(), {{"PATH", programs + ":/usr/bin:/bin"}}, "", account::unprivileged()};
}

void postgres_server::start() {
  if (process_) return;
  std::filesystem::remove(root_ / "log");
  process_ = std::make_unique<child_process>(command("exec postgres -D data -h '' -k \"$PWD\" 2> log"));
  const auto log = [&] { return std::filesystem::exists(root_ / "log") ? root_.read("log") : ""; };
  const auto is_ready = [&] { return log().find("ready to accept connections") != std::string::npos; };
  if (!await_in_folder(root_.path(), is_ready, &process_->process()))
    throw std::runtime_error("PostgreSQL did not start: " + log());
}

void postgres_server::crash() {
  process_->process().signal(SIGQUIT);
  std::exchange(process_, nullptr)->finish();
}

std::string postgres_server::url(const std::string& database, const std::string& given_password) const {
  return fmt::format("postgresql://troupe:{}@/{}?host={}", given_password, database, root_.path().native());
}

test_database::test_database(const std::string& options) : connection_(nullptr, PQfinish) {
  static int count = 0;
  name_ = fmt::format("mirror{}", ++count);
  postgres_server::shared().start();
  connect("postgres");
  ask(fmt::format("CREATE DATABASE {} {}", name_, options));
  reconnect();
}

void test_database::connect(const std::string& database) {
  connection_.reset(PQconnectdb(postgres_server::shared().url(database).c_str()));
  if (PQstatus(connection_.get()) != CONNECTION_OK)
    throw std::runtime_error(PQerrorMessage(connection_.get()));
}

void test_database::reconnect() {
  connect(name_);
  ask("LISTEN troupe_mirror; SET TimeZone = 'UTC'");
}

std::string test_database::ask(const std::string& statements) {
  const owned_result result = checked(connection_.get(), PQexec(connection_.get(), statements.c_str()));
  std::string text;
  for (int row = 0; row < PQntuples(result.get()); ++row) {
    if (row > 0) text += '\n';
    for (int column = 0; column < PQnfields(result.get()); ++column)
      text.append(column > 0 ? "|" : "").append(PQgetvalue(result.get(), row, column));
  }
  return text;
}

void test_database::await(const std::string& query, const std::string& wanted) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (true) {
    const std::string got = ask("SELECT to_regclass('mirrors')").empty() ? "no schema" : ask(query);
    if (got == wanted) return;
    while (!std::unique_ptr<PGnotify, void (*)(void*)>(PQnotifies(connection_.get()), PQfreemem)) {
      const auto left =
          std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now()).count();
      pollfd socket{PQsocket(connection_.get()), POLLIN, 0};
      if (left <= 0 || ::poll(&socket, 1, static_cast<int>(left)) == 0 ||
          PQconsumeInput(connection_.get()) != 1)
        throw std::runtime_error(fmt::format("`{}` still gives '{}', not '{}'", query, got, wanted));
    }
  }
}

void test_database::await_counts(long jobs, long history) {
  await("SELECT (SELECT count(*) FROM jobs), (SELECT count(*) FROM history)",
        fmt::format("{}|{}", jobs, history));
}

std::string test_database::copy_out(const std::string& table) {
  ask(fmt::format("COPY {} TO STDOUT", table));
  std::string lines;
  char* line = nullptr;
  for (int size = 0; (size = PQgetCopyData(connection_.get(), &line, /*async=*/0)) > 0; PQfreemem(line))
    lines.append(line, static_cast<std::size_t>(size));
  checked(connection_.get(), PQgetResult(connection_.get()));
  return lines;
}

void test_database::copy_in(const std::string& table, const std::string& lines) {
  constexpr std::size_t piece_bytes = std::size_t{64} << 10;
  ask(fmt::format("COPY {} FROM STDIN", table));
  for (std::size_t at = 0; at < lines.size(); at += piece_bytes)
    PQputCopyData(connection_.get(), &lines[at], static_cast<int>(std::min(piece_bytes, lines.size() - at)));
  PQputCopyEnd(connection_.get(), nullptr);
  checked(connection_.get(), PQgetResult(connection_.get()));
}

}  // namespace troupe::testing
