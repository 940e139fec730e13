#include "actors/gateway/token_book.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "net/url.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"

namespace troupe::actors::gateway {
namespace {

void drop_orphans(std::vector<net::token_claims>& tokens) {
  std::set<std::string> parents;
  do {
    parents = {""};
    for (const net::token_claims& each : tokens) parents.insert(each.id);
  } while (std::erase_if(tokens, [&](const auto& each) { return !parents.contains(each.parent); }) > 0);
}

}  // namespace

token_book::token_book(const std::filesystem::path& folder)
    : authority_(folder / "token.key"), file_(folder / "token.list") {
  if (!std::filesystem::exists(file_)) return;
  for (const std::string& line : split_list(read_file(file_), "\n")) {
    const auto words = split_list(line, " ");
    const auto expires = words.size() == 3 || words.size() == 4 ? to_integer(words[1]) : std::nullopt;
    if (!expires) throw input_error(file_.native() + " is damaged. Remove it, which revokes every token.");
    tokens_[words[0]] = {words[0], net::url_decode(words[2]), *expires, words.size() == 4 ? words[3] : ""};
  }
}

std::string token_book::issue(const std::string& user, time_point now, std::chrono::seconds lifetime,
                              const std::string& parent) {
  const std::scoped_lock lock(changing_);
  std::vector<net::token_claims> tokens = list(now);
  if (std::cmp_greater_equal(std::ranges::count(tokens, user, &net::token_claims::subject),
                             most_for_a_user)) {
    throw input_error(
        fmt::format("{0} has the limit of {1} tokens; 'troupe token --revoke-user {0}' ends them", user,
                    most_for_a_user));
  }
  time_point expires = now + lifetime;
  if (!parent.empty()) {
    const auto found = std::ranges::find(tokens, parent, &net::token_claims::id);
    if (found == tokens.end()) throw input_error("the token has expired or been revoked");
    expires = std::min(expires, std::chrono::system_clock::from_time_t(found->expires));
  }
  std::string text = authority_.issue(user, expires);
  tokens.push_back(authority_.verify(text, now));
  tokens.back().parent = parent;
  replace(tokens);
  return text;
}

net::token_claims token_book::verify(std::string_view token, time_point now) const {
  net::token_claims claims = authority_.verify(token, now);
  if (!holder(claims.id, now)) throw input_error("the token has been revoked");
  return claims;
}

std::optional<std::string> token_book::holder(const std::string& id, time_point now) const {
  const std::scoped_lock lock(reading_);
  const auto found = tokens_.find(id);
  if (found == tokens_.end() || found->second.has_expired(now)) return std::nullopt;
  return found->second.subject;
}

std::vector<net::token_claims> token_book::list(time_point now) const {
  const std::scoped_lock lock(reading_);
  std::vector<net::token_claims> live;
  for (const auto& [id, claims] : tokens_) {
    if (!claims.has_expired(now)) live.push_back(claims);
  }
  return live;
}

std::size_t token_book::revoke(const std::function<bool(const net::token_claims&)>& is_meant,
                               time_point now) {
  const std::scoped_lock lock(changing_);
  std::vector<net::token_claims> tokens = list(now);
  const std::size_t count = std::erase_if(tokens, is_meant);
  if (count == 0) return 0;
  drop_orphans(tokens);
  replace(tokens);
  return count;
}

void token_book::replace(const std::vector<net::token_claims>& tokens) {
  std::string text;
  std::map<std::string, net::token_claims> by_id;
  for (const net::token_claims& each : tokens) {
    text += fmt::format("{} {} {}{}{}\n", each.id, each.expires, net::url_encode(each.subject),
                        each.parent.empty() ? "" : " ", each.parent);
    by_id.emplace(each.id, each);
  }
  replace_file(file_, text, 0600);
  const std::scoped_lock lock(reading_);
  tokens_.swap(by_id);
}

}  // namespace troupe::actors::gateway
