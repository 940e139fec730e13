#pragma once

#include <msgpack.hpp>

#include "actors/protocol/actor.hpp"
#include "actors/protocol/resources.hpp"
#include "runtime/classad/codec.hpp"
#include "runtime/system/job_id.hpp"

// The msgpack forms of what many messages hold. Only a file that encodes messages needs them.
namespace troupe::actors {

/// Gives `Value` the form of the type that `Form::to_wire` returns.
template <class Value, class Form>
struct wire_form {
  template <class Stream>
  msgpack::packer<Stream>& operator()(msgpack::packer<Stream>& out, const Value& value) const {
    return out.pack(Form::to_wire(value));
  }
  const msgpack::object& operator()(const msgpack::object& packed, Value& value) const {
    value = Form::from_wire(packed.as<decltype(Form::to_wire(value))>());
    return packed;
  }
};

struct address_form {
  static std::pair<std::string, std::string> to_wire(const address& value) {
    return {value.node, value.name};
  }
  static address from_wire(std::pair<std::string, std::string> parts) {
    return {std::move(parts.first), std::move(parts.second)};
  }
};

struct job_id_form {
  static std::pair<int, int> to_wire(job_id value) { return {value.cluster, value.proc}; }
  static job_id from_wire(std::pair<int, int> parts) { return {parts.first, parts.second}; }
};

/// In nanoseconds.
struct duration_form {
  static std::int64_t to_wire(duration value) { return std::chrono::nanoseconds(value).count(); }
  static duration from_wire(std::int64_t count) { return std::chrono::nanoseconds(count); }
};

/// It means something only to the node that read it from its clock.
struct time_point_form {
  static std::int64_t to_wire(time_point value) { return duration_form::to_wire(value.time_since_epoch()); }
  static time_point from_wire(std::int64_t count) { return time_point(duration_form::from_wire(count)); }
};

/// With its inherited attributes. It never arrives null: where none was sent, the receiver gets an empty ad.
struct shared_ad_form {
  static classad::ad to_wire(const shared_ad& value) { return value ? value->flattened() : classad::ad(); }
  static shared_ad from_wire(classad::ad content) { return share(std::move(content)); }
};

}  // namespace troupe::actors

#define TROUPE_WIRE_FORM(VALUE, FORM)                                  \
  namespace msgpack {                                                  \
  MSGPACK_API_VERSION_NAMESPACE(MSGPACK_DEFAULT_API_NS) {              \
    namespace adaptor {                                                \
    template <>                                                        \
    struct pack<VALUE> : troupe::actors::wire_form<VALUE, FORM> {};    \
    template <>                                                        \
    struct convert<VALUE> : troupe::actors::wire_form<VALUE, FORM> {}; \
    }                                                                  \
  }                                                                    \
  }

TROUPE_WIRE_FORM(troupe::actors::address, troupe::actors::address_form)
TROUPE_WIRE_FORM(troupe::job_id, troupe::actors::job_id_form)
TROUPE_WIRE_FORM(troupe::actors::duration, troupe::actors::duration_form)
TROUPE_WIRE_FORM(troupe::actors::time_point, troupe::actors::time_point_form)
TROUPE_WIRE_FORM(troupe::actors::shared_ad, troupe::actors::shared_ad_form)
