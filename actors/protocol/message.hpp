#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <typeinfo>
#include <utility>

#include "actors/protocol/address.hpp"

namespace troupe::actors {

/// Any one of the protocol's structs. Copies share it.
class message {
public:
  template <class Content>
    requires(!std::same_as<Content, message>)
  message(Content content)
      : type_(&tag_of<Content>), content_(std::make_shared<Content>(std::move(content))) {}

  /// Null if it holds another type. A receiver may move from it, unless it came over an `ordered_link`.
  template <class Content>
  Content* get() const {
    return type_ == &tag_of<Content> ? static_cast<Content*>(content_.get()) : nullptr;
  }

  /// Equal for messages of one type.
  const void* key() const { return type_; }
  template <class Content>
  static const void* key_of() {
    return &tag_of<Content>;
  }

  /// The struct's name, for logs and traces.
  std::string type_name() const;

private:
  /// Unlike a std::type_info, whose `==` may compare names, a tag is known by its address.
  struct tag {
    const std::type_info& info;
  };
  template <class Content>
  static inline const tag tag_of{typeid(Content)};

  const tag* type_;
  std::shared_ptr<void> content_;
};

struct envelope {
  message content;
  /// Set by the node, never by the sender's own code.
  address from;
  /// Chosen by whoever asks, and repeated in the answer.
  std::uint64_t ticket = 0;
  /// Used by `ordered_link`.
  std::uint64_t sequence = 0;
  std::uint64_t acknowledged = 0;
};

/// Where the answer to a request goes.
struct requester {
  address to;
  std::uint64_t ticket = 0;
};

/// Calls the first of the member functions whose parameter has the message's type, and says whether there
/// was one.
template <class Receiver, class... Content>
bool dispatch(const message& content, Receiver* receiver, void (Receiver::*... handlers)(Content&)) {
  const auto attempt = [&]<class Wanted>(void (Receiver::*handler)(Wanted&)) {
    auto* found = content.get<std::remove_const_t<Wanted>>();
    if (found) (receiver->*handler)(*found);
    return found != nullptr;
  };
  return (attempt(handlers) || ...);
}

}  // namespace troupe::actors
