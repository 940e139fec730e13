#include <optional>

#include "actors/link/frames.hpp"
#include "actors/protocol/wire.hpp"
#include "tests/fuzz/targets.hpp"

namespace troupe::fuzz {

namespace {

namespace link = actors::link;

link::arrival from_any_role(std::string_view body) {
  actors::role_set roles;
  for (const actors::role each : actors::all_roles) roles.insert(each);
  return link::read_envelope(body, "peer", roles);
}

std::string framed(const link::arrival& given) {
  std::string bytes;
  link::append_envelope(bytes, given.receiver, given.mail);
  return bytes;
}

void check_envelope(std::string_view body) {
  require(!is_accepted<std::exception>([&] { link::read_envelope(body, "peer", {}); }),
          "a node without a role sends nothing");
  std::optional<link::arrival> first;
  if (!is_accepted<std::exception>([&] { first = from_any_role(body); })) return;
  require(first->mail.from.node == "peer", "only the certificate names the sender");
  const std::string bytes = framed(*first);
  std::string_view rest = bytes;
  require(framed(from_any_role(link::take_frame(rest)->body)) == bytes, "a message can be passed on",
          first->mail.content.type_name());
}

}  // namespace

void try_link(std::string_view input) {
  // The same bytes as one body, since few changes to a frame keep its length right.
  check_envelope(input);
  std::optional<link::frame> next;
  while (is_accepted<std::runtime_error>([&] { next = link::take_frame(input); }) && next) {
    if (next->kind == link::frame_kind::envelope) check_envelope(next->body);
    is_accepted<std::exception>([&] { decode<link::hello>(next->body); });
    is_accepted<std::exception>([&] { decode<link::goodbye>(next->body); });
  }
}

std::vector<std::string> link_seeds() {
  std::vector<std::string> seeds(1);
  append_frame(seeds[0], link::frame_kind::hello, encode(link::hello{.roles = {"STARTD"}}));
  append_frame(seeds[0], link::frame_kind::heartbeat);
  append_frame(seeds[0], link::frame_kind::goodbye, encode(link::goodbye{"cause"}));
  for (const actors::wire_type* type : actors::wire_types()) {
    const std::string receiver(type->receivers.substr(0, type->receivers.find(' ')));
    const std::string bytes = framed({receiver, {type->decode("\x80")}});
    std::string_view rest = bytes;
    seeds.emplace_back(link::take_frame(rest)->body);
  }
  return seeds;
}

}  // namespace troupe::fuzz
