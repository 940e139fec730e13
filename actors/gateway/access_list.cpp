#include "actors/gateway/access_list.hpp"

#include <arpa/inet.h>
#include <fnmatch.h>

#include <algorithm>

#include "net/certificate.hpp"
#include "net/interfaces.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/platform.hpp"

namespace troupe::actors::gateway {
namespace {

constexpr std::string_view local_addresses = "{:local_ips:}";

std::optional<std::uint32_t> ipv4_number(const std::string& text) {
  in_addr parsed{};
  if (::inet_pton(AF_INET, text.c_str(), &parsed) != 1) return std::nullopt;
  return ntohl(parsed.s_addr);
}

bool is_numeric(std::string_view host) {
  return host.find_first_not_of("0123456789.*") == std::string_view::npos;
}

bool any_fits(const std::string& pattern, const std::vector<std::string>& texts) {
  return std::ranges::any_of(texts, [&](const std::string& text) {
    return ::fnmatch(pattern.c_str(), text.c_str(), FNM_CASEFOLD | FNM_NOESCAPE) == 0;
  });
}

std::uint32_t parse_mask(const std::string& text) {
  if (const auto dotted = ipv4_number(text)) return *dotted;
  const auto bits = to_integer(text);
  if (bits < 0 || bits > 32) throw input_error(text + " is neither a netmask nor a number of bits");
  return static_cast<std::uint32_t>(~(std::uint64_t{0xffffffff} >> *bits));
}

}  // namespace

access_list::access_list(const config::settings& configured, const std::string& knob) : knob_(knob) {
  for (const std::string& text : configured.list(knob)) {
    try {
      entries_.push_back(parse_entry(text));
    } catch (const input_error& error) {
      configured.reject(knob, error.what());
    }
    // HTCondor reads a bare word as a host. Whoever denies one may well mean an account.
    if (istarts_with(knob, "DENY") && net::is_host(text)) entries_.push_back({.user = text + "@*"});
  }
}

access_list::entry access_list::parse_entry(const std::string& text) {
  if (text.starts_with('+') || text.find("/+") != std::string::npos)
    throw input_error("Troupe reads no netgroups; list the users");
  const auto slash = text.find('/');
  const std::string first = text.substr(0, slash);
  const bool starts_with_user = first.find('@') != std::string::npos ||
                                (slash != std::string::npos && first.find(':') == std::string::npos &&
                                 (first == "*" || !is_numeric(first)));
  entry parsed;
  if (starts_with_user) parsed.user = first.find('@') == std::string::npos ? first + "@*" : first;
  if (!starts_with_user || slash != std::string::npos)
    parsed.host = starts_with_user ? text.substr(slash + 1) : text;
  if (parsed.host.empty()) throw input_error(text + " lacks a host after its slash");
  parsed.networks = networks_of(parsed.host);
  return parsed;
}

std::vector<access_list::network> access_list::networks_of(const std::string& host) {
  // No client comes over IPv6.
  if (host.find(':') != std::string::npos) return {};
  if (const auto slash = host.find('/'); slash != std::string::npos) {
    const auto base = ipv4_number(host.substr(0, slash));
    if (!base) throw input_error(host + " is not a network such as 192.0.2.0/24");
    return {{*base, parse_mask(host.substr(slash + 1))}};
  }
  if (host.find('*') != std::string::npos || iequals(host, this_host().full_name)) return {};
  if (is_numeric(host) && !ipv4_number(host)) throw input_error(host + " is not an IPv4 address");
  std::vector<network> found;
  for (const std::string& address : net::look_up_host(host))
    found.push_back({ipv4_number(address).value_or(0), ~std::uint32_t{0}});
  return found;
}

bool access_list::entry::fits_user(const visitor& who) const {
  return any_fits(user, who.users);
}

bool access_list::entry::fits_host(const visitor& who) const {
  if (host == local_addresses || host == "::1") return who.is_local;
  // A name such as 10.0.evil.example must not pass for 10.0.*.
  if (any_fits(host, is_numeric(host) ? who.addresses : who.names)) return true;
  return std::ranges::any_of(networks, [&](const network& each) {
    return std::ranges::any_of(who.addresses, [&](const std::string& address) {
      return ((ipv4_number(address).value_or(0) ^ each.address) & each.mask) == 0;
    });
  });
}

bool access_list::has_host_patterns() const {
  return std::ranges::any_of(entries_, [](const entry& each) {
    return each.networks.empty() && !is_numeric(each.host) && each.host.find(':') == std::string::npos;
  });
}

bool access_list::includes(const visitor& who) const {
  return std::ranges::any_of(entries_,
                             [&](const entry& each) { return each.fits_user(who) && each.fits_host(who); });
}

bool access_list::names(const visitor& who) const {
  return std::ranges::any_of(entries_, [&](const entry& each) {
    return each.user.find('*') > each.user.find('@') && each.fits_user(who) && each.fits_host(who);
  });
}

bool access_list::includes_host(const visitor& who) const {
  return std::ranges::any_of(entries_, [&](const entry& each) { return each.fits_host(who); });
}

}  // namespace troupe::actors::gateway
