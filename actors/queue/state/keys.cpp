#include "actors/queue/state/keys.hpp"

namespace troupe::actors::queue::keys {

namespace {

template <class Number>
void append_big_endian(std::string& key, Number number) {
  for (int shift = 8 * sizeof(Number) - 8; shift >= 0; shift -= 8) key += static_cast<char>(number >> shift);
}

std::uint64_t read_big_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (const unsigned char byte : bytes.substr(0, sizeof number)) number = number << 8 | byte;
  return number;
}

std::string with_id(kind of, job_id id) {
  std::string key = first(of);
  append_big_endian(key, static_cast<std::uint32_t>(id.cluster));
  append_big_endian(key, static_cast<std::uint32_t>(id.proc));
  return key;
}

}  // namespace

std::string first(kind of) {
  return {static_cast<char>(of)};
}

std::string end(kind of) {
  return {static_cast<char>(static_cast<char>(of) + 1)};
}

std::string numbered(kind of, std::uint64_t number) {
  return extended(first(of), number);
}

std::string job(std::uint64_t serial, int proc) {
  std::string key = numbered(kind::job, serial);
  append_big_endian(key, static_cast<std::uint32_t>(proc));
  return key;
}

std::string history_index(job_id id, std::uint64_t number) {
  return extended(with_id(kind::history_index, id), number);
}

std::string lent_job(job_id id) {
  return with_id(kind::lent_job, id);
}

std::string shared_cluster(int id) {
  return numbered(kind::shared_cluster, static_cast<std::uint64_t>(id));
}

std::string cluster_history(int id) {
  std::string key = first(kind::cluster_history);
  append_big_endian(key, static_cast<std::uint32_t>(id));
  return key;
}

std::string owner_history(std::string_view owner) {
  return first(kind::owner_history).append(owner).append(1, '\0');
}

std::string extended(std::string prefix, std::uint64_t number) {
  append_big_endian(prefix, number);
  return prefix;
}

std::string log_offset(std::string_view owner, std::string_view path) {
  return first(kind::log_offset).append(owner).append(1, '\0').append(path);
}

std::pair<std::string_view, std::string_view> owner_and_path(std::string_view log_key) {
  const std::size_t gap = log_key.find('\0');
  return {log_key.substr(1, gap - 1), log_key.substr(gap + 1)};
}

std::uint64_t leading_number(std::string_view key) {
  return read_big_endian(key.substr(1));
}

std::uint64_t trailing_number(std::string_view key) {
  return read_big_endian(key.substr(key.size() - sizeof(std::uint64_t)));
}

}  // namespace troupe::actors::queue::keys
