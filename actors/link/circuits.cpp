#include "actors/link/circuits.hpp"

namespace troupe::actors::link {

namespace {

/// Sets a circuit's id apart from every socket's.
constexpr connection_id circuit_mark = connection_id{1} << 63;
constexpr std::size_t piece_bytes = circuit_window / 8;
/// Less than this is owed for ever, so the rest of the window must hold a piece.
constexpr std::size_t least_credit = circuit_window / 4;

}  // namespace

connection_id circuits::open(const std::string& broker, const std::string& target,
                             const std::string& detour) {
  const connection_id connection = world_.random() | circuit_mark;
  tell_broker(ends_[connection] = {broker}, open_circuit{connection, target, detour});
  return connection;
}

bool circuits::accept(const std::string& broker, connection_id connection) {
  return connection >= circuit_mark && ends_.emplace(connection, end{broker}).second;
}

bool circuits::passes(const std::string& broker, connection_id connection) const {
  const auto found = ends_.find(connection);
  return found != ends_.end() && found->second.broker == broker;
}

std::vector<connection_id> circuits::through(const std::string& broker) const {
  std::vector<connection_id> relayed;
  for (const auto& [connection, own] : ends_) {
    if (own.broker == broker) relayed.push_back(connection);
  }
  return relayed;
}

void circuits::taken_here(connection_id connection, std::size_t bytes) {
  end& own = ends_.at(connection);
  own.credit_owed += bytes;
  if (own.credit_owed >= least_credit)
    tell_broker(own, circuit_credit{connection, std::exchange(own.credit_owed, 0)});
}

void circuits::taken_there(connection_id connection, std::size_t bytes) {
  end& own = ends_.at(connection);
  own.in_flight -= std::min(bytes, own.in_flight);
  send_what_fits(connection, own);
}

void circuits::write(connection_id connection, std::string_view bytes) {
  end& own = ends_.at(connection);
  own.unsent_bytes += bytes.size();
  for (std::size_t start = 0; start < bytes.size(); start += piece_bytes)
    own.unsent.emplace_back(bytes.substr(start, piece_bytes));
  send_what_fits(connection, own);
}

void circuits::send_what_fits(connection_id connection, end& own) {
  while (!own.unsent.empty() && own.in_flight + own.unsent.front().size() <= circuit_window) {
    own.in_flight += own.unsent.front().size();
    own.unsent_bytes -= own.unsent.front().size();
    tell_broker(own, circuit_data{connection, std::move(own.unsent.front())});
    own.unsent.pop_front();
  }
}

std::size_t circuits::backlog(connection_id connection) const {
  return ends_.at(connection).unsent_bytes;
}

void circuits::close(connection_id connection) {
  if (const auto closed = ends_.extract(connection)) tell_broker(closed.mapped(), circuit_closed{connection});
}

void circuits::tell_broker(const end& own, message content) {
  world_.post({own.broker, names::broker}, {.content = std::move(content)});
}

}  // namespace troupe::actors::link
