#include <cmath>
#include <random>

#include "runtime/classad/internal/function.hpp"
#include "runtime/classad/internal/operators.hpp"
#include "runtime/system/text.hpp"

// Type tests, conversions and arithmetic.
namespace troupe::classad {

namespace {

template <value_type Type>
value has_type(const call& args) {
  return args[0].type() == Type;
}

value to_int(const call& args) {
  const value given = args[0];
  const auto integer = convert_to_integer(given);
  return integer ? value(*integer) : unfit(given);
}

value to_real(const call& args) {
  const value given = args[0];
  const auto real = convert_to_real(given);
  return real ? value(*real) : unfit(given);
}

value to_bool(const call& args) {
  const value given = args[0];
  if (is_number(given)) return given.is_true();
  if (const auto span = given.as_relative_time()) return std::trunc(span->seconds) != 0;
  if (!all_strings(given)) return unfit(given);
  if (iequals(given.text(), "true")) return true;
  return iequals(given.text(), "false") ? value(false) : value();
}

value rounded(const call& args, double (*round)(double)) {
  value given = args[0];
  if (given.type() == value_type::integer) return given;
  const auto real = convert_to_real(given);
  const auto integer = real ? value(round(*real)).as_integer() : std::nullopt;
  return integer ? value(*integer) : value::error();
}

value round_down(const call& args) {
  return rounded(args, std::floor);
}

value round_up(const call& args) {
  return rounded(args, std::ceil);
}

value round_to_even(const call& args) {
  return rounded(args, std::rint);
}

value power(const call& args) {
  const value base = args[0];
  const value exponent = args[1];
  if (base.type() == value_type::integer && exponent.type() == value_type::integer &&
      *exponent.as_integer() >= 0) {
    // By squaring, and wrapping as `*` does.
    std::uint64_t result = 1;
    auto factor = static_cast<std::uint64_t>(*base.as_integer());
    for (auto rest = *exponent.as_integer(); rest > 0; rest /= 2, factor *= factor) {
      if (rest % 2 == 1) result *= factor;
    }
    return result;
  }
  const auto real_base = convert_to_real(base);
  const auto real_exponent = convert_to_real(exponent);
  return real_base && real_exponent ? value(std::pow(*real_base, *real_exponent)) : value::error();
}

value next_multiple(const value& amount, const value& step) {
  const auto real_step = convert_to_real(step);
  if (!real_step) return value::error();
  if (std::abs(*real_step) <= 1e-8) return amount;
  if (amount.type() != value_type::integer || step.type() != value_type::integer) {
    return std::ceil(*convert_to_real(amount) / *real_step) * *real_step;
  }
  const value raised = apply_binary(op::add, amount, apply_binary(op::subtract, step, 1));
  return apply_binary(op::multiply, apply_binary(op::divide, raised, step), step);
}

value quantize(const call& args) {
  const value amount = args[0];
  const value steps = args[1];
  const auto wanted = convert_to_real(amount);
  if (!wanted) return value::error();
  if (steps.as_list() == nullptr) return next_multiple(amount, steps);
  value step = 0;
  for (const auto& item : *steps.as_list()) {
    step = args.item(steps, item);
    const auto size = convert_to_real(step);
    if (!size) return value::error();
    if (*size >= *wanted) return step;
  }
  return next_multiple(amount, step);
}

value random_below(const call& args) {
  thread_local std::mt19937_64 source(std::random_device{}());
  const value limit = args.optional(0, 1.0);
  if (limit.type() == value_type::integer && *limit.as_integer() > 0) {
    return std::uniform_int_distribution<std::int64_t>(0, *limit.as_integer() - 1)(source);
  }
  if (limit.type() == value_type::real && *limit.as_real() > 0) {
    return std::uniform_real_distribution<double>()(source) * *limit.as_real();
  }
  return value::error();
}

}  // namespace

std::span<const function> number_functions() {
  static constexpr function table[] = {
      {"isUndefined", 1, 1, has_type<value_type::undefined>},
      {"isError", 1, 1, has_type<value_type::error>},
      {"isBoolean", 1, 1, has_type<value_type::boolean>},
      {"isInteger", 1, 1, has_type<value_type::integer>},
      {"isReal", 1, 1, has_type<value_type::real>},
      {"isAbstime", 1, 1, has_type<value_type::absolute_time>},
      {"isReltime", 1, 1, has_type<value_type::relative_time>},
      {"isString", 1, 1, has_type<value_type::string>},
      {"isList", 1, 1, has_type<value_type::list>},
      {"isClassAd", 1, 1, has_type<value_type::ad>},
      {"int", 1, 1, to_int},
      {"real", 1, 1, to_real},
      {"bool", 1, 1, to_bool},
      {"floor", 1, 1, round_down},
      {"ceil", 1, 1, round_up},
      {"ceiling", 1, 1, round_up},
      {"round", 1, 1, round_to_even},
      {"pow", 2, 2, power},
      {"quantize", 2, 2, quantize},
      {"random", 0, 1, random_below},
  };
  return table;
}

}  // namespace troupe::classad
