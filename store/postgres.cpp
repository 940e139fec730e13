#include "store/postgres.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::store {
namespace {

constexpr std::chrono::seconds connect_patience{10};

void* libpq_symbol(const char* name) {
  static void* const library = [] {
    void* const loaded = ::dlopen("libpq.so.5", RTLD_LAZY | RTLD_LOCAL);
    if (loaded == nullptr)
      throw input_error(fmt::format("the mirror needs PostgreSQL's client library, libpq5: {}", ::dlerror()));
    return loaded;
  }();
  void* const found = ::dlsym(library, name);
  if (found == nullptr) throw input_error(fmt::format("libpq has no {}", name));
  return found;
}

/// LIBPQ(PQexec) is that function of the loaded library.
#define LIBPQ(name)                                                                         \
  ([] {                                                                                     \
    static auto* const function = reinterpret_cast<decltype(&(name))>(libpq_symbol(#name)); \
    return function;                                                                        \
  }())

PGconn* start_connecting(const postgres_url& url) {
  // The URL stands at `dbname`, and wins over what stands before it.
  const std::array<const char*, 7> keys{"fallback_application_name",
                                        "keepalives_idle",
                                        "keepalives_interval",
                                        "tcp_user_timeout",
                                        "dbname",
                                        "client_encoding",
                                        nullptr};
  const std::array<const char*, 7> values{"troupe", "20", "5", "60000", url.text().c_str(), "UTF8", nullptr};
  return LIBPQ(PQconnectStartParams)(keys.data(), values.data(), /*expand_dbname=*/1);
}

std::vector<postgres::row> rows_of(const PGresult* result) {
  std::vector<postgres::row> rows(static_cast<std::size_t>(LIBPQ(PQntuples)(result)));
  const int columns = LIBPQ(PQnfields)(result);
  for (int number = 0; postgres::row & row : rows) {
    row.reserve(static_cast<std::size_t>(columns));
    for (int column = 0; column < columns; ++column)
      row.emplace_back(LIBPQ(PQgetvalue)(result, number, column));
    ++number;
  }
  return rows;
}

}  // namespace

postgres_url::postgres_url(std::string text, std::string_view name) : text_(std::move(text)) {
  // libpq's own message would quote the text.
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options(
      LIBPQ(PQconninfoParse)(text_.c_str(), nullptr), LIBPQ(PQconninfoFree));
  bool valid = options != nullptr;
  for (const PQconninfoOption* each = options.get(); valid && each->keyword != nullptr; ++each) {
    const std::string_view key = each->keyword;
    const std::string_view value = each->val != nullptr ? each->val : "";
    if (key.ends_with("password") && !value.empty()) passwords_.emplace_back(value);
    // A bare @ or / cuts a password short, and its pieces would show up in errors as one of these.
    if (key == "host" || key == "dbname") valid = value.find('@') == std::string_view::npos;
    if (key == "port") valid = value.find_first_not_of("0123456789,") == std::string_view::npos;
  }
  if (!valid) {
    throw input_error(
        fmt::format("{} must read postgresql://USER:PASSWORD@HOST:PORT/DATABASE, or a part of that. "
                    "In a password, write @ as %40, / as %2F and % as %25.",
                    name));
  }
}

std::string postgres_url::without_password(std::string message) const {
  constexpr std::string_view mask = "***";
  for (const std::string& password : passwords_) {
    for (auto at = message.find(password); at != std::string::npos;
         at = message.find(password, at + mask.size()))
      message.replace(at, password.size(), mask);
  }
  return message;
}

postgres::postgres(postgres_url url, std::chrono::seconds patience, int interrupt)
    : url_(std::move(url)),
      patience_(patience),
      interrupt_(interrupt),
      connection_(start_connecting(url_), LIBPQ(PQfinish)) {
  if (LIBPQ(PQstatus)(connection_.get()) == CONNECTION_BAD) fail();
  LIBPQ(PQsetNoticeProcessor)
  (
      connection_.get(), [](void*, const char*) {}, nullptr);
  for (auto step = PGRES_POLLING_WRITING; step != PGRES_POLLING_OK;
       step = LIBPQ(PQconnectPoll)(connection_.get())) {
    if (step == PGRES_POLLING_FAILED) fail();
    await(step == PGRES_POLLING_READING ? POLLIN : POLLOUT, connect_patience);
  }
  if (LIBPQ(PQsetnonblocking)(connection_.get(), 1) != 0) fail();
}

std::vector<postgres::row> postgres::query(const std::string& statement,
                                           const std::vector<std::string>& values) {
  std::vector<const char*> pointers(values.size());
  std::ranges::transform(values, pointers.begin(), [](const std::string& value) { return value.c_str(); });
  if (LIBPQ(PQsendQueryParams)(connection_.get(), statement.c_str(), static_cast<int>(pointers.size()),
                               nullptr, pointers.data(), nullptr, nullptr, 0) != 1) {
    fail();
  }
  return finish();
}

void postgres::run_script(const std::string& statements) {
  if (LIBPQ(PQsendQuery)(connection_.get(), statements.c_str()) != 1) fail();
  finish();
}

void postgres::copy_into(std::string_view table, std::string_view lines) {
  constexpr std::size_t piece_bytes = std::size_t{128} << 10;
  run_script(fmt::format("COPY {} FROM STDIN", table));
  // After a flush libpq's buffer is empty, so it never has to put a piece off.
  for (std::size_t at = 0; at < lines.size(); at += piece_bytes) {
    const std::string_view piece = lines.substr(at, piece_bytes);
    if (LIBPQ(PQputCopyData)(connection_.get(), piece.data(), static_cast<int>(piece.size())) != 1) fail();
    flush();
  }
  if (LIBPQ(PQputCopyEnd)(connection_.get(), nullptr) != 1) fail();
  finish();
}

void postgres::await(int events, std::chrono::seconds patience) const {
  std::array<pollfd, 2> watched{
      {{LIBPQ(PQsocket)(connection_.get()), static_cast<short>(events), 0}, {interrupt_, POLLIN, 0}}};
  if (watched[0].fd < 0) fail();
  const auto milliseconds = static_cast<int>(std::chrono::milliseconds(patience).count());
  int ready = 0;
  while ((ready = ::poll(watched.data(), watched.size(), milliseconds)) < 0) {
    if (errno != EINTR) throw_errno("cannot wait for the database");
  }
  if (ready == 0)
    throw std::runtime_error(fmt::format("the database has not answered for {} s", patience.count()));
  if (watched[1].revents != 0) throw std::runtime_error("interrupted");
}

void postgres::flush() {
  while (const int unsent = LIBPQ(PQflush)(connection_.get())) {
    if (unsent < 0) fail();
    await(POLLIN | POLLOUT, patience_);
    if (LIBPQ(PQconsumeInput)(connection_.get()) != 1) fail();
  }
}

/// Reads results until the statements are done, or a COPY waits for its lines. Returns the last one's rows.
std::vector<postgres::row> postgres::finish() {
  flush();
  std::vector<row> rows;
  while (true) {
    while (LIBPQ(PQisBusy)(connection_.get()) != 0) {
      await(POLLIN, patience_);
      if (LIBPQ(PQconsumeInput)(connection_.get()) != 1) fail();
    }
    const std::unique_ptr<PGresult, void (*)(PGresult*)> result(LIBPQ(PQgetResult)(connection_.get()),
                                                                LIBPQ(PQclear));
    if (!result) return rows;
    const ExecStatusType status = LIBPQ(PQresultStatus)(result.get());
    if (status == PGRES_COPY_IN) return rows;
    // The whole message would also quote users' rows.
    if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK)
      fail(LIBPQ(PQresultErrorField)(result.get(), PG_DIAG_MESSAGE_PRIMARY));
    rows = rows_of(result.get());
  }
}

void postgres::fail(const char* cause) const {
  const std::string message =
      url_.without_password(cause != nullptr ? cause : LIBPQ(PQerrorMessage)(connection_.get()));
  throw std::runtime_error(one_line(message.substr(0, message.find('\n'))));
}

#undef LIBPQ

}  // namespace troupe::store
